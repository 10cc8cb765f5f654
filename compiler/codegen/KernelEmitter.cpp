#include "compiler/codegen/KernelEmitter.h"

#include "compiler/codegen/Functions.h"
#include "compiler/costs/KernelCosts.h"
#include "runtime/plan/Plan.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>

using namespace mlir;
using namespace evoc::kernel;

namespace evoc::codegen {

KernelEmitter::KernelEmitter(PackBuilder &b, Lanes &lanes, Operation *rows,
                             const KernelInputs &inputs)
    : b(b), lanes(lanes), rows(rows), uses(rows), lazyArms(rows), changing(inputs.changing),
      control(inputs.control), signal(inputs.signal ? inputs.signal : inputs.control),
      generation(inputs.generation) {
  changing.insert_range(uses.written);
  for (auto [buffer, pointer] : inputs.buffers)
    start.packs[buffer] = pointer;
  seed = LLVM::LoadOp::create(
      b, b.getI64Type(), b.address(control, b.getI8Type(), b.integer(offsetof(Control, seed))));
}

void KernelEmitter::emitRowBlock(Value first, int64_t count) {
  block.assign(count, start);
  for (auto [number, each] : llvm::enumerate(block))
    each.packs[bodyOf(rows).getArgument(0)] = b.make<arith::AddIOp>(first, b.integer(number));
  emitBlock(bodyOf(rows));
}

void KernelEmitter::emitRows(Value first, int64_t count) {
  block.assign(1, start);
  enterStep(rows, first, count);
  block.front().packs[bodyOf(rows).getArgument(0)] = spread->step.index;
  emitBlock(bodyOf(rows));
  spread.reset();
}

void KernelEmitter::forEachRow(function_ref<void()> body) {
  for (Row &each : block) {
    row = &each;
    body();
  }
}

void KernelEmitter::enterStep(Operation *loop, Value first, int64_t count) {
  auto sweep = dyn_cast<SweepOp>(loop);
  spread = Spread{loop, lanes.beginStep(first, count, sweep ? sweep.getSpread() : 1), Strides(loop),
                  count};
}

void KernelEmitter::emitBlock(Block &ops) {
  const Location enclosing = b.getLoc();
  for (Operation &op : ops) {
    b.setLoc(op.getLoc());
    // Within a step, an element is read and written by the same lane.
    bool isOrdered = !spread && (isa<StoreOp>(op) || isSpreadSweep(&op)) && needsOrdering(&op);
    if (isOrdered)
      lanes.synchronize();
    if (auto sweep = dyn_cast<SweepOp>(op))
      emitSweep(sweep);
    else if (auto loop = dyn_cast<WhileOp>(op))
      emitWhile(loop);
    else if (!emitInterleaved(&op))
      forEachRow([&] { emit(&op); });
    if (isOrdered)
      lanes.synchronize();
  }
  b.setLoc(enclosing);
}

void KernelEmitter::emit(Operation *op) {
  auto define = [&](Pack value) { row->packs[op->getResult(0)] = std::move(value); };
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](arith::ConstantOp constant) { define(b.constant(constant.getValue())); })
      .Case([&](SeedOp) { define(seed); })
      .Case([&](GenerationOp) { define(generation); })
      .Case([&](ApplyOp each) {
        if (const LazyArms::Arm *arm = lazyArms.of(each))
          define(emitChoice(each, *arm));
        else if (!lazyArms.holds(each))
          define(emitApply(each));
      })
      .Case([&](DrawOp draw) { define(emitDraw(draw)); })
      .Case([&](LocalOp local) { emitLocal(local); })
      .Case([&](LoadOp load) { define(emitLoad(load)); })
      .Case([&](StoreOp store) { emitStore(store); })
      .Case([&](SortOp sort) {
        lanes.sort(describe(sort.getBuffer(), sort.getIndex(), {}), sort.getCount(),
                   sort.getWanted());
      })
      .Case([&](PrefetchOp prefetch) { emitPrefetch(prefetch); })
      .Case([&](CheckOp check) { emitCheck(check); })
      .Case([](YieldOp) {})
      .Default([](Operation *) { llvm_unreachable("no other op stands in a kernel"); });
}

bool KernelEmitter::emitInterleaved(Operation *op) {
  auto function = dyn_cast<ApplyOp>(op);
  if (!function || evo::costOf(function.getFn()) != evo::Cost::Polynomial || block.size() == 1 ||
      !spread || spread->step.parts() > 1 || !varies(function) || lazyArms.holds(function))
    return false;
  auto inputs = llvm::map_to_vector(function.getInputs(), [&](Value input) {
    Pack all;
    forEachRow([&] { all.parts.push_back(packOf(input)[0]); });
    return all;
  });
  const Pack results = apply(b, function.getFn(), inputs);
  for (auto [number, each] : llvm::enumerate(block))
    each.packs[function] = results[number];
  return true;
}

Pack KernelEmitter::emitApply(ApplyOp op) {
  auto inputs = llvm::map_to_vector(op.getInputs(), [&](Value input) { return packOf(input); });
  if (op.getFn() == evo::Fn::Convert)
    return convert(b, inputs[0], op.getInputs()[0].getType(), op.getType());
  return isBranchingIndex(op) ? emitIndex(op) : apply(b, op.getFn(), inputs);
}

Pack KernelEmitter::emitChoice(ApplyOp choice, const LazyArms::Arm &arm) {
  auto emitArm = [&] {
    for (ApplyOp op : arm.ops) {
      b.setLoc(op.getLoc());
      row->packs[op] = emitApply(op);
    }
    b.setLoc(choice.getLoc());
  };
  if (!varies(choice) || !lanes.predictsBranches()) {
    emitArm();
    return emitApply(choice);
  }
  auto inEveryLane = [&](unsigned operand) {
    const Pack &given = packOf(choice.getInputs()[operand]);
    Pack whole;
    for (size_t part = 0; part < spread->step.parts(); ++part)
      whole.parts.push_back(b.splat(given[part], lanes.partType(given.elementType())));
    return whole;
  };
  Pack isTaken = packOf(choice.getInputs()[0]);
  if (arm.operand == 2)
    isTaken = b.make<arith::XOrIOp>(isTaken, b.always());
  auto taken = [&] {
    emitArm();
    return inEveryLane(arm.operand);
  };
  return b.ifElse(isTaken[0], taken, inEveryLane(3 - arm.operand));
}

/// False once the host has asked for the run to be abandoned.
Value KernelEmitter::isWanted() {
  Value address = b.address(signal, b.getI8Type(), b.integer(offsetof(Control, abandon)));
  Value word = LLVM::LoadOp::create(b, b.getI32Type(), address, 4, /*isVolatile=*/true);
  return b.compare(arith::CmpIPredicate::eq, spread ? word : lanes.agree(word), b.integer(0))[0];
}

// Lanes whose flag is clear stay in the loop, inactive, until all are. The rows of a block all have
// the same flag.
void KernelEmitter::emitWhile(WhileOp loop) {
  bool diverges = varies(loop.getFlag());
  Pack outer = diverges ? spread->step.active : Pack(b.always());
  auto running = [&] {
    Pack flag = block.front().locals.at(loop.getFlag()).load(b.integer(0), b.always());
    return b.select(outer, flag, b.zero(b.getI1Type()));
  };
  auto emitBody = [&] {
    if (diverges)
      spread->step.active = running();
    emitBlock(*loop.getBody());
    if (diverges)
      spread->step.active = outer;
  };
  b.ifThen(b.any(running()), [&] {
    if (loop.getOnce())
      return emitBody();
    // A brief loop looks only as it starts, and not at all inside another or if it is tiny.
    Value atStart;
    if (costs::isBrief(loop)) {
      auto around = loop->getParentOfType<WhileOp>();
      const bool isTiny = costs::estimateWork(loop) <= costs::unwatchedWork;
      atStart = isTiny || (around && !around.getOnce() && costs::isBrief(around)) ? b.always()
                                                                                  : isWanted();
    }
    b.repeat([&] {
      Value wanted = atStart ? atStart : isWanted();
      emitBody();
      return b.both(wanted, b.any(running()))[0];
    });
  });
}

Pack KernelEmitter::emitDraw(DrawOp draw) {
  Stream stream{packOf(draw.getKey()), packOf(draw.getRow()), packOf(draw.getGeneration()),
                b.integer(draw.getSite())};
  bool isNarrow = draw.getType().isF32();
  if (spread && spread->strides.sharesBlocks(draw) && lanes.drawsRuns(spread->step))
    return lanes.drawRun(draw.getDistribution(), draw.getType(), stream, firstOf(draw.getColumn()),
                         spread->step);
  Pack column = packOf(draw.getColumn());
  if (!innermost || !innermost->grouped || !innermost->grouped->sharesBlocks(draw))
    return drawEach(b, draw.getDistribution(), draw.getType(), stream, column);
  int64_t place = innermost->placeInGroup % (isNarrow ? 4 : 2);
  if (place == 0)
    row->blocks[draw] = blockValues(b, draw.getDistribution(), draw.getType(), stream,
                                    b.make<arith::ShRUIOp>(column, b.integer(isNarrow ? 2 : 1)));
  return row->blocks[draw][place];
}

} // namespace evoc::codegen
