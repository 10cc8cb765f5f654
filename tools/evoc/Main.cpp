// evoc: compiles Evo programs, runs them, and shows and checks what it made of them.
#include "tools/common/Arguments.h"
#include "tools/evoc/Commands.h"

#include <CLI/CLI.hpp>
#include <pthread.h>

using namespace evoc;

namespace {

struct Invocation {
  int (*command)(const CommandOptions &) = nullptr;
  CommandOptions options;
  int status = exitFailure;
};

CLI::App &addCommand(CLI::App &app, Invocation &invocation, const std::string &name,
                     int (*function)(const CommandOptions &), const std::string &description) {
  CommandOptions &options = invocation.options;
  CLI::App &command = *app.add_subcommand(name, description);
  command.callback([&invocation, function] { invocation.command = function; });
  command.add_option("FILE", options.path, "The .evo file")->required()->type_name("");
  command.add_option("-D", options.defines, "Give a const a value")
      ->allow_extra_args(false)
      ->type_name("NAME=V");
  command.add_option("--precision", options.precision, "What real means: f32 (default) or f64")
      ->check(CLI::IsMember({"f32", "f64"}).description(""))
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
  return command;
}

void addCommands(CLI::App &app, Invocation &invocation) {
  CommandOptions &options = invocation.options;
  addRunOptions(addCommand(app, invocation, "run", runCommand, "Compile and run a program"),
                options.run);

  CLI::App &compile = addCommand(app, invocation, "compile", compileCommand,
                                 "Write a bundle, which evo-run runs without the compiler");
  addOutput(compile, "-o,--output", options.bundlePath, "OUT.evob", "The bundle")->required();
  compile
      .add_option("--cpu", options.run.cpu, "Code for this processor (default: AVX2 and AVX-512)")
      ->type_name("NAME");

  CLI::App &inspect = addCommand(app, invocation, "inspect", inspectCommand,
                                 "Show the kernels, what is fused into each, and the buffers");
  addInputOption(compile, options.run.inputs);
  addInputOption(inspect, options.run.inputs);
  addCpuOption(inspect, options.run.cpu);
  CLI::Option *json = inspect.add_flag("--json", options.run.json, "Print one JSON object");
  inspect.add_option("--emit", options.stage, "Print a stage: evo, kernel, llvm, asm or ptx")
      ->check(CLI::IsMember({"evo", "kernel", "llvm", "asm", "ptx"}).description(""))
      ->excludes(json)
      ->type_name("STAGE");

  CLI::App &check = addCommand(app, invocation, "check", checkCommand,
                               "Compare every target at hand with the reference, bit for bit");
  addRunSettings(check, options.run);
  check.get_option("-O")->description("Only this level (default: both)");
  check.get_option("--target")->description("Only cpu or cuda (default: all at hand)");
  check.get_option("--threads")->description("Only this many threads (default: 1, and the cores)");
  check.get_option("--cpu")->description("Only this processor (default: AVX2 and AVX-512)");
}

void *invoke(void *argument) {
  auto &invocation = *static_cast<Invocation *>(argument);
  try {
    invocation.status = invocation.command(invocation.options);
  } catch (const std::bad_alloc &) {
    invocation.status = reportError(runFailure("out of memory").value());
  }
  return nullptr;
}

/// The compiler recurses along chains of operations, which may be as long as the program.
void invokeOnLargeStack(Invocation &invocation) {
  constexpr size_t stackBytes = size_t{256} << 20;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stackBytes);
  pthread_t thread{};
  if (pthread_create(&thread, &attributes, invoke, &invocation) == 0)
    pthread_join(thread, nullptr);
  else
    invoke(&invocation);
  pthread_attr_destroy(&attributes);
}

} // namespace

int main(int argc, char **argv) {
  CLI::App app("A compiler and runtime for evolutionary algorithms.", "evoc");
  app.require_subcommand(0, 1);
  Invocation invocation;
  addCommands(app, invocation);
  if (std::optional<int> status = parseArguments(app, argc, argv))
    return *status;
  if (!invocation.command)
    return reportError(
        badInput("give a command: run, compile, inspect or check\nSee `evoc --help`.").value());
  invokeOnLargeStack(invocation);
  return invocation.status;
}
