// Takes each evo.extern out of the maps round it, so that it is called with all their rows at once.
// A map is cut in two at the call. A loop round the call goes on until its last row is done, with
// the finished rows masked. Guarantees that a masked row checks nothing and calls nothing.
//
// The batches are part of what a program means, so this runs before the interpreter sees it.
#include "compiler/transforms/Passes.h"
#include "dialects/evo/GraphBuilder.h"
#include "dialects/evo/Origin.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/IR/IRMapping.h>

using namespace mlir;
using evoc::evo::Fn;

namespace evoc::transforms {

#define GEN_PASS_DEF_LIFTEXTERNSPASS
#include <compiler/transforms/Passes.h.inc>

namespace {

class Lifter {
public:
  explicit Lifter(evo::MapOp map)
      : map(map), builder(map), location(evo::withoutVariableName(map.getLoc())),
        graph(builder, location), rows(map.getRows()) {}

  void run() {
    Block &body = map.getBody().front();
    stacked[body.getArgument(0)] = graph.iota({rows}, 0);
    noteStacked(body.getArguments().drop_front(), map.getInputs());
    lift(body, /*active=*/Value());
    for (auto [result, yielded] : llvm::zip(map.getResults(), body.getTerminator()->getOperands()))
      result.replaceAllUsesWith(stack(yielded));
    map.erase();
  }

private:
  bool isPerRow(Value value) { return map->isAncestor(value.getParentBlock()->getParentOp()); }

  RankedTensorType stackedTypeOf(Value value) const {
    return RankedTensorType::get(joinShapes({rows}, shapeOf(value)), elementTypeOf(value));
  }

  /// The value of each row, as [rows, ...].
  Value stack(Value value) {
    return isPerRow(value) ? stacked.at(value)
                           : graph.broadcast(value, stackedTypeOf(value).getShape());
  }

  /// A bool for each row, as one for each element.
  Value spread(Value flags, ArrayRef<int64_t> shape) {
    evo::ViewMap view{Shape(shape)};
    view.read(0);
    return graph.view(flags, view);
  }

  /// `active` is a bool for each row, or null if all are.
  void lift(Block &block, Value active) {
    llvm::SetVector<Operation *> stretch;
    for (Operation &op : llvm::make_early_inc_range(block.without_terminator())) {
      if (op.getNumRegions() == 0 && isPure(&op) &&
          llvm::none_of(op.getOperands(), [&](Value each) { return isPerRow(each); })) {
        op.moveBefore(builder.getInsertionBlock(), builder.getInsertionPoint());
      } else if (!evo::holds<evo::ExternOp>(&op)) {
        stretch.insert(&op);
      } else {
        addMap(std::exchange(stretch, {}), active);
        llvm::TypeSwitch<Operation *>(&op).Case<evo::ExternOp, evo::WhileOp, evo::IfOp>(
            [&](auto each) { lift(each, active); });
      }
    }
    addMap(stretch, active);
  }

  void lift(evo::ExternOp call, Value active) {
    const int64_t own = call.getRows();
    Value mask = active ? spread(active, {rows, own}) : Value();
    if (call.getActive())
      mask = mask ? graph.apply(Fn::And, {mask, stack(call.getActive())}) : stack(call.getActive());
    if (mask)
      mask = graph.reshape(mask, {rows * own});
    Value source = stack(call.getSource());
    stacked[call] = evo::ExternOp::create(
        builder, evo::withVariableName(call.getLoc(), evo::variableNameOf(map.getLoc())),
        stackedTypeOf(call), call.getName(), call.getNumber(), rows * own, source, mask);
  }

  SmallVector<Value> stackAll(ValueRange values) {
    return llvm::map_to_vector(values, [&](Value each) { return stack(each); });
  }

  void noteStacked(ValueRange values, ValueRange all) {
    for (auto [value, rowsOfValue] : llvm::zip_equal(values, all))
      stacked[value] = rowsOfValue;
  }

  /// Gives the builder a body in `whole`, and returns its arguments.
  ValueRange enter(Operation *whole) {
    return builder
        .createBlock(&whole->getRegion(0), {}, whole->getResultTypes(),
                     SmallVector(whole->getNumResults(), location))
        ->getArguments();
  }

  /// One pass of the `running` rows. Returns what all rows carry on.
  SmallVector<Value> liftPass(Operation *loop, ValueRange before, Value running) {
    noteStacked(bodyOf(loop).getArguments(), before);
    lift(bodyOf(loop), running);
    SmallVector<Value> next;
    for (auto [value, old] : llvm::zip(bodyOf(loop).getTerminator()->getOperands(), before))
      next.push_back(graph.apply(Fn::Where, {spread(running, shapeOf(old)), stack(value), old}));
    return next;
  }

  Value within(Value active, Value flags) {
    return active ? graph.apply(Fn::And, {flags, active}) : flags;
  }

  void lift(evo::IfOp branch, Value active) {
    const Value taken = within(active, stack(branch.getCondition()));
    const SmallVector<Value> carried = stackAll(branch.getInitial());
    auto whole = evo::IfOp::create(builder, branch.getLoc(), ValueRange(carried).getTypes(),
                                   graph.any(taken), carried);
    evo::YieldOp::create(builder, location, liftPass(branch, enter(whole), taken));
    builder.setInsertionPointAfter(whole);
    noteStacked(branch.getResults(), whole.getResults());
  }

  void lift(evo::WhileOp loop, Value active) {
    SmallVector<Value> carried = stackAll(loop.getInitial());
    carried.front() = within(active, carried.front());
    carried.insert(carried.begin(), graph.any(carried.front()));
    auto whole = evo::WhileOp::create(builder, loop.getLoc(), ValueRange(carried).getTypes(),
                                      carried, /*most_trips=*/0);
    const ValueRange before = enter(whole).drop_front();
    SmallVector<Value> next = liftPass(loop, before, before.front());
    next.insert(next.begin(), graph.any(next.front()));
    evo::YieldOp::create(builder, location, next);
    builder.setInsertionPointAfter(whole);
    noteStacked(loop.getResults(), whole.getResults().drop_front());
  }

  /// Runs ops that hold no call in a map of their own.
  void addMap(const llvm::SetVector<Operation *> &ops, Value active) {
    if (ops.empty())
      return;
    auto isInside = [&](Operation *op) {
      return ops.contains(ops.front()->getBlock()->findAncestorOpInBlock(*op));
    };
    llvm::SetVector<Value> inputs;
    SmallVector<Value> outputs;
    bool mustSkip = false;
    for (Operation *op : ops) {
      op->walk([&](Operation *inner) {
        for (Value operand : inner->getOperands())
          if (stacked.contains(operand))
            inputs.insert(operand);
      });
      for (Value result : op->getResults())
        if (!llvm::all_of(result.getUsers(), isInside))
          outputs.push_back(result);
      mustSkip |= active && evo::holds<evo::CheckOp, evo::CarryingOp>(op);
    }

    auto part = evo::MapOp::create(
        builder, map.getLoc(),
        llvm::map_to_vector(outputs, [&](Value each) -> Type { return stackedTypeOf(each); }), rows,
        llvm::map_to_vector(inputs, [&](Value each) { return stacked.at(each); }));
    Block *body = builder.createBlock(&part.getBody());
    Value row = body->addArgument(map.getBody().getArgument(0).getType(), location);
    IRMapping copies;
    for (Value input : inputs)
      copies.map(input, body->addArgument(input.getType(), location));
    auto copyOps = [&] {
      for (Operation *op : ops)
        builder.clone(*op, copies);
      return llvm::map_to_vector(outputs, [&](Value each) { return copies.lookup(each); });
    };
    evo::YieldOp::create(builder, location,
                         mustSkip ? addBranch(graph.gather(active, row), outputs, copyOps)
                                  : copyOps());
    builder.setInsertionPointAfter(part);
    noteStacked(outputs, part.getResults());
  }

  /// Gives zeros, of the types of `like`, where it is not taken.
  SmallVector<Value> addBranch(Value isTaken, ArrayRef<Value> like,
                               function_ref<SmallVector<Value>()> addBody) {
    SmallVector<Value> initial;
    for (Value each : like)
      initial.push_back(graph.broadcast(graph.number(elementTypeOf(each), 0), shapeOf(each)));
    auto branch =
        evo::IfOp::create(builder, location, ValueRange(initial).getTypes(), isTaken, initial);
    enter(branch);
    evo::YieldOp::create(builder, location, addBody());
    builder.setInsertionPointAfter(branch);
    return branch.getResults();
  }

  evo::MapOp map;
  OpBuilder builder;
  Location location;
  evo::GraphBuilder graph;
  int64_t rows;
  /// For each value of the body that a later part needs: that value for all the rows.
  DenseMap<Value, Value> stacked;
};

} // namespace

EVOC_PASS(LiftExternsPass) {
  evo::ProgramOp program = getOperation();
  if (!evo::holds<evo::ExternOp>(program))
    return;
  inlineRoles(program);
  program.walk([](evo::ForOp loop) {
    if (evo::isInsideMap(loop) && evo::holds<evo::ExternOp>(loop))
      rewriteAsWhile(loop);
  });
  SmallVector<evo::MapOp> innermostFirst;
  program.walk([&](evo::MapOp map) {
    if (evo::holds<evo::ExternOp>(map))
      innermostFirst.push_back(map);
  });
  for (evo::MapOp map : innermostFirst)
    Lifter(map).run();
}

} // namespace evoc::transforms
