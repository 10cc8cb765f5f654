// What the error sweeps compare with: libm's functions, and the two that it lacks.
#ifndef EVOC_TESTS_NUMERICS_LIBM_H
#define EVOC_TESTS_NUMERICS_LIBM_H

#include <cmath>
#include <numbers>

namespace evoc::numerics::testing::libm {

using namespace std;

template <class Real> Real distanceToEven(Real x) { return x - 2 * std::nearbyint(x / 2); }

template <class Real> Real sinpi(Real x) {
  Real rest = distanceToEven(std::fabs(x));
  if (std::fabs(rest) > 0.5)
    rest = std::copysign(Real{1}, rest) - rest;
  return std::copysign(Real{1}, x) * std::sin(std::numbers::pi_v<Real> * rest);
}

template <class Real> Real cospi(Real x) {
  return std::sin(std::numbers::pi_v<Real> * (0.5 - std::fabs(distanceToEven(x))));
}

} // namespace evoc::numerics::testing::libm

#endif
