#include "compiler/frontend/Sketch.h"

#include "compiler/frontend/Builtins.h"
#include "compiler/frontend/Coercions.h"
#include "compiler/frontend/Comments.h"
#include "runtime/support/ValueText.h"

#include <llvm/ADT/StringExtras.h>

using namespace mlir;

namespace evoc::frontend {

static std::string typeOf(Context &context, Value tensor) {
  std::string text = formatType(context, tensor.getType());
  if (const reference::Array *known =
          rankOf(tensor) == 0 ? context.constants.evaluateIfQuick(tensor) : nullptr) {
    const Tensor value = reference::toTensor(*known, tensor.getType());
    appendElement(text += " = ", value.type.element, value.data.data());
  }
  return text;
}

static std::string signatureOf(const Builtin &builtin) {
  std::vector<std::string> parameters;
  for (StringRef parameter : builtin.parameters)
    parameters.push_back(parameter.ends_with("?") ? parameter.drop_back().str() + " = none"
                                                  : parameter.str());
  return fmt::format("fn {}({})", builtin.name, llvm::join(parameters, ", "));
}

Sketch sketchOf(Context &context, const Object &object) {
  if (const auto *tensor = object.as<Value>())
    return {.type = typeOf(context, *tensor)};
  if (const auto *number = object.as<Literal>())
    return {.type = fmt::format("{} = {}", number->isInteger ? "int" : "real", number->value)};
  if (const auto *builtin = object.as<const Builtin *>())
    return {.type = signatureOf(**builtin)};
  if (const auto *closure = object.as<Closure>())
    return {.type = declarationOf(*closure->definition),
            .comment = commentAbove(closure->definition->name)};
  if (const auto *text = object.as<Text>())
    return {.type = fmt::format("text = \"{}\"", text->characters)};
  const auto *record = object.as<Record>();
  Sketch whole{.type = StringRef(describe(context, object)).rsplit(' ').second.str()};
  if (object.isNone())
    whole.type = "none";
  for (const Field &field : record ? ArrayRef(record->fields) : ArrayRef<Field>()) {
    whole.fields.push_back(sketchOf(context, field.value));
    whole.fields.back().name = field.name;
  }
  return whole;
}

void sketch(Context &context, Span name, const Object &object) {
  constexpr size_t mostOfOneName = 4;
  if (!context.sketches || !name.is(SourceFile::Kind::User))
    return;
  std::vector<Sketch> &known = (*context.sketches)[name.begin];
  if (known.size() == mostOfOneName)
    return;
  if (Sketch made = sketchOf(context, object); !llvm::is_contained(known, made))
    known.push_back(std::move(made));
}

} // namespace evoc::frontend
