// Writes the ops inside a kernel, for the rewrites of a schedule.
#ifndef EVOC_COMPILER_TRANSFORMS_SCHEDULE_OPWRITER_H
#define EVOC_COMPILER_TRANSFORMS_SCHEDULE_OPWRITER_H

#include "dialects/kernel/KernelOps.h"

namespace evoc::transforms {

class OpWriter {
public:
  explicit OpWriter(mlir::Operation *before) : b(before->getLoc(), before) {}

  kernel::SweepOp sweep(int64_t extent, bool isOrdered,
                        llvm::function_ref<void(mlir::Value)> body) {
    auto op = kernel::SweepOp::create(b, mlir::TypeRange(), extent, b.getArrayAttr({}), isOrdered);
    const mlir::OpBuilder::InsertionGuard restore(b);
    body(b.createBlock(&op.getBodyRegion(), {}, b.getI32Type(), b.getLoc())->getArgument(0));
    kernel::YieldOp::create(b, mlir::ValueRange());
    return op;
  }

  void when(mlir::Value condition, llvm::function_ref<void()> body) {
    auto branch = kernel::WhileOp::create(b, scalar(condition), /*once=*/true);
    const mlir::OpBuilder::InsertionGuard restore(b);
    b.createBlock(&branch.getBodyRegion());
    body();
  }

  /// A local that holds the value.
  mlir::Value scalar(mlir::Value value) {
    mlir::Value local = kernel::LocalOp::create(b, mlir::MemRefType::get({}, value.getType()));
    kernel::StoreOp::create(b, value, local, integer(0));
    return local;
  }

  mlir::Value integer(int64_t value) {
    return mlir::arith::ConstantOp::create(b, b.getI32IntegerAttr(static_cast<int32_t>(value)));
  }
  mlir::Value apply(evo::Fn fn, mlir::ValueRange inputs) {
    return kernel::ApplyOp::create(b, evo::resultTypeOf(fn, inputs.getTypes()), fn, inputs);
  }
  mlir::Value load(mlir::Value buffer, mlir::Value index) {
    return kernel::LoadOp::create(b, elementTypeOf(buffer), buffer, index, mlir::Value(),
                                  /*own_row=*/true);
  }

  mlir::ImplicitLocOpBuilder b;
};

} // namespace evoc::transforms

#endif
