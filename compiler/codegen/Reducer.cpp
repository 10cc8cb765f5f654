#include "compiler/codegen/Reducer.h"

#include "compiler/codegen/Functions.h"
#include "compiler/codegen/PackBackend.h"
#include "compiler/numerics/Layout.h"

#include <mlir/Dialect/LLVMIR/LLVMDialect.h>

#include <bit>

using namespace mlir;
using evoc::evo::Fn;
using evoc::evo::Reduction;
using evoc::numerics::chainLength;
using evoc::numerics::tileLength;

namespace evoc::codegen {

using U32 = PackBackend::U32;

PackArray::PackArray(PackBuilder &b, Type partType, size_t parts, int64_t count)
    : b(&b), partType(partType) {
  for (size_t part = 0; part < parts; ++part)
    this->parts.push_back(b.allocate(partType, count));
}

Pack PackArray::get(Value index) const {
  Pack value;
  for (Value part : parts)
    value.parts.push_back(LLVM::LoadOp::create(*b, partType, b->address(part, partType, index)));
  return value;
}

void PackArray::set(Value index, const Pack &value) const {
  for (auto [number, part] : llvm::enumerate(parts))
    LLVM::StoreOp::create(*b, b->splat(value[number], partType), b->address(part, partType, index));
}

/// Turns a float's bits into an integer of the same order, with -0 below +0; and back again.
static Pack flipNegatives(PackBuilder &b, const Pack &bits) {
  unsigned width = bits.elementType().getIntOrFloatBitWidth();
  Pack signs = b.make<arith::ShRSIOp>(bits, b.integer(width - 1, width));
  return b.make<arith::XOrIOp>(bits, b.both(signs, b.integer(llvm::maxIntN(width), width)));
}

static int levelsOf(int64_t tiles) { return std::bit_width(static_cast<uint64_t>(tiles)); }

static int64_t countFullTiles(Reduction kind, int64_t extent, int64_t tileExtent) {
  if (kind == Reduction::Dot)
    return extent > chainLength ? llvm::divideCeil(extent, chainLength) : 0;
  return extent > tileExtent ? extent / tileExtent : 0;
}

bool Reducer::dependsOnOrder(Reduction kind, Type element) {
  return isFloat(element) && kind != Reduction::Min && kind != Reduction::Max;
}

int64_t Reducer::leavesOf(int64_t steps) {
  return llvm::divideCeil(llvm::PowerOf2Ceil(steps), leafLength);
}

Reducer::Reducer(PackBuilder &b, Lanes &lanes, Reduction kind, Layout layout)
    : b(b), lanes(lanes), kind(kind), layout(layout),
      element(getElementTypeOrSelf(layout.partType)), isOrdered(dependsOnOrder(kind, element)),
      tileExtent(std::max(tileLength, layout.stepLength)),
      stepsPerTile(tileExtent / layout.stepLength),
      fullTiles(countFullTiles(kind, layout.extent, tileExtent)) {
  if (!isOrdered || kind == Reduction::Dot) {
    running = PackArray(b, b.splat(identity(), layout.partType).getType(), layout.parts, 1);
    running.set(0, identity());
  } else {
    const int64_t steps =
        std::min<int64_t>(llvm::divideCeil(layout.extent, layout.stepLength), stepsPerTile);
    tile =
        PackArray(b, layout.partType, layout.parts, layout.takesLeaves ? leavesOf(steps) : steps);
  }
  if (!isOrdered || fullTiles == 0)
    return;
  waiting = layout.stepLength > 1
                ? PackArray(b, element, 1, levelsOf(fullTiles))
                : PackArray(b, layout.partType, layout.parts, levelsOf(fullTiles));
  for (int level = 0; !carriesInLoop() && level < levelsOf(fullTiles); ++level)
    waiting.set(level, identity());
}

Pack Reducer::join(const Pack &x, const Pack &y) {
  constexpr std::array functions{Fn::Add, Fn::Mul, Fn::Minimum, Fn::Maximum, Fn::Add};
  return apply(b, functions[static_cast<size_t>(kind)], {x, y});
}

Value Reducer::identity() {
  if (isOrdered)
    return b.constant(b.getFloatAttr(element, kind == Reduction::Prod ? 1.0 : -0.0));
  // As ordered floats, both extremes are NaN.
  unsigned width = element.getIntOrFloatBitWidth();
  std::array<int64_t, 5> integers{0, 1, llvm::maxIntN(width), llvm::minIntN(width), 0};
  return b.integer(integers[static_cast<size_t>(kind)], width);
}

void Reducer::beginChain() {
  if (isOrdered)
    running.set(0, identity());
}

void Reducer::addProduct(const Pack &left, const Pack &right) {
  Pack total = running.get(0);
  running.set(0, isOrdered ? apply(b, Fn::Fma, {left, right, total})
                           : join(total, apply(b, Fn::Mul, {left, right})));
}

void Reducer::endChain(Value chainNumber) {
  if (!isOrdered || fullTiles == 0)
    return;
  if (!carriesInLoop())
    return addTile(chainNumber, running.get(0));
  // The number's low ones count the totals that wait for this one.
  const Pack below = b.make<arith::SubIOp>(
      b.make<arith::XOrIOp>(chainNumber, b.make<arith::AddIOp>(chainNumber, b.integer(1))),
      b.integer(1));
  Value carries = b.intrinsic("llvm.ctpop", below)[0];
  b.loop(b.integer(0), carries,
         [&](Value level) { running.set(0, join(waiting.get(level), running.get(0))); });
  waiting.set(carries, running.get(0));
}

void Reducer::add(Value stepNumber, Pack values, const Step *partial) {
  PackBackend n(b);
  if (isFloat(element) && !isOrdered) {
    Pack isNan = b.compare(arith::CmpFPredicate::UNO, values, values);
    Value neutral = identity();
    values = b.select(isNan, neutral,
                      flipNegatives(b, b.convert<arith::BitcastOp>(values, neutral.getType())));
  }
  if (partial) {
    values = b.select(partial->active, values, identity());
    values.parts.resize(partial->parts(), values[0]);
    values.parts.resize(layout.parts, identity());
  }
  if (!isOrdered)
    return running.set(0, join(running.get(0), values));
  if (layout.takesLeaves)
    return leaf.push_back(values);

  U32 number = n.wrap<U32>(stepNumber), last = n.u32(stepsPerTile - 1), place = number & last;
  tile.set(place.pack[0], values);
  if (partial || fullTiles == 0)
    return;
  b.ifThen((place == last).pack[0],
           [&] { endTile((number >> n.u32(llvm::Log2_64(stepsPerTile))).pack[0]); });
}

void Reducer::endLeaf(Value leafNumber) {
  if (isOrdered)
    tile.set(leafNumber, foldInHalves(std::ssize(leaf), [&](int64_t step) { return leaf[step]; }));
  leaf.clear();
}

void Reducer::endTile(Value tileNumber) {
  if (isOrdered)
    addTile(tileNumber, foldTile(stepsPerTile));
}

Pack Reducer::foldLanes(const Pack &values) {
  if (layout.stepLength == 1)
    return values;
  return lanes.fold(values, [this](const Pack &x, const Pack &y) { return join(x, y); });
}

Pack Reducer::foldInHalves(int64_t count, function_ref<Pack(int64_t)> term) {
  // Depth first, so that few values are live. Padding is the identity, and is left out.
  auto fold = [&](auto &self, int64_t first, int64_t stride) -> Pack {
    if (first + stride >= count)
      return term(first);
    Pack even = self(self, first, 2 * stride);
    return join(even, self(self, first + stride, 2 * stride));
  };
  return fold(fold, 0, 1);
}

Pack Reducer::foldTile(int64_t steps) {
  return foldLanes(foldInHalves(layout.takesLeaves ? leavesOf(steps) : steps,
                                [&](int64_t place) { return tile.get(place); }));
}

// Counts in binary: the total joins each waiting one whose bit is set, and then waits itself.
void Reducer::addTile(Value tileNumber, Pack total) {
  PackBackend n(b);
  for (int level = 0; level < levelsOf(fullTiles); ++level) {
    Pack earlier = waiting.get(level);
    // Without a branch, a level takes the total whenever its bit is clear. Only the last of these
    // is complete, and that is the one that stays.
    auto isWaiting = (n.wrap<U32>(tileNumber) & n.u32(1U << level)) != n.u32(0);
    waiting.set(level, b.select(isWaiting.pack, earlier, total));
    total = join(earlier, total);
  }
}

Pack Reducer::finish() {
  if (!isOrdered) {
    Pack result = foldLanes(running.get(0));
    return isFloat(element) ? b.convert<arith::BitcastOp>(flipNegatives(b, result), element)
                            : result;
  }
  if (kind == Reduction::Dot && fullTiles == 0)
    return running.get(0);
  std::optional<Pack> total;
  if (int64_t rest = layout.extent - fullTiles * tileExtent; rest > 0 && kind != Reduction::Dot)
    total = foldTile(llvm::divideCeil(rest, layout.stepLength));
  for (int level = 0; level < levelsOf(fullTiles); ++level)
    if (fullTiles >> level & 1)
      total = total ? join(waiting.get(level), *total) : waiting.get(level);
  return *total;
}

} // namespace evoc::codegen
