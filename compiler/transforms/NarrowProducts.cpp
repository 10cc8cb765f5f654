// Computes only those rows and columns of a product that are used, and of what is made of it
// element by element. Needs maps batched and dead ops gone. Guarantees the same bits, since an
// element of a product does not depend on the others.
#include "compiler/transforms/Passes.h"
#include "dialects/evo/GraphBuilder.h"

using namespace mlir;

namespace evoc::transforms {

#define GEN_PASS_DEF_NARROWPRODUCTSPASS
#include <compiler/transforms/Passes.h.inc>

namespace {

/// Stretches of one axis, from their first index to their end. They are apart, and in order.
using Runs = SmallVector<std::pair<int64_t, int64_t>>;

/// Each is a piece of a concat, and more would cost more than they save.
constexpr size_t mostRuns = 16;

Runs findUsedRuns(ArrayRef<evo::ViewOp> views, int64_t axis) {
  Runs wanted;
  for (evo::ViewOp view : views) {
    const int64_t along = view.getAxes()[axis], first = view.getOffsets()[axis];
    const int64_t last =
        first + (along < 0 ? 0 : view.getStrides()[axis] * (shapeOf(view)[along] - 1));
    wanted.emplace_back(std::min(first, last), std::max(first, last) + 1);
  }
  llvm::sort(wanted);
  Runs runs;
  for (auto [first, end] : wanted) {
    if (runs.empty() || first > runs.back().second)
      runs.emplace_back(first, end);
    runs.back().second = std::max(runs.back().second, end);
  }
  return runs.size() <= mostRuns ? runs : Runs{{runs.front().first, runs.back().second}};
}

/// Among the indices of the runs, laid end to end.
int64_t placeOf(int64_t index, const Runs &runs) {
  int64_t place = 0;
  for (auto [first, end] : runs)
    place += std::clamp(index, first, end) - first;
  return place;
}

/// `op` on those runs of one axis of its result; or null if it cannot do without the rest.
Value narrow(Operation *op, int64_t axis, const Runs &runs) {
  OpBuilder builder(op);
  evo::GraphBuilder graph(builder, op->getLoc());
  auto pick = [&](Value operand, int64_t ownAxis) {
    auto slice = [&](auto run) {
      return graph.slice(operand, ownAxis, run.first, run.second - run.first);
    };
    return graph.concat(llvm::map_to_vector(runs, slice), ownAxis);
  };
  Value result = op->getResult(0);
  if (auto dot = dyn_cast<evo::DotOp>(op)) {
    if (axis == rankOf(result) - 1)
      return graph.dot(dot.getLeft(), pick(dot.getRight(), rankOf(dot.getRight()) - 1));
    if (axis == rankOf(result) - 2)
      return graph.dot(pick(dot.getLeft(), rankOf(dot.getLeft()) - 2), dot.getRight());
    return {};
  }
  auto inputs = llvm::map_to_vector(
      op->getOperands(), [&](Value each) { return rankOf(each) == 0 ? each : pick(each, axis); });
  const evo::Fn fn = cast<evo::ApplyOp>(op).getFn();
  return fn == evo::Fn::Convert ? graph.convert(inputs[0], elementTypeOf(result))
                                : graph.apply(fn, inputs);
}

/// Returns what takes the place of `op`, which may be `op` itself.
Operation *narrowAlong(Operation *op, int64_t axis) {
  Value whole = op->getResult(0);
  if (whole.use_empty() || !llvm::all_of(whole.getUsers(), llvm::IsaPred<evo::ViewOp>))
    return op;
  auto views = llvm::map_to_vector(whole.getUsers(),
                                   [](Operation *user) { return cast<evo::ViewOp>(user); });
  const Runs runs = findUsedRuns(views, axis);
  const int64_t extent = shapeOf(whole)[axis];
  // To pick among runs costs a little for each element.
  const bool pays = placeOf(extent, runs) < (runs.size() == 1 ? extent : extent / 2);
  Value part = pays ? narrow(op, axis, runs) : Value();
  if (!part)
    return op;
  for (evo::ViewOp view : views) {
    evo::ViewMap map = evo::ViewMap::of(view);
    map.offsets[axis] = placeOf(map.offsets[axis], runs);
    OpBuilder builder(view);
    view.replaceAllUsesWith(evo::GraphBuilder(builder, view.getLoc()).view(part, map));
    view.erase();
  }
  op->erase();
  return part.getDefiningOp();
}

/// A view of a view, as batching leaves at a map's end, would hide which elements are used.
void joinViews(evo::ProgramOp program, const llvm::SetVector<Operation *> &products) {
  program.walk([&](evo::ViewOp view) {
    auto inner = view.getSource().getDefiningOp<evo::ViewOp>();
    if (!inner || !products.contains(inner.getSource().getDefiningOp()))
      return;
    OpBuilder builder(view);
    view.replaceAllUsesWith(
        evo::GraphBuilder(builder, view.getLoc()).view(inner, evo::ViewMap::of(view)));
  });
}

/// The products, and all that follows from them element by element, in order.
llvm::SetVector<Operation *> findProducts(evo::ProgramOp program) {
  llvm::SetVector<Operation *> products;
  auto isProduct = [&](Value value) {
    while (auto view = value.getDefiningOp<evo::ViewOp>())
      value = view.getSource();
    return products.contains(value.getDefiningOp());
  };
  program.walk([&](Operation *op) {
    if (isa<evo::DotOp>(op) ||
        (isa<evo::ApplyOp>(op) && llvm::any_of(op->getOperands(), isProduct)))
      products.insert(op);
  });
  return products;
}

} // namespace

EVOC_PASS(NarrowProductsPass) {
  evo::ProgramOp program = getOperation();
  joinViews(program, findProducts(program));
  eraseDeadOps(program);
  const llvm::SetVector<Operation *> products = findProducts(program);
  for (Operation *op : llvm::reverse(products)) {
    // What the ops after it no longer read must not count as a use.
    for (Operation *user : llvm::to_vector(op->getUsers()))
      if (isa<evo::ViewOp>(user) && user->use_empty())
        user->erase();
    for (int64_t axis = 0; axis < rankOf(op->getResult(0)); ++axis)
      op = narrowAlong(op, axis);
  }
  eraseDeadOps(program);
}

} // namespace evoc::transforms
