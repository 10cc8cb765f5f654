#include "compiler/codegen/Reducer.h"

#include "compiler/codegen/Functions.h"
#include "compiler/codegen/PackBackend.h"
#include "compiler/numerics/Layout.h"

#include <mlir/Dialect/LLVMIR/LLVMDialect.h>

#include <bit>

using namespace mlir;
using evoc::evo::Fn;
using evoc::evo::Reduction;
using evoc::numerics::tileLength;

namespace evoc::codegen {

using F32 = PackBackend::F32;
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
static U32 flipNegatives(PackBackend &n, const U32 &bits) {
  return bits ^ (n.shiftRightSigned(bits, 31) & n.u32(INT32_MAX));
}

static int levelsOf(int64_t tiles) { return std::bit_width(static_cast<uint64_t>(tiles)); }

Reducer::Reducer(PackBuilder &b, Lanes &lanes, Reduction kind, Layout layout)
    : b(b), lanes(lanes), kind(kind), layout(layout),
      onReals(getElementTypeOrSelf(layout.partType).isF32()),
      isOrdered(onReals && (kind == Reduction::Sum || kind == Reduction::Prod)),
      stepsPerTile(tileLength / layout.stepLength),
      fullTiles(layout.extent > tileLength ? layout.extent / tileLength : 0) {
  if (!isOrdered) {
    Type integers = b.splat(b.integer(0), layout.partType).getType();
    running = PackArray(b, integers, layout.parts, 1);
    running.set(0, identity());
    return;
  }
  int64_t steps = llvm::divideCeil(layout.extent, layout.stepLength);
  tile = PackArray(b, layout.partType, layout.parts, std::min(steps, stepsPerTile));
  if (fullTiles == 0)
    return;
  waiting = layout.stepLength > 1
                ? PackArray(b, b.getF32Type(), 1, levelsOf(fullTiles))
                : PackArray(b, layout.partType, layout.parts, levelsOf(fullTiles));
  for (int level = 0; level < levelsOf(fullTiles); ++level)
    waiting.set(level, identity());
}

Pack Reducer::join(const Pack &x, const Pack &y) {
  constexpr std::array functions{Fn::Add, Fn::Mul, Fn::Minimum, Fn::Maximum};
  return apply(b, functions[static_cast<size_t>(kind)], {x, y});
}

Value Reducer::identity() {
  if (isOrdered)
    return b.real(kind == Reduction::Sum ? -0.0F : 1.0F);
  // As ordered floats, both extremes are NaN.
  constexpr std::array<int64_t, 4> integers{0, 1, INT32_MAX, INT32_MIN};
  return b.integer(integers[static_cast<size_t>(kind)]);
}

void Reducer::add(Value stepNumber, Pack values, const Step *partial) {
  PackBackend n(b);
  if (onReals && !isOrdered) {
    Pack isNan = b.compare(arith::CmpFPredicate::UNO, values, values);
    values = b.select(isNan, identity(), flipNegatives(n, n.bits(n.wrap<F32>(values))).pack);
  }
  if (partial) {
    values = b.select(partial->active, values, identity());
    values.parts.resize(partial->parts(), values[0]);
    values.parts.resize(layout.parts, identity());
  }
  if (!isOrdered)
    return running.set(0, join(running.get(0), values));

  U32 number = n.wrap<U32>(stepNumber), last = n.u32(stepsPerTile - 1), place = number & last;
  tile.set(place.pack[0], values);
  if (partial || fullTiles == 0)
    return;
  b.ifThen((place == last).pack[0], [&] {
    addTile((number >> n.u32(llvm::Log2_64(stepsPerTile))).pack[0], foldTile(stepsPerTile));
  });
}

Pack Reducer::foldLanes(const Pack &values) {
  if (layout.stepLength == 1)
    return values;
  return lanes.fold(values, [this](const Pack &x, const Pack &y) { return join(x, y); });
}

Pack Reducer::foldTile(int64_t steps) {
  // Depth first, so that few values are live. Padding is the identity, and is left out.
  auto fold = [&](auto &self, int64_t first, int64_t stride) -> Pack {
    if (first + stride >= steps)
      return tile.get(first);
    Pack even = self(self, first, 2 * stride);
    return join(even, self(self, first + stride, 2 * stride));
  };
  return foldLanes(fold(fold, 0, 1));
}

// Counts in binary, without a branch. A level takes the incoming total for as long as its bit is
// clear; only the last of these is complete, and that is the one that stays.
void Reducer::addTile(Value tileNumber, Pack total) {
  PackBackend n(b);
  for (int level = 0; level < levelsOf(fullTiles); ++level) {
    Pack earlier = waiting.get(level);
    auto isWaiting = (n.wrap<U32>(tileNumber) & n.u32(1U << level)) != n.u32(0);
    waiting.set(level, b.select(isWaiting.pack, earlier, total));
    total = join(earlier, total);
  }
}

Pack Reducer::finish() {
  if (!isOrdered) {
    PackBackend n(b);
    Pack result = foldLanes(running.get(0));
    return onReals ? n.fromBits(flipNegatives(n, n.wrap<U32>(result))).pack : result;
  }
  std::optional<Pack> total;
  if (int64_t rest = layout.extent - fullTiles * tileLength)
    total = foldTile(llvm::divideCeil(rest, layout.stepLength));
  for (int level = 0; level < levelsOf(fullTiles); ++level)
    if (fullTiles >> level & 1)
      total = total ? join(waiting.get(level), *total) : waiting.get(level);
  return *total;
}

} // namespace evoc::codegen
