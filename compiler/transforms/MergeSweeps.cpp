// Joins sweeps of one length, so that an element passes from one to the next in a register, and
// then drops the temporaries that nothing reads.
// Guarantees that no read or write of an element changes places with a write of it.
#include "compiler/costs/Prices.h"
#include "compiler/transforms/Passes.h"
#include "dialects/evo/Origin.h"

#include <mlir/IR/OperationSupport.h>

using namespace mlir;
using namespace evoc::kernel;

namespace evoc::transforms {

#define GEN_PASS_DEF_MERGESWEEPSPASS
#include <compiler/transforms/Passes.h.inc>

// More reductions at once would not fit in registers.
constexpr unsigned maxReductions = 8;
// Nor would more polynomials, counted in words of 32 bits. Sweeps that pass values on merge anyway.
constexpr unsigned maxPolynomialWords = 8;
// Keeps the time linear in the length of a kernel.
constexpr size_t maxCandidates = 16, maxDistance = 1000, maxBodyOps = 1000;

/// Whether `mine`, in `first`, and `theirs`, in `second`, are equal at equal indices.
static bool isSameIndex(Value mine, SweepOp first, Value theirs, SweepOp second) {
  if (mine == theirs)
    return true;
  if (mine == first.getBody()->getArgument(0))
    return theirs == second.getBody()->getArgument(0);
  auto a = mine.getDefiningOp<ApplyOp>(), b = theirs.getDefiningOp<ApplyOp>();
  return a && b && a.getFn() == b.getFn() && a.getType() == b.getType() &&
         llvm::all_of_zip(a.getInputs(), b.getInputs(),
                          [&](Value x, Value y) { return isSameIndex(x, first, y, second); });
}

/// The last store of `first` to the buffer that the load reads, if there is one.
static StoreOp findForwardingStore(SweepOp first, LoadOp load) {
  StoreOp last;
  for (StoreOp store : first.getBody()->getOps<StoreOp>())
    if (store.getBuffer() == load.getBuffer())
      last = store;
  return last;
}

/// Whether every access of the two sweeps to the buffer is to the iteration's own element.
static bool meetInStep(SweepOp first, SweepOp second, Value buffer) {
  SmallVector<Value> indices[2];
  bool isDirect = true;
  for (auto [sweep, own] : llvm::zip(std::array{first, second}, indices)) {
    for (Operation *user : buffer.getUsers()) {
      if (!sweep->isAncestor(user))
        continue;
      isDirect &= user->getParentOp() == sweep && isa<LoadOp, StoreOp>(user);
      if (auto load = dyn_cast<LoadOp>(user))
        own.push_back(load.getIndex());
      else if (auto store = dyn_cast<StoreOp>(user))
        own.push_back(store.getIndex());
    }
  }
  return isDirect && llvm::all_of(indices[0], [&](Value mine) {
           return llvm::all_of(
               indices[1], [&](Value theirs) { return isSameIndex(mine, first, theirs, second); });
         });
}

namespace {

/// The results of a set of ops, and what they do to memory.
struct Effects {
  DenseSet<Value> results, used, written;

  void add(Operation *op) {
    BufferUses uses(op);
    results.insert_range(op->getResults());
    used.insert_range(uses.all);
    written.insert_range(uses.written);
  }

  bool feed(Operation *op) const {
    bool isUsed = false;
    op->walk([&](Operation *inner) {
      isUsed |=
          llvm::any_of(inner->getOperands(), [&](Value each) { return results.contains(each); });
    });
    return isUsed;
  }

  /// The buffers that both use and either writes.
  SmallVector<Value> contested(Operation *op) const {
    BufferUses uses(op);
    return llvm::filter_to_vector(uses.all, [&](Value buffer) {
      return (uses.written.contains(buffer) ? used : written).contains(buffer);
    });
  }

  bool mustPrecede(Operation *op) const { return feed(op) || !contested(op).empty(); }
};

} // namespace

static unsigned countPolynomialWords(SweepOp sweep) {
  unsigned words = 0;
  for (ApplyOp apply : sweep.getBody()->getOps<ApplyOp>())
    if (evo::costOf(apply.getFn()) == evo::Cost::Polynomial)
      words += apply.getType().getIntOrFloatBitWidth() / 32;
  return words;
}

/// The ops between the sweeps that can go ahead of the first, or nothing if they cannot merge.
static std::optional<SmallVector<Operation *>> planMerge(SweepOp first, SweepOp second) {
  if (first.getExtent() != second.getExtent() || first.getOrdered() || second.getOrdered() ||
      first.getNumResults() + second.getNumResults() > maxReductions)
    return std::nullopt;
  if (llvm::hasNItemsOrMore(*first.getBody(), maxBodyOps))
    return std::nullopt;
  // A product takes its elements in turn, and would keep the other sweep from using lanes.
  if (first.hasProduct() != second.hasProduct())
    return std::nullopt;
  // Short ones have no loop to share, and would only need more registers at once.
  if (first.hasProduct() && first.getExtent() < costs::wideRow)
    return std::nullopt;
  Effects ofFirst, ofDependents;
  ofFirst.add(first);
  BufferUses uses(second);
  SmallVector<Value> contested = ofFirst.contested(second);
  if (contested.empty() &&
      countPolynomialWords(first) + countPolynomialWords(second) > maxPolynomialWords)
    return std::nullopt;
  for (Value buffer : contested) {
    bool rewrites = ofFirst.written.contains(buffer) && uses.written.contains(buffer);
    if (rewrites || !meetInStep(first, second, buffer))
      return std::nullopt;
  }
  SmallVector<Operation *> independent;
  for (Operation *op = first->getNextNode(); op != second; op = op->getNextNode()) {
    if (ofFirst.mustPrecede(op) || ofDependents.mustPrecede(op))
      ofDependents.add(op);
    else
      independent.push_back(op);
  }
  if (ofFirst.feed(second) || ofDependents.mustPrecede(second))
    return std::nullopt;
  return independent;
}

static void eraseRepeats(Block &block) {
  llvm::DenseMap<size_t, SmallVector<Operation *, 1>> seen;
  BufferUses uses(block.getParentOp());
  for (Operation &op : llvm::make_early_inc_range(block)) {
    auto load = dyn_cast<LoadOp>(op);
    bool isSteady =
        load && uses.read.contains(load.getBuffer()) && !uses.written.contains(load.getBuffer());
    if (!isSteady && !isa<ApplyOp, DrawOp>(op))
      continue;
    auto &alike =
        seen[llvm::hash_combine(llvm::hash_combine_range(op.getOperands()), op.hashProperties()) >>
             1];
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
    if (StoreOp store = findForwardingStore(first, load)) {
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
  SmallVector<Type> types(first.getResultTypes());
  llvm::append_range(types, second.getResultTypes());
  auto merged = SweepOp::create(builder, evo::mergeLocations(first, second), types,
                                first.getExtent(), builder.getArrayAttr(reductions), false);
  merged.getBodyRegion().takeBody(first.getBodyRegion());
  first.replaceAllUsesWith(merged.getResults().take_front(first.getNumResults()));
  second.replaceAllUsesWith(merged.getResults().take_back(second.getNumResults()));
  first.erase();
  second.erase();
}

static void mergeIn(Block &block) {
  for (SweepOp second : llvm::to_vector(block.getOps<SweepOp>())) {
    size_t tried = 0, distance = 0;
    for (Operation *op = second->getPrevNode();
         op && tried < maxCandidates && distance < maxDistance;
         op = op->getPrevNode(), ++distance) {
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
  for (Operation &op : block)
    if (op.getNumRegions() > 0)
      mergeIn(op.getRegion(0).front());
}

/// Returns whether there were any.
static bool eraseUnreadStores(ProgramOp program) {
  SmallVector<Operation *> unread;
  program.walk([&](Operation *op) {
    auto buffer = dyn_cast<BufferOp>(op);
    bool isTemporary = isa<LocalOp>(op) || (buffer && buffer.getKind() == BufferKind::Temporary);
    if (isTemporary && llvm::all_of(op->getUsers(), llvm::IsaPred<StoreOp>))
      unread.push_back(op);
  });
  for (Operation *memory : unread) {
    for (Operation *store : llvm::to_vector(memory->getUsers()))
      store->erase();
    memory->erase();
  }
  return !unread.empty();
}

EVOC_PASS(MergeSweepsPass) {
  ProgramOp program = getOperation();
  for (Operation *step : stepsOf(program))
    if (auto rows = dyn_cast<RowsOp>(step))
      mergeIn(*rows.getBody());
  do
    eraseDeadOps(program);
  while (eraseUnreadStores(program));
}

} // namespace evoc::transforms
