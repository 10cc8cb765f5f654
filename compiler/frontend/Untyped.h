// Constants that are made of numbers as written, consts and sizes, and whose type nobody has named.
// Such a real is computed anew in 64 bits beside an f64, and such an integer never wraps.
#ifndef EVOC_COMPILER_FRONTEND_UNTYPED_H
#define EVOC_COMPILER_FRONTEND_UNTYPED_H

#include "compiler/frontend/Context.h"

namespace evoc::frontend {

bool isUntyped(Context &context, mlir::Value tensor);

/// The same value, with its type for good.
mlir::Value fixType(Context &context, mlir::Value tensor);

/// A conversion that gives an untyped real all the digits of an f64.
mlir::Value convertTensor(Context &context, Span span, mlir::Value tensor, mlir::Type element);

using Operator = llvm::function_ref<Object(llvm::ArrayRef<Object>)>;

/// Applies arithmetic that takes integers and floats alike. An untyped integer result is an i64 if
/// no int holds it. It is an error if that wraps too, or any other constant that no variable goes
/// into, or anything in the user's `const`.
Object applyWithoutWrapping(Context &context, Span span, llvm::ArrayRef<Object> operands,
                            Operator apply);

} // namespace evoc::frontend

#endif
