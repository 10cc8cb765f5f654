// Finds the header, and knows the ways in which pandas and R label rows and columns.
#include "runtime/inputs/TableLayout.h"

#include "runtime/inputs/Cells.h"
#include "runtime/inputs/Names.h"

#include <algorithm>

namespace evoc::inputs {
namespace {

using Rows = std::span<const Row>;

bool countsDown(Rows rows, size_t from) {
  return std::ranges::all_of(rows,
                             [&](const Row &row) { return row.cell(0) == std::to_string(from++); });
}

bool hasRowLabels(Rows rows) {
  return countsDown(rows, 0) || countsDown(rows, 1) ||
         std::ranges::all_of(rows, [](const Row &row) { return isWord(row.cell(0)); });
}

bool isListOfNames(const Row &row) {
  return std::ranges::all_of(row.cells, [](std::string_view cell) {
    return isWord(cell) && cell.find(' ') == std::string_view::npos;
  });
}

/// There is no cell above the row labels from R's write.table, which quotes them by default, nor
/// from pandas between blanks, which indents the header.
bool omitsLabelColumn(const Row &header, Rows rows) {
  const bool isOfR =
      header.text.starts_with('"') && rows[0].text.starts_with('"') && rows[0].quotedCells == 1;
  const bool isOfPandas = header.text.starts_with(' ') && !rows[0].text.starts_with(' ');
  const bool isUnquoted = header.cells.size() > 1 && rows.size() > 1 && isListOfNames(header) &&
                          header.line + 1 == rows[0].line;
  return header.cells.size() + 1 == rows[0].cells.size() &&
         (isOfR || ((isOfPandas || isUnquoted) && hasRowLabels(rows)));
}

/// The row with the key's names; or else the last above the values, unless it is a title or units.
const Row *findHeader(const TableHead &head, size_t width) {
  const Row *named = nullptr, *last = nullptr, *previous = nullptr;
  for (const Row &row : head.above) {
    named = holdsNames(row, head.key.names) ? &row : named;
    const bool isValues =
        last && last->cells.size() == width && std::ranges::any_of(row.cells, isNumber);
    if (!row.isComment && !isValues)
      previous = std::exchange(last, &row);
  }
  if (named || (last && omitsLabelColumn(*last, head.sample)))
    return named ? named : last;
  if (previous && previous->line + 1 == last->line && previous->cells.size() == width &&
      std::ranges::all_of(previous->cells, isWord) &&
      (last->cells.size() < width ||
       std::ranges::any_of(last->cells, [](auto cell) { return isUnit(cell) || !isWord(cell); })))
    return previous;
  const size_t count = last ? last->cells.size() : 0;
  if (count == width || (head.separator != ' ' && count >= 2 &&
                         (count == head.sample[0].writtenCells || isListOfNames(*last))))
    return last;
  last = head.above.empty() ? nullptr : &head.above.back();
  return last && last->cells.size() == width && isListOfNames(*last) ? last : nullptr;
}

Expected<void> chooseByKey(const TableKey &key, TableColumns &columns) {
  const std::vector<std::string> &names = columns.names;
  for (const auto &[name, first, last] : key.columns) {
    if (std::max(first, last) > columns.width)
      return badInput("it has no column {}; line {} has {}", std::max(first, last),
                      columns.widthLine, columns.width);
    for (size_t position = first; first && position <= (last ? last : columns.width); ++position)
      columns.chosen.push_back(position - 1);
    if (first)
      continue;
    auto isLike = [&](const std::string &other) { return equalIgnoringCase(other, name); };
    Expected<size_t> column = std::ranges::count_if(names, isLike) == 1
                                  ? std::ranges::find_if(names, isLike) - names.begin()
                                  : findName(names, name, "column");
    if (!column && (names.empty() || name.find_first_of("=@") != std::string::npos))
      return badInput("it has no header with a column {}; a key may also hold positions such as @1 "
                      "or @2-4, from=LINE, to=LINE, empty=nan|skip and decimal=comma|point",
                      quote(name));
    if (!column)
      return badInput("line {}: {}", columns.widthLine, column.error().message);
    columns.chosen.push_back(*column);
  }
  return {};
}

} // namespace

Expected<TableColumns> chooseColumns(const TableHead &head) {
  const TableKey &key = head.key;
  Rows rows = head.sample;
  size_t width = 0, margin = rows.size() < 2 || !key.columns.empty() ? 0 : SIZE_MAX;
  for (const Row &row : rows) {
    const bool mayEndEmpty = head.separator != ' ' && row.cells.size() <= rows[0].writtenCells;
    width = &row == rows.data() || mayEndEmpty ? std::max(width, row.cells.size()) : width;
    margin = std::min<size_t>(
        margin, std::ranges::find_if_not(row.cells, &std::string_view::empty) - row.cells.begin());
  }
  const Row *header = findHeader(head, width);
  // pandas puts no name above its index, so the names beside it may be numbers.
  if (!header && !key.from && rows.size() >= 2 && rows[0].cell(0).empty() &&
      (countsAcross(rows[0], 1) ? hasRowLabels(rows.subspan(1))
                                : rows.size() >= 3 && countsDown(rows.subspan(1), 0))) {
    header = rows.data();
    rows = rows.subspan(1);
  }

  TableColumns columns{.width = width, .margin = margin, .widthLine = rows[0].line};
  bool hasLabels = header && omitsLabelColumn(*header, rows);
  if (header) {
    columns.names.resize(hasLabels ? 1 : 0);
    std::ranges::transform(header->cells, std::back_inserter(columns.names), nameIn);
    columns.width = columns.names.size();
    columns.widthLine = header->line;
    while (columns.margin > 0 && !header->cell(columns.margin - 1).empty())
      --columns.margin;
    hasLabels |=
        margin == 0 && width > 1 && (header->cell(0).empty() || header->cell(0) == "Unnamed: 0");
  }
  // Rows of only separators may be the first values, unless they part a title from the table.
  const bool hasTitle = !header && !std::ranges::all_of(head.above, &Row::isComment);
  const int64_t lineAbove =
      std::max(header ? header->line : 0, head.above.empty() ? 0 : head.above.back().line);
  columns.firstLine = key.from                     ? key.from
                      : hasTitle || columns.margin ? rows[0].line
                                                   : lineAbove + 1;
  if (!key.columns.empty())
    return chooseByKey(key, columns).map([&] { return columns; });
  // Between blanks, plain words may as well be a title.
  if (hasLabels &&
      (!hasRowLabels(rows) || (head.separator == ' ' && header->text.find_first_of(" \"") != 0)))
    return badInput("line {}: the first column has no name, so it could be values or row labels; "
                    "give {} for values, or {} for labels",
                    header->line, key.with("@1-"), key.with("@2-"));
  for (size_t column = hasLabels ? 1 : columns.margin; column < columns.width; ++column)
    columns.chosen.push_back(column);
  if (columns.chosen.empty())
    return badInput("line {}: a value is missing", rows[0].line);
  return columns;
}

} // namespace evoc::inputs
