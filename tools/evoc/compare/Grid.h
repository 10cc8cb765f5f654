// Spells out the algorithms and the problems of a command line, with the options of each pair.
#ifndef EVOC_TOOLS_EVOC_COMPARE_GRID_H
#define EVOC_TOOLS_EVOC_COMPARE_GRID_H

#include "tools/evoc/Commands.h"
#include "tools/evoc/compare/Results.h"

namespace evoc::compare {

struct Design {
  /// With no runs.
  Results results;
  /// For each cell, those of `evoc run`.
  std::vector<CommandOptions> options;
  std::vector<std::string> readPaths;
};

/// Gives the cells their labels and settings, and the budget that --evaluations makes.
Expected<Design> spellOut(const CommandOptions &options);

} // namespace evoc::compare

#endif
