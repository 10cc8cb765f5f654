// Turns --set NAME=VALUE into the values of a program's parameters.
#ifndef EVOC_RUNTIME_PARAMS_H
#define EVOC_RUNTIME_PARAMS_H

#include "runtime/Error.h"
#include "runtime/Program.h"

#include <charconv>
#include <optional>

namespace evoc {

/// The number that the whole of `text` spells in decimal, if a T can hold it.
template <class T> std::optional<T> parseNumber(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-"))
    text.remove_prefix(1);
  T value{};
  auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end())
    return std::nullopt;
  return value;
}

/// For a message: "it has sigma, n" or "it has no params"; or the same of the inputs.
std::string describeParams(const ProgramInfo &program, bool inputs);

/// Sets `budgetParam`, if the program has it and no assignment sets it yet.
void planOver(uint64_t evaluations, const ProgramInfo &program,
              std::vector<std::string> &assignments);

/// One value for each of `program.params`: that of its last assignment, or else its default.
Expected<std::vector<Tensor>> resolveParams(const ProgramInfo &program,
                                            const std::vector<std::string> &assignments);

} // namespace evoc

#endif
