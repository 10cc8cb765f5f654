// Matches the command line to a program's declarations, and turns errors into messages.
#include "compiler/frontend/Frontend.h"

#include "compiler/frontend/Lexer.h"
#include "compiler/frontend/Library.h"
#include "compiler/frontend/Parser.h"
#include "compiler/frontend/ProgramBuilder.h"
#include "compiler/frontend/Recovery.h"
#include "compiler/frontend/Scores.h"
#include "runtime/support/Hash.h"

#include <fmt/ranges.h>

#include <filesystem>

using namespace mlir;

namespace evoc::frontend {

using Kind = Stmt::Kind;

/// Splits the NAME=VALUE of an option that sets a declaration of that kind.
static Expected<std::pair<std::string_view, std::string_view>>
splitOverride(std::string_view text, Kind kind, ArrayRef<Stmt> statements) {
  static const std::map<Kind, std::array<std::string_view, 3>> words = {
      {Kind::Const, {"-D", "const", "a"}},
      {Kind::Param, {"--set", "param", "a"}},
      {Kind::Input, {"--input", "input", "an"}}};
  auto [option, noun, article] = words.at(kind);
  size_t equals = text.find('=');
  if (equals == std::string_view::npos || equals + 1 == text.size())
    return badInput("{} {}: expected NAME={}", option, text,
                    kind == Kind::Input ? "FILE" : "VALUE");
  std::string_view name = text.substr(0, equals);
  std::vector<std::string_view> names;
  for (const Stmt &stmt : statements) {
    if (stmt.kind == Kind::Broken)
      continue;
    if (stmt.name.text() == name && stmt.kind == kind)
      return std::pair(name, text.substr(equals + 1));
    if (auto other = words.find(stmt.kind); stmt.name.text() == name && other != words.end())
      return badInput("{} {}: that is {} {}, which is set with {}", option, name, other->second[2],
                      other->second[1], other->second[0]);
    if (stmt.kind == kind)
      names.push_back(stmt.name.text());
  }
  return badInput("{} {}: the program has no such {}; it has {}", option, name, noun,
                  names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", ")));
}

/// Throws a Diagnostic, which points into what `context`, `modules` and `values` hold.
static Expected<void> build(Context &context, Modules &modules, std::deque<SourceFile> &values,
                            ArrayRef<Stmt> statements, const SourceOptions &options) {
  Overrides overrides;
  for (auto [number, define] : llvm::enumerate(options.defines)) {
    auto given = splitOverride(define, Kind::Const, statements);
    if (!given && number + options.storedDefines >= options.defines.size())
      continue;
    EVOC_TRY(given);
    auto [name, value] = *given;
    overrides.consts[name] = parseExpression(
        values.emplace_back(fmt::format("-D {}", name), value, SourceFile::Kind::Option));
    context.info.defines[std::string(name)] = value;
  }
  for (auto [number, input] : llvm::enumerate(options.inputs)) {
    auto given = splitOverride(input, Kind::Input, statements);
    if (!given && number + options.storedInputs >= options.inputs.size())
      continue;
    EVOC_TRY(given);
    overrides.inputs[given->first].source = given->second;
  }
  for (const auto &[name, rows] : options.storedRows)
    overrides.inputs[name].expectedRows = rows;
  buildProgram(context, modules, statements, overrides);
  return {};
}

static void hashSources(ProgramInfo &info, const SourceFile &file, const Modules &modules) {
  const std::filesystem::path folder = std::filesystem::path(file.path()).parent_path();
  std::string code = withoutLayout(file);
  for (const SourceFile *imported : modules.importedFiles()) {
    info.imports[std::filesystem::path(imported->path()).lexically_proximate(folder)] =
        hashText(imported->text());
    code += withoutLayout(*imported);
  }
  info.sourceHash = hashText(file.text());
  info.codeHash = hashText(code);
}

static std::vector<std::string> linesOf(const SourceFile &file) {
  std::vector<std::string> lines;
  for (int line = 1; line <= file.lineCount(); ++line)
    lines.emplace_back(file.line(line));
  return lines;
}

namespace {

/// One pass over a file. Its diagnostics point into what it holds.
struct Translation {
  Translation(const Syntax &syntax, const SourceOptions &options, Sketches *sketches)
      : context(*graph->context, realOf(*graph->context, options)) {
    context.sketches = sketches;
    context.witnessedCheck = options.witnessedCheck;
    context.errors = syntax.errors;
    context.builder.setInsertionPointToEnd(graph->module->getBody());
    context.builder.createBlock(
        &evo::ProgramOp::create(context.builder, context.builder.getUnknownLoc()).getBody());
    try {
      outcome = build(context, modules.emplace(context), values, syntax.statements, options);
    } catch (const Diagnostic &error) {
      noteError(context, error);
    }
    if (!syntax.hasMatchingBraces)
      context.errors = syntax.errors;
  }

  static std::shared_ptr<Graph> makeGraph() {
    auto graph = std::make_shared<Graph>();
    graph->context = std::make_unique<MLIRContext>(MLIRContext::Threading::DISABLED);
    graph->context->loadDialect<evo::EvoDialect>();
    graph->module = ModuleOp::create(UnknownLoc::get(graph->context.get()));
    return graph;
  }

  static Type realOf(MLIRContext &owner, const SourceOptions &options) {
    return options.precision == "f64" ? Builder(&owner).getF64Type() : Builder(&owner).getF32Type();
  }

  std::shared_ptr<Graph> graph = makeGraph();
  Context context;
  std::optional<Modules> modules;
  std::deque<SourceFile> values;
  /// Whether the options fit the program.
  Expected<void> outcome;
};

/// A diagnostic in another file moves to the call that led there, or else to the file's start.
Diagnostic placeIn(const SourceFile &file, Diagnostic found) {
  found.labels.clear();
  std::erase_if(found.notes, [&](const Label &note) { return note.span.file != &file; });
  if (found.span.file == &file)
    return found;
  found.message =
      fmt::format("{}:{}: {}", found.span.file->path(), found.span.line(), found.message);
  found.span = found.notes.empty() ? Span{&file} : found.notes.front().span;
  return found;
}

} // namespace

Analysis analyze(const SourceFile &file, const Syntax &syntax) {
  Analysis analysis;
  Translation translation(syntax, {}, &analysis.sketches);
  Context &context = translation.context;
  for (const Diagnostic &error : context.errors)
    analysis.errors.push_back(placeIn(file, error));
  for (const Diagnostic &warning : context.warnings)
    analysis.warnings.push_back(placeIn(file, warning));
  for (const auto &[name, variable] : context.core->parent->variables) {
    const bool varies = name == "gen" || name == "evaluations";
    analysis.builtins.push_back(varies ? Sketch{.type = name == "gen" ? "int" : "i64"}
                                       : sketchOf(context, variable.value));
    analysis.builtins.back().name = name;
  }
  return analysis;
}

Expected<std::shared_ptr<Graph>> buildGraph(const std::string &path, std::string_view text,
                                            const SourceOptions &options) {
  EVOC_TRY(checkLibrary());
  const SourceFile file(path, text, SourceFile::Kind::User);
  const Syntax syntax = parseWithErrors(file);
  if (syntax.errors.empty() && llvm::none_of(syntax.statements, [](const Stmt &stmt) {
        return stmt.kind == Kind::State || stmt.kind == Kind::Track;
      }))
    return badInput("{} has no state and no track, so there is nothing to run", path);
  Translation translation(syntax, options, nullptr);
  auto &[graph, context, modules, values, outcome] = translation;
  if (!context.errors.empty())
    return toError(context.errors);
  EVOC_TRY(outcome);

  graph->info = std::move(context.info);
  graph->info.sourcePath = path;
  graph->options = options;
  hashSources(graph->info, file, *modules);
  markScoreHolders(graph->program(), graph->info);
  graph->info.precision = options.precision;
  for (const Diagnostic &warning : context.warnings)
    graph->warnings.push_back(warning.toRemark("warning"));
  graph->sourceLines = linesOf(file);
  for (auto [module, name] : context.moduleNames)
    graph->moduleLines[name.str()] = linesOf(*module);
  return graph;
}

} // namespace evoc::frontend
