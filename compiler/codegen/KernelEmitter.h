// Turns a kernel's scalar program into code on packs, for either target.
#ifndef EVOC_COMPILER_CODEGEN_KERNELEMITTER_H
#define EVOC_COMPILER_CODEGEN_KERNELEMITTER_H

#include "compiler/analysis/LazyArms.h"
#include "compiler/analysis/Strides.h"
#include "compiler/codegen/Locals.h"
#include "compiler/codegen/Reducer.h"

namespace evoc::codegen {

/// What the function that holds a kernel has at hand.
struct KernelInputs {
  /// A pointer to the run's Control.
  mlir::Value control;
  mlir::Value generation;
  /// A pointer for each buffer that the kernel uses.
  llvm::DenseMap<mlir::Value, mlir::Value> buffers{};
  /// Those whose memory the function may write outside the kernel.
  llvm::DenseSet<mlir::Value> changing{};
  /// The Control whose `abandon` counts, if that is another.
  mlir::Value signal{};
};

/// KernelEmitter.cpp has the loops, KernelMemory.cpp the loads and stores, KernelChecks.cpp the
/// checks, and KernelStaging.cpp the operands that a block shares.
class KernelEmitter {
public:
  /// For a kernel.rows or a kernel.block. To be made ahead of any loop over rows.
  KernelEmitter(PackBuilder &b, Lanes &lanes, mlir::Operation *rows, const KernelInputs &inputs);

  /// From now on the buffer lies there.
  void moveBuffer(mlir::Value buffer, mlir::Value pointer) { start.packs[buffer] = pointer; }

  /// The rows [first, first + count), one after the other within each op.
  void emitRowBlock(mlir::Value first, int64_t count);
  /// The rows [start, start + count), each in a lane of its own.
  void emitRows(mlir::Value start, int64_t count);

private:
  /// The spread loop that the code being emitted is in.
  struct Spread {
    mlir::Operation *loop;
    Step step;
    Strides strides;
    int64_t count;
  };

  /// What each row of a block has for itself.
  struct Row {
    llvm::DenseMap<mlir::Value, Pack> packs;
    llvm::DenseMap<mlir::Value, PrivateLocal> locals;
    /// In a sweep that takes several indices at a time: the values of a draw's current block, or of
    /// the run of a load or a store; and where the run of a store begins.
    llvm::DenseMap<mlir::Operation *, Lanes::Run> blocks;
    llvm::DenseMap<mlir::Operation *, Access> runStarts;
  };

  /// A sweep's reducers, and where it stands in a group of indices that share their draws or
  /// their accesses.
  struct SweepState {
    kernel::SweepOp sweep;
    int64_t stepLength;
    std::vector<Reducer> reducers;
    std::optional<Strides> grouped;
    RunAccesses runs;
    int64_t placeInGroup = 0, groupLength = 1;
  };

  void forEachRow(llvm::function_ref<void()> body);
  void enterStep(mlir::Operation *loop, mlir::Value start, int64_t count);
  void emitBlock(mlir::Block &block);
  void emit(mlir::Operation *op);
  void emitSweep(kernel::SweepOp sweep);
  /// The full steps [first, first + count).
  void emitSteps(SweepState &state, mlir::Value first, int64_t count);
  void emitStep(SweepState &state, mlir::Value number, int64_t count);
  /// The indices [first, first + count) of a sweep that is not spread, side by side within each op.
  void emitTile(SweepState &state, mlir::Value first, int64_t count);
  /// The indices [first, first + count) of one tile of a sum, in the order of Reducer's leaves.
  void emitLeaves(SweepState &state, mlir::Value first, int64_t count);
  void reduceYielded(SweepState &state, mlir::Value number, int64_t count,
                     llvm::MutableArrayRef<Row> from);
  Reducer::Layout layoutOf(kernel::SweepOp sweep, int64_t stepLength, mlir::Type element);
  void emitWhile(kernel::WhileOp loop);
  mlir::Value isWanted();
  /// Gives a polynomial a part for each row of the block, if each has only one. Returns whether so.
  bool emitInterleaved(mlir::Operation *op);
  Pack emitApply(kernel::ApplyOp op);
  Pack emitChoice(kernel::ApplyOp choice, const LazyArms::Arm &arm);
  Pack emitDraw(kernel::DrawOp draw);

  /// As emitSteps, for a product with a staged operand.
  void emitStagedSteps(SweepState &state, mlir::Value first, int64_t count);
  /// Where that operand lies for the index `number`.
  Access describeStaged(kernel::SweepOp product, mlir::Value number);

  void emitCheck(kernel::CheckOp check);
  void haltIf(const Pack &holds, uint32_t number);
  bool isBranchingIndex(kernel::ApplyOp op);
  Pack emitIndex(kernel::ApplyOp op);

  void emitLocal(kernel::LocalOp local);
  Pack emitLoad(kernel::LoadOp load);
  void emitStore(kernel::StoreOp store);
  bool isInRun(mlir::Operation *access) { return innermost && innermost->runs.contains(access); }
  void emitPrefetch(kernel::PrefetchOp prefetch);
  Access describe(mlir::Value buffer, mlir::Value index, mlir::Value guard);
  void interleave(Access &access, int64_t length);
  /// For a value with a stride: what it is in the step's first lane.
  mlir::Value firstOf(mlir::Value value);
  /// Whether `op` writes memory that the row's lanes share, and that another op uses.
  bool needsOrdering(mlir::Operation *op);
  bool varies(mlir::Value value) { return spread && spread->strides.of(value) != 0; }
  const Pack &packOf(mlir::Value value) const { return row->packs.at(value); }

  PackBuilder &b;
  Lanes &lanes;
  mlir::Operation *rows;
  kernel::BufferUses uses;
  LazyArms lazyArms;
  llvm::DenseSet<mlir::Value> changing;
  mlir::Value control, signal, generation, seed;
  Row start;
  std::vector<Row> block;
  Row *row = nullptr;
  std::optional<Spread> spread;
  SweepState *innermost = nullptr;
};

} // namespace evoc::codegen

#endif
