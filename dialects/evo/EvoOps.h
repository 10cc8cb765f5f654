// The evo dialect's ops, and helpers for the tensors that they work on.
#ifndef EVOC_DIALECTS_EVO_EVOOPS_H
#define EVOC_DIALECTS_EVO_EVOOPS_H

#include "dialects/evo/EvoInterfaces.h"
#include "dialects/evo/Functions.h"

#include <mlir/Bytecode/BytecodeOpInterface.h>
#include <mlir/IR/Builders.h>
#include <mlir/IR/BuiltinTypes.h>
#include <mlir/IR/Dialect.h>
#include <mlir/IR/OpImplementation.h>
#include <mlir/Interfaces/LoopLikeInterface.h>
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

/// Along one axis of a tensor that a program can name, or that reaches memory.
constexpr int64_t longestAxis = 2'000'000'000;

/// f16 and bf16, which are only moved and converted.
inline bool isStorage(mlir::Type element) { return element.isF16() || element.isBF16(); }

inline bool isFloat(mlir::Type element) { return element.isF32() || element.isF64(); }

/// Of an op with one region of one block.
inline mlir::Block &bodyOf(mlir::Operation *op) { return op->getRegion(0).front(); }

namespace evo {

/// An evo.for, an evo.while or an evo.if.
using CarryingOp = mlir::LoopLikeOpInterface;

inline bool isComposite(mlir::Operation *op, llvm::StringRef name) {
  auto composite = llvm::dyn_cast<CompositeOp>(op);
  return composite && composite.getName() == name;
}

/// Whether `op` is part of the work for one row.
inline bool isInsideMap(mlir::Operation *op) {
  return op->getParentOfType<MapOp>() || op->getParentOfType<EvaluateOp>();
}

/// Whether `root` or an op inside it passes the test.
inline bool holds(mlir::Operation *root, llvm::function_ref<bool(mlir::Operation *)> test) {
  auto stopAt = [&](mlir::Operation *op) {
    return test(op) ? mlir::WalkResult::interrupt() : mlir::WalkResult::advance();
  };
  return root->walk(stopAt).wasInterrupted();
}
template <class... Ops> bool holds(mlir::Operation *root) {
  return holds(root, llvm::IsaPred<Ops...>);
}

/// Puts a copy of `op` with other operands and result types in its place, and moves the region
/// over. `op` is left for the caller to erase.
mlir::Operation *rebuild(mlir::Operation *op, mlir::ValueRange operands, mlir::TypeRange results);

inline bool isSignature(Distribution distribution, mlir::Type result) {
  return distribution == Distribution::Bits ? result.isInteger(64) : isFloat(result);
}

} // namespace evo
} // namespace evoc

#endif
