// Finds the header, and knows the ways in which pandas and R label rows and columns.
#include "runtime/inputs/TableColumns.h"

#include "runtime/inputs/Cells.h"
#include "runtime/inputs/Names.h"
#include "runtime/inputs/Numerals.h"

#include <algorithm>

namespace evoc::inputs {
namespace {

using Rows = std::span<const Row>;

bool isWord(std::string_view cell) { return classify(cell) == CellKind::Word; }

bool countsDown(Rows rows, size_t from) {
  return std::ranges::all_of(rows,
                             [&](const Row &row) { return row.cell(0) == std::to_string(from++); });
}

bool hasRowLabels(Rows rows) {
  return countsDown(rows, 0) || countsDown(rows, 1) ||
         std::ranges::all_of(rows, [](const Row &row) { return isWord(row.cell(0)); });
}

/// pandas names unnamed columns 0, 1, 2. That shows above a column with no plain integer in it.
bool mayBeNumericHeader(Rows rows) {
  if (rows.size() < 2 || !countsAcross(rows[0], 0))
    return false;
  for (size_t column = 0; column < rows[0].cells.size(); ++column)
    if (std::ranges::all_of(rows.subspan(1), [&](const Row &row) {
          std::optional<Numeral> numeral = parseNumeral(row.cell(column));
          return numeral && !numeral->isPlainInteger;
        }))
      return true;
  return false;
}

/// R's write.table quotes the row labels, and has no cell above them in the header.
bool omitsLabelColumn(const Row &header, Rows rows) {
  return header.cells.size() + 1 == rows[0].cells.size() && header.startsWithQuote &&
         rows[0].startsWithQuote && rows[0].quotedCells == 1 && hasRowLabels(rows);
}

size_t emptyColumnsAtLeft(Rows rows) {
  size_t margin = rows.size() < 2 ? 0 : rows[0].cells.size();
  for (const Row &row : rows)
    margin = std::min<size_t>(
        margin, std::ranges::find_if_not(row.cells, &std::string_view::empty) - row.cells.begin());
  return margin;
}

/// The last row above the values that satisfies `test`.
template <class Test> const Row *findAbove(const TableHead &head, Test test) {
  auto found = std::find_if(head.above.rbegin(), head.above.rend(), test);
  return found == head.above.rend() ? nullptr : &*found;
}

Expected<TableColumns> chooseByName(const TableHead &head, std::span<const std::string> names) {
  const Row &first = head.sample[0];
  const Row *header = findAbove(head, [&](const Row &row) { return holdsNames(row, names); });
  if (!header)
    header =
        findAbove(head, [&](const Row &row) { return row.cells.size() == first.cells.size(); });
  if (!header)
    header = findAbove(head, [](const Row &row) { return !row.isComment; });
  if (!header)
    return badInput("it has no header with a column {}; the values start on line {}",
                    quote(names[0]), first.line);

  std::vector<std::string> present;
  for (std::string_view cell : header->cells)
    present.push_back(nameIn(cell));
  size_t shift = omitsLabelColumn(*header, head.sample) ? 1 : 0;
  TableColumns columns{{}, 0, present.size() + shift, header->line, first.line};
  for (const std::string &name : names) {
    auto isLike = [&](const std::string &other) { return equalIgnoringCase(other, name); };
    Expected<size_t> column = std::ranges::count_if(present, isLike) == 1
                                  ? std::ranges::find_if(present, isLike) - present.begin()
                                  : findName(present, name, "column");
    if (!column)
      return badInput("line {}: {}", header->line, column.error().message);
    columns.chosen.push_back(*column + shift);
  }
  return columns;
}

/// Whether a row that is not as wide as the values is a header all the same, and not a title.
bool isListOfNames(const Row &row, char separator) {
  return separator != ' ' && row.cells.size() >= 2 &&
         std::ranges::all_of(row.cells, [](std::string_view cell) {
           return isWord(cell) && cell.find(' ') == std::string_view::npos;
         });
}

Expected<TableColumns> chooseAll(const TableHead &head) {
  Rows rows = head.sample;
  const Row *header = findAbove(head, [](const Row &row) { return !row.isComment; });
  if (!header && rows.size() >= 2 && rows[0].cell(0).empty() && countsAcross(rows[0], 1) &&
      countsDown(rows.subspan(1), 0)) {
    header = rows.data();
    rows = rows.subspan(1);
  }
  if ((!header || header->cells.size() != rows[0].cells.size()) && mayBeNumericHeader(rows))
    return badInput("line {} could be values, or a header that numbers the columns as pandas does; "
                    "if values, write its 0 as 0.0; if a header, delete it or name the columns, as "
                    "in FILE:{}",
                    rows[0].line, rows[0].cells.size() == 1 ? "0" : "0,1");

  size_t width = rows[0].cells.size(), margin = emptyColumnsAtLeft(rows);
  TableColumns columns{{}, margin, width, rows[0].line, rows[0].line};
  bool hasLabels = header && omitsLabelColumn(*header, rows);
  if (header && !hasLabels &&
      (header->cells.size() == width || isListOfNames(*header, head.separator))) {
    columns.width = header->cells.size();
    columns.widthLine = header->line;
    while (columns.margin > 0 && !header->cell(columns.margin - 1).empty())
      --columns.margin;
    hasLabels =
        margin == 0 && width > 1 && (header->cell(0).empty() || header->cell(0) == "Unnamed: 0");
    if (hasLabels && !hasRowLabels(rows))
      return badInput("line {}: the first column has no name, so it could be values or row "
                      "labels; give it a name, or choose columns, as in FILE:x,y",
                      header->line);
  }
  for (size_t column = hasLabels ? 1 : columns.margin; column < columns.width; ++column)
    columns.chosen.push_back(column);
  if (columns.chosen.empty())
    return badInput("line {}: a value is missing", rows[0].line);
  return columns;
}

} // namespace

Expected<TableColumns> chooseColumns(const TableHead &head, std::span<const std::string> names) {
  return names.empty() ? chooseAll(head) : chooseByName(head, names);
}

} // namespace evoc::inputs
