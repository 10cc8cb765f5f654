// Reads the files of TSPLIB (Reinelt, 1991).
#include "runtime/inputs/Names.h"
#include "runtime/inputs/Numerals.h"
#include "runtime/inputs/Rows.h"
#include "runtime/inputs/Shapes.h"
#include "runtime/inputs/TextFormats.h"
#include "runtime/support/ParseNumber.h"

#include <algorithm>

namespace evoc::inputs {
namespace {

constexpr std::string_view sectionEnding = "_SECTION", weightsName = "EDGE_WEIGHT_SECTION",
                           nodesName = "NODE_COORD_SECTION";

/// From a line "KEYWORD : VALUE" above the sections.
std::string_view specified(std::string_view text, std::string_view keyword) {
  RowReader reader(text, ':');
  for (Row row; reader.next(row) && !row.cell(0).ends_with(sectionEnding);)
    if (row.cell(0) == keyword)
      return row.cell(1);
  return "";
}

using SectionCells = std::vector<std::string_view>;

/// A whole matrix by rows, from a triangle if the format is one.
Expected<SectionCells> matrixOf(const SectionCells &cells, size_t n, std::string_view format) {
  static const std::vector<std::string> formats = {
      "FULL_MATRIX",    "UPPER_ROW",      "LOWER_ROW",      "UPPER_COL",     "LOWER_COL",
      "UPPER_DIAG_ROW", "LOWER_DIAG_ROW", "UPPER_DIAG_COL", "LOWER_DIAG_COL"};
  if (std::ranges::count(formats, format) == 0)
    return badInput("TSPLIB has no EDGE_WEIGHT_FORMAT {}", quote(format));
  const size_t diagonal = format.find("DIAG") != std::string_view::npos ? 1 : 0,
               count = format == formats[0] ? n * n : n * (n - 1) / 2 + n * diagonal;
  if (cells.size() != count)
    return badInput("it has {} weights, and {} needs {} for a DIMENSION of {}", cells.size(),
                    format, count, n);
  if (format == formats[0])
    return cells;
  const bool isUpperByRows = format.starts_with("UPPER") == format.ends_with("ROW");
  SectionCells matrix(n * n, "0");
  for (size_t i = 0, next = 0; i < n; ++i)
    for (size_t j = isUpperByRows ? i + 1 - diagonal : 0; j < (isUpperByRows ? n : i + diagonal);
         ++j)
      matrix[i * n + j] = matrix[j * n + i] = cells[next++];
  return matrix;
}

/// The rows of the nodes, without their numbers.
Expected<SectionCells> nodesOf(const std::vector<Row> &rows, size_t n) {
  if (rows.size() != n)
    return badInput("it lists {} nodes, and its DIMENSION is {}", rows.size(), n);
  SectionCells cells;
  const size_t width = std::max<size_t>(rows[0].cells.size(), 2), first = rows[0].cell(0) != "0";
  for (size_t i = 0; i < n; ++i) {
    if (parseNumber<size_t>(rows[i].cell(0)) != first + i || rows[i].cells.size() != width)
      return badInput("line {} should be node {}, with {} columns", rows[i].line, first + i, width);
    cells.insert(cells.end(), rows[i].cells.begin() + 1, rows[i].cells.end());
  }
  return cells;
}

} // namespace

bool isTsplib(std::string_view text) {
  return text.find(sectionEnding) != std::string_view::npos &&
         !specified(text, "DIMENSION").empty();
}

Expected<Tensor> readTsplib(std::string_view text, std::string_view key,
                            const InputRequest &request) {
  const int64_t n = parseNumber<int32_t>(specified(text, "DIMENSION")).value_or(0);
  std::vector<std::string> names;
  std::vector<std::vector<Row>> sections;
  RowReader reader(text, ' ');
  for (Row row; reader.next(row) && row.cell(0) != "EOF";)
    if (auto word = row.cell(0).substr(0, row.cell(0).find(':')); word.ends_with(sectionEnding)) {
      names.emplace_back(word);
      sections.emplace_back();
    } else if (!sections.empty() && !row.isComment && !row.cells.empty()) {
      sections.back().push_back(row);
    }
  if (n < 1 || names.empty())
    return badInput("it begins like a TSPLIB file, but lacks a section or a positive DIMENSION");
  for (std::string_view usual : {weightsName, nodesName, std::string_view(names[0])})
    key = key.empty() && std::ranges::count(names, usual) ? usual : key;
  Expected<size_t> chosen = findName(names, key, "section");
  EVOC_TRY(chosen);

  Expected<SectionCells> cells = SectionCells();
  for (const Row &row : sections[*chosen])
    cells->insert(cells->end(), row.cells.begin(), row.cells.end());
  if (key == weightsName)
    cells = matrixOf(*cells, n, specified(text, "EDGE_WEIGHT_FORMAT"));
  else if (key == "TOUR_SECTION" && std::ranges::find(*cells, "-1") - cells->begin() == n)
    cells->resize(n);
  else
    cells = nodesOf(sections[*chosen], n);
  EVOC_TRY(cells);
  Expected<Tensor> tensor = allocateFor(std::vector<int64_t>{n, std::ssize(*cells) / n}, request);
  if (!tensor)
    return badInput("{}: {}", key, tensor.error().message);
  tensor->data.clear();
  for (std::string_view cell : *cells) {
    const std::optional<Numeral> numeral = parseNumeral(cell);
    if (auto stored = numeral ? appendNumeral(*numeral, request.element, tensor->data)
                              : badInput("is not a number");
        !stored)
      return badInput("line {}: {} {}", std::count(text.begin(), cell.begin(), '\n') + 1,
                      quote(cell), stored.error().message);
  }
  return tensor;
}

} // namespace evoc::inputs
