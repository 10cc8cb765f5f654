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
  if (op.getKind() == evo::Update::Set)
    return type.isInteger(1) ? ScatterKernel::Bool : ScatterKernel::Half;
  return std::nullopt;
}

/// If the first index counts the leading axis of the updates, each of its values is a group.
static int64_t groupsOf(evo::ScatterOp op) {
  auto iota = op.getIndices().front().getDefiningOp<evo::IotaOp>();
  return iota && iota.getAxis() == 0 ? shapeOf(iota)[0] : 0;
}

std::optional<ScatterKernel> scatterKernelOf(Operation *op) {
  constexpr int64_t leastWideUpdates = 64;
  auto scatter = dyn_cast<evo::ScatterOp>(op);
  if (!scatter || !scatterElementOf(scatter) || scatter.getUnique() ||
      scatter.getIndices().size() > ScatterCodes::mostIndices || evo::isInsideMap(op) ||
      (rankOf(scatter.getMask()) == 0 && !scatter.isUnmasked()))
    return {};
  const ArrayRef<int64_t> indexed = shapeOf(scatter).take_front(scatter.getIndices().size());
  ScatterKernel kernel{.updates = elementCount(shapeOf(scatter.getIndices().front())),
                       .cells = elementCount(indexed),
                       .width = elementCount(shapeOf(scatter).drop_front(indexed.size())),
                       .element = *scatterElementOf(scatter),
                       .update = static_cast<int64_t>(scatter.getKind()),
                       .laterExtents = {},
                       .groups = groupsOf(scatter)};
  llvm::copy(indexed.drop_front(), kernel.laterExtents.begin());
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
