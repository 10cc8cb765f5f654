#include "tools/evoc/lsp/Document.h"

#include "compiler/frontend/Comments.h"
#include "compiler/frontend/Library.h"
#include "runtime/support/Files.h"

#include <llvm/ADT/StringExtras.h>

namespace evoc::editor {

using frontend::Sketch;
using frontend::SourceFile;
using frontend::Token;

constexpr std::string_view keywords[] = {
    "and",      "as",   "break",      "const", "continue", "crossover", "else",  "extern",
    "fn",       "for",  "generation", "if",    "import",   "in",        "input", "let",
    "mutation", "not",  "objective",  "or",    "param",    "return",    "seed",  "selection",
    "state",    "stop", "track",      "var",   "when",     "while",     "with"};

Document::Document(const std::string &path, std::string_view text)
    : file(path, text, SourceFile::Kind::User), tokens(frontend::tokenize(file.source)),
      found(frontend::analyze(file.source, file.syntax)) {
  findUndefinedNames();
}

/// The compiler looks only into the functions that are called.
void Document::findUndefinedNames() {
  if (!file.syntax.errors.empty())
    return;
  frontend::walkExprs(file.syntax.statements, [&](const frontend::Expr &expr) {
    const Span name = expr.token;
    const bool isMember = expr.kind == frontend::Expr::Kind::Member;
    if ((expr.kind != frontend::Expr::Kind::Name && !isMember) ||
        found.sketches.contains(name.begin) || found.errors.size() >= frontend::mostErrors ||
        llvm::any_of(found.errors, [&](const auto &error) { return error.span.contains(name); }))
      return;
    if (isMember)
      return checkMember(expr);
    if (coreDeclarations().contains(name.text()) ||
        std::ranges::count(found.builtins, name.text(), &Sketch::name) > 0)
      return;
    const Declarations visible = visibleAt(file, name.begin);
    if (visible.contains(name.text()))
      return;
    const std::vector<std::string> names(llvm::make_first_range(visible).begin(),
                                         llvm::make_first_range(visible).end());
    found.errors.push_back({name, fmt::format("'{}' is not defined", name.text()),
                            frontend::suggestName(name.text(), names)});
  });
}

void Document::checkMember(const frontend::Expr &member) {
  const frontend::Expr &base = member.operands.front();
  const std::optional<Meaning> owner = base.kind == frontend::Expr::Kind::Name
                                           ? meaningOf(*tokenAt(base.token.begin))
                                           : std::nullopt;
  if (!owner || !owner->module)
    return;
  std::vector<std::string> names;
  for (const auto &[name, declaration] : editor::membersOf(*owner->module))
    names.emplace_back(name);
  if (const std::string_view name = member.token.text(); !llvm::is_contained(names, name))
    found.errors.push_back({member.token,
                            fmt::format("'{}' is not in the module '{}'", name, owner->name),
                            frontend::suggestName(name, names)});
}

std::optional<Meaning> Document::parameterOf(Span argument) {
  using Kind = frontend::Expr::Kind;
  std::optional<Meaning> callee;
  frontend::walkExprs(file.syntax.statements, [&](const frontend::Expr &call) {
    auto isIt = [&](const frontend::Expr &each) {
      return each.kind == Kind::NamedArgument && each.token.begin == argument.begin;
    };
    if (llvm::any_of(call.operands, isIt) &&
        llvm::is_contained({Kind::Name, Kind::Member}, call.operands.front().kind))
      callee = meaningOf(*tokenAt(call.operands.front().token.begin));
  });
  if (!callee || !callee->function)
    return std::nullopt;
  for (const frontend::Parameter &parameter : callee->function->parameters)
    if (parameter.name.text() == argument.text())
      callee->declared = parameter.name;
  return callee;
}

const Token *Document::tokenAt(size_t offset) const {
  for (auto token = std::ranges::lower_bound(tokens, offset, {},
                                             [](const Token &each) { return each.span.end; });
       token != tokens.end() && token->span.begin <= offset; ++token)
    if (token->kind == Token::Kind::Name || token->kind == Token::Kind::Text)
      return &*token;
  return nullptr;
}

const ParsedFile *Document::moduleOf(const frontend::Stmt &import) {
  const std::string_view written = import.value.token.text();
  if (import.value.kind != frontend::Expr::Kind::Text)
    return libraryModule(std::string(written));
  const std::string path =
      (folderOf(import.span.file->path()) / written.substr(1, written.size() - 2))
          .lexically_normal();
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored))
    return nullptr;
  return &imported
              .try_emplace(path, path, readFile(path, frontend::mostSourceBytes).value_or(""),
                           SourceFile::Kind::Imported)
              .first->second;
}

Meaning Document::explain(const Declaration &declaration) {
  using Kind = frontend::Stmt::Kind;
  const auto &[name, stmt, annotation] = declaration;
  Meaning meaning{.name = std::string(name.text()), .declared = name};
  if (auto known = found.sketches.find(name.begin);
      name.file == &file.source && known != found.sketches.end())
    meaning.sketches = known->second;
  else if (const auto *written = stmt && stmt->annotation ? &*stmt->annotation : annotation)
    meaning.sketches = {{.type = frontend::onOneLine(written->span.text())}};
  if (!stmt)
    return meaning;
  meaning.comment = frontend::commentAbove(name);
  if (stmt->kind == Kind::Function) {
    meaning.kind = Meaning::Kind::Function;
    meaning.function = stmt->value.function.get();
    meaning.sketches = {{.type = frontend::declarationOf(*stmt->value.function)}};
  } else if (stmt->kind == Kind::Import) {
    meaning = {.kind = Meaning::Kind::Module,
               .name = meaning.name,
               .declared = name,
               .keyword = "import",
               .module = moduleOf(*stmt)};
    if (meaning.module) {
      meaning.declared = {&meaning.module->source};
      meaning.comment = frontend::commentFrom(meaning.module->source, 1);
    }
  } else {
    meaning.keyword = llvm::StringRef(stmt->span.text()).take_while(llvm::isAlpha);
  }
  return meaning;
}

static Meaning explainSketch(const Sketch &sketch, Meaning::Kind kind) {
  const bool isFunction =
      sketch.type.ends_with(')') || sketch.type.find(") -> ") != std::string::npos;
  return {.kind = sketch.type == "module" ? Meaning::Kind::Module
                  : isFunction            ? Meaning::Kind::Function
                                          : kind,
          .name = sketch.name,
          .sketches = {sketch},
          .comment = sketch.comment};
}

std::vector<Meaning> Document::builtins() {
  std::vector<Meaning> all;
  for (const auto &[name, declaration] : coreDeclarations())
    all.push_back(explain(declaration));
  for (const Sketch &builtin : found.builtins)
    all.push_back(explainSketch(builtin, Meaning::Kind::Value));
  return all;
}

std::vector<Meaning> Document::membersOf(const Meaning &owner) {
  if (owner.name == "core" && !owner.declared.file)
    return builtins();
  std::vector<Meaning> members;
  if (owner.module) {
    for (const auto &[name, declaration] : editor::membersOf(*owner.module))
      members.push_back(explain(declaration));
  } else if (!owner.sketches.empty() && owner.sketches.front().type == "record") {
    for (const Sketch &field : owner.sketches.front().fields)
      members.push_back(explainSketch(field, Meaning::Kind::Field));
  } else if (!owner.sketches.empty() && owner.kind != Meaning::Kind::Function &&
             owner.kind != Meaning::Kind::Module) {
    for (const char *name : {"ndim", "shape", "size", "type"})
      members.push_back({.kind = Meaning::Kind::Field, .name = name});
  }
  return members;
}

std::optional<Meaning> Document::ownerBefore(const Token &dot) {
  const Token *owner = &dot;
  // An index leaves a record its fields.
  for (int depth = 0; owner != tokens.data();) {
    --owner;
    depth += owner->is("]") ? 1 : 0;
    if (depth == 0)
      return owner->kind == Token::Kind::Name ? meaningOf(*owner) : std::nullopt;
    depth -= owner->is("[") ? 1 : 0;
  }
  return std::nullopt;
}

std::optional<Meaning> Document::meaningOf(const Token &token) {
  for (const frontend::Stmt &stmt : file.syntax.statements)
    if (stmt.kind == frontend::Stmt::Kind::Import && stmt.span.contains(token.span))
      return explain({stmt.name, &stmt});
  auto among = [&](const std::vector<Meaning> &all) -> std::optional<Meaning> {
    const auto named = std::ranges::find(all, token.span.text(), &Meaning::name);
    return named == all.end() ? std::nullopt : std::optional(*named);
  };
  const auto here = found.sketches.find(token.span.begin);
  const Token *before = &token == tokens.data() ? nullptr : std::prev(&token);
  const bool isArgument =
      before && (before->is("(") || before->is(",")) && std::next(&token)->is("=");
  std::optional<Meaning> meaning;
  if (before && before->is(".")) {
    if (const std::optional<Meaning> owner = ownerBefore(*before))
      meaning = among(membersOf(*owner));
  } else if (const Declarations visible = visibleAt(file, token.span.begin);
             visible.contains(token.span.text())) {
    const Declaration &declaration = visible.at(token.span.text());
    if (!isArgument || declaration.name.begin == token.span.begin)
      meaning = explain(declaration);
  } else if (!isArgument) {
    meaning = among(builtins());
  }
  if (!meaning && isArgument)
    meaning = parameterOf(token.span);
  if (here == found.sketches.end() || (meaning && meaning->module))
    return meaning;
  if (!meaning) {
    meaning = explainSketch(here->second.front(), Meaning::Kind::Field);
    meaning->name = token.span.text();
  }
  meaning->sketches = here->second;
  return meaning;
}

std::vector<Meaning> Document::completionsAt(size_t offset) {
  // The tokens before the name that is being written.
  auto end = std::ranges::lower_bound(tokens, offset, {},
                                      [](const Token &each) { return each.span.begin; });
  if (end != tokens.begin() && std::prev(end)->kind == Token::Kind::Name &&
      std::prev(end)->span.end >= offset)
    --end;
  const Token *before = end == tokens.begin() ? nullptr : &*std::prev(end);
  const size_t gap = before ? before->span.end : 0;
  if (gap > offset || source().text().substr(gap, offset - gap).find('#') != std::string::npos)
    return {};
  auto first = end;
  while (first != tokens.begin() && std::prev(first)->kind != Token::Kind::Newline)
    --first;

  std::vector<Meaning> offers;
  if (before && before->is(".")) {
    if (const std::optional<Meaning> owner = ownerBefore(*before))
      offers = membersOf(*owner);
    std::erase_if(offers, [](const Meaning &each) {
      return each.declared.is(SourceFile::Kind::Library) && each.keyword == "import";
    });
  } else if (first != end && first->is("import")) {
    for (const std::string &name : frontend::libraryModuleNames())
      offers.push_back({.kind = Meaning::Kind::Module,
                        .name = name,
                        .keyword = "import",
                        .comment = frontend::commentFrom(libraryModule(name)->source, 1)});
  } else {
    const Declarations visible = visibleAt(file, offset);
    offers = builtins();
    std::erase_if(offers, [&](const Meaning &each) { return visible.contains(each.name); });
    for (const auto &[name, declaration] : visible)
      offers.push_back(explain(declaration));
    for (std::string_view word : keywords)
      offers.push_back({.kind = Meaning::Kind::Keyword, .name = std::string(word)});
  }
  std::erase_if(offers, [](const Meaning &each) {
    return each.name.starts_with('_') && each.kind != Meaning::Kind::Field &&
           (!each.declared.file || each.declared.is(SourceFile::Kind::Library));
  });
  return offers;
}

} // namespace evoc::editor
