// Reading and writing files so that every failure is reported and none destroys what was there.
#ifndef EVOC_RUNTIME_SUPPORT_FILES_H
#define EVOC_RUNTIME_SUPPORT_FILES_H

#include "runtime/support/Error.h"

#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

namespace evoc {

struct CloseFile {
  void operator()(std::FILE *file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

/// Refuses a file longer than `mostBytes`, without reading the rest.
Expected<std::string> readFile(const std::string &path, size_t mostBytes);

/// A file that grows during a run, where others can watch it.
class OutputStream {
public:
  /// Whether `open` should succeed. Leaves the file as it is.
  static Expected<void> check(const std::string &path);
  /// The first `keptBytes` of the file stay, and it goes on after them. Refuses a file that another
  /// stream has open, under any name and on any machine.
  static Expected<OutputStream> open(const std::string &path, uint64_t keptBytes = 0);

  /// After a failure nothing more is written, and `flush` and `close` report it.
  void append(std::string_view bytes);
  Expected<void> flush();
  /// Flushes, and waits for the disk.
  Expected<void> sync();
  Expected<void> close();

private:
  OutputStream(std::string path, File file) : path(std::move(path)), file(std::move(file)) {}
  Expected<void> status() const;

  std::string path;
  File file;
  int errorNumber = 0;
  bool hasSyncedName = false;
};

/// Whether it is a pipe, a device or a name such as /dev/stdout, which cannot be read back.
bool isWrittenDirectly(const std::string &path);

/// Where a chain of symbolic links ends, whether or not a file is there yet.
std::filesystem::path followLinks(std::filesystem::path path);
std::filesystem::path folderOf(const std::filesystem::path &path);

tl::unexpected<Error> heldByAnotherRun(const std::string &path);

/// Waits until the disk has the file, and its entry in its folder.
Expected<void> syncFileAndName(const std::string &path);

/// Under any name or link.
bool isSameFile(const std::string &a, const std::string &b);

/// Whether `replaceFile` should succeed. Leaves the file as it is.
Expected<void> checkReplaceable(const std::string &path);

/// Writes under a temporary name and renames, so the file is either as it was or complete. Follows
/// symbolic links. A device, a pipe or a name such as /dev/stdout is written directly.
Expected<void> replaceFile(const std::string &path, std::string_view bytes);

/// The same for contents too large to hold: `write` gets an empty file in which it may seek.
using FileWriter = std::function<Expected<void>(std::FILE *)>;
Expected<void> replaceFile(const std::string &path, const FileWriter &write);

/// Refuses an output that is, under any name, an input or another output. Skips empty paths.
/// `inputs` are forms of the program itself, and `readPaths` the files that it reads.
Expected<void> checkDistinctFiles(const std::vector<std::string> &inputs,
                                  const std::vector<std::string> &outputs,
                                  const std::vector<std::string> &readPaths = {});

/// Whether what is written to `path` would be mixed with what this process prints.
bool isStandardOutput(const std::string &path);

} // namespace evoc

#endif
