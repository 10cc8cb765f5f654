// The evo dialect's verifiers.
#include "dialects/evo/EvoOps.h"

#include <dialects/evo/EvoDialect.cpp.inc>
#include <dialects/evo/EvoEnums.cpp.inc>
#include <dialects/evo/EvoInterfaces.cpp.inc>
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

Operation *rebuild(Operation *op, ValueRange operands, TypeRange results) {
  OperationState state(op->getLoc(), op->getName(), operands, results, op->getAttrs());
  state.addRegion()->takeBody(op->getRegion(0));
  return OpBuilder(op).create(state);
}

static LogicalResult verifyBody(Operation *op) {
  return verifyRegion(op, op->getRegion(0), op->getOperandTypes(), op->getResultTypes());
}

LogicalResult ForOp::verifyRegions() {
  return verifyRegion(*this, getBody(), getOperands().drop_front().getTypes(), getResultTypes());
}

LogicalResult WhileOp::verifyRegions() {
  if (getInitial().empty() || rankOf(getInitial()[0]) != 0 ||
      !elementTypeOf(getInitial()[0]).isInteger(1))
    return emitOpError("must carry its condition first");
  return verifyBody(*this);
}

LogicalResult IfOp::verifyRegions() {
  return verifyRegion(*this, getBody(), getInitial().getTypes(), getResultTypes());
}

LogicalResult CompositeOp::verifyRegions() { return verifyBody(*this); }

static LogicalResult verifyRows(Operation *op, int64_t rows) {
  SmallVector<Type> taken{RankedTensorType::get({}, IntegerType::get(op->getContext(), 32))}, given;
  for (auto [values, types] : {std::pair(ValueRange(op->getOperands()), &taken),
                               std::pair(ValueRange(op->getResults()), &given)}) {
    for (Value value : values) {
      if (rankOf(value) == 0 || shapeOf(value)[0] != rows)
        return op->emitOpError("needs one row of each input and result for each of its rows");
      types->push_back(RankedTensorType::get(shapeOf(value).drop_front(), elementTypeOf(value)));
    }
  }
  return verifyRegion(op, op->getRegion(0), taken, given);
}

LogicalResult MapOp::verifyRegions() { return verifyRows(*this, getRows()); }

LogicalResult MutateOp::verifyRegions() {
  if (!llvm::equal(getInputs().take_front(getNumResults()).getTypes(), getResultTypes()))
    return emitOpError("must keep the type of its first input");
  return verifyBody(*this);
}

LogicalResult CrossoverOp::verifyRegions() {
  if (getInputs().size() < getNumResults())
    return emitOpError("needs parents");
  for (auto [parents, children] : llvm::zip(getInputs(), getResults())) {
    int64_t rowAxes = rankOf(parents) > 1 || getNumResults() > 1 ? 1 : 0;
    if (rankOf(parents) != rankOf(children) || elementTypeOf(parents) != elementTypeOf(children) ||
        !llvm::equal(llvm::drop_begin(shapeOf(parents), std::min(rowAxes, rankOf(parents))),
                     llvm::drop_begin(shapeOf(children), std::min(rowAxes, rankOf(parents)))))
      return emitOpError("must keep the genomes of its first input");
  }
  return verifyBody(*this);
}

LogicalResult SelectOp::verifyRegions() {
  if (getNumResults() != 1 || !elementTypeOf(getResult(0)).isInteger(32))
    return emitOpError("must give row indices");
  return verifyBody(*this);
}

LogicalResult EvaluateOp::verifyRegions() {
  if (getInputs().empty() || rankOf(getInputs().front()) == 0)
    return emitOpError("takes one population, or the fields of one");
  return verifyRows(*this, shapeOf(getInputs().front())[0]);
}

LogicalResult IotaOp::verify() { return verifyAxis(*this, getAxis(), getResult()); }

LogicalResult RandomOp::verify() {
  ArrayRef<int64_t> shape = shapeOf(getResult());
  if (shape.take_front(rankOf(getKey())) != shapeOf(getKey()))
    return emitOpError("needs a key whose shape is a prefix of the result's");
  if (!isSignature(getDistribution(), getType().getElementType()))
    return emitOpError("has the wrong type for its distribution");
  return success();
}

LogicalResult ApplyOp::verify() {
  SmallVector<Type> elements;
  for (Value input : getInputs()) {
    if (rankOf(input) != 0 && shapeOf(input) != shapeOf(getResult()))
      return emitOpError("needs inputs that are scalars or have the result's shape");
    elements.push_back(elementTypeOf(input));
  }
  if (!isSignature(getFn(), elements, getType().getElementType()))
    return emitOpError("cannot apply ") << stringifyFn(getFn()) << " to (" << elements
                                        << ") to give " << getType().getElementType();
  return success();
}

LogicalResult ReduceOp::verify() {
  if (getKind() == Reduction::Dot)
    return emitOpError("takes one source; use evo.dot");
  if (failed(verifyAxis(*this, getAxis(), getSource())))
    return failure();
  Shape shape(shapeOf(getSource()));
  shape.erase(shape.begin() + getAxis());
  return verifyResult(*this, shape, elementTypeOf(getSource()));
}

bool ScatterOp::isUnmasked() {
  auto mask = getMask().getDefiningOp<ConstantOp>();
  return mask && rankOf(mask) == 0 && mask.getValue().getSplatValue<bool>();
}

LogicalResult MaterializeOp::verify() {
  if (getLive() && (rankOf(getLive()) != 1 || shapeOf(getLive()) != shapeOf(*this).take_front()))
    return emitOpError("needs a bool for each row");
  return success();
}

LogicalResult ScanOp::verify() {
  return rankOf(getSource()) < 2 ? emitOpError("takes rows") : success();
}

LogicalResult SortOp::verify() {
  if (rankOf(getSource()) != 1 || getWanted() < 1 || getWanted() > shapeOf(getSource())[0])
    return emitOpError("takes a vector, and wants from one to all of its places");
  return success();
}

LogicalResult DotOp::verify() {
  ArrayRef<int64_t> left = shapeOf(getLeft()), right = shapeOf(getRight());
  if (left.size() < 2 || right.size() < 2 || left.back() != right.end()[-2] ||
      elementTypeOf(getLeft()) != elementTypeOf(getRight()))
    return emitOpError("needs matrices of one type whose inner axes match");
  ArrayRef<int64_t> batch = (left.size() > right.size() ? left : right).drop_back(2);
  for (ArrayRef<int64_t> own : {left.drop_back(2), right.drop_back(2)})
    if (own != batch.take_back(own.size()))
      return emitOpError("needs leading axes that match");
  return verifyResult(*this, joinShapes(batch, {left.end()[-2], right.back()}),
                      elementTypeOf(getLeft()));
}

LogicalResult verifyOutsideMap(Operation *op) {
  return isInsideMap(op) ? op->emitOpError("cannot stand inside a map") : success();
}

StringRef TopKOp::getBuiltinName() { return "topk"; }

StringRef TopKOp::getKernelName() {
  return elementTypeOf(getScores()).isInteger(64) ? "wide_topk" : "topk";
}

SmallVector<int64_t> TopKOp::getKernelParameters() {
  if (elementTypeOf(getScores()).isInteger(64))
    return {shapeOf(getScores())[0], shapeOf(getResult())[0]};
  return {shapeOf(getScores())[0], shapeOf(getResult())[0], isFloat(elementTypeOf(getScores())),
          getLargest()};
}

LogicalResult TopKOp::verify() {
  if (rankOf(getScores()) != 1 || rankOf(getResult()) != 1)
    return emitOpError("takes a vector and gives a vector");
  int64_t k = shapeOf(getResult())[0];
  if (k < 1 || k > shapeOf(getScores())[0])
    return emitOpError("needs 1 <= k <= the number of scores");
  if (getLargest() && elementTypeOf(getScores()).isInteger(64))
    return emitOpError("takes only the smallest of i64");
  return success();
}

StringRef FrontsOp::getBuiltinName() { return "pareto_rank"; }

StringRef FrontsOp::getKernelName() { return "fronts"; }

SmallVector<int64_t> FrontsOp::getKernelParameters() {
  return {shapeOf(getKeys())[1], shapeOf(getKeys())[0], getEnough()};
}

LogicalResult FrontsOp::verify() {
  if (rankOf(getKeys()) != 2 || shapeOf(getOrder()) != shapeOf(getKeys()).drop_front() ||
      getType() != getOrder().getType())
    return emitOpError("takes [m, n] and [n], and gives [n]");
  if (getEnough() < 1 || getEnough() > shapeOf(getOrder())[0])
    return emitOpError("needs 1 <= enough <= the number of points");
  return success();
}

LogicalResult ExternOp::verify() {
  const int64_t rows = getRows();
  if (rows < 1 || elementCount(shapeOf(getSource())) % rows != 0 ||
      elementCount(shapeOf(getResult())) % rows != 0)
    return emitOpError("needs whole rows in its source and its result");
  if (Value active = getActive();
      active && shapeOf(active) != ArrayRef(elementTypeOf(active).isInteger(1) ? rows : int64_t{1}))
    return emitOpError("needs a bool for each row, or one count");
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

/// That `picked` has the type of `source[indices]`.
static LogicalResult verifyIndexing(Operation *op, Value source, ValueRange indices, Value picked) {
  if (indices.empty() || indices.size() > shapeOf(source).size())
    return op->emitOpError("needs at least one index, and at most one for each axis");
  if (!llvm::all_equal(indices.getTypes()))
    return op->emitOpError("needs indices of one shape");
  auto expected = RankedTensorType::get(
      joinShapes(shapeOf(indices.front()), shapeOf(source).drop_front(indices.size())),
      elementTypeOf(source));
  if (picked.getType() != expected)
    return op->emitOpError("indexes ") << expected;
  return success();
}

LogicalResult GatherOp::verify() {
  return verifyIndexing(*this, getSource(), getIndices(), getResult());
}

LogicalResult ScatterOp::verify() {
  if (failed(verifyIndexing(*this, getBase(), getIndices(), getUpdates())))
    return failure();
  if (rankOf(getMask()) > 0 && shapeOf(getMask()) != shapeOf(getIndices().front()))
    return emitOpError("needs a mask that is a scalar or has the shape of the indices");
  Type element = getType().getElementType();
  if (getKind() != Update::Set && !resultTypeOf(Fn::Add, {element, element}))
    return emitOpError("can combine only numbers");
  return success();
}

} // namespace evoc::evo
