// Works out from a table's key and first rows how it is separated and where its values lie.
#ifndef EVOC_RUNTIME_INPUTS_TABLELAYOUT_H
#define EVOC_RUNTIME_INPUTS_TABLELAYOUT_H

#include "runtime/inputs/Rows.h"
#include "runtime/support/Error.h"

#include <span>

namespace evoc::inputs {

/// What the KEY of FILE:KEY says.
struct TableKey {
  /// Takes every part for a name if `isLiteral`.
  TableKey(std::string_view text, bool isLiteral);
  /// For a message: FILE:KEY with one more part.
  std::string with(std::string_view part) const;

  /// A name; or else positions from 1, where a `last` of 0 is the last that there is.
  struct Columns {
    std::string name;
    size_t first = 0, last = 0;
  };
  std::string_view text;
  std::vector<Columns> columns;
  std::vector<std::string> names;
  /// Lines, or 0.
  int64_t from = 0, to = 0;
  bool takesEmptyAsNan = false, skipsEmptyRows = false;
  char decimal = 0;
};

struct TableHead {
  const TableKey &key;
  char separator;
  /// Titles, headers and comments; and the first rows of values, at least one. None is empty.
  std::vector<Row> above, sample;
};

/// A row is set aside only if it cannot be a row of values with a mistake in it, or the key says
/// so.
Expected<TableHead> readHead(std::string_view text, const TableKey &key);

struct TableColumns {
  /// Counted from 0, in the order of the result.
  std::vector<size_t> chosen;
  /// Of every column, if there is a header.
  std::vector<std::string> names;
  /// How many cells a row has, and how many at its start are empty in every row.
  size_t width = 0, margin = 0;
  /// The line that shows the width, and the first that may hold values.
  int64_t widthLine = 0, firstLine = 0;
};

/// Those of the key; or if it has none, all but a column of row labels.
Expected<TableColumns> chooseColumns(const TableHead &head);

/// Whether the cells from `column` on are 0, 1, 2 and so on.
bool countsAcross(const Row &row, size_t column);

/// Whether there are names, and `row` holds them all.
bool holdsNames(const Row &row, std::span<const std::string> names);

} // namespace evoc::inputs

#endif
