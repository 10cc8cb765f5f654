#include "compiler/reference/Elements.h"

#include "compiler/numerics/Distributions.h"
#include "compiler/numerics/Elementary.h"
#include "compiler/numerics/Layout.h"
#include "compiler/numerics/Philox.h"
#include "compiler/numerics/ScalarBackend.h"

using evoc::evo::Fn;
using evoc::evo::Reduction;
using evoc::numerics::ScalarBackend;

namespace evoc::reference {

static std::array<uint32_t, 4> randomWords(std::array<uint32_t, 4> counter, uint64_t key) {
  ScalarBackend scalar;
  return numerics::philox(scalar, counter,
                          {static_cast<uint32_t>(key), static_cast<uint32_t>(key >> 32)});
}

static int32_t truncateToInt(float x) {
  if (std::isnan(x))
    return 0;
  if (x >= 0x1p31F)
    return INT32_MAX;
  return x <= -0x1p31F ? INT32_MIN : static_cast<int32_t>(x);
}

static Element applyToReals(Fn fn, llvm::ArrayRef<Element> inputs) {
  float a = inputs[0].real(), b = inputs.size() > 1 ? inputs[1].real() : 0;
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
  case Fn::ToInt:
    return Element::of(truncateToInt(a));
  case Fn::Sqrt:
    return Element::of(std::sqrt(a));
  case Fn::Fma:
    return Element::of(std::fma(a, b, inputs[2].real()));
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

static Element applyToIntegers(Fn fn, llvm::ArrayRef<Element> inputs) {
  // In 64 bits nothing here overflows, and `wrap` keeps the low half.
  auto wrap = [](int64_t value) { return Element::of(static_cast<uint32_t>(value)); };
  int64_t a = inputs[0].integer(), b = inputs.size() > 1 ? inputs[1].integer() : 0;
  int64_t divisor = b == 0 ? 1 : b;
  switch (fn) {
  case Fn::Add:
    return wrap(a + b);
  case Fn::Sub:
    return wrap(a - b);
  case Fn::Mul:
    return wrap(a * b);
  case Fn::FloorDiv:
    return wrap(llvm::divideFloorSigned(a, divisor));
  case Fn::Mod:
    return wrap(a - divisor * llvm::divideFloorSigned(a, divisor));
  case Fn::Neg:
    return wrap(-a);
  case Fn::Abs:
    return wrap(std::abs(a));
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
  case Fn::ToInt:
    return wrap(a);
  case Fn::ToFloat:
    return Element::of(static_cast<float>(a));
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

Element apply(Fn fn, bool onReals, llvm::ArrayRef<Element> inputs) {
  return onReals ? applyToReals(fn, inputs) : applyToIntegers(fn, inputs);
}

bool ranksBefore(Element a, Element b, bool onReals, bool largest) {
  if (!onReals)
    return largest ? a.integer() > b.integer() : a.integer() < b.integer();
  if (std::isnan(a.real()) || std::isnan(b.real()))
    return !std::isnan(a.real());
  return largest ? a.real() > b.real() : a.real() < b.real();
}

static Element findExtreme(llvm::ArrayRef<Element> elements, bool onReals, bool largest) {
  Element best = elements.front();
  for (Element each : elements) {
    bool betterZero =
        onReals && each.real() == 0 && best.real() == 0 && std::signbit(each.real()) != largest;
    if (betterZero || ranksBefore(each, best, onReals, largest))
      best = each;
  }
  return best;
}

Element reduce(Reduction kind, bool onReals, llvm::MutableArrayRef<Element> elements) {
  if (kind == Reduction::Min || kind == Reduction::Max)
    return findExtreme(elements, onReals, kind == Reduction::Max);

  auto join = [&](Element a, Element b) {
    return apply(kind == Reduction::Sum ? Fn::Add : Fn::Mul, onReals, {a, b});
  };
  // Padding is the identity, so to skip a missing partner is the same as to join it.
  size_t count = 0;
  for (size_t first = 0; first < elements.size(); first += numerics::tileLength) {
    auto tile = elements.drop_front(first).take_front(numerics::tileLength);
    for (size_t half = numerics::tileLength / 2; half > 0; half /= 2)
      for (size_t i = 0; i < half && i + half < tile.size(); ++i)
        tile[i] = join(tile[i], tile[i + half]);
    elements[count++] = tile[0];
  }
  for (; count > 1; count = (count + 1) / 2)
    for (size_t i = 0; i < count; i += 2)
      elements[i / 2] = i + 1 < count ? join(elements[i], elements[i + 1]) : elements[i];
  return elements[0];
}

void draw(evo::Distribution distribution, uint64_t key, uint32_t generation, uint32_t site,
          uint32_t row, llvm::MutableArrayRef<Element> columns) {
  ScalarBackend scalar;
  size_t perBlock = distribution == evo::Distribution::Bits ? 2 : 4;
  std::array<uint32_t, 4> words{};
  for (auto [column, element] : llvm::enumerate(columns)) {
    size_t place = column % perBlock;
    if (place == 0)
      words = randomWords({static_cast<uint32_t>(column / perBlock), row, generation, site}, key);
    if (distribution == evo::Distribution::Bits)
      element = {uint64_t{words[2 * place + 1]} << 32 | words[2 * place]};
    else if (distribution == evo::Distribution::Uniform)
      element = Element::of(numerics::unitUniform(scalar, words[place]));
    else
      element = Element::of(
          numerics::normalPair(scalar, words[place & 2], words[(place & 2) + 1])[place & 1]);
  }
}

} // namespace evoc::reference
