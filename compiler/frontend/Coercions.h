// Turns objects into what a use needs, or says why they cannot be that.
#ifndef EVOC_COMPILER_FRONTEND_COERCIONS_H
#define EVOC_COMPILER_FRONTEND_COERCIONS_H

#include "compiler/frontend/Context.h"

namespace evoc::frontend {

/// "[64, 32]".
std::string formatShape(llvm::ArrayRef<int64_t> shape);
/// "real", "int" or "bool".
std::string_view formatElement(mlir::Type element);
/// "real[64, 32]", or "real" for a scalar.
std::string formatType(mlir::Type tensor);
/// "a real[64, 32]", "a function".
std::string describe(const Object &object);

/// Refuses a shape with no elements or too many.
void checkShape(Context &context, Span span, llvm::ArrayRef<int64_t> shape);

/// A literal becomes a float if `wanted` is one.
mlir::Value toTensor(Context &context, const Object &object, mlir::Type wanted = {});
/// Only along bool, int, real: never narrows.
mlir::Value widen(Context &context, Span span, mlir::Value tensor, mlir::Type element);
/// The tensors in their widest type, which is no narrower than `least`.
llvm::SmallVector<mlir::Value> toCommonType(Context &context, llvm::ArrayRef<Object> objects,
                                            mlir::Type least);
/// The object as a tensor of exactly this element type, widened if need be. `what` names the use.
mlir::Value toTensorOf(Context &context, const Object &object, mlir::Type element,
                       std::string_view what);

bool isScalarConstant(Context &context, mlir::Value tensor);
int64_t toConstantInt(Context &context, const Object &object, std::string_view what);
bool toConstantBool(Context &context, const Object &object, std::string_view what);
/// From a list, a vector or one number. The sizes are not checked.
Shape toConstantInts(Context &context, const Object &object, std::string_view what);
Shape toShape(Context &context, const Object &object);
/// Counts from the end if negative.
int64_t toAxis(Context &context, const Object &object, int64_t rank);
mlir::Type toElementType(Context &context, const Object &object);

} // namespace evoc::frontend

#endif
