// Stores a copy of a product's right operand if its rows are not contiguous, as in a transpose, and
// many rows of the left one will read it. Guarantees that the copy is made where the operand is,
// so that one of a matrix that never changes is made once.
#include "compiler/transforms/Passes.h"
#include "dialects/evo/GraphBuilder.h"

using namespace mlir;

namespace evoc::transforms {

void packOperands(evo::ProgramOp program) {
  constexpr int64_t leastReuse = 8;
  program.walk([](evo::DotOp dot) {
    auto view = dot.getRight().getDefiningOp<evo::ViewOp>();
    if (!view || view.getAxes().empty() || shapeOf(view).back() == 1)
      return;
    Value source = view.getSource();
    bool isContiguous = view.getAxes().back() == rankOf(view) - 1 && view.getStrides().back() == 1;
    int64_t elements = elementCount(shapeOf(view));
    double reads = static_cast<double>(elementCount(shapeOf(dot))) * shapeOf(dot.getLeft()).back();
    for (auto map = dot->getParentOfType<evo::MapOp>(); map;
         map = map->getParentOfType<evo::MapOp>())
      if (!map->isAncestor(source.getParentBlock()->getParentOp()))
        reads *= map.getRows();
    if (isContiguous || reads < leastReuse * elements || elements > elementCount(shapeOf(source)))
      return;
    OpBuilder builder(dot.getContext());
    builder.setInsertionPointAfterValue(source);
    Value copy = builder.clone(*view)->getResult(0);
    dot.getRightMutable().assign(evo::GraphBuilder(builder, view.getLoc()).materialize(copy));
  });
  eraseDeadOps(program);
}

} // namespace evoc::transforms
