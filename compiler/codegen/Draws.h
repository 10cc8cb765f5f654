// Random values on packs, laid out as docs/numerics.md says.
#ifndef EVOC_COMPILER_CODEGEN_DRAWS_H
#define EVOC_COMPILER_CODEGEN_DRAWS_H

#include "compiler/codegen/Pack.h"
#include "dialects/evo/EvoOps.h"

namespace evoc::codegen {

/// All that selects a row of random words.
struct Stream {
  Pack key, row, generation, site;
};

/// The four words of a Philox block.
std::array<Pack, 4> blockWords(PackBuilder &b, const Stream &stream, const Pack &block);

/// The same in 64-bit lanes, `block` included, with junk in the top halves of the results. x86 has
/// a widening multiply only on such lanes, and narrowing in every round would double the cost.
std::array<Pack, 4> wideBlockWords(PackBuilder &b, const Stream &stream, const Pack &block);

/// The uniform or normal values of two neighbouring words, the first of them even.
std::array<Pack, 2> toValues(PackBuilder &b, evo::Distribution distribution, const Pack &first,
                             const Pack &second);

/// The values of all the columns in a block: four of f32, or two of a wider type.
llvm::SmallVector<Pack, 4> blockValues(PackBuilder &b, evo::Distribution distribution,
                                       mlir::Type type, const Stream &stream, const Pack &block);

/// Values of a wider type than f32, in `parts` vectors of `width` columns, from an even one on.
Pack drawWideRun(PackBuilder &b, evo::Distribution distribution, mlir::Type type,
                 const Stream &stream, mlir::Value firstColumn, size_t parts, int64_t width);

/// Any columns of any streams, at the price of a whole block for each.
Pack drawEach(PackBuilder &b, evo::Distribution distribution, mlir::Type type, const Stream &stream,
              const Pack &column);

/// The key of the stream's row.
Pack deriveKey(PackBuilder &b, const Stream &stream);

} // namespace evoc::codegen

#endif
