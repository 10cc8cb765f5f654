// Where evoc keeps what it can make again.
#ifndef EVOC_RUNTIME_SUPPORT_CACHEFOLDER_H
#define EVOC_RUNTIME_SUPPORT_CACHEFOLDER_H

#include <filesystem>
#include <optional>

namespace evoc {

/// Made if need be. Its files hold executable code, so a folder that anybody else could write to is
/// not used.
std::optional<std::filesystem::path> openCacheFolder();

} // namespace evoc

#endif
