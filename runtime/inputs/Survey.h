// Watches how a table's numbers are spelled and how large they are, for signs of a second reading.
#ifndef EVOC_RUNTIME_INPUTS_SURVEY_H
#define EVOC_RUNTIME_INPUTS_SURVEY_H

#include "runtime/inputs/Numerals.h"
#include "runtime/inputs/TableLayout.h"

namespace evoc::inputs {

class Survey {
public:
  Survey(const TableHead &head, size_t width) : head(head), columns(width) {}

  /// Takes the values in order. Refuses a decimal mark that differs from an earlier one.
  Expected<void> note(const Numeral &numeral, std::string_view cell, int64_t line);
  int64_t rows() const { return count / std::ssize(columns); }

  /// Refuses a table in which every mark could separate thousands, unless something settles it.
  Expected<void> checkMarks(ElementType type) const;
  /// Whether the first row's numbers could as well be the names of the columns.
  bool mayStartWithHeader() const;
  /// Among floats, pandas writes 2.0 and never 2.
  bool mayBeFloatsOfPandas() const { return !hasPlainInteger; }

private:
  struct Column {
    Numeral first;
    /// These are of the numbers below the first.
    double last = 0, least = INFINITY, most = -INFINITY;
    bool hasIntegers = false, hasDecimals = false;
    /// These are with the first. Even steps are looked for in the first rows, and from 0.
    bool rises = true, falls = true, stepsEvenly = true;
  };

  const TableHead &head;
  std::vector<Column> columns;
  int64_t count = 0, markLine = 0;
  char mark = 0;
  std::string_view markCell;
  bool allMayBeGrouped = true, hasPlainInteger = false, hasZeroDiagonal = true;
};

} // namespace evoc::inputs

#endif
