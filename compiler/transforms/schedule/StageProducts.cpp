// Tiles large products through shared memory. Where all the rows of a CUDA block multiply by the
// same operand, they load it together, and the block gets more rows to share it among. Needs
// schedule-cuda. Guarantees the same bits, since each thread's terms keep their order; and that all
// the warps of such a block reach its barriers.
#include "compiler/analysis/Strides.h"
#include "compiler/costs/Prices.h"
#include "compiler/transforms/Passes.h"

#include <mlir/IR/Matchers.h>

#include <numeric>

using namespace mlir;
using namespace evoc::kernel;

namespace evoc::transforms {

#define GEN_PASS_DEF_STAGEPRODUCTSPASS
#include <compiler/transforms/Passes.h.inc>

namespace {

/// Tells for how many rows a value stays the same, in runs that begin at multiples of that. It is 0
/// if all rows have the same.
class RowRuns {
public:
  explicit RowRuns(RowsOp rows) : row(rows.getBody()->getArgument(0)), uses(rows) {}

  int64_t of(Value value) {
    if (const auto found = known.find(value); found != known.end())
      return found->second;
    const int64_t run = derive(value);
    return known[value] = run;
  }

private:
  /// If the value is the row's number divided by a constant, that constant; or else 0.
  int64_t divisorOf(Value value) const {
    auto apply = value.getDefiningOp<ApplyOp>();
    APInt divisor;
    if (!apply || apply.getFn() != evo::Fn::FloorDiv ||
        !matchPattern(apply.getInputs()[1], m_ConstantInt(&divisor)) ||
        !divisor.isStrictlyPositive())
      return value == row ? 1 : 0;
    return std::min(divisorOf(apply.getInputs()[0]), longestAxis) * divisor.getSExtValue();
  }

  int64_t derive(Value value) {
    if (const int64_t divisor = divisorOf(value))
      return divisor;
    Operation *op = value.getDefiningOp();
    if (!op || isa<BufferOp, PreviousOp>(op))
      return uses.written.contains(value) ? 1 : 0;
    if (!isa<ApplyOp, LoadOp, arith::ConstantOp>(op))
      return 1;
    int64_t run = 0;
    for (Value operand : op->getOperands())
      run = std::gcd(run, of(operand));
    return run;
  }

  Value row;
  BufferUses uses;
  DenseMap<Value, int64_t> known;
};

/// Whether every row comes to it equally often, and it does nothing but compute its terms.
bool isPlainProduct(SweepOp sweep) {
  return sweep.hasProduct() && sweep.getNumResults() == 1 && sweep.getExtent() >= warpThreads &&
         isSpreadSweep(sweep->getParentOp()) && !sweep->getParentOfType<WhileOp>() &&
         llvm::all_of(*sweep.getBody(), llvm::IsaPred<ApplyOp, LoadOp, arith::ConstantOp, YieldOp>);
}

void stageProducts(RowsOp rows) {
  // Each element that is staged then serves 16 to 32 rows.
  constexpr int64_t leastWarps = 4, mostWarps = 8, mostSharedBytes = 48 << 10;
  const BlockShapeAttr shape = rows.getShapeAttr();
  if (shape.getThreadsPerRow() != warpThreads || rows.getStep() == 1 || rows.takesRange())
    return;
  RowRuns runs(rows);
  int64_t common = rows.getCount();
  SmallVector<std::pair<SweepOp, int>> operands;
  rows.walk([&](SweepOp sweep) {
    if (!isPlainProduct(sweep))
      return;
    Strides acrossLanes(sweep->getParentOp());
    for (auto [number, operand] : llvm::enumerate(sweep.getYielded(0))) {
      const int64_t run = std::gcd(common, runs.of(operand));
      if (acrossLanes.of(operand) != 0 && run % rows.getStep() == 0 &&
          run >= leastWarps * rows.getStep()) {
        operands.emplace_back(sweep, number + 1);
        common = run;
        return;
      }
    }
  });
  for (int64_t warps = mostWarps; warps >= leastWarps && !operands.empty(); --warps) {
    if (common % (warps * rows.getStep()) != 0 ||
        stagingBytes + warps * rows.getStep() * rows.getSharedBytes() > mostSharedBytes)
      continue;
    for (auto [sweep, operand] : operands)
      sweep.setStaged(operand);
    // The loads are near now, and so a few steps at a time keep more of them in flight.
    return rows.setShapeAttr(
        BlockShapeAttr::get(rows.getContext(), warpThreads, warps, /*fills_device=*/false));
  }
}

} // namespace

EVOC_PASS(StageProductsPass) {
  if (!getOperation().getUnfused())
    getOperation().walk(stageProducts);
}

} // namespace evoc::transforms
