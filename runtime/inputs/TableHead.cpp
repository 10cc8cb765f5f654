// Chooses the separator, and tells titles and headers from values.
#include "runtime/inputs/TableLayout.h"

#include "runtime/inputs/Cells.h"
#include "runtime/inputs/Names.h"
#include "runtime/support/ParseNumber.h"

#include <algorithm>
#include <map>

namespace evoc::inputs {
namespace {

/// Comments and the lines before `from` have a limit of their own, so that they hide no values.
TableHead firstRows(std::string_view text, char separator, const TableKey &key) {
  constexpr size_t mostRows = 1000, enoughRows = 20, enoughBytes = 1 << 20;
  TableHead head{key, separator};
  RowReader reader(text, separator);
  size_t count = 0, bytes = 0;
  for (Row row; count < (bytes > enoughBytes ? enoughRows : mostRows) && reader.next(row);) {
    std::vector<Row> &rows = row.line < key.from ? head.above : head.sample;
    const bool counts = !row.isComment && row.line >= key.from && !row.cells.empty();
    count += counts;
    bytes += row.text.size();
    if (counts || (!row.cells.empty() && rows.size() < mostRows))
      rows.push_back(row);
  }
  return head;
}

/// How many digits end up in numbers if the separator is right. Only a comma is credited with rows
/// that it does not split, so a single column counts as separated by commas.
int64_t digitsExplainedBy(const TableHead &head) {
  const char separator = head.separator;
  int64_t digits = 0;
  for (const Row &row : head.sample) {
    const size_t count = separator == ' ' ? row.cells.size() : row.writtenCells;
    if (row.isComment || (separator != ',' && count < 2))
      continue;
    for (std::string_view cell : row.cells)
      if (isNumber(cell) || (separator != ' ' && count > 1 && hasThousandsSeparators(cell)))
        digits += std::ranges::count_if(cell, [](char c) { return c >= '0'; });
  }
  return digits;
}

char chooseSeparator(std::string_view text, const TableKey &key) {
  const char best = std::ranges::max({',', ';', '\t', '|', ' '}, {}, [&](char separator) {
    return digitsExplainedBy(firstRows(text, separator, key));
  });
  // Only the key, or a name that stands alone, shows that 1,5 is one number.
  const std::vector<Row> rows = firstRows(text, ',', key).sample;
  const bool isOneColumn = (key.decimal == ',' && std::ranges::none_of(rows, &Row::quotedCells)) ||
                           std::ranges::any_of(rows, [&](auto &row) {
                             return row.writtenCells == 1 && holdsNames(row, key.names);
                           });
  return best == ',' && isOneColumn ? '\t' : best;
}

/// The last row of the width that most rows with numbers have; titles come first, so lose a tie.
Row typicalRow(std::span<const Row> rows) {
  std::map<size_t, size_t> counts;
  Row typical;
  for (const Row &row : rows)
    if (!row.isComment && std::ranges::any_of(row.cells, isNumber))
      if (size_t count = ++counts[row.cells.size()]; count >= counts[typical.cells.size()])
        typical = row;
  return typical;
}

/// Whether a row with words and no numbers could stand for values all the same.
bool mayBeFaultyValues(const Row &row, const Row *previous, const Row &typical) {
  const bool isBelowHeader = previous && !previous->isComment && previous->line + 1 == row.line &&
                             previous->cells.size() == typical.cells.size() &&
                             std::ranges::none_of(previous->cells, isNumber);
  // In a single column no neighbour shows it. "about 3" may, and so may a word below a name.
  if (typical.cells.size() == 1) {
    Row words;
    RowReader(row.cell(0), ' ').next(words);
    return std::ranges::any_of(words.cells, isNumber) ||
           (isBelowHeader && !isUnit(row.cell(0)) &&
            previous->cells[0].find_first_of(" =") == std::string_view::npos);
  }
  // A row's label stays where its values are missing or spoilt.
  bool hasLabel = false, namesValues = false;
  for (size_t i = 0; i < typical.cells.size(); ++i)
    if (isWord(row.cell(i))) {
      const bool isOfUnits =
          row.cell(i) == "[-]" || equalIgnoringCase(row.cell(i).substr(0, 4), "unit");
      namesValues |= isNumber(typical.cells[i]);
      hasLabel |= !isNumber(typical.cells[i]) && !isOfUnits;
    }
  return hasLabel && row.writtenCells > 1 && (!namesValues || isBelowHeader);
}

/// The key "1" may be meant as a position, and must not make a header of the values 1,5.
bool isNamedHeader(const Row &row, std::span<const std::string> names) {
  auto mayBePosition = [&](const std::string &name) {
    return parseNumber<int64_t>(name).value_or(INT64_MAX) <= std::ssize(row.cells);
  };
  return holdsNames(row, names) && (!std::ranges::all_of(names, mayBePosition) ||
                                    countsAcross(row, row.cell(0).empty() ? 1 : 0));
}

size_t countRowsAboveValues(const TableHead &head) {
  constexpr size_t longestTitle = 30;
  const std::vector<Row> &rows = head.sample;
  const Row typical = typicalRow(rows);
  // A row such as "Run 3" or "2024-05-01" is a title if a header follows. If none does, the values
  // start there, and its fault is reported.
  std::optional<size_t> firstDoubtful;
  bool isBelowHeader = false, isBelowNames = false;
  for (size_t i = 0; i < rows.size() && i - firstDoubtful.value_or(i) <= longestTitle; ++i) {
    const Row &row = rows[i];
    if (row.isComment)
      continue;
    const auto numbers = std::ranges::count_if(row.cells, isNumber),
               words = std::ranges::count_if(row.cells, isWord);
    const bool isFull = row.cells.size() == typical.cells.size();
    const bool isNames = !isBelowNames && isNamedHeader(row, head.key.names) &&
                         (isFull || head.separator != ' ') && (words > 0 || !isBelowHeader);
    if (isNames ||
        (numbers == 0 && words > 0 && !mayBeFaultyValues(row, i ? &row - 1 : nullptr, typical))) {
      isBelowNames |= isNames;
      isBelowHeader = isFull || isNames;
      if (isBelowHeader)
        firstDoubtful.reset();
      continue;
    }
    const bool startsWithWord =
        isWord(*std::ranges::find_if_not(row.cells, &std::string_view::empty));
    if (isBelowNames || (words < numbers && (isFull || !startsWithWord)))
      return firstDoubtful.value_or(i);
    // Where columns are chosen, a row with a label may be narrow for its gaps or wide for its
    // words.
    if (words < numbers || numbers == 0 || !startsWithWord || isFull || !head.key.columns.empty())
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

Expected<TableHead> readHead(std::string_view text, const TableKey &key) {
  TableHead head = firstRows(text, chooseSeparator(text, key), key);
  const auto values = head.sample.begin() + (key.from ? 0 : countRowsAboveValues(head));
  head.above.insert(head.above.end(), head.sample.begin(), values);
  head.sample.erase(head.sample.begin(), values);
  std::erase_if(head.sample, [](const Row &row) { return row.isComment; });
  if (!head.sample.empty())
    return head;
  if (key.from)
    return badInput("it holds no rows of numbers from line {} on", key.from);
  if (head.above.empty())
    return badInput("it holds no numbers");
  return badInput("it holds no rows of numbers in lines 1 to {}", head.above.back().line);
}

} // namespace evoc::inputs
