// Lanes take a product along its result's rows; or along its column, if it has only one. This
// stores a copy of a matrix that they would read across its own rows, if it is read often enough,
// as by many rows or by the passes of a loop. It also stores an operand that would otherwise be
// computed element by element among the products, and points whose distances are summed.
// Needs what is invariant hoisted, and counted loops still there. Guarantees that a copy is made
// where its matrix is, so that one of a matrix that never changes is made once.
#include "compiler/costs/GraphCosts.h"
#include "compiler/transforms/Passes.h"
#include "dialects/evo/GraphBuilder.h"
#include "dialects/evo/Origin.h"

#include <mlir/IR/IRMapping.h>

using namespace mlir;

namespace evoc::transforms {

#define GEN_PASS_DEF_PACKOPERANDSPASS
#include <compiler/transforms/Passes.h.inc>

/// The value that a view reads, or that all the pieces of a concat are views of; or null.
static Value sourceOf(Operation *op) {
  if (auto view = dyn_cast_or_null<evo::ViewOp>(op))
    return view.getAxes().empty() ? Value() : view.getSource();
  if (!isa_and_nonnull<evo::ConcatOp>(op))
    return {};
  auto sources = llvm::map_to_vector(
      op->getOperands(), [](Value piece) { return sourceOf(piece.getDefiningOp<evo::ViewOp>()); });
  return llvm::all_equal(sources) ? sources.front() : Value();
}

static bool hasContiguousRows(Operation *op) {
  if (auto concat = dyn_cast<evo::ConcatOp>(op))
    return static_cast<int64_t>(concat.getAxis()) != rankOf(concat) - 1;
  auto view = cast<evo::ViewOp>(op);
  return view.getAxes().back() == rankOf(view) - 1 && view.getStrides().back() == 1;
}

static void storeTransposedLeft(evo::DotOp dot) {
  constexpr int64_t leastColumns = 64, mostElements = 1 << 20;
  auto view = dot.getLeft().getDefiningOp<evo::ViewOp>();
  if (!view || !sourceOf(view) || view.getAxes().back() == rankOf(view) - 1 ||
      shapeOf(dot).back() < leastColumns)
    return;
  Value source = view.getSource();
  if (!isa_and_nonnull<evo::ApplyOp, evo::GatherOp>(source.getDefiningOp()) ||
      elementCount(shapeOf(source)) > mostElements)
    return;
  OpBuilder builder(dot.getContext());
  builder.setInsertionPointAfterValue(source);
  Value stored = evo::GraphBuilder(builder, source.getLoc()).materialize(source);
  source.replaceAllUsesExcept(stored, stored.getDefiningOp());
}

/// Whether much work goes into the value, that nothing else has a share in.
static bool isMadeForOneUse(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op || !value.hasOneUse() || rankOf(value) == 0)
    return false;
  if (isa<evo::ApplyOp, evo::DotOp, evo::ReduceOp, evo::RandomOp>(op) &&
      costs::workPerElement(op) > costs::storeAndLoadWork)
    return true;
  return (isa<evo::ApplyOp>(op) || op->hasTrait<evo::Rearranges>()) &&
         llvm::any_of(op->getOperands(), isMadeForOneUse);
}

/// A product of two vectors takes its elements in turn, so lanes could not compute them inside it.
static void storeVectors(evo::DotOp dot) {
  constexpr int64_t longestInKernel = 1024;
  const int64_t length = shapeOf(dot.getLeft()).back();
  if (elementCount(shapeOf(dot).take_back(2)) > 1 || length < costs::wideRow ||
      length > longestInKernel)
    return;
  for (OpOperand &operand : dot->getOpOperands()) {
    OpOperand *vector = &operand;
    if (auto view = operand.get().getDefiningOp<evo::ViewOp>();
        view && view->hasOneUse() &&
        elementCount(shapeOf(view)) >= elementCount(shapeOf(view.getSource())))
      vector = &view.getSourceMutable();
    if (Value value = vector->get(); isMadeForOneUse(value)) {
      OpBuilder builder(dot.getContext());
      builder.setInsertionPointAfterValue(value);
      vector->set(evo::GraphBuilder(builder, value.getLoc()).materialize(value));
    }
  }
}

/// `source` is what the copy of `operand` would be made from.
static bool isWorthPacking(evo::DotOp dot, Value operand, Value source) {
  constexpr int64_t leastReuse = 8;
  const int64_t elements = elementCount(shapeOf(operand));
  // Such a row is copied for each lane, and lanes across rows suit any layout.
  Operation *whole = source.getDefiningOp();
  while (isa_and_nonnull<evo::ViewOp, evo::ReshapeOp>(whole))
    whole = whole->getOperand(0).getDefiningOp();
  if (whole && whole->getBlock() != dot->getBlock() && costs::isSmallRowOfMap(whole))
    return false;
  const double reads = static_cast<double>(elementCount(shapeOf(dot))) *
                       shapeOf(dot.getLeft()).back() *
                       costs::runsPerPass(dot, source.getParentBlock());
  return reads >= leastReuse * elements && elements <= elementCount(shapeOf(source));
}

static Value storeCopy(OpBuilder &builder, Value copy, Value source) {
  Location place = copy.getLoc();
  if (StringRef name = evo::variableNameOf(source.getLoc()); !name.empty())
    place = evo::withVariableName(place, name.str() + ":packed");
  return evo::GraphBuilder(builder, place).materialize(copy);
}

/// The same matrices, read from a copy that has each of their columns in one piece.
static Value storeByColumns(OpBuilder &builder, Location place, Value matrices, Value source) {
  const int64_t last = rankOf(matrices) - 1;
  evo::GraphBuilder graph(builder, place);
  return graph.moveAxis(storeCopy(builder, graph.moveAxis(matrices, last, last - 1), source), last,
                        last - 1);
}

/// The view with length 1 along the axes before its last two that only repeat it.
static Value withoutRepeats(evo::ViewOp view) {
  evo::ViewMap map = evo::ViewMap::of(view);
  for (int64_t axis = 0; axis + 2 < rankOf(view); ++axis)
    if (!llvm::is_contained(map.axes, axis))
      map.shape[axis] = 1;
  OpBuilder builder(view);
  return evo::ViewOp::create(builder, view.getLoc(),
                             RankedTensorType::get(map.shape, elementTypeOf(view)),
                             view.getSource(), map.axes, map.offsets, map.strides);
}

static void packRight(evo::DotOp dot) {
  Value right = dot.getRight(), source = sourceOf(right.getDefiningOp());
  if (auto view = right.getDefiningOp<evo::ViewOp>())
    right = withoutRepeats(view);
  if (!source || hasContiguousRows(right.getDefiningOp()) || !isWorthPacking(dot, right, source))
    return;
  OpBuilder builder(dot.getContext());
  builder.setInsertionPointAfterValue(source);
  IRMapping pieces;
  if (auto concat = right.getDefiningOp<evo::ConcatOp>())
    for (Value piece : concat.getPieces())
      builder.clone(*piece.getDefiningOp(), pieces);
  Value copy =
      storeCopy(builder, builder.clone(*right.getDefiningOp(), pieces)->getResult(0), source);
  dot.getRightMutable().assign(evo::GraphBuilder(builder, evo::withoutVariableName(dot.getLoc()))
                                   .broadcast(copy, shapeOf(dot.getRight())));
}

static void packLeftByColumns(evo::DotOp dot) {
  Value left = dot.getLeft(), source = left;
  const int64_t last = rankOf(left) - 1;
  auto view = left.getDefiningOp<evo::ViewOp>();
  if (view)
    source = view.getSource();
  const bool hasContiguousColumns =
      view &&
      (rankOf(source) == 0 || (view.getAxes().back() == last - 1 && view.getStrides().back() == 1));
  if (shapeOf(left)[last - 1] == 1 || shapeOf(left)[last] == 1 || hasContiguousColumns ||
      !isWorthPacking(dot, left, source))
    return;
  OpBuilder builder(dot.getContext());
  builder.setInsertionPointAfterValue(source);
  const Location place = evo::withoutVariableName(dot.getLoc());
  if (view)
    left = evo::GraphBuilder(builder, place).view(source, evo::ViewMap::of(view));
  dot.getLeftMutable().assign(storeByColumns(builder, place, left, source));
}

/// The products that an elementwise expression is made of.
static void findProducts(Value value, SmallVectorImpl<evo::DotOp> &found, int depth = 8) {
  Operation *op = value.getDefiningOp();
  if (!op || depth == 0 || rankOf(value) == 0)
    return;
  if (auto dot = dyn_cast<evo::DotOp>(op); dot && !llvm::is_contained(found, dot))
    found.push_back(dot);
  else if (isa<evo::ApplyOp>(op))
    for (Value input : op->getOperands())
      findProducts(input, found, depth - 1);
}

/// Whether lanes along the columns of an individual's own result would be better filled, by that
/// factor.
static bool suitsColumns(evo::DotOp dot, double leastGain) {
  constexpr int64_t lanes = 16;
  auto filling = [](int64_t length) {
    return static_cast<double>(length) / static_cast<double>(llvm::alignTo(length, lanes));
  };
  const int64_t rows = shapeOf(dot).end()[-2];
  return (rankOf(dot) > 2 || evo::isInsideMap(dot)) && rows >= costs::manyRows &&
         shapeOf(dot).back() > 1 && filling(rows) >= leastGain * filling(shapeOf(dot).back());
}

/// A network with few outputs has its lanes along the batch, and then so do the layers before.
static void storeLayersByColumns(evo::DotOp dot, DenseSet<Operation *> &byColumns) {
  if (!byColumns.contains(dot) &&
      (shapeOf(dot).back() >= costs::manyRows || !suitsColumns(dot, 1.25)))
    return;
  Value left = dot.getLeft();
  SmallVector<evo::DotOp> earlier;
  findProducts(left, earlier);
  if (earlier.empty() || !left.hasOneUse() || left.getParentBlock() != dot->getBlock() ||
      !llvm::all_of(earlier, [](evo::DotOp each) { return suitsColumns(each, 1); }))
    return;
  byColumns.insert(dot);
  byColumns.insert_range(earlier);
  OpBuilder builder(dot);
  dot.getLeftMutable().assign(
      storeByColumns(builder, evo::withoutVariableName(dot.getLoc()), left, left));
}

/// If it is a list of points that the reduction reads again and again, as distances do.
static void packPoints(evo::ReduceOp reduce, OpOperand &use) {
  constexpr int64_t leastPoints = 16, leastReuse = 16, mostElements = 1 << 22;
  Value operand = use.get(), source = operand;
  const int64_t last = rankOf(operand) - 1;
  auto view = operand.getDefiningOp<evo::ViewOp>();
  if (view)
    source = view.getSource();
  const int64_t own = rankOf(source) - 1;
  if (own < 1 || costs::copiesOf(source) * elementCount(shapeOf(source)) > mostElements ||
      shapeOf(source)[own - 1] < leastPoints ||
      shapeOf(source).take_back(2) != shapeOf(operand).take_back(2) ||
      (view && view.getAxes().take_back(2) != ArrayRef<int64_t>{last - 1, last}))
    return;
  const double reads = static_cast<double>(elementCount(shapeOf(operand))) *
                       costs::runsPerPass(reduce, source.getParentBlock());
  if (reads < leastReuse * static_cast<double>(elementCount(shapeOf(source))))
    return;
  OpBuilder builder(reduce.getContext());
  builder.setInsertionPointAfterValue(source);
  const Location place = evo::withoutVariableName(reduce.getLoc());
  Value copy = storeByColumns(builder, place, source, source);
  use.set(view ? evo::GraphBuilder(builder, place).view(copy, evo::ViewMap::of(view)) : copy);
}

/// Lanes go across short sums, and so want each coordinate of the points in one piece.
static void packShortSums(evo::ReduceOp reduce) {
  const int64_t leastLongSum = elementTypeOf(reduce).getIntOrFloatBitWidth() == 64 ? 32 : 48;
  ArrayRef<int64_t> shape = shapeOf(reduce.getSource());
  if (shape.size() < 2 || reduce.getAxis() + 1 != shape.size() || shape.back() < 2 ||
      shape.back() >= leastLongSum)
    return;
  llvm::SetVector<Operation *> terms;
  terms.insert(reduce);
  for (size_t next = 0; next < terms.size(); ++next)
    for (OpOperand &use : terms[next]->getOpOperands()) {
      auto apply = use.get().getDefiningOp<evo::ApplyOp>();
      if (apply && apply->getBlock() == reduce->getBlock())
        terms.insert(apply);
      else
        packPoints(reduce, use);
    }
}

EVOC_PASS(PackOperandsPass) {
  evo::ProgramOp program = getOperation();
  program.walk(storeTransposedLeft);
  program.walk(storeVectors);
  program.walk(packShortSums);
  SmallVector<evo::DotOp> products;
  program.walk([&](evo::DotOp dot) { products.push_back(dot); });
  DenseSet<Operation *> byColumns;
  for (evo::DotOp dot : llvm::reverse(products))
    storeLayersByColumns(dot, byColumns);
  for (evo::DotOp dot : products)
    shapeOf(dot).back() == 1 || byColumns.contains(dot) ? packLeftByColumns(dot) : packRight(dot);
  eraseDeadOps(program);
}

} // namespace evoc::transforms
