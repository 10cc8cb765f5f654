// Values that stand for many elements at once, and a builder of arithmetic on them.
#ifndef EVOC_COMPILER_CODEGEN_PACK_H
#define EVOC_COMPILER_CODEGEN_PACK_H

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/IR/Builders.h>

namespace evoc::codegen {

/// One kernel value over the indices that are worked on together. Each op is issued for all parts
/// in turn, which keeps several independent chains in flight. A single part stands for all of them,
/// and a scalar part for all its lanes, so what does not vary is computed once.
struct Pack {
  llvm::SmallVector<mlir::Value, 4> parts;

  Pack() = default;
  Pack(mlir::Value only) : parts{only} {}

  mlir::Value operator[](size_t part) const { return parts[parts.size() == 1 ? 0 : part]; }
  mlir::Type elementType() const;
  bool hasVectors() const;
  bool isScalar() const { return parts.size() == 1 && !hasVectors(); }
};

/// f16 and bf16 are held as their bits.
mlir::Type machineTypeOf(mlir::Type element);

/// Whether `mask` is the constant true in every lane.
bool isAlways(mlir::Value mask);

class PackBuilder : public mlir::ImplicitLocOpBuilder {
public:
  explicit PackBuilder(mlir::MLIRContext *context)
      : ImplicitLocOpBuilder(mlir::UnknownLoc::get(context), context) {}

  mlir::Value constant(mlir::TypedAttr value);
  mlir::Value integer(int64_t value, unsigned bits = 32);
  mlir::Value real(float value) { return constant(getF32FloatAttr(value)); }
  /// Of the pack's own integer type.
  mlir::Value integerLike(const Pack &like, int64_t value) {
    return integer(value, like.elementType().getIntOrFloatBitWidth());
  }
  mlir::Value zero(mlir::Type type) { return constant(getZeroAttr(type)); }
  mlir::Value always() { return constant(getBoolAttr(true)); }
  /// A vector whose lane i is `lane(i)`.
  mlir::Value integers(int64_t lanes, unsigned bits, llvm::function_ref<int64_t(int64_t)> lane);

  /// A scalar in every lane of `like`, if that is a vector type.
  mlir::Value splat(mlir::Value value, mlir::Type like);
  /// Lane i is lane `source(i)` of `low` and `high` set end to end.
  mlir::Value shuffle(mlir::Value low, mlir::Value high, int64_t lanes,
                      llvm::function_ref<int64_t(int64_t)> source);

  /// Calls `make` for each distinct part, on operands that are all scalars or all vectors.
  Pack map(llvm::ArrayRef<Pack> operands, llvm::function_ref<mlir::Value(mlir::ValueRange)> make);

  template <class Op> Pack make(const Pack &x) {
    return map(x, [&](mlir::ValueRange in) { return createOrFold<Op>(in[0]); });
  }
  template <class Op> Pack make(const Pack &x, const Pack &y) {
    return map({x, y}, [&](mlir::ValueRange in) { return createOrFold<Op>(in[0], in[1]); });
  }
  template <class Op> Pack convert(const Pack &x, mlir::Type element) {
    return map(x, [&](mlir::ValueRange in) {
      return createOrFold<Op>(withElement(in[0].getType(), element), in[0]);
    });
  }
  Pack compare(mlir::arith::CmpIPredicate predicate, const Pack &x, const Pack &y);
  Pack compare(mlir::arith::CmpFPredicate predicate, const Pack &x, const Pack &y);
  Pack select(const Pack &mask, const Pack &ifSet, const Pack &ifClear);
  Pack both(const Pack &x, const Pack &y) { return make<mlir::arith::AndIOp>(x, y); }
  /// An LLVM intrinsic, by name: as MLIR ops these would be sent to libdevice or folded with libm.
  Pack intrinsic(llvm::StringRef name, llvm::ArrayRef<Pack> operands);
  /// A scalar: whether any lane of any part is set.
  mlir::Value any(const Pack &mask);

  /// The same condition, with a hint that it is nearly always false.
  mlir::Value seldom(mlir::Value condition);
  void ifThen(mlir::Value condition, llvm::function_ref<void()> body);
  /// What `body` gives if the condition holds, and otherwise `fallback`, of the same types.
  Pack ifElse(mlir::Value condition, llvm::function_ref<Pack()> body, const Pack &fallback);
  void loop(mlir::Value first, mlir::Value end, llvm::function_ref<void(mlir::Value)> body);
  /// `body` runs at least once, and returns whether to run again.
  void repeat(llvm::function_ref<mlir::Value()> body);

  /// Room for `count` values on the current function's stack.
  mlir::Value allocate(mlir::Type type, int64_t count);
  /// A vector of indices gives a vector of pointers.
  mlir::Value address(mlir::Value base, mlir::Type element, mlir::Value index);

  mlir::Operation *currentFunction();

private:
  static mlir::Type withElement(mlir::Type type, mlir::Type element);
};

} // namespace evoc::codegen

#endif
