// The element types that each function takes and gives.
#include "dialects/evo/EvoOps.h"

using namespace mlir;

namespace evoc::evo {

// One letter per type: f32, int, i64 (l) and bool. The result comes after the colon.
static SmallVector<StringRef, 3> signaturesOf(Fn fn) {
  switch (fn) {
  case Fn::Add:
  case Fn::Sub:
  case Fn::Mul:
  case Fn::Minimum:
  case Fn::Maximum:
    return {"ff:f", "ii:i"};
  case Fn::Div:
  case Fn::Atan2:
  case Fn::Pow:
    return {"ff:f"};
  case Fn::FloorDiv:
  case Fn::Mod:
    return {"ii:i"};
  case Fn::Neg:
  case Fn::Abs:
    return {"f:f", "i:i"};
  case Fn::Less:
  case Fn::LessEqual:
  case Fn::Equal:
  case Fn::NotEqual:
    return {"ff:b", "ii:b"};
  case Fn::And:
  case Fn::Or:
    return {"bb:b"};
  case Fn::Not:
    return {"b:b"};
  case Fn::Where:
    return {"bff:f", "bii:i", "bbb:b", "bll:l"};
  case Fn::ToInt:
    return {"f:i", "b:i"};
  case Fn::ToFloat:
    return {"i:f"};
  case Fn::Fma:
    return {"fff:f"};
  case Fn::Scale:
    return {"li:i"};
  case Fn::DeriveKey:
    return {"liii:l"};
  default:
    return {"f:f"};
  }
}

static Type typeOf(char letter, Builder builder) {
  if (letter == 'f')
    return builder.getF32Type();
  if (letter == 'b')
    return builder.getI1Type();
  return builder.getIntegerType(letter == 'l' ? 64 : 32);
}

Type resultTypeOf(Fn fn, TypeRange inputs) {
  if (inputs.empty())
    return {};
  Builder builder(inputs.front().getContext());
  for (StringRef signature : signaturesOf(fn)) {
    auto taken =
        llvm::map_range(signature.drop_back(2), [&](char c) { return typeOf(c, builder); });
    if (llvm::equal(taken, inputs))
      return typeOf(signature.back(), builder);
  }
  return {};
}

Type resultTypeOf(Distribution distribution, MLIRContext *context) {
  return typeOf(distribution == Distribution::Bits ? 'l' : 'f', Builder(context));
}

} // namespace evoc::evo
