#include "runtime/support/PreviousFiles.h"

#include "runtime/support/Files.h"

#include <algorithm>

namespace evoc {

namespace fs = std::filesystem;

static std::string suffixOf(int number) {
  return number == 1 ? ".previous" : fmt::format(".previous{}", number);
}

static bool isTaken(const std::string &path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

bool holdsSomething(const std::string &path) {
  std::error_code error;
  return !path.empty() && !isWrittenDirectly(path) && fs::file_size(path, error) > 0 && !error;
}

std::string freeSuffix(const std::vector<std::string> &paths) {
  for (int number = 1;; ++number)
    if (std::ranges::none_of(
            paths, [&](const std::string &path) { return isTaken(path + suffixOf(number)); }))
      return suffixOf(number);
}

Expected<void> keepAs(const std::string &path, const std::string &copy, bool isReplacedWhole) {
  std::error_code error;
  if (isReplacedWhole)
    fs::create_hard_link(fs::canonical(path, error), copy, error);
  if (!isReplacedWhole || error)
    fs::copy_file(path, copy, error);
  if (error)
    return badInput("cannot keep '{}' as '{}': {}", path, copy, error.message());
  return syncFileAndName(copy);
}

std::vector<std::string> previousFilesOf(const std::string &path) {
  const std::string start = fs::path(path).filename().string() + suffixOf(1);
  std::vector<std::string> found;
  std::error_code error;
  for (fs::directory_iterator file(folderOf(path), error), end; !error && file != end;
       file.increment(error))
    if (const std::string name = file->path().filename();
        name.starts_with(start) &&
        name.find_first_not_of("0123456789", start.size()) == std::string::npos)
      found.push_back(fs::path(path).replace_filename(name));
  std::ranges::sort(found);
  return found;
}

} // namespace evoc
