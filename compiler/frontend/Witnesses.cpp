#include "compiler/frontend/Witnesses.h"

#include <llvm/ADT/SetVector.h>

using namespace mlir;
using evoc::evo::Fn;
using evoc::evo::Reduction;

namespace evoc::frontend {

/// Its op, if that applies one of the functions.
static evo::ApplyOp applying(Value value, ArrayRef<Fn> functions) {
  auto op = value.getDefiningOp<evo::ApplyOp>();
  return op && llvm::is_contained(functions, op.getFn()) ? op : nullptr;
}

/// The bools under the least or the greatest of them, as `all` and `any` take it.
static Value boolsUnder(Value extreme, Reduction kind) {
  auto reduction = extreme.getDefiningOp<evo::ReduceOp>();
  if (!reduction || reduction.getKind() != kind)
    return {};
  Value source = reduction.getSource();
  if (auto flat = source.getDefiningOp<evo::ReshapeOp>())
    source = flat.getSource();
  evo::ApplyOp number = applying(source, Fn::Convert);
  return number && elementTypeOf(number.getOperand(0)).isInteger(1) ? number.getOperand(0)
                                                                    : Value();
}

/// `any(a)` and `not all(a)` hold by some element.
static Value elementsOf(evo::GraphBuilder graph, Value fault) {
  evo::ApplyOp negation = applying(fault, Fn::Not);
  evo::ApplyOp test = applying(negation ? negation.getOperand(0) : fault, Fn::Equal);
  Value flags = test && rankOf(fault) == 0
                    ? boolsUnder(test.getOperand(0), negation ? Reduction::Min : Reduction::Max)
                    : Value();
  return !flags ? fault : negation ? graph.apply(Fn::Not, flags) : flags;
}

static SmallVector<Value> findFirst(evo::GraphBuilder graph, Value flags) {
  SmallVector<Value> indices;
  while (rankOf(flags) > 0) {
    const int64_t extent = shapeOf(flags)[0];
    Value found = graph.apply(
        Fn::Where, {flags, graph.iota(shapeOf(flags), 0), graph.intConstant(extent - 1)});
    indices.push_back(
        graph.reduce(Reduction::Min, graph.reshape(found, {elementCount(shapeOf(flags))}), 0));
    flags = graph.gather(flags, indices.back());
  }
  return indices;
}

/// What the user has written for it on that line, or for what it was converted or spread from.
static std::string labelOf(const Context &context, Span check, Value value) {
  if (const Span written = context.spellings.lookup(value);
      written.file == check.file && (check.contains(written) || written.line() == check.line()))
    return fmt::format("`{}`", written.text());
  auto view = value.getDefiningOp<evo::ViewOp>();
  const bool isSpread =
      view && elementCount(shapeOf(view)) >= elementCount(shapeOf(view.getSource()));
  return isSpread || applying(value, Fn::Convert)
             ? labelOf(context, check, value.getDefiningOp()->getOperand(0))
             : "";
}

static llvm::SetVector<Value> comparedIn(Value flags) {
  llvm::SetVector<Value> conditions, compared;
  conditions.insert(flags);
  for (size_t next = 0; next < conditions.size(); ++next) {
    if (evo::ApplyOp logic = applying(conditions[next], {Fn::And, Fn::Or, Fn::Not}))
      conditions.insert_range(logic.getInputs());
    else if (evo::ApplyOp test =
                 applying(conditions[next], {Fn::Less, Fn::LessEqual, Fn::Equal, Fn::NotEqual}))
      compared.insert_range(test.getInputs());
  }
  return compared;
}

Witness findWitness(Context &context, Span span, Value fault) {
  evo::GraphBuilder graph = context.at(span);
  const Span check = context.userSpan(span);
  Value flags = elementsOf(graph, fault);
  const SmallVector<Value> indices = findFirst(graph, flags);
  Witness witness;
  if (!indices.empty())
    witness.position = graph.concat(
        llvm::map_to_vector(indices, [&](Value index) { return graph.reshape(index, {1}); }), 0);

  std::vector<std::pair<std::string, Value>> unnamed;
  for (Value value : comparedIn(flags)) {
    if (boolsUnder(value, Reduction::Min) || boolsUnder(value, Reduction::Max))
      continue;
    // `isfinite` compares the size.
    if (evo::ApplyOp size = applying(value, Fn::Abs);
        size && labelOf(context, check, value).empty())
      value = size.getOperand(0);
    const std::string label = labelOf(context, check, value);
    if ((label.empty() && context.constants.isConstant(value)) ||
        llvm::is_contained(llvm::make_first_range(witness.values), label))
      continue;
    Value element = rankOf(value) > 0 ? graph.gather(value, indices) : value;
    (label.empty() ? unnamed : witness.values)
        .emplace_back(label.empty() ? "the value" : label, element);
  }
  llvm::append_range(witness.values, unnamed);
  return witness;
}

} // namespace evoc::frontend
