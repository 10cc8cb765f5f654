// The kernel dialect's ops, and what they do to buffers.
#ifndef EVOC_DIALECTS_KERNEL_KERNELOPS_H
#define EVOC_DIALECTS_KERNEL_KERNELOPS_H

#include "dialects/evo/EvoOps.h"

#include <llvm/ADT/SetVector.h>
#include <mlir/Dialect/Arith/IR/Arith.h>

namespace evoc::kernel {

constexpr int64_t arenaAlignmentBytes = 64;
/// With 10 KiB, the four warps of a block fit a GPU's 48 KiB of shared memory, and 64 lanes fit a
/// thread's stack.
constexpr int64_t usualLocalBytes = 10 << 10;
/// The most indices that a lane takes in a step of a spread sweep.
constexpr int64_t mostSpread = 8;
/// On CUDA, each thread of a spread sweep takes so many neighbours in a step, or else one.
constexpr int64_t warpThreads = 32, partsPerThread = 4;
/// The shared memory of a block in which its products stage their operands.
constexpr int64_t stagingBytes = 16 << 10;

} // namespace evoc::kernel

#include <dialects/kernel/KernelDialect.h.inc>
#include <dialects/kernel/KernelEnums.h.inc>
#include <dialects/kernel/KernelInterfaces.h.inc>
#define GET_ATTRDEF_CLASSES
#include <dialects/kernel/KernelAttributes.h.inc>
#define GET_OP_CLASSES
#include <dialects/kernel/KernelOps.h.inc>

namespace evoc::kernel {

/// In memory, where a bool takes a byte.
int64_t elementBytes(mlir::Type type);

int64_t bytesOf(mlir::Value buffer);

inline bool isLocal(mlir::Value buffer) { return buffer.getDefiningOp<LocalOp>() != nullptr; }

/// The buffer that `value` is, or is the previous generation's copy of.
BufferOp bufferOf(mlir::Value value);

/// Where in a planned arena `value` lies, in the generations of that parity.
int64_t offsetBytesOf(mlir::Value value, int parity);

/// The buffers that an op and the ops inside it use, each in order of first use. Locals count only
/// if they come from outside the op.
struct BufferUses {
  llvm::SetVector<mlir::Value> read, written, all;

  explicit BufferUses(mlir::Operation *op);
};

/// Whether `step`, which may be null, could take turns with the call that follows it.
bool canFeed(mlir::Operation *step, ExternOp call);

/// The kernels, library kernels and external calls under `root`, in the order in which they are
/// written.
llvm::SmallVector<mlir::Operation *> stepsOf(mlir::Operation *root);

inline std::string nameOfStep(mlir::Operation *step) {
  return llvm::cast<StepOp>(step).getName().str();
}

inline bool isSpreadSweep(mlir::Operation *op) {
  return llvm::isa<SweepOp>(op) && llvm::cast<SweepOp>(op).getSpread() > 0;
}

/// The steps during which a buffer's contents matter, counted through both phases.
struct Lifetime {
  int64_t firstStep = 0, lastStep = -1;

  bool overlaps(Lifetime other) const {
    return std::max(firstStep, other.firstStep) <= std::min(lastStep, other.lastStep);
  }
};

/// Every buffer that lies in the arena, in program order.
llvm::SmallVector<std::pair<BufferOp, Lifetime>> arenaLifetimes(ProgramOp program);

} // namespace evoc::kernel

#endif
