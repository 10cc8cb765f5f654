// Quotes, comments and separators. A quote that is not closed is an ordinary character, so it
// spoils one cell and swallows no rows.
#include "runtime/inputs/Rows.h"

#include "runtime/inputs/Cells.h"

#include <algorithm>

namespace evoc::inputs {
namespace {

bool isBlank(char c) { return c == ' ' || c == '\t'; }

std::string_view trim(std::string_view text) {
  while (!text.empty() && isBlank(text.front()))
    text.remove_prefix(1);
  while (!text.empty() && isBlank(text.back()))
    text.remove_suffix(1);
  return text;
}

bool startsComment(std::string_view text) {
  return (text.starts_with('#') && !startsWithSheetError(text)) || text.starts_with('%') ||
         text.starts_with("//") || text.starts_with("```");
}

} // namespace

bool RowReader::next(Row &row) {
  while (!rest.empty()) {
    readLine(row);
    // A lone "" is how a table of one column says that a value is missing.
    if (!row.cells.empty() || (row.startsWithQuote && row.writtenCells == 1))
      return true;
  }
  return false;
}

void RowReader::readLine(Row &row) {
  row.line = line;
  row.cells.clear();
  lineStart = rest.begin();
  std::string_view unindented = rest.substr(std::min(rest.find_first_not_of(" \t"), rest.size()));
  row.isComment = startsComment(unindented);
  if (row.isComment)
    rest = unindented.substr(std::min(unindented.find_first_not_of("#%/"), unindented.size()));

  row.quotedCells = 0;
  row.startsWithQuote = false;
  for (row.writtenCells = 1;; ++row.writtenCells) {
    skipBlanks();
    std::string_view cell;
    if (takeQuoted(cell, /*mayHoldLines=*/!row.isComment)) {
      ++row.quotedCells;
      row.startsWithQuote |= row.writtenCells == 1;
    } else {
      cell = takePlain();
    }
    if (!cell.empty() || separator == ' ') {
      row.cells.resize(row.writtenCells);
      row.cells.back() = cell;
    }
    if (rest.empty() || !isSeparator(rest[0]))
      break;
    rest.remove_prefix(1);
  }
  while (!row.cells.empty() && row.cells.back().empty())
    row.cells.pop_back();
  size_t end = rest.find('\n');
  rest.remove_prefix(end == std::string_view::npos ? rest.size() : end + 1);
  ++line;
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
    return !before.empty() && before.back() >= '0' && before.back() <= '9' &&
           after.starts_with(' ');
  before = trim(before);
  return after.empty() || isBlank(after[0]) || after[0] == '\n' ||
         (!before.empty() && before.back() >= '0' && before.back() <= '9');
}

std::string nameIn(std::string_view cell) {
  std::string name;
  for (size_t i = 0; i < cell.size(); i += cell.substr(i).starts_with("\"\"") ? 2 : 1)
    name += cell[i] == '\n' ? ' ' : cell[i];
  return name;
}

} // namespace evoc::inputs
