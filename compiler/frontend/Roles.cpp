// Makes the call of a role a node of the evolution graph, and holds it to the role's contract.
#include "compiler/frontend/Evaluate.h"

#include <llvm/Support/SaveAndRestore.h>

using namespace mlir;

namespace evoc::frontend {
namespace {

class RoleCall {
public:
  RoleCall(Context &context, Span span, const FunctionDef &function,
           std::vector<std::optional<Object>> arguments, RunBody runBody)
      : context(context), span(span), function(function), arguments(std::move(arguments)),
        runBody(runBody) {}

  template <class Op> Value callOperator() {
    if (function.role != Role::Selection)
      arguments.front()->content = toTensor(context, *arguments.front());
    SmallVector<Value> inputs;
    Op op = open<Op>();
    Block &body = op.getBody().front();
    for (auto [index, argument] : llvm::enumerate(arguments)) {
      const Value *tensor = argument ? argument->template as<Value>() : nullptr;
      if (!tensor)
        continue;
      // A constant is used directly, so that it is still known to be one inside.
      bool isConstant = context.constants.isConstant(*tensor);
      if (isConstant && index > 0)
        continue;
      inputs.push_back(*tensor);
      Value inside = body.addArgument(tensor->getType(), op.getLoc());
      if (!isConstant)
        argument->content = inside;
    }
    op->setOperands(inputs);
    Value result = fill(body);
    checkContract(inputs.empty() ? Type() : inputs.front().getType(), result);
    op.getResult().setType(cast<RankedTensorType>(result.getType()));
    return op;
  }

  Value callObjective() {
    const std::optional<Annotation> &annotation = function.parameters.front().annotation;
    if (!annotation || !annotation->shape)
      context.fail(function.parameters.front().name,
                   "an objective's first parameter must give the shape of one individual",
                   fmt::format("write {}: [d]", function.parameters.front().name.text()));
    Object &first = *arguments.front();
    Value given = toTensor(context, first);
    size_t genomeRank = std::min(annotation->shape->size(), shapeOf(given).size());
    ArrayRef<int64_t> leading = shapeOf(given).drop_back(genomeRank);
    ArrayRef<int64_t> genome = shapeOf(given).take_back(genomeRank);
    int64_t rows = elementCount(leading);
    Value population = context.at(span).reshape(given, joinShapes({rows}, genome));

    auto op = open<evo::EvaluateOp>();
    op->setOperands(population);
    Block &body = op.getBody().front();
    first.content =
        body.addArgument(RankedTensorType::get(genome, elementTypeOf(given)), op.getLoc());
    body.addArgument(RankedTensorType::get({}, context.builder.getI32Type()), op.getLoc());

    Phase &phase = context.phase;
    if (phase.evaluations)
      *phase.evaluations += rows;
    DrawScope draws{phase.draws, &body};
    llvm::SaveAndRestore inside(phase,
                                {phase.generation, phase.draws ? &draws : nullptr, nullptr, true});
    Value score = fill(body);
    // Batching gives every tensor inside a further axis.
    ArrayRef<int64_t> largest;
    body.walk([&](Operation *inner) {
      for (Value result : inner->getResults())
        if (elementCount(shapeOf(result)) > elementCount(largest))
          largest = shapeOf(result);
    });
    checkShape(context, span, joinShapes({rows}, largest));
    op.getResult().setType(
        RankedTensorType::get(joinShapes({rows}, shapeOf(score)), elementTypeOf(score)));
    return context.at(span).reshape(op, joinShapes(leading, shapeOf(score)));
  }

private:
  /// The op with an empty body. Its inputs and its type are set once they are known.
  template <class Op> Op open() {
    Type unknown = RankedTensorType::get({}, context.builder.getF32Type());
    auto op = Op::create(context.builder, context.locate(span), unknown,
                         StringRef(function.name.text()), ValueRange());
    op.getBody().emplaceBlock();
    return op;
  }

  Value fill(Block &body) {
    OpBuilder::InsertionGuard restore(context.builder);
    context.builder.setInsertionPointToEnd(&body);
    Object returned = runBody(arguments);
    if (returned.isNone())
      context.fail(function.name, fmt::format("'{}' returns nothing", function.name.text()),
                   "end its body with 'return'");
    Value result = toTensor(context, returned);
    evo::YieldOp::create(context.builder, context.locate(span), result);
    return result;
  }

  void checkContract(Type first, Value result) {
    auto fail = [&](std::string_view rule) {
      context.fail(span, fmt::format("{}, but '{}' gives {}", rule, function.name.text(),
                                     describe({result})));
    };
    if (function.role == Role::Selection) {
      if (!elementTypeOf(result).isInteger(32))
        fail("a selection must give row indices");
      return;
    }
    auto parents = cast<RankedTensorType>(first);
    if (function.role == Role::Mutation && result.getType() != parents)
      fail(fmt::format("a mutation must keep the type of its first argument, {}",
                       formatType(parents)));
    Shape expected(parents.getShape());
    if (expected.size() > 1 && rankOf(result) > 0)
      expected[0] = shapeOf(result)[0];
    if (result.getType() != parents.clone(expected))
      fail(fmt::format("a crossover must keep the genomes of its first argument, {}",
                       formatType(parents)));
  }

  Context &context;
  Span span;
  const FunctionDef &function;
  std::vector<std::optional<Object>> arguments;
  RunBody runBody;
};

} // namespace

Object callRole(Context &context, Span span, const FunctionDef &function,
                std::vector<std::optional<Object>> arguments, RunBody runBody) {
  if (function.role != Role::Selection && (arguments.empty() || !arguments.front()))
    context.fail(span, fmt::format("the {} '{}' needs individuals as its first argument",
                                   function.keyword.text(), function.name.text()));
  RoleCall role(context, span, function, std::move(arguments), runBody);
  switch (function.role) {
  case Role::Mutation:
    return {role.callOperator<evo::MutateOp>()};
  case Role::Crossover:
    return {role.callOperator<evo::CrossoverOp>()};
  case Role::Selection:
    return {role.callOperator<evo::SelectOp>()};
  default:
    return {role.callObjective()};
  }
}

} // namespace evoc::frontend
