// Works out from the first rows of a table how it is separated and where its values start.
#ifndef EVOC_RUNTIME_INPUTS_TABLEHEAD_H
#define EVOC_RUNTIME_INPUTS_TABLEHEAD_H

#include "runtime/Error.h"
#include "runtime/inputs/Rows.h"

#include <span>

namespace evoc::inputs {

struct TableHead {
  char separator;
  /// Titles, headers and comments.
  std::vector<Row> above;
  /// The first rows of values; at least one.
  std::vector<Row> sample;
};

/// A row is set aside only if it cannot be a row of values with a mistake in it, or if it holds all
/// of `columnNames`.
Expected<TableHead> readHead(std::string_view text, std::span<const std::string> columnNames);

/// Whether the cells from `column` on are 0, 1, 2 and so on.
bool countsAcross(const Row &row, size_t column);

/// Whether there are names, and `row` holds them all.
bool holdsNames(const Row &row, std::span<const std::string> names);

} // namespace evoc::inputs

#endif
