// The emitter's checks. Nearly every index is in range and counts from the start, so where branches
// are predicted one test stands for its check, its wrapping and its clamp.
#include "compiler/codegen/Functions.h"
#include "compiler/codegen/KernelEmitter.h"
#include "compiler/codegen/PackBackend.h"
#include "runtime/plan/Plan.h"

#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/IR/Matchers.h>

using namespace mlir;
using namespace evoc::kernel;
using evoc::evo::Fn;

namespace evoc::codegen {

static ApplyOp applicationOf(Fn fn, Value value) {
  auto op = value.getDefiningOp<ApplyOp>();
  return op && op.getFn() == fn ? op : nullptr;
}

/// The index in the same block of which the check tests just that it is out of range; or null.
static ApplyOp indexTestedBy(CheckOp check) {
  ApplyOp either = applicationOf(Fn::Or, check.getCondition());
  ApplyOp below = either ? applicationOf(Fn::Less, either.getInputs()[0]) : nullptr;
  ApplyOp above = either ? applicationOf(Fn::Less, either.getInputs()[1]) : nullptr;
  APInt first, last, extent;
  if (!below || !above || below.getInputs()[0] != above.getInputs()[1] ||
      !matchPattern(below.getInputs()[1], m_ConstantInt(&first)) ||
      !matchPattern(above.getInputs()[0], m_ConstantInt(&last)))
    return {};
  for (Operation *user : below.getInputs()[0].getUsers())
    if (auto op = dyn_cast<ApplyOp>(user);
        op && op.getFn() == Fn::Index && op->getBlock() == check->getBlock() &&
        matchPattern(op.getInputs()[1], m_ConstantInt(&extent)) && first == -extent &&
        last == extent - 1)
      return op;
  return {};
}

// One in a lazy arm may be skipped, and its check may not.
bool KernelEmitter::isBranchingIndex(ApplyOp op) {
  return op && op.getFn() == Fn::Index && lanes.predictsBranches() && !varies(op) &&
         !lazyArms.holds(op);
}

Pack KernelEmitter::emitIndex(ApplyOp op) {
  using Compare = arith::CmpIPredicate;
  const Pack index = packOf(op.getInputs()[0]), extent = packOf(op.getInputs()[1]);
  auto wrap = [&] {
    const Pack isBelow = b.compare(Compare::slt, index, apply(b, Fn::Neg, extent));
    const Pack isBeyond = apply(b, Fn::Or, {isBelow, b.compare(Compare::sge, index, extent)});
    for (Operation *test : op.getInputs()[0].getUsers())
      for (Operation *either : test->getUsers())
        for (Operation *user : either->getUsers())
          if (auto check = dyn_cast<CheckOp>(user);
              check && either->getOperand(0).getDefiningOp() == test && indexTestedBy(check) == op)
            haltIf(isBeyond, check.getNumber());
    return apply(b, Fn::Index, {index, extent});
  };
  return b.ifElse(b.seldom(b.compare(Compare::uge, index, extent)[0]), wrap, index);
}

void KernelEmitter::emitCheck(CheckOp check) {
  if (!isBranchingIndex(indexTestedBy(check)))
    haltIf(packOf(check.getCondition()), check.getNumber());
}

void KernelEmitter::haltIf(const Pack &holds, uint32_t number) {
  static_assert(offsetof(Control, halt) == 0);
  b.ifThen(b.seldom(b.any(spread ? b.both(holds, spread->step.active) : holds)), [&] {
    PackBackend n(b);
    auto halt = n.widen(n.wrap<PackBackend::U32>(generation)) << n.u64(32);
    LLVM::AtomicRMWOp::create(b, LLVM::AtomicBinOp::umin, control, (halt | n.u64(number)).pack[0],
                              LLVM::AtomicOrdering::monotonic);
  });
}

} // namespace evoc::codegen
