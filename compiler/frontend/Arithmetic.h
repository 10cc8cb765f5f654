// Operators and other elementwise work: promotion, broadcasting and the checks that go with them.
#ifndef EVOC_COMPILER_FRONTEND_ARITHMETIC_H
#define EVOC_COMPILER_FRONTEND_ARITHMETIC_H

#include "compiler/frontend/Coercions.h"

namespace evoc::frontend {

/// The shape that the tensors broadcast to. `objects` are what the user wrote for them.
Shape broadcastShape(Context &context, Span span, llvm::ArrayRef<Object> objects,
                     llvm::ArrayRef<mlir::Value> tensors);

/// Broadcasts tensors that already have the types that `fn` takes, and applies it.
mlir::Value applyBroadcast(Context &context, Span span, evo::Fn fn, llvm::ArrayRef<Object> objects,
                           llvm::SmallVector<mlir::Value> tensors);

/// Applies `fn` to integers if all are integers or bools and it takes those, and otherwise to
/// floats.
mlir::Value applyToNumbers(Context &context, Span span, evo::Fn fn, llvm::ArrayRef<Object> objects);

Object applyUnary(Context &context, Span symbol, const Object &operand);
mlir::Value applyBinary(Context &context, Span symbol, const Object &left, const Object &right);

/// What calling a type's name does. Unlike assignment, it may narrow.
mlir::Value convert(Context &context, Span span, const Object &object, mlir::Type element);

/// `where`. The condition of two records runs along the leading axes of each field.
Object choose(Context &context, Span span, const Object &condition, const Object &a,
              const Object &b);

} // namespace evoc::frontend

#endif
