// Reads the rows of a table, and words what is wrong or uncertain in them.
#include "runtime/inputs/TextFormats.h"

#include "runtime/inputs/Cells.h"
#include "runtime/inputs/Names.h"
#include "runtime/inputs/Shapes.h"
#include "runtime/inputs/Survey.h"

#include <algorithm>

namespace evoc::inputs {
namespace {

struct TableReader {
  const TableKey &key;
  const TableHead &head;
  const TableColumns &columns;
  const InputRequest &request;
  Survey survey{head, columns.chosen.size()};
  std::vector<std::byte> data;
  /// The first value that the type cannot hold. It waits for the faults that may explain it.
  Expected<void> misfit;

  Expected<Tensor> read(std::string_view text, std::vector<int64_t> &setSizes) {
    RowReader reader(text, head.separator);
    Row last;
    int64_t gapLine = 0;
    bool endsSet = true;
    for (Row row; reader.next(row);) {
      if (row.line < columns.firstLine)
        continue;
      if (row.isComment || (row.cells.empty() && !mayBeAllNan(row))) {
        // A row that is commented out parts no sets.
        endsSet |= !isNumber(row.cell(0));
      } else if (row.cells.empty() && !key.takesEmptyAsNan) {
        if (row.quotedCells == 1)
          return emptyRow(row.line);
        gapLine = gapLine ? gapLine : row.line;
      } else {
        EVOC_TRY(readRow(row));
        if (std::exchange(endsSet, false))
          setSizes.push_back(0);
        ++setSizes.back();
        std::swap(row, last);
      }
    }
    if (!key.to && labelsSummary(last.cell(0)))
      return badInput("line {}, column 1: {} could label values, or sum up the others; give {} to "
                      "keep the line, or {} to skip it",
                      last.line, quote(last.cell(0)), keyTo(last.line), keyTo(last.line - 1));
    EVOC_TRY(survey.checkMarks(request.element));
    if (request.shape.empty() || request.shape[0].value_or(request.expectedRows) != survey.rows())
      EVOC_TRY(checkRowsAreCertain(gapLine, last.line));

    auto tensor = allocateFor(std::vector{survey.rows(), std::ssize(columns.chosen)}, request);
    if (!tensor)
      return badInput("{}{}", tensor.error().message, shapeHint());
    EVOC_TRY(misfit);
    tensor->data = std::move(data);
    return tensor;
  }

  Expected<void> readRow(const Row &row) {
    EVOC_TRY(checkWidth(row));
    for (size_t column : columns.chosen) {
      const std::string_view cell = row.cell(column);
      std::optional<Numeral> numeral = parseNumeral(cell);
      if (!numeral && key.takesEmptyAsNan && isMissing(cell))
        numeral = Numeral{"nan"};
      EVOC_TRY(numeral ? survey.note(*numeral, cell, row.line) : notANumber(row, column));
      if (auto stored = appendNumeral(*numeral, request.element, data); !stored && misfit)
        misfit = badCell(row, column, stored.error().message);
    }
    return {};
  }

  /// `gapLine` is the first row of only separators, if there is one.
  Expected<void> checkRowsAreCertain(int64_t gapLine, int64_t lastLine) const {
    if (const int64_t line = head.sample[0].line; mayStartWithHeader())
      return badInput("line {} could be values, or a header of numbers; give {} for values, or {} "
                      "for a header",
                      line, keyFrom(line), keyFrom(line + 1));
    // Spreadsheets pad a table's end with separators, and editors leave blanks anywhere.
    if (gapLine && (survey.mayBeFloatsOfPandas() || (gapLine < lastLine && head.separator != ' ')))
      return emptyRow(gapLine);
    return {};
  }

  /// For a row with no cells. pandas writes its separators, or "" if it has none.
  bool mayBeAllNan(const Row &row) const {
    const bool hasSeparators =
        head.separator == ' ' ? row.text.size() + 1 == columns.width : row.writtenCells > 1;
    return !key.skipsEmptyRows && !row.text.empty() && (row.quotedCells > 0 || hasSeparators);
  }

  bool mayStartWithHeader() const {
    if (key.from || !columns.names.empty() || survey.rows() < 2)
      return false;
    // A first column that is not chosen may have a name, or none, where labels should be.
    const std::string_view corner = head.sample[0].cell(0), label = head.sample.back().cell(0);
    return survey.mayStartWithHeader() ||
           (columns.chosen[0] > 0 &&
            (isNumber(corner) != isNumber(label) || corner.empty() != label.empty()));
  }

  Expected<void> checkWidth(const Row &row) const {
    for (size_t column = 0; column < columns.margin; ++column)
      if (!row.cell(column).empty())
        return badCell(row, column, "is in a column that is empty in the rows above");
    // Between blanks an empty cell cannot be seen, so none is assumed.
    const size_t count = row.cells.size(),
                 written = head.separator == ' ' ? count : row.writtenCells;
    if (count == 0 || (count <= columns.width && written >= columns.width))
      return {};
    if (count == 1 && !isNumber(row.cells[0]))
      return badInput("line {}: {} is not a row of {} numbers; {}", row.line, quote(row.cells[0]),
                      columns.width - columns.margin, skipHint(row.line));
    return badInput("line {} has {} column{}, and line {} has {}{}", row.line, count,
                    count == 1 ? "" : "s", columns.widthLine, columns.width,
                    count > columns.width && count <= 2 * columns.width && mayHaveDecimalCommas(row)
                        ? "; if it has decimal commas, put semicolons between the values"
                    : isFirst(columns.widthLine) || isFirst(row.line)
                        ? "; " + skipHint(head.sample[0].line)
                        : "");
  }

  Expected<void> notANumber(const Row &row, size_t column) const {
    const std::string_view cell = row.cell(column);
    const std::string hint =
        isFirst(row.line) || labelsSummary(cell) ? "; " + skipHint(row.line) : "";
    if (isMissing(cell))
      return badInput("line {}, column {}: {}; write a number, or give {}{}", row.line, column + 1,
                      cell.empty() ? "a value is missing" : quote(cell) + " marks a missing value",
                      key.with("empty=nan"), hint);
    if (hasThousandsSeparators(cell))
      return badCell(row, column, "is not a number; leave out separators of thousands");
    auto holdsNumber = [&](const Row &other) { return isNumber(other.cell(column)); };
    const auto rows = std::span(head.sample).subspan(head.sample.size() > 2 ? 1 : 0);
    if (key.columns.empty() && columns.width > 1 && std::ranges::none_of(rows, holdsNumber))
      return badCell(row, column,
                     "is not a number" + choiceHint(column, column + 1 < columns.width));
    return badCell(row, column, "is not a number" + hint);
  }

  static Expected<void> badCell(const Row &row, size_t column, std::string_view complaint) {
    return badInput("line {}, column {}: {} {}", row.line, column + 1, quote(row.cell(column)),
                    complaint);
  }

  tl::unexpected<Error> emptyRow(int64_t line) const {
    return badInput("line {} has only empty cells, so it could be a row of NaN or a spacer; give "
                    "{} or {}",
                    line, key.with("empty=nan"), key.with("empty=skip"));
  }

  bool isFirst(int64_t line) const { return line == head.sample[0].line; }
  std::string keyFrom(int64_t line) const { return key.with(fmt::format("from={}", line)); }
  std::string keyTo(int64_t line) const { return key.with(fmt::format("to={}", line)); }

  std::string skipHint(int64_t line) const {
    return isFirst(line) ? fmt::format("if line {} is a title, names or units, give {}", line,
                                       keyFrom(line + 1))
                         : fmt::format("if the table ends above it, give {}", keyTo(line - 1));
  }

  std::string choiceHint(size_t unwanted, bool keepsRest) const {
    const std::string before = unwanted > 1 ? fmt::format("@1-{}", unwanted)
                               : unwanted   ? "@1"
                                            : "",
                      rest =
                          keepsRest ? fmt::format("{}@{}-", unwanted ? "," : "", unwanted + 2) : "";
    return fmt::format("; choose columns by {}position, as in {}",
                       columns.names.empty() ? "" : "name or ", key.with(before + rest));
  }

  bool mayHaveDecimalCommas(const Row &row) const {
    return head.separator == ',' &&
           row.text.find_first_not_of("+-0123456789,") == std::string::npos;
  }

  std::string shapeHint() const {
    const size_t wanted = request.shape.size() == 2 ? request.shape[1].value_or(INT64_MAX) : 1;
    if (!key.columns.empty() || request.shape.size() > 2 || columns.chosen.size() <= wanted)
      return "";
    return choiceHint(wanted, false) +
           (columns.width == 2 && mayHaveDecimalCommas(head.sample[0])
                ? "; for decimal commas, give " + key.with("decimal=comma")
                : "");
  }
};

Expected<Tensor> readWith(std::string_view text, const TableKey &key, const InputRequest &request,
                          TableOutline &outline) {
  size_t end = 0;
  for (int64_t line = 0; line < key.to && end < text.size(); ++line)
    end = std::min(text.find('\n', end), text.size()) + 1;
  text = key.to ? text.substr(0, end) : text;
  Expected<TableHead> head = readHead(text, key);
  EVOC_TRY(head);
  Expected<TableColumns> columns = chooseColumns(*head);
  EVOC_TRY(columns);
  for (size_t column : columns->chosen)
    outline.names.push_back(columns->names.empty() ? "" : columns->names[column]);
  return TableReader{key, *head, *columns, request}.read(text, outline.setSizes);
}

} // namespace

Expected<Tensor> readTable(std::string_view text, std::string_view key, const InputRequest &request,
                           TableOutline &outline) {
  // A column that is named like a position or a setting is found by its name.
  const TableKey literal(key, /*isLiteral=*/true), parsed(key, /*isLiteral=*/false);
  if (literal.names != parsed.names)
    if (Expected<Tensor> tensor = readWith(text, literal, request, outline); !outline.names.empty())
      return tensor;
  return readWith(text, parsed, request, outline);
}

} // namespace evoc::inputs
