// Chooses the separator, and tells titles and headers from values.
#include "runtime/inputs/TableHead.h"

#include "runtime/Params.h"
#include "runtime/inputs/Cells.h"
#include "runtime/inputs/Names.h"

#include <algorithm>
#include <map>
#include <optional>

namespace evoc::inputs {
namespace {

/// Comments count only towards their own limit, so that no number of them hides the values.
std::vector<Row> firstRows(std::string_view text, char separator) {
  constexpr size_t mostRows = 1000, enoughRows = 20, enoughBytes = 1 << 20;
  RowReader reader(text, separator);
  std::vector<Row> rows;
  size_t count = 0;
  for (Row row; count < mostRows && reader.next(row);) {
    count += !row.isComment;
    if (!row.isComment || rows.size() < mostRows)
      rows.push_back(row);
    if (count >= enoughRows && text.size() - reader.bytesLeft() > enoughBytes)
      break;
  }
  return rows;
}

/// How many digits end up in numbers if `separator` is right. Only a comma is credited with rows
/// that it does not split, so a single column counts as separated by commas.
int64_t digitsExplainedBy(std::string_view text, char separator) {
  int64_t digits = 0;
  for (const Row &row : firstRows(text, separator)) {
    size_t filled = row.cells.size() - std::ranges::count(row.cells, std::string_view());
    bool isBlank = separator == ' ' || separator == '\t';
    if (row.isComment || (separator != ',' && (isBlank ? filled : row.writtenCells) < 2))
      continue;
    for (std::string_view cell : row.cells)
      if (classify(cell) == CellKind::Number || (separator != ' ' && hasThousandsSeparators(cell)))
        digits += std::ranges::count_if(cell, [](char c) { return c >= '0'; });
  }
  return digits;
}

char chooseSeparator(std::string_view text, std::span<const std::string> columnNames) {
  char best = ',';
  int64_t mostDigits = 0;
  for (char separator : {',', ';', '\t', '|', ' '})
    if (int64_t digits = digitsExplainedBy(text, separator); digits > mostDigits) {
      best = separator;
      mostDigits = digits;
    }
  // Under a name that stands alone, 1,5 is one number. Nothing else shows that.
  auto isLoneName = [&](const Row &row) {
    return row.writtenCells == 1 && holdsNames(row, columnNames);
  };
  if (best == ',' && std::ranges::any_of(firstRows(text, ','), isLoneName))
    return '\t';
  return best;
}

struct Census {
  size_t numbers = 0, faulty = 0, words = 0;
  bool startsWithWord = false;

  explicit Census(const Row &row) {
    for (std::string_view cell : row.cells) {
      CellKind kind = classify(cell);
      startsWithWord |= kind == CellKind::Word && numbers + faulty + words == 0;
      numbers += kind == CellKind::Number;
      faulty += kind == CellKind::Missing || kind == CellKind::Mistyped;
      words += kind == CellKind::Word;
    }
  }
  bool isText() const { return numbers == 0 && words > 0; }
};

/// That of most rows with numbers; of the later ones in a tie, since titles come first.
size_t usualWidth(std::span<const Row> rows) {
  std::map<size_t, size_t> counts;
  size_t usual = 0;
  for (const Row &row : rows)
    if (!row.isComment && Census(row).numbers > 0) {
      size_t count = ++counts[row.cells.size()];
      if (count >= counts[usual])
        usual = row.cells.size();
    }
  return usual;
}

/// In a single column no neighbour shows that a word stands for a value. It may if it holds a
/// number, as "about 3" does, or if it is directly below what looks like the column's name.
bool mayBeFaultyValue(const Row &row, const Row *previous) {
  Row words;
  RowReader(row.cell(0), ' ').next(words);
  return Census(words).numbers > 0 ||
         (previous && !previous->isComment && previous->line + 1 == row.line &&
          previous->cells.size() == 1 && Census(*previous).isText() &&
          previous->cells[0].find_first_of(" =") == std::string_view::npos);
}

/// The key "1" may be meant as a position, and must not make a header of the values 1,5.
bool isNamedHeader(const Row &row, std::span<const std::string> columnNames) {
  auto mayBePosition = [&](const std::string &name) {
    std::optional<int64_t> number = parseNumber<int64_t>(name);
    return number && *number <= std::ssize(row.cells);
  };
  return holdsNames(row, columnNames) && (!std::ranges::all_of(columnNames, mayBePosition) ||
                                          countsAcross(row, row.cell(0).empty() ? 1 : 0));
}

size_t countRowsAboveValues(std::span<const Row> rows, char separator,
                            std::span<const std::string> columnNames) {
  constexpr size_t longestTitle = 30;
  size_t width = usualWidth(rows);
  // A row such as "Run 3" or "2024-05-01" is a title if a header follows. If none does, the values
  // start there, and its fault is reported.
  std::optional<size_t> firstDoubtful;
  bool isBelowHeader = false;
  for (size_t i = 0; i < rows.size() && i - firstDoubtful.value_or(i) <= longestTitle; ++i) {
    const Row &row = rows[i];
    if (row.isComment)
      continue;
    Census census(row);
    bool isFull = row.cells.size() == width;
    if (isNamedHeader(row, columnNames) && (isFull || separator != ' ') &&
        (census.words > 0 || !isBelowHeader))
      return i + 1;
    if (census.isText() && (width != 1 || !mayBeFaultyValue(row, i > 0 ? &row - 1 : nullptr))) {
      isBelowHeader = isFull;
      if (isFull)
        firstDoubtful.reset();
      continue;
    }
    bool isMostlyWords = census.words >= census.numbers;
    if (!isMostlyWords && (isFull || !census.startsWithWord))
      return firstDoubtful.value_or(i);
    // Under a header in a comment, a row with a name in it may be narrow for its empty cells.
    bool isTitle = isMostlyWords && census.startsWithWord && !isFull && columnNames.empty();
    if (!isTitle)
      firstDoubtful = firstDoubtful.value_or(i);
  }
  return firstDoubtful.value_or(rows.size());
}

} // namespace

bool countsAcross(const Row &row, size_t column) {
  for (size_t i = column; i < row.cells.size(); ++i)
    if (row.cells[i] != std::to_string(i - column))
      return false;
  return column < row.cells.size();
}

bool holdsNames(const Row &row, std::span<const std::string> names) {
  return !names.empty() && std::ranges::all_of(names, [&](const std::string &name) {
    return std::ranges::any_of(row.cells,
                               [&](auto cell) { return equalIgnoringCase(nameIn(cell), name); });
  });
}

Expected<TableHead> readHead(std::string_view text, std::span<const std::string> columnNames) {
  TableHead head{chooseSeparator(text, columnNames), {}, {}};
  std::vector<Row> rows = firstRows(text, head.separator);
  size_t above = countRowsAboveValues(rows, head.separator, columnNames);
  for (size_t i = 0; i < rows.size(); ++i)
    if (i < above || !rows[i].isComment)
      (i < above ? head.above : head.sample).push_back(std::move(rows[i]));
  if (!head.sample.empty())
    return head;
  if (head.above.empty())
    return badInput("it holds no numbers");
  return badInput("it holds no rows of numbers in lines 1 to {}", head.above.back().line);
}

} // namespace evoc::inputs
