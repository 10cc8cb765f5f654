#include "compiler/analysis/Strides.h"

#include <bit>

using namespace mlir;
using namespace evoc::kernel;
using evoc::evo::Fn;

namespace evoc {

int64_t extentOf(Operation *loop) {
  if (auto sweep = dyn_cast<SweepOp>(loop))
    return sweep.getExtent();
  return isa<BlockOp>(loop) ? 1 : cast<RowsOp>(loop).getCount();
}

bool holdsLoops(Operation *loop) {
  return llvm::any_of(bodyOf(loop), llvm::IsaPred<SweepOp, WhileOp, SortOp>);
}

bool isProductLoop(Operation *loop) {
  bool hasDot = false;
  bodyOf(loop).walk([&](SweepOp sweep) { hasDot |= sweep.hasProduct(); });
  return hasDot && !evo::holds<WhileOp>(loop);
}

bool drawsInBlocks(SweepOp sweep) {
  if (holdsLoops(sweep) || sweep.getBody()->getOps<DrawOp>().empty())
    return false;
  Strides strides(sweep);
  return llvm::any_of(sweep.getBody()->getOps<DrawOp>(),
                      [&](DrawOp draw) { return strides.sharesBlocks(draw); });
}

Strides::Strides(Operation *loop) : loop(loop) {
  SmallVector<std::pair<Operation *, Value>> accesses;
  loop->walk([&](LocalOp local) {
    for (Operation *user : local->getUsers())
      accesses.emplace_back(user, local);
  });
  // A local is taken to be the same for every index until an access shows otherwise.
  for (bool changed = !accesses.empty(); changed;) {
    changed = false;
    strides.clear();
    for (auto [user, local] : accesses) {
      if (!varyingLocals.contains(local) && makesVary(user, local)) {
        varyingLocals.insert(local);
        strides.erase(local);
        changed = true;
      }
    }
  }
}

bool Strides::makesVary(Operation *user, Value local) {
  if (llvm::any_of(user->getOperands(), [&](Value operand) { return of(operand) != 0; }))
    return true;
  Operation *owner = local.getDefiningOp()->getParentOp();
  for (Operation *outer = user->getParentOp(); outer != owner; outer = outer->getParentOp())
    if (isa<StoreOp>(user) && isa<WhileOp>(outer) && of(outer->getOperand(0)) != 0)
      return true;
  return false;
}

static std::optional<int64_t> constantOf(Value value) {
  auto constant = value.getDefiningOp<arith::ConstantOp>();
  if (!constant || !(value.getType().isInteger(32) || value.getType().isInteger(64)))
    return std::nullopt;
  return cast<IntegerAttr>(constant.getValue()).getInt();
}

static bool isWidening(ApplyOp op) {
  return op.getFn() == Fn::Convert && op.getInputs()[0].getType().isInteger(32) &&
         op.getType().isInteger(64);
}

std::optional<int64_t> Strides::of(Value value) {
  if (auto found = strides.find(value); found != strides.end())
    return found->second;
  std::optional<int64_t> stride = derive(value);
  return strides[value] = stride;
}

std::optional<int64_t> Strides::derive(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op)
    return value == bodyOf(loop).getArgument(0) ? 1 : 0;
  if (!loop->isProperAncestor(op))
    return 0;
  if (isa<SweepOp>(op) || varyingLocals.contains(value))
    return std::nullopt;
  if (llvm::all_of(op->getOperands(), [&](Value operand) { return of(operand) == 0; }))
    return 0;

  auto apply = dyn_cast<ApplyOp>(op);
  if (apply && isWidening(apply))
    return of(apply.getInputs()[0]);
  if (!apply || apply.getInputs().size() != 2)
    return std::nullopt;
  Value x = apply.getInputs()[0], y = apply.getInputs()[1];
  if (!of(x) || !of(y))
    return std::nullopt;
  auto factorOf = [](Value value) {
    int64_t factor = constantOf(value).value_or(0);
    return llvm::isInt<32>(factor) ? factor : 0;
  };
  int64_t stride = 0;
  if (apply.getFn() == Fn::Add)
    stride = *of(x) + *of(y);
  else if (apply.getFn() == Fn::Sub)
    stride = *of(x) - *of(y);
  else if (apply.getFn() == Fn::Mul)
    stride = *of(x) * factorOf(y) + *of(y) * factorOf(x);
  if (stride == 0 || !llvm::isInt<32>(stride))
    return std::nullopt;
  return stride;
}

int Strides::lowZeroBits(Value value) {
  constexpr int most = 2;
  if (value == bodyOf(loop).getArgument(0))
    return most;
  if (std::optional<int64_t> constant = constantOf(value))
    return std::min(most, std::countr_zero(static_cast<uint64_t>(*constant)));
  auto apply = value.getDefiningOp<ApplyOp>();
  if (apply && isWidening(apply))
    return lowZeroBits(apply.getInputs()[0]);
  if (!apply || !llvm::is_contained({Fn::Add, Fn::Sub, Fn::Mul}, apply.getFn()))
    return 0;
  if (auto found = zeroBits.find(value); found != zeroBits.end())
    return found->second;
  int x = lowZeroBits(apply.getInputs()[0]), y = lowZeroBits(apply.getInputs()[1]);
  return zeroBits[value] = apply.getFn() == Fn::Mul ? std::min(most, x + y) : std::min(x, y);
}

int64_t Strides::interleavedLength(Value buffer) const {
  auto whole = buffer.getDefiningOp<BufferOp>();
  return whole && whole.getRecycled() && isa<RowsOp>(loop)
             ? elementCount(shapeOf(buffer)) / extentOf(loop)
             : 0;
}

bool Strides::isAlignedRun(Value value) { return of(value) == 1 && lowZeroBits(value) == 2; }

bool Strides::sharesBlocks(DrawOp draw) {
  return of(draw.getKey()) == 0 && of(draw.getGeneration()) == 0 && of(draw.getRow()) == 0 &&
         isAlignedRun(draw.getColumn());
}

RunAccesses findRuns(Operation *loop, Strides &acrossLanes) {
  auto sweep = dyn_cast<SweepOp>(loop);
  if (!sweep || sweep.getOrdered() || holdsLoops(sweep))
    return {};
  Strides along(sweep);
  auto isRun = [&](auto access) {
    const std::optional<int64_t> stride = acrossLanes.of(access.getIndex());
    return stride != 0 && stride != 1 && along.of(access.getIndex()) == 1 &&
           !acrossLanes.isPrivate(access.getBuffer()) &&
           !acrossLanes.interleavedLength(access.getBuffer()) &&
           elementBytes(elementTypeOf(access.getBuffer())) >= 4;
  };
  // A tile loads early and stores late, so nothing may follow a store to the same buffer.
  RunAccesses runs;
  DenseMap<Value, Operation *> stores;
  for (Operation &op : *sweep.getBody()) {
    if (auto load = dyn_cast<LoadOp>(op)) {
      if (Operation *earlier = stores.lookup(load.getBuffer()))
        runs.erase(earlier);
      else if ((!load.getGuard() || along.of(load.getGuard()) == 0) && isRun(load))
        runs.insert(load);
    } else if (auto store = dyn_cast<StoreOp>(op)) {
      if (Operation *earlier = std::exchange(stores[store.getBuffer()], store))
        runs.erase(earlier);
      else if (isRun(store))
        runs.insert(store);
    }
  }
  return runs;
}

} // namespace evoc
