#include "compiler/frontend/ProgramBuilder.h"

#include "compiler/frontend/Defines.h"
#include "compiler/frontend/Evaluate.h"
#include "compiler/frontend/Records.h"

using namespace mlir;

namespace evoc::frontend {
namespace {

using Kind = Stmt::Kind;

constexpr uint64_t trackAlignmentBytes = 16;

class ProgramBuilder {
public:
  ProgramBuilder(Context &context, Modules &modules, ArrayRef<Stmt> statements,
                 const Overrides &overrides)
      : context(context), builder(context.builder), modules(modules), statements(statements),
        overrides(overrides), scope(context.newScope(context.core)),
        nowhere(builder.getUnknownLoc()) {}

  void build() {
    seed = evo::SeedOp::create(builder, nowhere, scalarOf(builder.getI64Type()));
    enterPhase(context.at({}).number(builder.getI64Type(), 0), /*isObserving=*/false);
    initialize();
    Value initialCount = context.place.evaluations.back();
    SmallVector<StringRef> names;
    for (const StateInfo &state : context.info.states)
      names.push_back(state.name);
    auto loop =
        evo::LoopOp::create(builder, nowhere, stateValues(), builder.getStrArrayAttr(names));

    enterPhase(enterRegion(loop.getGeneration()), /*isObserving=*/false);
    runGeneration();
    Value generationCount = context.place.evaluations.back();
    evo::YieldOp::create(builder, nowhere, stateValues());

    enterPhase(enterRegion(loop.getObserve()), /*isObserving=*/true);
    observe();
    evo::YieldOp::create(builder, nowhere, ValueRange());
    settleEvaluations(loop, initialCount, generationCount);
    if (context.budget) {
      context.budget.setNumber(context.info.params.size());
      context.info.params.push_back(
          {std::string(budgetParam), reference::toTensor({{}}, context.budget.getType())});
    }
  }

private:
  static RankedTensorType scalarOf(Type element) { return RankedTensorType::get({}, element); }

  auto statementsOf(Kind kind) {
    return llvm::make_filter_range(statements, [=](const Stmt &stmt) { return stmt.kind == kind; });
  }

  Object &objectOf(const Stmt &stmt) { return scope.variables.at(stmt.name.text()).value; }

  SmallVector<Value> stateValues() {
    SmallVector<Value> values;
    for (const Stmt &stmt : statementsOf(Kind::State))
      llvm::append_range(values, tensorsOf(objectOf(stmt)));
    return values;
  }

  void enterPhase(Value evaluationsBefore, bool isObserving) {
    Value generation = evo::GenerationOp::create(builder, nowhere, scalarOf(builder.getI32Type()));
    draws = {.key = seed, .generation = generation};
    context.place = {
        .draws = isObserving ? nullptr : &draws,
        .evaluations = {evaluationsBefore, context.at({}).number(builder.getI64Type(), 0)},
        .countsEvaluations = !isObserving};
    context.core->parent->variables["gen"] = {{generation}, Kind::Let};
  }

  /// Returns the argument after the states, for the count of evaluations.
  Value enterRegion(Region &region) {
    Block *block = builder.createBlock(&region);
    for (const Stmt &stmt : statementsOf(Kind::State))
      replaceTensors(objectOf(stmt),
                     [&](Value old) { return block->addArgument(old.getType(), nowhere); });
    return block->addArgument(scalarOf(builder.getI64Type()), nowhere);
  }

  /// The count is kept at run time only if the program reads it, or if it varies.
  void settleEvaluations(evo::LoopOp loop, Value initialCount, Value generationCount) {
    ProgramInfo &info = context.info;
    Block &generation = loop.getGeneration().front(), &observing = loop.getObserve().front();
    const reference::Array *first = context.constants.evaluateIfQuick(initialCount);
    const reference::Array *later = context.constants.evaluateIfQuick(generationCount);
    if (first && later) {
      info.initialEvaluations = first->front().bits;
      info.evaluationsPerGeneration = later->front().bits;
    }
    if (first && later && !context.readsEvaluations) {
      for (Block *block : {&generation, &observing})
        block->eraseArgument(block->getNumArguments() - 1);
      return;
    }
    SmallVector<Attribute> names(loop.getNames().getValue());
    names.push_back(builder.getStringAttr("evaluations"));
    loop.setNamesAttr(builder.getArrayAttr(names));
    loop.getInitialMutable().append(initialCount);
    Operation *yield = generation.getTerminator();
    builder.setInsertionPoint(yield);
    yield->insertOperands(
        yield->getNumOperands(),
        context.at({}).apply(evo::Fn::Add, {generation.getArguments().back(), generationCount}));
    if (first && later)
      return;
    builder.setInsertionPoint(observing.getTerminator());
    evo::TrackOp::create(builder, nowhere, observing.getArguments().back(), "evaluations",
                         info.tracks.size());
    info.evaluationsOffsetBytes = info.trackSlotBytes;
    info.trackSlotBytes += trackAlignmentBytes;
  }

  /// Declares a state or a track, and returns its tensors.
  std::vector<std::pair<std::string, Value>> declareRunTime(const Stmt &stmt) {
    Object value = toRunTime(context, evaluateDeclared(context, scope, stmt, stmt.value));
    declare(context, scope, stmt, {value.content, stmt.name});
    return namedTensorsOf(value, std::string(stmt.name.text()));
  }

  void declareConst(const Stmt &stmt) {
    auto given = overrides.consts.find(stmt.name.text());
    declare(context, scope, stmt,
            given == overrides.consts.end() ? evaluateDeclared(context, scope, stmt, stmt.value)
                                            : evaluateDefine(context, scope, stmt, given->second));
  }

  void declareParam(const Stmt &stmt) {
    Object written = evaluateDeclared(context, scope, stmt, stmt.value);
    Value value = toTensor(context, written, context.real);
    if (!stmt.annotation && !elementTypeOf(value).isInteger(1))
      value = context.at(stmt.value.span).convert(value, context.real);
    if (rankOf(value) > 0 || !context.constants.evaluate(value))
      context.fail(stmt.value.span, fmt::format("a param must be one number, but this is {}",
                                                describe(context, {value})));
    std::vector<ParamInfo> &params = context.info.params;
    Value param = evo::ParamOp::create(builder, context.locate(stmt.name), value.getType(),
                                       StringRef(stmt.name.text()), params.size());
    params.push_back({std::string(stmt.name.text()),
                      reference::toTensor(*context.constants.evaluate(value), value.getType())});
    declare(context, scope, stmt, {param, stmt.name});
  }

  void declareState(const Stmt &stmt) {
    for (const auto &[name, tensor] : declareRunTime(stmt))
      context.info.states.push_back({name, reference::toTensorType(tensor.getType())});
  }

  void initialize() {
    modules.declareAhead(scope, statements);
    for (const Stmt &stmt : statements) {
      auto file = overrides.inputs.find(stmt.name.text());
      if (stmt.kind == Kind::Const)
        declareConst(stmt);
      else if (stmt.kind == Kind::Param)
        declareParam(stmt);
      else if (stmt.kind == Kind::Input)
        declareInput(context, scope, stmt,
                     file == overrides.inputs.end() ? InputOverride() : file->second);
      else if (stmt.kind == Kind::State)
        declareState(stmt);
      else if (stmt.kind == Kind::Var)
        context.fail(stmt.name, "a var cannot stand at the top level",
                     "write 'state' to carry a value between generations");
      else if (!llvm::is_contained(
                   {Kind::Import, Kind::Function, Kind::Generation, Kind::Track, Kind::Stop},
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
    ProgramInfo &info = context.info;
    for (const Stmt &stmt : statementsOf(Kind::Track)) {
      if (stmt.name.text() == "generation")
        context.fail(stmt.name,
                     "a track cannot be named 'generation', which is a column of every trace");
      for (const auto &[name, tensor] : declareRunTime(stmt)) {
        evo::TrackOp::create(builder, context.locate(stmt.name), tensor, name, info.tracks.size());
        TensorType type = reference::toTensorType(tensor.getType());
        info.tracks.push_back({name, type, info.trackSlotBytes});
        info.trackSlotBytes += llvm::alignTo(type.bytes(), trackAlignmentBytes);
      }
    }
    // Stops take the last numbers, so that a fault in the same generation is the one reported.
    SmallVector<std::pair<Span, Value>> stops;
    for (const Stmt &stmt : statementsOf(Kind::Stop)) {
      Object object = evaluate(context, scope, stmt.value);
      Value condition = toTensorOf(context, object, builder.getI1Type(), "a stop condition");
      if (rankOf(condition) > 0)
        context.fail(object.span,
                     fmt::format("a stop condition must be one bool, but this is {}",
                                 describe(context, {condition})),
                     "write any(...) or all(...)");
      stops.emplace_back(stmt.name, condition);
    }
    for (auto [span, condition] : stops)
      context.stopWhen(span, condition);
  }

  Context &context;
  OpBuilder &builder;
  Modules &modules;
  ArrayRef<Stmt> statements;
  const Overrides &overrides;
  Scope &scope;
  Location nowhere;
  Value seed;
  DrawScope draws;
};

} // namespace

void buildProgram(Context &context, Modules &modules, ArrayRef<Stmt> statements,
                  const Overrides &overrides) {
  ProgramBuilder(context, modules, statements, overrides).build();
}

} // namespace evoc::frontend
