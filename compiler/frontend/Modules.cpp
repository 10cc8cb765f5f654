#include "compiler/frontend/Modules.h"

#include "compiler/frontend/Builtins.h"
#include "compiler/frontend/Control.h"
#include "compiler/frontend/Frontend.h"
#include "compiler/frontend/Library.h"
#include "compiler/frontend/Parser.h"
#include "compiler/frontend/Recovery.h"
#include "runtime/support/Files.h"

#include <filesystem>

namespace evoc::frontend {

Modules::Modules(Context &context) : context(context) {
  Scope &builtins = makeBuiltinScope(context);
  context.core = scopes["core"] = &context.newScope(&builtins);
  builtins.variables["core"] = {{Module{context.core}}, Stmt::Kind::Const};
  for (const auto &[name, file] : libraryFiles())
    if (name.starts_with("core/"))
      load(*context.core, name + ".evo", file.text, SourceFile::Kind::Library);
}

void Modules::declareAhead(Scope &scope, llvm::ArrayRef<Stmt> statements) {
  if (!statements.empty() && !statements.front().span.isInCore())
    walkExprs(statements, [&](const Expr &expr) {
      context.mayPrint |= expr.token.file && expr.token.text() == "print";
    });
  for (const Stmt &stmt : statements) {
    if (stmt.kind == Stmt::Kind::Import)
      attempt(context, scope, stmt,
              [&] { declare(context, scope, stmt, {Module{&import(stmt.value)}, stmt.name}); });
    else if (stmt.kind == Stmt::Kind::Function || stmt.kind == Stmt::Kind::Broken)
      execute(context, scope, stmt);
  }
}

void Modules::load(Scope &scope, std::string path, std::string_view text, SourceFile::Kind kind) {
  Loaded &module = loaded.emplace_back(Loaded{SourceFile(std::move(path), text, kind)});
  module.statements = parseFile(module.file);
  if (kind == SourceFile::Kind::Imported)
    files.push_back(&module.file);
  declareAhead(scope, module.statements);
  for (const Stmt &stmt : module.statements) {
    if (stmt.kind == Stmt::Kind::Const || stmt.kind == Stmt::Kind::Call)
      execute(context, scope, stmt);
    else if (stmt.kind != Stmt::Kind::Import && stmt.kind != Stmt::Kind::Function)
      context.fail(stmt.name, "a module may hold only imports, consts and functions");
  }
}

Scope &Modules::import(const Expr &source) {
  namespace fs = std::filesystem;
  constexpr size_t mostModules = 1000;
  bool isFile = source.kind == Expr::Kind::Text;
  std::string name(source.token.text()), key = name;
  if (isFile) {
    name = fs::path(source.token.file->path()).parent_path() / name.substr(1, name.size() - 2);
    std::error_code ignored;
    key = "file " + fs::weakly_canonical(name, ignored).string();
  }
  auto [entry, isNew] = scopes.try_emplace(key);
  if (!isNew && !entry->second)
    context.fail(source.span, fmt::format("'{}' imports itself, by way of this import", name));
  if (!isNew)
    return *entry->second;
  if (scopes.size() > mostModules)
    context.fail(source.span, fmt::format("a program can import at most {} modules", mostModules));

  Scope &scope = context.newScope(context.core);
  if (isFile) {
    std::error_code missing;
    if (fs::is_other(fs::status(name, missing)))
      context.fail(source.span, fmt::format("cannot read '{}': it is not an ordinary file", name));
    Expected<std::string> text = readFile(name, mostSourceBytes);
    if (!text)
      context.fail(source.span, text.error().message);
    context.info.readPaths.push_back(name);
    load(scope, name, *text, SourceFile::Kind::Imported);
  } else if (auto found = libraryFiles().find(name); found != libraryFiles().end()) {
    load(scope, name + ".evo", found->second.text, SourceFile::Kind::Library);
  } else {
    std::string hint = suggestName(name, libraryModuleNames());
    context.fail(source.span, fmt::format("the library has no module '{}'", name),
                 hint.empty()
                     ? fmt::format("for a file of your own, write import \"{0}.evo\" as {0}", name)
                     : hint);
  }
  return *(entry->second = &scope);
}

} // namespace evoc::frontend
