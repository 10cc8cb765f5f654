// From the text of a program to its graph in the evo dialect.
#ifndef EVOC_COMPILER_FRONTEND_FRONTEND_H
#define EVOC_COMPILER_FRONTEND_FRONTEND_H

#include "compiler/Graph.h"
#include "runtime/support/Error.h"

namespace evoc::frontend {

/// Of the program, and of each file that it imports.
constexpr size_t mostSourceBytes = 16 << 20;

/// An error's message is a whole diagnostic.
Expected<std::shared_ptr<Graph>> buildGraph(const std::string &path, std::string_view text,
                                            const SourceOptions &options);

} // namespace evoc::frontend

#endif
