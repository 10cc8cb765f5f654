#include "compiler/frontend/Regions.h"

#include "compiler/frontend/Logging.h"

#include <llvm/Support/SaveAndRestore.h>

using namespace mlir;
using evoc::evo::Fn;

namespace evoc::frontend {

/// Gives `draws` a key of its own, derived from the enclosing one.
static void nestDraws(Context &context, DrawScope &draws, Block *body, Value index) {
  DrawScope *outer = context.place.draws;
  if (!outer)
    return;
  draws = {.generation = outer->generation,
           .isCommon = outer->isCommon,
           .outer = outer,
           .body = body,
           .index = index};
  context.place.draws = &draws;
}

Loop::Loop(Context &context, Span span, Kind kind, ArrayRef<Variable *> variables, Value first)
    : context(context), span(span), kind(kind), variables(variables), outside(context.place) {
  OpBuilder &builder = context.builder;
  if (kind == Kind::Open && !first)
    first = context.at(span).intConstant(0);
  OperationState state(context.locate(span), kind == Kind::Branch ? evo::IfOp::getOperationName()
                                             : first              ? evo::WhileOp::getOperationName()
                                                                  : evo::ForOp::getOperationName());
  state.addRegion();
  op = builder.create(state);
  body = builder.createBlock(&op->getRegion(0));
  if (kind != Kind::Branch)
    count = body->addArgument(RankedTensorType::get({}, builder.getIntegerType(first ? 1 : 32)),
                              op->getLoc());
  for (Variable *variable : variables)
    replaceTensors(variable->value, [&](Value tensor) { return carry(tensor); });
  Place &place = context.place;
  place.isConditional = true;
  place.logs.clear();
  place.evaluations.back() = evaluationsAtStart = carry(place.evaluations.back());
  if (place.faulted || kind == Kind::Open)
    place.faulted = noFault = context.at(span).boolConstant(false);
  if (kind == Kind::Branch)
    return;
  if (first)
    count = carry(first);
  nestDraws(context, draws, body, count);
  if (int line = context.lineOf(span); !llvm::is_contained(context.info.loopLines, line))
    context.info.loopLines.push_back(line);
}

Value Loop::carry(Value first) {
  context.countStep(span);
  initial.push_back(first);
  return body->addArgument(first.getType(), op->getLoc());
}

Value Loop::carryOutput(Type type, double start) {
  OpBuilder before(op);
  evo::GraphBuilder outer(before, op->getLoc());
  const auto tensor = cast<RankedTensorType>(type);
  const Type element = tensor.getElementType();
  return carry(outer.broadcast(outer.number(element, isa<FloatType>(element) ? start : 0),
                               tensor.getShape()));
}

void Loop::limitTrips(int64_t most) { cast<evo::WhileOp>(op).setMostTrips(most); }

void Loop::yieldLogs(ArrayRef<Log> logs, Value faulted, SmallVectorImpl<Value> &yielded) {
  const bool repeats = kind != Kind::Branch;
  for (Log log : logs) {
    const Log earlier{
        log.number, carryOutput(log.count.getType(), 0), carryOutput(log.kept.getType()),
        carryOutput(repeats ? gatheredEntriesOf(context, log) : log.entries.getType())};
    if (repeats)
      log = appendLog(context.at(span), earlier, unlessFaulted(context, span, log, faulted));
    yielded.append({log.count, log.kept, log.entries});
  }
}

SmallVector<Value> Loop::close(ValueRange control, ValueRange outputs) {
  OpBuilder &builder = context.builder;
  evo::GraphBuilder graph = context.at(span);
  const bool isOpen = kind == Kind::Open;
  Value faulted = context.place.faulted;
  SmallVector<Value> operands(control), nextValues;
  if (isOpen) {
    Value again = operands.pop_back_val();
    nextValues.push_back(
        faulted == noFault ? again : graph.apply(Fn::And, {again, graph.apply(Fn::Not, faulted)}));
  }

  SmallVector<Value> yielded;
  for (Variable *variable : variables)
    llvm::append_range(yielded, tensorsOf(variable->value));
  yielded.push_back(context.place.evaluations.back());
  if (isOpen)
    yielded.push_back(count.use_empty() ? count : graph.apply(Fn::Add, count, 1));
  for (Value output : outputs) {
    carryOutput(output.getType());
    yielded.push_back(output);
  }
  const bool passesFaultOn = outside.faulted && faulted != noFault;
  Value faultedEarlier = passesFaultOn ? carryOutput(faulted.getType()) : Value();
  if (passesFaultOn)
    yielded.push_back(graph.apply(Fn::Or, {faultedEarlier, faulted}));
  const std::vector<Log> logs = context.place.logs;
  yieldLogs(logs, faultedEarlier, yielded);

  // What the body leaves as it was is not carried, and so stays known if it was.
  SmallVector<Value> results = initial;
  SmallVector<size_t> carried;
  const size_t firstArgument = body->getNumArguments() - initial.size();
  llvm::BitVector dropped(body->getNumArguments());
  for (auto [number, value] : llvm::enumerate(yielded)) {
    if (value == body->getArgument(firstArgument + number)) {
      dropped.set(firstArgument + number);
      continue;
    }
    carried.push_back(number);
    operands.push_back(initial[number]);
    nextValues.push_back(value);
  }
  evo::YieldOp::create(builder, op->getLoc(), nextValues);
  for (unsigned number : dropped.set_bits())
    body->getArgument(number).replaceAllUsesWith(initial[number - firstArgument]);
  body->eraseArguments(dropped);
  Operation *loop =
      evo::rebuild(op, operands, ValueRange(operands).take_back(nextValues.size()).getTypes());
  op->erase();
  for (auto [number, result] : llvm::zip(carried, loop->getResults().take_back(carried.size())))
    results[number] = result;

  builder.setInsertionPointAfter(loop);
  context.place = outside;
  const Value *result = results.begin();
  for (Variable *variable : variables)
    replaceTensors(variable->value, [&](Value) { return *result++; });
  context.place.evaluations.back() = *result++;
  const ArrayRef<Value> made(result + (isOpen ? 1 : 0), outputs.size());
  result = made.end();
  if (passesFaultOn)
    context.addFault(span, *result++);
  for (const Log &log : logs)
    context.place.logs.push_back(unlessFaulted(
        context, span, {log.number, *result++, *result++, *result++}, outside.faulted));
  return llvm::to_vector(made);
}

bool Loop::isHarmless() const {
  return context.place.evaluations.back() == evaluationsAtStart && context.place.logs.empty() &&
         llvm::none_of(*body, [](Operation &inner) {
           return evo::holds<evo::CheckOp, evo::CarryingOp, evo::ExternOp>(&inner);
         });
}

void Loop::dissolve() {
  Value evaluations = context.place.evaluations.back(), faulted = context.place.faulted;
  evaluationsAtStart.replaceAllUsesWith(initial.front());
  for (const Log &log : context.place.logs)
    outside.logs.push_back(unlessFaulted(context, span, log, outside.faulted));
  context.place = outside;
  if (evaluations != evaluationsAtStart)
    context.place.evaluations.back() = evaluations;
  Block *enclosing = op->getBlock();
  enclosing->getOperations().splice(op->getIterator(), body->getOperations());
  op->erase();
  context.builder.setInsertionPointToEnd(enclosing);
  if (faulted != noFault)
    context.addFault(span, faulted);
}

/// Batching gives a further axis to every tensor inside that depends on the row.
static void checkSizes(Context &context, Span span, Block &body, int64_t rows) {
  ArrayRef<int64_t> largest, deepest;
  DenseSet<Value> shared;
  auto isShared = [&](Value value) {
    return shared.contains(value) || !body.getParent()->isAncestor(value.getParentRegion());
  };
  body.walk([&](Operation *inner) {
    if (inner->getNumRegions() == 0 && llvm::all_of(inner->getOperands(), isShared))
      return shared.insert_range(inner->getResults());
    for (Value result : inner->getResults()) {
      largest = elementCount(shapeOf(result)) > elementCount(largest) ? shapeOf(result) : largest;
      deepest = shapeOf(result).size() > deepest.size() ? shapeOf(result) : deepest;
    }
  });
  for (ArrayRef<int64_t> shape : {largest, deepest})
    checkShape(context, span, joinShapes({rows}, shape));
}

Object buildMap(Context &context, Span span, int64_t rows, ArrayRef<Object> inputs,
                RowFunction function, std::string_view objective) {
  OpBuilder &builder = context.builder;
  Location location = context.locate(span);
  Operation *op =
      objective.empty()
          ? evo::MapOp::create(builder, location, TypeRange(), rows, ValueRange()).getOperation()
          : evo::EvaluateOp::create(builder, location, TypeRange(), StringRef(objective),
                                    ValueRange());
  Block *body = builder.createBlock(&op->getRegion(0));
  Value row = body->addArgument(RankedTensorType::get({}, builder.getI32Type()), location);
  SmallVector<Value> operands;
  std::vector<Object> arguments(inputs.begin(), inputs.end());
  for (Object &argument : arguments)
    replaceTensors(argument, [&](Value tensor) {
      operands.push_back(tensor);
      return body->addArgument(
          RankedTensorType::get(shapeOf(tensor).drop_front(), elementTypeOf(tensor)), location);
    });

  evo::GraphBuilder graph = context.at(span);
  Place &place = context.place, outside = place;
  DrawScope draws;
  nestDraws(context, draws, body, place.draws && place.draws->isCommon ? Value() : row);
  Value noEvaluations = graph.number(builder.getI64Type(), 0), noFault = graph.boolConstant(false);
  place.isInRow = true;
  place.rows = llvm::SaturatingMultiply<uint32_t>(place.rows, rows);
  place.countsEvaluations &= objective.empty();
  place.evaluations.push_back(noEvaluations);
  place.faulted = place.faulted ? noFault : Value();
  place.logs.clear();
  enterLevel(context, row, objective.empty() ? "row " : "individual ",
             objective.empty() || objective.starts_with('_') ? ""
                                                             : fmt::format(" of {}", objective));
  Object result = toRunTime(context, function(row, arguments));

  SmallVector<Value> yielded = tensorsOf(result);
  Value evaluations = place.evaluations.back();
  const reference::Array *knownCount = context.constants.evaluateIfQuick(evaluations);
  int64_t countPerRow = knownCount ? knownCount->front().as<int64_t>() : 0;
  bool hasFaults = place.faulted && place.faulted != noFault;
  const std::vector<Log> logs = place.logs;
  for (const Log &log : logs)
    yielded.append({log.count, log.kept, log.entries});
  if (!knownCount)
    yielded.push_back(evaluations);
  if (hasFaults)
    yielded.push_back(place.faulted);
  evo::YieldOp::create(builder, location, yielded);
  checkSizes(context, span, *body, rows);
  SmallVector<Type> types;
  for (Value value : yielded) {
    Shape shape = joinShapes({rows}, shapeOf(value));
    checkShape(context, span, shape);
    types.push_back(RankedTensorType::get(shape, elementTypeOf(value)));
  }
  Operation *map = evo::rebuild(op, operands, types);
  op->erase();

  builder.setInsertionPointAfter(map);
  place = outside;
  auto stacked = map->result_begin();
  replaceTensors(result, [&](Value) -> Value { return *stacked++; });
  for (const Log &log : logs)
    place.logs.push_back(unlessFaulted(
        context, span, joinRows(context, span, {log.number, *stacked++, *stacked++, *stacked++}),
        place.faulted));
  if (!knownCount)
    context.addEvaluations(span, graph.reduce(evo::Reduction::Sum, *stacked++, 0));
  else if (countPerRow > 0)
    context.addEvaluations(
        span, graph.number(builder.getI64Type(), static_cast<double>(countPerRow) * rows));
  if (hasFaults)
    context.addFault(span, *stacked);
  return result;
}

Object buildComposite(Context &context, Span span, std::string_view name, ArrayRef<Object> inputs,
                      function_ref<Object(ArrayRef<Object>)> function) {
  OpBuilder &builder = context.builder;
  auto op = evo::CompositeOp::create(builder, context.locate(span), TypeRange(), StringRef(name),
                                     ValueRange());
  Block *body = builder.createBlock(&op.getBody());
  SmallVector<Value> operands;
  std::vector<Object> arguments(inputs.begin(), inputs.end());
  for (Object &argument : arguments)
    replaceTensors(argument, [&](Value tensor) {
      operands.push_back(tensor);
      return body->addArgument(tensor.getType(), op.getLoc());
    });
  llvm::SaveAndRestore inside(context.place.faulted, Value());
  Object result = toRunTime(context, function(arguments));
  const SmallVector<Value> yielded = tensorsOf(result);
  evo::YieldOp::create(builder, op.getLoc(), yielded);
  Operation *composite = evo::rebuild(op, operands, ValueRange(yielded).getTypes());
  op.erase();
  builder.setInsertionPointAfter(composite);
  replaceTensors(result, [next = composite->result_begin()](Value) mutable { return *next++; });
  return result;
}

} // namespace evoc::frontend
