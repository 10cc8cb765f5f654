// The backend that makes the templates of compiler/numerics emit instructions. ScalarBackend.h
// defines its members.
#ifndef EVOC_COMPILER_CODEGEN_PACKBACKEND_H
#define EVOC_COMPILER_CODEGEN_PACKBACKEND_H

#include "compiler/codegen/Pack.h"

#include <string_view>

namespace evoc::codegen {

/// A pack of T, with the operators of T.
template <class T> struct Number {
  PackBuilder *b = nullptr;
  Pack pack;

  using Float = mlir::arith::CmpFPredicate;
  using Int = mlir::arith::CmpIPredicate;
  static constexpr bool isFloat = std::is_floating_point_v<T>;

  template <class IntOp, class FloatOp = void> Number with(const Number &y) const {
    return {b, b->make<std::conditional_t<isFloat, FloatOp, IntOp>>(pack, y.pack)};
  }
  Number<bool> compare(Int onInts, Float onFloats, const Number &y) const {
    return {b, isFloat ? b->compare(onFloats, pack, y.pack) : b->compare(onInts, pack, y.pack)};
  }

  Number operator+(const Number &y) const {
    return with<mlir::arith::AddIOp, mlir::arith::AddFOp>(y);
  }
  Number operator-(const Number &y) const {
    return with<mlir::arith::SubIOp, mlir::arith::SubFOp>(y);
  }
  Number operator*(const Number &y) const {
    return with<mlir::arith::MulIOp, mlir::arith::MulFOp>(y);
  }
  Number operator/(const Number &y) const { return with<void, mlir::arith::DivFOp>(y); }
  Number operator&(const Number &y) const { return with<mlir::arith::AndIOp>(y); }
  Number operator|(const Number &y) const { return with<mlir::arith::OrIOp>(y); }
  Number operator^(const Number &y) const { return with<mlir::arith::XOrIOp>(y); }
  Number operator<<(const Number &y) const { return with<mlir::arith::ShLIOp>(y); }
  Number operator>>(const Number &y) const { return with<mlir::arith::ShRUIOp>(y); }
  Number operator&&(const Number &y) const { return *this & y; }
  Number operator||(const Number &y) const { return *this | y; }
  Number operator-() const { return {b, b->make<mlir::arith::NegFOp>(pack)}; }
  Number operator!() const {
    return *this ^ Number { b, b->always() };
  }

  Number<bool> operator<(const Number &y) const { return compare(Int::ult, Float::OLT, y); }
  Number<bool> operator<=(const Number &y) const { return compare(Int::ule, Float::OLE, y); }
  Number<bool> operator>(const Number &y) const { return compare(Int::ugt, Float::OGT, y); }
  Number<bool> operator>=(const Number &y) const { return compare(Int::uge, Float::OGE, y); }
  Number<bool> operator==(const Number &y) const { return compare(Int::eq, Float::OEQ, y); }
  Number<bool> operator!=(const Number &y) const { return compare(Int::ne, Float::UNE, y); }
};

class PackBackend {
public:
  using F32 = Number<float>;
  using F64 = Number<double>;
  using U32 = Number<uint32_t>;
  using U64 = Number<uint64_t>;
  using Mask = Number<bool>;

  explicit PackBackend(PackBuilder &builder) : b(&builder) {}

  template <class T> T wrap(const Pack &pack) { return {b, pack}; }

  F32 f32(float value) { return {b, b->real(value)}; }
  F64 f64(double value) { return {b, b->constant(b->getF64FloatAttr(value))}; }
  U32 u32(uint32_t value) { return {b, b->integer(value)}; }
  U64 u64(uint64_t value) { return {b, b->integer(static_cast<int64_t>(value), 64)}; }

  template <class T> T select(const Mask &mask, const T &ifSet, const T &ifClear) {
    return {b, b->select(mask.pack, ifSet.pack, ifClear.pack)};
  }

  template <class T> T fma(const T &x, const T &y, const T &z) {
    return {b, b->intrinsic("llvm.fma", {x.pack, y.pack, z.pack})};
  }
  template <class T> T sqrt(const T &x) { return {b, b->intrinsic("llvm.sqrt", x.pack)}; }
  template <class T> T abs(const T &x) { return {b, b->intrinsic("llvm.fabs", x.pack)}; }
  template <class T> T floor(const T &x) { return {b, b->intrinsic("llvm.floor", x.pack)}; }
  template <class T> T roundEven(const T &x) { return {b, b->intrinsic("llvm.roundeven", x.pack)}; }

  U32 bits(const F32 &x) { return to<U32, mlir::arith::BitcastOp>(x, b->getI32Type()); }
  U64 bits(const F64 &x) { return to<U64, mlir::arith::BitcastOp>(x, b->getI64Type()); }
  F32 fromBits(const U32 &x) { return to<F32, mlir::arith::BitcastOp>(x, b->getF32Type()); }
  F64 fromBits(const U64 &x) { return to<F64, mlir::arith::BitcastOp>(x, b->getF64Type()); }

  F64 widen(const F32 &x) { return to<F64, mlir::arith::ExtFOp>(x, b->getF64Type()); }
  U64 widen(const U32 &x) { return to<U64, mlir::arith::ExtUIOp>(x, b->getI64Type()); }
  F32 narrow(const F64 &x) { return to<F32, mlir::arith::TruncFOp>(x, b->getF32Type()); }
  U32 narrow(const U64 &x) { return to<U32, mlir::arith::TruncIOp>(x, b->getI32Type()); }

  F32 signedToF32(const U32 &x) { return to<F32, mlir::arith::SIToFPOp>(x, b->getF32Type()); }
  F64 signedToF64(const U32 &x) { return to<F64, mlir::arith::SIToFPOp>(x, b->getF64Type()); }
  U32 shiftRightSigned(const U32 &x, int count) { return x.with<mlir::arith::ShRSIOp>(u32(count)); }

  template <class Slow, class T> T rarely(const Mask &rare, const T &usual, const T &x) {
    auto slow = [this](mlir::ValueRange in) { return Slow{}(*this, wrap<T>(in[0])).pack; };
    return {b, callWhere(rare.pack, usual.pack, x.pack, Slow::name, slow)};
  }
  template <class Slow, class T>
  T rarely(const Mask &rare, const T &usual, const T &x, const T &y) {
    auto slow = [this](mlir::ValueRange in) {
      return Slow{}(*this, wrap<T>(in[0]), wrap<T>(in[1])).pack;
    };
    return {b, callWhere(rare.pack, usual.pack, {x.pack, y.pack}, Slow::name, slow)};
  }

private:
  template <class To, class Op, class From> To to(const From &x, mlir::Type element) {
    return {b, b->convert<Op>(x.pack, element)};
  }
  using Body = llvm::function_ref<Pack(mlir::ValueRange)>;
  /// A cold function of scalars of one type, beside the current one.
  mlir::Operation *defineOnce(std::string_view name, mlir::Type type, size_t arguments, Body body);
  Pack callWhere(const Pack &rare, const Pack &usual, llvm::ArrayRef<Pack> arguments,
                 std::string_view name, Body body);

  PackBuilder *b;
};

} // namespace evoc::codegen

#endif
