// The evo dialect's verifiers.
#include "dialects/evo/EvoOps.h"

#include <dialects/evo/EvoDialect.cpp.inc>
#include <dialects/evo/EvoEnums.cpp.inc>
#define GET_OP_CLASSES
#include <dialects/evo/EvoOps.cpp.inc>

using namespace mlir;

namespace evoc::evo {

void EvoDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include <dialects/evo/EvoOps.cpp.inc>
      >();
}

static LogicalResult verifyRegion(Operation *op, Region &region, TypeRange taken,
                                  TypeRange yielded) {
  if (!llvm::equal(region.getArgumentTypes(), taken))
    return op->emitOpError("needs a region that takes (") << taken << ")";
  auto yield = dyn_cast<YieldOp>(region.front().getTerminator());
  if (!yield || !llvm::equal(yield.getOperandTypes(), yielded))
    return op->emitOpError("needs a region that yields (") << yielded << ")";
  return success();
}

static LogicalResult verifyResult(Operation *op, ArrayRef<int64_t> shape, Type element) {
  auto expected = RankedTensorType::get(shape, element);
  if (op->getResult(0).getType() != expected)
    return op->emitOpError("must give ") << expected;
  return success();
}

static LogicalResult verifyAxis(Operation *op, uint64_t axis, Value tensor) {
  if (axis >= shapeOf(tensor).size())
    return op->emitOpError("has an axis out of range");
  return success();
}

LoopOp ProgramOp::getLoop() { return cast<LoopOp>(getBody().front().back()); }

LogicalResult ProgramOp::verify() {
  if (getBody().front().empty() || !isa<LoopOp>(getBody().front().back()))
    return emitOpError("must end in an evo.loop");
  return success();
}

LogicalResult LoopOp::verifyRegions() {
  if (getNames().size() != getInitial().size())
    return emitOpError("needs one name for each state");
  TypeRange states = getInitial().getTypes();
  if (failed(verifyRegion(*this, getGeneration(), states, states)))
    return failure();
  return getObserve().empty() ? success() : verifyRegion(*this, getObserve(), states, {});
}

static LogicalResult verifyRoleBody(Operation *op) {
  return verifyRegion(op, op->getRegion(0), op->getOperandTypes(), op->getResultTypes());
}

LogicalResult MutateOp::verifyRegions() {
  if (getInputs().empty() || getInputs().front().getType() != getType())
    return emitOpError("must keep the type of its first input");
  return verifyRoleBody(*this);
}

LogicalResult CrossoverOp::verifyRegions() {
  if (getInputs().empty())
    return emitOpError("needs parents");
  Value parents = getInputs().front();
  int64_t rowAxes = rankOf(parents) > 1 ? 1 : 0;
  if (rankOf(parents) != getType().getRank() ||
      elementTypeOf(parents) != getType().getElementType() ||
      shapeOf(parents).drop_front(rowAxes) != getType().getShape().drop_front(rowAxes))
    return emitOpError("must keep the genomes of its first input");
  return verifyRoleBody(*this);
}

LogicalResult SelectOp::verifyRegions() {
  if (!getType().getElementType().isInteger(32))
    return emitOpError("must give row indices");
  return verifyRoleBody(*this);
}

LogicalResult EvaluateOp::verifyRegions() {
  if (getInputs().size() != 1 || rankOf(getInputs().front()) == 0)
    return emitOpError("takes one population");
  auto population = cast<RankedTensorType>(getInputs().front().getType());
  if (getType().getRank() == 0 || getType().getDimSize(0) != population.getDimSize(0))
    return emitOpError("must give one result for each row");
  auto rowOf = [](RankedTensorType type) -> Type {
    return type.clone(type.getShape().drop_front());
  };
  Type rowNumber = RankedTensorType::get({}, IntegerType::get(getContext(), 32));
  return verifyRegion(*this, getBody(), {rowOf(population), rowNumber}, {rowOf(getType())});
}

LogicalResult IotaOp::verify() { return verifyAxis(*this, getAxis(), getResult()); }

LogicalResult RandomOp::verify() {
  ArrayRef<int64_t> shape = shapeOf(getResult());
  if (shape.take_front(rankOf(getKey())) != shapeOf(getKey()))
    return emitOpError("needs a key whose shape is a prefix of the result's");
  return verifyResult(*this, shape, resultTypeOf(getDistribution(), getContext()));
}

LogicalResult ApplyOp::verify() {
  SmallVector<Type> elements;
  for (Value input : getInputs()) {
    if (rankOf(input) != 0 && shapeOf(input) != shapeOf(getResult()))
      return emitOpError("needs inputs that are scalars or have the result's shape");
    elements.push_back(elementTypeOf(input));
  }
  Type element = resultTypeOf(getFn(), elements);
  if (!element)
    return emitOpError("cannot apply ") << stringifyFn(getFn()) << " to (" << elements << ")";
  return verifyResult(*this, shapeOf(getResult()), element);
}

LogicalResult ReduceOp::verify() {
  if (failed(verifyAxis(*this, getAxis(), getSource())))
    return failure();
  Shape shape(shapeOf(getSource()));
  shape.erase(shape.begin() + getAxis());
  return verifyResult(*this, shape, elementTypeOf(getSource()));
}

LogicalResult TopKOp::verify() {
  if (rankOf(getScores()) != 1 || rankOf(getResult()) != 1)
    return emitOpError("takes a vector and gives a vector");
  int64_t k = shapeOf(getResult())[0];
  if (k < 1 || k > shapeOf(getScores())[0])
    return emitOpError("needs 1 <= k <= the number of scores");
  return success();
}

LogicalResult ViewOp::verify() {
  ArrayRef<int64_t> from = shapeOf(getSource()), to = shapeOf(getResult());
  if (getAxes().size() != from.size() || getOffsets().size() != from.size() ||
      getStrides().size() != from.size())
    return emitOpError("needs an axis, an offset and a stride for each axis of the source");
  for (auto [extent, axis, first, stride] :
       llvm::zip(from, getAxes(), getOffsets(), getStrides())) {
    if (axis < -1 || axis >= rankOf(getResult()))
      return emitOpError("has an axis out of range");
    int64_t last = axis < 0 ? first : first + stride * (to[axis] - 1);
    if (std::min(first, last) < 0 || std::max(first, last) >= extent)
      return emitOpError("reads outside its source");
  }
  return verifyResult(*this, to, elementTypeOf(getSource()));
}

LogicalResult ReshapeOp::verify() {
  if (elementCount(shapeOf(getSource())) != elementCount(shapeOf(getResult())))
    return emitOpError("must keep the number of elements");
  return verifyResult(*this, shapeOf(getResult()), elementTypeOf(getSource()));
}

LogicalResult ConcatOp::verify() {
  if (failed(verifyAxis(*this, getAxis(), getResult())))
    return failure();
  Shape shape(shapeOf(getResult()));
  int64_t total = 0;
  for (Value piece : getPieces()) {
    if (rankOf(piece) == rankOf(getResult()))
      shape[getAxis()] = shapeOf(piece)[getAxis()];
    if (piece.getType() != getType().clone(shape))
      return emitOpError("needs pieces that differ only along the axis");
    total += shape[getAxis()];
  }
  shape[getAxis()] = total;
  return verifyResult(*this, shape, getType().getElementType());
}

LogicalResult GatherOp::verify() {
  if (getIndices().empty() || getIndices().size() > shapeOf(getSource()).size())
    return emitOpError("needs at least one index, and at most one for each axis");
  if (!llvm::all_equal(getIndices().getTypes()))
    return emitOpError("needs indices of one shape");
  Shape shape = joinShapes(shapeOf(getIndices().front()),
                           shapeOf(getSource()).drop_front(getIndices().size()));
  return verifyResult(*this, shape, elementTypeOf(getSource()));
}

} // namespace evoc::evo
