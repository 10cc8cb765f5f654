// Makes the runs of a design, a batch for each cell.
#ifndef EVOC_TOOLS_EVOC_COMPARE_EXPERIMENT_H
#define EVOC_TOOLS_EVOC_COMPARE_EXPERIMENT_H

#include "tools/evoc/compare/Grid.h"
#include "tools/evoc/compare/Ledger.h"

namespace evoc::compare {

/// Fills the cells, on the rank that speaks. It takes what the ledger has, and adds each other run
/// to it. That may be null.
Expected<void> runExperiment(Design &design, Ledger *ledger);

} // namespace evoc::compare

#endif
