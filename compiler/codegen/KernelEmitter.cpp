#include "compiler/codegen/KernelEmitter.h"

#include "compiler/codegen/Functions.h"
#include "compiler/codegen/PackBackend.h"
#include "runtime/Plan.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>

using namespace mlir;
using namespace evoc::kernel;

namespace evoc::codegen {

// With constant columns, four neighbouring draws share their block, and a sum needs no memory.
constexpr int64_t longestUnrolledSweep = 8;

KernelEmitter::KernelEmitter(PackBuilder &b, Lanes &lanes, RowsOp rows, const SpreadLoops &spread,
                             const KernelInputs &inputs)
    : b(b), lanes(lanes), rows(rows), spreadLoops(spread), uses(rows), control(inputs.control),
      generation(inputs.generation) {
  for (auto [buffer, pointer] : llvm::zip_equal(uses.all, inputs.buffers))
    packs[buffer] = pointer;
  seed = LLVM::LoadOp::create(
      b, b.getI64Type(), b.address(control, b.getI8Type(), b.integer(offsetof(Control, seed))));
}

void KernelEmitter::emitRow(Value row) { emitBody(rows, row); }

void KernelEmitter::emitRows(Value start, int64_t count) {
  enterStep(rows, start, count);
  emitBody(rows, spread->step.index);
  spread.reset();
}

void KernelEmitter::enterStep(Operation *loop, Value start, int64_t count) {
  spread = Spread{bodyOf(loop).getArgument(0), lanes.beginStep(start, count), Strides(loop)};
}

void KernelEmitter::emitBody(Operation *loop, const Pack &index) {
  packs[bodyOf(loop).getArgument(0)] = index;
  for (Operation &op : bodyOf(loop)) {
    // Within a step, an element is read and written by the same lane.
    bool isOrdered =
        !spread && (isa<StoreOp>(op) || spreadLoops.contains(&op)) && needsOrdering(&op);
    if (isOrdered)
      lanes.synchronize();
    emit(&op);
    if (isOrdered)
      lanes.synchronize();
  }
}

bool KernelEmitter::needsOrdering(Operation *op) {
  BufferUses own(op);
  return llvm::any_of(own.written, [&](Value buffer) { return uses.read.contains(buffer); });
}

void KernelEmitter::emit(Operation *op) {
  auto define = [&](Pack value) { packs[op->getResult(0)] = std::move(value); };
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](arith::ConstantOp constant) { define(b.constant(constant.getValue())); })
      .Case([&](SeedOp) { define(seed); })
      .Case([&](GenerationOp) { define(generation); })
      .Case([&](ApplyOp each) {
        auto inputs =
            llvm::map_to_vector(each.getInputs(), [&](Value input) { return packs.at(input); });
        define(apply(b, each.getFn(), inputs));
      })
      .Case([&](DrawOp draw) { define(emitDraw(draw)); })
      .Case([&](LoadOp load) { define(emitLoad(load)); })
      .Case([&](StoreOp store) { emitStore(store); })
      .Case([&](CheckOp check) { emitCheck(check); })
      .Case([&](SweepOp sweep) { emitSweep(sweep); })
      .Case([](YieldOp) {})
      .DefaultUnreachable("no other op stands in a kernel");
}

Reducer::Layout KernelEmitter::layoutOf(SweepOp sweep, int64_t stepLength, Type element) {
  if (stepLength > 1)
    return {sweep.getExtent(), stepLength, lanes.partType(element), lanes.partsOf(stepLength)};
  if (spread)
    return {sweep.getExtent(), 1, lanes.partType(element), spread->step.parts()};
  return {sweep.getExtent(), 1, element, 1};
}

void KernelEmitter::emitSweep(SweepOp sweep) {
  bool isSpread = spreadLoops.contains(sweep);
  int64_t stepLength = isSpread ? lanes.stepLength(sweep) : 1;
  std::vector<Reducer> reducers;
  for (auto [number, type] : llvm::enumerate(sweep.getResultTypes()))
    reducers.emplace_back(b, lanes, sweep.getReduction(number), layoutOf(sweep, stepLength, type));

  auto emitStep = [&](Value number, int64_t count) {
    if (isSpread)
      enterStep(sweep, b.make<arith::MulIOp>(number, b.integer(stepLength))[0], count);
    emitBody(sweep, isSpread ? spread->step.index : Pack(number));
    for (auto [reducer, value] :
         llvm::zip(reducers, sweep.getBody()->getTerminator()->getOperands()))
      reducer.add(number, packs.at(value), count < stepLength ? &spread->step : nullptr);
    if (isSpread)
      spread.reset();
  };
  int64_t fullSteps = sweep.getExtent() / stepLength;
  if (fullSteps <= (isSpread || holdsSweeps(sweep) ? 1 : longestUnrolledSweep)) {
    for (int64_t number = 0; number < fullSteps; ++number)
      emitStep(b.integer(number), stepLength);
  } else {
    b.loop(b.integer(0), b.integer(fullSteps), [&](Value number) { emitStep(number, stepLength); });
  }
  if (int64_t rest = sweep.getExtent() % stepLength)
    emitStep(b.integer(fullSteps), rest);

  for (auto [reducer, result] : llvm::zip(reducers, sweep.getResults()))
    packs[result] = reducer.finish();
}

Value KernelEmitter::firstOf(Value value) {
  if (value == spread->counter)
    return spread->step.first;
  if (spread->strides.of(value) == 0)
    return packs.at(value)[0];
  auto op = value.getDefiningOp<ApplyOp>();
  return apply(b, op.getFn(), {firstOf(op.getInputs()[0]), firstOf(op.getInputs()[1])})[0];
}

Access KernelEmitter::describe(Value buffer, Value index, Value guard) {
  Type element = elementTypeOf(buffer);
  Access access{.buffer = packs.at(buffer)[0],
                .element = element.isInteger(1) ? b.getI8Type() : element,
                .index = packs.at(index),
                .guard = guard ? packs.at(guard) : b.always(),
                .isReadOnly = !uses.written.contains(buffer)};
  if (!spread)
    return access;
  Strides &strides = spread->strides;
  if (strides.of(index) != 0 || (guard && strides.of(guard) != 0))
    access.step = &spread->step;
  if (strides.of(index) == 1) {
    access.first = firstOf(index);
    access.isAligned = strides.isAlignedRun(index);
  }
  return access;
}

Pack KernelEmitter::emitLoad(LoadOp load) {
  Pack value = lanes.load(describe(load.getBuffer(), load.getIndex(), load.getGuard()));
  if (load.getType().isInteger(1))
    return b.compare(arith::CmpIPredicate::ne, value, b.integer(0, 8));
  return value;
}

void KernelEmitter::emitStore(StoreOp store) {
  Pack value = packs.at(store.getValue());
  if (value.elementType().isInteger(1))
    value = b.convert<arith::ExtUIOp>(value, b.getI8Type());
  lanes.store(describe(store.getBuffer(), store.getIndex(), {}), value);
}

Pack KernelEmitter::emitDraw(DrawOp draw) {
  Stream stream{packs.at(draw.getKey()), packs.at(draw.getRow()), packs.at(draw.getGeneration()),
                b.integer(draw.getSite())};
  if (spread && spread->strides.sharesBlocks(draw))
    return lanes.drawRun(draw.getDistribution(), stream, firstOf(draw.getColumn()), spread->step);
  return drawEach(b, draw.getDistribution(), stream, packs.at(draw.getColumn()));
}

void KernelEmitter::emitCheck(CheckOp check) {
  static_assert(offsetof(Control, halt) == 0);
  Pack holds = packs.at(check.getCondition());
  b.ifThen(b.any(spread ? b.both(holds, spread->step.active) : holds), [&] {
    PackBackend n(b);
    auto halt = n.widen(n.wrap<PackBackend::U32>(generation)) << n.u64(32);
    LLVM::AtomicRMWOp::create(b, LLVM::AtomicBinOp::umin, control,
                              (halt | n.u64(check.getNumber())).pack[0],
                              LLVM::AtomicOrdering::monotonic);
  });
}

} // namespace evoc::codegen
