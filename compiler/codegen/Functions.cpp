#include "compiler/codegen/Functions.h"

#include "compiler/codegen/Draws.h"
#include "compiler/codegen/PackBackend.h"
#include "compiler/numerics/Distributions.h"
#include "compiler/numerics/Elementary.h"

using namespace mlir;
using evoc::evo::Fn;
using Signed = mlir::arith::CmpIPredicate;

namespace evoc::codegen {

using F32 = PackBackend::F32;
using U32 = PackBackend::U32;
using U64 = PackBackend::U64;
using Mask = PackBackend::Mask;

/// Comparisons and selects, because x86 would take `llvm.fptosi.sat` one lane at a time.
static Pack truncateToInt(PackBuilder &b, const F32 &x) {
  PackBackend n(b);
  U32 result = n.wrap<U32>(b.convert<arith::FPToSIOp>(x.pack, b.getI32Type()));
  result = n.select(x >= n.f32(0x1p31F), n.u32(INT32_MAX), result);
  result = n.select(x <= n.f32(-0x1p31F), n.u32(INT32_MIN), result);
  return n.select(x != x, n.u32(0), result).pack; // NOLINT(misc-redundant-expression): NaN
}

static Pack applyToReals(PackBuilder &b, Fn fn, ArrayRef<Pack> inputs) {
  PackBackend n(b);
  F32 x = n.wrap<F32>(inputs[0]), y = n.wrap<F32>(inputs[inputs.size() > 1 ? 1 : 0]);
  auto isNan = [&](const F32 &value) {
    return n.wrap<Mask>(b.compare(arith::CmpFPredicate::UNO, value.pack, value.pack));
  };
  switch (fn) {
  case Fn::Add:
    return (x + y).pack;
  case Fn::Sub:
    return (x - y).pack;
  case Fn::Mul:
    return (x * y).pack;
  case Fn::Div:
    return (x / y).pack;
  case Fn::Neg:
    return (-x).pack;
  case Fn::Abs:
    return n.abs(x).pack;
  case Fn::Minimum:
  case Fn::Maximum: {
    F32 chosen = n.select(fn == Fn::Minimum ? y < x : y > x, y, x);
    return n.select(isNan(y), y, chosen).pack;
  }
  case Fn::Less:
    return (x < y).pack;
  case Fn::LessEqual:
    return (x <= y).pack;
  case Fn::Equal:
    return (x == y).pack;
  case Fn::NotEqual:
    return (x != y).pack;
  case Fn::ToInt:
    return truncateToInt(b, x);
  case Fn::Sqrt:
    return n.sqrt(x).pack;
  case Fn::Fma:
    return b.intrinsic("llvm.fma", inputs);
  case Fn::Floor:
    return n.floor(x).pack;
  case Fn::Ceil:
    return b.intrinsic("llvm.ceil", inputs);
  case Fn::Round:
    return n.roundEven(x).pack;
  default:
    return numerics::elementary(n, fn, x, y).pack;
  }
}

static Pack divideRoundingDown(PackBuilder &b, Fn fn, const U32 &x, const U32 &y) {
  PackBackend n(b);
  U32 zero = n.u32(0), one = n.u32(1);
  // The least integer divided by -1 would trap, as would any divided by 0.
  Mask negates = y == n.u32(-1);
  U32 divisor = n.select(negates || y == zero, one, y);
  U32 quotient = x.with<arith::DivSIOp>(divisor), rest = x - quotient * divisor;
  Mask signsDiffer = n.wrap<Mask>(b.compare(Signed::slt, (rest ^ divisor).pack, zero.pack));
  Mask roundedUp = rest != zero && signsDiffer;
  if (fn == Fn::Mod)
    return n.select(roundedUp, rest + divisor, rest).pack;
  quotient = n.select(roundedUp, quotient - one, quotient);
  return n.select(negates, zero - x, quotient).pack;
}

static Pack applyToIntegers(PackBuilder &b, Fn fn, ArrayRef<Pack> inputs) {
  PackBackend n(b);
  U32 x = n.wrap<U32>(inputs[0]), y = n.wrap<U32>(inputs[inputs.size() > 1 ? 1 : 0]);
  switch (fn) {
  case Fn::Add:
    return (x + y).pack;
  case Fn::Sub:
    return (x - y).pack;
  case Fn::Mul:
    return (x * y).pack;
  case Fn::FloorDiv:
  case Fn::Mod:
    return divideRoundingDown(b, fn, x, y);
  case Fn::Neg:
    return (n.u32(0) - x).pack;
  case Fn::Abs:
    return x.with<arith::MaxSIOp>(n.u32(0) - x).pack;
  case Fn::Minimum:
    return x.with<arith::MinSIOp>(y).pack;
  case Fn::Maximum:
    return x.with<arith::MaxSIOp>(y).pack;
  case Fn::Less:
    return b.compare(Signed::slt, x.pack, y.pack);
  case Fn::LessEqual:
    return b.compare(Signed::sle, x.pack, y.pack);
  case Fn::Equal:
    return (x == y).pack;
  case Fn::NotEqual:
    return (x != y).pack;
  case Fn::And:
    return (x & y).pack;
  case Fn::Or:
    return (x | y).pack;
  case Fn::Not:
    return (!n.wrap<Mask>(inputs[0])).pack;
  case Fn::Where:
    return b.select(inputs[0], inputs[1], inputs[2]);
  case Fn::ToInt:
    return b.convert<arith::ExtUIOp>(inputs[0], b.getI32Type());
  case Fn::ToFloat:
    return n.signedToF32(x).pack;
  case Fn::Scale: {
    U64 bits = n.wrap<U64>(inputs[0]);
    U32 low = n.narrow(bits), high = n.narrow(bits >> n.u64(32));
    return numerics::scaleToRange(n, low, high, y).pack;
  }
  case Fn::DeriveKey:
    return deriveKey(b, {inputs[0], inputs[1], inputs[2], inputs[3]});
  default:
    llvm_unreachable("the verifier admits no other function of integers");
  }
}

Pack apply(PackBuilder &b, Fn fn, ArrayRef<Pack> inputs) {
  return (inputs[0].elementType().isF32() ? applyToReals : applyToIntegers)(b, fn, inputs);
}

} // namespace evoc::codegen
