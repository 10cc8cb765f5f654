// The rules for points and commas.
#include "runtime/inputs/DecimalMarks.h"

#include "runtime/inputs/Elements.h"
#include "runtime/inputs/Names.h"

namespace evoc::inputs {

Expected<void> DecimalMarks::note(const Numeral &numeral, std::string_view cell, int64_t line) {
  hasPlainInteger |= numeral.isPlainInteger;
  if (!numeral.mark)
    return {};
  allMayBeGrouped &= numeral.mayBeGrouped;
  if (!mark) {
    mark = numeral.mark;
    firstCell = cell;
    firstLine = line;
  }
  if (numeral.mark != mark)
    return badInput("line {}: {} and {} on line {} have different decimal marks; use one of them "
                    "throughout, and no separator of thousands",
                    line, quote(cell), quote(firstCell), firstLine);
  return {};
}

Expected<void> DecimalMarks::checkUnambiguous(char separator, ElementType type) const {
  if (!mark || !allMayBeGrouped)
    return {};
  // Semicolons suggest decimal commas, and everything else decimal points. A point between
  // semicolons is common too, and is believed where every number has its three decimals.
  bool isBelieved =
      separator == ';' ? mark == ',' || (!hasPlainInteger && isFloat(type)) : mark == '.';
  if (isBelieved)
    return {};
  std::string thousands(firstCell);
  std::erase(thousands, mark);
  return badInput("line {}: the {} in {} could mark decimals or thousands; write {}0 or {}",
                  firstLine, mark == ',' ? "comma" : "point", quote(firstCell), firstCell,
                  thousands);
}

} // namespace evoc::inputs
