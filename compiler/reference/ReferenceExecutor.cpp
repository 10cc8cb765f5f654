#include "compiler/reference/ReferenceExecutor.h"

#include "compiler/reference/Interpreter.h"
#include "runtime/plan/PlanValidation.h"
#include "runtime/support/Hash.h"
#include "runtime/support/Host.h"

namespace evoc::reference {
namespace {

class ReferenceExecutor final : public Executor {
public:
  ReferenceExecutor(std::shared_ptr<const Graph> source, NanFinder::WarningSink onNan)
      : graph(std::move(source)), loop(graph->program().getLoop()), onNan(std::move(onNan)) {}

  const ProgramInfo &program() const override { return graph->info; }
  std::string_view target() const override { return "reference"; }
  std::string device() const override { return "interpreter"; }

  void setInstruments(Instruments wanted) override { instruments = wanted; }

  Expected<Progress> start(uint64_t seed, std::span<const Tensor> params,
                           const TrackSink &sink) override {
    EVOC_TRY(checkExternsAreBound());
    interpreter = {};
    interpreter.externs = externs.get();
    interpreter.seed = seed;
    interpreter.nans = onNan ? &nans.emplace(*graph, interpreter, onNan) : nullptr;
    isAbandoned = false;
    interpreter.abandoned = &isAbandoned;
    for (const Tensor &param : params)
      interpreter.params.push_back(toArray(param));
    states = interpreter.run(*loop->getBlock(), {});
    observe(sink);
    return progress();
  }

  Expected<Progress> advance(uint32_t generations, const TrackSink &sink) override {
    for (; generations > 0 && !interpreter.haltedBy && !interpreter.isCutShort(); --generations) {
      ++interpreter.generation;
      if (nans)
        nans->beginGeneration();
      states = interpreter.run(loop.getGeneration().front(), std::move(states));
      observe(sink);
    }
    return progress();
  }

  Expected<void> restore(const Snapshot &snapshot) override {
    EVOC_TRY(validateSnapshot(program(), snapshot));
    states = statesOf(snapshot, loop);
    interpreter.generation = snapshot.generation;
    interpreter.haltedBy.reset();
    return {};
  }

  Expected<Tensor> readState(size_t index) override {
    return toTensor(states.at(index), loop.getInitial()[index].getType());
  }

  void abandon() override { isAbandoned = true; }

private:
  Expected<Progress> progress() const {
    if (isAbandoned)
      return evoc::abandoned();
    if (interpreter.failure)
      return tl::unexpected(*interpreter.failure);
    return Progress{interpreter.generation, interpreter.haltedBy,
                    hasFault() ? trackSlot() : std::vector<std::byte>()};
  }

  bool hasFault() const {
    return interpreter.haltedBy && !program().checks[*interpreter.haltedBy].isStop;
  }

  std::vector<std::byte> trackSlot() const {
    std::vector<std::byte> slot(program().trackSlotBytes);
    for (const auto &[number, tensor] : interpreter.tracks)
      llvm::copy(tensor.data, slot.begin() + trackOffsetBytes(program(), number));
    return slot;
  }

  void observe(const TrackSink &sink) {
    for (size_t i = 0; nans && i < program().states.size(); ++i)
      nans->look(states[i], loop.getInitial()[i],
                 [&] { return fmt::format("the state '{}'", program().states[i].name); });
    if (!loop.getObserve().empty())
      interpreter.run(loop.getObserve().front(), states);
    if (nans)
      nans->endGeneration(hasFault());
    if (!sink || interpreter.isCutShort() || hasFault())
      return;
    std::vector<std::byte> slot = trackSlot();
    for (size_t i = 0; instruments.hashesStates && i < program().states.size(); ++i) {
      const uint64_t hash = hashTensor(*readState(i));
      llvm::append_range(slot, std::as_bytes(std::span(&hash, 1)));
    }
    sink(interpreter.generation, slot);
  }

  std::shared_ptr<const Graph> graph;
  evo::LoopOp loop;
  NanFinder::WarningSink onNan;
  Interpreter interpreter;
  std::optional<NanFinder> nans;
  std::vector<Array> states;
  Instruments instruments;
  std::atomic<bool> isAbandoned = false;
};

} // namespace

std::vector<Array> statesOf(const Snapshot &snapshot, evo::LoopOp loop) {
  std::vector<Array> states;
  for (const Tensor &state : snapshot.states)
    states.push_back(toArray(state));
  if (loop.getInitial().size() > states.size())
    states.push_back({{snapshot.evaluations}});
  return states;
}

Expected<std::unique_ptr<Executor>> createExecutor(std::shared_ptr<const Graph> graph,
                                                   NanFinder::WarningSink onNan) {
  int64_t neededBytes = 0;
  graph->program().walk([&](mlir::Operation *op) {
    // Roles and the loop hold copies of their operands.
    for (mlir::Value value : op->getNumRegions() > 0 ? mlir::ValueRange(op->getOperands())
                                                     : mlir::ValueRange(op->getResults()))
      neededBytes += elementCount(shapeOf(value)) * sizeof(Element) * (1 + 2 * op->getNumRegions());
  });
  if (Expected<void> fits = checkHostMemory(neededBytes, ""); !fits)
    return badInput("on the reference interpreter, {}; make the sizes smaller with -D",
                    fits.error().message);
  return std::make_unique<ReferenceExecutor>(std::move(graph), std::move(onNan));
}

} // namespace evoc::reference
