// All that needs CLI11, which is slow to compile: the options of a run, and usage errors.
#include "tools/common/Arguments.h"

#include "runtime/support/MemoryText.h"
#include "runtime/support/ParseNumber.h"

#include <CLI/CLI.hpp>

namespace evoc {
namespace {

constexpr int mostThreads = 1024;

/// CLI11's own conversions take "-1" for an unsigned number and "010" for octal.
template <class T, class Field>
CLI::Option *addNumber(CLI::App &app, const std::string &names, Field &field, T least, T most,
                       const std::string &help) {
  auto store = [=, &field](const std::string &text) {
    std::optional<T> number = parseNumber<T>(text);
    if (number && *number >= least && *number <= most) {
      field = T{*number};
      return;
    }
    throw CLI::ValidationError(
        fmt::format("{} takes a {} from {} to {}, not '{}'", names.substr(names.find("--")),
                    std::is_integral_v<T> ? "whole number" : "number", least, most, text));
  };
  return app.add_option_function<std::string>(names, store, help);
}

/// CLI11 says "--seed: 1 required S missing" and "--seed: At Most 1 required but received 2".
std::string reword(const std::string &message) {
  std::string option = message.substr(0, message.find(':'));
  if (message.starts_with(option + ": 1 required "))
    return option + " needs a value";
  if (message.starts_with(option + ": At Most 1 "))
    return option + " was given more than once";
  return message;
}

/// A word that was not understood is the likely cause of whatever else CLI11 complains of.
std::string causeOf(const CLI::App &app, const CLI::ParseError &error) {
  std::vector<std::string> unknown = app.remaining(/*recurse=*/true);
  std::erase(unknown, "--");
  for (const std::string &word : unknown)
    if (word.starts_with('-'))
      return fmt::format("unknown option '{}'", word);
  if (unknown.empty())
    return reword(error.what());
  bool wantsCommand = app.get_subcommands().empty() && !app.get_subcommands({}).empty();
  return fmt::format("{} '{}'", wantsCommand ? "unknown command" : "unexpected argument",
                     unknown.front());
}

} // namespace

CLI::Option *addOutput(CLI::App &app, const std::string &name, std::string &path,
                       const char *placeholder, const std::string &help) {
  auto store = [name, &path](const std::string &text) {
    // CLI11 takes the next word even if it is an option, which would become a file's name.
    if (text.empty() || text.starts_with('-'))
      throw CLI::ValidationError(
          fmt::format("{} takes the name of a file, not '{}'", name.substr(name.find("--")), text));
    path = text;
  };
  return app.add_option_function<std::string>(name, store, help)->type_name(placeholder);
}

void addRunSettings(CLI::App &app, RunFlags &options) {
  addNumber<uint32_t>(app, "-g,--generations", options.budget.generations, 0, mostGenerations,
                      "Generations to run (100 if no budget is given; 0 only initialises)")
      ->type_name("N");
  addNumber<uint64_t>(app, "--seed", options.seed, 0, UINT64_MAX,
                      "Seed of the random numbers (default 0)")
      ->type_name("S");
  addAssignments(app, "--set", options.assignments, "Give a param a value");
  addInputOption(app, options.inputs);
  app.add_option("--target", options.target,
                 "auto (a GPU if there is one; the default), cpu, cuda or reference")
      ->check(CLI::IsMember({"auto", "cpu", "cuda", "reference"}).description(""))
      ->type_name("NAME");
  addNumber<int>(app, "--threads", options.threads, 1, mostThreads,
                 "CPU threads (default: the cores available)")
      ->type_name("T");
  addCpuOption(app, options.cpu);
  addMemoryOption(app, options.memoryLimitBytes);
  addScheduleOption(app, options.cudaSchedule);
  addAssignments(app, "--extern", options.externs.bindings,
                 "Bind an extern objective to LIBRARY:SYMBOL, cuda:LIBRARY:SYMBOL, cmd:COMMAND or "
                 "each:COMMAND")
      ->type_name("NAME=CODE");
  addNumber<int>(app, "--workers", options.externs.workers, 1, mostThreads,
                 "Processes for each command (default: the cores available)")
      ->type_name("N");
  addNumber<double>(app, "--extern-timeout", options.externs.timeoutSeconds, 0.001, 1e9,
                    "Seconds that a command may take over one row (default: no limit)")
      ->type_name("T");
  app.add_flag("--json", options.json, "Print one JSON object instead of the summary");
}

void addEvaluationsOption(CLI::App &app, Budget &budget, const std::string &help) {
  addNumber<uint64_t>(app, "--evaluations", budget.evaluations, 0, UINT64_MAX, help)
      ->type_name("N");
}

CLI::Option *addCount(CLI::App &app, const std::string &name, uint32_t &count, uint32_t least,
                      uint32_t most, const std::string &help) {
  return addNumber<uint32_t>(app, name, count, least, most, help)->type_name("N");
}

CLI::Option *addAssignments(CLI::App &app, const std::string &name,
                            std::vector<std::string> &assignments, const std::string &help) {
  return app.add_option(name, assignments, help)->allow_extra_args(false)->type_name("NAME=V");
}

void addCpuOption(CLI::App &app, std::string &name) {
  app.add_option("--cpu", name,
                 "x86-64-v3 for AVX2, x86-64-v4 for AVX-512, aarch64 (default: this processor)")
      ->type_name("NAME");
}

void addMemoryOption(CLI::App &app, std::optional<uint64_t> &limitBytes) {
  auto store = [&limitBytes](const std::string &text) {
    limitBytes = parseMemorySize(text);
    if (!limitBytes)
      throw CLI::ValidationError(
          fmt::format("--memory-limit takes a size such as 512MiB or 2GB, not '{}'", text));
  };
  app.add_option_function<std::string>("--memory-limit", store,
                                       "A cap on the arena, met by working in chunks of rows")
      ->type_name("SIZE");
}

void addScheduleOption(CLI::App &app, std::string &schedule) {
  app.add_option("--cuda-schedule", schedule,
                 "On a GPU, take these ways, or the estimated ones, and measure none")
      ->type_name("NAME=WAY,...");
}

void addInputOption(CLI::App &app, std::vector<std::string> &inputs) {
  addAssignments(app, "--input", inputs,
                 "Read an input from a .npy, .npz, .safetensors or text file")
      ->type_name("NAME=FILE[:KEY]");
}

void addRunOptions(CLI::App &app, RunFlags &options) {
  addRunSettings(app, options);
  addEvaluationsOption(app, options.budget, "Run until this many candidates are evaluated");
  addNumber<double>(app, "--seconds", options.budget.seconds, 0, 1e9, "Run for this long")
      ->type_name("T");
  addOutput(app, "--trace", options.outputs.trace, "OUT.csv",
            "Write the tracked values of each generation");
  addOutput(app, "--record", options.outputs.record, "OUT.jsonl",
            "Write the settings, and each generation's tracked values and hashes");
  addOutput(app, "--save", options.outputs.save, "OUT.npz",
            "Write the final states and tracked values");
  CLI::Option *front = addOutput(app, "--front", options.outputs.front, "OUT.csv",
                                 "Write the final population's non-dominated individuals");
  app.add_option("--front-of", options.frontState,
                 "The state to take them from, if there are several")
      ->needs(front)
      ->type_name("NAME");
  CLI::Option *checkpoint =
      addOutput(app, "--checkpoint", options.outputs.checkpoint, "FILE",
                "Keep the run in this file: at intervals, at the end and on a signal");
  addCount(app, "--checkpoint-every", options.checkpointEvery, 1, mostGenerations,
           "Generations between checkpoints (default: by time)")
      ->needs(checkpoint);
  addOutput(app, "--resume", options.resumePath, "FILE",
            "Go on from a checkpoint, with its settings; -g is the generation to reach");
  addCount(app, "--runs", options.batch.seeds, 1, 1'000'000,
           "Make this many runs, with the seeds from --seed on");
  addAssignments(app, "--sweep", options.batch.sweeps, "Make them for each of a param's values")
      ->type_name("NAME=V1,V2,...");
  addOutput(app, "--table", options.batch.tablePath, "OUT.csv", "Write a row for each run");
  app.add_flag("--profile", options.profile,
               "Give the time of each kernel, and of each source line");
}

std::optional<int> parseArguments(CLI::App &app, int argc, char **argv) {
  if (!app.get_option_no_throw("--version"))
    app.set_version_flag("--version", app.get_name() + " " EVOC_VERSION, "Print the version");
  std::vector<CLI::App *> commands = app.get_subcommands({});
  for (CLI::App *command : commands.empty() ? std::vector{&app} : commands)
    command
        ->add_option_function<std::string>(
            "--diagnostics",
            [](const std::string &form) {
              if (form == "json")
                reportInJson();
            },
            "Write errors and warnings as text (default), or as lines of json")
        ->check(CLI::IsMember({"text", "json"}).description(""))
        ->trigger_on_parse()
        ->type_name("FORM");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success &request) {
    return app.exit(request);
  } catch (const CLI::ParseError &error) {
    std::string command = app.get_name();
    for (const CLI::App *subcommand : app.get_subcommands())
      command += ' ' + subcommand->get_name();
    return reportError(badInput("{}\nSee `{} --help`.", causeOf(app, error), command).value());
  }
  return std::nullopt;
}

} // namespace evoc
