#include "compiler/frontend/Builtins.h"

#include "compiler/frontend/Coercions.h"

#include <numbers>

using namespace mlir;

namespace evoc::frontend {

static Object require(Context &context, Span span, ArrayRef<Object> arguments) {
  const auto *message = arguments[1].as<Text>();
  if (!message)
    context.fail(arguments[1].span, "the message must be text between double quotes");
  if (toConstantBool(context, arguments[0], "a requirement"))
    return {};
  // The caller broke the requirement, so the error belongs to the call.
  if (!context.calls.empty()) {
    span = context.calls.back().span;
    context.calls.pop_back();
  }
  context.fail(span, std::string(message->characters));
}

Scope &makeBuiltinScope(Context &context) {
  static const std::vector<Builtin> functions = [] {
    std::vector<Builtin> table{{"require", {"condition", "message"}, require}};
    addElementwiseBuiltins(table);
    addMakingBuiltins(table);
    addReducingBuiltins(table);
    addRearrangingBuiltins(table);
    return table;
  }();

  Scope &scope = context.newScope(nullptr);
  auto define = [&](std::string_view name, auto content) {
    scope.variables[name] = {{content}, Stmt::Kind::Const};
  };
  for (const Builtin &function : functions)
    define(function.name, &function);
  define("real", TypeName{context.builder.getF32Type()});
  define("f32", TypeName{context.builder.getF32Type()});
  define("int", TypeName{context.builder.getI32Type()});
  define("bool", TypeName{context.builder.getI1Type()});
  define("none", None{});

  evo::GraphBuilder graph = context.at({});
  define("true", graph.boolConstant(true));
  define("false", graph.boolConstant(false));
  define("pi", graph.realConstant(std::numbers::pi_v<float>));
  define("inf", graph.realConstant(std::numeric_limits<float>::infinity()));
  define("nan", graph.realConstant(std::numeric_limits<float>::quiet_NaN()));
  return scope;
}

} // namespace evoc::frontend
