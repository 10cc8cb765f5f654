// The meaning of functions on single elements, in plain scalar C++.
#ifndef EVOC_COMPILER_REFERENCE_ELEMENTS_H
#define EVOC_COMPILER_REFERENCE_ELEMENTS_H

#include "compiler/reference/Array.h"

namespace evoc::reference {

/// `type` is that of the first input. Not for Convert.
Element apply(evo::Fn fn, ElementType type, llvm::ArrayRef<Element> inputs);

Element convert(Element value, ElementType from, ElementType to);

/// Fills one row of a draw.
void draw(evo::Distribution distribution, ElementType type, uint64_t key, uint32_t generation,
          uint32_t site, uint32_t row, llvm::MutableArrayRef<Element> columns);

} // namespace evoc::reference

#endif
