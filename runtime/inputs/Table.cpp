// Goes through the rows twice: to check them and count them, then to store their values.
#include "runtime/inputs/Table.h"

#include "runtime/inputs/Cells.h"
#include "runtime/inputs/DecimalMarks.h"
#include "runtime/inputs/Encoding.h"
#include "runtime/inputs/Names.h"
#include "runtime/inputs/Shapes.h"
#include "runtime/inputs/TableColumns.h"

#include <algorithm>

namespace evoc::inputs {
namespace {

constexpr std::string_view decimalCommaHint =
    "; if the commas are decimal commas, write points, or put semicolons after the values";

std::vector<std::string> splitKey(std::string_view key) {
  std::vector<std::string> names;
  while (!key.empty()) {
    std::string_view name = key.substr(0, key.find(','));
    key.remove_prefix(std::min(name.size() + 1, key.size()));
    name.remove_prefix(std::min(name.find_first_not_of(' '), name.size()));
    names.emplace_back(name.substr(0, name.find_last_not_of(' ') + 1));
  }
  return names;
}

class TableReader {
public:
  TableReader(std::string_view text, const TableHead &head, TableColumns columns, bool isByName)
      : text(text), head(head), columns(std::move(columns)), isByName(isByName) {}

  Expected<Tensor> read(const InputRequest &request) const {
    DecimalMarks marks;
    int64_t count = 0, width = std::ssize(columns.chosen);
    EVOC_TRY(forEachValue([&](const Numeral &numeral, const Row &row, size_t column) {
      ++count;
      return marks.note(numeral, row.cell(column), row.line);
    }));
    EVOC_TRY(marks.checkUnambiguous(head.separator, request.element));

    Expected<Tensor> tensor = allocateFor(std::vector{count / width, width}, request);
    if (!tensor)
      return badInput("{}{}", tensor.error().message, shapeHint(request));
    std::byte *element = tensor->data.data();
    EVOC_TRY(forEachValue([&](const Numeral &numeral, const Row &row, size_t column) {
      Expected<void> stored = storeNumeral(numeral, request.element, element);
      element += sizeInBytes(request.element);
      return stored ? stored : badCell(row, column, stored.error().message);
    }));
    return tensor;
  }

private:
  template <class Visit> Expected<void> forEachValue(Visit visit) const {
    RowReader reader(text, head.separator);
    Row last;
    for (Row row; reader.next(row);) {
      if (row.isComment || row.line < columns.firstLine)
        continue;
      EVOC_TRY(checkWidth(row));
      for (size_t column : columns.chosen) {
        std::optional<Numeral> numeral = parseNumeral(row.cell(column));
        if (!numeral)
          return notANumber(row, column);
        EVOC_TRY(visit(*numeral, row, column));
      }
      std::swap(row, last);
    }
    if (labelsSummary(last.cell(0)))
      return badCell(last, 0,
                     "seems to sum up the other rows; start the line with # to skip it, or rename "
                     "it to keep it");
    return {};
  }

  Expected<void> checkWidth(const Row &row) const {
    for (size_t column = 0; column < columns.margin; ++column)
      if (!row.cell(column).empty())
        return badCell(row, column, "is in a column that is empty in the rows above");
    // Between blanks an empty cell cannot be seen, so none is assumed.
    size_t written = head.separator == ' ' ? row.cells.size() : row.writtenCells;
    if (row.cells.size() <= columns.width && written >= columns.width)
      return {};
    size_t count = row.cells.size();
    if (count == 1 && classify(row.cells[0]) != CellKind::Number)
      return badInput("line {}: {} is not a row of {} numbers; start the line with # to skip it",
                      row.line, quote(row.cells[0]), columns.width - columns.margin);
    return badInput("line {} has {} column{}, and line {} has {}{}", row.line, count,
                    count == 1 ? "" : "s", columns.widthLine, columns.width,
                    mayHaveDecimalCommas(row) && count <= 2 * columns.width ? decimalCommaHint
                                                                            : "");
  }

  bool mayHaveDecimalCommas(const Row &row) const {
    return head.separator == ',' && std::ranges::all_of(row.cells, [](std::string_view cell) {
             std::optional<Numeral> numeral = parseNumeral(cell);
             return numeral && numeral->isPlainInteger;
           });
  }

  static Expected<void> badCell(const Row &row, size_t column, std::string_view complaint) {
    return badInput("line {}, column {}: {} {}", row.line, column + 1, quote(row.cell(column)),
                    complaint);
  }

  Expected<void> notANumber(const Row &row, size_t column) const {
    std::string_view cell = row.cell(column);
    CellKind kind = classify(cell);
    if (kind == CellKind::Empty)
      return badInput("line {}, column {}: a value is missing; write a number, or nan", row.line,
                      column + 1);
    if (kind == CellKind::Missing)
      return badCell(row, column, "marks a missing value; write a number, or nan");
    if (hasThousandsSeparators(cell))
      return badCell(row, column, "is not a number; leave out separators of thousands");
    bool isTextColumn = std::ranges::none_of(head.sample, [&](const Row &other) {
      return classify(other.cell(column)) == CellKind::Number;
    });
    if (isTextColumn && !isByName && columns.chosen.size() > 1)
      return badCell(row, column, "is not a number; choose columns by name, as in FILE:x,y");
    if (row.line == columns.firstLine && kind == CellKind::Word)
      return badCell(row, column, "is not a number; if the line is a title, start it with #");
    return badCell(row, column, "is not a number");
  }

  std::string shapeHint(const InputRequest &request) const {
    if (isByName || request.shape.size() > 2)
      return "";
    size_t wanted = request.shape.size() == 2 ? request.shape[1].value_or(INT64_MAX) : 1;
    if (columns.chosen.size() == 2 * wanted && mayHaveDecimalCommas(head.sample[0]))
      return std::string(decimalCommaHint);
    if (columns.chosen.size() > wanted && columns.widthLine < columns.firstLine)
      return fmt::format("; choose columns by their names on line {}, as in FILE:x,y",
                         columns.widthLine);
    return "";
  }

  std::string_view text;
  const TableHead &head;
  TableColumns columns;
  bool isByName;
};

} // namespace

Expected<Tensor> readTable(std::string_view bytes, std::string_view key,
                           const InputRequest &request) {
  Expected<std::string> text = decodeText(bytes);
  EVOC_TRY(text);
  std::vector<std::string> names = splitKey(key);
  Expected<TableHead> head = readHead(*text, names);
  EVOC_TRY(head);
  Expected<TableColumns> columns = chooseColumns(*head, names);
  EVOC_TRY(columns);
  return TableReader(*text, *head, std::move(*columns), !names.empty()).read(request);
}

} // namespace evoc::inputs
