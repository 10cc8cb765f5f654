// The element types that each function takes and gives.
#include "dialects/evo/EvoOps.h"

using namespace mlir;

namespace evoc::evo {

static bool isInteger(Type type) { return type.isInteger(32) || type.isInteger(64); }

/// Of a function whose inputs all have one type.
static size_t arityOf(Fn fn) {
  if (fn == Fn::Fma)
    return 3;
  bool isBinary = fn <= Fn::Mod || (fn >= Fn::Minimum && fn <= Fn::Or) ||
                  llvm::is_contained({Fn::Atan2, Fn::Pow, Fn::Xor}, fn);
  return isBinary ? 2 : 1;
}

Type resultTypeOf(Fn fn, TypeRange inputs) {
  if (inputs.empty())
    return {};
  Type first = inputs.front();
  Builder types(first.getContext());
  Type boolean = types.getI1Type(), i32 = types.getI32Type(), i64 = types.getI64Type();
  auto givesIf = [](bool takes, Type result) { return takes ? result : Type(); };
  auto are = [&](ArrayRef<Type> expected) { return llvm::equal(inputs, expected); };
  if (fn == Fn::Where)
    return givesIf(are({boolean, inputs.back(), inputs.back()}), inputs.back());
  if (fn == Fn::Scale)
    return givesIf(are({i64, i32}), i32);
  if (fn == Fn::DeriveKey)
    return givesIf(are({i64, i32, i32, i32}), i64);
  if (inputs.size() != arityOf(fn) || !llvm::all_equal(inputs) || fn == Fn::Convert)
    return {};

  bool isNumber = isFloat(first) || isInteger(first);
  if (fn >= Fn::Less && fn <= Fn::NotEqual)
    return givesIf(isNumber, boolean);
  if (fn >= Fn::And && fn <= Fn::Not)
    return givesIf(first == boolean, boolean);
  if (fn == Fn::OrderKey)
    return givesIf(isFloat(first), first.isF32() ? i32 : i64);
  if (fn == Fn::Xor)
    return givesIf(isInteger(first), first);
  return givesIf(fn <= Fn::Maximum && fn != Fn::Div ? isNumber : isFloat(first), first);
}

bool isSignature(Fn fn, TypeRange inputs, Type result) {
  if (fn != Fn::Convert)
    return resultTypeOf(fn, inputs) == result;
  if (inputs.size() != 1 || inputs[0] == result || result.isInteger(1))
    return false;
  if (isStorage(result))
    return isFloat(inputs[0]);
  if (isStorage(inputs[0]))
    return result.isF32();
  return !inputs[0].isInteger(1) || isInteger(result);
}

bool isSignature(Distribution distribution, Type result) {
  return distribution == Distribution::Bits ? result.isInteger(64) : isFloat(result);
}

bool isSimple(Fn fn, Type input) {
  if (fn == Fn::FloorDiv || fn == Fn::Mod)
    return !isFloat(input);
  return fn == Fn::Xor || (fn < Fn::Exp && fn != Fn::Div && fn != Fn::Sqrt);
}

} // namespace evoc::evo
