// Maps or reads a file on POSIX.
#include "runtime/support/FileBytes.h"

#include "runtime/support/Files.h"

#include <array>
#include <cerrno>
#include <cstring>

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace evoc::inputs {

void FileBytes::Unmap::operator()(char *start) const { munmap(start, sizeBytes); }

Expected<FileBytes> FileBytes::open(const std::string &path) {
  File file(std::fopen(path.c_str(), "re"));
  struct stat status{};
  if (!file || fstat(fileno(file.get()), &status) != 0)
    return badInput("{}", std::strerror(errno));

  FileBytes contents;
  if (S_ISREG(status.st_mode) && status.st_size > 0) {
    size_t sizeBytes = status.st_size;
    void *start = mmap(nullptr, sizeBytes, PROT_READ, MAP_PRIVATE, fileno(file.get()), 0);
    if (start != MAP_FAILED) {
      contents.mapping = {static_cast<char *>(start), Unmap{sizeBytes}};
      return contents;
    }
  }

  constexpr size_t mostStreamedBytes = size_t(1) << 30;
  std::array<char, 1 << 16> block;
  while (!std::feof(file.get())) {
    size_t count = std::fread(block.data(), 1, block.size(), file.get());
    if (std::ferror(file.get()))
      return badInput("{}", std::strerror(errno));
    if (contents.streamed.size() + count > mostStreamedBytes)
      return badInput("a pipe may deliver at most 1 GiB; save the data to a file");
    contents.streamed.append(block.data(), count);
  }
  return contents;
}

Expected<void> checkFitsInMemory(uint64_t sizeBytes) {
  static const uint64_t memoryBytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (sizeBytes > memoryBytes)
    return badInput("it needs {} MiB of memory, and this machine has {} MiB", sizeBytes >> 20,
                    memoryBytes >> 20);
  return {};
}

} // namespace evoc::inputs
