// Built-ins that work on each element.
#include "compiler/frontend/Arithmetic.h"
#include "compiler/frontend/Builtins.h"

using namespace mlir;
using evoc::evo::Fn;

namespace evoc::frontend {

static Object where(Context &context, Span span, ArrayRef<Object> arguments) {
  return choose(context, span, arguments[0], arguments[1], arguments[2]);
}

void addElementwiseBuiltins(std::vector<Builtin> &table) {
  auto add = [&](Fn fn, std::vector<std::string_view> parameters) {
    table.push_back({stringifyFn(fn), std::move(parameters),
                     [fn](Context &context, Span span, ArrayRef<Object> arguments) {
                       return Object{applyToNumbers(context, span, fn, arguments)};
                     },
                     /*mayWrap=*/fn == Fn::Abs});
  };
  for (Fn fn : {Fn::Abs, Fn::Sqrt, Fn::Floor, Fn::Ceil, Fn::Round, Fn::Exp, Fn::Log, Fn::Sin,
                Fn::Cos, Fn::Tan, Fn::SinPi, Fn::CosPi, Fn::Tanh})
    add(fn, {"x"});
  add(Fn::Minimum, {"a", "b"});
  add(Fn::Maximum, {"a", "b"});
  add(Fn::Atan2, {"y", "x"});
  add(Fn::Fma, {"a", "b", "c"});
  table.push_back({"_xor", {"a", "b"}, [](Context &context, Span span, ArrayRef<Object> arguments) {
                     return Object{applyToNumbers(context, span, Fn::Xor, arguments)};
                   }});
  table.push_back({"where", {"condition", "a", "b"}, where});
}

} // namespace evoc::frontend
