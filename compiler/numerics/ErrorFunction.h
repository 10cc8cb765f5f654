// erf for f32 and f64. docs/numerics.md gives its errors.
#ifndef EVOC_COMPILER_NUMERICS_ERRORFUNCTION_H
#define EVOC_COMPILER_NUMERICS_ERRORFUNCTION_H

#include "compiler/numerics/Coefficients.h"
#include "compiler/numerics/Exponential.h"
#include "compiler/numerics/FloatParts.h"

namespace evoc::numerics {

template <class B, class Real> Real erf(B &b, Real x) {
  using namespace detail;
  auto one = real<Real>(b, 1);
  // From here on the result rounds to 1.
  auto size = atMost(b, b.abs(x), real<Real>(b, byWidth<B, Real>(4, 6)));
  auto curve =
      polynomial(b, size * size, byWidth<B, Real>(coefficients::erf, coefficients::erfWide));
  auto central = b.fma(curve, size, size);
  auto logOfTail =
      polynomial(b, size - one, byWidth<B, Real>(coefficients::erfTail, coefficients::erfTailWide));
  auto outer = one - exp(b, logOfTail);
  auto result = b.select(size > one, outer, central);
  return flipSign(b, result, signBit(b, x));
}

} // namespace evoc::numerics

#endif
