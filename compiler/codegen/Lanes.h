// What differs between the targets inside a kernel: how indices are dealt to lanes, and how lanes
// reach memory and each other.
#ifndef EVOC_COMPILER_CODEGEN_LANES_H
#define EVOC_COMPILER_CODEGEN_LANES_H

#include "compiler/codegen/Draws.h"

namespace evoc::codegen {

/// Consecutive indices of a spread loop that are worked on at once.
struct Step {
  /// The index in the first lane of the first part. The others count up from it.
  mlir::Value first;
  /// Every part is written out.
  Pack index;
  /// False in the lanes past the loop's end, and in those that have left a kernel.while.
  Pack active;

  size_t parts() const { return index.parts.size(); }
};

/// A load or a store.
struct Access {
  mlir::Value buffer;
  /// As in memory, where a bool is a byte.
  mlir::Type element;
  Pack index, guard;
  /// The step that `index` or `guard` varies in, or null if both are the same in every lane.
  const Step *step = nullptr;
  /// Set if the index goes from this in even strides.
  mlir::Value first;
  int64_t stride = 0;
  /// Whether it counts up by one from a multiple of 4.
  bool isAligned = false;
  /// Whether nothing writes the buffer while the function runs.
  bool isReadOnly = false;
  /// Whether index 0 lies in it, as it need not if it holds only the rows at hand.
  bool holdsStart = true;

  unsigned elementBytes() const { return element.getIntOrFloatBitWidth() / 8; }
};

using Join = llvm::function_ref<Pack(const Pack &, const Pack &)>;

class Lanes {
public:
  virtual ~Lanes() = default;

  /// Of those that share a spread loop: a power of two.
  virtual int64_t count() const = 0;
  /// How many steps of a small loop to emit together, so that they wait for their operands
  /// together.
  virtual int64_t stepsInFlight() const { return 1; }
  /// Of a spread sweep, however large its body. Its partial sums then need no memory.
  virtual int64_t mostUnrolledSteps() const { return 1; }
  /// The indices [start, start + count), where `start` is a multiple of the step length. In a
  /// full step of a sweep each lane has `perLane` of them.
  virtual Step beginStep(mlir::Value start, int64_t count, int64_t perLane) = 0;
  /// The type of a part that varies, and the number of parts in a step of that length.
  virtual mlir::Type partType(mlir::Type element) const = 0;
  virtual size_t partsOf(int64_t stepLength) const = 0;

  /// Room for `count` elements that all the lanes of the row can reach.
  /// Code that is emitted again for the same `owner` may get the same room.
  using Owner = std::pair<mlir::Operation *, size_t>;
  virtual mlir::Value allocate(mlir::Type element, int64_t count, Owner owner) = 0;

  virtual Pack load(const Access &access) = 0;
  virtual void store(const Access &access, const Pack &value) = 0;
  /// The CPU's alone, since no other schedule has tiles or keeps a sort. A run is neighbouring
  /// elements from each lane's own index on.
  using Run = llvm::SmallVector<Pack, 4>;
  virtual Run loadRun(const Access &, int64_t /*length*/) { llvm_unreachable("no tiles"); }
  virtual void storeRun(const Access &, const Run &) { llvm_unreachable("no tiles"); }
  virtual void sort(const Access &, int64_t /*count*/, int64_t /*wanted*/) {
    llvm_unreachable("no sorts");
  }
  /// The GPU's alone, for a staged operand: the rows of the block, this one's place among them,
  /// their `stagingBytes` of memory, and a barrier for them all.
  struct Team {
    int64_t size;
    mlir::Value place, memory;
  };
  virtual Team team() { llvm_unreachable("no staging"); }
  virtual void synchronizeTeam() { llvm_unreachable("no staging"); }
  /// Whether a branch that is seldom taken costs less than a few choices.
  virtual bool predictsBranches() const { return false; }

  /// Whether the lanes of such a step can share the blocks of their draws.
  virtual bool drawsRuns(const Step &) const { return true; }
  /// The values of one stream, for the columns that count up from a multiple of 4.
  virtual Pack drawRun(evo::Distribution distribution, mlir::Type type, const Stream &stream,
                       mlir::Value firstColumn, const Step &step) = 0;
  /// Joins the lanes of a full step in halves: each with the one half a step on, and so on. In a
  /// step of several tiles it does that to each, and joins those in a tree of neighbouring pairs.
  virtual Pack fold(Pack values, Join join) = 0;
  /// An int on which the lanes of the row agree, from one that each has read for itself.
  virtual mlir::Value agree(mlir::Value value) = 0;

  /// Orders the row's accesses to memory between its lanes.
  virtual void synchronize() = 0;
};

} // namespace evoc::codegen

#endif
