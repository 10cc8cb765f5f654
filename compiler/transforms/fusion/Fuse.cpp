// Lowers the evo dialect to the kernel dialect: chooses what to store, groups it into kernels, and
// writes them. Needs a flat graph. Guarantees that a kernel reads of its own outputs only the
// current row, and that each step after the first says why it stands apart.
#include "compiler/transforms/Passes.h"
#include "compiler/transforms/fusion/KernelWriter.h"
#include "compiler/transforms/fusion/LibraryScatters.h"
#include "compiler/transforms/fusion/LiveRows.h"
#include "compiler/transforms/fusion/Probes.h"
#include "compiler/transforms/fusion/Sharing.h"
#include "dialects/evo/GraphBuilder.h"
#include "dialects/evo/Origin.h"
#include "runtime/plan/LibraryKernels.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

using namespace mlir;

namespace evoc::transforms {

#define GEN_PASS_DEF_FUSEPASS
#include <compiler/transforms/Passes.h.inc>

namespace {

/// Gives each next value of a loop memory of its own, so that none overwrites what another needs.
void materializeYields(evo::CarryingOp loop) {
  Block &body = bodyOf(loop);
  Operation *yield = body.getTerminator();
  DenseSet<Value> made;
  for (OpOperand &next : yield->getOpOperands()) {
    Value value = next.get();
    if (value == body.getArgument(next.getOperandNumber()))
      continue;
    Operation *op = value.getDefiningOp();
    bool isMadeHere =
        op && op->getBlock() == &body && !isa<evo::ConstantOp>(op) && !made.contains(value);
    OpBuilder builder(yield);
    if (isMadeHere)
      builder.setInsertionPointAfter(op);
    Value stored = evo::GraphBuilder(builder, op ? op->getLoc() : loop.getLoc()).materialize(value);
    if (isMadeHere)
      value.replaceUsesWithIf(stored, [&](OpOperand &use) {
        return use.getOwner() != stored.getDefiningOp() && use.getOwner() != yield;
      });
    made.insert(value);
    next.set(stored);
  }
}

class StepWriter {
public:
  StepWriter(const TaskGraph &graph, Buffers &buffers, bool fusing, std::string prefix)
      : graph(graph), buffers(buffers), fusing(fusing), prefix(std::move(prefix)) {}

  void write(Block &block, ArrayRef<Group> groups, Probes *probes = nullptr) {
    OpBuilder steps = OpBuilder::atBlockEnd(&block);
    for (const Group &group : groups) {
      const auto *first =
          llvm::find_if(group.tasks, [](const Task *task) { return !task->isElided; });
      if (first == group.tasks.end())
        continue;
      if ((*first)->kind == Task::Kind::Loop)
        writeLoop(steps, **first, group);
      else if ((*first)->kind == Task::Kind::Library)
        writeLibrary(steps, **first, group);
      else
        writeKernel(steps, **first, group);
      if (probes)
        probes->add(&block.back(), group);
    }
  }

private:
  /// The name becomes a symbol in machine code and in PTX.
  std::string nextName(StringRef word) {
    constexpr size_t mostCharacters = 40;
    std::string name =
        fmt::format("{}{}_{}", prefix, count++, word.take_front(mostCharacters).str());
    std::ranges::replace_if(name, [](char c) { return c == '.' || c == ':'; }, '_');
    llvm::erase_if(name, [](char c) { return !llvm::isAlnum(c) && c != '_'; });
    return name;
  }

  static StringAttr reasonOf(OpBuilder &steps, const Group &group) {
    return group.reason.empty() ? nullptr : steps.getStringAttr(group.reason);
  }

  void writeLoop(OpBuilder &steps, const Task &task, const Group &group) {
    auto repeat =
        kernel::RepeatOp::create(steps, evo::withoutVariableName(task.location()),
                                 buffers.of(*task.targets.front()), isa<evo::IfOp>(task.op));
    write(repeat.getBodyRegion().emplaceBlock(), group.body);
  }

  void writeLibrary(OpBuilder &steps, const Task &task, const Group &group) {
    auto inputs = llvm::map_to_vector(libraryInputsOf(task.op, fusing), [&](Value input) {
      Slot *slot = graph.slotOf.lookup(input);
      return slot ? buffers.of(*slot) : buffers.ofGiven(input);
    });
    Value result = buffers.of(*task.targets.front());
    const Location place = evo::withoutVariableName(task.op->getLoc());
    if (auto call = dyn_cast<evo::ExternOp>(task.op)) {
      kernel::ExternOp::create(steps, place, nextName(call.getName()), call.getNumber(),
                               call.getRows(), inputs[0], result,
                               call.getActive() ? inputs[1] : Value(), reasonOf(steps, group),
                               call.getExchanges());
      return;
    }
    auto op = dyn_cast<evo::LibraryKernelOp>(task.op);
    const LibraryKernel kernel =
        op ? *findLibraryKernel(op.getKernelName(), op.getKernelParameters())
           : *scatterKernelOf(task.op);
    const StringRef name = op ? op.getBuiltinName() : "scatter";
    Value scratch = buffers.addTemporary((name + "_scratch").str(),
                                         llvm::divideCeil(scratchBytesOf(kernel), sizeof(int64_t)),
                                         steps.getI64Type());
    kernel::LibraryOp::create(steps, place, nextName(name), evoc::nameOf(kernel),
                              parametersOf(kernel), inputs, result, scratch,
                              reasonOf(steps, group));
  }

  void writeKernel(OpBuilder &steps, const Task &first, const Group &group) {
    const auto *named = llvm::find_if(group.tasks, [](const Task *task) {
      return !task->isElided && !task->targets.empty() && !nameOf(*task).starts_with("line");
    });
    auto rows = kernel::RowsOp::create(
        steps, steps.getUnknownLoc(),
        nextName(nameOf(named == group.tasks.end() ? first : **named)), group.rows,
        group.live ? buffers.of(*group.live) : Value(), reasonOf(steps, group), /*shape=*/nullptr);
    rows.getBodyRegion().emplaceBlock().addArgument(steps.getI32Type(), rows.getLoc());
    KernelWriter(rows, graph, buffers).write(group.tasks);
  }

  const TaskGraph &graph;
  Buffers &buffers;
  bool fusing;
  std::string prefix;
  size_t count = 0;
};

bool isFlat(evo::ProgramOp program) {
  return program.getLoop().getObserve().empty() && !evo::holds(program, [](Operation *op) {
           return op->hasTrait<evo::Role>() || isa<evo::CompositeOp, evo::ScanOp, evo::ForOp>(op) ||
                  (isa<evo::MapOp>(op) && op->getNumOperands() > 0);
         });
}

void lower(evo::ProgramOp source, const FusePassOptions &options) {
  const bool fusing = !options.unfused, isProbed = options.probes;
  eraseDeadOps(source);
  source.walk(materializeYields);
  TaskGraph graph;
  chooseTasks(source, fusing, options.spareBytes, graph);
  if (fusing)
    markLiveRows(graph);

  OpBuilder builder(source);
  auto program = kernel::ProgramOp::create(builder, source.getLoc(), /*arena_bytes=*/IntegerAttr(),
                                           options.localBytes, options.unfused, /*block_threads=*/0,
                                           /*unfit=*/StringAttr());
  builder.createBlock(&program.getBodyRegion());
  auto initial = kernel::PhaseOp::create(builder, source.getLoc(), "initial");
  auto generation = kernel::PhaseOp::create(builder, source.getLoc(), "generation");
  Buffers buffers(source, OpBuilder(initial));
  Probes probes(buffers);
  for (kernel::PhaseOp phase : {initial, generation}) {
    std::vector<Group> groups =
        groupTasks(phase == initial ? graph.initial : graph.generation, fusing);
    if (fusing)
      shareSlots(groups, graph);
    buffers.survey(groups);
    StepWriter(graph, buffers, fusing, phase == initial ? "init" : "gen")
        .write(phase.getBodyRegion().emplaceBlock(), groups, isProbed ? &probes : nullptr);
    evo::LoopOp loop = source.getLoop();
    probes.insertBefore(phase == initial ? loop : loop.getGeneration().front().getTerminator());
  }
  eraseDeadOps(program);
  // A probe is compared in every row.
  if (isProbed)
    program.walk([](kernel::RowsOp rows) { rows.getLiveMutable().clear(); });
  else
    source.erase();
}

} // namespace

EVOC_PASS(FusePass) {
  for (auto source : llvm::make_early_inc_range(getOperation().getOps<evo::ProgramOp>())) {
    if (!isFlat(source)) {
      source.emitError("run inline-roles, inline-observe, expand-composites, batch-maps, "
                       "expand-scans and lower-counted-loops first");
      return signalPassFailure();
    }
    lower(
        source,
        {.unfused = unfused, .localBytes = localBytes, .spareBytes = spareBytes, .probes = probes});
  }
}

} // namespace evoc::transforms
