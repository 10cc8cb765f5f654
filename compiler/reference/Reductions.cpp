#include "compiler/reference/Reductions.h"

#include "compiler/numerics/Layout.h"
#include "compiler/reference/Elements.h"

#include <cmath>

using evoc::evo::Fn;
using evoc::evo::Reduction;

namespace evoc::reference {

bool ranksBefore(Element a, Element b, ElementType type, bool largest) {
  auto isNan = [&](Element x) { return apply(Fn::NotEqual, type, {x, x}).isTrue(); };
  if (isNan(a) || isNan(b))
    return !isNan(a);
  return apply(Fn::Less, type, {largest ? b : a, largest ? a : b}).isTrue();
}

static Element findExtreme(llvm::ArrayRef<Element> elements, ElementType type, bool largest) {
  Element best = elements.front();
  for (Element each : elements) {
    // Equal numbers differ in their bits only if they are zeros, and -0 has the higher bits.
    bool betterZero =
        apply(Fn::Equal, type, {each, best}).isTrue() && (each.bits < best.bits) == largest;
    if (betterZero || ranksBefore(each, best, type, largest))
      best = each;
  }
  return best;
}

static Element joinNeighbours(Fn fn, ElementType type, llvm::MutableArrayRef<Element> totals) {
  for (size_t count = totals.size(); count > 1; count = (count + 1) / 2)
    for (size_t i = 0; i < count; i += 2)
      totals[i / 2] = i + 1 < count ? apply(fn, type, {totals[i], totals[i + 1]}) : totals[i];
  return totals[0];
}

Element reduce(Reduction kind, ElementType type, llvm::MutableArrayRef<Element> elements) {
  if (kind == Reduction::Min || kind == Reduction::Max)
    return findExtreme(elements, type, kind == Reduction::Max);
  Fn fn = kind == Reduction::Sum ? Fn::Add : Fn::Mul;
  // Padding is the identity, so to skip a missing partner is the same as to join it.
  size_t count = 0;
  for (size_t first = 0; first < elements.size(); first += numerics::tileLength) {
    auto tile = elements.drop_front(first).take_front(numerics::tileLength);
    for (size_t half = numerics::tileLength / 2; half > 0; half /= 2)
      for (size_t i = 0; i < half && i + half < tile.size(); ++i)
        tile[i] = apply(fn, type, {tile[i], tile[i + half]});
    elements[count++] = tile[0];
  }
  return joinNeighbours(fn, type, elements.take_front(count));
}

Element dot(ElementType type, llvm::MutableArrayRef<Element> left, llvm::ArrayRef<Element> right) {
  bool onFloats = type == ElementType::F32 || type == ElementType::F64;
  size_t count = 0;
  for (size_t first = 0; first < left.size(); first += numerics::chainLength) {
    Element total = apply(Fn::Mul, type, {left[first], right[first]});
    for (size_t k = first + 1; k < std::min(left.size(), first + numerics::chainLength); ++k)
      total = onFloats ? apply(Fn::Fma, type, {left[k], right[k], total})
                       : apply(Fn::Add, type, {total, apply(Fn::Mul, type, {left[k], right[k]})});
    left[count++] = total;
  }
  return joinNeighbours(Fn::Add, type, left.take_front(count));
}

void scan(ElementType type, llvm::MutableArrayRef<Element> elements) {
  const size_t length = elements.size();
  for (size_t group = 1; group < length; group *= numerics::scanRadix) {
    // The last element of a group holds its total.
    Element before;
    for (size_t first = 0; first < length; first += group) {
      const auto own = elements.drop_front(first).take_front(group);
      if (first / group % numerics::scanRadix != 0)
        for (Element &each : own)
          each = apply(Fn::Add, type, {before, each});
      before = own.back();
    }
  }
}

} // namespace evoc::reference
