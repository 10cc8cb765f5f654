// Finds declarations by the syntax alone, so also in a function that nothing calls and in a
// statement that is half written.
#ifndef EVOC_TOOLS_EVOC_LSP_DECLARATIONS_H
#define EVOC_TOOLS_EVOC_LSP_DECLARATIONS_H

#include "compiler/frontend/Parser.h"

#include <map>

namespace evoc::editor {

using frontend::Span;

struct Declaration {
  Span name;
  /// Null for a parameter or a size.
  const frontend::Stmt *stmt = nullptr;
  /// Of a parameter.
  const frontend::Annotation *annotation = nullptr;
};

using Declarations = std::map<std::string_view, Declaration>;

struct ParsedFile {
  ParsedFile(std::string path, std::string_view text, frontend::SourceFile::Kind kind)
      : source(std::move(path), text, kind), syntax(frontend::parseWithErrors(source)) {}
  ParsedFile(const ParsedFile &) = delete;
  ParsedFile &operator=(const ParsedFile &) = delete;

  frontend::SourceFile source;
  frontend::Syntax syntax;
};

/// Those of its top level.
Declarations membersOf(const ParsedFile &file);

/// The file's own that a name at that offset can stand for.
Declarations visibleAt(const ParsedFile &file, size_t offset);

/// Parses a module of the library only once. Null if there is none of that name.
const ParsedFile *libraryModule(const std::string &name);

/// The built-ins that are written in Evo, with the private ones.
const Declarations &coreDeclarations();

} // namespace evoc::editor

#endif
