// The table that papers print, in each of its forms.
#ifndef EVOC_TOOLS_EVOC_COMPARE_TABLES_H
#define EVOC_TOOLS_EVOC_COMPARE_TABLES_H

#include "tools/evoc/compare/Standings.h"

namespace evoc::compare {

std::string tableAsText(const Results &results, const Standings &standings);
std::string tableAsMarkdown(const Results &results, const Standings &standings);
std::string tableAsLatex(const Results &results, const Standings &standings);
std::string tableAsJson(const Results &results, const Standings &standings);

} // namespace evoc::compare

#endif
