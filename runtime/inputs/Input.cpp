// Finds the file that a source names, and tells its format from its contents.
#include "runtime/inputs/Input.h"

#include "runtime/inputs/BinaryFormats.h"
#include "runtime/inputs/Names.h"
#include "runtime/inputs/TextFormats.h"
#include "runtime/support/FileBytes.h"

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

/// Names an empty file, and the formats that people are likely to try.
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
  return bytes.empty() ? badInput("it is empty") : Expected<void>();
}

bool isArchive(std::string_view bytes) { return isZip(bytes) || isSafetensors(bytes); }

Expected<Archive> openArchive(std::string_view bytes) {
  return isZip(bytes) ? openNpz(bytes) : openSafetensors(bytes);
}

/// `decode` takes the file's bytes and the key.
template <class Result, class Decode>
Expected<Result> readSource(const std::string &source, const std::string &name, Decode decode) {
  const Source parts = splitSource(source);
  Expected<Result> result;
  try {
    result = FileBytes::open(parts.path).and_then([&](const FileBytes &file) {
      return decode(file.bytes(), parts.key);
    });
  } catch (const std::bad_alloc &) {
    result = badInput("it does not fit in memory");
  }
  if (!result)
    return badInput("cannot read input '{}' from '{}': {}", name, parts.path,
                    result.error().message);
  return result;
}

} // namespace

Expected<Tensor> decodeInput(std::string_view bytes, std::string_view key,
                             const InputRequest &request, TableOutline *outline) {
  auto convert = [&](const StoredArray &array) { return convertArray(array, request); };
  if (isNpy(bytes)) {
    if (!key.empty())
      return badInput("a .npy file holds one array, with no name; leave out ':{}'", key);
    return parseNpy(bytes).and_then(convert);
  }
  if (!isArchive(bytes)) {
    EVOC_TRY(refuseForeign(bytes));
    Expected<std::string> text = decodeText(bytes);
    EVOC_TRY(text);
    TableOutline unused;
    Expected<Tensor> tensor = isTsplib(*text)
                                  ? readTsplib(*text, key, request)
                                  : readTable(*text, key, request, outline ? *outline : unused);
    if (!tensor && tensor.error().message.find("\ufffd") != std::string::npos)
      tensor.error().message += "; \ufffd stands for bytes that are not UTF-8, so save it as UTF-8";
    return tensor;
  }
  Expected<Archive> archive = openArchive(bytes);
  EVOC_TRY(archive);
  const std::vector<std::string> &names = archive->names;
  if (key.empty() && names.size() - archive->aliasCount > 1)
    return badInput("it holds {} arrays, {}; choose one with FILE:KEY", names.size(),
                    listNames(names));
  Expected<size_t> chosen = key.empty() ? Expected<size_t>(0) : findName(names, key, "array");
  EVOC_TRY(chosen);
  Expected<Tensor> tensor = archive->read(*chosen, convert);
  if (!tensor)
    return badInput("array {}: {}", quote(names[*chosen]), tensor.error().message);
  return tensor;
}

Expected<Tensor> readInput(const std::string &source, const InputRequest &request) {
  return readSource<Tensor>(source, request.name,
                            [&](std::string_view bytes, std::string_view key) {
                              return decodeInput(bytes, key, request);
                            });
}

Expected<std::vector<InputField>> readRecordInput(const std::string &source,
                                                  const std::string &name, ElementType real) {
  using Fields = std::vector<InputField>;
  return readSource<Fields>(
      source, name, [&](std::string_view bytes, std::string_view prefix) -> Expected<Fields> {
        EVOC_TRY(refuseForeign(bytes));
        if (!isArchive(bytes))
          return badInput(
              "a record is read from an .npz or a .safetensors file, and it is neither");
        return openArchive(bytes).and_then(
            [&](const Archive &archive) { return readFields(archive, prefix, real); });
      });
}

} // namespace evoc
