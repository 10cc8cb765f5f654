// Judges what a cell of a table was meant to be, which tells a header from a faulty row.
#ifndef EVOC_RUNTIME_INPUTS_CELLS_H
#define EVOC_RUNTIME_INPUTS_CELLS_H

#include <string_view>

namespace evoc::inputs {

enum class CellKind {
  Empty,
  Number,
  /// Stands for a value that is not there: NA, ?, #DIV/0!.
  Missing,
  /// Not a number, but more like one than like a name: 1.O, 2.5kg, $3.
  Mistyped,
  Word,
};

CellKind classify(std::string_view cell);

/// As in 1,234.5 or 1'234.
bool hasThousandsSeparators(std::string_view cell);

/// Whether the cell is a word such as "Total", which spreadsheets put before a row of sums.
bool labelsSummary(std::string_view cell);

/// Whether `text` begins with a spreadsheet's error such as #N/A, which looks like a comment.
bool startsWithSheetError(std::string_view text);

} // namespace evoc::inputs

#endif
