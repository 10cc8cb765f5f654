// Accesses in which each lane has an address of its own. A plain load for each lane costs less than
// a gather, and far less once it brings a run of elements, which shuffles then deal to the vectors.
#include "compiler/codegen/cpu/VectorLanes.h"

#include "compiler/analysis/Strides.h"

#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/IR/Matchers.h>

using namespace mlir;

namespace evoc::codegen {

static int64_t lengthOf(Value vector) {
  return cast<VectorType>(vector.getType()).getNumElements();
}

/// Of n vectors: swaps element k of each n in vector j with element j of those in vector k.
static void transposeBlocks(PackBuilder &b, MutableArrayRef<Value> vectors) {
  const int64_t width = lengthOf(vectors.front());
  for (int64_t bit = 1; bit < std::ssize(vectors); bit *= 2) {
    for (int64_t low = 0; low < std::ssize(vectors); ++low) {
      if (low & bit)
        continue;
      Value x = vectors[low], y = vectors[low | bit];
      vectors[low] = b.shuffle(
          x, y, width, [&](int64_t lane) { return lane & bit ? width + lane - bit : lane; });
      vectors[low | bit] =
          b.shuffle(x, y, width, [&](int64_t lane) { return lane + (lane & bit ? width : bit); });
    }
  }
}

static Value joinPieces(PackBuilder &b, ArrayRef<Value> pieces) {
  if (pieces.size() == 1)
    return pieces.front();
  Value low = joinPieces(b, pieces.take_front(pieces.size() / 2));
  Value high = joinPieces(b, pieces.drop_front(pieces.size() / 2));
  return b.shuffle(low, high, 2 * lengthOf(low), std::identity());
}

static bool hasKnownLanes(const Access &access) {
  return llvm::all_of(access.guard.parts, isAlways) &&
         llvm::all_of(access.step->active.parts,
                      [](Value mask) { return matchPattern(mask, m_Constant()); });
}

static bool takesWholeVectors(const Access &access, size_t part, int64_t length, int64_t width) {
  return access.first && areRunsClose(access.stride, length, access.elementBytes(), width) &&
         isAlways(access.guard[part]) && isAlways(access.step->active[part]);
}

static Value startOfPart(PackBuilder &b, const Access &access, size_t part, int64_t width) {
  return b.address(b.address(access.buffer, access.element, access.first), access.element,
                   b.integer(static_cast<int64_t>(part) * width * access.stride, 64));
}

/// Lane i is element `source(i)` of the vectors set end to end.
static Value pickLanes(PackBuilder &b, ArrayRef<Value> vectors,
                       function_ref<int64_t(int64_t)> source) {
  const int64_t width = lengthOf(vectors.front());
  Value picked = vectors.front();
  for (int64_t next = 1; next < std::ssize(vectors); ++next)
    picked = b.shuffle(picked, vectors[next], width, [&](int64_t lane) {
      const int64_t from = source(lane);
      if (from / width == next)
        return width + from % width;
      return next == 1 && from < width ? from : lane;
    });
  return picked;
}

static Access shifted(PackBuilder &b, Access access, size_t elements) {
  access.index = b.make<arith::AddIOp>(access.index, b.integerLike(access.index, elements));
  access.first = {};
  access.stride = 0;
  return access;
}

bool VectorLanes::isEvenlySpaced(const Access &access) {
  return access.first && hasKnownLanes(access);
}

SmallVector<Value> VectorLanes::addressesOf(const Access &access, size_t part) {
  const Value mask = b.both(access.step->active[part], access.guard[part])[0];
  DenseElementsAttr known;
  matchPattern(mask, m_Constant(&known));
  // An idle lane may have any index.
  Value indices = b.splat(access.index[part], mask.getType());
  if (!known)
    indices = b.select(mask, indices, b.integerLike(access.index, 0))[0];
  Value first =
      isEvenlySpaced(access) ? b.address(access.buffer, access.element, access.first) : Value();
  return llvm::map_to_vector(llvm::seq(width), [&](int64_t lane) -> Value {
    if (known && !known.getValues<bool>()[lane])
      return {};
    if (first)
      return b.address(first, access.element,
                       b.integer((static_cast<int64_t>(part) * width + lane) * access.stride, 64));
    return b.address(access.buffer, access.element,
                     LLVM::ExtractElementOp::create(b, indices, b.integer(lane)));
  });
}

Lanes::Run VectorLanes::loadRun(const Access &access, int64_t length) {
  const auto block = static_cast<int64_t>(llvm::PowerOf2Ceil(length));
  Type pieceType = VectorType::get(length, access.element);
  Run run(length);
  if (!hasKnownLanes(access) && !access.holdsStart) {
    for (auto [place, value] : llvm::enumerate(run))
      value = load(shifted(b, access, place));
    return run;
  }
  for (size_t part = 0; part < access.step->parts(); ++part) {
    if (takesWholeVectors(access, part, length, width)) {
      // The last vector ends with the last run, and overlaps the one before.
      const int64_t span = (width - 1) * access.stride + length, whole = (span - 1) / width;
      Value start = startOfPart(b, access, part, width);
      auto vectors = llvm::map_to_vector(llvm::seq(whole + 1), [&](int64_t number) -> Value {
        Value address =
            b.address(start, access.element, b.integer(std::min(number * width, span - width)));
        return LLVM::LoadOp::create(b, partType(access.element), address, access.elementBytes(),
                                    /*isVolatile=*/false, /*isNonTemporal=*/false,
                                    access.isReadOnly);
      });
      for (auto [place, pack] : llvm::enumerate(run))
        pack.parts.push_back(pickLanes(b, vectors, [&](int64_t lane) {
          const int64_t at = lane * access.stride + static_cast<int64_t>(place);
          return at < whole * width ? at : at + (whole + 1) * width - span;
        }));
      continue;
    }
    SmallVector<SmallVector<Value>> pieces(block);
    for (auto [lane, address] : llvm::enumerate(addressesOf(access, part))) {
      Value piece = address ? LLVM::LoadOp::create(b, pieceType, address, access.elementBytes(),
                                                   /*isVolatile=*/false, /*isNonTemporal=*/false,
                                                   access.isReadOnly)
                            : b.zero(pieceType);
      pieces[lane % block].push_back(b.shuffle(piece, piece, block, std::identity()));
    }
    auto vectors = llvm::map_to_vector(pieces, [&](auto &each) { return joinPieces(b, each); });
    transposeBlocks(b, vectors);
    for (auto [pack, vector] : llvm::zip(run, vectors))
      pack.parts.push_back(vector);
  }
  return run;
}

void VectorLanes::storeRun(const Access &access, const Run &run) {
  const int64_t length = std::ssize(run);
  if (!hasKnownLanes(access)) {
    for (auto [place, value] : llvm::enumerate(run))
      store(shifted(b, access, place), value);
    return;
  }
  const auto block = static_cast<int64_t>(llvm::PowerOf2Ceil(length));
  for (size_t part = 0; part < access.step->parts(); ++part) {
    auto vectors = llvm::map_to_vector(llvm::seq(block), [&](int64_t place) {
      return b.splat(run[place % length][part], partType(access.element));
    });
    if (length == access.stride && takesWholeVectors(access, part, length, width)) {
      Value start = startOfPart(b, access, part, width);
      for (int64_t first = 0; first < length * width; first += width) {
        Value whole = pickLanes(b, ArrayRef(vectors).take_front(length), [&](int64_t lane) {
          return (first + lane) % length * width + (first + lane) / length;
        });
        LLVM::StoreOp::create(b, whole, b.address(start, access.element, b.integer(first)),
                              access.elementBytes());
      }
      continue;
    }
    transposeBlocks(b, vectors);
    for (auto [lane, address] : llvm::enumerate(addressesOf(access, part))) {
      if (!address)
        continue;
      Value vector = vectors[lane % block];
      const auto first = static_cast<int64_t>(lane - lane % block);
      LLVM::StoreOp::create(
          b, b.shuffle(vector, vector, length, [&](int64_t at) { return first + at; }), address,
          access.elementBytes());
    }
  }
}

} // namespace evoc::codegen
