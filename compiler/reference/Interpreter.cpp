#include "compiler/reference/Interpreter.h"

#include "compiler/reference/Elements.h"

#include <llvm/ADT/TypeSwitch.h>

#include <numeric>

using namespace mlir;

namespace evoc::reference {

static int64_t sizeOf(Value value) { return elementCount(shapeOf(value)); }
static int64_t sizeFromAxis(Value value, int64_t axis) {
  return elementCount(shapeOf(value).drop_front(axis));
}

std::vector<Array> Interpreter::operandsOf(Operation *op) const {
  std::vector<Array> operands;
  for (Value operand : op->getOperands())
    operands.push_back(valueOf(operand));
  return operands;
}

std::vector<Array> Interpreter::run(Block &block, std::vector<Array> arguments) {
  for (auto [argument, array] : llvm::zip_equal(block.getArguments(), arguments))
    values[Value(argument).getImpl()] = std::move(array);
  for (Operation &op : block.without_terminator())
    run(&op);
  return operandsOf(block.getTerminator());
}

void Interpreter::run(Operation *op) {
  using namespace evo;
  if (auto track = dyn_cast<TrackOp>(op)) {
    tracks[track.getNumber()] = toTensor(valueOf(track.getValue()), track.getValue().getType());
    return;
  }
  if (auto check = dyn_cast<CheckOp>(op)) {
    if (llvm::any_of(valueOf(check.getCondition()), [](Element each) { return each.isTrue(); }))
      haltedBy = std::min(check.getNumber(), haltedBy.value_or(UINT32_MAX));
    return;
  }
  Array result =
      llvm::TypeSwitch<Operation *, Array>(op)
          .Case<ConstantOp, IotaOp, RandomOp, ApplyOp, ReduceOp, TopKOp, ViewOp, ConcatOp, GatherOp,
                EvaluateOp>([&](auto typed) { return compute(typed); })
          .Case<MutateOp, CrossoverOp, SelectOp>(
              [&](auto role) { return run(role.getBody().front(), operandsOf(op)).front(); })
          .Case([&](ParamOp param) { return params.at(param.getNumber()); })
          .Case([&](SeedOp) { return Array{{seed}}; })
          .Case([&](GenerationOp) { return Array{Element::of(generation)}; })
          .Case([&](ReshapeOp reshape) { return valueOf(reshape.getSource()); });
  values[Value(op->getResult(0)).getImpl()] = std::move(result);
}

Array Interpreter::compute(evo::ConstantOp op) {
  return toArray(cast<DenseElementsAttr>(op.getValue()));
}

Array Interpreter::compute(evo::IotaOp op) {
  int64_t extent = shapeOf(op)[op.getAxis()], inner = sizeFromAxis(op, op.getAxis() + 1);
  Array result(sizeOf(op));
  for (auto [index, element] : llvm::enumerate(result))
    element = Element::of(static_cast<int32_t>(index / inner % extent));
  return result;
}

Array Interpreter::compute(evo::RandomOp op) {
  ArrayRef<int64_t> shape = shapeOf(op).drop_front(rankOf(op.getKey()));
  int64_t columns = shape.empty() ? 1 : shape.back(), rows = elementCount(shape) / columns;
  Array result(sizeOf(op));
  Element *next = result.data();
  for (Element key : valueOf(op.getKey()))
    for (int64_t row = 0; row < rows; ++row, next += columns)
      draw(op.getDistribution(), key.bits, valueOf(op.getGeneration())[0].word(), op.getSite(), row,
           {next, next + columns});
  return result;
}

Array Interpreter::compute(evo::ApplyOp op) {
  auto inputs = llvm::map_to_vector(op.getInputs(), [&](Value input) { return &valueOf(input); });
  bool onReals = elementTypeOf(op.getInputs().front()).isF32();
  evo::Fn fn = op.getFn();
  SmallVector<Element, 4> arguments(inputs.size());
  Array result(sizeOf(op));
  for (size_t index = 0; index < result.size(); ++index) {
    for (size_t k = 0; k < inputs.size(); ++k)
      arguments[k] = (*inputs[k])[inputs[k]->size() == 1 ? 0 : index];
    result[index] = apply(fn, onReals, arguments);
  }
  return result;
}

Array Interpreter::compute(evo::ReduceOp op) {
  const Array &source = valueOf(op.getSource());
  int64_t extent = shapeOf(op.getSource())[op.getAxis()];
  int64_t inner = sizeFromAxis(op.getSource(), op.getAxis() + 1);
  Array result(sizeOf(op)), line(extent);
  for (auto [index, element] : llvm::enumerate(result)) {
    for (int64_t k = 0; k < extent; ++k)
      line[k] = source[(index / inner * extent + k) * inner + index % inner];
    element = reduce(op.getKind(), elementTypeOf(op).isF32(), line);
  }
  return result;
}

Array Interpreter::compute(evo::TopKOp op) {
  const Array &scores = valueOf(op.getScores());
  bool onReals = elementTypeOf(op.getScores()).isF32(), largest = op.getLargest();
  Array order(scores.size());
  for (auto [index, element] : llvm::enumerate(order))
    element.bits = index;
  llvm::stable_sort(order, [&](Element a, Element b) {
    return ranksBefore(scores[a.bits], scores[b.bits], onReals, largest);
  });
  order.resize(sizeOf(op));
  return order;
}

Array Interpreter::compute(evo::ViewOp op) {
  const Array &source = valueOf(op.getSource());
  ArrayRef<int64_t> shape = shapeOf(op);
  // In the source: where the result starts, and how far a step along each of its axes moves.
  int64_t start = 0;
  Shape steps(shape.size(), 0);
  for (auto [from, axis, offset, stride] :
       llvm::enumerate(op.getAxes(), op.getOffsets(), op.getStrides())) {
    int64_t unit = sizeFromAxis(op.getSource(), from + 1);
    start += offset * unit;
    if (axis >= 0)
      steps[axis] += stride * unit;
  }
  Array result(sizeOf(op));
  for (auto [index, element] : llvm::enumerate(result)) {
    int64_t at = start, rest = index;
    for (size_t axis = shape.size(); axis-- > 0; rest /= shape[axis])
      at += rest % shape[axis] * steps[axis];
    element = source[at];
  }
  return result;
}

Array Interpreter::compute(evo::ConcatOp op) {
  Array result;
  for (int64_t outer = 0; outer < elementCount(shapeOf(op).take_front(op.getAxis())); ++outer) {
    for (Value piece : op.getPieces()) {
      int64_t run = sizeFromAxis(piece, op.getAxis());
      llvm::append_range(result, ArrayRef(valueOf(piece)).slice(outer * run, run));
    }
  }
  return result;
}

Array Interpreter::compute(evo::GatherOp op) {
  ArrayRef<Element> source = valueOf(op.getSource());
  int64_t run = sizeFromAxis(op.getSource(), op.getIndices().size());
  Array result;
  for (int64_t position = 0; position < sizeOf(op.getIndices().front()); ++position) {
    int64_t at = 0;
    for (auto [index, extent] : llvm::zip(op.getIndices(), shapeOf(op.getSource())))
      at = at * extent + valueOf(index)[position].integer();
    llvm::append_range(result, source.slice(at * run, run));
  }
  return result;
}

Array Interpreter::compute(evo::EvaluateOp op) {
  Value population = op.getInputs().front();
  ArrayRef<Element> rows = valueOf(population);
  int64_t genes = sizeFromAxis(population, 1);
  Array result;
  for (int32_t row = 0; row < shapeOf(population)[0]; ++row) {
    std::vector<Array> arguments{rows.slice(row * genes, genes).vec(), {Element::of(row)}};
    std::vector<Array> yielded = run(op.getBody().front(), std::move(arguments));
    llvm::append_range(result, yielded.front());
  }
  return result;
}

} // namespace evoc::reference
