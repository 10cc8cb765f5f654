// A plan as the members of a bundle: plan.json, and the code and constants that it names.
#ifndef EVOC_RUNTIME_FORMATS_PLANJSON_H
#define EVOC_RUNTIME_FORMATS_PLANJSON_H

#include "runtime/formats/Zip.h"
#include "runtime/plan/Plan.h"

namespace evoc {

/// The members borrow from the plan.
std::vector<ZipMember> encodePlan(const Plan &plan);

/// The error completes a sentence that begins with the file's name. Checks the versions and the
/// type and range of each field; their consistency is left to validatePlan.
Expected<Plan> decodePlan(const std::map<std::string, std::string> &members);

} // namespace evoc

#endif
