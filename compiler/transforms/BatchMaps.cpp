// Rewrites each evo.map, written for one row, as primitives on all the rows. A map that holds a
// loop, a branch, a composite, a sort or, as a rule, a scatter stays, and gathers its rows instead
// of taking inputs. Needs the roles inlined. Guarantees that in a rewritten map, a value that does
// not depend on the row is computed once, and gets no axis for the rows.
#include "compiler/costs/Prices.h"
#include "compiler/transforms/Passes.h"
#include "dialects/evo/GraphBuilder.h"
#include "dialects/evo/Origin.h"

#include <llvm/ADT/TypeSwitch.h>

using namespace mlir;

namespace evoc::transforms {

#define GEN_PASS_DEF_BATCHMAPSPASS
#include <compiler/transforms/Passes.h.inc>

namespace {

class Batcher {
public:
  explicit Batcher(evo::MapOp map) : map(map), builder(map), rows(map.getRows()) {}

  void run() {
    Block &body = map.getBody().front();
    evo::GraphBuilder outer(builder, evo::withoutVariableName(map.getLoc()));
    batched[body.getArgument(0)] = outer.iota({rows}, 0);
    for (auto [row, input] : llvm::zip(body.getArguments().drop_front(), map.getInputs()))
      batched[row] = input;
    for (Operation &op : llvm::make_early_inc_range(body.without_terminator())) {
      if (llvm::none_of(op.getOperands(), [&](Value each) { return batched.contains(each); })) {
        op.moveBefore(map);
      } else if (auto check = dyn_cast<evo::CheckOp>(op)) {
        builder.clone(op)->setOperand(0, batched[check.getCondition()]);
      } else {
        Value result = batch(&op);
        if (Operation *made = result.getDefiningOp())
          made->setLoc(evo::withVariableName(made->getLoc(), evo::variableNameOf(op.getLoc())));
        batched[op.getResult(0)] = result;
      }
    }

    for (auto [result, yielded] :
         llvm::zip(map.getResults(), body.getTerminator()->getOperands())) {
      Value whole = withRows(outer, yielded, shapeOf(yielded));
      if (Operation *last = whole.getDefiningOp())
        last->setLoc(evo::withVariableName(last->getLoc(), evo::variableNameOf(map.getLoc())));
      result.replaceAllUsesWith(whole);
    }
    map.erase();
  }

private:
  /// The value for each row, as [rows, shape...]. Its own shape is the end of that one.
  Value withRows(evo::GraphBuilder &graph, Value value, ArrayRef<int64_t> shape) {
    Shape whole = joinShapes({rows}, shape);
    Value perRow = batched.lookup(value);
    if (!perRow)
      return graph.broadcast(value, whole);
    evo::ViewMap view{whole};
    view.read(0);
    for (size_t axis = whole.size() - rankOf(value); axis < whole.size(); ++axis)
      view.read(axis);
    return graph.view(perRow, view);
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
          return apply.getFn() == evo::Fn::Convert ? graph.convert(inputs[0], elementTypeOf(apply))
                                                   : graph.apply(apply.getFn(), inputs);
        })
        .Case([&](evo::RandomOp random) {
          return graph.random(random.getDistribution(), elementTypeOf(random),
                              batched[random.getKey()], random.getGeneration(), random.getSite(),
                              shape.drop_front(rankOf(random.getKey())));
        })
        .Case([&](evo::ReduceOp reduce) {
          return graph.reduce(reduce.getKind(), batched[reduce.getSource()], reduce.getAxis() + 1);
        })
        .Case([&](evo::ScanOp scan) { return graph.scan(batched[scan.getSource()]); })
        .Case([&](evo::DotOp dot) {
          auto operand = [&](Value matrices) {
            Shape own = joinShapes(shape.drop_back(2), shapeOf(matrices).take_back(2));
            return batched.contains(matrices) ? withRows(graph, matrices, own) : matrices;
          };
          Value left = operand(dot.getLeft());
          return graph.dot(left, operand(dot.getRight()));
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
        })
        .Case([&](evo::ScatterOp scatter) {
          SmallVector<Value> indices = allWithRows(scatter.getIndices());
          indices.insert(indices.begin(), graph.iota(shapeOf(indices.front()), 0));
          Value mask = scatter.isUnmasked() ? scatter.getMask()
                                            : withRows(graph, scatter.getMask(),
                                                       shapeOf(scatter.getIndices().front()));
          SmallVector<Value> values = allWithRows({scatter.getBase(), scatter.getUpdates()});
          Value result = graph.scatter(scatter.getKind(), values[0], indices, values[1], mask);
          result.getDefiningOp<evo::ScatterOp>().setUnique(scatter.getUnique());
          return result;
        });
  }

  evo::MapOp map;
  OpBuilder builder;
  int64_t rows;
  /// For each value of the body that depends on the row: that value for all the rows.
  DenseMap<Value, Value> batched;
};

} // namespace

static void gatherRows(evo::MapOp map) {
  Block &body = map.getBody().front();
  OpBuilder builder = OpBuilder::atBlockBegin(&body);
  evo::GraphBuilder graph(builder, evo::withoutVariableName(map.getLoc()));
  for (auto [row, input] : llvm::zip(body.getArguments().drop_front(), map.getInputs()))
    row.replaceAllUsesWith(graph.gather(input, body.getArgument(0)));
  body.eraseArguments(1, map.getNumOperands());
  map.getInputsMutable().clear();
}

/// Whether its rows are too few to occupy a GPU, where one thread would make each row's updates.
static bool hasFewLargeScatters(evo::MapOp map) {
  return map.getRows() <= costs::mostRowsOfSharedScatter && !evo::isInsideMap(map) &&
         llvm::any_of(bodyOf(map).getOps<evo::ScatterOp>(), [&](evo::ScatterOp scatter) {
           return !scatter.getUnique() &&
                  elementCount(shapeOf(scatter.getIndices().front())) >=
                      std::max<int64_t>(costs::sharedScatterUpdates,
                                        costs::sharedUpdatesPerRow * map.getRows());
         });
}

EVOC_PASS(BatchMapsPass) {
  // The walk meets inner maps first.
  getOperation().walk([&](evo::MapOp map) {
    const bool keepsScatters =
        evo::holds<evo::ScatterOp>(map) &&
        !(sharesScatters && hasFewLargeScatters(map) && bodyOf(map).getOps<evo::MapOp>().empty());
    if (keepsScatters || evo::holds<evo::CarryingOp, evo::CompositeOp, evo::SortOp>(map))
      gatherRows(map);
    else
      Batcher(map).run();
  });
}

} // namespace evoc::transforms
