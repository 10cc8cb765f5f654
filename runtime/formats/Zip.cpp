// Drives libzip in memory, which leaves all handling of files to Files.h.
#include "runtime/formats/Zip.h"

#include "runtime/formats/Files.h"

#include <zip.h>

#include <array>

namespace evoc {
namespace {

template <auto Release> struct Releaser {
  template <class T> void operator()(T *handle) const { Release(handle); }
};
using Source = std::unique_ptr<zip_source_t, Releaser<zip_source_free>>;
using Archive = std::unique_ptr<zip_t, Releaser<zip_discard>>;
using Member = std::unique_ptr<zip_file_t, Releaser<zip_fclose>>;

Source sourceOf(std::string_view bytes) {
  return Source(zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr));
}

Expected<Archive> openArchive(const Source &source, int flags) {
  zip_error_t error;
  zip_error_init(&error);
  Archive archive(zip_open_from_source(source.get(), flags, &error));
  std::string cause = zip_error_strerror(&error);
  zip_error_fini(&error);
  if (!archive)
    return badInput("{}", cause);
  // The archive has taken over one reference, and the caller still holds one.
  zip_source_keep(source.get());
  return archive;
}

bool addMember(zip_t *archive, const ZipMember &member) {
  constexpr uint16_t firstOfJanuary1980 = 1 << 5 | 1;
  constexpr uint32_t readableFile = 0100644u << 16;
  Source source = sourceOf(member.bytes);
  int64_t index = zip_file_add(archive, member.name.c_str(), source.get(), ZIP_FL_ENC_UTF_8);
  if (index < 0)
    return false;
  zip_source_keep(source.get());
  return zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) == 0 &&
         zip_file_set_dostime(archive, index, 0, firstOfJanuary1980, 0) == 0 &&
         zip_file_set_external_attributes(archive, index, 0, ZIP_OPSYS_UNIX, readableFile) == 0;
}

Expected<std::string> zipInMemory(const std::vector<ZipMember> &members) {
  // libzip deletes an archive with no members rather than write one.
  if (members.empty())
    return std::string("PK\5\6") + std::string(18, '\0');
  Source memory = sourceOf({});
  Expected<Archive> archive = openArchive(memory, ZIP_TRUNCATE);
  EVOC_TRY(archive);
  for (const ZipMember &member : members)
    if (!addMember(archive->get(), member))
      return runFailure("{}", zip_strerror(archive->get()));
  zip_t *closing = archive->release();
  if (zip_close(closing) != 0) {
    archive->reset(closing);
    return runFailure("{}", zip_strerror(closing));
  }

  zip_stat_t status;
  if (zip_source_stat(memory.get(), &status) == 0 && zip_source_open(memory.get()) == 0) {
    std::string bytes(status.size, '\0');
    if (zip_source_read(memory.get(), bytes.data(), bytes.size()) == std::ssize(bytes))
      return bytes;
  }
  return runFailure("{}", zip_error_strerror(zip_source_error(memory.get())));
}

} // namespace

Expected<void> writeZip(const std::vector<ZipMember> &members, const std::string &path) {
  Expected<std::string> bytes = zipInMemory(members);
  if (!bytes)
    return runFailure("cannot write '{}': {}", path, bytes.error().message);
  return replaceFile(path, *bytes);
}

Expected<std::map<std::string, std::string>> unzip(std::string_view bytes) {
  Expected<Archive> archive = openArchive(sourceOf(bytes), ZIP_RDONLY | ZIP_CHECKCONS);
  EVOC_TRY(archive);
  std::map<std::string, std::string> members;
  for (int64_t i = 0; i < zip_get_num_entries(archive->get(), 0); ++i) {
    const char *name = zip_get_name(archive->get(), i, 0);
    Member member(zip_fopen_index(archive->get(), i, 0));
    if (!name || !member)
      return badInput("{}", zip_strerror(archive->get()));
    // Reading to the end verifies the checksum, and does not trust the stated size.
    std::string contents;
    std::array<char, 1 << 16> block;
    while (int64_t count = zip_fread(member.get(), block.data(), block.size())) {
      if (count < 0)
        return badInput("{} in {}", zip_file_strerror(member.get()), name);
      contents.append(block.data(), count);
    }
    members[name] = std::move(contents);
  }
  return members;
}

} // namespace evoc
