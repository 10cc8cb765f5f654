// Unpacks only the member that is asked for.
#include "runtime/inputs/BinaryFormats.h"
#include "runtime/support/FileBytes.h"

#include <zip.h>

#include <array>

namespace evoc::inputs {
namespace {

using Member = std::unique_ptr<zip_file_t, decltype(&zip_fclose)>;

Expected<std::shared_ptr<zip_t>> openZip(std::string_view bytes) {
  zip_error_t error;
  zip_error_init(&error);
  zip_source_t *source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, &error);
  // Not ZIP_CHECKCONS, which refuses the 64-bit fields that NumPy writes for small members.
  zip_t *archive = source ? zip_open_from_source(source, ZIP_RDONLY, &error) : nullptr;
  std::string cause = zip_error_strerror(&error);
  zip_error_fini(&error);
  if (archive)
    return std::shared_ptr<zip_t>(archive, zip_discard);
  zip_source_free(source);
  return badInput("the archive is damaged or cut short ({})", cause);
}

/// The stated size only bounds the reading: memory grows with the bytes that really come.
Expected<std::string> unpack(zip_t *archive, uint64_t index) {
  zip_stat_t stated;
  Member member(zip_fopen_index(archive, index, 0), zip_fclose);
  if (!member || zip_stat_index(archive, index, 0, &stated) != 0)
    return badInput("it cannot be unpacked ({})", zip_strerror(archive));
  EVOC_TRY(checkFitsInMemory(stated.size));
  std::string contents;
  std::array<char, 1 << 16> block;
  // Reading to the end verifies the checksum.
  while (int64_t count = zip_fread(member.get(), block.data(), block.size())) {
    if (count < 0)
      return badInput("it is damaged ({})", zip_file_strerror(member.get()));
    if (contents.size() + count > stated.size)
      return badInput("it is damaged: it is longer than the archive says");
    contents.append(block.data(), count);
  }
  return contents;
}

} // namespace

bool isZip(std::string_view bytes) {
  return bytes.starts_with("PK\3\4") || bytes.starts_with("PK\5\6");
}

Expected<Archive> openNpz(std::string_view bytes) {
  constexpr std::string_view suffix = ".npy";
  Expected<std::shared_ptr<zip_t>> archive = openZip(bytes);
  EVOC_TRY(archive);
  std::vector<std::string> names;
  std::vector<uint64_t> indices;
  for (int64_t i = 0; i < zip_get_num_entries(archive->get(), 0); ++i) {
    const char *entry = zip_get_name(archive->get(), i, 0);
    std::string_view name = entry ? entry : "";
    if (name == "xl/workbook.xml")
      return badInput("it is an Excel workbook; save the sheet as .csv");
    if (name.ends_with("/data.pkl"))
      return badInput("it is a PyTorch checkpoint; save the tensors as .safetensors or .npz");
    if (name.ends_with(suffix) && !name.starts_with("__MACOSX/")) {
      names.emplace_back(name.substr(0, name.size() - suffix.size()));
      indices.push_back(i);
    }
  }
  if (names.empty())
    return badInput("it is a zip archive with no .npy arrays in it");
  return Archive{
      std::move(names), [zip = *archive, indices](size_t index, const Archive::Convert &convert) {
        return unpack(zip.get(), indices[index]).and_then([&](const std::string &member) {
          return parseNpy(member).and_then(convert);
        });
      }};
}

} // namespace evoc::inputs
