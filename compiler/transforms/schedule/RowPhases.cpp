// Any order among rows will do, since a row reads only its own part of what its kernel writes.
#include "compiler/transforms/schedule/RowPhases.h"

#include "compiler/analysis/Strides.h"
#include "compiler/costs/KernelCosts.h"

#include <mlir/IR/IRMapping.h>

using namespace mlir;
using namespace evoc::kernel;
using evoc::evo::Fn;

namespace evoc::transforms {
namespace {

constexpr int64_t longestNarrowSweep = 8;
// In instructions: about a draw. Less gains no more than passing its values through memory costs.
constexpr double leastScalarWork = 24;
// For all the rows of a block, so that they stay in the first-level cache.
constexpr int64_t mostCarriedBytes = 32 << 10;
// Rows that are gathered from a buffer of that size are asked for so many rows ahead.
constexpr int64_t leastPrefetchedBytes = 1 << 20, prefetchDistance = 2;

using Ops = SmallVector<Operation *>;

bool isWide(Operation *op) {
  return evo::holds(op, [](Operation *inner) {
    auto sweep = dyn_cast<SweepOp>(inner);
    return sweep ? sweep.getExtent() > longestNarrowSweep : isa<SortOp>(inner);
  });
}

/// Which ops of a row's body go where.
struct Phases {
  /// The same for every row.
  llvm::SetVector<Operation *> common;
  SmallVector<Ops> all;
  DenseMap<Operation *, size_t> numberOf;
  Block *body;

  explicit Phases(RowsOp rows) : body(rows.getBody()) {
    const BufferUses uses(rows);
    auto isCommon = [&](Value value) {
      return value.getParentBlock() == body ? common.contains(value.getDefiningOp())
                                            : !uses.written.contains(value);
    };
    Ops scalar;
    for (Operation &op : *body) {
      if (op.getNumRegions() == 0 && !isa<LocalOp, StoreOp, CheckOp>(op) &&
          llvm::all_of(op.getOperands(), isCommon)) {
        common.insert(&op);
      } else if (isWide(&op)) {
        addScalar(std::exchange(scalar, {}));
        add({&op}, /*isApart=*/false);
      } else if (!isa<LocalOp>(op)) {
        scalar.push_back(&op);
      }
    }
    addScalar(scalar);
  }

  /// The first and the last that use it.
  std::pair<size_t, size_t> spanOf(Value value) const {
    std::pair<size_t, size_t> span{SIZE_MAX, 0};
    for (Operation *user : value.getUsers()) {
      const size_t number = numberOf.lookup(body->findAncestorOpInBlock(*user));
      span = {std::min(span.first, number), std::max(span.second, number)};
    }
    return span;
  }

  bool isCarried(LocalOp local) const { return spanOf(local).first < spanOf(local).second; }

private:
  void addScalar(const Ops &ops) {
    double work = 0;
    for (Operation *op : ops)
      work += costs::estimateWork(op);
    if (!ops.empty())
      add(ops, work >= leastScalarWork);
  }

  void add(const Ops &ops, bool isApart) {
    if (std::exchange(isLastApart, isApart) || isApart)
      all.emplace_back();
    for (Operation *op : ops) {
      all.back().push_back(op);
      numberOf[op] = all.size() - 1;
    }
  }

  bool isLastApart = true;
};

class PhaseWriter {
public:
  PhaseWriter(RowsOp rows, const Phases &phases, int64_t count)
      : phases(phases), count(count), alongRows(rows), b(rows.getLoc(), rows),
        block(BlockOp::create(b, count)) {
    b.createBlock(&block.getBodyRegion(), {}, b.getI32Type(), rows.getLoc());
    for (Operation *op : phases.common)
      b.clone(*op, common);
  }

  BlockOp write() {
    for (number = 0; number < phases.all.size(); ++number)
      writePhase();
    return block;
  }

private:
  Value integer(int64_t value) {
    return arith::ConstantOp::create(b, b.getI32IntegerAttr(static_cast<int32_t>(value)));
  }
  Value apply(Fn fn, Value x, Value y) {
    return ApplyOp::create(b, x.getType(), fn, ValueRange{x, y});
  }
  Value load(Value buffer, Value index) {
    return LoadOp::create(b, elementTypeOf(buffer), buffer, index, Value(), /*own_row=*/true);
  }

  /// Holds a value, or a local, for each row of the block.
  Value carrierOf(Value value) {
    Value &carrier = carriers[value];
    if (!carrier) {
      const OpBuilder::InsertionGuard restore(b);
      b.setInsertionPointToStart(block.getBody());
      carrier =
          LocalOp::create(b, isLocal(value) ? MemRefType::get(count * elementCount(shapeOf(value)),
                                                              elementTypeOf(value))
                                            : MemRefType::get(count, value.getType()));
      if (llvm::any_of(value.getUsers(), llvm::IsaPred<SortOp>))
        sorted.insert(carrier);
    }
    return carrier;
  }

  /// A scalar local stays private, and is handed from phase to phase.
  void bringIn(Value value) {
    if (own.contains(value) || value.getParentBlock() != phases.body)
      return;
    auto local = value.getDefiningOp<LocalOp>();
    if (!local)
      return own.map(value, load(carrierOf(value), place));
    if (phases.isCarried(local) && elementCount(shapeOf(local)) > 1)
      return own.map(value, carrierOf(value));
    Value copy = b.clone(*local, own)->getResult(0);
    const auto [first, last] = phases.spanOf(local);
    if (first < number)
      StoreOp::create(b, load(carrierOf(value), place), copy, integer(0));
    if (last > number)
      leaving.push_back(value);
  }

  /// Neighbouring lanes are rows in a short local, and elements in a long one or one that is
  /// sorted.
  template <class Access> void addressCarrier(Access access) {
    if (access.getBuffer().getParentBlock() != block.getBody() || !isLocal(access.getBuffer()))
      return;
    const OpBuilder::InsertionGuard restore(b);
    b.setInsertionPoint(access);
    const int64_t length = elementCount(shapeOf(access.getBuffer())) / count;
    Value major = place, minor = access.getIndex();
    if (length <= longestNarrowSweep && !sorted.contains(access.getBuffer()))
      std::swap(major, minor);
    Value start = apply(Fn::Mul, major, integer(major == place ? length : count));
    access.getIndexMutable().assign(apply(Fn::Add, start, minor));
  }

  /// If the load sweeps along a row whose place an earlier phase has found.
  void prefetchLaterRow(LoadOp each) {
    auto sweep = dyn_cast<SweepOp>(each->getParentOp());
    auto index = each.getIndex().getDefiningOp<ApplyOp>();
    if (!sweep || !index || index.getFn() != Fn::Add ||
        index.getInputs()[1] != sweep.getBody()->getArgument(0) ||
        bytesOf(each.getBuffer()) < leastPrefetchedBytes)
      return;
    Value start = index.getInputs()[0];
    if (phases.numberOf.lookup_or(start.getDefiningOp(), number) >= number || alongRows.of(start))
      return;
    Value later =
        apply(Fn::Minimum, apply(Fn::Add, place, integer(prefetchDistance)), integer(count - 1));
    PrefetchOp::create(b, each.getBuffer(), load(carrierOf(start), later), sweep.getExtent());
  }

  void writePhase() {
    auto sweep = SweepOp::create(b, TypeRange(), count, b.getArrayAttr({}), /*ordered=*/false);
    const OpBuilder::InsertionGuard restore(b);
    place = b.createBlock(&sweep.getBodyRegion(), {}, b.getI32Type(), b.getLoc())->getArgument(0);
    own = common;
    own.map(phases.body->getArgument(0), apply(Fn::Add, block.getBody()->getArgument(0), place));
    for (Operation *op : phases.all[number]) {
      b.setLoc(op->getLoc());
      op->walk([&](LoadOp each) { prefetchLaterRow(each); });
      op->walk([&](Operation *inner) {
        for (Value operand : inner->getOperands())
          bringIn(operand);
      });
      b.clone(*op, own)->walk([&](Operation *inner) {
        if (auto loaded = dyn_cast<LoadOp>(inner))
          addressCarrier(loaded);
        else if (auto stored = dyn_cast<StoreOp>(inner))
          addressCarrier(stored);
        else if (auto sort = dyn_cast<SortOp>(inner))
          addressCarrier(sort);
      });
      for (Value result : op->getResults())
        if (phases.spanOf(result).second > number)
          StoreOp::create(b, own.lookup(result), carrierOf(result), place);
    }
    for (Value local : std::exchange(leaving, {}))
      StoreOp::create(b, load(own.lookup(local), integer(0)), carrierOf(local), place);
    YieldOp::create(b, ValueRange());
  }

  const Phases &phases;
  int64_t count;
  Strides alongRows;
  ImplicitLocOpBuilder b;
  BlockOp block;
  IRMapping common;
  DenseMap<Value, Value> carriers;
  DenseSet<Value> sorted;

  /// Of the phase being written: the row's place in the block, its values, and the scalar locals
  /// that a later phase needs.
  size_t number = 0;
  Value place;
  IRMapping own;
  SmallVector<Value> leaving;
};

} // namespace

OwningOpRef<BlockOp> splitIntoPhases(RowsOp rows, int64_t count) {
  const Phases phases(rows);
  int64_t carriedBytes = 0;
  for (LocalOp local : rows.getBody()->getOps<LocalOp>())
    carriedBytes += phases.isCarried(local) ? count * bytesOf(local) : 0;
  if (phases.all.size() < 2 || carriedBytes > mostCarriedBytes)
    return nullptr;
  return PhaseWriter(rows, phases, count).write();
}

} // namespace evoc::transforms
