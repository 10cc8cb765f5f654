// Decides which columns of a table hold the values that are asked for.
#ifndef EVOC_RUNTIME_INPUTS_TABLECOLUMNS_H
#define EVOC_RUNTIME_INPUTS_TABLECOLUMNS_H

#include "runtime/inputs/TableHead.h"

namespace evoc::inputs {

struct TableColumns {
  /// Counted from 0, in the order of the result.
  std::vector<size_t> chosen;
  /// The columns before this one are a margin, empty in every row.
  size_t margin = 0;
  /// How many cells a row has, and the line that shows it.
  size_t width = 0;
  int64_t widthLine = 0;
  /// The rows before this line hold no values.
  int64_t firstLine = 0;
};

/// Those of `names`; or if there are none, all but a column of row labels. Refuses a header that
/// does not fit the rows, and a first row that may as well be a header.
Expected<TableColumns> chooseColumns(const TableHead &head, std::span<const std::string> names);

} // namespace evoc::inputs

#endif
