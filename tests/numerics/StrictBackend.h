// A backend whose values are as opaque as a code generator's: no conversions, no literals, no
// branches. A template that compiles with it keeps to the contract in ScalarBackend.h.
#ifndef EVOC_TESTS_NUMERICS_STRICTBACKEND_H
#define EVOC_TESTS_NUMERICS_STRICTBACKEND_H

#include "compiler/numerics/ScalarBackend.h"

#include <concepts>
#include <limits>
#include <string_view>
#include <vector>

namespace evoc::numerics::testing {

template <class T> class Opaque {
public:
  static Opaque wrap(T value) { return Opaque(value); }
  T unwrap() const { return value; }

private:
  explicit Opaque(T value) : value(value) {}
  T value;
};

template <class T>
concept Word = std::same_as<T, uint32_t> || std::same_as<T, uint64_t>;
template <class T>
concept Number = Word<T> || std::floating_point<T>;
template <class T>
concept Truth = std::same_as<T, bool>;

template <class T> Opaque<T> wrap(T value) { return Opaque<T>::wrap(value); }

#define EVOC_OPERATOR(Kind, op)                                                                    \
  template <Kind T> auto operator op(Opaque<T> left, Opaque<T> right) {                            \
    return wrap(left.unwrap() op right.unwrap());                                                  \
  }
EVOC_OPERATOR(Number, +)
EVOC_OPERATOR(Number, -)
EVOC_OPERATOR(Number, *)
EVOC_OPERATOR(Number, <)
EVOC_OPERATOR(Number, <=)
EVOC_OPERATOR(Number, >)
EVOC_OPERATOR(Number, >=)
EVOC_OPERATOR(Number, ==)
EVOC_OPERATOR(Number, !=)
EVOC_OPERATOR(std::floating_point, /)
EVOC_OPERATOR(Word, &)
EVOC_OPERATOR(Word, |)
EVOC_OPERATOR(Word, ^)
EVOC_OPERATOR(Truth, &&)
EVOC_OPERATOR(Truth, ||)
#undef EVOC_OPERATOR

template <std::floating_point T> Opaque<T> operator-(Opaque<T> x) { return wrap(-x.unwrap()); }
inline Opaque<bool> operator!(Opaque<bool> x) { return wrap(!x.unwrap()); }

/// A shift by the width or more is poison in generated code, even where the result is not selected.
inline int oversizedShifts = 0;
template <Word T> T checkedShift(Opaque<T> count) {
  if (count.unwrap() < std::numeric_limits<T>::digits)
    return count.unwrap();
  ++oversizedShifts;
  return 0;
}
template <Word T> Opaque<T> operator<<(Opaque<T> x, Opaque<T> count) {
  return wrap(x.unwrap() << checkedShift(count));
}
template <Word T> Opaque<T> operator>>(Opaque<T> x, Opaque<T> count) {
  return wrap(x.unwrap() >> checkedShift(count));
}

class StrictBackend {
public:
  using F32 = Opaque<float>;
  using F64 = Opaque<double>;
  using U32 = Opaque<uint32_t>;
  using U64 = Opaque<uint64_t>;
  using Mask = Opaque<bool>;

  F32 f32(float value) { return wrap(value); }
  F64 f64(double value) { return wrap(value); }
  U32 u32(uint32_t value) { return wrap(value); }
  U64 u64(uint64_t value) { return wrap(value); }

  template <Number T> Opaque<T> select(Mask mask, Opaque<T> ifSet, Opaque<T> ifClear) {
    return mask.unwrap() ? ifSet : ifClear;
  }
  template <std::floating_point T> Opaque<T> fma(Opaque<T> a, Opaque<T> b, Opaque<T> c) {
    return wrap(scalar.fma(a.unwrap(), b.unwrap(), c.unwrap()));
  }

#define EVOC_MEMBER(Kind, name)                                                                    \
  template <Kind T> auto name(Opaque<T> x) { return wrap(scalar.name(x.unwrap())); }
  EVOC_MEMBER(std::floating_point, sqrt)
  EVOC_MEMBER(std::floating_point, abs)
  EVOC_MEMBER(std::floating_point, floor)
  EVOC_MEMBER(std::floating_point, roundEven)
  EVOC_MEMBER(std::floating_point, bits)
  EVOC_MEMBER(Word, fromBits)
#undef EVOC_MEMBER

  F64 widen(F32 x) { return widened(x); }
  U64 widen(U32 x) { return widened(x); }
  F32 narrow(F64 x) { return wrap(scalar.narrow(x.unwrap())); }
  U32 narrow(U64 x) { return wrap(scalar.narrow(x.unwrap())); }
  F32 signedToF32(U32 x) { return wrap(scalar.signedToF32(x.unwrap())); }
  F64 signedToF64(U32 x) { return wrap(scalar.signedToF64(x.unwrap())); }
  U32 shiftRightSigned(U32 x, int count) {
    return wrap(scalar.shiftRightSigned(x.unwrap(), count));
  }

  template <class Slow, std::floating_point T, std::same_as<Opaque<T>>... Values>
    requires(sizeof...(Values) == 1 || sizeof...(Values) == 2)
  Opaque<T> rarely(Mask rare, Opaque<T> usual, Values... arguments) {
    if (!rare.unwrap())
      return usual;
    slowCalls.push_back(Slow::name);
    const Slow slow;
    return slow(*this, arguments...);
  }

  /// The names of the slow paths taken so far.
  std::vector<std::string_view> slowCalls;
  /// How many values were widened to 64 bits, which halves the lanes of a vector.
  int widenings = 0;

private:
  template <class T> auto widened(Opaque<T> x) -> Opaque<decltype(ScalarBackend().widen(T()))> {
    ++widenings;
    return wrap(scalar.widen(x.unwrap()));
  }

  ScalarBackend scalar;
};

} // namespace evoc::numerics::testing

#endif
