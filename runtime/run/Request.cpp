#include "runtime/run/Request.h"

#include "runtime/plan/PlanValidation.h"

#include <algorithm>

namespace evoc {

void assignUnlessGiven(std::vector<std::string> &assignments, const std::string &name,
                       const std::string &value) {
  auto setsIt = [&](const std::string &text) { return text.starts_with(name + '='); };
  if (std::ranges::none_of(assignments, setsIt))
    assignments.push_back(name + '=' + value);
}

void adoptInputs(RunOptions &options, const Settings &stored, const std::string &programPath) {
  for (const Settings::Input &input : stored.inputs)
    if (!input.source.empty())
      assignUnlessGiven(options.inputs, declaredNameOf(input.name),
                        inputFromHere(input.source, programPath));
}

void settleParams(RunOptions &options, const ProgramInfo &program, const Settings *stored) {
  if (!stored) {
    if (options.budget.evaluations)
      planOver(*options.budget.evaluations, program, options.assignments);
    return;
  }
  options.seed = options.seed.value_or(stored->seed);
  for (const Settings::Param &param : stored->params)
    if (param.isSet && !options.values.contains(param.name) &&
        std::ranges::count(program.params, param.name, &ParamInfo::name) > 0)
      assignUnlessGiven(options.assignments, param.name, param.value);
}

Expected<RunRequest> makeRequest(const ProgramInfo &program, const RunOptions &options,
                                 Checkpoint *resumed) {
  Expected<std::vector<Tensor>> params = resolveParams(program, options.assignments);
  EVOC_TRY(params);
  RunRequest request{.seed = options.seed.value_or(0),
                     .params = std::move(*params),
                     .budget = options.budget,
                     .outputs = options.outputs,
                     .inputPaths = options.inputPaths,
                     .externPaths = options.externPaths,
                     .interrupted = options.interrupted,
                     .isKilledSoon = options.isKilledSoon,
                     .assignments = options.assignments,
                     .resumed = resumed,
                     .resumedPath = options.resumePath,
                     .checkpointEvery = options.checkpointEvery,
                     .timesKernels = options.profile,
                     .frontState = options.frontState,
                     .printer = options.printer};
  for (const auto &[name, value] : options.values) {
    const auto param = std::ranges::find(program.params, name, &ParamInfo::name);
    if (param == program.params.end())
      return badInput("the program has no param or input '{}'", name);
    request.params[param - program.params.begin()] = value;
    request.assignments.push_back(name + '=');
  }
  EVOC_TRY(validateParams(program, request.params));
  if (resumed)
    EVOC_TRY(checkResumable(resumed->settings, settingsOf(program, request), options.resumePath));
  return request;
}

} // namespace evoc
