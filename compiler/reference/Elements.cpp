#include "compiler/reference/Elements.h"

#include "compiler/numerics/Distributions.h"
#include "compiler/numerics/Elementary.h"
#include "compiler/numerics/Layout.h"
#include "compiler/numerics/Philox.h"
#include "compiler/numerics/ScalarBackend.h"
#include "compiler/numerics/Storage.h"
#include "runtime/support/ScoreOrder.h"

using evoc::evo::Fn;
using evoc::numerics::ScalarBackend;

namespace evoc::reference {

static std::array<uint32_t, 4> randomWords(std::array<uint32_t, 4> counter, uint64_t key) {
  ScalarBackend scalar;
  return numerics::philox(scalar, counter,
                          {static_cast<uint32_t>(key), static_cast<uint32_t>(key >> 32)});
}

template <class Int> static Element truncate(double x) {
  constexpr Int least = std::numeric_limits<Int>::min(), most = std::numeric_limits<Int>::max();
  if (std::isnan(x))
    return {};
  if (x >= -static_cast<double>(least))
    return Element::of(most);
  return Element::of(x <= static_cast<double>(least) ? least : static_cast<Int>(x));
}

template <class Float> static Element applyToFloats(Fn fn, llvm::ArrayRef<Element> inputs) {
  Float a = inputs[0].as<Float>(), b = inputs.size() > 1 ? inputs[1].as<Float>() : 0;
  switch (fn) {
  case Fn::Add:
    return Element::of(a + b);
  case Fn::Sub:
    return Element::of(a - b);
  case Fn::Mul:
    return Element::of(a * b);
  case Fn::Div:
    return Element::of(a / b);
  case Fn::Neg:
    return Element::of(-a);
  case Fn::Abs:
    return Element::of(std::fabs(a));
  case Fn::Minimum:
    return Element::of(b < a || std::isnan(b) ? b : a);
  case Fn::Maximum:
    return Element::of(b > a || std::isnan(b) ? b : a);
  case Fn::Less:
    return Element::of(a < b);
  case Fn::LessEqual:
    return Element::of(a <= b);
  case Fn::Equal:
    return Element::of(a == b);
  case Fn::NotEqual:
    return Element::of(a != b);
  case Fn::OrderKey:
    return {orderKey(PlainWords(), ScalarBackend().bits(a))};
  case Fn::Sqrt:
    return Element::of(std::sqrt(a));
  case Fn::Fma:
    return Element::of(std::fma(a, b, inputs[2].as<Float>()));
  case Fn::Floor:
    return Element::of(std::floor(a));
  case Fn::Ceil:
    return Element::of(std::ceil(a));
  case Fn::Round:
    return Element::of(std::nearbyint(a));
  default:
    ScalarBackend scalar;
    return Element::of(numerics::elementary(scalar, fn, a, b));
  }
}

template <class Int> static Element applyToIntegers(Fn fn, llvm::ArrayRef<Element> inputs) {
  // In 128 bits nothing here overflows, and `wrap` keeps the low ones.
  auto wrap = [](__int128 value) { return Element::of(static_cast<Int>(value)); };
  __int128 a = inputs[0].as<Int>(), b = inputs.size() > 1 ? inputs[1].as<Int>() : 0;
  switch (fn) {
  case Fn::Add:
    return wrap(a + b);
  case Fn::Sub:
    return wrap(a - b);
  case Fn::Mul:
    return wrap(a * b);
  case Fn::FloorDiv:
  case Fn::Mod: {
    __int128 divisor = b == 0 ? 1 : b;
    __int128 quotient = a / divisor - (a % divisor != 0 && (a < 0) != (divisor < 0));
    return wrap(fn == Fn::Mod ? a - divisor * quotient : quotient);
  }
  case Fn::Neg:
    return wrap(-a);
  case Fn::Abs:
    return wrap(a < 0 ? -a : a);
  case Fn::Minimum:
    return wrap(std::min(a, b));
  case Fn::Maximum:
    return wrap(std::max(a, b));
  case Fn::Less:
    return Element::of(a < b);
  case Fn::LessEqual:
    return Element::of(a <= b);
  case Fn::Equal:
    return Element::of(a == b);
  case Fn::NotEqual:
    return Element::of(a != b);
  case Fn::And:
    return wrap(a & b);
  case Fn::Or:
    return wrap(a | b);
  case Fn::Not:
    return Element::of(a == 0);
  case Fn::Where:
    return inputs[a != 0 ? 1 : 2];
  case Fn::Xor:
    return wrap(a ^ b);
  case Fn::Index:
    return wrap(std::clamp<__int128>(a < 0 ? a + b : a, 0, b - 1));
  case Fn::Scale: {
    ScalarBackend scalar;
    return Element::of(numerics::scaleToRange(
        scalar, inputs[0].word(), static_cast<uint32_t>(inputs[0].bits >> 32), inputs[1].word()));
  }
  case Fn::DeriveKey: {
    auto words = randomWords(
        {numerics::keyBlock, inputs[1].word(), inputs[2].word(), inputs[3].word()}, inputs[0].bits);
    return {uint64_t{words[1]} << 32 | words[0]};
  }
  default:
    llvm_unreachable("the verifier admits no other function of integers");
  }
}

Element apply(Fn fn, ElementType type, llvm::ArrayRef<Element> inputs) {
  switch (type) {
  case ElementType::F32:
    return applyToFloats<float>(fn, inputs);
  case ElementType::F64:
    return applyToFloats<double>(fn, inputs);
  case ElementType::I64:
    return applyToIntegers<int64_t>(fn, inputs);
  default:
    return applyToIntegers<int32_t>(fn, inputs);
  }
}

static Element convertFloat(double x, ElementType to) {
  ScalarBackend scalar;
  switch (to) {
  case ElementType::F32:
    return Element::of(static_cast<float>(x));
  case ElementType::F64:
    return Element::of(x);
  case ElementType::F16:
    return Element::of(numerics::toHalf(scalar, numerics::narrowToOdd(scalar, x)));
  case ElementType::BF16:
    return Element::of(numerics::toBFloat(scalar, numerics::narrowToOdd(scalar, x)));
  case ElementType::I64:
    return truncate<int64_t>(x);
  default:
    return truncate<int32_t>(x);
  }
}

Element convert(Element value, ElementType from, ElementType to) {
  ScalarBackend scalar;
  if (from == ElementType::F16)
    return Element::of(numerics::fromHalf(scalar, value.word()));
  if (from == ElementType::BF16)
    return Element::of(numerics::fromBFloat(scalar, value.word()));
  if (from == ElementType::F32 || from == ElementType::F64)
    return convertFloat(from == ElementType::F32 ? value.as<float>() : value.as<double>(), to);
  int64_t whole = from == ElementType::I64 ? value.as<int64_t>() : value.integer();
  if (to == ElementType::F32)
    return Element::of(static_cast<float>(whole));
  if (to == ElementType::F64)
    return Element::of(static_cast<double>(whole));
  return to == ElementType::I64 ? Element::of(whole) : Element::of(static_cast<int32_t>(whole));
}

static Element valueOf(evo::Distribution distribution, ElementType type,
                       std::array<uint32_t, 4> words, size_t place) {
  ScalarBackend scalar;
  bool isUniform = distribution == evo::Distribution::Uniform;
  if (type == ElementType::F32)
    return Element::of(isUniform ? numerics::unitUniform(scalar, words[place])
                                 : numerics::normalPair(scalar, words[place & 2],
                                                        words[(place & 2) + 1])[place & 1]);
  uint32_t low = words[2 * place], high = words[2 * place + 1];
  if (type == ElementType::I64)
    return {uint64_t{high} << 32 | low};
  return Element::of(
      isUniform ? numerics::unitUniform64(scalar, low, high)
                : numerics::normalPair64(scalar, words[0], words[1], words[2], words[3])[place]);
}

void draw(evo::Distribution distribution, ElementType type, uint64_t key, uint32_t generation,
          uint32_t site, uint32_t row, llvm::MutableArrayRef<Element> columns) {
  size_t perBlock = type == ElementType::F32 ? 4 : 2;
  std::array<uint32_t, 4> words{};
  for (auto [column, element] : llvm::enumerate(columns)) {
    if (column % perBlock == 0)
      words = randomWords({static_cast<uint32_t>(column / perBlock), row, generation, site}, key);
    element = valueOf(distribution, type, words, column % perBlock);
  }
}

} // namespace evoc::reference
