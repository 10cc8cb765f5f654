// Finds work on rows whose results a mask discards, and ends it in an evo.materialize that names
// the live rows, so that its kernel can leave out the others.
// Needs maps batched, equal masks merged, and counted loops still there. Guarantees that no check
// is lost, and that nothing computes with what an idle row's memory happens to hold.
#include "compiler/analysis/Ranges.h"
#include "compiler/costs/GraphCosts.h"
#include "compiler/transforms/Passes.h"
#include "compiler/transforms/fusion/LiveRows.h"
#include "dialects/evo/GraphBuilder.h"
#include "dialects/evo/Origin.h"

#include <llvm/ADT/TypeSwitch.h>

using namespace mlir;
using evoc::evo::Fn;

namespace evoc::transforms {

#define GEN_PASS_DEF_SKIPIDLEROWSPASS
#include <compiler/transforms/Passes.h.inc>

namespace {

/// The least work that is worth a kernel of its own: in all, for each row, and for each element
/// that must then pass through memory.
struct LeastWork {
  double all, perRow, perElement;
};
// Rows that count up to a limit are idle in whole blocks, and are meant to be. Any other mask may
// leave little to skip.
constexpr LeastWork underLimit{costs::kernelStartWork, 64, 4},
    underAnyMask{16 * costs::kernelStartWork, 512, 32};

/// A row is live where `flags`, which has one element for each, equals `keeps`.
struct RowMask {
  Value flags;
  bool keeps = true;

  bool operator==(const RowMask &) const = default;
};

/// Whether each row of the user's result needs only the same row of this operand.
bool isReadByRow(OpOperand &use) {
  Operation *user = use.getOwner();
  if (user->getNumResults() != 1 || rankOf(use.get()) == 0 ||
      shapeOf(use.get()).take_front() != shapeOf(user->getResult(0)).take_front())
    return false;
  return llvm::TypeSwitch<Operation *, bool>(user)
      .Case<evo::ApplyOp, evo::RandomOp, evo::ReshapeOp, evo::MaterializeOp>(
          [](auto) { return true; })
      .Case<evo::ReduceOp, evo::ConcatOp>([](auto op) { return op.getAxis() > 0; })
      .Case([&](evo::DotOp dot) {
        return rankOf(use.get()) == rankOf(dot) && (use.getOperandNumber() == 0 || rankOf(dot) > 2);
      })
      .Case([](evo::ViewOp view) { return view.getAxes()[0] == 0 && view.getStrides()[0] == 1; })
      .Case([&](evo::GatherOp gather) {
        auto iota = gather.getIndices().front().getDefiningOp<evo::IotaOp>();
        return use.getOperandNumber() > 0 ? rankOf(use.get()) > 0 : iota && iota.getAxis() == 0;
      })
      .Default(false);
}

/// The masks outside which `flags` never equals `value`.
void findMasks(Value flags, bool value, SmallVectorImpl<RowMask> &found, int depth = 4) {
  if (rankOf(flags) == 0 || depth == 0)
    return;
  Operation *op = flags.getDefiningOp();
  auto apply = dyn_cast_or_null<evo::ApplyOp>(op);
  if (isa_and_nonnull<evo::ViewOp, evo::ReshapeOp>(op) && isReadByRow(op->getOpOperand(0)))
    return findMasks(op->getOperand(0), value, found, depth);
  if (apply && apply.getFn() == Fn::Not)
    return findMasks(apply.getInputs()[0], !value, found, depth);
  if (apply && apply.getFn() == (value ? Fn::And : Fn::Or))
    for (Value input : apply.getInputs())
      findMasks(input, value, found, depth - 1);
  if (shapeOf(flags)[0] > 1 && shapeOf(flags)[0] == elementCount(shapeOf(flags)))
    found.push_back({flags, value});
}

/// The masks outside which the user takes no notice of this operand.
SmallVector<RowMask> masksOver(OpOperand &use) {
  SmallVector<RowMask> found;
  auto apply = dyn_cast<evo::ApplyOp>(use.getOwner());
  const unsigned number = use.getOperandNumber();
  if (!apply || rankOf(use.get()) == 0)
    return found;
  if (apply.getFn() == Fn::Where && number > 0)
    findMasks(apply.getInputs()[0], number == 1, found);
  else if (apply.getFn() == Fn::And && elementTypeOf(apply).isInteger(1))
    findMasks(apply.getInputs()[1 - number], true, found);
  return found;
}

/// The scalar that a map is known to give in the idle rows of this result; or null.
Value idleValueOf(OpResult result, RowMask mask) {
  if (!isa<evo::MapOp>(result.getOwner()))
    return {};
  auto yielded = dyn_cast<OpResult>(
      bodyOf(result.getOwner()).getTerminator()->getOperand(result.getResultNumber()));
  if (!yielded || RowMask{flagsOfBranch(yielded.getOwner())} != mask)
    return {};
  Value idle = cast<evo::IfOp>(yielded.getOwner()).getInitial()[yielded.getResultNumber()];
  if (auto view = idle.getDefiningOp<evo::ViewOp>())
    idle = view.getSource();
  return rankOf(idle) == 0 && !result.getOwner()->isAncestor(idle.getParentBlock()->getParentOp())
             ? idle
             : Value();
}

/// Whether it is a loop that other values could make far longer.
bool mayRunOn(Operation *op) {
  if (auto loop = dyn_cast<evo::ForOp>(op)) {
    Ranges ranges;
    const Range first = ranges.of(loop.getFirst()), end = ranges.of(loop.getEnd());
    return !(first.isExact() && end.isExact()) && end.high - first.low > costs::mostKnownTrips;
  }
  return isa<evo::WhileOp>(op);
}

/// What the mask is made of, element by element.
struct Makeup {
  bool changes = false, isDrawn = false, countsRows = false;

  explicit Makeup(Value flags) {
    // What lies further back is taken to change.
    constexpr size_t mostParts = 256;
    llvm::SetVector<Value> parts;
    parts.insert(flags);
    for (size_t next = 0; next < parts.size(); ++next) {
      Operation *op = parts[next].getDefiningOp();
      if (op && (isa<evo::ApplyOp>(op) || op->hasTrait<evo::Rearranges>()) && next < mostParts)
        parts.insert_range(op->getOperands());
      else
        changes |= !isa_and_nonnull<evo::ConstantOp, evo::IotaOp>(op);
      isDrawn |= isa_and_nonnull<evo::RandomOp>(op) && rankOf(parts[next]) > 0;
      auto compare = dyn_cast_or_null<evo::ApplyOp>(op);
      if (compare && llvm::is_contained({Fn::Less, Fn::LessEqual}, compare.getFn()))
        countsRows |= isRowNumber(compare.getInputs()[0]) || isRowNumber(compare.getInputs()[1]);
    }
  }

private:
  static bool isRowNumber(Value value) {
    while (auto view = value.getDefiningOp<evo::ViewOp>())
      value = view.getSource();
    return value.getDefiningOp<evo::IotaOp>();
  }
};

/// The work of one block under one mask.
class MaskedWork {
public:
  MaskedWork(Block &block, RowMask mask) : block(block), mask(mask), rows(shapeOf(mask.flags)[0]) {
    for (Operation &op : llvm::reverse(block))
      if (isOnlyForLiveRows(&op))
        discarded.insert(&op);
    // What needs a value from outside that in turn needs this work would be a second kernel.
    for (Operation &op : block) {
      const SmallVector<Operation *> sources = sourcesOf(&op);
      auto needs = [&](const auto &ops) {
        return llvm::any_of(sources, [&](Operation *source) { return ops.contains(source); });
      };
      if (discarded.contains(&op) && !needs(later) && (needs(own) || isCostly(&op)))
        own.insert(&op);
      else if (needs(own) || needs(later))
        later.insert(&op);
    }
  }

  bool isWorthSkipping(LeastWork least) const {
    double work = 0, passed = 0;
    DenseSet<Operation *> inputs;
    for (Operation *op : own) {
      work += workOf(op);
      for (Value result : op->getResults())
        passed += leaves(result) ? storedElementsOf(result) : 0;
      for (Operation *source : sourcesOf(op))
        if (!discarded.contains(source) && source->getNumResults() == 1 &&
            inputs.insert(source).second)
          passed += storedElementsOf(source->getResult(0));
    }
    if (own.empty() || later.contains(mask.flags.getDefiningOp()))
      return false;
    Operation *end = firstAfter();
    // A loop might not end on the idle rows' new values, and a call must keep its turn.
    const bool isSafe = llvm::none_of(later, [&](Operation *op) {
      return (discarded.contains(op) && evo::holds(op, mayRunOn)) ||
             (op->isBeforeInBlock(end) && evo::holds<evo::ExternOp>(op));
    });
    return isSafe && work >= std::max({least.all, least.perRow * rows, least.perElement * passed});
  }

  /// Brings the work together, and passes what leaves it through the mask.
  void separate() {
    Operation *end = firstAfter();
    OpBuilder builder(end);
    evo::GraphBuilder graph(builder, evo::withoutVariableName(mask.flags.getLoc()));
    Value live = graph.reshape(mask.flags, {rows});
    live = graph.materialize(mask.keeps ? live : graph.apply(Fn::Not, live));
    for (Operation *op : own)
      op->moveBefore(end);
    const auto delayed =
        llvm::filter_to_vector(later, [&](Operation *op) { return op->isBeforeInBlock(end); });
    for (Operation *op : delayed)
      op->moveBefore(end);
    builder.setInsertionPointAfter(own.back());
    // A view is no work, so it is taken again on the outside.
    for (Operation *op : llvm::reverse(own)) {
      if (!isa<evo::ViewOp, evo::ReshapeOp>(op) || !leaves(op->getResult(0)))
        continue;
      builder.setInsertionPointAfter(own.back());
      replaceOutside(op->getResult(0), builder.clone(*op)->getResult(0));
    }
    builder.setInsertionPointAfter(own.back());
    SmallVector<std::pair<OpResult, Operation *>> stored;
    for (Operation *op : llvm::to_vector(own))
      for (OpResult result : op->getResults())
        if (leaves(result))
          stored.emplace_back(result, evo::MaterializeOp::create(builder, result.getLoc(),
                                                                 result.getType(), result, live));
    for (auto [result, copy] : stored) {
      own.insert(copy);
      evo::ViewMap byRow{Shape(shapeOf(result))};
      byRow.read(0);
      Value idle = idleValueOf(result, mask);
      replaceOutside(result, graph.apply(Fn::Where, {graph.view(live, byRow), copy->getResult(0),
                                                     idle ? idle : standInFor(result, graph)}));
    }
  }

private:
  /// The first op after both the work and the mask.
  Operation *firstAfter() const {
    Operation *last = own.back(), *maker = mask.flags.getDefiningOp();
    const bool isMaskLast = maker && maker->getBlock() == &block && last->isBeforeInBlock(maker);
    return (isMaskLast ? maker : last)->getNextNode();
  }

  /// The ops of the block whose results `op`, or an op inside it, uses.
  SmallVector<Operation *> sourcesOf(Operation *op) const {
    SmallVector<Operation *> sources;
    op->walk([&](Operation *inner) {
      for (Value operand : inner->getOperands())
        if (operand.getParentBlock() == &block && operand.getDefiningOp())
          sources.push_back(operand.getDefiningOp());
    });
    return sources;
  }

  bool isOnlyForLiveRows(OpOperand &use) const {
    Operation *user = use.getOwner(), *outer = block.findAncestorOpInBlock(*user);
    if (user == outer)
      return (discarded.contains(user) && isReadByRow(use)) ||
             llvm::is_contained(masksOver(use), mask);
    return discarded.contains(outer) && isa<evo::GatherOp>(user) && use.getOperandNumber() == 0 &&
           user->getOperand(1) == bodyOf(outer).getArgument(0);
  }

  bool isOnlyForLiveRows(Operation *op) const {
    auto copy = dyn_cast<evo::MaterializeOp>(op);
    if (op->use_empty() || op->hasTrait<evo::OwnStep>() || (copy && copy.getLive()) ||
        isa<evo::CarryingOp, evo::ScatterOp>(op) ||
        llvm::is_contained(op->getResults(), mask.flags))
      return false;
    if (isa<evo::MapOp>(op) ? !checksOnlyWhere(op, mask.keeps ? mask.flags : Value()) : !isPure(op))
      return false;
    return llvm::all_of(op->getResults(), [&](OpResult result) {
      return shapeOf(result).take_front() == ArrayRef(rows) &&
             (idleValueOf(result, mask) || llvm::all_of(result.getUses(), [&](OpOperand &use) {
                return isOnlyForLiveRows(use);
              }));
    });
  }

  static bool isCostly(Operation *op) {
    return isa<evo::MapOp>(op) || costs::workPerElement(op) > 1;
  }

  double workOf(Operation *op) const {
    if (isa<evo::MapOp>(op))
      return rows * costs::workOf(bodyOf(op)).all();
    return costs::workPerElement(op) * elementCount(shapeOf(op->getResult(0)));
  }

  /// Nothing for what is in memory already, or is no work to make.
  double storedElementsOf(Value value) const {
    while (isa_and_nonnull<evo::ViewOp, evo::ReshapeOp>(value.getDefiningOp()))
      value = value.getDefiningOp()->getOperand(0);
    Operation *op = value.getDefiningOp();
    return op && op->getBlock() == &block && !isa<evo::IotaOp, evo::ConstantOp>(op)
               ? elementCount(shapeOf(value))
               : 0;
  }

  bool isOutside(OpOperand &use) const {
    return !own.contains(block.findAncestorOpInBlock(*use.getOwner()));
  }

  bool leaves(Value value) const {
    return llvm::any_of(value.getUses(), [&](OpOperand &use) { return isOutside(use); });
  }

  void replaceOutside(Value value, Value other) const {
    value.replaceUsesWithIf(other, [&](OpOperand &use) { return isOutside(use); });
  }

  /// Within the value's range, on which an index may have lost its clamp.
  static Value standInFor(Value value, evo::GraphBuilder &graph) {
    const Range range = Ranges().of(value);
    if (elementTypeOf(value).isInteger(1))
      return graph.boolConstant(range.low > 0);
    return graph.number(elementTypeOf(value),
                        static_cast<double>(std::clamp<int64_t>(0, range.low, range.high)));
  }

  Block &block;
  RowMask mask;
  int64_t rows;
  /// All that only the live rows need; the part of it that is to be skipped; and what needs that.
  DenseSet<Operation *> discarded;
  llvm::SetVector<Operation *> own, later;
};

void skipIdleRowsIn(Block &block) {
  SmallVector<RowMask> masks;
  auto add = [&](RowMask mask) {
    if (!llvm::is_contained(masks, mask))
      masks.push_back(mask);
  };
  for (Operation &op : block) {
    for (OpOperand &use : op.getOpOperands())
      llvm::for_each(masksOver(use), add);
    if (isa<evo::MapOp>(op))
      for (Operation &inner : bodyOf(&op))
        if (Value flags = flagsOfBranch(&inner))
          add({flags});
  }
  // Each takes a walk through the block.
  constexpr int mostMasks = 32;
  int tried = 0;
  for (RowMask mask : masks) {
    const Makeup makeup(mask.flags);
    if (!makeup.changes || (makeup.isDrawn && !makeup.countsRows) || ++tried > mostMasks)
      continue;
    MaskedWork work(block, mask);
    if (work.isWorthSkipping(makeup.countsRows ? underLimit : underAnyMask))
      work.separate();
  }
}

} // namespace

EVOC_PASS(SkipIdleRowsPass) {
  evo::ProgramOp program = getOperation();
  SmallVector<Block *> blocks{&bodyOf(program.getLoop())};
  program.walk([&](evo::CarryingOp loop) {
    if (!evo::isInsideMap(loop))
      blocks.push_back(&bodyOf(loop));
  });
  for (Block *block : blocks)
    skipIdleRowsIn(*block);
  eraseDeadOps(program);
}

} // namespace evoc::transforms
