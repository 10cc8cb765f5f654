#include "compiler/transforms/fusion/LibraryScatters.h"

#include "compiler/costs/Prices.h"

using namespace mlir;

namespace evoc::transforms {

std::optional<AddRowsKernel> addRowsKernelOf(Operation *op) {
  // A narrower row costs little more to add than to pick out; a few leave little to share.
  constexpr int64_t leastWidth = 16, leastUpdates = 64;
  auto scatter = dyn_cast<evo::ScatterOp>(op);
  if (!scatter || scatter.getKind() != evo::Update::Add || !isFloat(elementTypeOf(scatter)) ||
      scatter.getIndices().size() > 1 || evo::isInsideMap(op) ||
      (rankOf(scatter.getMask()) == 0 && !scatter.isUnmasked()))
    return {};
  // One number for all the updates need not be stored for each.
  auto view = scatter.getUpdates().getDefiningOp<evo::ViewOp>();
  const AddRowsKernel kernel{.updates = elementCount(shapeOf(scatter.getIndices().front())),
                             .cells = shapeOf(scatter)[0],
                             .width = elementCount(shapeOf(scatter).drop_front()),
                             .isWide = elementTypeOf(scatter).isF64()};
  if ((view && rankOf(view.getSource()) == 0) || kernel.width < leastWidth ||
      kernel.updates < leastUpdates ||
      kernel.updates * kernel.width < costs::sharedScatterElements ||
      std::max(kernel.updates, kernel.width) > longestAxis)
    return {};
  return kernel;
}

SmallVector<Value> addRowsInputsOf(evo::ScatterOp op) {
  SmallVector<Value> inputs{op.getUpdates(), op.getIndices().front()};
  if (!op.isUnmasked())
    inputs.push_back(op.getMask());
  return inputs;
}

} // namespace evoc::transforms
