// An output may not exist yet, and may be replaced by another file as the run goes on. So its lock
// is on its folder: on one byte, which a hash of its name chooses. A folder takes only shared
// locks, so a run takes its own and then looks for another's.
#include "runtime/support/OutputLocks.h"

#include <random>
#include <thread>

#include <fcntl.h>

namespace evoc {

/// False if another has the lock. A file system without locks grants every one.
static bool tryToLock(std::FILE *folder, const std::string &name) {
  auto apply = [&](int command, short type) {
    struct flock range{.l_type = type,
                       .l_whence = SEEK_SET,
                       .l_start = static_cast<off_t>(std::hash<std::string>()(name) >> 2),
                       .l_len = 1};
    return fcntl(fileno(folder), command, &range) == 0 ? range.l_type : F_UNLCK;
  };
  apply(F_OFD_SETLK, F_RDLCK);
  if (apply(F_OFD_GETLK, F_WRLCK) == F_UNLCK)
    return true;
  apply(F_OFD_SETLK, F_UNLCK);
  return false;
}

Expected<OutputLocks> OutputLocks::take(const std::vector<std::string> &paths) {
  constexpr int mostTries = 4, longestPauseMicroseconds = 10'000;
  OutputLocks locks;
  for (const std::string &path : paths) {
    if (path.empty() || isWrittenDirectly(path))
      continue;
    const std::filesystem::path place = followLinks(path);
    File folder(std::fopen(folderOf(place).c_str(), "re"));
    // Two that begin at once see each other, and both step back.
    for (int tries = 1; folder && !tryToLock(folder.get(), place.filename()); ++tries) {
      if (tries == mostTries)
        return heldByAnotherRun(path);
      std::this_thread::sleep_for(
          std::chrono::microseconds(std::random_device()() % longestPauseMicroseconds));
    }
    locks.folders.push_back(std::move(folder));
  }
  return locks;
}

} // namespace evoc
