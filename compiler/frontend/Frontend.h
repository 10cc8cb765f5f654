// From the text of a program to its graph in the evo dialect.
#ifndef EVOC_COMPILER_FRONTEND_FRONTEND_H
#define EVOC_COMPILER_FRONTEND_FRONTEND_H

#include "compiler/Graph.h"
#include "compiler/frontend/Parser.h"
#include "compiler/frontend/Sketch.h"

namespace evoc::frontend {

/// Of the program, and of each file that it imports.
constexpr size_t mostSourceBytes = 16 << 20;

/// What an editor shows of a program or a module. All its places are in that file.
struct Analysis {
  std::vector<Diagnostic> errors, warnings;
  Sketches sketches;
  /// Those that are not written in Evo.
  std::vector<Sketch> builtins;
};

Analysis analyze(const SourceFile &file, const Syntax &syntax);

/// An error's message is one or more whole diagnostics.
Expected<std::shared_ptr<Graph>> buildGraph(const std::string &path, std::string_view text,
                                            const SourceOptions &options);

} // namespace evoc::frontend

#endif
