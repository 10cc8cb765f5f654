// Runs a plan on this machine's cores.
#ifndef EVOC_RUNTIME_CPU_CPUEXECUTOR_H
#define EVOC_RUNTIME_CPU_CPUEXECUTOR_H

#include "runtime/executor/Executor.h"
#include "runtime/plan/Plan.h"
#include "runtime/support/Levels.h"

#include <memory>

namespace evoc {

class CodeSampler;

struct CpuSettings {
  /// 0 means the cores available to this process.
  int threads = 0;
  /// The CpuCode::level to run. Empty means the best in the plan that this processor has.
  std::string level;
};

Expected<std::unique_ptr<Executor>> createCpuExecutor(std::shared_ptr<const Plan> plan,
                                                      const CpuSettings &settings);

/// Has an executor of that function's sample its kernels from now on, generation 0 aside.
std::shared_ptr<const CodeSampler> startSampling(Executor &executor);

} // namespace evoc

#endif
