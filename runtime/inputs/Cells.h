// Judges what a cell of a table was meant to be, which tells a header from a faulty row.
#ifndef EVOC_RUNTIME_INPUTS_CELLS_H
#define EVOC_RUNTIME_INPUTS_CELLS_H

#include "runtime/inputs/Numerals.h"

namespace evoc::inputs {

inline bool isNumber(std::string_view cell) { return parseNumeral(cell).has_value(); }

/// Whether it is empty, or stands for a value that is not there: NA, ?, #DIV/0!.
bool isMissing(std::string_view cell);

/// Whether it is more like a name than like a number, which 1.O, 2.5kg and $3 are not.
bool isWord(std::string_view cell);

/// As in kg, 1/s or [m^2].
bool isUnit(std::string_view cell);

/// As in 1,234.5 or 1'234.
bool hasThousandsSeparators(std::string_view cell);

/// Whether the cell is a word such as "Total", which spreadsheets put before a row of sums.
bool labelsSummary(std::string_view cell);

/// Whether `text` begins with a spreadsheet's error such as #N/A, which looks like a comment.
bool startsWithSheetError(std::string_view text);

} // namespace evoc::inputs

#endif
