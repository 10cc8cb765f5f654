// Batcher's sorting networks (1968) as a kernel's own ops.
#include "compiler/costs/Prices.h"
#include "compiler/transforms/Passes.h"

using namespace mlir;
using namespace evoc::kernel;
using evoc::evo::Fn;

namespace evoc::transforms {
namespace {

class SortWriter {
public:
  explicit SortWriter(SortOp sort) : sort(sort), b(sort.getLoc(), sort) {}

  /// The bitonic network. Each merge begins by comparing mirror images, so every comparator puts
  /// the lesser element first, and those that reach past the end can be left out.
  void writeSweeps() {
    Value one = integer(1), run = scalar(one), gap = scalar(one);
    sweep(costs::sortingStages(sort.getCount()), /*isOrdered=*/true, [&](Value) {
      // Sorted runs of `length` are being merged, between elements that lie `distance` apart.
      Value length = load(run, integer(0)), distance = load(gap, integer(0));
      Value doubled = apply(Fn::Add, {length, length});
      Value mask = apply(Fn::Where, {apply(Fn::Equal, {distance, length}),
                                     apply(Fn::Sub, {doubled, one}), distance});
      sweep(sort.getCount(), /*isOrdered=*/false,
            [&](Value low) { exchange(low, apply(Fn::Xor, {low, mask})); });
      Value isMerged = apply(Fn::Equal, {distance, one});
      Value halved = apply(Fn::FloorDiv, {distance, integer(2)});
      StoreOp::create(b, apply(Fn::Where, {isMerged, doubled, length}), run, integer(0));
      StoreOp::create(b, apply(Fn::Where, {isMerged, doubled, halved}), gap, integer(0));
    });
  }

  /// The odd-even merges, which have fewer comparators, with no loop and no memory between them.
  void writeUnrolled() {
    const int64_t count = sort.getCount();
    auto values = llvm::map_to_vector(llvm::seq(count), [&](int64_t place) {
      return load(sort.getBuffer(), indexOf(integer(place)));
    });
    for (int64_t run = 1; run < count; run *= 2)
      for (int64_t gap = run; gap > 0; gap /= 2)
        for (int64_t low = gap % run; low + gap < count; ++low)
          if ((low - gap % run) / gap % 2 == 0 && low / (2 * run) == (low + gap) / (2 * run))
            std::tie(values[low], values[low + gap]) = ordered(values[low], values[low + gap]);
    for (int64_t place = 0; place < sort.getWanted(); ++place)
      StoreOp::create(b, values[place], sort.getBuffer(), indexOf(integer(place)));
  }

private:
  std::pair<Value, Value> ordered(Value x, Value y) {
    Value swaps = apply(Fn::Less, {y, x}), lesser = apply(Fn::Where, {swaps, y, x});
    return {lesser, apply(Fn::Where, {swaps, x, y})};
  }

  void exchange(Value low, Value high) {
    Value isPair = apply(
        Fn::And, {apply(Fn::Less, {low, high}), apply(Fn::Less, {high, integer(sort.getCount())})});
    auto branch = WhileOp::create(b, scalar(isPair), /*once=*/true);
    const OpBuilder::InsertionGuard restore(b);
    b.createBlock(&branch.getBodyRegion());
    Value first = indexOf(low), second = indexOf(high);
    Value x = load(sort.getBuffer(), first), y = load(sort.getBuffer(), second);
    const auto [lesser, greater] = ordered(x, y);
    StoreOp::create(b, lesser, sort.getBuffer(), first);
    StoreOp::create(b, greater, sort.getBuffer(), second);
  }

  Value indexOf(Value place) {
    if (Type type = sort.getIndex().getType(); type != place.getType())
      place = ApplyOp::create(b, type, Fn::Convert, place);
    return apply(Fn::Add, {sort.getIndex(), place});
  }

  void sweep(int64_t extent, bool isOrdered, function_ref<void(Value)> body) {
    auto op = SweepOp::create(b, TypeRange(), extent, b.getArrayAttr({}), isOrdered);
    const OpBuilder::InsertionGuard restore(b);
    body(b.createBlock(&op.getBodyRegion(), {}, b.getI32Type(), b.getLoc())->getArgument(0));
    YieldOp::create(b, ValueRange());
  }

  /// A local that holds the value.
  Value scalar(Value value) {
    Value local = LocalOp::create(b, MemRefType::get({}, value.getType()));
    StoreOp::create(b, value, local, integer(0));
    return local;
  }

  Value integer(int64_t value) {
    return arith::ConstantOp::create(b, b.getI32IntegerAttr(static_cast<int32_t>(value)));
  }
  Value apply(Fn fn, ValueRange inputs) {
    return ApplyOp::create(b, evo::resultTypeOf(fn, inputs.getTypes()), fn, inputs);
  }
  Value load(Value buffer, Value index) {
    return LoadOp::create(b, elementTypeOf(buffer), buffer, index, Value(), /*own_row=*/true);
  }

  SortOp sort;
  ImplicitLocOpBuilder b;
};

} // namespace

void expandSort(SortOp sort, int64_t longestUnrolled) {
  SortWriter writer(sort);
  sort.getCount() <= longestUnrolled ? writer.writeUnrolled() : writer.writeSweeps();
  sort.erase();
}

} // namespace evoc::transforms
