// Writes the tables and the plots of --out.
#ifndef EVOC_TOOLS_EVOC_COMPARE_FOLDER_H
#define EVOC_TOOLS_EVOC_COMPARE_FOLDER_H

#include "tools/evoc/compare/Standings.h"

namespace evoc::compare {

/// Refuses a folder with files of those names that no experiment has written, or that it reads.
Expected<void> checkFolder(const std::string &folder, const Results &results,
                           const std::vector<std::string> &readPaths);

/// Those of an earlier design that the next will not replace. Its runs stay in the ledger.
void removeOtherPlots(const std::string &folder, const Results &earlier, const Results &next);

/// Results that come from tables give no runs.csv and no plots.
Expected<void> writeFolder(const std::string &folder, const Results &results,
                           const Standings &standings);

} // namespace evoc::compare

#endif
