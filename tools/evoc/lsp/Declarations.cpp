#include "tools/evoc/lsp/Declarations.h"

#include "compiler/frontend/Library.h"

#include <llvm/ADT/STLExtras.h>

namespace evoc::editor {
namespace {

using frontend::Annotation;
using frontend::Expr;
using frontend::Stmt;
using Kind = Stmt::Kind;

bool declares(const Stmt &stmt) {
  return llvm::is_contained({Kind::Const, Kind::Param, Kind::State, Kind::Let, Kind::Var,
                             Kind::Function, Kind::Track, Kind::Import, Kind::Input},
                            stmt.kind);
}

/// The names in a shape that are new take their sizes from a value.
void addSizes(const Annotation &annotation, Declarations &found) {
  if (annotation.shape)
    for (const Expr &size : *annotation.shape)
      if (size.kind == Expr::Kind::Name)
        found.try_emplace(size.token.text(), size.token);
  for (const Annotation &field : annotation.fields)
    addSizes(field, found);
}

class Descent {
public:
  Descent(Declarations found, size_t offset) : found(std::move(found)), offset(offset) {}

  /// At the top level all names are known already.
  void enter(std::span<const Stmt> block, bool isTop = false) {
    for (const Stmt &stmt : block) {
      if (stmt.span.begin > offset)
        return;
      const bool isNamed = stmt.name.file && (declares(stmt) || stmt.kind == Kind::Broken);
      if (isNamed && !isTop && (stmt.span.end < offset || isAt(stmt.name)))
        add(stmt);
      if (isAt(stmt.span))
        enter(stmt);
    }
  }

  Declarations found;

private:
  bool isAt(Span span) const { return span.begin <= offset && offset <= span.end; }

  void add(const Stmt &stmt) {
    if (stmt.kind != Kind::Broken || !found.contains(stmt.name.text()))
      found[stmt.name.text()] = {stmt.name, &stmt};
  }

  void enter(const Stmt &stmt) {
    if (stmt.kind == Kind::For && (isAt(stmt.name) || offset > stmt.other.span.end))
      add(stmt);
    enter(stmt.value);
    enter(stmt.other);
    const bool isInElse = !stmt.otherwise.empty() &&
                          (stmt.body.empty() || offset >= stmt.otherwise.front().span.begin);
    enter(isInElse ? stmt.otherwise : stmt.body);
  }

  void enter(const Expr &expr) {
    if (!expr.span.file || !isAt(expr.span))
      return;
    for (const Expr &operand : expr.operands)
      enter(operand);
    if (!expr.function ||
        (isAt(expr.function->name) && expr.function->name.begin != expr.function->keyword.begin))
      return;
    Declarations own;
    for (const frontend::Parameter &parameter : expr.function->parameters) {
      own[parameter.name.text()] = {parameter.name, nullptr,
                                    parameter.annotation ? &*parameter.annotation : nullptr};
      if (parameter.annotation)
        addSizes(*parameter.annotation, own);
    }
    if (expr.function->result)
      addSizes(*expr.function->result, own);
    own.merge(found);
    found = std::move(own);
    for (const frontend::Parameter &parameter : expr.function->parameters)
      if (parameter.defaultValue)
        enter(*parameter.defaultValue);
    enter(expr.function->body);
  }

  size_t offset;
};

} // namespace

Declarations membersOf(const ParsedFile &file) {
  Declarations found;
  for (const Stmt &stmt : file.syntax.statements)
    if (declares(stmt))
      found.try_emplace(stmt.name.text(), stmt.name, &stmt);
  for (const Stmt &stmt : file.syntax.statements) {
    if (stmt.kind == Kind::Input)
      addSizes(*stmt.annotation, found);
    else if (stmt.kind == Kind::Broken && stmt.name.file)
      found.try_emplace(stmt.name.text(), stmt.name, &stmt);
  }
  return found;
}

Declarations visibleAt(const ParsedFile &file, size_t offset) {
  const std::vector<Stmt> &statements = file.syntax.statements;
  Descent descent(membersOf(file), offset);
  descent.enter(statements, /*isTop=*/true);
  const auto around =
      llvm::find_if(statements, [&](const Stmt &stmt) { return offset <= stmt.span.end; });
  if (around == statements.end() ||
      !llvm::is_contained({Kind::Track, Kind::Stop, Kind::Broken}, around->kind))
    return descent.found;
  // A track sees the generation's names too. Its own is not yet known in its value.
  const bool isInValue = around->kind == Kind::Track && offset > around->name.end;
  if (isInValue)
    descent.found.erase(around->name.text());
  for (const Stmt &stmt : statements)
    for (const Stmt &inner : stmt.kind == Kind::Generation ? stmt.body : std::span<const Stmt>())
      if (declares(inner))
        descent.found.try_emplace(inner.name.text(), inner.name, &inner);
  return descent.found;
}

const ParsedFile *libraryModule(const std::string &name) {
  static std::map<std::string, ParsedFile> parsed;
  const auto file = frontend::libraryFiles().find(name);
  if (file == frontend::libraryFiles().end())
    return nullptr;
  return &parsed
              .try_emplace(name, name + ".evo", file->second.text,
                           frontend::SourceFile::Kind::Library)
              .first->second;
}

const Declarations &coreDeclarations() {
  static const Declarations all = [] {
    Declarations found;
    for (const auto &[name, file] : frontend::libraryFiles())
      if (name.starts_with("core/"))
        found.merge(membersOf(*libraryModule(name)));
    return found;
  }();
  return all;
}

} // namespace evoc::editor
