// Parses and checks assignments to parameters.
#include "runtime/plan/Params.h"

#include "runtime/support/NarrowFloats.h"
#include "runtime/support/ParseNumber.h"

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

template <class T> std::optional<T> parseFloat(std::string_view text) {
  std::optional<T> number = parseNumber<T>(text);
  return number && std::isnan(*number) ? std::nullopt : number;
}

/// As for wider types, a number that would round to infinity or to zero is out of range.
std::optional<uint16_t> parseStored(ElementType type, std::string_view text) {
  std::optional<double> number = parseFloat<double>(text);
  if (!number)
    return std::nullopt;
  const uint16_t bits = narrowForStorage(type, *number);
  const bool isLost = (std::isinf(widenStored(type, bits)) && !std::isinf(*number)) ||
                      ((bits & 0x7fff) == 0 && *number != 0);
  return isLost ? std::nullopt : std::optional(bits);
}

/// The error describes the values that would have served.
Expected<void> parseInto(Tensor &to, std::string_view text) {
  const std::string inRange =
      fmt::format("a number within the range of {}", nameOf(to.type.element));
  switch (to.type.element) {
  case ElementType::F32:
    return assign(to, parseFloat<float>(text), inRange);
  case ElementType::F64:
    return assign(to, parseFloat<double>(text), inRange);
  case ElementType::F16:
  case ElementType::BF16:
    return assign(to, parseStored(to.type.element, text), inRange);
  case ElementType::I32:
    return assign(to, parseNumber<int32_t>(text), "a whole number that fits 32 bits");
  case ElementType::I64:
    return assign(to, parseNumber<int64_t>(text), "a whole number that fits 64 bits");
  case ElementType::Bool:
    break;
  }
  bool isBool = text == "true" || text == "false";
  return assign(to, isBool ? std::optional(text == "true") : std::nullopt, "true or false");
}

} // namespace

std::string describeParams(const ProgramInfo &program, bool inputs) {
  std::string names;
  std::string last;
  for (const ParamInfo &param : program.params)
    if (const std::string name = declaredNameOf(param.name);
        param.isInput == inputs && name != budgetParam && std::exchange(last, name) != name)
      names += (names.empty() ? "it has " : ", ") + name;
  return names.empty() ? fmt::format("it has no {}", inputs ? "inputs" : "params") : names;
}

void planOver(uint64_t evaluations, const ProgramInfo &program,
              std::vector<std::string> &assignments) {
  // The last assignment stands.
  if (std::ranges::count(program.params, budgetParam, &ParamInfo::name) > 0)
    assignments.insert(
        assignments.begin(),
        fmt::format("{}={}", budgetParam, std::min<uint64_t>(evaluations, INT64_MAX)));
}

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
                      describeParams(program, /*inputs=*/false));
    if (param->isInput)
      return badInput("'{0}' is an input, not a param; give it a file with --input {0}=FILE", name);
    if (Expected<void> parsed = parseInto(values[param - program.params.begin()], text); !parsed)
      return badInput("the param '{}' takes {}, not '{}'", name, parsed.error().message, text);
  }
  return values;
}

} // namespace evoc
