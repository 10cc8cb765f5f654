#include "compiler/report/Culprit.h"

#include "compiler/Pipeline.h"
#include "compiler/PlanBuilder.h"
#include "compiler/reference/Interpreter.h"
#include "compiler/reference/ReferenceExecutor.h"
#include "compiler/transforms/fusion/Probes.h"
#include "dialects/evo/Origin.h"
#include "runtime/support/Hash.h"

using namespace mlir;
using evoc::transforms::probeNumbersOf;

namespace evoc::report {
namespace {

struct Probe {
  Value value;
  kernel::BufferOp buffer;
};

class Search {
public:
  Search(const Suspect &suspect, const std::optional<Snapshot> &before, Kernels lowered)
      : suspect(suspect), info(suspect.plan->program), before(before), kernels(std::move(lowered)) {
    evo::ProgramOp fused = *kernels.module->getOps<evo::ProgramOp>().begin();
    fused.walk([&](evo::MaterializeOp op) {
      for (int64_t number : probeNumbersOf(op))
        probes[number].value = op;
    });
    for (kernel::BufferOp buffer : kernels.program().getOps<kernel::BufferOp>())
      for (int64_t number : probeNumbersOf(buffer))
        probes[number].buffer = buffer;
    interpret(fused.getLoop());
  }

  Expected<std::optional<Culprit>> run() {
    kernel::ProgramOp program = kernels.program();
    std::vector<Step> steps;
    for (Operation &step :
         *(before ? program.getGenerationPhase() : program.getInitialPhase()).getBody()) {
      appendSteps(step, info, steps);
      const kernel::BufferUses uses(&step);
      std::vector<Probe> written;
      for (int64_t number : probeNumbersOf(&step))
        if (Probe probe = probes[number];
            probe.buffer && uses.written.contains(probe.buffer) && probe.buffer.getRowBytes() == 0)
          written.push_back(probe);
      if (written.empty())
        continue;
      Expected<std::vector<Tensor>> found = readAfter(steps.size(), written);
      EVOC_TRY(found);
      for (auto [probe, actual] : llvm::zip(written, *found))
        if (std::optional<Culprit> culprit = judge(step, probe, actual))
          return culprit;
    }
    return std::nullopt;
  }

private:
  void interpret(evo::LoopOp loop) {
    interpreter.seed = suspect.seed;
    interpreter.externs = suspect.externs.get();
    for (const Tensor &param : suspect.params)
      interpreter.params.push_back(reference::toArray(param));
    interpreter.run(*loop->getBlock(), {});
    if (!before)
      return;
    interpreter.generation = before->generation + 1;
    interpreter.run(loop.getGeneration().front(), reference::statesOf(*before, loop));
  }

  /// A track that a fault keeps from being read has no data.
  Expected<std::vector<Tensor>> readAfter(size_t stepCount, ArrayRef<Probe> wanted) const {
    // The buffers are read as if they were states. They come first, so that restoring them does
    // not overwrite a real one in the same memory.
    Plan plan = *suspect.plan;
    (before ? plan.generationSteps : plan.initialSteps).resize(stepCount);
    if (plan.cudaCode) {
      plan.cudaCode->wholeRun.reset();
      std::erase_if(plan.cudaCode->joins, [&](const CudaCode::Join &join) {
        return join.endStep > plan.generationSteps.size();
      });
    }
    Snapshot snapshot = before.value_or(Snapshot());
    std::vector<Tensor> values;
    for (auto [number, probe] : llvm::enumerate(wanted)) {
      const TensorType type = reference::toTensorType(probe.value.getType());
      const Binding binding = bindBuffer(Probe(probe).buffer, info);
      values.push_back({type});
      if (binding.space != Binding::Space::Arena)
        continue;
      plan.program.states.insert(plan.program.states.begin(), {nameOfProbe(number), type});
      plan.states.insert(plan.states.begin(), binding);
      snapshot.states.insert(snapshot.states.begin(), {type, std::vector<std::byte>(type.bytes())});
    }

    auto executor = suspect.createExecutor(std::make_shared<const Plan>(std::move(plan)));
    EVOC_TRY(executor);
    (*executor)->externs = suspect.externs;
    const TrackSink readTracks = [&](uint32_t, std::span<const std::byte> slot) {
      for (auto [probe, value] : llvm::zip(wanted, values))
        if (Binding at = bindBuffer(Probe(probe).buffer, info); at.space != Binding::Space::Arena)
          llvm::append_range(value.data, slot.subspan(at.offsetBytes[0], value.type.bytes()));
    };
    EVOC_TRY((*executor)->start(suspect.seed, suspect.params, before ? TrackSink() : readTracks));
    if (before) {
      EVOC_TRY((*executor)->restore(snapshot));
      EVOC_TRY((*executor)->advance(1, readTracks));
    }
    for (auto [index, state] : llvm::enumerate((*executor)->program().states)) {
      for (auto [number, value] : llvm::enumerate(values)) {
        if (state.name != nameOfProbe(number))
          continue;
        Expected<Tensor> read = (*executor)->readState(index);
        EVOC_TRY(read);
        value = std::move(*read);
      }
    }
    return values;
  }

  static std::string nameOfProbe(size_t number) { return fmt::format("0probe{}", number); }

  std::optional<Culprit> judge(Operation &step, Probe probe, Tensor &actual) const {
    if (actual.data.empty())
      return std::nullopt;
    Tensor expected = reference::toTensor(interpreter.valueOf(probe.value), probe.value.getType());
    canonicalizeNans(expected);
    canonicalizeNans(actual);
    std::optional<Mismatch> mismatch = findMismatch(probe.buffer.getName().str(), expected, actual);
    if (!mismatch)
      return std::nullopt;
    Culprit culprit{.mismatch = *mismatch};
    for (Operation *part : kernel::stepsOf(&step))
      culprit.kernels.push_back(kernel::nameOfStep(part));
    for (evo::Frame frame : evo::framesOf(probe.value.getLoc()))
      if (frame.line != 0 && !llvm::is_contained(culprit.lines, frame.line))
        culprit.lines.push_back(frame.line);
    llvm::append_range(culprit.fusedLines, evo::Origins::of(&step).lines);
    return culprit;
  }

  const Suspect &suspect;
  const ProgramInfo &info;
  const std::optional<Snapshot> &before;
  Kernels kernels;
  std::map<int64_t, Probe> probes;
  reference::Interpreter interpreter;
};

} // namespace

Expected<std::optional<Culprit>> findCulprit(const Suspect &suspect,
                                             const std::optional<Snapshot> &before) {
  Expected<Kernels> kernels =
      lowerToKernels(suspect.graph, suspect.plan->optimizationLevel,
                     {.memoryLimit = {suspect.memoryLimitBytes}, .hasProbes = true});
  EVOC_TRY(kernels);
  return Search(suspect, before, std::move(*kernels)).run();
}

} // namespace evoc::report
