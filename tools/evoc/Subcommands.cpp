#include "tools/evoc/Subcommands.h"

#include "runtime/run/Executors.h"

#include <CLI/CLI.hpp>

#include <set>

namespace evoc {
namespace {

constexpr uint32_t mostRuns = 1'000'000;

CLI::Validator oneOf(std::initializer_list<std::string> words) {
  return CLI::IsMember(words).description("");
}

void addSourceOptions(CLI::App &command, CommandOptions &options) {
  addAssignments(command, "-D", options.defines, "Give a const a value");
  command.add_option("--precision", options.precision, "What real means: f32 (default) or f64")
      ->check(oneOf({"f32", "f64"}))
      ->type_name("TYPE");
  auto setLevel = [&options](const std::string &level) {
    if (level != "0" && level != "2")
      throw CLI::ValidationError(fmt::format("there is no -O{}; give -O0 or -O2", level));
    options.optimizationLevel = level == "0" ? 0 : 2;
  };
  command
      .add_option_function<std::string>(
          "-O", setLevel, "-O0: a kernel and a buffer per op; -O2: everything on (default)")
      ->type_name("0|2");
}

void addProgram(CLI::App &command, CommandOptions &options) {
  command.add_option("FILE", options.path, "The .evo file")->required()->type_name("");
  addSourceOptions(command, options);
}

void addCacheOption(CLI::App &command, CommandOptions &options) {
  command.add_flag("--no-cache", options.run.skipsCache,
                   "Neither read nor write the compile cache");
}

/// For the commands that make code and do not run it.
void addCodeOptions(CLI::App &command, CommandOptions &options) {
  addInputOption(command, options.run.inputs);
  command
      .add_option("--target", options.run.target,
                  "Only cpu, cuda, or native: the one that a run would take here (default: both)")
      ->transform(
          [](const std::string &name) { return name == "native" ? *chooseTarget({}) : name; })
      ->check(oneOf({"auto", "cpu", "cuda"}))
      ->type_name("NAME");
  addMemoryOption(command, options.run.memoryLimitBytes);
  addScheduleOption(command, options.run.cudaSchedule);
  command.add_flag("--sharded", options.isSharded,
                   "Let the ranks under mpirun share the rows of its objectives");
}

void describeRun(CLI::App &command, CommandOptions &options) {
  addProgram(command, options);
  addRunOptions(command, options.run);
  command.add_flag("--find-nan", options.findsNan,
                   "Interpret the run, and end it where the first NaN arises");
  addCacheOption(command, options);
}

void describeCompile(CLI::App &command, CommandOptions &options) {
  addProgram(command, options);
  addOutput(command, "-o,--output", options.bundlePath, "OUT.evob", "The bundle")->required();
  command
      .add_option("--cpu", options.run.cpu,
                  "Code for this processor (default: AVX2, AVX-512 and AArch64)")
      ->type_name("NAME");
  addCodeOptions(command, options);
  command.get_option("--cuda-schedule")->description("Include the code that this schedule needs");
  // For pyevoc, which looks into a fault with it.
  command.add_option("--witness", options.witnessedCheck)->group("");
  addCacheOption(command, options);
}

void describeInspect(CLI::App &command, CommandOptions &options) {
  addProgram(command, options);
  addCodeOptions(command, options);
  addCpuOption(command, options.run.cpu);
  command
      .add_option("--arch", options.inspect.architecture,
                  "The GPU that ptxas assembles for (default sm_80)")
      ->type_name("NAME");
  CLI::Option *json = command.add_flag("--json", options.run.json, "Print one JSON object");
  CLI::Option *page = addOutput(command, "--html", options.inspect.pagePath, "OUT.html",
                                "Write a page with the graph, the code and the buffers");
  command
      .add_option("--emit", options.inspect.stage,
                  "Print a stage: evo, kernel, schedule, llvm, asm or ptx")
      ->check(oneOf({"evo", "kernel", "schedule", "llvm", "asm", "ptx"}))
      ->excludes(json, page)
      ->type_name("STAGE");
}

void describeCheck(CLI::App &command, CommandOptions &options) {
  CheckOptions &check = options.check;
  command.add_option("FILE", check.programs, "The .evo files")->type_name("");
  addSourceOptions(command, options);
  addRunSettings(command, options.run);
  command.get_option("-O")->description("Only this level (default: both)");
  command.get_option("--target")->description("Only cpu or cuda (default: all at hand)");
  command.get_option("--cuda-schedule")
      ->description("This schedule on a GPU, or all: every way (default: the estimated one)");
  command.get_option("--threads")
      ->description("Only this many threads (default: 1, and the cores)");
  command.get_option("--cpu")->description("Only this processor (default: AVX2 and AVX-512)");
  CLI::Option *against =
      command
          .add_option("--against", check.recordings,
                      "Replay these recordings, or those in a folder, on one target")
          ->type_name("T.jsonl");
  command.add_flag("--update", check.update, "Record them again")->needs(against);
  addOutput(command, "--junit", check.junitPath, "OUT.xml", "Write the results as JUnit XML");
  addCacheOption(command, options);
}

void describeDiff(CLI::App &command, CommandOptions &options) {
  command
      .add_option_function<std::string>(
          "A", [&](const std::string &path) { options.check.recordings.push_back(path); },
          "A recording")
      ->required()
      ->type_name("");
  command
      .add_option_function<std::string>(
          "B", [&](const std::string &path) { options.check.recordings.push_back(path); },
          "Another")
      ->required()
      ->type_name("");
  command.add_flag("--json", options.run.json, "Print one JSON object");
}

void describeCompare(CLI::App &command, CommandOptions &options) {
  CompareOptions &compare = options.compare;
  command
      .add_option("FILE", compare.paths,
                  "The programs; or the folder or the runs.csv of saved results")
      ->required()
      ->type_name("");
  addAssignments(command, "--sweep", compare.sweeps,
                 "An algorithm for each value of a const, a param or an input")
      ->type_name("NAME=V1,V2,...");
  addAssignments(command, "--problem", compare.problems, "The same, with a problem for each value")
      ->type_name("NAME=V1,V2,...");
  addOutput(command, "--out", compare.folder, "FOLDER",
            "Keep the runs, the tables and the plots there, and go on from what it holds");
  command
      .add_option("--baseline", compare.baseline,
                  "The algorithm that the table's marks compare with (default: the first)")
      ->type_name("NAME");
  addCount(command, "--runs", compare.runs, 2, mostRuns, "Seeds for each (default 31)");
  command
      .add_option("--track", compare.track,
                  "What to compare, or NAME,NAME,... with one for each (default: the first score "
                  "that all track)")
      ->type_name("NAME");
  command.add_flag("--larger-is-better", compare.isLargerBetter, "By default smaller is better");
  addEvaluationsOption(command, options.run.budget, "The budget of each run");
  command.add_option("--per", compare.scale, "Multiply the budget by the value of this --problem")
      ->needs("--evaluations")
      ->type_name("NAME");
  addSourceOptions(command, options);
  addRunSettings(command, options.run);
  command.get_option("-g")
      ->description(
          "As the budget, what the thriftiest spends in this many generations (default 100)")
      ->excludes("--evaluations");
  command.get_option("--seed")->description("The first seed (default 0)");
  for (auto [side, letter] : {std::pair(&compare.sides[0], 'a'), {&compare.sides[1], 'b'}}) {
    auto help = [upper = static_cast<char>(std::toupper(letter))](std::string_view option) {
      return fmt::format("{} for {} alone", option, upper);
    };
    addAssignments(command, fmt::format("--define-{}", letter), side->defines, help("-D"));
    addAssignments(command, fmt::format("--set-{}", letter), side->assignments, help("--set"));
    addAssignments(command, fmt::format("--input-{}", letter), side->inputs, help("--input"))
        ->type_name("NAME=FILE[:KEY]");
  }
  addCacheOption(command, options);
  command.parse_complete_callback([&] {
    const std::set<std::string> forReports{
        "FILE", "--out", "--baseline", "--larger-is-better", "--json", "--diagnostics"};
    for (const CLI::Option *given : command.parse_order())
      compare.asksForRuns |= !forReports.contains(given->get_name());
  });
}

void describeFormat(CLI::App &command, FormatOptions &options) {
  command.add_option("FILE", options.paths, "The .evo files, or - to filter standard input")
      ->required()
      ->type_name("");
  command.add_flag("--check", options.onlyChecks,
                   "Change nothing, but name the files that would change, and exit with 1");
}

void describeList(CLI::App &command, ListOptions &options) {
  command.add_option("NAME", options.names, "MODULE or MODULE.NAME, to show in full")
      ->type_name("");
  CLI::Option *json = command.add_flag("--json", options.json, "Print one JSON object");
  CLI::Option *markdown =
      command.add_flag("--markdown", options.markdown, "Print a reference page")->excludes(json);
  command.add_flag("--source", options.source, "Print a module's source, to copy and change")
      ->excludes(json, markdown);
}

} // namespace

void addSubcommands(CLI::App &app, Invocation &invocation) {
  auto add = [&]<class Options>(const std::string &name, const std::string &description,
                                Options &options, void (*describe)(CLI::App &, Options &),
                                int (*run)(const Options &)) {
    CLI::App &command = *app.add_subcommand(name, description);
    describe(command, options);
    command.callback([&invocation, &options, run] {
      invocation.command = std::bind_front(run, std::cref(options));
    });
  };
  CommandOptions &options = invocation.options;
  add("run", "Compile and run a program", options, describeRun, runCommand);
  add("compile", "Write a bundle, which evo-run runs without the compiler", options,
      describeCompile, compileCommand);
  add("inspect", "Show the kernels, what is fused into each, and the buffers", options,
      describeInspect, inspectCommand);
  add("check", "Compare every target with the reference, or a run with its recording", options,
      describeCheck, checkCommand);
  add("diff", "Find where two recordings part", options, describeDiff, diffCommand);
  add("compare", "Compare programs or settings over many seeds and problems", options,
      describeCompare, compareCommand);
  add("plot", "Draw convergence curves, fronts or an archive as SVG", invocation.plot,
      addPlotOptions, plotCommand);
  add("list", "Show the library: names, signatures and a line on each", invocation.list,
      describeList, listCommand);
  add("fmt", "Lay out source files in the one style", invocation.format, describeFormat,
      formatCommand);
  CLI::App &server = *app.add_subcommand("lsp", "Serve an editor, by the Language Server Protocol");
  server.add_flag("--stdio")->description("Talk on standard input and output, as it always does");
  server.callback([&invocation] { invocation.command = serveEditor; });
}

} // namespace evoc
