// evoc: compiles Evo programs, runs them, and shows and checks what it made of them.
#include "tools/evoc/Subcommands.h"

#include <CLI/CLI.hpp>
#include <pthread.h>

#include <csignal>

using namespace evoc;

namespace {

struct Call {
  std::function<int()> command;
  int status = exitFailure;
};

void *invoke(void *argument) {
  auto &call = *static_cast<Call *>(argument);
  try {
    call.status = call.command();
  } catch (const std::bad_alloc &) {
    call.status = reportError(runFailure("out of memory").value());
  }
  return nullptr;
}

/// The compiler recurses along chains of operations, which may be as long as the program.
int invokeOnLargeStack(Call call) {
  constexpr size_t stackBytes = size_t{256} << 20;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stackBytes);
  pthread_t thread{};
  if (pthread_create(&thread, &attributes, invoke, &call) == 0)
    pthread_join(thread, nullptr);
  else
    invoke(&call);
  pthread_attr_destroy(&attributes);
  return call.status;
}

int parseAndInvoke(int argc, char **argv) {
  // So that a limit on the size of files is an error like a full disk, and not the end.
  std::signal(SIGXFSZ, SIG_IGN);
  CLI::App app("A compiler and runtime for evolutionary algorithms.", "evoc");
  app.require_subcommand(0, 1);
  Invocation invocation;
  addSubcommands(app, invocation);
  if (std::optional<int> status = parseArguments(app, argc, argv))
    return *status;
  if (!invocation.command)
    return reportError(badInput("give a command: run, compile, inspect, check, diff, compare, "
                                "plot, list, fmt or lsp\nSee `evoc --help`.")
                           .value());
  return invokeOnLargeStack({invocation.command});
}

} // namespace

int main(int argc, char **argv) { return answerInJson(argc, argv, parseAndInvoke(argc, argv)); }
