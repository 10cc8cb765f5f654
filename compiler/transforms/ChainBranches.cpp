// An `if` that returns is two branches with a result each, and a choice between those. Where one of
// them updates or passes on a large tensor, this carries that tensor through both, so that it stays
// in place. Needs the roles inlined. Guarantees the same values, since exactly one branch runs.
#include "compiler/transforms/Passes.h"
#include "dialects/evo/GraphBuilder.h"

#include <mlir/Transforms/RegionUtils.h>

using namespace mlir;

namespace evoc::transforms {

#define GEN_PASS_DEF_CHAINBRANCHESPASS
#include <compiler/transforms/Passes.h.inc>

namespace {

/// A result of a branch that has one use, and is not made from the value that comes in.
struct Arm {
  evo::IfOp branch;
  unsigned number;

  static std::optional<Arm> of(Value result) {
    auto branch = result.getDefiningOp<evo::IfOp>();
    if (!branch || !result.hasOneUse())
      return std::nullopt;
    const Arm arm{branch, cast<OpResult>(result).getResultNumber()};
    return arm.incoming().use_empty() ? std::optional(arm) : std::nullopt;
  }

  Value incoming() const { return bodyOf(branch).getArgument(number); }
  Value yielded() const { return bodyOf(branch).getTerminator()->getOperand(number); }

  /// The tensor from outside that it yields, as it is or updated; or null.
  Value origin() const {
    Value value = yielded();
    while (value.getParentBlock() == &bodyOf(branch)) {
      if (auto scatter = value.getDefiningOp<evo::ScatterOp>())
        value = scatter.getBase();
      else if (auto loop = value.getDefiningOp<LoopLikeOpInterface>())
        value = loop.getTiedLoopInit(cast<OpResult>(value))->get();
      else
        return {};
    }
    return value;
  }

  /// `next` must equal `same` wherever the body runs.
  void carry(Value next, Value same) {
    branch.getInitialMutable()[number].set(next);
    replaceAllUsesInRegionWith(same, incoming(), branch.getBody());
  }
};

} // namespace

static void chainArms(evo::ApplyOp choice) {
  constexpr int64_t leastElements = 32;
  if (choice.getFn() != evo::Fn::Where || elementCount(shapeOf(choice)) < leastElements)
    return;
  const Value condition = choice.getOperand(0);
  std::optional<Arm> first = Arm::of(choice.getOperand(1)), second = Arm::of(choice.getOperand(2));
  if (!first || !second || first->branch.getCondition() != condition ||
      first->branch->getBlock() != second->branch->getBlock() ||
      !first->branch->isBeforeInBlock(second->branch) ||
      choice.getOperand(1).getType() != choice.getOperand(2).getType())
    return;
  auto opposite = second->branch.getCondition().getDefiningOp<evo::ApplyOp>();
  if (!opposite || opposite.getFn() != evo::Fn::Not || opposite.getOperand(0) != condition)
    return;
  const bool updates = first->origin() && first->origin() != first->yielded();
  const Value tensor = updates || !second->origin() ? first->origin() : second->origin();
  Operation *maker = tensor ? tensor.getDefiningOp() : nullptr;
  if (!tensor || (maker && maker->getBlock() == first->branch->getBlock() &&
                  !maker->isBeforeInBlock(first->branch)))
    return;
  first->carry(tensor, tensor);
  second->carry(choice.getOperand(1), tensor);
  choice.getResult().replaceAllUsesWith(choice.getOperand(2));
  choice.erase();
}

EVOC_PASS(ChainBranchesPass) { getOperation().walk(chainArms); }

} // namespace evoc::transforms
