// Splits text into rows and cells.
#ifndef EVOC_RUNTIME_INPUTS_ROWS_H
#define EVOC_RUNTIME_INPUTS_ROWS_H

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace evoc::inputs {

struct Row {
  int64_t line = 0;
  std::string_view text;
  /// Without quotes and the blanks around them. Empty cells at the end are left out.
  std::vector<std::string_view> cells;
  /// With the empty ones at the end.
  size_t writtenCells = 0;
  size_t quotedCells = 0;
  /// The cells are those after the comment's mark.
  bool isComment = false;

  std::string_view cell(size_t column) const { return column < cells.size() ? cells[column] : ""; }
};

/// A copy continues from the same place.
class RowReader {
public:
  /// `text` comes from decodeText. The separator ' ' means any run of spaces and tabs.
  RowReader(std::string_view text, char separator) : rest(text), separator(separator) {}

  /// False at the end. A blank line is a row with no cells.
  bool next(Row &row);

private:
  void skipBlanks();
  bool isSeparator(char c) const { return c == separator || (separator == ' ' && c == '\t'); }
  bool takeQuoted(std::string_view &cell, bool mayHoldLines);
  std::string_view takePlain();
  bool atTrailingComment() const;

  std::string_view rest;
  char separator;
  int64_t line = 1;
  const char *lineStart = nullptr;
};

/// A cell as a name: a doubled quote is one, and a line break is a space.
std::string nameIn(std::string_view cell);

} // namespace evoc::inputs

#endif
