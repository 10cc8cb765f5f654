// Source files, and places in them.
#ifndef EVOC_COMPILER_FRONTEND_SOURCE_H
#define EVOC_COMPILER_FRONTEND_SOURCE_H

#include <string>
#include <string_view>
#include <vector>

namespace evoc::frontend {

class SourceFile {
public:
  enum class Kind {
    User,
    /// Another file of the user's. Errors point into it, and reports give the line of the call.
    Imported,
    /// Errors in it are reported at the user's call.
    Library,
    /// The value of a -D option.
    Option,
  };

  /// Drops a byte order mark, and turns CRLF and CR into LF.
  SourceFile(std::string path, std::string_view text, Kind kind);

  const std::string &path() const { return filePath; }
  const std::string &text() const { return contents; }
  Kind kind() const { return fileKind; }

  /// Lines and columns count from 1, and a column is a character, not a byte.
  int lineAt(size_t offset) const;
  int columnAt(size_t offset) const;
  int lineCount() const { return static_cast<int>(lineStarts.size()); }
  std::string_view line(int number) const;

private:
  std::string filePath, contents;
  Kind fileKind;
  std::vector<size_t> lineStarts;
  /// Of the text before evenly spaced bytes, so that a column is quickly found in a long line.
  std::vector<size_t> characterCounts;
};

/// The bytes [begin, end) of a file, or nowhere.
struct Span {
  const SourceFile *file = nullptr;
  size_t begin = 0, end = 0;

  int line() const { return file->lineAt(begin); }
  int column() const { return file->columnAt(begin); }
  std::string_view text() const {
    return std::string_view(file->text()).substr(begin, end - begin);
  }
  bool is(SourceFile::Kind kind) const { return file && file->kind() == kind; }
  bool isInCore() const {
    return is(SourceFile::Kind::Library) && file->path().starts_with("core/");
  }
  bool contains(Span inner) const {
    return file == inner.file && begin <= inner.begin && inner.end <= end;
  }
  Span through(Span last) const { return {file, begin, last.end}; }
};

/// The number of characters in UTF-8 text.
size_t countCharacters(std::string_view text);

} // namespace evoc::frontend

#endif
