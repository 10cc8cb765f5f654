#include "runtime/inputs/Survey.h"

#include "runtime/inputs/Elements.h"
#include "runtime/inputs/Names.h"

#include <algorithm>
#include <set>

namespace evoc::inputs {

/// So many rows are not in order by chance.
constexpr int64_t longRun = 10;

Expected<void> Survey::note(const Numeral &numeral, std::string_view cell, int64_t line) {
  const double value = numeral.nearest;
  const int64_t row = rows(), index = count++ % std::ssize(columns);
  Column &column = columns[index];
  if (row == 0) {
    column.first = numeral;
  } else {
    column.least = std::fmin(column.least, value);
    column.most = std::fmax(column.most, value);
    column.hasIntegers |= numeral.isPlainInteger;
    column.hasDecimals |= numeral.mark != 0;
    column.rises &= value > column.last;
    column.falls &= value < column.last;
    column.stepsEvenly &= row > longRun || std::abs(value - row * column.least) < value / 100;
  }
  column.last = value;
  hasZeroDiagonal &= row != index || value == 0;
  hasPlainInteger |= numeral.isPlainInteger;
  if (!numeral.mark)
    return {};
  allMayBeGrouped &= numeral.mayBeGrouped;
  if (!mark)
    std::tie(mark, markCell, markLine) = std::tie(numeral.mark, cell, line);
  if (head.key.decimal && numeral.mark != head.key.decimal)
    return badInput("line {}: {} has another decimal mark than the key gives", line, quote(cell));
  if (numeral.mark != mark)
    return badInput("line {}: {} and {} on line {} have different decimal marks; use one of them "
                    "throughout, and no separator of thousands",
                    line, quote(cell), quote(markCell), markLine);
  return {};
}

Expected<void> Survey::checkMarks(ElementType type) const {
  // Semicolons suggest decimal commas, and everything else decimal points. A point between
  // semicolons is common too, and is believed where every number has its three decimals.
  const bool isBelieved =
      head.separator == ';' ? mark == ',' || (!hasPlainInteger && isFloat(type)) : mark == '.';
  if (!mark || !allMayBeGrouped || isBelieved || head.key.decimal)
    return {};
  const char *name = mark == ',' ? "comma" : "point";
  return badInput("line {}: the {} in {} could mark decimals or thousands; give {} for decimals, "
                  "or leave out separators of thousands",
                  markLine, name, quote(markCell), head.key.with(fmt::format("decimal={}", name)));
}

bool Survey::mayStartWithHeader() const {
  const int64_t below = rows() - 1;
  const size_t width = columns.size();
  if (below == 0 || (hasZeroDiagonal && std::cmp_equal(rows(), width)))
    return false;

  const bool isSorted = below >= longRun && (columns[0].rises || columns[0].falls);
  std::set<std::string> names;
  size_t apart = 0, unlike = 0;
  bool dropsPoints = false;
  for (const Column &column : columns) {
    names.insert(column.first.text);
    const double first = column.first.nearest, spread = column.most - column.least;
    const double size = std::max({-column.least, column.most, column.hasDecimals ? 0.0 : 1.0});
    const bool isWhole = column.first.isPlainInteger,
               isOverDecimals = isWhole && column.hasDecimals;
    // The least numbers of rows keep chance from setting a row of values apart.
    const bool isLarger =
        std::abs(first) > 10 * size && spread >= 0 && (isOverDecimals || (width > 1 && below >= 2));
    const bool isBeyond = isWhole && (width > 1 || isOverDecimals) && spread > 0 &&
                          below >= (width > 1 && isOverDecimals ? 2 : 4) &&
                          std::max(first - column.most, column.least - first) > 2 * spread;
    apart += isLarger || isBeyond;
    unlike += isLarger || isBeyond ||
              (isOverDecimals && !column.hasIntegers && !isSorted && width > 1 && below >= 2);
    dropsPoints |= column.hasIntegers && column.hasDecimals;
  }
  if (names.size() == width && (unlike == width || 2 * apart > width))
    return true;

  // pandas numbers the columns that have no names. It pads no cell, and by default it writes
  // commas, and 2.0 among floats. A function that is sampled from 0 begins with the same row.
  const Row &row = head.sample[0];
  const bool isPadded = row.text.find(head.separator == ' ' ? "  " : " ") != std::string::npos &&
                        columns[0].hasIntegers;
  const bool isFront = width == 2 && isSorted && columns[0].hasDecimals && columns[0].stepsEvenly &&
                       columns[1].falls && head.separator != ',';
  return countsAcross(row, 0) && !isPadded && !isFront && !(dropsPoints && columns[0].rises);
}

} // namespace evoc::inputs
