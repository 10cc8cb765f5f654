// Builds a program from its top-level declarations.
#include "compiler/frontend/Frontend.h"

#include "compiler/frontend/Builtins.h"
#include "compiler/frontend/Evaluate.h"
#include "compiler/frontend/Parser.h"
#include "runtime/Hash.h"

using namespace mlir;

namespace evoc::embedded {
std::string_view coreLibrary();
} // namespace evoc::embedded

namespace evoc::frontend {
namespace {

using Kind = Stmt::Kind;
using Overrides = std::map<std::string_view, Expr>;

class ProgramBuilder {
public:
  ProgramBuilder(Context &context, ArrayRef<Stmt> library, ArrayRef<Stmt> statements,
                 const Overrides &overrides)
      : context(context), builder(context.builder), statements(statements), overrides(overrides),
        builtins(makeBuiltinScope(context)), core(context.newScope(&builtins)),
        scope(context.newScope(&core)) {
    builtins.variables["core"] = {{Module{&core}}, Kind::Const};
    execute(context, core, library);
  }

  void build() {
    Location nowhere = builder.getUnknownLoc();
    Value seed = evo::SeedOp::create(builder, nowhere, scalarOf(builder.getI64Type()));
    DrawScope initialDraws{.key = seed}, generationDraws{.key = seed};

    enterPhase(&initialDraws, &context.info.initialEvaluations);
    initialize();
    SmallVector<StringRef> names;
    for (const StateInfo &state : context.info.states)
      names.push_back(state.name);
    auto loop =
        evo::LoopOp::create(builder, nowhere, stateValues(), builder.getStrArrayAttr(names));

    enterRegion(loop.getGeneration());
    enterPhase(&generationDraws, &context.info.evaluationsPerGeneration);
    runGeneration();
    evo::YieldOp::create(builder, nowhere, stateValues());

    enterRegion(loop.getObserve());
    enterPhase(nullptr, nullptr);
    observe();
    evo::YieldOp::create(builder, nowhere, ValueRange());
  }

private:
  static RankedTensorType scalarOf(Type element) { return RankedTensorType::get({}, element); }

  auto statementsOf(Kind kind) {
    return llvm::make_filter_range(statements, [=](const Stmt &stmt) { return stmt.kind == kind; });
  }

  Object &stateObject(const StateInfo &state) { return scope.variables.at(state.name).value; }

  SmallVector<Value> stateValues() {
    return llvm::map_to_vector(context.info.states, [&](const StateInfo &state) {
      return *stateObject(state).as<Value>();
    });
  }

  void enterPhase(DrawScope *draws, uint64_t *evaluations) {
    Value generation =
        evo::GenerationOp::create(builder, builder.getUnknownLoc(), scalarOf(builder.getI32Type()));
    context.phase = {generation, draws, evaluations};
    builtins.variables["gen"] = {{generation}, Kind::Let};
  }

  void enterRegion(Region &region) {
    Block *block = builder.createBlock(&region);
    for (const StateInfo &state : context.info.states) {
      Object &object = stateObject(state);
      object.content = block->addArgument(object.as<Value>()->getType(), builder.getUnknownLoc());
    }
  }

  Value evaluateTensor(const Stmt &stmt) {
    return toTensor(context, evaluateDeclared(context, scope, stmt, stmt.value));
  }

  void declareConst(const Stmt &stmt) {
    auto given = overrides.find(stmt.name.text());
    if (given == overrides.end())
      return declare(context, scope, stmt, evaluateDeclared(context, scope, stmt, stmt.value));
    Object value = evaluateDeclared(context, scope, stmt, given->second);
    // An override keeps the element type that the program was written for.
    if (!value.isFunction()) {
      Object written = evaluateDeclared(context, scope, stmt, stmt.value);
      if (written.isFunction())
        context.fail(value.span, fmt::format("'{}' must be a function", stmt.name.text()));
      value.content = toTensorOf(context, value, elementTypeOf(toTensor(context, written)),
                                 fmt::format("'{}'", stmt.name.text()));
    }
    declare(context, scope, stmt, value);
  }

  void declareParam(const Stmt &stmt) {
    Value value = evaluateTensor(stmt);
    if (!stmt.annotation && !elementTypeOf(value).isInteger(1))
      value = widen(context, stmt.value.span, value, builder.getF32Type());
    if (!isScalarConstant(context, value))
      context.fail(stmt.value.span,
                   fmt::format("a param must be one number, but this is {}", describe({value})));
    std::vector<ParamInfo> &params = context.info.params;
    Value param = evo::ParamOp::create(builder, context.locate(stmt.name), value.getType(),
                                       StringRef(stmt.name.text()), params.size());
    params.push_back({std::string(stmt.name.text()),
                      reference::toTensor(*context.constants.evaluate(value), value.getType())});
    declare(context, scope, stmt, {param, stmt.name});
  }

  void declareState(const Stmt &stmt) {
    Value value = evaluateTensor(stmt);
    declare(context, scope, stmt, {value, stmt.name});
    context.info.states.push_back(
        {std::string(stmt.name.text()), reference::toTensorType(value.getType())});
  }

  void initialize() {
    for (const Stmt &stmt : statementsOf(Kind::Function))
      execute(context, scope, stmt);
    for (const Stmt &stmt : statements) {
      if (stmt.kind == Kind::Const)
        declareConst(stmt);
      else if (stmt.kind == Kind::Param)
        declareParam(stmt);
      else if (stmt.kind == Kind::State)
        declareState(stmt);
      else if (stmt.kind == Kind::Var)
        context.fail(stmt.name, "a var cannot stand at the top level",
                     "write 'state' to carry a value between generations");
      else if (stmt.kind == Kind::Assign)
        context.fail(stmt.name, "an assignment cannot stand at the top level",
                     "declare the name with const, param, state or let");
      else if (!llvm::is_contained({Kind::Function, Kind::Generation, Kind::Track, Kind::Stop},
                                   stmt.kind))
        execute(context, scope, stmt);
    }
  }

  void runGeneration() {
    bool seen = false;
    for (const Stmt &stmt : statementsOf(Kind::Generation)) {
      if (std::exchange(seen, true))
        context.fail(stmt.name, "a program has only one generation block");
      execute(context, context.newScope(&scope), stmt.body);
    }
  }

  void observe() {
    constexpr uint64_t trackAlignmentBytes = 16;
    ProgramInfo &info = context.info;
    for (const Stmt &stmt : statementsOf(Kind::Track)) {
      Value value = evaluateTensor(stmt);
      declare(context, scope, stmt, {value, stmt.name});
      evo::TrackOp::create(builder, context.locate(stmt.name), value, StringRef(stmt.name.text()),
                           info.tracks.size());
      TensorType type = reference::toTensorType(value.getType());
      info.tracks.push_back({std::string(stmt.name.text()), type, info.trackSlotBytes});
      info.trackSlotBytes += llvm::alignTo(type.bytes(), trackAlignmentBytes);
    }

    // Stops take the last numbers, so that a fault in the same generation is the one reported.
    SmallVector<std::pair<Span, Value>> stops;
    for (const Stmt &stmt : statementsOf(Kind::Stop)) {
      Object object = evaluate(context, scope, stmt.value);
      Value condition = toTensorOf(context, object, builder.getI1Type(), "a stop condition");
      if (rankOf(condition) > 0)
        context.fail(
            object.span,
            fmt::format("a stop condition must be one bool, but this is {}", describe({condition})),
            "write any(...) or all(...)");
      stops.emplace_back(stmt.name, condition);
    }
    for (auto [span, condition] : stops)
      context.stopWhen(span, condition);
  }

  Context &context;
  OpBuilder &builder;
  ArrayRef<Stmt> statements;
  const Overrides &overrides;
  Scope &builtins, &core, &scope;
};

} // namespace

static Expected<void> checkOverride(std::string_view name, ArrayRef<Stmt> statements) {
  std::vector<std::string> consts;
  for (const Stmt &stmt : statements) {
    if (stmt.name.text() == name && stmt.kind == Kind::Const)
      return {};
    if (stmt.name.text() == name && stmt.kind == Kind::Param)
      return badInput("-D {}: that is a param, which is set with --set", name);
    if (stmt.kind == Kind::Const)
      consts.emplace_back(stmt.name.text());
  }
  return badInput("-D {}: the program has no such const; it has {}", name,
                  consts.empty() ? "none" : fmt::format("{}", fmt::join(consts, ", ")));
}

static Expected<void> build(Graph &graph, const SourceFile &file, ArrayRef<std::string> defines) {
  std::deque<SourceFile> options;
  SourceFile library("core.evo", embedded::coreLibrary(), SourceFile::Kind::Library);
  Context context(*graph.context);
  try {
    std::vector<Stmt> statements = parseFile(file), libraryStatements = parseFile(library);
    Overrides overrides;
    for (std::string_view define : defines) {
      size_t equals = define.find('=');
      if (equals == std::string_view::npos)
        return badInput("-D {}: expected NAME=VALUE", define);
      std::string_view name = define.substr(0, equals), value = define.substr(equals + 1);
      EVOC_TRY(checkOverride(name, statements));
      overrides[name] = parseExpression(
          options.emplace_back(fmt::format("-D {}", name), value, SourceFile::Kind::Option));
      context.info.defines[std::string(name)] = value;
    }
    if (llvm::none_of(statements, [](const Stmt &stmt) {
          return stmt.kind == Kind::State || stmt.kind == Kind::Track;
        }))
      return badInput("{} has no state and no track, so there is nothing to run", file.path());

    context.builder.setInsertionPointToEnd(graph.module->getBody());
    auto program = evo::ProgramOp::create(context.builder, context.builder.getUnknownLoc());
    context.builder.createBlock(&program.getBody());
    ProgramBuilder(context, libraryStatements, statements, overrides).build();
  } catch (const Diagnostic &error) {
    return badInput("{}", error.render());
  }
  graph.info = std::move(context.info);
  return {};
}

Expected<std::shared_ptr<Graph>> buildGraph(const std::string &path, std::string_view text,
                                            ArrayRef<std::string> defines) {
  auto graph = std::make_shared<Graph>();
  graph->context = std::make_unique<MLIRContext>(MLIRContext::Threading::DISABLED);
  graph->context->loadDialect<evo::EvoDialect>();
  graph->module = ModuleOp::create(UnknownLoc::get(graph->context.get()));

  SourceFile file(path, text, SourceFile::Kind::User);
  EVOC_TRY(build(*graph, file, defines));
  graph->info.sourcePath = path;
  graph->info.sourceHash = hashText(file.text());
  for (int line = 1; line <= file.lineCount(); ++line)
    graph->sourceLines.emplace_back(file.line(line));
  return graph;
}

} // namespace evoc::frontend
