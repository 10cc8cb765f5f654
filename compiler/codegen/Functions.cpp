#include "compiler/codegen/Functions.h"

#include "compiler/codegen/Draws.h"
#include "compiler/codegen/PackBackend.h"
#include "compiler/numerics/Distributions.h"
#include "compiler/numerics/Elementary.h"
#include "compiler/numerics/Storage.h"
#include "runtime/support/ScoreOrder.h"

#include <mlir/IR/Matchers.h>

using namespace mlir;
using evoc::evo::Fn;
using Signed = mlir::arith::CmpIPredicate;

namespace evoc::codegen {

using F32 = PackBackend::F32;
using F64 = PackBackend::F64;
using U32 = PackBackend::U32;
using U64 = PackBackend::U64;
using Mask = PackBackend::Mask;

/// Comparisons and selects, because x86 would take `llvm.fptosi.sat` one lane at a time.
static Pack truncate(PackBuilder &b, const Pack &x, Type integer) {
  using Float = arith::CmpFPredicate;
  unsigned bits = integer.getIntOrFloatBitWidth();
  int64_t most = llvm::maxIntN(bits);
  auto limit = [&](double sign) {
    return b.constant(b.getFloatAttr(x.elementType(), std::ldexp(sign, bits - 1)));
  };
  Pack result = b.convert<arith::FPToSIOp>(x, integer);
  result = b.select(b.compare(Float::OGE, x, limit(1)), b.integer(most, bits), result);
  result = b.select(b.compare(Float::OLE, x, limit(-1)), b.integer(-most - 1, bits), result);
  return b.select(b.compare(Float::UNO, x, x), b.zero(integer), result);
}

Pack convert(PackBuilder &b, const Pack &x, Type from, Type to) {
  PackBackend n(b);
  if (isStorage(from)) {
    U32 bits = n.wrap<U32>(b.convert<arith::ExtUIOp>(x, b.getI32Type()));
    return (from.isF16() ? numerics::fromHalf(n, bits) : numerics::fromBFloat(n, bits)).pack;
  }
  if (isStorage(to)) {
    F32 value = from.isF64() ? numerics::narrowToOdd(n, n.wrap<F64>(x)) : n.wrap<F32>(x);
    U32 bits = to.isF16() ? numerics::toHalf(n, value) : numerics::toBFloat(n, value);
    return b.convert<arith::TruncIOp>(bits.pack, machineTypeOf(to));
  }
  bool widens = to.getIntOrFloatBitWidth() > from.getIntOrFloatBitWidth();
  if (isFloat(from) && isFloat(to))
    return widens ? b.convert<arith::ExtFOp>(x, to) : b.convert<arith::TruncFOp>(x, to);
  if (isFloat(from) || isFloat(to))
    return isFloat(to) ? b.convert<arith::SIToFPOp>(x, to) : truncate(b, x, to);
  if (from.isInteger(1))
    return b.convert<arith::ExtUIOp>(x, to);
  return widens ? b.convert<arith::ExtSIOp>(x, to) : b.convert<arith::TruncIOp>(x, to);
}

template <class Float> static Pack applyToFloats(PackBuilder &b, Fn fn, ArrayRef<Pack> inputs) {
  PackBackend n(b);
  Float x = n.wrap<Float>(inputs[0]), y = n.wrap<Float>(inputs[inputs.size() > 1 ? 1 : 0]);
  auto isNan = [&](const Float &value) {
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
    Float chosen = n.select(fn == Fn::Minimum ? y < x : y > x, y, x);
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
  case Fn::OrderKey:
    return orderKey(n, n.bits(x)).pack;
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

// Here and below a U32 stands for an integer of either width.
static Pack divideRoundingDown(PackBuilder &b, Fn fn, const U32 &x, const U32 &y) {
  PackBackend n(b);
  U32 zero = n.wrap<U32>(b.integerLike(x.pack, 0)), one = n.wrap<U32>(b.integerLike(x.pack, 1));
  if (APInt known; matchPattern(y.pack[0], m_ConstantInt(&known)) && y.pack.isScalar() &&
                   known.isStrictlyPositive() && known.isPowerOf2())
    return fn == Fn::Mod ? (x & (y - one)).pack
                         : b.make<arith::ShRSIOp>(x.pack, b.integerLike(x.pack, known.logBase2()));
  // The least integer divided by -1 would trap, as would any divided by 0.
  Mask negates = y == zero - one;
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
    return b.make<arith::SubIOp>(b.integerLike(x.pack, 0), x.pack);
  case Fn::Abs:
    return b.make<arith::MaxSIOp>(x.pack, applyToIntegers(b, Fn::Neg, inputs));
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
  case Fn::Xor:
    return (x ^ y).pack;
  case Fn::Index: {
    // Without its sign, a negative index that is in range is the greater of the two.
    const U32 wrapped = x.with<arith::MinUIOp>(x + y);
    return wrapped.with<arith::MaxSIOp>(n.u32(0)).with<arith::MinSIOp>(y - n.u32(1)).pack;
  }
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
  Type type = inputs[0].elementType();
  if (!isFloat(type))
    return applyToIntegers(b, fn, inputs);
  return (type.isF32() ? applyToFloats<F32> : applyToFloats<F64>)(b, fn, inputs);
}

} // namespace evoc::codegen
