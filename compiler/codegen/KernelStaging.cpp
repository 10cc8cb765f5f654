// The emitter's staged operands. The rows of a GPU's block each compute the operand for some of a
// product's indices, into memory that they share, and then all take their terms from there in turn.
#include "compiler/codegen/KernelEmitter.h"
#include "compiler/codegen/PackBackend.h"

#include <llvm/Support/SaveAndRestore.h>

using namespace mlir;
using namespace evoc::kernel;

namespace evoc::codegen {

static int64_t stagedStepLength(SweepOp product) {
  return warpThreads * cast<SweepOp>(product->getParentOp()).getSpread();
}

/// The indices that fit at once: a power of two.
static int64_t stagedIndices(SweepOp product) {
  return stagingBytes / (stagedStepLength(product) * elementBytes(product.getResultTypes()[0]));
}

Access KernelEmitter::describeStaged(SweepOp product, Value number) {
  using U32 = PackBackend::U32;
  PackBackend n(b);
  const int64_t length = stagedStepLength(product);
  const U32 line = (n.wrap<U32>(number) & n.u32(stagedIndices(product) - 1)) * n.u32(length);
  const Pack first = (line + (n.wrap<U32>(spread->step.first) & n.u32(length - 1))).pack;
  Pack index;
  for (size_t part = 0; part < spread->step.parts(); ++part)
    index.parts.push_back(b.make<arith::AddIOp>(first, b.integer(part))[0]);
  return {.buffer = lanes.team().memory,
          .element = product.getResultTypes()[0],
          .index = index,
          .guard = b.always(),
          .step = &spread->step,
          .first = first[0],
          .stride = 1,
          .isAligned = true};
}

void KernelEmitter::emitStagedSteps(SweepState &state, Value first, int64_t count) {
  SweepOp product = state.sweep;
  const Lanes::Team team = lanes.team();
  auto sum = [&](Value x, Value y) { return b.make<arith::AddIOp>(x, y)[0]; };
  for (int64_t done = 0; done < count; done += stagedIndices(product)) {
    const int64_t length = std::min(stagedIndices(product), count - done);
    Value begin = sum(first, b.integer(done));
    lanes.synchronizeTeam();
    for (int64_t turn = 0; turn < length; turn += team.size) {
      Value hasIndex = turn + team.size <= length ? b.always()
                                                  : b.compare(arith::CmpIPredicate::ult, team.place,
                                                              b.integer(length - turn))[0];
      b.ifThen(hasIndex, [&] {
        const llvm::SaveAndRestore current(row);
        const llvm::SaveAndRestore one(block, std::vector{block.front()});
        Value number = sum(begin, sum(b.integer(turn), team.place));
        block.front().packs[product.getBody()->getArgument(0)] = number;
        emitBlock(*product.getBody());
        lanes.store(describeStaged(product, number),
                    block.front().packs.at(product.getYielded(0)[product.getStaged() - 1]));
      });
    }
    lanes.synchronizeTeam();
    emitSteps(state, begin, length);
  }
}

} // namespace evoc::codegen
