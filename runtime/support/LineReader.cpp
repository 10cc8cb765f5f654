#include "runtime/support/LineReader.h"

#include <cerrno>
#include <cstring>

namespace evoc {

Expected<LineReader> LineReader::open(const std::string &path) {
  File file(std::fopen(path.c_str(), "re"));
  if (!file)
    return badInput("cannot read '{}': {}", path, std::strerror(errno));
  return LineReader(path, std::move(file));
}

Expected<std::string_view> LineReader::next() {
  line.clear();
  for (int c = 1; c != '\n' && c != 0 && (c = getc_unlocked(file.get())) != EOF;)
    line += static_cast<char>(c);
  if (std::ferror(file.get()))
    return badInput("cannot read '{}': {}", path, std::strerror(errno));
  lines += line.empty() ? 0 : 1;
  consumedBytes += line.size();
  return line;
}

} // namespace evoc
