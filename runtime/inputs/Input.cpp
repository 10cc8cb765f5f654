// Finds the file that a source names, and tells its format from its contents.
#include "runtime/inputs/Input.h"

#include "runtime/inputs/FileBytes.h"
#include "runtime/inputs/Npy.h"
#include "runtime/inputs/Npz.h"
#include "runtime/inputs/Safetensors.h"
#include "runtime/inputs/Table.h"

#include <unistd.h>

namespace evoc {
namespace {

using namespace inputs;

struct Source {
  std::string path, key;
};

/// Both a path and a key may hold colons, so the path is the longest part that exists.
Source splitSource(const std::string &source) {
  for (size_t end = source.size(); end != 0 && end != std::string::npos;
       end = source.rfind(':', end - 1))
    if (std::string path = source.substr(0, end); access(path.c_str(), F_OK) == 0)
      return {path, source.substr(std::min(end + 1, source.size()))};
  return {source, ""};
}

/// Names the formats that people are likely to try.
Expected<void> refuseForeign(std::string_view bytes) {
  constexpr std::pair<std::string_view, std::string_view> formats[] = {
      {"\x1f\x8b", "compressed with gzip; unpack it first"},
      {"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it first"},
      {"\xfd"
       "7zXZ",
       "compressed with xz; unpack it first"},
      {"\x89HDF", "an HDF5 file; save the array as .npy"},
      {"PAR1\x15", "a Parquet file; save the table as .csv"},
      {"MATLAB 5.0 MAT", "a MATLAB file; save the array as .csv or .npy"},
      {"\xd0\xcf\x11\xe0", "an Excel workbook; save the sheet as .csv"},
      {"\x80\x02", "a Python pickle; save the array as .npy"},
      {"\x80\x03", "a Python pickle; save the array as .npy"},
      {"\x80\x04", "a Python pickle; save the array as .npy"},
      {"\x80\x05", "a Python pickle; save the array as .npy"},
      {"version https://git-lfs", "a Git LFS pointer; fetch the file with `git lfs pull`"}};
  for (auto [magic, description] : formats)
    if (bytes.starts_with(magic))
      return badInput("it is {}", description);
  return {};
}

Expected<Tensor> readSource(const Source &source, const InputRequest &request) {
  try {
    Expected<FileBytes> file = FileBytes::open(source.path);
    EVOC_TRY(file);
    return decodeInput(file->bytes(), source.key, request);
  } catch (const std::bad_alloc &) {
    return badInput("it does not fit in memory");
  }
}

} // namespace

Expected<Tensor> decodeInput(std::string_view bytes, std::string_view key,
                             const InputRequest &request) {
  if (bytes.empty())
    return badInput("it is empty");
  if (isNpy(bytes)) {
    if (!key.empty())
      return badInput("a .npy file holds one array, with no name; leave out ':{}'", key);
    return readNpy(bytes, request);
  }
  if (isZip(bytes))
    return readNpz(bytes, key, request);
  if (isSafetensors(bytes))
    return readSafetensors(bytes, key, request);
  EVOC_TRY(refuseForeign(bytes));
  return readTable(bytes, key, request);
}

Expected<Tensor> readInput(const std::string &source, const InputRequest &request) {
  Source parts = splitSource(source);
  Expected<Tensor> tensor = readSource(parts, request);
  if (!tensor)
    return badInput("cannot read input '{}' from '{}': {}", request.name, parts.path,
                    tensor.error().message);
  return tensor;
}

} // namespace evoc
