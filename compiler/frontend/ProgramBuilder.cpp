#include "compiler/frontend/ProgramBuilder.h"

#include "compiler/frontend/Control.h"
#include "compiler/frontend/Defines.h"
#include "compiler/frontend/Logging.h"
#include "compiler/frontend/Observer.h"
#include "compiler/frontend/Records.h"
#include "compiler/frontend/Recovery.h"

using namespace mlir;

namespace evoc::frontend {
namespace {

using Kind = Stmt::Kind;

/// How the initialisation, a generation or the observation of both has ended.
struct Phase {
  Block *block = nullptr;
  /// The count of evaluations by then.
  Value evaluations;
  std::vector<Log> logs;
};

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
    const Place initialized = context.place;
    const Scope initialScope = scope, initialBuiltins = *context.core->parent;
    Phase first{builder.getInsertionBlock(), initialized.evaluations.back(), initialized.logs};
    SmallVector<StringRef> names;
    for (const StateInfo &state : context.info.states)
      names.push_back(state.name);
    auto loop =
        evo::LoopOp::create(builder, nowhere, stateValues(), builder.getStrArrayAttr(names));

    enterPhase(enterRegion(loop.getGeneration()), /*isObserving=*/false);
    Observer observer(context, scope, statements, runGeneration());
    Value generationCount = context.place.evaluations.back();
    if (observer.needsGeneration())
      observer.observe();
    evo::YieldOp::create(builder, nowhere, stateValues());
    Phase later{builder.getInsertionBlock(), {}, context.place.logs};

    Phase both;
    if (observer.needsGeneration()) {
      scope = initialScope;
      *context.core->parent = initialBuiltins;
      context.place = initialized;
      observeStart(observer, loop);
      first.logs = context.place.logs;
    } else {
      both.evaluations = enterRegion(loop.getObserve());
      enterPhase(both.evaluations, /*isObserving=*/true);
      observer.observe();
      evo::YieldOp::create(builder, nowhere, ValueRange());
      both.block = builder.getInsertionBlock();
      both.logs = context.place.logs;
    }
    if (!context.errors.empty() || context.sketches)
      return;
    settleEvaluations(loop, first, later, both, generationCount);
    for (const Phase *phase : {&first, &later, &both})
      for (const Log &log : phase->logs) {
        builder.setInsertionPoint(phase->block->getTerminator());
        trackLog(context, log, phase == &first);
      }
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
    for (const Stmt *stmt : states)
      llvm::append_range(values, tensorsOf(objectOf(*stmt)));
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
    for (const Stmt *stmt : states)
      replaceTensors(objectOf(*stmt),
                     [&](Value old) { return block->addArgument(old.getType(), nowhere); });
    return block->addArgument(scalarOf(builder.getI64Type()), nowhere);
  }

  /// Ops are added at the end of a block, so the loop stands aside meanwhile.
  void observeStart(Observer &observer, evo::LoopOp loop) {
    Block *top = loop->getBlock();
    loop->moveBefore(&context.debris, context.debris.end());
    builder.setInsertionPointToEnd(top);
    observer.observeStart();
    loop->moveBefore(top, top->end());
  }

  /// The count is kept at run time only if the program reads it, or if it varies.
  void settleEvaluations(evo::LoopOp loop, const Phase &first, Phase &later, const Phase &both,
                         Value generationCount) {
    ProgramInfo &info = context.info;
    const reference::Array *atFirst = context.constants.evaluateIfQuick(first.evaluations);
    const reference::Array *eachLater = context.constants.evaluateIfQuick(generationCount);
    const bool isFixed = atFirst && eachLater;
    if (isFixed) {
      info.initialEvaluations = atFirst->front().bits;
      info.evaluationsPerGeneration = eachLater->front().bits;
    }
    if (isFixed && !context.readsEvaluations) {
      for (Block *block : {later.block, both.block})
        if (block)
          block->eraseArgument(block->getNumArguments() - 1);
      return;
    }
    SmallVector<Attribute> names(loop.getNames().getValue());
    names.push_back(builder.getStringAttr("evaluations"));
    loop.setNamesAttr(builder.getArrayAttr(names));
    loop.getInitialMutable().append(first.evaluations);
    Operation *yield = later.block->getTerminator();
    builder.setInsertionPoint(yield);
    later.evaluations =
        context.at({}).apply(evo::Fn::Add, {later.block->getArguments().back(), generationCount});
    yield->insertOperands(yield->getNumOperands(), later.evaluations);
    if (isFixed)
      return;
    for (const Phase &phase : both.block ? std::vector{both} : std::vector{first, later}) {
      builder.setInsertionPoint(phase.block->getTerminator());
      evo::TrackOp::create(builder, nowhere, phase.evaluations, "evaluations", info.tracks.size());
    }
    info.evaluationsOffsetBytes = info.trackSlotBytes;
    info.trackSlotBytes += trackAlignmentBytes;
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
    for (const auto &[name, tensor] : declareRunTime(context, scope, scope, stmt))
      context.info.states.push_back({name, reference::toTensorType(tensor.getType())});
    states.push_back(&stmt);
  }

  void initializeBy(const Stmt &stmt) {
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
    else
      execute(context, scope, stmt);
  }

  /// What follows a fault means nothing, so it is not printed.
  void watchFaults() {
    if (context.mayPrint)
      context.place.faulted = context.at({}).boolConstant(false);
  }

  void initialize() {
    modules.declareAhead(scope, statements);
    watchFaults();
    for (const Stmt &stmt : statements)
      if (!llvm::is_contained({Kind::Import, Kind::Function, Kind::Generation, Kind::Track,
                               Kind::Stop, Kind::Broken},
                              stmt.kind))
        attempt(context, scope, stmt, [&] { initializeBy(stmt); });
  }

  /// Gives the names of its block.
  Scope &runGeneration() {
    Scope &own = context.newScope(&scope);
    watchFaults();
    bool seen = false;
    for (const Stmt &stmt : statementsOf(Kind::Generation)) {
      if (std::exchange(seen, true))
        context.fail(stmt.name, "a program has only one generation block");
      execute(context, own, stmt.body);
    }
    return own;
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
  std::vector<const Stmt *> states;
};

} // namespace

void buildProgram(Context &context, Modules &modules, ArrayRef<Stmt> statements,
                  const Overrides &overrides) {
  ProgramBuilder(context, modules, statements, overrides).build();
}

} // namespace evoc::frontend
