#include "compiler/codegen/Draws.h"

#include "compiler/codegen/PackBackend.h"
#include "compiler/numerics/Distributions.h"
#include "compiler/numerics/Layout.h"
#include "compiler/numerics/Philox.h"

#include <mlir/Dialect/LLVMIR/LLVMDialect.h>

using evoc::evo::Distribution;

namespace evoc::codegen {

using F32 = PackBackend::F32;
using U32 = PackBackend::U32;
using U64 = PackBackend::U64;

std::array<Pack, 4> wideBlockWords(PackBuilder &b, const Stream &stream, const Pack &block) {
  PackBackend n(b);
  auto widen = [&](const Pack &word) { return n.widen(n.wrap<U32>(word)); };
  std::array<U64, 4> state{n.wrap<U64>(block), widen(stream.row), widen(stream.generation),
                           widen(stream.site)};
  U64 lowHalf = n.u64(UINT32_MAX), half = n.u64(32), whole = n.wrap<U64>(stream.key);
  std::array<U64, 2> key{whole, whole >> half};
  for (int round = 0; round < numerics::philoxRounds; ++round) {
    U64 first = (state[0] & lowHalf) * n.u64(numerics::philoxMultipliers[0]);
    U64 second = (state[2] & lowHalf) * n.u64(numerics::philoxMultipliers[1]);
    state = {(second >> half) ^ (state[1] ^ key[0]), second, (first >> half) ^ (state[3] ^ key[1]),
             first};
    key = {key[0] + n.u64(numerics::philoxKeySteps[0]),
           key[1] + n.u64(numerics::philoxKeySteps[1])};
  }
  return {state[0].pack, state[1].pack, state[2].pack, state[3].pack};
}

static bool hasVectors(const Stream &stream, const Pack &block) {
  return block.hasVectors() || stream.key.hasVectors() || stream.row.hasVectors();
}

std::array<Pack, 4> blockWords(PackBuilder &b, const Stream &stream, const Pack &block) {
  PackBackend n(b);
  if (hasVectors(stream, block)) {
    std::array<Pack, 4> words = wideBlockWords(b, stream, n.widen(n.wrap<U32>(block)).pack);
    for (Pack &word : words)
      word = n.narrow(n.wrap<U64>(word)).pack;
    return words;
  }
  U64 key = n.wrap<U64>(stream.key);
  auto words = numerics::philox(n,
                                {n.wrap<U32>(block), n.wrap<U32>(stream.row),
                                 n.wrap<U32>(stream.generation), n.wrap<U32>(stream.site)},
                                {n.narrow(key), n.narrow(key >> n.u64(32))});
  return {words[0].pack, words[1].pack, words[2].pack, words[3].pack};
}

std::array<Pack, 2> toValues(PackBuilder &b, Distribution distribution, const Pack &first,
                             const Pack &second) {
  PackBackend n(b);
  if (distribution == Distribution::Uniform)
    return {numerics::unitUniform(n, n.wrap<U32>(first)).pack,
            numerics::unitUniform(n, n.wrap<U32>(second)).pack};
  std::array<F32, 2> pair = numerics::normalPair(n, n.wrap<U32>(first), n.wrap<U32>(second));
  return {pair[0].pack, pair[1].pack};
}

/// The two halves of a block, each of two words.
static std::array<U64, 2> blockHalves(PackBuilder &b, const Stream &stream, const Pack &block) {
  PackBackend n(b);
  if (!hasVectors(stream, block)) {
    const std::array<Pack, 4> words = blockWords(b, stream, block);
    auto word = [&](size_t number) { return n.wrap<U32>(words[number]); };
    return {numerics::joinWords(n, word(0), word(1)), numerics::joinWords(n, word(2), word(3))};
  }
  // One shuffle. LLVM would make shifts of a product into a second, slower product.
  auto join = [&](mlir::ValueRange in) -> mlir::Value {
    const int64_t words = 2 * mlir::cast<mlir::VectorType>(in[0].getType()).getNumElements();
    mlir::Type narrow = mlir::VectorType::get(words, b.getI32Type());
    mlir::Value low = mlir::LLVM::BitcastOp::create(b, narrow, in[0]),
                high = mlir::LLVM::BitcastOp::create(b, narrow, in[1]);
    return mlir::LLVM::BitcastOp::create(
        b, in[0].getType(),
        b.shuffle(low, high, words, [&](int64_t lane) { return lane % 2 * words + lane / 2 * 2; }));
  };
  const std::array<Pack, 4> words = wideBlockWords(b, stream, n.widen(n.wrap<U32>(block)).pack);
  return {n.wrap<U64>(b.map({words[0], words[1]}, join)),
          n.wrap<U64>(b.map({words[2], words[3]}, join))};
}

llvm::SmallVector<Pack, 4> blockValues(PackBuilder &b, Distribution distribution, mlir::Type type,
                                       const Stream &stream, const Pack &block) {
  if (type.isF32()) {
    const std::array<Pack, 4> words = blockWords(b, stream, block);
    const std::array<Pack, 2> low = toValues(b, distribution, words[0], words[1]),
                              high = toValues(b, distribution, words[2], words[3]);
    return {low[0], low[1], high[0], high[1]};
  }
  PackBackend n(b);
  const auto [first, second] = blockHalves(b, stream, block);
  if (distribution == Distribution::Bits)
    return {first.pack, second.pack};
  if (distribution == Distribution::Uniform)
    return {numerics::unitUniform64(n, first).pack, numerics::unitUniform64(n, second).pack};
  const auto pair = numerics::normalPair64(n, first, second);
  return {pair[0].pack, pair[1].pack};
}

Pack drawWideRun(PackBuilder &b, Distribution distribution, mlir::Type type, const Stream &stream,
                 mlir::Value firstColumn, size_t parts, int64_t width) {
  Pack offsets;
  for (int64_t part = 0; std::cmp_less(part, parts); ++part)
    offsets.parts.push_back(
        b.integers(width / 2, 32, [&](int64_t lane) { return part * width / 2 + lane; }));
  // Inside a concat the first lanes may lie before column 0.
  const Pack first = b.make<mlir::arith::ShRSIOp>(firstColumn, b.integer(1));
  const auto values =
      blockValues(b, distribution, type, stream, b.make<mlir::arith::AddIOp>(first, offsets));
  return b.map(values, [&](mlir::ValueRange in) {
    return b.shuffle(in[0], in[1], width,
                     [&](int64_t lane) { return lane % 2 * width / 2 + lane / 2; });
  });
}

Pack drawEach(PackBuilder &b, Distribution distribution, mlir::Type type, const Stream &stream,
              const Pack &column) {
  PackBackend n(b);
  U32 at = n.wrap<U32>(column);
  auto isSet = [&](uint32_t bit) { return ((at & n.u32(bit)) != n.u32(0)).pack; };
  if (!type.isF32()) {
    auto values = blockValues(b, distribution, type, stream, (at >> n.u32(1)).pack);
    return b.select(isSet(1), values[1], values[0]);
  }
  std::array<Pack, 4> words = blockWords(b, stream, (at >> n.u32(2)).pack);
  Pack inSecondPair = isSet(2), first = b.select(inSecondPair, words[2], words[0]);
  std::array<Pack, 2> values =
      toValues(b, distribution, first, b.select(inSecondPair, words[3], words[1]));
  return b.select(isSet(1), values[1], values[0]);
}

Pack deriveKey(PackBuilder &b, const Stream &stream) {
  return blockHalves(b, stream, b.integer(numerics::keyBlock))[0].pack;
}

} // namespace evoc::codegen
