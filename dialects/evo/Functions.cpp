#include "dialects/evo/Functions.h"

#include "dialects/evo/EvoOps.h"

using namespace mlir;

namespace evoc::evo {

ArrayRef<FunctionInfo> allFunctions() {
  using enum Slot;
  static const std::vector<FunctionInfo> table{
#define EVO_SLOTS(...) {__VA_ARGS__}
#define EVO_FUNCTION(Case, name, inputs, result, cost, call, ...)                                  \
  {Fn::Case, name, EVO_SLOTS inputs, result, Cost::cost, call},
#include "dialects/evo/Functions.def"
#undef EVO_SLOTS
  };
  return table;
}

bool isSimple(Fn fn, Type input) {
  return costOf(fn) == Cost::Simple || (costOf(fn) == Cost::FlooredDivision && !isFloat(input));
}

static bool isInteger(Type type) { return type.isInteger(32) || type.isInteger(64); }

/// What `slot` is where the function's single type is `single`, or null if it can be nothing.
static Type typeIn(Slot slot, Type single) {
  Builder types(single.getContext());
  switch (slot) {
  case Slot::Bool:
    return types.getI1Type();
  case Slot::I32:
    return types.getI32Type();
  case Slot::I64:
    return types.getI64Type();
  case Slot::Any:
    return single;
  case Slot::Float:
    return isFloat(single) ? single : Type();
  case Slot::Integer:
    return isInteger(single) ? single : Type();
  case Slot::Number:
    return isFloat(single) || isInteger(single) ? single : Type();
  case Slot::IntegerAsWide:
    return types.getIntegerType(single.getIntOrFloatBitWidth());
  case Slot::Free:
    return {};
  }
  llvm_unreachable("no other slot");
}

Type resultTypeOf(Fn fn, TypeRange inputs) {
  const FunctionInfo &info = infoOf(fn);
  if (inputs.size() != info.inputs.size())
    return {};
  for (Type single : inputs)
    if (llvm::equal(info.inputs, inputs,
                    [&](Slot slot, Type input) { return typeIn(slot, single) == input; }))
      return typeIn(info.result, single);
  return {};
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

bool FnAttr::classof(Attribute attribute) {
  auto number = llvm::dyn_cast<IntegerAttr>(attribute);
  return number && number.getType().isSignlessInteger(32) &&
         number.getValue().ult(allFunctions().size());
}

FnAttr FnAttr::get(MLIRContext *context, Fn fn) {
  return llvm::cast<FnAttr>(Builder(context).getI32IntegerAttr(static_cast<int32_t>(fn)));
}

Attribute FnAttr::parse(AsmParser &parser, Type) {
  const SMLoc place = parser.getCurrentLocation();
  StringRef name;
  if (parser.parseKeyword(&name))
    return {};
  for (const FunctionInfo &info : allFunctions())
    if (info.name == name)
      return get(parser.getContext(), info.fn);
  parser.emitError(place, "there is no function '") << name << "'";
  return {};
}

} // namespace evoc::evo
