// The command line of evoc.
#ifndef EVOC_TOOLS_EVOC_SUBCOMMANDS_H
#define EVOC_TOOLS_EVOC_SUBCOMMANDS_H

#include "tools/common/Arguments.h"
#include "tools/evoc/Commands.h"
#include "tools/plot/PlotCommand.h"

namespace evoc {

/// Parsing fills it.
struct Invocation {
  /// Empty if no command was given. Returns the exit status.
  std::function<int()> command;
  CommandOptions options;
  PlotOptions plot;
  ListOptions list;
  FormatOptions format;
};

void addSubcommands(CLI::App &app, Invocation &invocation);

} // namespace evoc

#endif
