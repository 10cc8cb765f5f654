// Joins sweeps of one length, so that an element passes from one to the next in a register, and
// then drops the temporaries that nothing reads.
// Needs each buffer to have one writer, ahead of its readers: it runs before update-in-place.
#include "compiler/transforms/Passes.h"

#include <mlir/IR/OperationSupport.h>

using namespace mlir;
using namespace evoc::kernel;

namespace evoc::transforms {

// More reductions at once would not fit in registers.
constexpr unsigned maxReductions = 8;
// Keeps the time linear in the length of a kernel.
constexpr size_t maxCandidates = 16;

/// Whether `mine`, in `first`, and `theirs`, in `second`, are equal at equal indices.
static bool isSameIndex(Value mine, SweepOp first, Value theirs, SweepOp second) {
  if (mine == theirs)
    return true;
  if (mine == first.getBody()->getArgument(0))
    return theirs == second.getBody()->getArgument(0);
  auto a = mine.getDefiningOp<ApplyOp>(), b = theirs.getDefiningOp<ApplyOp>();
  return a && b && a.getFn() == b.getFn() &&
         llvm::all_of_zip(a.getInputs(), b.getInputs(),
                          [&](Value x, Value y) { return isSameIndex(x, first, y, second); });
}

/// The store of `first` that writes, in the same iteration, what the load reads.
static StoreOp findForwardingStore(SweepOp first, LoadOp load, SweepOp second) {
  for (StoreOp store : first.getBody()->getOps<StoreOp>())
    if (store.getBuffer() == load.getBuffer() &&
        isSameIndex(store.getIndex(), first, load.getIndex(), second))
      return store;
  return {};
}

namespace {

/// What a set of ops produces, in values and in memory.
struct Products {
  DenseSet<Value> values;

  void add(Operation *op) {
    values.insert_range(op->getResults());
    values.insert_range(BufferUses(op).written);
  }

  /// `excused` loads do not count.
  bool areUsedBy(Operation *op, function_ref<bool(LoadOp)> excused = nullptr) const {
    bool used = false;
    op->walk([&](Operation *inner) {
      auto load = dyn_cast<LoadOp>(inner);
      for (Value operand : inner->getOperands())
        used |= values.contains(operand) &&
                !(load && operand == load.getBuffer() && excused && excused(load));
    });
    return used;
  }
};

} // namespace

/// The ops between the sweeps that can go ahead of the first, or nothing if they cannot merge.
static std::optional<SmallVector<Operation *>> planMerge(SweepOp first, SweepOp second) {
  if (first.getExtent() != second.getExtent() ||
      first.getNumResults() + second.getNumResults() > maxReductions)
    return std::nullopt;
  Products products;
  products.add(first);
  SmallVector<Operation *> independent;
  for (Operation *op = first->getNextNode(); op != second; op = op->getNextNode()) {
    if (products.areUsedBy(op))
      products.add(op);
    else
      independent.push_back(op);
  }
  auto isForwarded = [&](LoadOp load) { return bool(findForwardingStore(first, load, second)); };
  if (products.areUsedBy(second, isForwarded))
    return std::nullopt;
  return independent;
}

static void eraseRepeats(Block &block) {
  llvm::DenseMap<size_t, SmallVector<Operation *, 1>> seen;
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (!isa<ApplyOp, DrawOp, LoadOp>(op))
      continue;
    auto &alike = seen[llvm::hash_combine_range(op.getOperands()) >> 1];
    auto *twin = llvm::find_if(alike, [&](Operation *other) {
      return OperationEquivalence::isEquivalentTo(&op, other, OperationEquivalence::exactValueMatch,
                                                  nullptr, OperationEquivalence::IgnoreLocations);
    });
    if (twin == alike.end()) {
      alike.push_back(&op);
      continue;
    }
    op.replaceAllUsesWith(*twin);
    op.erase();
  }
}

static void merge(SweepOp first, SweepOp second) {
  second.walk([&](LoadOp load) {
    if (StoreOp store = findForwardingStore(first, load, second)) {
      load.replaceAllUsesWith(store.getValue());
      load.erase();
    }
  });
  Block &body = *first.getBody(), &other = *second.getBody();
  other.getArgument(0).replaceAllUsesWith(body.getArgument(0));
  Operation *yield = body.getTerminator();
  yield->insertOperands(yield->getNumOperands(), other.getTerminator()->getOperands());
  other.getTerminator()->erase();
  body.getOperations().splice(yield->getIterator(), other.getOperations());
  eraseRepeats(body);

  OpBuilder builder(first);
  SmallVector<Attribute> reductions(first.getReductions().getValue());
  llvm::append_range(reductions, second.getReductions());
  auto merged = SweepOp::create(builder, builder.getFusedLoc({first.getLoc(), second.getLoc()}),
                                yield->getOperandTypes(), first.getExtent(),
                                builder.getArrayAttr(reductions));
  merged.getBodyRegion().takeBody(first.getBodyRegion());
  first.replaceAllUsesWith(merged.getResults().take_front(first.getNumResults()));
  second.replaceAllUsesWith(merged.getResults().take_back(second.getNumResults()));
  first.erase();
  second.erase();
}

static void mergeIn(Block &block) {
  for (SweepOp second : llvm::to_vector(block.getOps<SweepOp>())) {
    size_t tried = 0;
    for (Operation *op = second->getPrevNode(); op && tried < maxCandidates;
         op = op->getPrevNode()) {
      auto first = dyn_cast<SweepOp>(op);
      if (!first)
        continue;
      ++tried;
      if (std::optional<SmallVector<Operation *>> independent = planMerge(first, second)) {
        for (Operation *each : *independent)
          each->moveBefore(first);
        merge(first, second);
        break;
      }
    }
  }
  for (SweepOp sweep : block.getOps<SweepOp>())
    mergeIn(*sweep.getBody());
}

void mergeSweeps(ProgramOp program) {
  for (PhaseOp phase : program.getOps<PhaseOp>())
    for (RowsOp rows : phase.getOps<RowsOp>())
      mergeIn(*rows.getBody());
  eraseDeadOps(program);

  for (BufferOp buffer : llvm::to_vector(program.getOps<BufferOp>())) {
    if (buffer.getKind() != BufferKind::Temporary ||
        !llvm::all_of(buffer->getUsers(), llvm::IsaPred<StoreOp>))
      continue;
    for (Operation *store : llvm::to_vector(buffer->getUsers()))
      store->erase();
    buffer.erase();
  }
  eraseDeadOps(program);
}

} // namespace evoc::transforms
