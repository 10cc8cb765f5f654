// The meaning of functions, reductions and draws, in plain scalar C++.
#ifndef EVOC_COMPILER_REFERENCE_ELEMENTS_H
#define EVOC_COMPILER_REFERENCE_ELEMENTS_H

#include "compiler/reference/Array.h"

namespace evoc::reference {

/// `onReals` says whether the first input is a float.
Element apply(evo::Fn fn, bool onReals, llvm::ArrayRef<Element> inputs);

/// Overwrites `elements`, which must not be empty.
Element reduce(evo::Reduction kind, bool onReals, llvm::MutableArrayRef<Element> elements);

/// Fills one row of a draw.
void draw(evo::Distribution distribution, uint64_t key, uint32_t generation, uint32_t site,
          uint32_t row, llvm::MutableArrayRef<Element> columns);

/// Whether score `a` ranks strictly before score `b`.
bool ranksBefore(Element a, Element b, bool onReals, bool largest);

} // namespace evoc::reference

#endif
