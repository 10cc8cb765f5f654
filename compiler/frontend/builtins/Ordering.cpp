// Built-ins that put a vector in order. ops/core/order.evo has the rest, and the sorts of one row.
#include "compiler/frontend/Builtins.h"
#include "compiler/frontend/Evaluate.h"
#include "compiler/frontend/Records.h"

using namespace mlir;
using evoc::evo::Fn;

namespace evoc::frontend {

/// Integers that ascend from the best score to the worst.
static Value toKeys(evo::GraphBuilder graph, Value scores, bool largest) {
  Type element = elementTypeOf(scores);
  if (isFloat(element))
    return graph.apply(Fn::OrderKey, largest ? graph.apply(Fn::Neg, scores) : scores);
  return largest ? graph.apply(Fn::Sub, {graph.number(element, -1), scores}) : scores;
}

static Value toScores(Context &context, const Object &object) {
  Value scores = toCommonType(context, object, Need::Number).front();
  if (rankOf(scores) != 1)
    context.fail(
        object.span,
        fmt::format("the scores must be a vector, but this is {}", describe(context, {scores})),
        rankOf(scores) > 1 ? "argsort works along any axis" : "");
  return scores;
}

static Value best(Context &context, Span span, Value scores, int64_t k, bool largest) {
  evo::GraphBuilder graph = context.at(span);
  if (!context.place.isInRow && elementTypeOf(scores).getIntOrFloatBitWidth() == 32)
    return graph.topk(scores, k, largest);
  Object keys{toKeys(graph, scores, largest), span};
  if (context.place.isInRow)
    return callLibrary(context, span, "_order_row", {keys, Object{graph.intConstant(k), span}});
  return graph.topk(*keys.as<Value>(), k, /*largest=*/false);
}

static Object topk(Context &context, Span span, ArrayRef<Object> arguments) {
  Value scores = toScores(context, arguments[0]);
  int64_t k = toConstantInt(context, arguments[1], "k"), count = shapeOf(scores)[0];
  if (k < 1 || k > count)
    context.fail(arguments[1].span,
                 fmt::format("cannot take the best {} of {} scores: k must be from 1 to {}", k,
                             count, count));
  return {best(context, span, scores, k,
               !arguments[2].isNone() && toConstantBool(context, arguments[2], "largest"))};
}

/// The last key first: each sort is stable, and so keeps the order of those before it.
static Object sortBy(Context &context, Span span, ArrayRef<Object> arguments) {
  ArrayRef<Object> keys = arguments[0].as<List>()->items;
  if (keys.empty())
    context.fail(span, "'sort_by' needs at least one key");
  evo::GraphBuilder graph = context.at(span);
  Value order;
  for (const Object &key : llvm::reverse(keys)) {
    Value scores = toScores(context, key);
    int64_t count = shapeOf(scores)[0];
    if (order && shapeOf(order)[0] != count)
      context.fail(
          key.span, "the keys must have one length", {},
          {{key.span, formatShape({count})}, {keys.back().span, formatShape(shapeOf(order))}});
    Value own =
        best(context, span, order ? graph.gather(scores, order) : scores, count, /*largest=*/false);
    order = order ? graph.gather(order, own) : own;
  }
  return {order};
}

/// For pareto_rank: of int keys with a row for each objective.
static Object fronts(Context &context, Span span, ArrayRef<Object> arguments) {
  evo::GraphBuilder graph = context.at(span);
  Value keys = toTensor(context, arguments[0]);
  List rows;
  for (int64_t row = 0; row < shapeOf(keys)[0]; ++row)
    rows.items.push_back({graph.reshape(graph.slice(keys, 0, row, 1), shapeOf(keys)[1]), span});
  Value order = *sortBy(context, span, Object{rows, span}).as<Value>();
  return {evo::FrontsOp::create(context.builder, context.locate(span), order.getType(), keys, order,
                                toConstantInt(context, arguments[1], "'enough'"))
              .getResult()};
}

void addOrderingBuiltins(std::vector<Builtin> &table) {
  table.push_back({"topk", {"scores", "k", "largest?"}, topk});
  table.push_back({"_is_in_row", {}, [](Context &context, Span span, ArrayRef<Object>) {
                     return Object{context.at(span).boolConstant(context.place.isInRow)};
                   }});
  table.push_back({"_is_constant", {"x"}, [](Context &context, Span span, ArrayRef<Object> x) {
                     return Object{context.at(span).boolConstant(isConstant(context, x[0]))};
                   }});
  table.push_back({"_sort", {"x"}, [](Context &context, Span span, ArrayRef<Object> x) {
                     return Object{context.at(span).sort(toTensor(context, x[0]))};
                   }});
  table.push_back({"_fronts", {"keys", "enough"}, fronts});
  table.push_back({"sort_by", {"keys..."}, sortBy});
  table.push_back(
      {"_order_key", {"x"}, [](Context &context, Span span, ArrayRef<Object> arguments) {
         return Object{toKeys(context.at(span),
                              toCommonType(context, arguments, Need::Number).front(),
                              /*largest=*/false)};
       }});
}

} // namespace evoc::frontend
