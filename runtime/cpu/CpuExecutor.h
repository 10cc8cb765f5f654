// Runs a plan on this machine's cores.
#ifndef EVOC_RUNTIME_CPU_CPUEXECUTOR_H
#define EVOC_RUNTIME_CPU_CPUEXECUTOR_H

#include "runtime/executor/Executor.h"
#include "runtime/plan/Plan.h"
#include "runtime/support/Levels.h"

#include <memory>

namespace evoc {

struct CpuSettings {
  /// 0 means the cores available to this process.
  int threads = 0;
  /// The CpuCode::level to run. Empty means the best in the plan that this processor has.
  std::string level;
};

Expected<std::unique_ptr<Executor>> createCpuExecutor(std::shared_ptr<const Plan> plan,
                                                      const CpuSettings &settings);

} // namespace evoc

#endif
