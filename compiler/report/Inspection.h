// What `evoc inspect` tells about a compiled program, in the user's terms.
#ifndef EVOC_COMPILER_REPORT_INSPECTION_H
#define EVOC_COMPILER_REPORT_INSPECTION_H

#include "runtime/support/Error.h"
#include "runtime/support/Tensor.h"

#include <map>
#include <optional>
#include <set>

namespace evoc {
struct Kernels;
} // namespace evoc

namespace evoc::codegen {
struct Processor;
} // namespace evoc::codegen

namespace evoc::report {

/// At most so much of the arena is touched. An element that is read twice counts once.
struct Traffic {
  uint64_t readBytes = 0, writtenBytes = 0;
};

/// What ptxas gives one entry.
struct CudaResources {
  std::string entry;
  uint64_t registers = 0, sharedBytes = 0, stackBytes = 0, spillBytes = 0;
};

struct ListingLine {
  std::string text;
  std::set<unsigned> sourceLines;
};

/// A place where the CPU's lanes are not used, or reach memory one by one.
struct LaneNote {
  /// In the user's file, or 0.
  unsigned line = 0;
  /// Such as "<nn>:45", if the place lies in a module that the line calls.
  std::string within;
  /// "scalar", "gather" or "scatter".
  std::string kind;
  /// What and why.
  std::string text;

  auto operator<=>(const LaneNote &) const = default;
};

struct KernelReport {
  std::string name;
  /// Whether the runtime brings it, as it does topk. Such a kernel has no rows.
  bool isLibrary = false;
  /// Whether a loop or a branch decides how often it runs in a generation.
  bool isConditional = false;
  /// Whether it is the call of an `extern objective`, which counts as a library kernel too.
  bool isExtern = false;
  /// All of them; and those that run at a time under a memory limit, or 0.
  int64_t rows = 0, chunkRows = 0;
  std::set<unsigned> sourceLines;
  /// Such as "mutation gaussian".
  std::vector<std::string> roles;
  /// The names of buffers.
  std::vector<std::string> reads, writes;
  Traffic traffic;
  std::string cpuSchedule, cudaSchedule;
  /// The same where one block is the whole run, if it can be.
  std::string cudaBlockSchedule;
  std::vector<LaneNote> cpuNotes;
  /// The entry in which it shares a launch with its neighbours, if it does.
  std::string cudaJoin;
  /// One for each entry that it launches, if ptxas was asked. A join's is with its first kernel.
  std::vector<CudaResources> cudaResources;
  /// Why what follows is not part of it.
  std::string endsBecause;
  /// Only for the page: its "ir", "asm" and "ptx".
  std::map<std::string, std::vector<ListingLine>> listings;
};

struct BufferReport {
  std::string name, kind;
  TensorType type;
  /// Less than the type's if it holds a chunk of rows at a time.
  int64_t bytes = 0;
  /// Two for a state that swaps between two places.
  std::vector<int64_t> offsetBytes;
  /// For a temporary, the kernels that write it and last read it.
  std::string firstKernel, lastKernel;
};

/// One generation, with each kernel counted once.
struct Totals {
  uint64_t launches = 0, arenaBytes = 0;
  Traffic traffic;
};

/// How values flow through a generation. There are no cycles.
struct FlowGraph {
  struct Node {
    /// A role; "step" for the rest of a statement; "state", "param", "constant" or "value" for what
    /// the generation is given; "next_state" or "track" for what it leaves.
    std::string kind;
    /// Empty for a step.
    std::string name;
    /// The kernel that computes it, if one does.
    std::string kernel;
    unsigned line = 0;
    std::set<unsigned> sourceLines;
    /// Its draws, reductions and the like; or the type of a buffer.
    std::vector<std::string> details;
  };
  std::vector<Node> nodes;
  /// From one node to another, by way of the buffer named, or in registers.
  std::map<std::pair<size_t, size_t>, std::string> edges;
};

/// How whole generations run on a GPU.
struct CudaReport {
  /// Those of `Totals`, with each join counted once and each library kernel as often as it
  /// launches.
  uint64_t launches = 0, hostWaits = 0;
  /// Under the schedule that was asked for, or else the estimated one.
  uint64_t generationsPerLaunch = 1;
  std::string schedule;
  /// The ways of each choice, the estimated one first; and what runs have found best on each card.
  std::vector<std::pair<std::string, std::vector<std::string>>> choices;
  std::map<std::string, std::string> measured;
  /// Of the block that can be the whole run; or why there is none.
  uint64_t blockThreads = 0;
  std::vector<CudaResources> blockResources;
  std::string unfit;
};

struct Inspection {
  std::string sourcePath;
  std::vector<std::string> sourceLines;
  int optimizationLevel = 2;
  /// Of generation 0, and of each later one.
  std::vector<KernelReport> initialKernels, kernels;
  /// Those in the arena, by address.
  std::vector<BufferReport> buffers;
  /// As compiled, and at -O0.
  Totals totals, unfused;
  /// Unless that target is left out.
  std::optional<CudaReport> cuda;
  /// A CpuCode::level; and such as "sm_80". Each is empty if that target is left out.
  std::string cpuLevel, cudaArchitecture;
  /// Why there are no figures from ptxas, although CUDA was not left out.
  std::string withoutPtxas;
  /// Only for the page.
  FlowGraph flow;
};

struct InspectionRequest {
  /// Null leaves the CPU out, and an empty architecture CUDA.
  const codegen::Processor *processor = nullptr;
  std::string cudaArchitecture;
  bool isForPage = false;
  /// Of --cuda-schedule.
  std::string cudaSchedule;
};

Expected<Inspection> inspect(const Kernels &kernels, const InspectionRequest &request);

std::string formatText(const Inspection &inspection);
std::string formatJson(const Inspection &inspection);
std::string formatPage(const Inspection &inspection);

} // namespace evoc::report

#endif
