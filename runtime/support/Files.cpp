// Files on POSIX.
#include "runtime/support/Files.h"

#include "runtime/support/ParseNumber.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <fstream>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace evoc {
namespace {

namespace fs = std::filesystem;

using FileStatus = struct stat;

tl::unexpected<Error> cannotWrite(Error::Kind kind, const std::string &path, int errorNumber) {
  return tl::unexpected(
      Error{kind, fmt::format("cannot write '{}': {}", path, std::strerror(errorNumber))});
}

tl::unexpected<Error> badPath(const std::string &path, int errorNumber) {
  return cannotWrite(Error::Kind::BadInput, path, errorNumber);
}

std::optional<FileStatus> statusOf(const std::string &path) {
  FileStatus status{};
  return stat(path.c_str(), &status) == 0 ? std::optional(status) : std::nullopt;
}

bool areSame(const std::optional<FileStatus> &a, const std::optional<FileStatus> &b) {
  return a && b && a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool isNullDevice(const std::string &path) {
  return areSame(statusOf(path), statusOf("/dev/null"));
}

/// A rename or a new file survives a loss of power only once its folder is synced. Best effort: not
/// every folder can be opened, nor every file system sync one.
void syncFolderOf(const fs::path &path) {
  if (const File folder(std::fopen(folderOf(path).c_str(), "re")); folder)
    fsync(fileno(folder.get()));
}

/// The open descriptor that `path` stands for. Opening the name anew would empty a file that the
/// shell had opened to append to.
std::optional<int> descriptorOf(const std::string &path) {
  if (isStandardOutput(path))
    return STDOUT_FILENO;
  if (path == "/dev/stderr")
    return STDERR_FILENO;
  for (std::string_view folder : {"/dev/fd/", "/proc/self/fd/"})
    if (path.starts_with(folder))
      return parseNumber<int>(std::string_view(path).substr(folder.size()));
  return std::nullopt;
}

/// A new file beside a target, removed again unless it takes the target's place. Where the file
/// system allows, it has no name until it is complete, so that a killed process leaves nothing.
class TemporaryFile {
public:
  explicit TemporaryFile(const std::string &targetPath) : target(followLinks(targetPath)) {
    int descriptor = access("/proc/self/fd", X_OK) == 0
                         ? ::open(folderOf(target).c_str(), O_TMPFILE | flags, DEFFILEMODE)
                         : -1;
    if (descriptor < 0)
      takeName(
          [&] { return descriptor = ::open(path.c_str(), O_CREAT | O_EXCL | flags, DEFFILEMODE); });
    if (descriptor >= 0)
      file.reset(fdopen(descriptor, "w"));
  }
  TemporaryFile(const TemporaryFile &) = delete;
  TemporaryFile &operator=(const TemporaryFile &) = delete;
  ~TemporaryFile() {
    if (hasName)
      unlink(path.c_str());
  }

  /// If this or `commit` is false, errno says why.
  bool wasCreated() const { return file != nullptr; }

  std::FILE *stream() const { return file.get(); }

  bool commit() {
    // Best effort: some file systems have no permissions.
    if (std::optional<FileStatus> old = statusOf(target))
      fchmod(fileno(file.get()), old->st_mode & ACCESSPERMS);
    if (std::fflush(file.get()) != 0 || fsync(fileno(file.get())) != 0)
      return false;
    const std::string self = fmt::format("/proc/self/fd/{}", fileno(file.get()));
    if (!hasName)
      takeName([&] {
        return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW);
      });
    if (!hasName || std::fclose(file.release()) != 0 ||
        std::rename(path.c_str(), target.c_str()) != 0)
      return false;
    hasName = false;
    syncFolderOf(target);
    return true;
  }

private:
  static constexpr int flags = O_WRONLY | O_CLOEXEC;

  /// `create` makes a file at `path`, or returns a negative number.
  void takeName(const std::function<int()> &create) {
    static std::atomic<uint64_t> serial = 0;
    do {
      path = folderOf(target) / fmt::format(".evoc-{}-{}.tmp", getpid(), serial++);
      hasName = create() >= 0;
    } while (!hasName && errno == EEXIST);
  }

  fs::path target, path;
  File file;
  bool hasName = false;
};

bool isProgram(const std::string &path) {
  constexpr std::array endings{".c",  ".cc", ".cpp", ".cu", ".evo", ".f", ".f90", ".h", ".jl",
                               ".js", ".m",  ".pl",  ".py", ".r",   ".R", ".rb",  ".sh"};
  std::string start(4, '\0');
  if (isWrittenDirectly(path) || !std::ifstream(path).read(start.data(), std::ssize(start)))
    return false;
  return start == "\177ELF" || start.starts_with("#!") ||
         std::ranges::count(endings, followLinks(path).extension().string()) > 0;
}

Expected<void> checkCreatable(const std::string &path) {
  if (TemporaryFile trial(path); !trial.wasCreated())
    return badPath(path, errno);
  return {};
}

/// A pipe cannot seek, so the contents are made in memory first.
Expected<void> writeDirectly(const std::string &path, const FileWriter &write) {
  Expected<OutputStream> stream = OutputStream::open(path);
  EVOC_TRY(stream);
  File memory(fdopen(memfd_create("evoc-output", MFD_CLOEXEC), "w+"));
  if (!memory)
    return cannotWrite(Error::Kind::Failure, path, errno);
  EVOC_TRY(write(memory.get()));
  if (std::fseek(memory.get(), 0, SEEK_SET) != 0)
    return cannotWrite(Error::Kind::Failure, path, errno);
  std::array<char, 1 << 16> block;
  while (!std::feof(memory.get()) && !std::ferror(memory.get()))
    stream->append({block.data(), std::fread(block.data(), 1, block.size(), memory.get())});
  if (std::ferror(memory.get()))
    return cannotWrite(Error::Kind::Failure, path, errno);
  return stream->close();
}

} // namespace

fs::path followLinks(fs::path path) {
  constexpr int mostLinks = 40;
  std::error_code notALink;
  for (int i = 0; i < mostLinks; ++i) {
    fs::path target = fs::read_symlink(path, notALink);
    if (notALink)
      break;
    path = path.parent_path() / target;
  }
  return path;
}

fs::path folderOf(const fs::path &path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

tl::unexpected<Error> heldByAnotherRun(const std::string &path) {
  return badInput("another run is writing '{}'; wait for it to end, or give another file", path);
}

Expected<void> syncFileAndName(const std::string &path) {
  const File file(std::fopen(path.c_str(), "re"));
  if (!file || (fsync(fileno(file.get())) != 0 && errno != EINVAL))
    return cannotWrite(Error::Kind::Failure, path, errno);
  syncFolderOf(path);
  return {};
}

bool isSameFile(const std::string &a, const std::string &b) {
  if (statusOf(a) || statusOf(b))
    return areSame(statusOf(a), statusOf(b)) && !isNullDevice(a);
  fs::path endA = followLinks(a), endB = followLinks(b);
  return endA.filename() == endB.filename() &&
         areSame(statusOf(folderOf(endA)), statusOf(folderOf(endB)));
}

bool isWrittenDirectly(const std::string &path) {
  std::optional<FileStatus> status = statusOf(path);
  return descriptorOf(path) || (status && !S_ISREG(status->st_mode));
}

Expected<std::string> readFile(const std::string &path, size_t mostBytes) {
  File file(std::fopen(path.c_str(), "re"));
  std::string bytes;
  std::array<char, 1 << 16> block;
  while (file && !std::feof(file.get()) && !std::ferror(file.get()) && bytes.size() <= mostBytes)
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
  if (!file || std::ferror(file.get()))
    return badInput("cannot read '{}': {}", path, std::strerror(errno));
  if (bytes.size() > mostBytes)
    return badInput("cannot read '{}': it is longer than {} MiB", path, mostBytes >> 20);
  return bytes;
}

Expected<void> OutputStream::check(const std::string &path) {
  if (std::optional<int> descriptor = descriptorOf(path)) {
    int flags = fcntl(*descriptor, F_GETFL);
    if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY)
      return badPath(path, EBADF);
    return {};
  }
  std::optional<FileStatus> status = statusOf(path);
  if (!status)
    return errno == ENOENT && !path.empty() ? checkCreatable(path) : badPath(path, errno);
  if (S_ISDIR(status->st_mode))
    return badPath(path, EISDIR);
  if (access(path.c_str(), W_OK) != 0)
    return badPath(path, errno);
  return {};
}

Expected<OutputStream> OutputStream::open(const std::string &path, uint64_t keptBytes) {
  EVOC_TRY(check(path));
  std::optional<int> descriptor = descriptorOf(path);
  File file(descriptor ? fdopen(fcntl(*descriptor, F_DUPFD_CLOEXEC, 0), "w")
                       : std::fopen(path.c_str(), "ae"));
  if (!file)
    return badPath(path, errno);
  if (!isWrittenDirectly(path)) {
    if (flock(fileno(file.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
      return heldByAnotherRun(path);
    if (ftruncate(fileno(file.get()), static_cast<off_t>(keptBytes)) != 0)
      return badPath(path, errno);
  }
  return OutputStream(path, std::move(file));
}

void OutputStream::append(std::string_view bytes) {
  if (errorNumber == 0 && std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size())
    errorNumber = errno;
}

Expected<void> OutputStream::flush() {
  if (errorNumber == 0 && std::fflush(file.get()) != 0)
    errorNumber = errno;
  return status();
}

Expected<void> OutputStream::sync() {
  EVOC_TRY(flush());
  // A pipe or a terminal has nothing to wait for.
  if (fdatasync(fileno(file.get())) != 0 && errno != EINVAL && errno != EROFS)
    errorNumber = errno;
  if (!std::exchange(hasSyncedName, true) && !isWrittenDirectly(path))
    syncFolderOf(followLinks(path));
  return status();
}

Expected<void> OutputStream::close() {
  if (std::fclose(file.release()) != 0 && errorNumber == 0)
    errorNumber = errno;
  return status();
}

Expected<void> OutputStream::status() const {
  if (errorNumber != 0)
    return cannotWrite(Error::Kind::Failure, path, errorNumber);
  return {};
}

Expected<void> checkReplaceable(const std::string &path) {
  EVOC_TRY(OutputStream::check(path));
  return isWrittenDirectly(path) ? Expected<void>() : checkCreatable(path);
}

Expected<void> replaceFile(const std::string &path, std::string_view bytes) {
  return replaceFile(path, [&](std::FILE *file) -> Expected<void> {
    if (std::fwrite(bytes.data(), 1, bytes.size(), file) != bytes.size())
      return cannotWrite(Error::Kind::Failure, path, errno);
    return {};
  });
}

Expected<void> replaceFile(const std::string &path, const FileWriter &write) {
  if (isWrittenDirectly(path))
    return writeDirectly(path, write);
  EVOC_TRY(OutputStream::check(path));
  TemporaryFile temporary(path);
  if (!temporary.wasCreated())
    return badPath(path, errno);
  EVOC_TRY(write(temporary.stream()));
  if (!temporary.commit())
    return cannotWrite(Error::Kind::Failure, path, errno);
  return {};
}

Expected<void> checkDistinctFiles(const std::vector<std::string> &inputs,
                                  const std::vector<std::string> &outputs,
                                  const std::vector<std::string> &readPaths) {
  for (auto output = outputs.begin(); output != outputs.end(); ++output) {
    if (output->empty())
      continue;
    for (const std::string &input : inputs)
      if (statusOf(input) && isSameFile(input, *output))
        return badInput("the output '{}' would overwrite the program '{}'", *output, input);
    for (const std::string &input : readPaths)
      if (statusOf(input) && isSameFile(input, *output))
        return badInput("the output '{}' would overwrite '{}', which the program reads", *output,
                        input);
    // A command may find or import code that no option names.
    if (isProgram(*output))
      return badInput("the output '{}' would overwrite a program, a library or source code",
                      *output);
    for (auto earlier = outputs.begin(); earlier != output; ++earlier)
      if (!earlier->empty() && isSameFile(*earlier, *output))
        return badInput("the outputs '{}' and '{}' are the same file", *earlier, *output);
  }
  return {};
}

bool isStandardOutput(const std::string &path) {
  FileStatus printed{};
  return fstat(STDOUT_FILENO, &printed) == 0 && areSame(printed, statusOf(path)) &&
         !isNullDevice(path);
}

} // namespace evoc
