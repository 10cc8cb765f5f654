// The copies, FILE.previous and so on, that keep what a run would otherwise write over.
#ifndef EVOC_RUNTIME_SUPPORT_PREVIOUSFILES_H
#define EVOC_RUNTIME_SUPPORT_PREVIOUSFILES_H

#include "runtime/support/Error.h"

#include <vector>

namespace evoc {

/// Whether it is an ordinary file that is not empty.
bool holdsSomething(const std::string &path);

/// The first of ".previous", ".previous2" and so on that none of the paths has been given yet.
std::string freeSuffix(const std::vector<std::string> &paths);

/// Makes a copy that is on the disk when this returns. The file stays in its place, and a link
/// stays a link. A file that `isReplacedWhole` is never changed, so another name for it will do.
Expected<void> keepAs(const std::string &path, const std::string &copy, bool isReplacedWhole);

std::vector<std::string> previousFilesOf(const std::string &path);

} // namespace evoc

#endif
