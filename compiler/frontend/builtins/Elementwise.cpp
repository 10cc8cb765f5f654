// Built-ins that work on each element.
#include "compiler/frontend/Arithmetic.h"
#include "compiler/frontend/Builtins.h"

#include <llvm/ADT/StringExtras.h>

using namespace mlir;
using evoc::evo::Fn;

namespace evoc::frontend {

void addElementwiseBuiltins(std::vector<Builtin> &table) {
  for (const evo::FunctionInfo &info : evo::allFunctions()) {
    if (info.call.empty())
      continue;
    auto [name, list] = info.call.drop_back().split('(');
    std::vector<std::string_view> parameters;
    llvm::append_range(parameters, llvm::split(list, ", "));
    auto build = [fn = info.fn](Context &context, Span span, ArrayRef<Object> arguments) {
      return fn == Fn::Where ? choose(context, span, arguments[0], arguments[1], arguments[2])
                             : Object{applyToNumbers(context, span, fn, arguments)};
    };
    table.push_back({name, std::move(parameters), build, /*mayWrap=*/info.fn == Fn::Abs});
  }
}

} // namespace evoc::frontend
