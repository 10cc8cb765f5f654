#include "runtime/batch/Sweep.h"

#include <array>

namespace evoc {

constexpr size_t mostRuns = 1'000'000;
constexpr std::string_view runMark = "{run}";

static bool isMarked(const std::string &path) { return path.find(runMark) != std::string::npos; }

/// The paths in which the mark may stand.
template <class Options> static auto pathsOf(Options &options) {
  auto &[trace, record, save, checkpoint, front] = options.outputs;
  return std::array{&trace, &record, &save, &checkpoint, &front, &options.resumePath};
}

static Expected<Sweep::Axis> parseAxis(std::string_view text) {
  const size_t equals = text.find('=');
  if (equals == std::string_view::npos || equals == 0)
    return badInput("--sweep takes NAME=V1,V2,..., not '{}'", text);
  Sweep::Axis axis{std::string(text.substr(0, equals))};
  for (size_t first = equals + 1, end = 0; end != text.size(); first = end + 1) {
    end = std::min(text.find(',', first), text.size());
    std::string value(text.substr(first, end - first));
    value.erase(value.find_last_not_of(' ') + 1).erase(0, value.find_first_not_of(' '));
    axis.values.push_back(value);
  }
  return axis;
}

Expected<Sweep> Sweep::of(const RunOptions &options) {
  Sweep sweep(options);
  sweep.count = sweep.seeds = std::max<size_t>(options.batch.seeds, 1);
  for (const std::string &text : options.batch.sweeps) {
    Expected<Axis> axis = parseAxis(text);
    EVOC_TRY(axis);
    auto setsIt = [&](const std::string &each) { return each.starts_with(axis->name + '='); };
    if (std::ranges::count(sweep.swept, axis->name, &Axis::name) > 0 ||
        std::ranges::any_of(options.assignments, setsIt) || options.values.contains(axis->name))
      return badInput("'{}' is swept, so it cannot be set or swept again", axis->name);
    sweep.count *= axis->values.size();
    if (sweep.count > mostRuns)
      return badInput("a batch can have at most {} runs", mostRuns);
    sweep.swept.push_back(std::move(*axis));
  }
  if (options.seed.value_or(0) > UINT64_MAX - (sweep.seeds - 1))
    return badInput("the seeds of --runs would pass the largest, {}", UINT64_MAX);
  if (isMarked(options.batch.tablePath))
    return badInput("--table is one file for all the runs, so it takes no {}", runMark);
  if (options.profile)
    return badInput("--profile is for a single run");
  for (const std::string *path : pathsOf(options)) {
    const bool isJoint = path == &options.outputs.trace && sweep.hasJointTrace();
    if (!path->empty() && !isMarked(*path) && !isJoint && sweep.count > 1)
      return badInput("each run needs a file of its own: put {} in '{}'", runMark, *path);
  }
  return sweep;
}

bool Sweep::hasJointTrace() const {
  return !options->outputs.trace.empty() && !isMarked(options->outputs.trace) &&
         options->resumePath.empty();
}

std::vector<std::string> Sweep::namesToLock() const {
  if (!options->speaks())
    return {};
  std::vector<std::string> names{options->batch.tablePath};
  for (const std::string *path : pathsOf(*options))
    if (path != &options->resumePath &&
        (isMarked(*path) || (path == &options->outputs.trace && hasJointTrace())))
      names.push_back(*path);
  return names;
}

uint64_t Sweep::seedOf(size_t run) const { return options->seed.value_or(0) + run % seeds; }

std::vector<std::string> Sweep::valuesOf(size_t run) const {
  std::vector<std::string> values(swept.size());
  for (size_t axis = swept.size(), rest = run / seeds; axis-- > 0;
       rest /= swept[axis].values.size())
    values[axis] = swept[axis].values[rest % swept[axis].values.size()];
  return values;
}

RunOptions Sweep::optionsOf(size_t run) const {
  RunOptions own = *options;
  own.seed = seedOf(run);
  const std::vector<std::string> values = valuesOf(run);
  for (size_t axis = 0; axis < swept.size(); ++axis)
    own.assignments.push_back(swept[axis].name + '=' + values[axis]);
  if (hasJointTrace())
    own.outputs.trace.clear();
  for (std::string *path : pathsOf(own))
    while (isMarked(*path))
      path->replace(path->find(runMark), runMark.size(), std::to_string(run));
  return own;
}

Expected<void> checkSingleRun(const RunOptions &options) {
  for (const std::string *path : pathsOf(options))
    if (isMarked(*path))
      return badInput("the {} in '{}' needs --runs or --sweep", runMark, *path);
  return {};
}

} // namespace evoc
