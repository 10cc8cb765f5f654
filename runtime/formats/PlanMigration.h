// Brings the plan.json of an earlier version of the bundle format up to today's.
#ifndef EVOC_RUNTIME_FORMATS_PLANMIGRATION_H
#define EVOC_RUNTIME_FORMATS_PLANMIGRATION_H

#include <nlohmann/json_fwd.hpp>

namespace evoc {

/// If the plan is damaged, it may throw std::invalid_argument or an exception of nlohmann's. Other
/// damage is passed on for the reader to find.
void migratePlan(nlohmann::json &plan, int version);

} // namespace evoc

#endif
