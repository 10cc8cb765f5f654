#include "compiler/frontend/Source.h"

#include <algorithm>

namespace evoc::frontend {

constexpr size_t bytesPerCount = 128;

SourceFile::SourceFile(std::string path, std::string_view text, Kind kind)
    : filePath(std::move(path)), fileKind(kind), lineStarts{0}, characterCounts{0} {
  if (text.starts_with("\xEF\xBB\xBF"))
    text.remove_prefix(3);
  for (size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i, 2) == "\r\n")
      continue;
    contents += text[i] == '\r' ? '\n' : text[i];
    if (contents.back() == '\n')
      lineStarts.push_back(contents.size());
    if (contents.size() % bytesPerCount == 0)
      characterCounts.push_back(
          characterCounts.back() +
          countCharacters(std::string_view(contents).substr(contents.size() - bytesPerCount)));
  }
}

int SourceFile::lineAt(size_t offset) const {
  return static_cast<int>(std::ranges::upper_bound(lineStarts, offset) - lineStarts.begin());
}

int SourceFile::columnAt(size_t offset) const {
  auto charactersBefore = [&](size_t end) {
    const size_t rest = end % bytesPerCount;
    return characterCounts[end / bytesPerCount] +
           countCharacters({contents.data() + end - rest, rest});
  };
  return static_cast<int>(charactersBefore(offset) -
                          charactersBefore(lineStarts[lineAt(offset) - 1])) +
         1;
}

std::string_view SourceFile::line(int number) const {
  std::string_view rest = std::string_view(contents).substr(lineStarts[number - 1]);
  return rest.substr(0, rest.find('\n'));
}

size_t countCharacters(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

} // namespace evoc::frontend
