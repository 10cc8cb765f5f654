#include "runtime/support/CacheFolder.h"

#include <cstdlib>

#include <sys/stat.h>
#include <unistd.h>

namespace evoc {

namespace fs = std::filesystem;

static fs::path pathInEnvironment(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

std::optional<fs::path> openCacheFolder() {
  fs::path folder = pathInEnvironment("EVOC_CACHE_DIR");
  if (fs::path shared = pathInEnvironment("XDG_CACHE_HOME"); folder.empty() && shared.is_absolute())
    folder = shared / "evoc";
  if (fs::path home = pathInEnvironment("HOME"); folder.empty() && !home.empty())
    folder = home / ".cache" / "evoc";
  std::error_code ignored;
  if (fs::create_directories(folder, ignored))
    fs::permissions(folder, fs::perms::owner_all, ignored);
  struct stat status{};
  if (stat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) ||
      status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0)
    return std::nullopt;
  return folder;
}

} // namespace evoc
