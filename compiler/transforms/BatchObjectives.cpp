// Rewrites each evo.evaluate, written for one row, as primitives on the whole population.
// Needs no other role inside it, and no topk that depends on the row. Guarantees that a value that
// does not depend on the row is computed once, and gets no axis for the rows.
#include "compiler/transforms/Passes.h"
#include "dialects/evo/GraphBuilder.h"
#include "dialects/evo/Origin.h"

#include <llvm/ADT/TypeSwitch.h>

using namespace mlir;

namespace evoc::transforms {
namespace {

class Batcher {
public:
  explicit Batcher(evo::EvaluateOp evaluate)
      : evaluate(evaluate), builder(evaluate), rows(shapeOf(evaluate).front()) {}

  void run() {
    Block &body = evaluate.getBody().front();
    evo::GraphBuilder outer(builder, evo::withoutVariableName(evaluate.getLoc()));
    batched[body.getArgument(0)] = evaluate.getInputs().front();
    batched[body.getArgument(1)] = outer.iota({rows}, 0);

    for (Operation &op : llvm::make_early_inc_range(body.without_terminator())) {
      if (llvm::none_of(op.getOperands(), [&](Value each) { return batched.contains(each); })) {
        op.moveBefore(evaluate);
      } else if (auto check = dyn_cast<evo::CheckOp>(op)) {
        builder.clone(op)->setOperand(0, batched[check.getCondition()]);
      } else {
        Value result = batch(&op);
        if (Operation *made = result.getDefiningOp())
          made->setLoc(evo::withVariableName(made->getLoc(), evo::variableNameOf(op.getLoc())));
        batched[op.getResult(0)] = result;
      }
    }

    Value yielded = body.getTerminator()->getOperand(0);
    Value scores = withRows(outer, yielded, shapeOf(yielded));
    StringRef name = evo::variableNameOf(evaluate.getLoc());
    if (Operation *last = scores.getDefiningOp())
      last->setLoc(evo::withVariableName(last->getLoc(), name.empty() ? evaluate.getName() : name));
    evaluate.replaceAllUsesWith(scores);
    evaluate.erase();
  }

private:
  /// The value for each row, as [rows, shape...]. It has that shape or is a scalar.
  Value withRows(evo::GraphBuilder &graph, Value value, ArrayRef<int64_t> shape) {
    Shape whole = joinShapes({rows}, shape);
    Value perRow = batched.lookup(value);
    if (!perRow)
      return graph.broadcast(value, whole);
    if (rankOf(value) > 0)
      return perRow;
    evo::ViewMap map{whole};
    map.read(0);
    return graph.view(perRow, map);
  }

  Value batch(Operation *op) {
    evo::GraphBuilder graph(builder, evo::withoutVariableName(op->getLoc()));
    ArrayRef<int64_t> shape = shapeOf(op->getResult(0));
    auto allWithRows = [&](ValueRange values) {
      return llvm::map_to_vector(values,
                                 [&](Value each) { return withRows(graph, each, shapeOf(each)); });
    };
    return llvm::TypeSwitch<Operation *, Value>(op)
        .Case([&](evo::ApplyOp apply) {
          SmallVector<Value> inputs;
          for (Value input : apply.getInputs()) {
            bool isSharedScalar = rankOf(input) == 0 && !batched.contains(input);
            inputs.push_back(isSharedScalar ? input : withRows(graph, input, shape));
          }
          return graph.apply(apply.getFn(), inputs);
        })
        .Case([&](evo::RandomOp random) {
          return graph.random(random.getDistribution(), batched[random.getKey()],
                              random.getGeneration(), random.getSite(),
                              shape.drop_front(rankOf(random.getKey())));
        })
        .Case([&](evo::ReduceOp reduce) {
          return graph.reduce(reduce.getKind(), batched[reduce.getSource()], reduce.getAxis() + 1);
        })
        .Case([&](evo::ViewOp view) {
          evo::ViewMap map{joinShapes({rows}, shape)};
          map.read(0);
          for (auto [axis, offset, stride] :
               llvm::zip(view.getAxes(), view.getOffsets(), view.getStrides()))
            map.read(axis < 0 ? axis : axis + 1, offset, stride);
          return graph.view(batched[view.getSource()], map);
        })
        .Case([&](evo::ReshapeOp reshape) {
          return graph.reshape(batched[reshape.getSource()], joinShapes({rows}, shape));
        })
        .Case([&](evo::ConcatOp concat) {
          return graph.concat(allWithRows(concat.getPieces()), concat.getAxis() + 1);
        })
        .Case([&](evo::GatherOp gather) {
          SmallVector<Value> indices = allWithRows(gather.getIndices());
          Value source = batched.lookup(gather.getSource());
          if (!source)
            return graph.gather(gather.getSource(), indices);
          indices.insert(indices.begin(), graph.iota(shapeOf(indices.front()), 0));
          return graph.gather(source, indices);
        });
  }

  evo::EvaluateOp evaluate;
  OpBuilder builder;
  int64_t rows;
  /// For each value of the body that depends on the row: that value for all the rows.
  DenseMap<Value, Value> batched;
};

} // namespace

void batchObjectives(evo::ProgramOp program) {
  // The walk meets inner objectives first.
  program.walk([](evo::EvaluateOp evaluate) { Batcher(evaluate).run(); });
}

} // namespace evoc::transforms
