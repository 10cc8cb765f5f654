// Quotes, comments and separators. A quote that is not closed is an ordinary character, so it
// spoils one cell and swallows no rows.
#include "runtime/inputs/Rows.h"

#include "runtime/inputs/Cells.h"

#include <algorithm>

namespace evoc::inputs {
namespace {

bool isBlank(char c) { return c == ' ' || c == '\t'; }

std::string_view trim(std::string_view text) {
  text.remove_prefix(std::ranges::find_if_not(text, isBlank) - text.begin());
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

bool startsComment(std::string_view text) {
  return (text.starts_with('#') && !startsWithSheetError(text)) || text.starts_with('%') ||
         text.starts_with("//") || text.starts_with("```") || text.starts_with("sep=");
}

} // namespace

bool RowReader::next(Row &row) {
  if (rest.empty())
    return false;
  row.line = line;
  row.cells.clear();
  lineStart = rest.begin();
  std::string_view unindented = rest.substr(std::min(rest.find_first_not_of(" \t"), rest.size()));
  row.isComment = startsComment(unindented);
  if (row.isComment)
    rest = unindented.substr(std::min(unindented.find_first_not_of("#%/"), unindented.size()));

  row.quotedCells = 0;
  for (row.writtenCells = 1;; ++row.writtenCells) {
    skipBlanks();
    std::string_view cell;
    if (takeQuoted(cell, /*mayHoldLines=*/!row.isComment))
      ++row.quotedCells;
    else
      cell = takePlain();
    if (!cell.empty()) {
      row.cells.resize(row.writtenCells);
      row.cells.back() = cell;
    }
    if (rest.empty() || !isSeparator(rest[0]))
      break;
    rest.remove_prefix(1);
  }
  row.text = {lineStart, rest.begin()};
  rest.remove_prefix(std::min(rest.find('\n'), rest.size() - 1) + 1);
  ++line;
  return true;
}

void RowReader::skipBlanks() {
  while (!rest.empty() && (rest[0] == ' ' || (rest[0] == '\t' && separator != '\t')))
    rest.remove_prefix(1);
}

bool RowReader::takeQuoted(std::string_view &cell, bool mayHoldLines) {
  if (!rest.starts_with('"') && !rest.starts_with('\''))
    return false;
  char quote = rest[0];
  size_t close = 1;
  for (; close < rest.size(); ++close) {
    if (rest[close] == '\n' && (quote != '"' || !mayHoldLines))
      return false;
    if (rest[close] != quote)
      continue;
    if (!rest.substr(close + 1).starts_with(quote))
      break;
    ++close;
  }
  if (close >= rest.size())
    return false;

  RowReader after = *this;
  after.rest.remove_prefix(close + 1);
  if (separator != ' ')
    after.skipBlanks();
  if (!after.rest.empty() && after.rest[0] != '\n' && !isSeparator(after.rest[0]) &&
      !startsComment(after.rest))
    return false;
  cell = trim(rest.substr(1, close - 1));
  line += std::ranges::count(cell, '\n');
  rest = after.rest;
  return true;
}

std::string_view RowReader::takePlain() {
  const char *start = rest.begin();
  while (!rest.empty() && rest[0] != '\n' && !isSeparator(rest[0]) && !atTrailingComment())
    rest.remove_prefix(1);
  return trim({start, rest.begin()});
}

/// After a value, '%' is a unit and never a comment; and "item #3" is a name.
bool RowReader::atTrailingComment() const {
  if ((rest[0] != '#' && rest[0] != '/') || !startsComment(rest))
    return false;
  std::string_view before(lineStart, rest.begin()), after = rest.substr(rest[0] == '#' ? 1 : 2);
  if (before.empty() || !isBlank(before.back()))
    return !before.empty() && isDigit(before.back()) && after.starts_with(' ');
  before = trim(before);
  return after.empty() || isBlank(after[0]) || after[0] == '\n' ||
         (!before.empty() && isDigit(before.back()));
}

std::string nameIn(std::string_view cell) {
  std::string name;
  for (size_t i = 0; i < cell.size(); i += cell.substr(i).starts_with("\"\"") ? 2 : 1)
    name += cell[i] == '\n' ? ' ' : cell[i];
  return name;
}

} // namespace evoc::inputs
