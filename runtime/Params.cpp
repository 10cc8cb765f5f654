// Parses and checks assignments to parameters.
#include "runtime/Params.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace evoc {
namespace {

template <class T>
Expected<void> assign(Tensor &to, std::optional<T> value, std::string_view description) {
  if (!value)
    return badInput("{}", description);
  std::span bytes = std::as_bytes(std::span(&*value, 1));
  to.data.assign(bytes.begin(), bytes.end());
  return {};
}

/// The error describes the values that would have served.
Expected<void> parseInto(Tensor &to, std::string_view text) {
  switch (to.type.element) {
  case ElementType::F32: {
    std::optional<float> number = parseNumber<float>(text);
    return assign(to, number && std::isnan(*number) ? std::nullopt : number,
                  "a number within the range of f32");
  }
  case ElementType::I32:
    return assign(to, parseNumber<int32_t>(text), "a whole number that fits 32 bits");
  case ElementType::I64:
    return assign(to, parseNumber<int64_t>(text), "a whole number that fits 64 bits");
  case ElementType::F64:
  case ElementType::F16:
  case ElementType::BF16:
  case ElementType::Bool:
    break;
  }
  bool isBool = text == "true" || text == "false";
  return assign(to, isBool ? std::optional(text == "true") : std::nullopt, "true or false");
}

std::string describeParams(const ProgramInfo &program) {
  std::string names;
  for (const ParamInfo &param : program.params)
    names += (names.empty() ? "it has " : ", ") + param.name;
  return names.empty() ? "it has no params" : names;
}

} // namespace

Expected<std::vector<Tensor>> resolveParams(const ProgramInfo &program,
                                            const std::vector<std::string> &assignments) {
  std::vector<Tensor> values;
  values.reserve(program.params.size());
  for (const ParamInfo &param : program.params)
    values.push_back(param.defaultValue);
  for (std::string_view assignment : assignments) {
    size_t equals = assignment.find('=');
    if (equals == std::string_view::npos || equals == 0)
      return badInput("--set takes NAME=VALUE, not '{}'", assignment);
    std::string_view name = assignment.substr(0, equals), text = assignment.substr(equals + 1);
    auto param = std::ranges::find(program.params, name, &ParamInfo::name);
    if (param == program.params.end())
      return badInput("the program has no param '{}'; {} (a const is changed with -D)", name,
                      describeParams(program));
    if (Expected<void> parsed = parseInto(values[param - program.params.begin()], text); !parsed)
      return badInput("the param '{}' takes {}, not '{}'", name, parsed.error().message, text);
  }
  return values;
}

} // namespace evoc
