// The arithmetic that the functions in this folder are written in.
//
// Each function is a template over a backend, so that it is defined once. This backend computes;
// the code generators have one with the same members that emits vector or GPU instructions.
// A template may use only what is here, and these operators between two values of one type:
//
//   F32, F64   + - * / and negation, each rounded once; < <= > >= == != give a Mask
//   U32, U64   + - * & | ^, wrapping; << >> by less than the width; unsigned comparisons
//   Mask       && || !, with both sides always computed
//
// Constants come from `f32`, `u32` and so on, and nothing branches on a value.
#ifndef EVOC_COMPILER_NUMERICS_SCALARBACKEND_H
#define EVOC_COMPILER_NUMERICS_SCALARBACKEND_H

#include <bit>
#include <cmath>
#include <cstdint>

namespace evoc::numerics {

struct ScalarBackend {
  using F32 = float;
  using F64 = double;
  using U32 = uint32_t;
  using U64 = uint64_t;
  using Mask = bool;

  F32 f32(float value) { return value; }
  F64 f64(double value) { return value; }
  U32 u32(uint32_t value) { return value; }
  U64 u64(uint64_t value) { return value; }

  template <class T> T select(Mask mask, T ifSet, T ifClear) { return mask ? ifSet : ifClear; }

  // For F32 and F64. All are exact or correctly rounded, so every machine agrees.
  template <class T> T fma(T a, T b, T c) { return std::fma(a, b, c); }
  template <class T> T sqrt(T x) { return std::sqrt(x); }
  template <class T> T abs(T x) { return std::fabs(x); }
  template <class T> T floor(T x) { return std::floor(x); }
  template <class T> T roundEven(T x) { return std::nearbyint(x); }

  U32 bits(F32 x) { return std::bit_cast<U32>(x); }
  U64 bits(F64 x) { return std::bit_cast<U64>(x); }
  F32 fromBits(U32 x) { return std::bit_cast<F32>(x); }
  F64 fromBits(U64 x) { return std::bit_cast<F64>(x); }

  F64 widen(F32 x) { return x; }
  U64 widen(U32 x) { return x; }
  F32 narrow(F64 x) { return static_cast<F32>(x); }
  U32 narrow(U64 x) { return static_cast<U32>(x); }

  // These read their integer as signed.
  F32 signedToF32(U32 x) { return static_cast<F32>(static_cast<int32_t>(x)); }
  F64 signedToF64(U32 x) { return static_cast<F64>(static_cast<int32_t>(x)); }
  U32 shiftRightSigned(U32 x, int count) {
    return static_cast<U32>(static_cast<int32_t>(x) >> count);
  }

  /// `Slow{}(backend, x)` where `rare` is set, and `usual` elsewhere. Generated code keeps the slow
  /// function out of line, under the name `Slow::name`, and calls it for one element at a time.
  /// T is F32 or F64, and each name belongs to one signature.
  template <class Slow, class T> T rarely(Mask rare, T usual, T x) {
    return rare ? Slow{}(*this, x) : usual;
  }
  template <class Slow, class T> T rarely(Mask rare, T usual, T x, T y) {
    return rare ? Slow{}(*this, x, y) : usual;
  }
};

} // namespace evoc::numerics

#endif
