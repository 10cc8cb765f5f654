// The emitter's sweeps: the order of their steps, and which are unrolled.
#include "compiler/codegen/KernelEmitter.h"
#include "compiler/numerics/Layout.h"
#include "dialects/evo/Origin.h"

#include <llvm/Support/SaveAndRestore.h>

using namespace mlir;
using namespace evoc::kernel;
using evoc::numerics::chainLength;
using evoc::numerics::tileLength;

namespace evoc::codegen {

// With constant indices a short sum needs no memory, and a small local lives in registers.
constexpr int64_t longestUnrolledSweep = 8, mostUnrolledOps = 256;

Reducer::Layout KernelEmitter::layoutOf(SweepOp sweep, int64_t stepLength, Type element) {
  if (stepLength > 1)
    return {sweep.getExtent(), stepLength, lanes.partType(element), lanes.partsOf(stepLength)};
  if (spread)
    return {sweep.getExtent(), 1, lanes.partType(element), spread->step.parts()};
  return {sweep.getExtent(), 1, element, 1};
}

void KernelEmitter::emitStep(SweepState &state, Value number, int64_t count) {
  SweepOp sweep = state.sweep;
  bool isSpread = state.stepLength > 1;
  if (isSpread)
    enterStep(sweep, b.make<arith::MulIOp>(number, b.integer(state.stepLength))[0], count);
  forEachRow([&] {
    row->packs[sweep.getBody()->getArgument(0)] = isSpread ? spread->step.index : Pack(number);
  });
  emitBlock(*sweep.getBody());
  if (sweep.getStaged() > 0) {
    // LLVM drops the work that has just made it.
    const Pack staged = lanes.load(describeStaged(sweep, number));
    forEachRow([&] { row->packs[sweep.getYielded(0)[sweep.getStaged() - 1]] = staged; });
  }
  reduceYielded(state, number, count, block);
  if (isSpread)
    spread.reset();
}

void KernelEmitter::emitTile(SweepState &state, Value first, int64_t count) {
  const llvm::SaveAndRestore current(row);
  std::vector<Row> own = std::exchange(block, {});
  auto numbers = llvm::map_to_vector(llvm::seq(count), [&](int64_t place) {
    return b.make<arith::AddIOp>(first, b.integer(place))[0];
  });
  for (Value number : numbers)
    for (const Row &each : own)
      block.emplace_back(each).packs[state.sweep.getBody()->getArgument(0)] = number;
  emitBlock(*state.sweep.getBody());
  for (auto [place, number] : llvm::enumerate(numbers))
    reduceYielded(state, number, 1, MutableArrayRef(block).slice(place * own.size(), own.size()));
  block = std::move(own);
}

void KernelEmitter::reduceYielded(SweepState &state, Value number, int64_t count,
                                  MutableArrayRef<Row> from) {
  Reducer *reducer = state.reducers.data();
  for (Row &each : from) {
    row = &each;
    for (unsigned result = 0; result < state.sweep.getNumResults(); ++result, ++reducer) {
      b.setLoc(evo::locationOfResult(state.sweep->getResult(result)));
      OperandRange yielded = state.sweep.getYielded(result);
      if (yielded.size() == 2)
        reducer->addProduct(packOf(yielded[0]), packOf(yielded[1]));
      else
        reducer->add(number, packOf(yielded[0]),
                     count < state.stepLength ? &spread->step : nullptr);
    }
  }
  b.setLoc(state.sweep.getLoc());
}

/// Roughly, the ops that one pass through the body comes to once its own short sweeps are unrolled.
static int64_t unrolledSize(Block &body) {
  int64_t size = 0;
  for (Operation &op : body) {
    auto sweep = dyn_cast<SweepOp>(op);
    auto apply = dyn_cast<ApplyOp>(op);
    if (sweep && sweep.getExtent() <= longestUnrolledSweep)
      size += std::min(sweep.getExtent() * unrolledSize(*sweep.getBody()), mostUnrolledOps);
    else if (op.getNumRegions() > 0)
      size += mostUnrolledOps;
    else
      size += isa<DrawOp>(op) || (apply && !evo::isSimple(apply.getFn(), apply.getType())) ? 8 : 1;
  }
  return size;
}

void KernelEmitter::emitSteps(SweepState &state, Value first, int64_t count) {
  const bool isSmall =
      !holdsLoops(state.sweep) && unrolledSize(*state.sweep.getBody()) <= mostUnrolledOps / 4;
  const int64_t group = std::max<int64_t>(state.sweep.getTile(), state.grouped ? 4
                                                                 : isSmall ? lanes.stepsInFlight()
                                                                           : 1);
  const bool isSideBySide = state.sweep.getTile() > 0 && state.runs.empty();
  auto emitGroups = [&](Value from, int64_t steps) {
    if (isSideBySide) {
      for (int64_t step = 0; step < steps; step += group)
        emitTile(state, b.make<arith::AddIOp>(from, b.integer(step))[0],
                 std::min(group, steps - step));
      return;
    }
    for (int64_t step = 0; step < steps; ++step) {
      state.placeInGroup = step % group;
      state.groupLength = std::min(group, steps - step + state.placeInGroup);
      emitStep(state, b.make<arith::AddIOp>(from, b.integer(step))[0], state.stepLength);
    }
  };
  bool isShort = state.stepLength == 1 && count <= longestUnrolledSweep &&
                 count * unrolledSize(*state.sweep.getBody()) <= mostUnrolledOps;
  if (isShort || count < 2 * group || (state.stepLength > 1 && count <= lanes.mostUnrolledSteps()))
    return emitGroups(first, count);
  auto startOf = [&](Value number) {
    return b.make<arith::AddIOp>(first, b.make<arith::MulIOp>(number, b.integer(group)))[0];
  };
  b.loop(b.integer(0), b.integer(count / group),
         [&](Value number) { emitGroups(startOf(number), group); });
  emitGroups(startOf(b.integer(count / group)), count % group);
}

/// Whether it adds up floats that cost so little that to store each and load it again would show.
static bool suitsLeaves(SweepOp sweep) {
  auto isOrdered = [&](OpResult result) {
    return Reducer::dependsOnOrder(sweep.getReduction(result.getResultNumber()), result.getType());
  };
  return sweep.maySpread() && sweep.getTile() == 0 && sweep.getExtent() > longestUnrolledSweep &&
         llvm::any_of(sweep->getResults(), isOrdered) && !holdsLoops(sweep) &&
         Reducer::leafLength * unrolledSize(*sweep.getBody()) <= mostUnrolledOps;
}

void KernelEmitter::emitLeaves(SweepState &state, Value first, int64_t count) {
  const int64_t leaves = Reducer::leavesOf(count);
  auto emitRange = [&](int64_t from, int64_t end, int64_t length) {
    auto emitLeaf = [&](Value place) {
      Pack own = b.make<arith::AddIOp>(first, place);
      for (int64_t step = 0; step < length; ++step)
        emitStep(state, b.make<arith::AddIOp>(own, b.integer(step * leaves))[0], 1);
      for (Reducer &reducer : state.reducers)
        reducer.endLeaf(place);
    };
    if (leaves > 2 && from < end)
      return b.loop(b.integer(from), b.integer(end), emitLeaf);
    for (int64_t place = from; place < end; ++place)
      emitLeaf(b.integer(place));
  };
  emitRange(0, count % leaves, count / leaves + 1);
  emitRange(count % leaves, leaves, count / leaves);
}

void KernelEmitter::emitSweep(SweepOp sweep) {
  bool isSpread = isSpreadSweep(sweep);
  SweepState state{sweep, isSpread ? lanes.count() * sweep.getSpread() : 1};
  if (!isSpread && drawsInBlocks(sweep))
    state.grouped.emplace(sweep);
  if (spread && sweep.getTile() > 0)
    state.runs = findRuns(sweep, spread->strides);
  llvm::SaveAndRestore inside(innermost, &state);
  const bool takesLeaves = spread && !state.grouped && suitsLeaves(sweep);
  SmallVector<size_t> products;
  forEachRow([&] {
    for (auto [number, type] : llvm::enumerate(sweep.getResultTypes())) {
      if (sweep.getReduction(number) == evo::Reduction::Dot)
        products.push_back(state.reducers.size());
      Reducer::Layout layout = layoutOf(sweep, state.stepLength, type);
      layout.takesLeaves = takesLeaves;
      state.reducers.emplace_back(b, lanes, sweep.getReduction(number), layout);
    }
  });

  int64_t extent = sweep.getExtent();
  if (takesLeaves) {
    const int64_t fullTiles = state.reducers.front().tilesToEnd();
    if (fullTiles > 0)
      b.loop(b.integer(0), b.integer(fullTiles), [&](Value number) {
        emitLeaves(state, b.make<arith::MulIOp>(number, b.integer(tileLength))[0], tileLength);
        for (Reducer &reducer : state.reducers)
          reducer.endTile(number);
      });
    if (const int64_t rest = extent - fullTiles * tileLength)
      emitLeaves(state, b.integer(fullTiles * tileLength), rest);
  } else if (products.empty()) {
    emitSteps(state, b.integer(0), extent / state.stepLength);
    if (int64_t rest = extent % state.stepLength)
      emitStep(state, b.integer(extent / state.stepLength), rest);
  } else {
    auto emitChain = [&](Value number, int64_t length) {
      for (size_t each : products)
        state.reducers[each].beginChain();
      Value first = b.make<arith::MulIOp>(number, b.integer(chainLength))[0];
      sweep.getStaged() > 0 ? emitStagedSteps(state, first, length)
                            : emitSteps(state, first, length);
      for (size_t each : products)
        state.reducers[each].endChain(number);
    };
    if (extent >= chainLength)
      b.loop(b.integer(0), b.integer(extent / chainLength),
             [&](Value number) { emitChain(number, chainLength); });
    if (int64_t rest = extent % chainLength)
      emitChain(b.integer(extent / chainLength), rest);
  }
  Reducer *reducer = state.reducers.data();
  forEachRow([&] {
    for (Value result : sweep.getResults())
      row->packs[result] = reducer++->finish();
  });
}

} // namespace evoc::codegen
