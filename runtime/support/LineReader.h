// Reads a text file that may be too long to hold, a line at a time.
#ifndef EVOC_RUNTIME_SUPPORT_LINEREADER_H
#define EVOC_RUNTIME_SUPPORT_LINEREADER_H

#include "runtime/support/Files.h"

namespace evoc {

class LineReader {
public:
  static Expected<LineReader> open(const std::string &path);

  /// With its newline, unless the file ends without one; empty at the end. It lasts until the next
  /// call. A NUL, which no text has, ends a line too, so that a binary file is soon found out.
  Expected<std::string_view> next();

  /// Of the last line returned, from 1.
  uint64_t lineNumber() const { return lines; }
  /// Where that line ends.
  uint64_t offsetBytes() const { return consumedBytes; }

private:
  LineReader(std::string path, File file) : path(std::move(path)), file(std::move(file)) {}

  std::string path, line;
  File file;
  uint64_t lines = 0, consumedBytes = 0;
};

} // namespace evoc

#endif
