// The compiler's stages, from a source file to a plan that an executor runs.
#ifndef EVOC_COMPILER_PIPELINE_H
#define EVOC_COMPILER_PIPELINE_H

#include "compiler/Graph.h"
#include "compiler/codegen/cpu/Processor.h"
#include "dialects/kernel/KernelOps.h"
#include "runtime/plan/Plan.h"

namespace evoc {

/// A program in the kernel dialect, with its arena planned.
struct Kernels {
  std::shared_ptr<const Graph> graph;
  mlir::OwningOpRef<mlir::ModuleOp> module;
  int optimizationLevel = 2;

  kernel::ProgramOp program() const { return *module.get().getOps<kernel::ProgramOp>().begin(); }
};

/// What the arena should fit in.
struct MemoryLimit {
  uint64_t bytes = UINT64_MAX;
  /// If not, a program that cannot fit is made as small as it can be, and is no error.
  bool isStrict = false;
  /// For a GPU: whether kernels keep in the arena what would make the driver enlarge their stacks.
  bool coversStacks = false;

  /// For --memory-limit.
  static MemoryLimit of(std::optional<uint64_t> given, bool isForGpu = false) {
    return {given.value_or(UINT64_MAX), true, given && isForGpu};
  }
};

/// What shapes the kernels, besides the level.
struct Lowering {
  MemoryLimit memoryLimit;
  /// Whether ranks can share the rows of its objectives.
  bool isSharded = false;
  /// fusion/Probes.h describes them. The kernels are the same with them.
  bool hasProbes = false;
};

struct Targets {
  std::vector<codegen::Processor> processors;
  bool cuda = false;
  Lowering lowering;
  /// Whether every CUDA kernel gets all the ways to take its rows, and not only those in doubt.
  bool hasAllVariants = false;
};

/// The path "-" is standard input.
Expected<std::shared_ptr<const Graph>> readProgram(const std::string &path,
                                                   const SourceOptions &options);

/// The same text with the same options, but with a check that logs why it holds.
Expected<std::shared_ptr<const Graph>> rereadProgram(const Graph &graph, uint32_t witnessedCheck);

/// The level is 0 or 2. Leaves the graph as it is.
Expected<Kernels> lowerToKernels(std::shared_ptr<const Graph> graph, int optimizationLevel,
                                 Lowering lowering = {});

/// Each gives a copy of the kernels, with the schedules of one target.
Expected<Kernels> scheduleForCpu(const Kernels &kernels, const codegen::Processor &processor);
/// `way` is the option of the pass `schedule-cuda`.
Expected<Kernels> scheduleForCuda(const Kernels &kernels, const std::string &way = "");
Expected<Kernels> scheduleForOneBlock(const Kernels &kernels);

Expected<std::shared_ptr<Plan>> generateCode(const Kernels &kernels, const Targets &targets);

/// Both of those.
Expected<std::shared_ptr<Plan>> compile(std::shared_ptr<const Graph> graph, int optimizationLevel,
                                        const Targets &targets);

} // namespace evoc

#endif
