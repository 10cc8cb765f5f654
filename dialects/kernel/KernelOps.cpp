// The kernel dialect's verifiers.
#include "dialects/kernel/KernelOps.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/IR/DialectImplementation.h>

using namespace mlir;

static void printReductions(OpAsmPrinter &printer, Operation * /*op*/, ArrayAttr reductions) {
  for (auto reduction : reductions.getAsRange<evoc::evo::ReductionAttr>())
    printer << ' ' << stringifyReduction(reduction.getValue());
}

static ParseResult parseReductions(OpAsmParser &parser, ArrayAttr &reductions) {
  SmallVector<Attribute> kinds;
  StringRef word;
  while (succeeded(parser.parseOptionalKeyword(&word, {"sum", "prod", "min", "max", "dot"})))
    kinds.push_back(
        evoc::evo::ReductionAttr::get(parser.getContext(), *evoc::evo::symbolizeReduction(word)));
  reductions = parser.getBuilder().getArrayAttr(kinds);
  return success();
}

#include <dialects/kernel/KernelDialect.cpp.inc>
#include <dialects/kernel/KernelEnums.cpp.inc>
#include <dialects/kernel/KernelInterfaces.cpp.inc>
#define GET_ATTRDEF_CLASSES
#include <dialects/kernel/KernelAttributes.cpp.inc>
#define GET_OP_CLASSES
#include <dialects/kernel/KernelOps.cpp.inc>

namespace evoc::kernel {

void KernelDialect::initialize() {
  addAttributes<BlockShapeAttr>();
  addOperations<
#define GET_OP_LIST
#include <dialects/kernel/KernelOps.cpp.inc>
      >();
}

PhaseOp ProgramOp::getInitialPhase() { return *getOps<PhaseOp>().begin(); }
PhaseOp ProgramOp::getGenerationPhase() { return *std::next(getOps<PhaseOp>().begin()); }

static LogicalResult verifyArena(ProgramOp program) {
  struct Place {
    BufferOp buffer;
    Lifetime lifetime;
    int64_t beginBytes, endBytes;
  };
  SmallVector<Place> places;
  for (auto [buffer, lifetime] : arenaLifetimes(program)) {
    ArrayRef<int64_t> offsets = buffer.getOffsets().value_or(ArrayRef<int64_t>());
    if (offsets.size() != (buffer.getPrevious() ? 2 : 1))
      return buffer.emitOpError("needs one offset, or two if it swaps");
    for (int64_t offset : offsets) {
      int64_t end = offset + buffer.getBytes();
      if (offset < 0 || offset % arenaAlignmentBytes != 0 ||
          end > static_cast<int64_t>(*program.getArenaBytes()))
        return buffer.emitOpError("must be aligned and inside the arena");
      places.push_back({buffer, lifetime, offset, end});
    }
  }
  llvm::stable_sort(places, [](auto &a, auto &b) { return a.beginBytes < b.beginBytes; });
  for (auto *low = places.begin(); low != places.end(); ++low)
    for (auto *high = low + 1; high != places.end() && high->beginBytes < low->endBytes; ++high)
      if (low->lifetime.overlaps(high->lifetime))
        return high->buffer.emitOpError("overlaps '") << low->buffer.getName() << "' while live";
  return success();
}

LogicalResult ProgramOp::verifyRegions() {
  if (llvm::range_size(getOps<PhaseOp>()) != 2)
    return emitOpError("needs two phases");
  return getArenaBytes() ? verifyArena(*this) : success();
}

static LogicalResult verifySteps(Operation *op) {
  if (!llvm::all_of(bodyOf(op), llvm::IsaPred<StepOp, RepeatOp, JoinOp>))
    return op->emitOpError("may hold only steps");
  return success();
}

LogicalResult PhaseOp::verify() { return verifySteps(*this); }
LogicalResult RepeatOp::verify() { return verifySteps(*this); }

LogicalResult WhileOp::verify() {
  return isLocal(getFlag()) ? success() : emitOpError("needs a local flag");
}

int64_t BufferOp::getRowBytes() {
  const DenseI64ArrayAttr chunk = getChunkAttr();
  return chunk ? bytesOf(getResult()) / chunk[1] : 0;
}

int64_t BufferOp::getBytes() {
  const DenseI64ArrayAttr chunk = getChunkAttr();
  return chunk ? chunk[0] * getRowBytes() : bytesOf(getResult());
}

PreviousOp BufferOp::getPrevious() {
  for (Operation *user : getResult().getUsers())
    if (auto previous = dyn_cast<PreviousOp>(user))
      return previous;
  return {};
}

void BufferOp::getAsmResultNames(OpAsmSetValueNameFn setName) { setName(getResult(), getName()); }

LogicalResult BufferOp::verify() {
  BufferKind kind = getKind();
  bool numbered =
      kind == BufferKind::State || kind == BufferKind::Track || kind == BufferKind::Param;
  if (getNumber().has_value() != numbered)
    return emitOpError("has a number if and only if it is a state, a track or a param");
  if (getData().has_value() != (kind == BufferKind::Constant))
    return emitOpError("has data if and only if it is a constant");
  const DenseI64ArrayAttr chunk = getChunkAttr();
  if (chunk && (kind != BufferKind::Temporary || chunk.size() != 2 || chunk[0] < 1 ||
                chunk[0] > chunk[1] || bytesOf(getResult()) % chunk[1] != 0))
    return emitOpError("can hold a chunk only of a temporary's rows");
  if (getRecycled() && kind != BufferKind::Temporary)
    return emitOpError("can be recycled only if it is a temporary");
  return success();
}

void PreviousOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  if (BufferOp state = bufferOf(getResult()))
    setName(getResult(), ("previous_" + state.getName()).str());
}

LogicalResult PreviousOp::verify() {
  auto state = getState().getDefiningOp<BufferOp>();
  if (!state || state.getKind() != BufferKind::State)
    return emitOpError("takes a state");
  return success();
}

static LogicalResult verifyTakesIndex(Operation *op) {
  Region &body = op->getRegion(0);
  if (body.getNumArguments() != 1 || !body.getArgument(0).getType().isInteger(32))
    return op->emitOpError("needs a body that takes one i32");
  return success();
}

SmallVector<Value> RowsOp::getBuffers() {
  SmallVector<Value> buffers = BufferUses(*this).all.takeVector();
  llvm::sort(buffers, [](Value a, Value b) {
    return a.getDefiningOp()->isBeforeInBlock(b.getDefiningOp());
  });
  return buffers;
}

bool RowsOp::takesRange() { return getChunkRows() > 0 || getFedExtern(); }

int64_t RowsOp::getLocalBytes() {
  int64_t bytes = 0;
  walk([&](LocalOp local) { bytes += llvm::alignTo(bytesOf(local), 16); });
  return bytes;
}

int64_t RowsOp::getSharedBytes() {
  int64_t bytes = 0;
  walk([&](LocalOp local) { bytes += local.isShared() ? llvm::alignTo(bytesOf(local), 16) : 0; });
  return bytes;
}

bool LocalOp::isShared() {
  Operation *scope = (*this)->getParentOp();
  return getType().getNumElements() > 1 && llvm::any_of((*this)->getUsers(), [&](Operation *user) {
           if (isa<SortOp>(user))
             return true;
           while (user != scope && !isSpreadSweep(user))
             user = user->getParentOp();
           return user != scope;
         });
}

ExternOp RowsOp::getFedExtern() {
  auto next = dyn_cast_or_null<ExternOp>((*this)->getNextNode());
  return next && next.getFed() ? next : nullptr;
}

bool canFeed(Operation *step, ExternOp call) {
  auto rows = dyn_cast_or_null<RowsOp>(step);
  if (!rows || call.getCount() || rows.getCount() != call.getRows() ||
      shapeOf(call.getSource()).take_front() != ArrayRef<int64_t>(call.getRows()))
    return false;
  BufferUses uses(rows);
  auto isPrivate = [&](Value buffer) {
    return bufferOf(buffer).getKind() == BufferKind::Temporary &&
           llvm::all_of(buffer.getUsers(),
                        [&](Operation *user) { return user == call || rows->isAncestor(user); });
  };
  return uses.written.contains(call.getSource()) && !uses.all.contains(call.getScores()) &&
         (!call.getExchanges() || llvm::all_of(uses.written, isPrivate));
}

LogicalResult ExternOp::verify() {
  if (getFed() && !canFeed((*this)->getPrevNode(), *this))
    return emitOpError("is fed only by a kernel that writes its rows and leaves its scores alone");
  return success();
}

LogicalResult BlockShapeAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                     int64_t threadsPerRow, int64_t rowsPerBlock,
                                     bool /*fillsDevice*/) {
  constexpr int64_t mostThreads = 1024;
  if (!llvm::isPowerOf2_64(threadsPerRow) || threadsPerRow == 2 ||
      (threadsPerRow > warpThreads && rowsPerBlock != 1))
    return emitError()
           << "a row needs a thread, 4 to 32 of a warp's, or a whole block of 2^n warps";
  if (rowsPerBlock < 1 || rowsPerBlock > mostThreads / threadsPerRow)
    return emitError() << "a block has 1 to " << mostThreads << " threads";
  return success();
}

static LogicalResult verifyShape(RowsOp rows, BlockShapeAttr shape) {
  if (rows.getSpread() || rows.getCount() % rows.getStep() != 0 || evo::holds<BlockOp>(rows))
    return rows.emitOpError("can give its threads only whole steps of plain rows");
  const bool fits = !evo::holds(rows, [&](Operation *op) {
    if (!isSpreadSweep(op))
      return false;
    const int64_t parts = cast<SweepOp>(op).getSpread();
    return shape.getThreadsPerRow() == 1 ||
           (parts != partsPerThread && (parts != 1 || op->getNumResults() > 0));
  });
  if (!fits)
    return rows.emitOpError("can spread a sweep only over threads, with ")
           << partsPerThread << " indices for each, or 1 if it reduces nothing";
  return success();
}

static LogicalResult verifySchedule(RowsOp rows) {
  const uint32_t step = rows.getStep();
  if (!llvm::isPowerOf2_32(step) || rows.getChunkRows() % step != 0)
    return rows.emitOpError("needs a step that is a power of two, and divides its chunk");
  if (auto blocks = rows.getOps<BlockOp>(); !blocks.empty()) {
    SmallVector<uint32_t> counts{step, rows.getCount() % step};
    llvm::erase(counts, 0);
    if (rows.getSpread() || rows.getBody()->getOperations().size() != counts.size() ||
        !llvm::equal(counts, llvm::map_range(blocks, [](BlockOp each) { return each.getCount(); })))
      return rows.emitOpError("needs just a block for a full step, and one for the rest");
  }
  return rows.getShape() ? verifyShape(rows, *rows.getShape()) : success();
}

LogicalResult BlockOp::verifyRegions() { return verifyTakesIndex(*this); }

LogicalResult JoinOp::verifyRegions() {
  if (getShapes().size() < 2 || getShapes().size() != getBody()->getOperations().size() ||
      !llvm::all_of(*getBody(), llvm::IsaPred<RowsOp, LibraryOp>))
    return emitOpError("needs at least two kernels, and a shape for each");
  for (auto [step, shape] : llvm::zip(*getBody(), getShapes().getAsRange<BlockShapeAttr>())) {
    if (shape.getThreads() > getThreads() ||
        (shape.getThreadsPerRow() > warpThreads && shape.getThreadsPerRow() != getThreads()))
      return emitOpError("has a shape that does not fit its blocks");
    auto rows = dyn_cast<RowsOp>(step);
    if (getBlocks() > 1 && !step.getPrevNode() &&
        (!rows || getBlocks() * shape.getRowsPerBlock() * rows.getStep() < rows.getCount()))
      return emitOpError("must deal all the rows of its first kernel to its blocks");
    if (rows && rows.takesRange())
      return rows.emitOpError("runs in chunks, and cannot share a launch");
    if (rows && failed(verifyShape(rows, shape)))
      return failure();
  }
  return success();
}

LogicalResult RowsOp::verifyRegions() {
  BufferUses uses(*this);
  if (getLive() && (shapeOf(getLive())[0] != getCount() || uses.written.contains(getLive())))
    return emitOpError("needs a bool for each row, from an earlier step");
  for (Value used : uses.all)
    if (BufferOp buffer = bufferOf(used);
        buffer && buffer.getRowBytes() > 0 &&
        buffer.getBytes() != bytesOf(used) / getCount() * getChunkRows())
      return emitOpError("must run as many rows at a time as its buffers hold");
  WalkResult found = walk([&](LoadOp load) -> WalkResult {
    if (!load.getOwnRow() && uses.written.contains(load.getBuffer()))
      return load.emitOpError("may read another row of a buffer that its kernel writes");
    return WalkResult::advance();
  });
  return found.wasInterrupted() || failed(verifySchedule(*this)) ? failure()
                                                                 : verifyTakesIndex(*this);
}

static LogicalResult verifyWritable(Operation *writer, Value written) {
  auto buffer = written.getDefiningOp<BufferOp>();
  if (!buffer || buffer.getKind() == BufferKind::Param || buffer.getKind() == BufferKind::Constant)
    return writer->emitOpError("writes a buffer that is read-only");
  return success();
}

LogicalResult LibraryOp::verify() {
  for (Value written : getOperands().drop_front(getInputs().size())) {
    if (llvm::count(getOperands(), written) > 1)
      return emitOpError("needs outputs and scratch that it uses for nothing else");
    if (failed(verifyWritable(*this, written)))
      return failure();
  }
  return success();
}

evo::Reduction SweepOp::getReduction(unsigned result) {
  return cast<evo::ReductionAttr>(getReductions()[result]).getValue();
}

static unsigned arityOf(evo::Reduction kind) { return kind == evo::Reduction::Dot ? 2 : 1; }

OperandRange SweepOp::getYielded(unsigned result) {
  unsigned first = 0;
  for (unsigned earlier = 0; earlier < result; ++earlier)
    first += arityOf(getReduction(earlier));
  return getBody()->getTerminator()->getOperands().slice(first, arityOf(getReduction(result)));
}

bool SweepOp::hasProduct() {
  return llvm::is_contained(getReductions().getAsValueRange<evo::ReductionAttr>(),
                            evo::Reduction::Dot);
}

LogicalResult SweepOp::verifyRegions() {
  auto yield = dyn_cast<YieldOp>(getBody()->getTerminator());
  SmallVector<Type> expected;
  for (auto [number, type] : llvm::enumerate(getResultTypes()))
    if (number < getReductions().size())
      expected.append(arityOf(getReduction(number)), type);
  if (!yield || !llvm::equal(yield.getOperandTypes(), expected) ||
      getReductions().size() != getNumResults())
    return emitOpError("needs a reduction and a yielded element for each result");
  if (getSpread() > 0) {
    auto rows = (*this)->getParentOfType<RowsOp>();
    if (!maySpread() || !llvm::isPowerOf2_32(getSpread()) || getSpread() > mostSpread)
      return emitOpError("can be spread only if any order will do, and by 1, 2, 4 or 8");
    if ((rows && rows.getSpread()) || llvm::any_of(*getBody(), [](Operation &inner) {
          return evo::holds(&inner, isSpreadSweep);
        }))
      return emitOpError("is spread, and so is a loop round it or inside it");
  }
  if (getStaged() > 0 && (getStaged() > 2 || getNumResults() != 1 || !hasProduct() ||
                          !isSpreadSweep((*this)->getParentOp())))
    return emitOpError("can stage only an operand of its one product, inside a spread sweep");
  if (getTile() > 0 && (getOrdered() || getSpread() > 0 || !llvm::isPowerOf2_32(getTile())))
    return emitOpError("can have a tile of 2^n indices only if it is neither ordered nor spread");
  return verifyTakesIndex(*this);
}

LogicalResult StoreOp::verify() {
  return isLocal(getBuffer()) ? success() : verifyWritable(*this, getBuffer());
}

LogicalResult SortOp::verify() {
  if (getWanted() < 1 || getWanted() > getCount() ||
      getCount() > elementCount(shapeOf(getBuffer())))
    return emitOpError("needs elements that fit its buffer, and wants from one to all of them");
  return isLocal(getBuffer()) ? success() : verifyWritable(*this, getBuffer());
}

LogicalResult ApplyOp::verify() {
  if (!evo::isSignature(getFn(), getInputs().getTypes(), getType()))
    return emitOpError("has the wrong types for ") << stringifyFn(getFn());
  return success();
}

LogicalResult DrawOp::verify() {
  if (!evo::isSignature(getDistribution(), getType()))
    return emitOpError("has the wrong type for its distribution");
  return success();
}

} // namespace evoc::kernel
