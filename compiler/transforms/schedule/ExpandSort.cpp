// Batcher's sorting networks (1968) as a kernel's own ops.
#include "compiler/costs/Prices.h"
#include "compiler/transforms/Passes.h"
#include "compiler/transforms/schedule/OpWriter.h"

using namespace mlir;
using namespace evoc::kernel;
using evoc::evo::Fn;

namespace evoc::transforms {
namespace {

class SortWriter : OpWriter {
public:
  explicit SortWriter(SortOp sort) : OpWriter(sort), sort(sort) {}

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
    when(isPair, [&] {
      Value first = indexOf(low), second = indexOf(high);
      Value x = load(sort.getBuffer(), first), y = load(sort.getBuffer(), second);
      const auto [lesser, greater] = ordered(x, y);
      StoreOp::create(b, lesser, sort.getBuffer(), first);
      StoreOp::create(b, greater, sort.getBuffer(), second);
    });
  }

  Value indexOf(Value place) {
    if (Type type = sort.getIndex().getType(); type != place.getType())
      place = ApplyOp::create(b, type, Fn::Convert, place);
    return apply(Fn::Add, {sort.getIndex(), place});
  }

  SortOp sort;
};

} // namespace

void expandSort(SortOp sort, int64_t longestUnrolled) {
  SortWriter writer(sort);
  sort.getCount() <= longestUnrolled ? writer.writeUnrolled() : writer.writeSweeps();
  sort.erase();
}

} // namespace evoc::transforms
