// Finds the template behind each elementary function of the dialect.
#ifndef EVOC_COMPILER_NUMERICS_ELEMENTARY_H
#define EVOC_COMPILER_NUMERICS_ELEMENTARY_H

#include "compiler/numerics/Arcsine.h"
#include "compiler/numerics/Division.h"
#include "compiler/numerics/ErrorFunction.h"
#include "compiler/numerics/Exponential.h"
#include "compiler/numerics/Power.h"
#include "compiler/numerics/Trigonometric.h"
#include "dialects/evo/Functions.h"

namespace evoc::numerics {

/// `Real` is B::F32 or B::F64. Functions of one argument ignore `second`.
template <class B, class Real> Real elementary(B &b, evo::Fn fn, Real first, Real second) {
  switch (fn) {
#define EVO_ARGUMENTS(slot, ...) first __VA_OPT__(, second)
#define EVO_FUNCTION(Case, name, inputs, result, cost, call, ...)                                  \
  __VA_OPT__(case evo::Fn::Case : return __VA_ARGS__(b, EVO_ARGUMENTS inputs);)
#include "dialects/evo/Functions.def"
#undef EVO_ARGUMENTS
  default:
    llvm_unreachable("Functions.def gives this function no numerics");
  }
}

} // namespace evoc::numerics

#endif
