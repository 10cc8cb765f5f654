// What an editor can ask of one file. Places are offsets in its text.
#ifndef EVOC_TOOLS_EVOC_LSP_DOCUMENT_H
#define EVOC_TOOLS_EVOC_LSP_DOCUMENT_H

#include "compiler/frontend/Frontend.h"
#include "compiler/frontend/Lexer.h"
#include "tools/evoc/lsp/Declarations.h"

namespace evoc::editor {

/// What a name stands for.
struct Meaning {
  enum class Kind { Value, Function, Module, Field, Keyword };
  Kind kind = Kind::Value;
  std::string name;
  /// Nowhere for a field, or a built-in that is not written in Evo.
  Span declared;
  /// As "let", if a word has declared it.
  std::string_view keyword;
  /// One for each way in which it is used; none if that is not known.
  std::vector<frontend::Sketch> sketches;
  std::string comment;
  /// Of a module. That of `core` is null.
  const ParsedFile *module = nullptr;
  const frontend::FunctionDef *function = nullptr;
};

class Document {
public:
  Document(const std::string &path, std::string_view text);

  const frontend::SourceFile &source() const { return file.source; }
  const frontend::Analysis &analysis() const { return found; }

  /// The name or the imported file at that offset, if there is one.
  const frontend::Token *tokenAt(size_t offset) const;
  std::optional<Meaning> meaningOf(const frontend::Token &token);
  /// What could be written at that offset, or finish the name there.
  std::vector<Meaning> completionsAt(size_t offset);

private:
  void findUndefinedNames();
  void checkMember(const frontend::Expr &member);
  /// Of a named argument.
  std::optional<Meaning> parameterOf(Span argument);
  const ParsedFile *moduleOf(const frontend::Stmt &import);
  Meaning explain(const Declaration &declaration);
  std::vector<Meaning> membersOf(const Meaning &owner);
  std::vector<Meaning> builtins();
  /// Of what stands before a dot.
  std::optional<Meaning> ownerBefore(const frontend::Token &dot);

  ParsedFile file;
  std::vector<frontend::Token> tokens;
  frontend::Analysis found;
  /// The user's files that it imports, as they were when they were first asked about.
  std::map<std::string, ParsedFile> imported;
};

} // namespace evoc::editor

#endif
