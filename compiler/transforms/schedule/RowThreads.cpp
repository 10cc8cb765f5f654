#include "compiler/transforms/schedule/RowThreads.h"

#include "compiler/analysis/Strides.h"
#include "compiler/transforms/schedule/OwnedCells.h"
#include "dialects/evo/GraphBuilder.h"

using namespace mlir;
using namespace evoc::kernel;
using evoc::evo::Fn;

namespace evoc::transforms {

/// The last op of `outer`, if that is a sweep and all before it can be done again for each of its
/// indices.
static SweepOp findOnlyInnerSweep(SweepOp outer) {
  auto inner = dyn_cast_or_null<SweepOp>(outer.getBody()->getTerminator()->getPrevNode());
  if (!inner || (inner.getOrdered() && !outer.getOrdered()) || outer.getNumResults() > 0 ||
      inner.getNumResults() > 0 || int64_t{outer.getExtent()} * inner.getExtent() > longestAxis)
    return {};
  const BufferUses uses(inner);
  for (Operation &op : llvm::make_range(outer.getBody()->begin(), inner->getIterator())) {
    auto load = dyn_cast<LoadOp>(op);
    if (load ? uses.written.contains(load.getBuffer())
             : !isa<ApplyOp, arith::ConstantOp>(op) && !(outer.getOrdered() && isPure(&op)))
      return {};
  }
  return inner;
}

static void collapse(SweepOp outer, SweepOp inner) {
  auto b = ImplicitLocOpBuilder::atBlockBegin(outer.getLoc(), outer.getBody());
  Value both = outer.getBody()->getArgument(0);
  Value length = arith::ConstantOp::create(b, inner.getExtentAttr());
  auto high = ApplyOp::create(b, both.getType(), Fn::FloorDiv, ValueRange{both, length});
  both.replaceAllUsesExcept(high, high);
  Value passed = ApplyOp::create(b, both.getType(), Fn::Mul, ValueRange{high, length});
  inner.getBody()->getArgument(0).replaceAllUsesWith(
      ApplyOp::create(b, both.getType(), Fn::Sub, ValueRange{both, passed}));
  outer.setExtent(outer.getExtent() * inner.getExtent());
  inner.getBody()->getTerminator()->erase();
  outer.getBody()->getOperations().splice(inner->getIterator(), inner.getBody()->getOperations());
  inner.erase();
}

costs::LaneCounts warpLaneCounts() {
  return {.perInstruction = warpThreads,
          .sweepGranule = warpThreads * partsPerThread,
          .scatteredCost = warpThreads,
          .leastPasses = 1,
          .leastExtent = costs::wideRow,
          .delayInPasses = costs::fillingWarps};
}

RowThreads::RowThreads(RowsOp rows, bool isForBlock) : copy(rows.clone()) {
  costs::LaneCounts lanes = warpLaneCounts();
  lanes.spreadsRows = false;
  lanes.sweepGranule = warpThreads;
  if (isForBlock) {
    copy->walk([&](SweepOp outer) {
      if (SweepOp inner = outer.getOrdered() ? nullptr : findOnlyInnerSweep(outer)) {
        single.erase(inner);
        single.insert(outer);
        collapse(outer, inner);
      }
    });
    // A block waits more than it works, so scattered accesses matter less. Nor can the costs see
    // that the indices of a collapsed sweep still go through memory in order.
    lanes.perInstruction = lanes.sweepGranule = 4 * warpThreads;
    lanes.startCost = 2 * costs::barrierDelay + costs::memoryDelay / 2;
    lanes.scatteredCost = lanes.stridedCost = lanes.tiledCost = single.empty() ? 8 : 2;
  }
  shared = costs::cheapestSpreading(*copy, lanes);
}

/// The elements that a nest of sweeps updates in order; or 0 if a warp has enough of each update.
static int64_t countNarrowUpdates(SweepOp nest) {
  int64_t updates = 1, width = 1;
  for (SweepOp each = nest; each; each = findOnlyInnerSweep(each))
    (each.getOrdered() ? updates : width) *= each.getExtent();
  return width > warpThreads || updates * width > longestAxis ? 0 : updates * width;
}

void RowThreads::shareScatters() {
  SmallVector<SweepOp> scatters;
  copy->walk<WalkOrder::PreOrder>([&](SweepOp sweep) {
    SweepOp innermost = sweep;
    while (SweepOp inner = findOnlyInnerSweep(innermost))
      innermost = inner;
    const bool isLarge = sweep.getOrdered() && OwnedCells::canShare(innermost) &&
                         countNarrowUpdates(sweep) >= costs::sharedScatterUpdates;
    if (isLarge)
      scatters.push_back(sweep);
    return isLarge || llvm::is_contained(shared.loops, sweep) ? WalkResult::skip()
                                                              : WalkResult::advance();
  });
  OwnedCells cells(*copy);
  for (SweepOp scatter : scatters) {
    scatter.walk([&](SweepOp inner) {
      llvm::erase(shared.loops, inner);
      single.erase(inner);
    });
    while (SweepOp inner = findOnlyInnerSweep(scatter))
      collapse(scatter, inner);
    for (SweepOp sweep : cells.share(scatter)) {
      shared.loops.push_back(sweep);
      single.insert(sweep);
    }
  }
}

/// The common extent of the sweeps, if no index of any of them depends on another; or else 0.
static int64_t findSliceableExtent(RowsOp rows, ArrayRef<Operation *> sweeps) {
  int64_t extent = 0;
  for (Operation &op : *rows.getBody()) {
    const BufferUses own(&op);
    auto isUsedElsewhere = [&](Value buffer) {
      return llvm::any_of(buffer.getUsers(), [&](Operation *user) {
        return rows->isAncestor(user) && !op.isAncestor(user);
      });
    };
    if (llvm::is_contained(sweeps, &op) && op.getNumResults() == 0 &&
        (extent == 0 || extent == extentOf(&op)) && llvm::none_of(own.written, isUsedElsewhere))
      extent = extentOf(&op);
    else if (!isa<LoadOp>(op) && (op.getNumRegions() > 0 || !isPure(&op)))
      return 0;
  }
  return extent;
}

/// The sweep goes over `length` of its indices from `first` on. They may pass its end.
static void narrow(SweepOp sweep, Value first, int64_t length, bool mayPassEnd) {
  auto b = ImplicitLocOpBuilder::atBlockBegin(sweep.getLoc(), sweep.getBody());
  Value own = sweep.getBody()->getArgument(0);
  auto index = ApplyOp::create(b, own.getType(), Fn::Add, ValueRange{first, own});
  own.replaceAllUsesExcept(index, index);
  if (mayPassEnd) {
    Value end = arith::ConstantOp::create(b, sweep.getExtentAttr());
    Value flag = LocalOp::create(b, MemRefType::get({}, b.getI1Type()));
    Value isWithin = ApplyOp::create(b, b.getI1Type(), Fn::Less, ValueRange{index, end});
    StoreOp::create(b, isWithin, flag, arith::ConstantOp::create(b, b.getI32IntegerAttr(0)));
    auto branch = WhileOp::create(b, flag, /*once=*/true);
    Block &inner = branch.getBodyRegion().emplaceBlock();
    inner.getOperations().splice(inner.end(), sweep.getBody()->getOperations(),
                                 std::next(branch->getIterator()),
                                 sweep.getBody()->getTerminator()->getIterator());
  }
  sweep.setExtent(length);
}

void RowThreads::sliceLongRows() {
  // A step of the largest block; and four blocks for each multiprocessor.
  constexpr int64_t granule = 2048, wantedRows = 4 * costs::multiprocessors;
  RowsOp rows = *copy;
  const int64_t extent = findSliceableExtent(rows, shared.loops), count = rows.getCount();
  if (extent < costs::longRow || count > wantedRows / 4 || extent > longestAxis / 2)
    return;
  const int64_t length = llvm::alignTo(llvm::divideCeil(extent, wantedRows / count), granule),
                slices = llvm::divideCeil(extent, length);
  auto b = ImplicitLocOpBuilder::atBlockBegin(rows.getLoc(), rows.getBody());
  auto apply = [&](Fn fn, Value x, int64_t y) {
    Value number = arith::ConstantOp::create(b, b.getI32IntegerAttr(static_cast<int32_t>(y)));
    return ApplyOp::create(b, x.getType(), fn, ValueRange{x, number});
  };
  Value both = rows.getBody()->getArgument(0);
  ApplyOp row = apply(Fn::FloorDiv, both, slices);
  both.replaceAllUsesExcept(row, row);
  Value passed = apply(Fn::Mul, row, slices);
  Value first =
      apply(Fn::Mul, ApplyOp::create(b, both.getType(), Fn::Sub, ValueRange{both, passed}), length);
  for (Operation *sweep : shared.loops)
    narrow(cast<SweepOp>(sweep), first, length, extent % length != 0);
  rows.setCount(count * slices);
}

void RowThreads::spreadOver(int64_t threads) {
  // Four neighbours share one access, but leave threads idle in a short sweep.
  const int64_t longestShort = threads > warpThreads ? 2 * threads : threads;
  for (Operation *loop : shared.loops) {
    auto sweep = cast<SweepOp>(loop);
    // Four neighbours share their draws too.
    const bool isShort = sweep.getExtent() <= (evo::holds<DrawOp>(sweep) ? threads : longestShort);
    const bool isSingle = sweep.getNumResults() == 0 && (isShort || single.contains(sweep));
    sweep.setSpread(threads == 1 ? 0 : isSingle ? 1 : partsPerThread);
  }
}

void RowThreads::moveInto(RowsOp original, BlockShapeAttr shape) {
  spreadOver(shape.getThreadsPerRow());
  original.getBodyRegion().takeBody(copy->getBodyRegion());
  original.setCount(copy->getCount());
  original.setStep(copy->getStep());
  original.setShapeAttr(shape);
}

} // namespace evoc::transforms
