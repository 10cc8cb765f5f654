// A compiled program: the steps of a generation, where their buffers lie, and their code.
// The compiler makes a plan, a bundle stores one, and an executor runs one.
#ifndef EVOC_RUNTIME_PLAN_PLAN_H
#define EVOC_RUNTIME_PLAN_PLAN_H

#include "runtime/plan/Program.h"

#include <array>
#include <optional>
#include <variant>

namespace evoc {

/// Every buffer in the arena starts at a multiple of this.
constexpr uint64_t arenaAlignmentBytes = 64;

/// The address of a buffer. In generation g it is `offsetBytes[g % 2]` past the start of its
/// space; the two offsets differ for a state that swaps between two buffers.
struct Binding {
  enum class Space {
    Arena,
    /// The track slot of generation g. Kernels write all of its tracks, and may read them back.
    TrackSlot,
  };
  Space space = Space::Arena;
  std::array<uint64_t, 2> offsetBytes{};
  uint64_t bytes = 0;
  /// Not 0 for a buffer that holds one chunk of rows at a time. A kernel is given the address that
  /// row 0 would have.
  uint64_t rowBytes = 0;
};

/// A generated kernel, run over `rows` independent rows.
struct KernelStep {
  /// The entry's name in each CpuCode and in the CudaCode.
  std::string name;
  int32_t rows = 1;
  /// A rough count of scalar operations per row, to judge whether threads are worth waking.
  uint64_t workPerRow = 1;
  std::vector<Binding> arguments;
  std::vector<uint32_t> sourceLines;
  /// If it is not 0, so many rows must be done before the next begin.
  int32_t chunkRows = 0;

  int32_t rowsAtATime() const { return chunkRows > 0 ? chunkRows : rows; }
};

/// Calls an `extern objective`.
struct ExternStep {
  std::string name;
  /// In ProgramInfo::externs.
  uint32_t number = 0;
  int32_t rows = 1;
  Binding x, y;
  /// An int: how many rows to take from the top. The other scores are left as they are.
  std::optional<Binding> count;
  /// Whether the step before is a kernel that writes `x` row by row, and that may take turns with
  /// this one. It must, if `x` holds only a chunk.
  bool isFed = false;
  std::vector<uint32_t> sourceLines;
};

/// Copies the scores of an objective. Among several ranks, each gives its share of the rows, and
/// they all take the least of their halt words.
struct ExchangeStep {
  std::string name;
  int32_t rows = 1;
  /// Shares begin at multiples of this.
  int32_t rowGranule = 1;
  Binding source, result;
  /// Whether the step before is a kernel that need only run on the share.
  bool isFed = false;
  std::vector<uint32_t> sourceLines;
};

/// A kernel that comes with the runtime.
struct LibraryStep {
  std::string name;
  /// plan/LibraryKernels.h says which there are, and what each takes.
  std::string kernel;
  std::vector<int64_t> parameters;
  std::vector<Binding> inputs, outputs;
  /// It has no contents before or after.
  Binding scratch;
  std::vector<uint32_t> sourceLines;
};

/// Control flow over whole populations. Jumps go forwards and backwards, and nest.
struct JumpStep {
  /// One byte in the arena, 0 or 1.
  Binding condition;
  /// The jump is taken if the byte equals this.
  bool when = true;
  /// An index in the same list of steps; its size means the end.
  uint32_t target = 0;
};

using Step = std::variant<KernelStep, LibraryStep, JumpStep, ExternStep, ExchangeStep>;

/// What an executor adds up for a step that it times.
struct StepTally {
  uint64_t calls = 0, nanoseconds = 0;
};

/// What kernels share with the run loop. Generated code relies on this layout.
struct Control {
  static constexpr uint64_t running = ~uint64_t{0};
  /// CUDA only: in place of a check's number, for a run that waits after that generation.
  static constexpr uint32_t paused = ~uint32_t{0};
  /// `generation << 32 | check number`, lowered with an atomic minimum when a check holds. The
  /// rest of that generation still runs; no step of a later one may write anything.
  uint64_t halt = running;
  uint64_t seed = 0;
  /// CUDA only: what a kernel adds to its `generationOffset`, so that a graph can be replayed.
  uint32_t baseGeneration = 0;
  /// Generated loops poll this with a volatile load, and leave once it is not 0.
  uint32_t abandon = 0;
  /// CUDA only: the blocks of a launch that have done their share. 0 between launches.
  uint32_t arrivals = 0;
  /// CUDA only: how many generations from the base on ended before the run was abandoned.
  uint32_t wholeGenerations = 0;
  /// CUDA only: the run pauses after the generation whose count of evaluations reaches this.
  uint64_t evaluationLimit = ~uint64_t{0};
  /// For a block that is a whole run: unless this is 0, it pauses after the generation in which it
  /// has run for so long.
  uint64_t turnNanoseconds = 0;
};

/// Computes rows [firstRow, endRow). `buffers` follows KernelStep::arguments. It does not look at
/// `halt`: the executor does, between generations.
using CpuKernel = void (*)(void *const *buffers, Control *control, uint32_t generation,
                           int32_t firstRow, int32_t endRow);

struct CpuCode {
  struct Entry {
    uint64_t offsetBytes = 0;
    /// `firstRow` must be a multiple of this, and so must `endRow` unless it ends the rows.
    int32_t rowGranule = 1;
  };
  /// The instructions it needs: one of `cpuLevels`.
  std::string level;
  /// Code and constants with no relocations and no outside symbols: it runs from any page start.
  std::vector<std::byte> image;
  std::map<std::string, Entry> entries;
};

/// Each entry takes `(Control *, uint32_t generationOffset, buffer...)`, all in global memory, and
/// returns at once if its generation is past `halt`.
struct CudaCode {
  struct Entry {
    uint32_t blocks = 1, threadsPerBlock = 32;
    /// If it is not 0, the entry takes two more ints: the first row and the end of a range. It then
    /// needs only the blocks for those rows.
    uint32_t rowsPerBlock = 0;
    /// Whether it takes the arena and the track slot in place of its buffers, which are too many
    /// for a launch's arguments, and finds them there.
    bool takesBases = false;
    /// What takes a row: "thread", "warp" or "block". Empty if there is no choice.
    std::string way;
  };
  /// Another entry for a kernel, whose name is the kernel's, a dollar sign and the way.
  struct Variant {
    std::string kernel;
    Entry entry;

    std::string name() const { return kernel + '$' + entry.way; }
  };
  /// Two entries in which a block is a whole run: one for generation 0, and one for many later
  /// ones. They take `(Control *controls, uint32_t generationOffset, arenas, slots, const Control
  /// *signal, uint32_t generations, uint32_t slotBytes, uint32_t usesSharedMemory)`. Each block has
  /// a Control, an arena and `generations` slots of its own, and heeds the signal's `abandon`. It
  /// runs only if its first generation is the entry's kind, and no further than its `halt`.
  struct WholeRun {
    static constexpr const char *initialEntry = "whole_start", *laterEntry = "whole_run";
    std::string ptx;
    uint32_t threadsPerBlock = 32;
    /// The estimated time of a generation, as a share of that with launches.
    uint32_t delayPercent = 100;
  };
  /// A further entry, one launch of which can stand for `generationSteps[firstStep, endStep)`. It
  /// takes the buffers of each step in turn: for a library step, the inputs and then the outputs.
  struct Join {
    std::string name;
    uint32_t blocks = 1, threadsPerBlock = 32;
    uint32_t firstStep = 0, endStep = 0;
  };
  /// The first row of a range is a multiple of this.
  static constexpr int32_t rowGranule = 4;
  std::string ptx;
  std::map<std::string, Entry> entries;
  /// In order, and with no step in two of them.
  std::vector<Join> joins;
  /// Whether the entries look at `halt` even if the program has no check.
  bool canPause = false;
  /// A module of its own, like the whole run's, so that only a run that uses it has it compiled.
  std::string variantsPtx;
  std::vector<Variant> variants;
  std::optional<WholeRun> wholeRun;
};

/// Bytes that are put in the arena before generation 0 and never change.
struct ConstantData {
  uint64_t offsetBytes = 0;
  std::vector<std::byte> data;
};

struct Plan {
  ProgramInfo program;
  /// 0 or 2.
  int optimizationLevel = 2;

  /// States included. The arena starts with no defined contents but constants and parameters.
  uint64_t arenaBytes = 0;
  std::vector<ConstantData> constants;
  /// In the order of `program.params`; the executor fills them before generation 0.
  std::vector<Binding> params;
  /// In the order of `program.states`: where each lies once generation g has ended.
  std::vector<Binding> states;
  /// The i64 count of evaluations, if kernels keep it. It is a state that the user does not see.
  std::optional<Binding> evaluations;

  /// Generation 0, and each later one. A step may read what any step before it wrote.
  std::vector<Step> initialSteps, generationSteps;

  std::vector<CpuCode> cpuCode;
  std::optional<CudaCode> cudaCode;

  /// For a refusal for lack of memory: "X (f32[100000, 100000], 2 x 37.25 GiB), children (...)".
  std::string largestBuffers;

  /// From one arena to the next, where several lie side by side.
  uint64_t arenaStrideBytes() const {
    return (arenaBytes + arenaAlignmentBytes - 1) / arenaAlignmentBytes * arenaAlignmentBytes;
  }
};

} // namespace evoc

#endif
