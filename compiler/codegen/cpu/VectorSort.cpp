// Batcher's bitonic network (1968) on vectors. A block that fits in the registers is sorted there,
// and blocks are merged through memory.
#include "compiler/codegen/cpu/VectorLanes.h"

#include <mlir/Dialect/LLVMIR/LLVMDialect.h>

#include <bit>

using namespace mlir;

namespace evoc::codegen {
namespace {

/// The lesser and the greater in each lane.
std::pair<Value, Value> compareLanes(PackBuilder &b, Value x, Value y) {
  if (getElementTypeOrSelf(x).isInteger())
    return {arith::MinSIOp::create(b, x, y), arith::MaxSIOp::create(b, x, y)};
  const auto plain = LLVM::FastmathFlags::nnan | LLVM::FastmathFlags::nsz;
  return {LLVM::MinNumOp::create(b, x, y, plain), LLVM::MaxNumOp::create(b, x, y, plain)};
}

/// Vectors in registers, each lane of which has a place in the network. A comparison moves no
/// element back to where it lay: the lanes take new places instead. The places of a vector always
/// differ from those of any other by one xor, so all its partners lie in one vector.
class Network {
public:
  using Places = SmallVector<int64_t, 16>;

  /// Unsorted elements may take any places. `byColumns` puts neighbours in different vectors, so
  /// that the many short comparisons need no shuffle.
  Network(PackBuilder &b, ArrayRef<Value> vectors, bool byColumns)
      : b(b), width(cast<VectorType>(vectors.front().getType()).getNumElements()),
        size(width * std::ssize(vectors)) {
    for (auto [number, vector] : llvm::enumerate(vectors)) {
      held.push_back({vector, {}});
      for (int64_t lane = 0; lane < width; ++lane)
        held.back().places.push_back(byColumns ? lane * vectors.size() + number
                                               : number * width + lane);
    }
  }

  /// Of each two sorted runs of `kept`, a power of two, only the lesser half goes on.
  void sort(int64_t kept) {
    for (int64_t half = 1; half < size; half *= 2) {
      const int64_t run = std::min(half, kept);
      compare(half | (run - 1));
      if (half >= kept)
        llvm::erase_if(held, [&](const Held &each) { return countSet(each, half) == width; });
      merge(run);
    }
  }

  /// Sorts each bitonic run of that length.
  void merge(int64_t run) {
    for (int64_t gap = run / 2; gap > 0; gap /= 2)
      compare(gap);
  }

  /// What is left, in the order of its places.
  SmallVector<Value> finish() {
    for (int64_t bit = size / 2; bit >= width; bit /= 2)
      if (const int64_t other = stepToAnother(width / 2); other && countSet(held[0], bit) % width)
        forPairs(other, [&](Held &x, Held &y) {
          Held low = pick(x, y, halfOf(x, y, bit, false));
          y = pick(x, y, halfOf(x, y, bit, true));
          x = low;
        });
    for (Held &each : held) {
      Places ascending = each.places;
      llvm::sort(ascending);
      each = pick(each, each, ascending);
    }
    llvm::sort(held, [](const Held &x, const Held &y) { return x.places[0] < y.places[0]; });
    return llvm::map_to_vector(held, [](const Held &each) { return each.vector; });
  }

private:
  struct Held {
    Value vector;
    Places places;
  };

  static int64_t countSet(const Held &each, int64_t bit) {
    return llvm::count_if(each.places, [&](int64_t place) { return (place & bit) != 0; });
  }

  Held *holderOf(int64_t place) {
    Held *found = llvm::find_if(
        held, [&](const Held &each) { return llvm::is_contained(each.places, place); });
    return found == held.end() ? nullptr : found;
  }

  /// The highest bit, from that one down, that leads from a place to one in another vector; or 0.
  int64_t stepToAnother(int64_t bit) {
    while (bit > 0 && llvm::is_contained({static_cast<Held *>(nullptr), held.data()},
                                         holderOf(held[0].places[0] ^ bit)))
      bit /= 2;
    return bit;
  }

  void forPairs(int64_t step, function_ref<void(Held &, Held &)> body) {
    SmallVector<std::pair<Held *, Held *>> pairs;
    for (Held &each : held)
      if (Held *other = holderOf(each.places[0] ^ step); other >= &each)
        pairs.emplace_back(&each, other);
    for (auto [x, y] : pairs)
      body(*x, *y);
  }

  Held pick(const Held &x, const Held &y, const Places &places) {
    auto source = [&](int64_t lane) -> int64_t {
      const int64_t own = llvm::find(x.places, places[lane]) - x.places.begin();
      return own < width ? own : width + (llvm::find(y.places, places[lane]) - y.places.begin());
    };
    return {places == x.places ? x.vector : b.shuffle(x.vector, y.vector, width, source), places};
  }

  /// The places of both that have the bit so. Those of one of them keep their lanes.
  static Places halfOf(const Held &x, const Held &y, int64_t bit, bool isSet) {
    auto isWanted = [&](int64_t place) { return ((place & bit) != 0) == isSet; };
    Places places = (isSet ? y : x).places;
    auto others = llvm::make_filter_range((isSet ? x : y).places, isWanted).begin();
    for (int64_t &place : places)
      if (!isWanted(place))
        place = *others++;
    return places;
  }

  /// Each place with that place xor `mask`.
  void compare(int64_t mask) {
    auto changed = [](Places places, auto change) {
      llvm::transform(places, places.begin(), change);
      return places;
    };
    auto exchange = [&](const Held &x, const Held &y, const Places &own) {
      const Places partners = changed(own, [&](int64_t place) { return place ^ mask; });
      auto [least, most] = compareLanes(b, pick(x, y, own).vector, pick(y, x, partners).vector);
      return std::pair<Held, Held>{
          {least, changed(own, [&](int64_t place) { return std::min(place, place ^ mask); })},
          {most, changed(own, [&](int64_t place) { return std::max(place, place ^ mask); })}};
    };
    if (holderOf(held[0].places[0] ^ mask) != held.data())
      return forPairs(mask, [&](Held &x, Held &y) { std::tie(x, y) = exchange(x, y, x.places); });
    if (held.size() == 1) {
      auto [least, most] = exchange(held[0], held[0], held[0].places);
      const Places &places = held[0].places;
      held[0].vector = b.shuffle(least.vector, most.vector, width, [&](int64_t lane) {
        return places[lane] == least.places[lane] ? lane : width + lane;
      });
      return;
    }
    // The highest bit is compared least often, so it does least harm among the lanes.
    const auto top = static_cast<int64_t>(std::bit_floor<uint64_t>(mask));
    forPairs(stepToAnother(size / 2),
             [&](Held &x, Held &y) { std::tie(x, y) = exchange(x, y, halfOf(x, y, top, false)); });
  }

  PackBuilder &b;
  int64_t width, size;
  SmallVector<Held> held;
};

/// Works on whole vectors. The last few elements are copied to a spare one, and all those after it
/// are one more that holds the greatest number, which no comparison moves.
class RowSorter {
public:
  RowSorter(PackBuilder &b, Value start, VectorType type, int64_t count, int64_t mostHeld)
      : b(b), start(start), type(type), width(type.getNumElements()), count(count),
        vectors(llvm::divideCeil(count, width)),
        block(std::min<int64_t>(mostHeld, llvm::PowerOf2Ceil(vectors))),
        spare(b.allocate(type, 2)) {}

  void run(int64_t wanted) {
    Type element = type.getElementType();
    const unsigned bits = element.getIntOrFloatBitWidth();
    Value greatest = b.splat(element.isInteger() ? b.integer(llvm::maxIntN(bits), bits)
                                                 : b.constant(b.getFloatAttr(element, INFINITY)),
                             type);
    Value last = b.integer(count / width), tail = b.address(start, type, last);
    Value inTail = b.integers(width, 1, [&](int64_t lane) { return lane < count % width; });
    store(b.integer(count / width + 1), greatest);
    store(last, LLVM::MaskedLoadOp::create(b, type, tail, inTail, greatest, bits / 8));
    const auto kept = static_cast<int64_t>(llvm::PowerOf2Ceil(wanted));
    if (vectors <= block || 2 * kept <= block * width)
      keepLeast(kept);
    else
      sortAndMerge();
    if (wanted > count / width * width)
      LLVM::MaskedStoreOp::create(b, load(last), tail, inTail, bits / 8);
  }

private:
  Value add(Value x, int64_t y) { return b.make<arith::AddIOp>(x, b.integer(y))[0]; }
  Value times(Value x, int64_t y) { return b.make<arith::MulIOp>(x, b.integer(y))[0]; }
  Value isBelow(Value x, int64_t y) {
    return b.compare(arith::CmpIPredicate::slt, x, b.integer(y))[0];
  }

  Value addressOf(Value vector) {
    Pack past = b.make<arith::MinSIOp>(add(vector, -(count / width)), b.integer(1));
    return b.select(isBelow(vector, count / width), b.address(start, type, vector),
                    b.address(spare, type, past[0]))[0];
  }
  Value load(Value vector) {
    return LLVM::LoadOp::create(b, type, addressOf(vector), type.getElementTypeBitWidth() / 8);
  }
  void store(Value vector, Value value) {
    LLVM::StoreOp::create(b, value, addressOf(vector), type.getElementTypeBitWidth() / 8);
  }

  void repeat(int64_t trips, function_ref<void(Value)> body) {
    trips == 1 ? body(b.integer(0)) : b.loop(b.integer(0), b.integer(trips), body);
  }

  void inRegisters(Value first, bool byColumns, function_ref<void(Network &)> work) {
    Network network(
        b,
        llvm::map_to_vector(llvm::seq(block), [&](int64_t each) { return load(add(first, each)); }),
        byColumns);
    work(network);
    for (auto [each, vector] : llvm::enumerate(network.finish()))
      if (std::cmp_less(each, vectors))
        store(add(first, each), vector);
  }

  /// Blocks are taken from the end, and each overlaps what the one before has kept.
  void keepLeast(int64_t kept) {
    const int64_t advance = std::max<int64_t>(block - llvm::divideCeil(kept, width), 1);
    const int64_t later = llvm::divideCeil(std::max<int64_t>(vectors - block, 0), advance);
    repeat(later + 1, [&](Value number) {
      inRegisters(times(add(number, -later), -advance), /*byColumns=*/true,
                  [&](Network &network) { network.sort(kept); });
    });
  }

  /// Each vector with the one whose number differs by `mask`; `gap` is the highest bit of that.
  void compareVectors(Value gap, Value mask, bool mirrors) {
    auto mirrored = [&](Value vector) {
      return mirrors
                 ? b.shuffle(vector, vector, width, [&](int64_t lane) { return width - 1 - lane; })
                 : vector;
    };
    repeat(static_cast<int64_t>(llvm::PowerOf2Ceil(vectors) / 2), [&](Value pair) {
      Value low = b.make<arith::SubIOp>(times(pair, 2), b.both(pair, add(gap, -1)))[0];
      Value high = b.make<arith::XOrIOp>(low, mask)[0];
      b.ifThen(isBelow(high, vectors), [&] {
        auto [least, most] = compareLanes(b, load(low), mirrored(load(high)));
        store(low, least);
        store(high, mirrored(most));
      });
    });
  }

  void sortAndMerge() {
    const int64_t blocks = llvm::divideCeil(vectors, block);
    repeat(blocks, [&](Value number) {
      inRegisters(times(number, block), /*byColumns=*/true,
                  [&](Network &network) { network.sort(block * width); });
    });
    repeat(llvm::Log2_64_Ceil(blocks), [&](Value level) {
      Value run = b.make<arith::ShLIOp>(b.integer(block), level)[0];
      compareVectors(run, add(times(run, 2), -1), /*mirrors=*/true);
      b.loop(b.integer(0), level, [&](Value step) {
        Value gap = b.make<arith::ShRUIOp>(run, add(step, 1))[0];
        compareVectors(gap, gap, /*mirrors=*/false);
      });
      repeat(blocks, [&](Value number) {
        inRegisters(times(number, block), /*byColumns=*/false,
                    [&](Network &network) { network.merge(block * width); });
      });
    });
  }

  PackBuilder &b;
  Value start;
  VectorType type;
  int64_t width, count, vectors, block;
  Value spare;
};

} // namespace

// Half of the registers hold elements, and there are twice as many of them as lanes.
void VectorLanes::sort(const Access &access, int64_t count, int64_t wanted) {
  RowSorter(b, b.address(access.buffer, access.element, access.index[0]),
            VectorType::get(width * 4 / access.elementBytes(), access.element), count, width)
      .run(wanted);
}

} // namespace evoc::codegen
