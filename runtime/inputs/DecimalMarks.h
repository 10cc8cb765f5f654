// Watches the points and commas in a table's numbers for signs that they group thousands.
#ifndef EVOC_RUNTIME_INPUTS_DECIMALMARKS_H
#define EVOC_RUNTIME_INPUTS_DECIMALMARKS_H

#include "runtime/inputs/Numerals.h"

namespace evoc::inputs {

class DecimalMarks {
public:
  /// Refuses a mark that differs from an earlier one. `cell` must outlive this object.
  Expected<void> note(const Numeral &numeral, std::string_view cell, int64_t line);

  /// Refuses a table in which every mark could separate thousands, unless its separator settles it.
  Expected<void> checkUnambiguous(char separator, ElementType type) const;

private:
  char mark = 0;
  std::string_view firstCell;
  int64_t firstLine = 0;
  bool allMayBeGrouped = true, hasPlainInteger = false;
};

} // namespace evoc::inputs

#endif
