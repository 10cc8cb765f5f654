#include "compiler/frontend/Source.h"

#include <algorithm>

namespace evoc::frontend {

SourceFile::SourceFile(std::string path, std::string_view text, Kind kind)
    : filePath(std::move(path)), fileKind(kind), lineStarts{0} {
  if (text.starts_with("\xEF\xBB\xBF"))
    text.remove_prefix(3);
  for (size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i, 2) == "\r\n")
      continue;
    contents += text[i] == '\r' ? '\n' : text[i];
    if (contents.back() == '\n')
      lineStarts.push_back(contents.size());
  }
}

int SourceFile::lineAt(size_t offset) const {
  return static_cast<int>(std::ranges::upper_bound(lineStarts, offset) - lineStarts.begin());
}

int SourceFile::columnAt(size_t offset) const {
  size_t start = lineStarts[lineAt(offset) - 1];
  return static_cast<int>(countCharacters({contents.data() + start, offset - start})) + 1;
}

std::string_view SourceFile::line(int number) const {
  std::string_view rest = std::string_view(contents).substr(lineStarts[number - 1]);
  return rest.substr(0, rest.find('\n'));
}

size_t countCharacters(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

} // namespace evoc::frontend
