// Slices and index tensors, by NumPy's rules.
#ifndef EVOC_COMPILER_FRONTEND_INDEXING_H
#define EVOC_COMPILER_FRONTEND_INDEXING_H

#include "compiler/frontend/Coercions.h"

#include <array>

namespace evoc::frontend {

/// One entry between the brackets.
struct Subscript {
  /// An index, or none for a new axis. A slice has only the span here.
  Object index;
  /// Start, stop and step; each may be none.
  std::optional<std::array<Object, 3>> slice;
};

Object applySubscripts(Context &context, Span span, const Object &source,
                       llvm::ArrayRef<Subscript> subscripts);

/// `target` with what the subscripts pick replaced by `value`.
Object assignSubscripts(Context &context, Span span, const Object &target,
                        llvm::ArrayRef<Subscript> subscripts, const Object &value);

/// The indices first, first + step, and so on.
struct Range {
  int64_t first, step, count;
};

int64_t stepOf(Context &context, const std::array<Object, 3> &parts);
/// Of a slice that does not move.
Range resolveSlice(Context &context, const std::array<Object, 3> &parts, int64_t extent);
int64_t resolveIndex(Context &context, const Object &object, int64_t extent);
mlir::Value toIndexTensor(Context &context, const Object &object);

/// Indices that are safe to gather with: negative ones count from the end, and one out of range
/// ends the run and is clamped meanwhile.
mlir::Value toCheckedIndices(Context &context, const Object &object, int64_t extent);

} // namespace evoc::frontend

#endif
