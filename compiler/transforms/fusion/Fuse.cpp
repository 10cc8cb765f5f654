// Lowers the evo dialect to the kernel dialect: chooses what to store, groups it into kernels, and
// writes them. Needs a flat graph. Guarantees that every buffer has one writer in a phase, that a
// kernel reads of its own outputs only the current row, and that each step after the first says
// why it stands apart.
#include "compiler/transforms/Passes.h"
#include "compiler/transforms/fusion/Groups.h"
#include "compiler/transforms/fusion/KernelWriter.h"
#include "dialects/evo/Origin.h"
#include "runtime/Plan.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>

using namespace mlir;
using evoc::kernel::BufferKind;

namespace evoc::transforms {
namespace {

class Lowering {
public:
  Lowering(evo::ProgramOp graph, bool fusing) : graph(graph), fusing(fusing), builder(graph) {}

  void run() {
    auto program = kernel::ProgramOp::create(builder, graph.getLoc(), IntegerAttr());
    builder.createBlock(&program.getBodyRegion());
    kernel::PhaseOp initial = addPhase("initial"), generation = addPhase("generation");
    builder.setInsertionPoint(initial);
    for (evo::ParamOp param : graph.getOps<evo::ParamOp>())
      buffers[param] =
          addBuffer(BufferKind::Param, param.getName(), param.getType(), param.getNumber());
    addStates();

    std::vector<Task> tasks = chooseTasks(graph, fusing);
    for (bool inLoop : {false, true}) {
      OpBuilder steps = OpBuilder::atBlockEnd((inLoop ? generation : initial).getBody());
      for (auto [number, group] : llvm::enumerate(groupTasks(tasks, inLoop, fusing)))
        addStep(steps, fmt::format("{}{}", inLoop ? "gen" : "init", number), group);
    }
    eraseDeadOps(program);
    graph.erase();
  }

private:
  kernel::PhaseOp addPhase(StringRef name) {
    auto phase = kernel::PhaseOp::create(builder, graph.getLoc(), name);
    phase.getBodyRegion().emplaceBlock();
    return phase;
  }

  Value addBuffer(BufferKind kind, StringRef name, Type tensor, std::optional<uint32_t> number = {},
                  ElementsAttr data = {}) {
    auto type = cast<ShapedType>(tensor);
    return kernel::BufferOp::create(
        builder, builder.getUnknownLoc(), MemRefType::get(type.getShape(), type.getElementType()),
        kind, name, number ? builder.getI32IntegerAttr(*number) : nullptr, data, nullptr);
  }

  void addStates() {
    evo::LoopOp loop = graph.getLoop();
    Block &body = loop.getGeneration().front();
    for (auto [number, old] : llvm::enumerate(body.getArguments())) {
      Value state = addBuffer(BufferKind::State, cast<StringAttr>(loop.getNames()[number]),
                              old.getType(), number);
      numbered[{BufferKind::State, number}] = state;
      bool changes = body.getTerminator()->getOperand(number) != old;
      if (changes && !old.use_empty())
        state = kernel::PreviousOp::create(builder, state.getLoc(), state.getType(), state);
      buffers[old] = state;
    }
  }

  Value findBuffer(Value tensor) {
    if (Value known = buffers.lookup(tensor))
      return known;
    auto constant = tensor.getDefiningOp<evo::ConstantOp>();
    if (!constant || rankOf(tensor) == 0)
      return {};
    return buffers[tensor] = addBuffer(BufferKind::Constant, nameOf(Task{tensor}), tensor.getType(),
                                       std::nullopt, constant.getValue());
  }

  Value destinationOf(const Task &task) {
    if (task.check)
      return {};
    auto [kind, number, name] = task.destination;
    if (kind != BufferKind::State && kind != BufferKind::Track)
      return addBuffer(kind, nameOf(task), task.value.getType());
    Value &buffer = numbered[{kind, number}];
    if (!buffer)
      buffer = addBuffer(kind, name, task.value.getType(), number);
    return buffer;
  }

  void addStep(OpBuilder &steps, const std::string &prefix, const Group &group) {
    const Task &first = *group.tasks.front();
    StringAttr reason = group.reason.empty() ? nullptr : builder.getStringAttr(group.reason);
    if (evo::TopKOp topk = first.topk()) {
      auto segments = llvm::map_to_vector(segmentsOf(topk, fusing),
                                          [&](Value segment) { return findBuffer(segment); });
      Value indices = buffers[first.value] = destinationOf(first);
      int64_t words = TopKStep::scratchBytes(shapeOf(topk.getScores())[0]) / sizeof(uint64_t);
      Value scratch = addBuffer(BufferKind::Temporary, "topk_scratch",
                                RankedTensorType::get({words}, builder.getI64Type()));
      kernel::TopKOp::create(steps, evo::withoutVariableName(topk.getLoc()), prefix + "_topk",
                             segments, indices, scratch, topk.getLargest(), reason);
      return;
    }

    // The name becomes a symbol in machine code and in PTX.
    std::string name = prefix + "_" + nameOf(first);
    llvm::erase_if(name, [](char c) { return !llvm::isAlnum(c) && c != '_'; });
    auto rows = kernel::RowsOp::create(steps, builder.getUnknownLoc(), name, first.rows(), reason);
    rows.getBodyRegion().emplaceBlock().addArgument(builder.getI32Type(), rows.getLoc());
    KernelWriter writer(rows, [this](Value tensor) { return findBuffer(tensor); });
    for (const Task *task : group.tasks) {
      Value destination = destinationOf(*task);
      writer.write(*task, destination);
      if (task->isHome)
        buffers[task->value] = destination;
    }
  }

  evo::ProgramOp graph;
  bool fusing;
  /// Makes the buffers, ahead of the phases.
  OpBuilder builder;
  DenseMap<Value, Value> buffers;
  std::map<std::pair<BufferKind, uint32_t>, Value> numbered;
};

} // namespace

void fuse(evo::ProgramOp program) { Lowering(program, /*fusing=*/true).run(); }

void lowerUnfused(evo::ProgramOp program) {
  eraseDeadOps(program);
  Lowering(program, /*fusing=*/false).run();
}

} // namespace evoc::transforms
