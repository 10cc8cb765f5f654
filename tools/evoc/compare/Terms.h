// Settles what is measured in each cell of a design, and on which budget.
#ifndef EVOC_TOOLS_EVOC_COMPARE_TERMS_H
#define EVOC_TOOLS_EVOC_COMPARE_TERMS_H

#include "compiler/Graph.h"
#include "tools/evoc/compare/Grid.h"

namespace evoc::compare {

/// Reads every program first, so that no mistake waits for hours of runs. Gives the cells their
/// tracks, budgets and keys.
Expected<void> settleTerms(Design &design, const std::string &wantedTracks);

/// Whether the program, which has been read again, still has the cell's key.
bool isAsSettled(const Cell &cell, const CommandOptions &options, const Graph &graph);

/// Says which cell an error was for, and which seed if it was a run's.
Error blameCell(Error error, const Results &results, size_t cell,
                std::optional<uint64_t> seed = {});

} // namespace evoc::compare

#endif
