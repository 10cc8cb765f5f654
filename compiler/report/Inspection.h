// What `evoc inspect` tells about a compiled program, in the user's terms.
#ifndef EVOC_COMPILER_REPORT_INSPECTION_H
#define EVOC_COMPILER_REPORT_INSPECTION_H

#include "runtime/Tensor.h"

#include <set>

namespace evoc {
struct Kernels;
} // namespace evoc

namespace evoc::codegen {
struct Processor;
} // namespace evoc::codegen

namespace evoc::report {

struct KernelReport {
  std::string name;
  /// Whether the runtime brings it, as it does topk. Such a kernel has no rows and no schedule.
  bool isLibrary = false;
  int64_t rows = 0;
  std::set<unsigned> sourceLines;
  /// Such as "mutation gaussian".
  std::vector<std::string> roles;
  /// The names of buffers.
  std::vector<std::string> reads, writes;
  std::string cpuSchedule, cudaSchedule;
  /// Why it is not part of the kernel before. Empty for the first.
  std::string reason;
};

struct BufferReport {
  std::string name, kind;
  TensorType type;
  /// Two for a state that swaps between two places.
  std::vector<int64_t> offsetBytes;
  /// For a temporary, the kernels that write it and last read it.
  std::string firstKernel, lastKernel;
};

struct Inspection {
  std::string sourcePath;
  std::vector<std::string> sourceLines;
  int optimizationLevel = 2;
  /// Of generation 0, and of each later one.
  std::vector<KernelReport> initialKernels, kernels;
  /// Those in the arena, by address.
  std::vector<BufferReport> buffers;
  uint64_t arenaBytes = 0;
};

Inspection inspect(const Kernels &kernels, const codegen::Processor &processor);

std::string formatText(const Inspection &inspection);
std::string formatJson(const Inspection &inspection);

} // namespace evoc::report

#endif
