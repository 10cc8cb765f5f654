#include "compiler/codegen/Draws.h"

#include "compiler/codegen/PackBackend.h"
#include "compiler/numerics/Distributions.h"
#include "compiler/numerics/Layout.h"
#include "compiler/numerics/Philox.h"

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

std::array<Pack, 4> blockWords(PackBuilder &b, const Stream &stream, const Pack &block) {
  PackBackend n(b);
  if (block.hasVectors() || stream.key.hasVectors() || stream.row.hasVectors()) {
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

static Pack joinWords(PackBuilder &b, const Pack &low, const Pack &high) {
  PackBackend n(b);
  U64 top = n.widen(n.wrap<U32>(high)) << n.u64(32);
  return (top | n.widen(n.wrap<U32>(low))).pack;
}

llvm::SmallVector<Pack, 4> blockValues(PackBuilder &b, Distribution distribution, mlir::Type type,
                                       const Stream &stream, const Pack &block) {
  PackBackend n(b);
  std::array<Pack, 4> words = blockWords(b, stream, block);
  auto word = [&](size_t number) { return n.wrap<U32>(words[number]); };
  llvm::SmallVector<Pack, 4> values;
  if (type.isF64() && distribution == Distribution::Normal) {
    for (const auto &value : numerics::normalPair64(n, word(0), word(1), word(2), word(3)))
      values.push_back(value.pack);
    return values;
  }
  for (size_t pair : {0, 2}) {
    if (type.isF32())
      llvm::append_range(values, toValues(b, distribution, words[pair], words[pair + 1]));
    else if (type.isF64())
      values.push_back(numerics::unitUniform64(n, word(pair), word(pair + 1)).pack);
    else
      values.push_back(joinWords(b, words[pair], words[pair + 1]));
  }
  return values;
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
  std::array<Pack, 4> words = blockWords(b, stream, b.integer(numerics::keyBlock));
  return joinWords(b, words[0], words[1]);
}

} // namespace evoc::codegen
