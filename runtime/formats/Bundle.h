// Stores a plan in an .evob file, which runs on a machine without the compiler.
#ifndef EVOC_RUNTIME_FORMATS_BUNDLE_H
#define EVOC_RUNTIME_FORMATS_BUNDLE_H

#include "runtime/plan/Plan.h"
#include "runtime/support/Error.h"

namespace evoc {

constexpr int bundleVersion = 3;

/// The same plan always gives the same bytes. A failure leaves `path` as it was.
Expected<void> writeBundle(const Plan &plan, const std::string &path);

/// Refuses a file that is foreign, damaged or too new; the plan has passed validatePlan. That
/// guards against accidents only, since a bundle holds machine code.
Expected<Plan> readBundle(const std::string &path);

} // namespace evoc

#endif
