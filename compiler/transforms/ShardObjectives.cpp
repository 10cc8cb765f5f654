// Passes the results of each outermost objective through an exchange, so that a rank need only
// compute its own rows. Needs the roles still there. Guarantees the same bits: the results travel
// side by side in a float type that holds them all exactly, and an objective with none is left
// alone.
#include "compiler/transforms/Passes.h"
#include "dialects/evo/GraphBuilder.h"

using namespace mlir;
using evoc::evo::Fn;

namespace evoc::transforms {

#define GEN_PASS_DEF_SHARDOBJECTIVESPASS
#include <compiler/transforms/Passes.h.inc>

static void shard(evo::EvaluateOp objective) {
  const int64_t rows = shapeOf(objective.getInputs()[0])[0];
  const auto used = llvm::filter_to_vector(objective.getResults(),
                                           [](Value result) { return !result.use_empty(); });
  auto anyIs = [&](auto test) {
    return llvm::any_of(used, [&](Value result) { return test(elementTypeOf(result)); });
  };
  if (rows < 2 || used.empty() || anyIs([](Type type) { return type.isInteger(64); }))
    return;
  OpBuilder builder(objective.getContext());
  builder.setInsertionPointAfter(objective);
  evo::GraphBuilder graph(builder, objective.getLoc());
  const Type carrier = anyIs([](Type type) { return type.isF64() || type.isInteger(32); })
                           ? builder.getF64Type()
                           : builder.getF32Type();
  SmallVector<SmallVector<OpOperand *>> uses;
  SmallVector<Value> columns;
  for (Value result : used) {
    uses.push_back(llvm::to_vector(llvm::make_pointer_range(result.getUses())));
    columns.push_back(graph.reshape(graph.convert(result, carrier),
                                    {rows, elementCount(shapeOf(result)) / rows}));
  }
  Value packed = graph.concat(columns, 1);
  Value all =
      evo::ExternOp::create(builder, objective.getLoc(), packed.getType(), objective.getName(),
                            /*number=*/0, rows, packed, /*active=*/Value(),
                            /*exchanges=*/true);
  int64_t first = 0;
  for (auto [result, own, ownUses] : llvm::zip(used, columns, uses)) {
    Value back = graph.reshape(graph.slice(all, 1, first, shapeOf(own)[1]), shapeOf(result));
    first += shapeOf(own)[1];
    back = elementTypeOf(result).isInteger(1)
               ? graph.apply(Fn::NotEqual, {back, graph.number(carrier, 0)})
               : graph.convert(back, elementTypeOf(result));
    for (OpOperand *use : ownUses)
      use->set(back);
  }
}

EVOC_PASS(ShardObjectivesPass) {
  evo::ProgramOp program = getOperation();
  eraseDeadOps(program);
  program.walk([](evo::EvaluateOp objective) {
    if (!evo::isInsideMap(objective))
      shard(objective);
  });
}

} // namespace evoc::transforms
