// evo-run: runs a bundle, on a machine that need not have the compiler.
#include "runtime/formats/Bundle.h"
#include "runtime/inputs/InputOverrides.h"
#include "runtime/run/Executors.h"
#include "runtime/run/Request.h"
#include "runtime/support/Files.h"
#include "runtime/support/Levels.h"
#include "runtime/support/MemoryText.h"
#include "tools/common/Arguments.h"
#include "tools/common/RunCommand.h"

#include <CLI/CLI.hpp>

using namespace evoc;

/// The inputs that the bundle holds need no file.
static void adoptOtherInputs(RunOptions &options, Settings stored, const ProgramInfo &program) {
  const Settings bundled = settingsOf(program, 0, *resolveParams(program, {}), {});
  std::erase_if(stored.inputs, [&](const Settings::Input &input) {
    return std::ranges::count(bundled.inputs, input.hash, &Settings::Input::hash) > 0;
  });
  adoptInputs(options, stored, program.sourcePath);
}

/// The files that it and the checkpoint were made from, as seen from here and from its own folder.
static void noteOwnFiles(ProgramInfo &program, const std::string &path, const Settings *stored) {
  auto note = [&](const auto &inputs) {
    for (const auto &input : inputs)
      if (!input.source.empty())
        noteReadFile(program, inputFromHere(input.source, program.sourcePath));
  };
  note(program.params);
  if (stored)
    note(stored->inputs);
  program.readPaths.push_back(program.sourcePath);
  for (const std::string &file : std::vector(program.readPaths))
    program.readPaths.push_back(folderOf(path) / file);
}

static Expected<Runnable> load(const std::string &path, RunOptions &options,
                               const Settings *stored) {
  if (options.cpu != "native" && !options.cpu.empty() && !isCpuLevel(options.cpu))
    return badInput("for a bundle, --cpu takes x86-64-v3 or x86-64-v4, not '{}'", options.cpu);
  Expected<Plan> plan = readBundle(path);
  EVOC_TRY(plan);
  noteOwnFiles(plan->program, path, stored);
  if (stored)
    adoptOtherInputs(options, *stored, plan->program);
  EVOC_TRY(overrideInputs(plan->program, options.inputs));
  Expected<std::string> target = chooseTarget(options, &*plan);
  EVOC_TRY(target);
  if (const uint64_t limitBytes = options.memoryLimitBytes.value_or(UINT64_MAX);
      plan->arenaBytes > limitBytes)
    return badInput(
        "{}\nnote: a bundle's arena is fixed; give the limit to `evoc compile`",
        describeShortage(plan->arenaBytes, "the limit is", limitBytes, plan->largestBuffers));
  auto shared = std::make_shared<const Plan>(std::move(*plan));
  return createExecutor(shared, *target, options).map([&](auto executor) {
    return Runnable{std::move(executor), shared};
  });
}

static int parseAndRun(int argc, char **argv) {
  CLI::App app("Runs a bundle made by `evoc compile`. A bundle is executable code: run only those "
               "you trust.",
               "evo-run");
  std::string path;
  RunFlags options;
  app.add_option("BUNDLE", path, "The .evob file")->required()->type_name("");
  addRunOptions(app, options);
  if (std::optional<int> status = parseArguments(app, argc, argv))
    return *status;

  options.inputPaths.push_back(path);
  return runAndReport(options, std::bind_front(load, path));
}

int main(int argc, char **argv) { return answerInJson(argc, argv, parseAndRun(argc, argv)); }
