// A hand-made plan in real machine code, which runs in any process.
#ifndef EVOC_TESTS_RUNTIME_COUNTERPLAN_H
#define EVOC_TESTS_RUNTIME_COUNTERPLAN_H

#include "runtime/plan/Plan.h"

namespace evoc::test {

/// The plan of this program, whose kernel stops in the generation that `limit` names:
///
///     param step = 1
///     param limit = -1
///     state total = 0
///     generation { total = total + step }
///     track sum = total
///
/// It evaluates 10 candidates at first and 4 in each generation.
Plan counterPlan(bool limitIsFault = false);

} // namespace evoc::test

#endif
