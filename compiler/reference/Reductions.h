// The meaning of reductions, products and ranking, in plain scalar C++.
#ifndef EVOC_COMPILER_REFERENCE_REDUCTIONS_H
#define EVOC_COMPILER_REFERENCE_REDUCTIONS_H

#include "compiler/reference/Array.h"

namespace evoc::reference {

/// Overwrites `elements`, which must not be empty.
Element reduce(evo::Reduction kind, ElementType type, llvm::MutableArrayRef<Element> elements);

/// Overwrites `left`.
Element dot(ElementType type, llvm::MutableArrayRef<Element> left, llvm::ArrayRef<Element> right);

/// Whether score `a` ranks strictly before score `b`.
bool ranksBefore(Element a, Element b, ElementType type, bool largest);

/// Replaces each element by the sum of those up to it.
void scan(ElementType type, llvm::MutableArrayRef<Element> elements);

} // namespace evoc::reference

#endif
