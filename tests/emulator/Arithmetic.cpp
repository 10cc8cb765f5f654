// The arithmetic of PTX, written for one lane. Every function runs on all lanes, active or not, so
// none may trap.

#include "tests/emulator/Arithmetic.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <initializer_list>
#include <limits>

namespace evoc::emulator {
namespace {

using U32 = uint32_t;
using U64 = uint64_t;
template <class T> constexpr unsigned bitsOf = sizeof(T) * 8;
template <class F> using BitsOf = std::conditional_t<sizeof(F) == 4, U32, U64>;

template <class T> T fromLane(U64 lane) {
  if constexpr (std::is_same_v<T, bool>)
    return lane & 1;
  else if constexpr (std::is_floating_point_v<T>)
    return std::bit_cast<T>(static_cast<BitsOf<T>>(lane));
  else
    return static_cast<T>(lane);
}

template <class T> U64 toLane(T value) {
  // The device does not pass an f32 NaN's payload on, so kernels must not count on any.
  if constexpr (std::is_floating_point_v<T>)
    return std::isnan(value) ? ~BitsOf<T>{0} >> 1 : std::bit_cast<BitsOf<T>>(value);
  else
    return static_cast<U64>(value);
}

template <class F, class A, class... Rest>
void overLanes(Lanes &result, const Lanes &a, const Lanes &b, const Lanes &c, const Lanes &d) {
#pragma omp simd
  for (unsigned i = 0; i < warpLanes; ++i) {
    if constexpr (sizeof...(Rest) == 0)
      result[i] = toLane(F{}(fromLane<A>(a[i])));
    else if constexpr (sizeof...(Rest) == 1)
      result[i] = toLane(F{}(fromLane<A>(a[i]), fromLane<Rest>(b[i])...));
    else
      result[i] = [&]<class B, class C, class... D>() {
        return toLane(
            F{}(fromLane<A>(a[i]), fromLane<B>(b[i]), fromLane<C>(c[i]), fromLane<D>(d[i])...));
      }.template operator()<Rest...>();
  }
}

template <class F, class R, class... Args> Operation deduce(R (F::*)(Args...) const, Taint taint) {
  return {overLanes<F, Args...>, sizeof...(Args), taint};
}

/// Makes an operation from a lambda, whose parameter types say how to read the operands.
template <class F> Operation lift(F, Taint taint = Taint::Any) {
  return deduce(&F::operator(), taint);
}

Operation pick(std::string_view name,
               std::initializer_list<std::pair<std::string_view, Operation>> table) {
  for (const auto &[key, operation] : table)
    if (key == name)
      return operation;
  return {};
}

template <class Visitor> Operation withInteger(Type type, Visitor visit) {
  bool isSigned = type.kind == 's';
  if (type.bits == 16)
    return isSigned ? visit(int16_t{}) : visit(uint16_t{});
  if (type.bits == 32)
    return isSigned ? visit(int32_t{}) : visit(U32{});
  if (type.bits == 64)
    return isSigned ? visit(int64_t{}) : visit(U64{});
  return {};
}

template <class Visitor> Operation withAnyInteger(Type type, Visitor visit) {
  if (type.bits == 8)
    return type.kind == 's' ? visit(int8_t{}) : visit(uint8_t{});
  return withInteger(type, visit);
}

template <class Visitor> Operation withFloat(Type type, Visitor visit) {
  return type.bits == 32 ? visit(float{}) : visit(double{});
}

U64 lowBits(U32 count) { return count >= 64 ? ~U64{0} : (U64{1} << count) - 1; }

template <class T> U64 highHalf(T a, T b) {
  if constexpr (sizeof(T) < 8)
    return toLane(a) * toLane(b) >> bitsOf<T>;
  else
    return static_cast<__uint128_t>(a) * static_cast<__uint128_t>(b) >> 64;
}

template <class T> bool isMinusOne(T value) { return std::is_signed_v<T> && value == T(-1); }

template <class T> U64 shiftRight(T a, U32 count) {
  if constexpr (std::is_signed_v<T>)
    return toLane(a >> std::min(count, bitsOf<T> - 1));
  else
    return count >= bitsOf<T> ? 0 : a >> count;
}

template <class T> U64 extractField(T a, U32 position, U32 length) {
  position &= 0xff;
  length &= 0xff;
  U64 field = shiftRight(a, position) & lowBits(length);
  bool negative = std::is_signed_v<T> && length && (shiftRight(a, position + length - 1) & 1);
  return negative ? field | ~lowBits(length) : field;
}

template <class T> U32 findTopBit(T a) {
  U64 bits = toLane(a);
  if (std::is_signed_v<T> && bits >> 63)
    bits = ~bits;
  return static_cast<U32>(std::bit_width(bits)) - 1;
}

/// Operations whose low bits depend neither on the width nor on the sign.
Operation wrappingOperation(std::string_view name) {
  return pick(name, {{"add", lift([](U64 a, U64 b) { return a + b; })},
                     {"sub", lift([](U64 a, U64 b) { return a - b; })},
                     {"mul.lo", lift([](U64 a, U64 b) { return a * b; })},
                     {"mad.lo", lift([](U64 a, U64 b, U64 c) { return a * b + c; })}});
}

template <class T> Operation integerOperation(std::string_view name) {
  if (name.ends_with(".wide") && sizeof(T) == 8)
    return {};
  if ((name == "abs" || name == "neg") && !std::is_signed_v<T>)
    return {};
  if (name.starts_with("bf") && sizeof(T) == 2)
    return {};
  return pick(
      name, {{"mul.hi", lift([](T a, T b) { return highHalf(a, b); })},
             {"mad.hi", lift([](T a, T b, U64 c) { return highHalf(a, b) + c; })},
             {"mul.wide", lift([](T a, T b) { return toLane(a) * toLane(b); })},
             {"mad.wide", lift([](T a, T b, U64 c) { return toLane(a) * toLane(b) + c; })},
             {"div", lift([](T a, T b) { return !b || isMinusOne(b) ? -toLane(a) : toLane(a / b); },
                          Taint::Divide)},
             {"rem", lift([](T a, T b) { return !b || isMinusOne(b) ? 0 : toLane(a % b); },
                          Taint::Divide)},
             {"min", lift([](T a, T b) { return std::min(a, b); })},
             {"max", lift([](T a, T b) { return std::max(a, b); })},
             {"abs", lift([](T a) { return toLane(a) >> 63 ? -toLane(a) : toLane(a); })},
             {"neg", lift([](T a) { return -toLane(a); })},
             {"shr", lift([](T a, U32 count) { return shiftRight(a, count); })},
             {"bfe", lift([](T a, U32 at, U32 length) { return extractField(a, at, length); })},
             {"bfind", lift([](T a) { return findTopBit(a); })},
             {"bfind.shiftamt", lift([](T a) {
                U32 top = findTopBit(a);
                return top == ~0U ? top : bitsOf<T> - 1 - top;
              })}});
}

Operation logicOperation(std::string_view name) {
  return pick(name, {{"and", lift([](U64 a, U64 b) { return a & b; }, Taint::And)},
                     {"or", lift([](U64 a, U64 b) { return a | b; }, Taint::Or)},
                     {"xor", lift([](U64 a, U64 b) { return a ^ b; })},
                     {"not", lift([](U64 a) { return ~a; })}});
}

template <class T> Operation wordOperation(std::string_view name) {
  return pick(name, {{"popc", lift([](T a) { return std::popcount(a); })},
                     {"clz", lift([](T a) { return std::countl_zero(a); })},
                     {"brev", lift([](T a) {
                        T reversed = 0;
                        for (unsigned bit = 0; bit < bitsOf<T>; ++bit)
                          reversed = reversed << 1 | (a >> bit & 1);
                        return reversed;
                      })},
                     {"bfi", lift([](U64 field, U64 base, uint8_t position, uint8_t length) {
                        if (position >= bitsOf<T>)
                          return base;
                        U64 mask = lowBits(length) << position;
                        return (base & ~mask) | (field << position & mask);
                      })}});
}

U64 join(U32 low, U32 high) { return U64{high} << 32 | low; }

U32 permuteBytes(U32 a, U32 b, U32 selectors) {
  U32 result = 0;
  for (unsigned i = 0; i < 4; ++i) {
    U32 selector = selectors >> 4 * i, byte = join(a, b) >> 8 * (selector & 7) & 0xff;
    result |= (selector & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
  }
  return result;
}

U32 lookUpLogic(U32 a, U32 b, U32 c, U32 table) {
  U32 result = 0;
  for (unsigned row = 0; row < 8; ++row)
    if (table >> row & 1)
      result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
  return result;
}

Operation b32Operation(std::string_view name) {
  return pick(
      name,
      {{"shf.l.wrap", lift([](U32 a, U32 b, U32 n) { return join(a, b) << (n & 31) >> 32; })},
       {"shf.r.wrap", lift([](U32 a, U32 b, U32 n) { return join(a, b) >> (n & 31); })},
       {"shf.l.clamp",
        lift([](U32 a, U32 b, U32 n) { return join(a, b) << std::min(n, 32U) >> 32; })},
       {"shf.r.clamp", lift([](U32 a, U32 b, U32 n) { return join(a, b) >> std::min(n, 32U); })},
       {"bmsk.wrap", lift([](U32 at, U32 n) { return lowBits(n & 31) << (at & 31); })},
       {"bmsk.clamp", lift([](U32 at, U32 n) { return lowBits(n) << std::min(at, 32U); })},
       {"prmt", lift([](U32 a, U32 b, U32 c) { return permuteBytes(a, b, c); })},
       {"lop3", lift([](U32 a, U32 b, U32 c, U32 table) { return lookUpLogic(a, b, c, table); })}});
}

Operation bitOperation(std::string_view name, Type type) {
  if (name == "shl")
    return lift([](U64 a, U32 count) { return count >= 64 ? 0 : a << count; });
  if (name == "shr")
    return findOperation(name, {'u', type.bits});
  Operation found = logicOperation(name);
  if (!found.function && type.bits == 32)
    found = b32Operation(name);
  if (!found.function && type.bits >= 32)
    found = type.bits == 32 ? wordOperation<U32>(name) : wordOperation<U64>(name);
  return found;
}

/// A NaN loses to a number, and -0 is less than +0.
template <class F> F minimum(F a, F b) {
  return std::isnan(b) || a < b || (a == b && std::signbit(a)) ? a : b;
}

template <class F> Operation floatOperation(std::string_view name) {
  using Bits = BitsOf<F>;
  constexpr Bits sign = Bits{1} << (bitsOf<F> - 1);
  if (name.ends_with(".NaN") && sizeof(F) == 8)
    return {};
  return pick(
      name == "mad.rn" ? "fma.rn" : name,
      {{"add.rn", lift([](F a, F b) { return a + b; })},
       {"sub.rn", lift([](F a, F b) { return a - b; })},
       {"mul.rn", lift([](F a, F b) { return a * b; })},
       {"div.rn", lift([](F a, F b) { return a / b; })},
       {"fma.rn", lift([](F a, F b, F c) { return std::fma(a, b, c); })},
       {"sqrt.rn", lift([](F a) { return std::sqrt(a); })},
       {"rcp.rn", lift([](F a) { return 1 / a; })},
       {"abs", lift([](F a) { return std::abs(a); })},
       {"neg", lift([](F a) { return -a; })},
       {"copysign", lift([](Bits a, Bits b) { return (a & sign) | (b & ~sign); })},
       {"min", lift([](F a, F b) { return minimum(a, b); })},
       {"max", lift([](F a, F b) { return -minimum(-a, -b); })},
       {"min.NaN", lift([](F a, F b) { return std::isunordered(a, b) ? a + b : minimum(a, b); })},
       {"max.NaN",
        lift([](F a, F b) { return std::isunordered(a, b) ? a + b : -minimum(-a, -b); })},
       {"testp.finite", lift([](F a) { return std::isfinite(a); })},
       {"testp.infinite", lift([](F a) { return std::isinf(a); })},
       {"testp.number", lift([](F a) { return !std::isnan(a); })},
       {"testp.notanumber", lift([](F a) { return std::isnan(a); })},
       {"testp.normal", lift([](F a) { return std::isnormal(a) || a == 0; })},
       {"testp.subnormal", lift([](F a) { return std::fpclassify(a) == FP_SUBNORMAL; })}});
}

template <class F, class From> F convertRounded(From value, Rounding rounding) {
  static_assert(std::numeric_limits<long double>::digits >= 64, "must hold any source exactly");
  F nearest = static_cast<F>(value);
  if (rounding == Rounding::Nearest)
    return nearest;
  long double exact = value;
  if (rounding == Rounding::Zero)
    rounding = exact < 0 ? Rounding::Up : Rounding::Down;
  constexpr F infinity = std::numeric_limits<F>::infinity();
  if (rounding == Rounding::Down)
    return nearest > exact ? std::nextafter(nearest, -infinity) : nearest;
  return nearest < exact ? std::nextafter(nearest, infinity) : nearest;
}

template <class I, class F> I saturate(F value) {
  using Limits = std::numeric_limits<I>;
  if (std::isnan(value))
    return sizeof(F) == 8 || sizeof(I) == 8 ? static_cast<I>(U64{1} << (bitsOf<I> - 1)) : 0;
  if (value <= static_cast<F>(Limits::min()))
    return Limits::min();
  return value >= static_cast<F>(Limits::max()) ? Limits::max() : static_cast<I>(value);
}

} // namespace

Operation findOperation(std::string_view name, Type type) {
  if (type.bits == 8)
    return {};
  if (name == "mov")
    return lift([](U64 a) { return a; });
  if (type.kind == 'p')
    return logicOperation(name);
  if (name == "selp")
    return lift([](U64 a, U64 b, bool first) { return first ? a : b; }, Taint::Select);
  if (type.kind == 'b')
    return bitOperation(name, type);
  if (type.kind == 'f')
    return withFloat(type, [&]<class F>(F) { return floatOperation<F>(name); });
  if (Operation wrapping = wrappingOperation(name); wrapping.function)
    return wrapping;
  return withInteger(type, [&]<class T>(T) { return integerOperation<T>(name); });
}

Operation comparison(Type type) {
  auto compare = []<class T>(T) {
    return lift([](T a, T b, U32 relation) {
      return (relation & (a < b ? Less : a == b ? Equal : a > b ? Greater : Unordered)) != 0;
    });
  };
  return type.kind == 'f' ? withFloat(type, compare) : withInteger(type, compare);
}

Operation extension(Type type) {
  return withAnyInteger(type, []<class T>(T) { return lift([](T a) { return a; }); });
}

Operation roundToIntegral(Type type, Rounding rounding) {
  return withFloat(type, [&]<class F>(F) {
    return std::array{lift([](F a) { return std::nearbyint(a); }),
                      lift([](F a) { return std::trunc(a); }),
                      lift([](F a) { return std::floor(a); }),
                      lift([](F a) { return std::ceil(a); })}[static_cast<size_t>(rounding)];
  });
}

Operation floatToInteger(Type to, Type from) {
  return withFloat(from, [&]<class F>(F) {
    return withAnyInteger(to, []<class I>(I) { return lift([](F a) { return saturate<I>(a); }); });
  });
}

Operation toFloat(Type to, Type from) {
  return withFloat(to, [&]<class F>(F) {
    auto convert = []<class From>(From) {
      return lift([](From a, Rounding rounding) { return convertRounded<F>(a, rounding); });
    };
    if (from.kind == 'f')
      return withFloat(from, convert);
    return from.kind == 's' ? convert(int64_t{}) : convert(U64{});
  });
}

Operation saturation(Type type) {
  return withFloat(
      type, []<class F>(F) { return lift([](F a) { return a > 0 ? std::min<F>(a, 1) : F{0}; }); });
}

Operation atomicUpdate(std::string_view name, Type type) {
  if (type.bits < 32)
    return {};
  if (type.isInteger() && (name == "add" || name == "min" || name == "max"))
    return findOperation(name, type);
  if (type.kind == 'u' && type.bits == 32)
    return pick(
        name, {{"inc", lift([](U32 old, U32 top) { return old >= top ? 0 : old + 1; })},
               {"dec", lift([](U32 old, U32 top) { return !old || old > top ? top : old - 1; })}});
  if (type.kind != 'b' || name == "not")
    return {};
  if (name == "exch")
    return lift([](U64, U64 value) { return value; });
  if (name == "cas")
    return type.bits == 32 ? lift([](U32 old, U32 b, U32 c) { return old == b ? c : old; })
                           : lift([](U64 old, U64 b, U64 c) { return old == b ? c : old; });
  return logicOperation(name);
}

} // namespace evoc::emulator
