// Turns objects into what a use needs, or says why they cannot be that.
#ifndef EVOC_COMPILER_FRONTEND_COERCIONS_H
#define EVOC_COMPILER_FRONTEND_COERCIONS_H

#include "compiler/frontend/Context.h"

namespace evoc::frontend {

/// "[64, 32]".
std::string formatShape(llvm::ArrayRef<int64_t> shape);
/// "real", "f64", "int" and so on.
std::string_view formatElement(const Context &context, mlir::Type element);
/// "real[64, 32]", or "real" for a scalar.
std::string formatType(const Context &context, mlir::Type tensor);
/// "a real[64, 32]", "a function".
std::string describe(const Context &context, const Object &object);

/// Refuses a shape with no elements or too many.
void checkShape(Context &context, Span span, llvm::ArrayRef<int64_t> shape);

/// A literal takes the type `wanted` if it is of that kind or a lesser one.
mlir::Value toTensor(Context &context, const Object &object, mlir::Type wanted = {});

/// What an operation needs its operands to be, at least. Only `Any` lets a storage type through.
enum class Need { Any, Number, Float };

/// The tensors in their widest type: bool, int, i64, f32, f64.
llvm::SmallVector<mlir::Value> toCommonType(Context &context, llvm::ArrayRef<Object> objects,
                                            Need need);

/// The object as a tensor of exactly this element type, which never narrows it. `what` names the
/// use.
mlir::Value toTensorOf(Context &context, const Object &object, mlir::Type element,
                       std::string_view what, std::string hint = {});

/// Broadcasts a tensor that the user wrote as `object`.
mlir::Value spreadOver(Context &context, const Object &object, mlir::Value tensor,
                       llvm::ArrayRef<int64_t> shape);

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
