// Turns a kernel's scalar program into code on packs, for either target.
#ifndef EVOC_COMPILER_CODEGEN_KERNELEMITTER_H
#define EVOC_COMPILER_CODEGEN_KERNELEMITTER_H

#include "compiler/codegen/Reducer.h"
#include "compiler/codegen/Schedule.h"
#include "compiler/codegen/Strides.h"

namespace evoc::codegen {

/// What the function that holds a kernel has at hand.
struct KernelInputs {
  /// A pointer to the run's Control.
  mlir::Value control;
  mlir::Value generation;
  /// A pointer for each of the kernel's BufferUses::all.
  llvm::SmallVector<mlir::Value> buffers;
};

class KernelEmitter {
public:
  /// To be made ahead of any loop over rows.
  KernelEmitter(PackBuilder &b, Lanes &lanes, kernel::RowsOp rows, const SpreadLoops &spread,
                const KernelInputs &inputs);

  void emitRow(mlir::Value row);
  /// The rows [start, start + count), each in a lane of its own.
  void emitRows(mlir::Value start, int64_t count);

private:
  /// The spread loop that the code being emitted is in.
  struct Spread {
    mlir::Value counter;
    Step step;
    Strides strides;
  };

  void emitBody(mlir::Operation *loop, const Pack &index);
  void enterStep(mlir::Operation *loop, mlir::Value start, int64_t count);
  void emit(mlir::Operation *op);
  void emitSweep(kernel::SweepOp sweep);
  Reducer::Layout layoutOf(kernel::SweepOp sweep, int64_t stepLength, mlir::Type element);
  Pack emitLoad(kernel::LoadOp load);
  void emitStore(kernel::StoreOp store);
  Pack emitDraw(kernel::DrawOp draw);
  void emitCheck(kernel::CheckOp check);

  Access describe(mlir::Value buffer, mlir::Value index, mlir::Value guard);
  /// For a value with a stride: what it is in the step's first lane.
  mlir::Value firstOf(mlir::Value value);
  /// Whether `op` writes a buffer that the kernel also reads.
  bool needsOrdering(mlir::Operation *op);

  PackBuilder &b;
  Lanes &lanes;
  kernel::RowsOp rows;
  const SpreadLoops &spreadLoops;
  kernel::BufferUses uses;
  mlir::Value control, generation, seed;
  llvm::DenseMap<mlir::Value, Pack> packs;
  std::optional<Spread> spread;
};

} // namespace evoc::codegen

#endif
