// Matches assignments to inputs, and reads their files.
#include "runtime/inputs/InputOverrides.h"

#include "runtime/inputs/Input.h"
#include "runtime/plan/Params.h"
#include "runtime/plan/Settings.h"

#include <algorithm>

namespace evoc {
namespace {

Expected<void> replaceData(ParamInfo &input, Tensor data, const std::string &source) {
  if (data.type != input.defaultValue.type)
    return badInput("the input '{}' was compiled as {}, and '{}' holds {}; a bundle's sizes are "
                    "fixed, so compile the program again with this file",
                    input.name, input.defaultValue.type.toString(), source, data.type.toString());
  input.defaultValue = std::move(data);
  return {};
}

Expected<void> replaceTensor(ParamInfo &input, const std::string &source) {
  const TensorType &type = input.defaultValue.type;
  // Any sizes are read, so that the refusal can say why only one will do.
  Expected<Tensor> data = readInput(source, {input.name, type.element,
                                             std::vector<std::optional<int64_t>>(type.shape.size()),
                                             type.shape.empty() ? 0 : type.shape[0]});
  EVOC_TRY(data);
  return replaceData(input, std::move(*data), source);
}

Expected<void> replaceRecord(std::span<ParamInfo> fields, const std::string &name,
                             const std::string &source, const std::string &precision) {
  auto found = readRecordInput(source, name, *elementTypeNamed(precision));
  EVOC_TRY(found);
  auto isField = [&](const ParamInfo &field, const InputField &array) {
    return field.name == name + '.' + array.path;
  };
  if (!std::ranges::equal(fields, *found, isField))
    return badInput("'{}' holds other arrays than the input '{}' was compiled with; a bundle's "
                    "fields are fixed, so compile the program again with this file",
                    source, name);
  for (size_t i = 0; i < fields.size(); ++i)
    EVOC_TRY(replaceData(fields[i], std::move((*found)[i].value), source));
  return {};
}

} // namespace

void noteReadFile(ProgramInfo &program, const std::string &source) {
  // Both a file's name and a key may hold colons, so any of these may be the file.
  program.readPaths.push_back(source);
  for (size_t colon = 0; (colon = source.find(':', colon + 1)) != std::string::npos;)
    program.readPaths.push_back(source.substr(0, colon));
}

Expected<void> overrideInputs(ProgramInfo &program, const std::vector<std::string> &assignments) {
  std::map<size_t, std::string> sources;
  for (std::string_view assignment : assignments) {
    const size_t equals = assignment.find('=');
    if (equals == std::string_view::npos || equals == 0 || equals + 1 == assignment.size())
      return badInput("--input takes NAME=FILE or NAME=FILE:KEY, not '{}'", assignment);
    const std::string_view name = assignment.substr(0, equals);
    auto input = std::ranges::find_if(
        program.params, [&](const ParamInfo &each) { return declaredNameOf(each.name) == name; });
    if (input == program.params.end())
      return badInput("the program has no input '{}'; {}", name,
                      describeParams(program, /*inputs=*/true));
    if (!input->isInput)
      return badInput("'{0}' is a param, not an input; give it a value with --set {0}=VALUE", name);

    const std::string source(assignment.substr(equals + 1));
    sources[input - program.params.begin()] = source;
    noteReadFile(program, source);
  }
  for (const auto &[index, source] : sources) {
    const auto first = program.params.begin() + static_cast<ptrdiff_t>(index);
    const std::string name = declaredNameOf(first->name);
    const std::span fields(first, std::find_if(first, program.params.end(), [&](auto &each) {
                             return declaredNameOf(each.name) != name;
                           }));
    EVOC_TRY(first->name == name ? replaceTensor(*first, source)
                                 : replaceRecord(fields, name, source, program.precision));
    for (ParamInfo &field : fields)
      field.source = inputFromProgram(source, program.sourcePath);
  }
  return {};
}

} // namespace evoc
