// Judges two algorithms on one problem, and words the verdict.
#ifndef EVOC_TOOLS_EVOC_COMPARE_PAIR_H
#define EVOC_TOOLS_EVOC_COMPARE_PAIR_H

#include "tools/evoc/compare/Results.h"

namespace evoc::compare {

std::string describePair(const Results &results, bool asJson);

} // namespace evoc::compare

#endif
