// The evo dialect's ops, and helpers for the tensors that they work on.
#ifndef EVOC_DIALECTS_EVO_EVOOPS_H
#define EVOC_DIALECTS_EVO_EVOOPS_H

#include <mlir/Bytecode/BytecodeOpInterface.h>
#include <mlir/IR/Builders.h>
#include <mlir/IR/BuiltinTypes.h>
#include <mlir/IR/Dialect.h>
#include <mlir/IR/OpImplementation.h>
#include <mlir/Interfaces/SideEffectInterfaces.h>

#include <dialects/evo/EvoDialect.h.inc>
#include <dialects/evo/EvoEnums.h.inc>
#define GET_OP_CLASSES
#include <dialects/evo/EvoOps.h.inc>

namespace evoc {

using Shape = llvm::SmallVector<int64_t, 4>;

/// These take a tensor or a buffer.
inline llvm::ArrayRef<int64_t> shapeOf(mlir::Value value) {
  return llvm::cast<mlir::ShapedType>(value.getType()).getShape();
}
inline int64_t rankOf(mlir::Value value) { return static_cast<int64_t>(shapeOf(value).size()); }
inline mlir::Type elementTypeOf(mlir::Value value) {
  return llvm::cast<mlir::ShapedType>(value.getType()).getElementType();
}
inline int64_t elementCount(llvm::ArrayRef<int64_t> shape) {
  return mlir::ShapedType::getNumElements(shape);
}

inline Shape joinShapes(llvm::ArrayRef<int64_t> leading, llvm::ArrayRef<int64_t> trailing) {
  Shape shape(leading);
  llvm::append_range(shape, trailing);
  return shape;
}

namespace evo {

inline bool isRole(mlir::Operation *op) {
  return llvm::isa<MutateOp, CrossoverOp, SelectOp, EvaluateOp>(op);
}

/// The result type of `fn` on elements of these types, or null if it does not take them.
mlir::Type resultTypeOf(Fn fn, mlir::TypeRange inputs);
mlir::Type resultTypeOf(Distribution distribution, mlir::MLIRContext *context);

} // namespace evo
} // namespace evoc

#endif
