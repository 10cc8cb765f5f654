// Drives libzip on memory and open streams, which leaves all handling of paths to Files.h.
#include "runtime/formats/Zip.h"

#include "runtime/support/Files.h"

#include <zip.h>

#include <array>
#include <cerrno>
#include <cstring>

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
  auto fragmentOf = [](const void *data, size_t bytes) {
    return zip_buffer_fragment_t{static_cast<zip_uint8_t *>(const_cast<void *>(data)), bytes};
  };
  const std::array fragments{fragmentOf(member.bytes.data(), member.bytes.size()),
                             fragmentOf(member.rest.data(), member.rest.size())};
  // libzip crashes on an empty fragment.
  const auto filled = std::span(fragments).subspan(member.bytes.empty() ? 1 : 0);
  Source source =
      member.rest.empty()
          ? sourceOf(member.bytes)
          : Source(zip_source_buffer_fragment_create(filled.data(), filled.size(), 0, nullptr));
  int64_t index = zip_file_add(archive, member.name.c_str(), source.get(), ZIP_FL_ENC_UTF_8);
  if (index < 0)
    return false;
  zip_source_keep(source.get());
  return zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) == 0 &&
         zip_file_set_dostime(archive, index, 0, firstOfJanuary1980, 0) == 0 &&
         zip_file_set_external_attributes(archive, index, 0, ZIP_OPSYS_UNIX, readableFile) == 0;
}

/// An empty file, as libzip sees it. It is only ever written.
struct Destination {
  std::FILE *file;
  zip_error_t error{};

  static zip_int64_t obey(void *self, void *data, zip_uint64_t bytes, zip_source_cmd_t command) {
    auto &[file, error] = *static_cast<Destination *>(self);
    zip_int64_t result = 0;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
      return ZIP_SOURCE_SUPPORTS_WRITABLE;
    case ZIP_SOURCE_ERROR:
      return zip_error_to_data(&error, data, bytes);
    case ZIP_SOURCE_STAT:
      zip_stat_init(static_cast<zip_stat_t *>(data));
      return sizeof(zip_stat_t);
    case ZIP_SOURCE_WRITE:
      result = std::fwrite(data, 1, bytes, file) == bytes ? static_cast<zip_int64_t>(bytes) : -1;
      break;
    case ZIP_SOURCE_SEEK_WRITE: {
      const auto &seek = *static_cast<const zip_source_args_seek_t *>(data);
      result = fseeko(file, seek.offset, seek.whence);
      break;
    }
    case ZIP_SOURCE_TELL_WRITE:
      result = ftello(file);
      break;
    default:
      break;
    }
    if (result < 0)
      zip_error_set(&error, ZIP_ER_WRITE, errno);
    return result;
  }
};

/// The error gives only the cause.
Expected<void> zipInto(std::FILE *file, const std::vector<ZipMember> &members) {
  // libzip deletes an archive with no members rather than write one.
  if (members.empty()) {
    constexpr std::array<char, 22> empty{'P', 'K', 5, 6};
    if (std::fwrite(empty.data(), 1, empty.size(), file) != empty.size())
      return runFailure("{}", std::strerror(errno));
    return {};
  }
  Destination destination{file};
  Source source(zip_source_function_create(Destination::obey, &destination, nullptr));
  Expected<Archive> archive = openArchive(source, ZIP_TRUNCATE);
  EVOC_TRY(archive);
  for (const ZipMember &member : members)
    if (!addMember(archive->get(), member))
      return runFailure("{}", zip_strerror(archive->get()));
  zip_t *closing = archive->release();
  if (zip_close(closing) == 0)
    return {};
  archive->reset(closing);
  const int errorNumber = zip_error_code_system(&destination.error);
  return runFailure("{}", errorNumber != 0 ? std::strerror(errorNumber) : zip_strerror(closing));
}

} // namespace

Expected<void> writeZip(const std::vector<ZipMember> &members, const std::string &path) {
  return replaceFile(path, [&](std::FILE *file) -> Expected<void> {
    if (Expected<void> written = zipInto(file, members); !written)
      return runFailure("cannot write '{}': {}", path, written.error().message);
    return {};
  });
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
