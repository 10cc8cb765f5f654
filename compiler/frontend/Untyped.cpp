#include "compiler/frontend/Untyped.h"

#include "compiler/frontend/Arithmetic.h"

#include <llvm/ADT/SetVector.h>

using namespace mlir;
using evoc::evo::Fn;

namespace evoc::frontend {

bool isUntyped(Context &context, Value tensor) {
  Operation *op = tensor.getDefiningOp();
  const Type element = elementTypeOf(tensor);
  if (!isa_and_nonnull<evo::ConstantOp, evo::ApplyOp, evo::ReduceOp, evo::ScanOp, evo::DotOp,
                       evo::ViewOp, evo::ReshapeOp, evo::ConcatOp, evo::GatherOp>(op) ||
      (element != context.real && !element.isInteger(32) && !element.isInteger(64)))
    return false;
  if (const std::optional<bool> known = context.origins.lookup(tensor).isUntyped)
    return *known;
  const bool isIt = llvm::all_of(op->getOpOperands(), [&](OpOperand &operand) {
    const Type own = elementTypeOf(operand.get());
    // Conditions, indices and the integers in a real are the same in any precision.
    if (own.isInteger(1) || (isa<evo::GatherOp>(op) && operand.getOperandNumber() > 0) ||
        (own.isInteger() && isFloat(element)))
      return context.constants.isConstant(operand.get());
    return own.isInteger() == element.isInteger() && isUntyped(context, operand.get());
  });
  context.origins[tensor].isUntyped = isIt;
  return isIt;
}

Value fixType(Context &context, Value tensor) {
  if (!isUntyped(context, tensor))
    return tensor;
  Operation *op = tensor.getDefiningOp();
  IRMapping operands;
  // A view of a view reads the source directly.
  if (isa<evo::ViewOp, evo::ReshapeOp>(op))
    operands.map(op->getOperand(0), fixType(context, op->getOperand(0)));
  Value copy = context.builder.clone(*op, operands)->getResult(0);
  context.origins[copy].isUntyped = false;
  return copy;
}

/// Of an untyped f32.
static Value computeInF64(Context &context, Span span, Value tensor) {
  const Origin origin = context.origins.lookup(tensor);
  if (origin.inF64)
    return context.reach(span, origin.inF64);
  const Type wide = context.builder.getF64Type();
  Operation *op = tensor.getDefiningOp();
  Value result;
  if (isa<evo::ConstantOp>(op)) {
    evo::GraphBuilder graph = context.at(span);
    result = origin.digits ? graph.constant(origin.digits)
                           : graph.convert(context.reach(span, tensor), wide);
  } else {
    IRMapping operands;
    for (Value operand : op->getOperands())
      operands.map(operand, elementTypeOf(operand).isF32() ? computeInF64(context, span, operand)
                                                           : context.reach(span, operand));
    result = context.builder.clone(*op, operands)->getResult(0);
    result.setType(RankedTensorType::get(shapeOf(tensor), wide));
  }
  return context.origins[tensor].inF64 = result;
}

Value convertTensor(Context &context, Span span, Value tensor, Type element) {
  if (element.isF64() && elementTypeOf(tensor).isF32() && isUntyped(context, tensor))
    return computeInF64(context, span, tensor);
  return context.at(span).convert(tensor, element);
}

static SmallVector<Object> convertAll(Context &context, ArrayRef<Object> operands, Type element) {
  return llvm::map_to_vector(operands, [&](const Object &each) {
    return Object{context.at(each.span).convert(toTensor(context, each, element), element),
                  each.span};
  });
}

static bool isKnownToHold(Context &context, Value flags) {
  const reference::Array *known = context.constants.evaluateIfQuick(flags);
  return known && llvm::any_of(*known, [](reference::Element each) { return each.isTrue(); });
}

/// Whether a draw or a variable goes into a constant, as one does into the result of any loop.
static bool dependsOnVariable(Context &context, Value constant) {
  llvm::SetVector<Value> parts;
  parts.insert(constant);
  for (size_t next = 0; next < parts.size(); ++next) {
    Operation *op = parts[next].getDefiningOp();
    if (context.origins.lookup(parts[next]).isVariable || isa<evo::CarryingOp, evo::RandomOp>(op))
      return true;
    parts.insert_range(op->getOperands());
  }
  return false;
}

/// Large tensors are left out, since their checks would stay in the kernels. Of the library's, only
/// those that may be sizes count.
static bool mustNotWrap(Context &context, Span span, Value tensor) {
  constexpr int64_t mostSizes = 64;
  const bool isUsers = !span.is(SourceFile::Kind::Library);
  if (isUsers && context.isInConst)
    return true;
  return (isUsers || elementCount(shapeOf(tensor)) <= mostSizes) &&
         context.constants.isConstant(tensor) &&
         ((isUsers && rankOf(tensor) == 0) || context.constants.evaluateIfQuick(tensor)) &&
         !dependsOnVariable(context, tensor);
}

Object applyWithoutWrapping(Context &context, Span span, ArrayRef<Object> operands,
                            Operator apply) {
  Object result = apply(operands);
  const auto *tensor = result.as<Value>();
  if (!tensor || !elementTypeOf(*tensor).isInteger() || elementTypeOf(*tensor).isInteger(1))
    return result;
  const bool isFree = isUntyped(context, *tensor) && context.constants.evaluateIfQuick(*tensor);
  if (!isFree && !mustNotWrap(context, span, *tensor))
    return result;

  // Wrapping moves a result by 2^bits or more, and rounding moves the f64 by far less.
  evo::GraphBuilder graph = context.at(span);
  const Type narrow = context.builder.getI32Type(), wide = context.builder.getI64Type(),
             real = context.builder.getF64Type();
  const unsigned bits = elementTypeOf(*tensor).getIntOrFloatBitWidth();
  Value rounded = *apply(convertAll(context, operands, real)).as<Value>();
  Value error = graph.apply(Fn::Abs, graph.apply(Fn::Sub, {rounded, graph.convert(*tensor, real)}));
  Value wraps = graph.apply(Fn::Less, {graph.number(real, std::ldexp(0.5, bits)), error});
  if (isFree && bits == 32 && isKnownToHold(context, wraps))
    return applyWithoutWrapping(context, span, convertAll(context, operands, wide), apply);
  context.forbid(span, wraps,
                 bits == 32 ? "this number is too large for an int; compute it as a real or an i64"
                            : "this number is too large for an i64; compute it as a real");
  if (!isFree || bits == 32)
    return result;
  Value small = graph.convert(*tensor, narrow);
  if (!isKnownToHold(context, graph.apply(Fn::NotEqual, {graph.convert(small, wide), *tensor})))
    result.content = small;
  return result;
}

} // namespace evoc::frontend
