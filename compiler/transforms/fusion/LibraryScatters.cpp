#include "compiler/transforms/fusion/LibraryScatters.h"

#include "compiler/costs/Prices.h"

using namespace mlir;

namespace evoc::transforms {

static std::optional<ScatterKernel::Element> scatterElementOf(evo::ScatterOp op) {
  Type type = elementTypeOf(op);
  if (type.isF32() || type.isF64())
    return type.isF32() ? ScatterKernel::F32 : ScatterKernel::F64;
  if (type.isInteger(32) || type.isInteger(64))
    return type.isInteger(32) ? ScatterKernel::I32 : ScatterKernel::I64;
  if (type.isInteger(1) && op.getKind() == evo::Update::Set)
    return ScatterKernel::Bool;
  return std::nullopt;
}

std::optional<ScatterKernel> scatterKernelOf(Operation *op) {
  constexpr int64_t leastWideUpdates = 64;
  auto scatter = dyn_cast<evo::ScatterOp>(op);
  if (!scatter || !scatterElementOf(scatter) || scatter.getUnique() ||
      scatter.getIndices().size() > 3 || evo::isInsideMap(op) ||
      (rankOf(scatter.getMask()) == 0 && !scatter.isUnmasked()))
    return {};
  const ArrayRef<int64_t> indexed = shapeOf(scatter).take_front(scatter.getIndices().size());
  const ScatterKernel kernel{.updates = elementCount(shapeOf(scatter.getIndices().front())),
                             .cells = elementCount(indexed),
                             .width = elementCount(shapeOf(scatter).drop_front(indexed.size())),
                             .element = *scatterElementOf(scatter),
                             .update = static_cast<int64_t>(scatter.getKind()),
                             .secondExtent = indexed.size() > 1 ? indexed[1] : 0,
                             .thirdExtent = indexed.size() > 2 ? indexed[2] : 0};
  const bool isLarge = kernel.updates >= costs::sharedScatterUpdates ||
                       (kernel.updates >= leastWideUpdates &&
                        kernel.updates * kernel.width >= costs::sharedScatterElements);
  // One number for all the updates would have to be stored for each element of each.
  auto view = scatter.getUpdates().getDefiningOp<evo::ViewOp>();
  if (!isLarge || (view && rankOf(view.getSource()) == 0 && kernel.width >= costs::wideRow) ||
      std::max({kernel.updates, kernel.cells, kernel.width}) > longestAxis)
    return {};
  return kernel;
}

SmallVector<Value> scatterInputsOf(evo::ScatterOp op) {
  SmallVector<Value> inputs{op.getUpdates()};
  llvm::append_range(inputs, op.getIndices());
  if (!op.isUnmasked())
    inputs.push_back(op.getMask());
  return inputs;
}

} // namespace evoc::transforms
