// Finds the template behind each elementary function of the dialect.
#ifndef EVOC_COMPILER_NUMERICS_ELEMENTARY_H
#define EVOC_COMPILER_NUMERICS_ELEMENTARY_H

#include "compiler/numerics/Division.h"
#include "compiler/numerics/Exponential.h"
#include "compiler/numerics/Power.h"
#include "compiler/numerics/Trigonometric.h"
#include "dialects/evo/EvoOps.h"

namespace evoc::numerics {

/// `Real` is B::F32 or B::F64. Functions of one argument ignore `second`.
template <class B, class Real> Real elementary(B &b, evo::Fn fn, Real first, Real second) {
  switch (fn) {
  case evo::Fn::Exp:
    return exp(b, first);
  case evo::Fn::Log:
    return log(b, first);
  case evo::Fn::Sin:
    return sin(b, first);
  case evo::Fn::Cos:
    return cos(b, first);
  case evo::Fn::Tan:
    return tan(b, first);
  case evo::Fn::SinPi:
    return sinpi(b, first);
  case evo::Fn::CosPi:
    return cospi(b, first);
  case evo::Fn::Tanh:
    return tanh(b, first);
  case evo::Fn::Atan2:
    return atan2(b, first, second);
  case evo::Fn::Pow:
    return pow(b, first, second);
  case evo::Fn::FloorDiv:
    return floorDiv(b, first, second);
  case evo::Fn::Mod:
    return mod(b, first, second);
  default:
    llvm_unreachable("not an elementary function");
  }
}

} // namespace evoc::numerics

#endif
