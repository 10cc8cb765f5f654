#include "compiler/reference/Constants.h"

using namespace mlir;

namespace evoc::reference {

/// The op's operands, and the values from outside that its regions use.
static SmallVector<Value> inputsOf(Operation *op) {
  SmallVector<Value> inputs;
  op->walk([&](Operation *inner) {
    for (Value operand : inner->getOperands())
      if (!op->isAncestor(operand.getParentRegion()->getParentOp()))
        inputs.push_back(operand);
  });
  return inputs;
}

std::optional<int64_t> Constants::peakElements(Value value) {
  if (auto known = peaks.find(value); known != peaks.end())
    return known->second;
  Operation *op = value.getDefiningOp();
  if (!op || isa<evo::ParamOp, evo::SeedOp, evo::GenerationOp>(op))
    return std::nullopt;

  int64_t peak = 0;
  op->walk([&](Operation *inner) {
    for (Value result : inner->getResults())
      peak = std::max(peak, elementCount(shapeOf(result)));
  });
  for (Value input : inputsOf(op)) {
    std::optional<int64_t> inputPeak = peakElements(input);
    if (!inputPeak)
      return peaks[value] = std::nullopt;
    peak = std::max(peak, *inputPeak);
  }
  return peaks[value] = peak;
}

void Constants::compute(Value value) {
  if (interpreter.knows(value))
    return;
  for (Value input : inputsOf(value.getDefiningOp()))
    compute(input);
  interpreter.run(value.getDefiningOp());
}

const Array *Constants::evaluate(Value value) {
  std::optional<int64_t> peak = peakElements(value);
  if (!peak || *peak > maxElements)
    return nullptr;
  compute(value);
  return &interpreter.valueOf(value);
}

} // namespace evoc::reference
