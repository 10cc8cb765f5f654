// Zip archives, the container of bundles and of .npz files.
#ifndef EVOC_RUNTIME_FORMATS_ZIP_H
#define EVOC_RUNTIME_FORMATS_ZIP_H

#include "runtime/support/Error.h"

#include <map>
#include <span>
#include <vector>

namespace evoc {

struct ZipMember {
  std::string name, bytes;
  /// Follows `bytes`. It is borrowed, so that a large array need not be copied.
  std::span<const std::byte> rest;
};

/// Uncompressed and with a fixed date, so that the same members always give the same bytes.
/// Goes through replaceFile, and uses Zip64 where a size or an offset needs it.
Expected<void> writeZip(const std::vector<ZipMember> &members, const std::string &path);

/// Every member of an archive by name, with its checksum verified. The error gives only the cause.
Expected<std::map<std::string, std::string>> unzip(std::string_view archive);

} // namespace evoc

#endif
