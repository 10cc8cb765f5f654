// An MPFR number that frees itself.
#ifndef EVOC_TESTS_NUMERICS_PRECISE_H
#define EVOC_TESTS_NUMERICS_PRECISE_H

#include <mpfr.h>

namespace evoc::numerics::testing {

class Precise {
public:
  explicit Precise(double value = 0, mpfr_prec_t bits = 53) {
    mpfr_init2(number, bits);
    mpfr_set_d(number, value, MPFR_RNDN);
  }
  Precise(const Precise &) = delete;
  ~Precise() { mpfr_clear(number); }
  operator mpfr_ptr() { return number; }
  double toDouble() { return mpfr_get_d(number, MPFR_RNDN); }
  long double toLongDouble() { return mpfr_get_ld(number, MPFR_RNDN); }

private:
  mpfr_t number;
};

} // namespace evoc::numerics::testing

#endif
