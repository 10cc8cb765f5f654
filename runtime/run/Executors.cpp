#include "runtime/run/Executors.h"

#include "runtime/cpu/CpuExecutor.h"
#include "runtime/cuda/CudaExecutor.h"
#include "runtime/run/Agreement.h"
#include "runtime/support/Host.h"

namespace evoc {

Expected<std::string> chooseTarget(const RunOptions &options, const Plan *plan) {
  if (options.target == "auto")
    return (!plan || plan->cudaCode) && findCudaDevice() ? "cuda" : "cpu";
  if (options.target == "cuda")
    EVOC_TRY(findCudaDevice());
  return options.target;
}

static int ownCores(const RunOptions &options) {
  return options.cluster ? options.cluster->ownCores() : availableCores();
}

int threadsOf(const RunOptions &options) {
  return options.threads != 0 ? options.threads : ownCores(options);
}

Expected<std::shared_ptr<ExternHandler>> bindExterns(const ProgramInfo &program,
                                                     std::string_view target,
                                                     const RunOptions &options, int lane) {
  ExternOptions externs = options.externs;
  externs.allowsConcurrentCalls = externs.workers > 1;
  externs.workers =
      std::max(1, (externs.workers > 0 ? externs.workers : ownCores(options)) / options.lanes);
  const int rank = options.cluster ? options.cluster->rank() : 0;
  externs.firstWorker = (rank * options.lanes + lane) * externs.workers;
  if (options.onWarning)
    externs.onWarning = [rank, warn = options.onWarning](const std::string &message) {
      warn(rank > 0 ? fmt::format("on rank {}: {}", rank, message) : message);
    };
  auto bound = bindExterns(program, target, externs);
  return bound && options.isShared() ? shardExterns(*bound, program, *options.cluster) : bound;
}

Expected<std::unique_ptr<Executor>> createUnboundExecutor(std::shared_ptr<const Plan> plan,
                                                          std::string_view target,
                                                          const RunOptions &options) {
  if (target == "cuda")
    return createCudaExecutor(std::move(plan),
                              {options.cudaSchedule,
                               /*measures=*/options.lanes == 1 && !options.isShared(),
                               !options.skipsCache});
  const int threads = threadsOf(options);
  return createCpuExecutor(std::move(plan),
                           {threads > 0 ? std::max(1, threads / options.lanes) : threads,
                            isCpuLevel(options.cpu) ? options.cpu : ""});
}

Expected<std::unique_ptr<Executor>> createExecutor(std::shared_ptr<const Plan> plan,
                                                   std::string_view target,
                                                   const RunOptions &options, int lane) {
  if (target != "cpu" && target != "cuda")
    return badInput(
        "a compiled program cannot run on the target '{}'; use `evoc run` on its source", target);
  const int ranks = options.cluster ? options.cluster->localSize() : 1;
  const uint64_t roomBytes = options.memoryLimitBytes.value_or(
      target == "cpu" ? hostMemoryBytes() / 2 / ranks : UINT64_MAX);
  if (lane > 0 && plan->arenaBytes > roomBytes / (lane + 1))
    return badInput("there is no memory for another run at once");
  auto externs = bindExterns(plan->program, target, options, lane);
  EVOC_TRY(externs);
  auto executor = createUnboundExecutor(std::move(plan), target, options);
  EVOC_TRY(executor);
  (*executor)->externs = *externs;
  (*executor)->cluster = options.isShared() ? options.cluster : nullptr;
  return executor;
}

} // namespace evoc
