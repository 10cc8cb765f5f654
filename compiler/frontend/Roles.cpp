// Makes the call of a role a node of the evolution graph, and holds it to the role's contract.
#include "compiler/frontend/Evaluate.h"
#include "compiler/frontend/Populations.h"
#include "compiler/frontend/Regions.h"

using namespace mlir;

namespace evoc::frontend {
namespace {

class RoleCall {
public:
  RoleCall(Context &context, Span span, const FunctionDef &function,
           std::vector<std::optional<Object>> arguments, RunBody runBody)
      : context(context), span(span), function(function), arguments(std::move(arguments)),
        runBody(runBody) {}

  template <class Op> Object callOperator() {
    OpBuilder &builder = context.builder;
    std::optional<Object> parents;
    if (function.role != Role::Selection)
      parents = arguments.front() = toRunTime(context, *arguments.front());
    auto op = Op::create(builder, context.locate(span), TypeRange(),
                         StringRef(function.name.text()), ValueRange());
    Block *body = builder.createBlock(&op.getBody());
    SmallVector<Value> inputs;
    for (std::optional<Object> &argument : arguments) {
      if (!argument || (!argument->as<Value>() && !argument->as<Record>()))
        continue;
      // A constant is used directly, so that it is still known to be one inside.
      replaceTensors(*argument, [&](Value tensor) -> Value {
        bool isKnown = context.constants.isConstant(tensor);
        if (isKnown && (!parents || &argument != &arguments.front()))
          return tensor;
        inputs.push_back(tensor);
        Value inside = body->addArgument(tensor.getType(), op.getLoc());
        return isKnown ? tensor : inside;
      });
    }
    Place before = context.place;
    Object result = holdToContract(parents, resultOfBody());
    if (context.place.evaluations != before.evaluations ||
        context.place.faulted != before.faulted || context.place.logs.size() != before.logs.size())
      return dissolve(op, inputs, result);
    SmallVector<Value> yielded = tensorsOf(result);
    evo::YieldOp::create(builder, op.getLoc(), yielded);
    Operation *role = evo::rebuild(op, inputs, ValueRange(yielded).getTypes());
    op.erase();
    builder.setInsertionPointAfter(role);
    auto next = role->result_begin();
    replaceTensors(result, [&](Value) -> Value { return *next++; });
    return result;
  }

  Object callObjective(const std::optional<Object> &active) {
    const Parameter &individual = function.parameters.front();
    Object &first = *arguments.front();
    const Shape leading = findPopulationShape(context, function, first);
    Object population = toRunTime(context, first);
    int64_t rows = elementCount(leading);
    checkShape(context, span, {rows});
    evo::GraphBuilder graph = context.at(span);
    Type count = context.builder.getI64Type();
    Value mask;
    if (active)
      mask = graph.reshape(
          spreadOver(context, *active,
                     toTensorOf(context, *active, context.builder.getI1Type(), "'active'"),
                     leading),
          {rows});

    auto scoreRow = [&](Value row, ArrayRef<Object> inputs) {
      first.content = inputs.front().content;
      context.place.levels.back().parameter = individual.name.text();
      context.place.levels.back().individual = first;
      if (!mask)
        return resultOfBody();
      Value isActive = graph.gather(mask, row);
      Loop branch(context, span, Loop::Kind::Branch);
      Object score = resultOfBody();
      SmallVector<Value> kept = branch.close(isActive, tensorsOf(score));
      replaceTensors(score, [next = kept.begin()](Value) mutable { return *next++; });
      return score;
    };
    const Value *matrix = population.as<Value>();
    const int64_t matrixRows =
        matrix && leading.empty() && rankOf(*matrix) == 2 ? shapeOf(*matrix)[0] : 0;
    replaceTensors(population, [&](Value each) {
      return graph.reshape(each, joinShapes({rows}, shapeOf(each).drop_front(leading.size())));
    });
    Object scores = buildMap(context, span, rows, population, scoreRow, function.name.text());
    context.addEvaluations(span,
                           mask ? graph.reduce(evo::Reduction::Sum, graph.convert(mask, count), 0)
                                : graph.number(count, rows));
    replaceTensors(scores, [&](Value each) {
      return graph.reshape(each, joinShapes(leading, shapeOf(each).drop_front()));
    });

    const auto *only = scores.as<Value>();
    if (matrixRows > 1 && only && shapeOf(*only) == ArrayRef(matrixRows))
      context.warn(individual.annotation->span,
                   fmt::format("'{}' takes the whole population as one individual, so a call "
                               "counts as one evaluation",
                               function.name.text()),
                   "write an objective for one row, as x: [d]");
    return scores;
  }

private:
  Object resultOfBody() {
    Object returned = runBody(arguments);
    if (returned.isNone())
      context.fail(function.name, fmt::format("'{}' returns nothing", function.name.text()),
                   "end its body with 'return'");
    return toRunTime(context, returned);
  }

  /// An operator that evaluates, prints or may end a loop gives more than its result.
  Object dissolve(Operation *op, ValueRange inputs, Object result) {
    Block &body = op->getRegion(0).front(), *enclosing = op->getBlock();
    replaceTensors(result, [&](Value tensor) {
      auto argument = dyn_cast<BlockArgument>(tensor);
      return argument && argument.getOwner() == &body ? inputs[argument.getArgNumber()] : tensor;
    });
    for (auto [argument, input] : llvm::zip(body.getArguments(), inputs))
      argument.replaceAllUsesWith(input);
    enclosing->getOperations().splice(op->getIterator(), body.getOperations());
    op->erase();
    context.builder.setInsertionPointToEnd(enclosing);
    return result;
  }

  Object holdToContract(const std::optional<Object> &parents, Object result) {
    auto fail = [&](std::string_view rule, const Object &found) {
      context.fail(span,
                   fmt::format("{}, but '{}' gives {}", rule, function.name.text(),
                               describe(context, found)),
                   parents &&
                           llvm::any_of(tensorsOf(*parents),
                                        [](Value each) { return isStorage(elementTypeOf(each)); })
                       ? "arithmetic on a storage type is in real, so pass real(X)"
                       : "");
    };
    if (!parents) {
      if (!result.as<Value>() || !elementTypeOf(*result.as<Value>()).isInteger(32))
        fail("a selection must give row indices", result);
      return result;
    }
    result.span = span;
    return combineFields(
        context, {*parents, result}, [&](ArrayRef<Object> sides, const std::string &field) {
          auto type = cast<RankedTensorType>(sides[0].as<Value>()->getType());
          Value child = *sides[1].as<Value>();
          Shape expected(type.getShape());
          bool hasRows =
              expected.size() > 1 || (!expected.empty() && tensorsOf(*parents).size() > 1);
          if (function.role == Role::Crossover && hasRows && rankOf(child) > 0)
            expected[0] = shapeOf(child)[0];
          if (child.getType() != type.clone(expected))
            fail(fmt::format("a {} must keep the {} of its first argument{}, {}",
                             function.keyword.text(),
                             function.role == Role::Mutation ? "type" : "genomes",
                             field.empty() ? "" : fmt::format("'s field '{}'", field.substr(1)),
                             formatType(context, type)),
                 sides[1]);
          return child;
        });
  }

  Context &context;
  Span span;
  const FunctionDef &function;
  std::vector<std::optional<Object>> arguments;
  RunBody runBody;
};

} // namespace

Object callRole(Context &context, Span span, const FunctionDef &function,
                std::vector<std::optional<Object>> arguments, const std::optional<Object> &active,
                RunBody runBody) {
  if (function.role != Role::Selection && (arguments.empty() || !arguments.front()))
    context.fail(span, fmt::format("the {} '{}' needs individuals as its first argument",
                                   function.keyword.text(), function.name.text()));
  RoleCall role(context, span, function, std::move(arguments), runBody);
  switch (function.role) {
  case Role::Mutation:
    return role.callOperator<evo::MutateOp>();
  case Role::Crossover:
    return role.callOperator<evo::CrossoverOp>();
  case Role::Selection:
    return role.callOperator<evo::SelectOp>();
  default:
    return role.callObjective(active);
  }
}

} // namespace evoc::frontend
