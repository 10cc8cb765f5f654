// Walks the graph backwards, carrying to each value the ways in which it is read.
#include "compiler/transforms/fusion/Tasks.h"

#include "compiler/costs/GraphCosts.h"
#include "compiler/transforms/fusion/LibraryScatters.h"
#include "compiler/transforms/fusion/StoreRules.h"
#include "runtime/plan/LibraryKernels.h"

#include <llvm/Support/SaveAndRestore.h>

using namespace mlir;
using evoc::kernel::BufferKind;

namespace evoc::transforms {
namespace {

using Kind = Task::Kind;

/// In memory without a task, or else a number in the code.
bool isGiven(Value value) {
  Operation *op = value.getDefiningOp();
  return !op || isa<evo::ConstantOp, evo::ParamOp>(op);
}

/// The scalar that places the indices of a slice, which are `first + iota * step`; or null.
Value firstOfSlice(Value indices) {
  auto sum = indices.getDefiningOp<evo::ApplyOp>();
  if (!sum || sum.getFn() != evo::Fn::Add || rankOf(sum.getInputs()[0]) > 0)
    return {};
  Value offsets = sum.getInputs()[1];
  if (auto product = offsets.getDefiningOp<evo::ApplyOp>();
      product && product.getFn() == evo::Fn::Mul &&
      product.getInputs()[1].getDefiningOp<evo::ConstantOp>())
    offsets = product.getInputs()[0];
  return offsets.getDefiningOp<evo::IotaOp>() ? sum.getInputs()[0] : Value();
}

class TaskChooser {
public:
  TaskChooser(evo::ProgramOp program, bool fusing, int64_t spareBytes, TaskGraph &graph)
      : loop(program.getLoop()), fusing(fusing), graph(graph), rules(program, fusing, spareBytes) {}

  void run() {
    Block &initial = *loop->getBlock(), &generation = loop.getGeneration().front();
    for (Block *phase : {&initial, &generation}) {
      for (auto [number, value] : llvm::enumerate(phase->getTerminator()->getOperands())) {
        StringRef name = cast<StringAttr>(loop.getNames()[number]);
        if (value != generation.getArgument(number))
          sinks[value].push_back({{BufferKind::State, static_cast<uint32_t>(number), name}, phase});
      }
    }
    walkBack(generation);
    for (Value state : generation.getArguments())
      copyToSinks(state);
    walkBack(initial);
    std::ranges::reverse(graph.initial);
    std::ranges::reverse(graph.generation);
  }

private:
  struct Sink {
    Destination destination;
    Block *phase;
  };

  Slot *addSlot(Value value, Destination destination) {
    return &graph.slots.emplace_back(Slot{value, destination});
  }

  /// Ahead of those that the block has so far.
  Task &addTask(Task task) {
    task.parent = parent;
    Task &added = graph.tasks.emplace_back(std::move(task));
    bool isInitial = added.block == loop->getBlock();
    (parent ? parent->body : (isInitial ? graph.initial : graph.generation)).push_back(&added);
    return added;
  }

  /// Adds a task that runs over its value, and returns how it does.
  Access addSweep(Task plan) {
    Task &task = addTask(std::move(plan));
    ArrayRef<int64_t> shape = shapeOf(task.value);
    task.work = elementCount(shape);
    if (!shape.empty() && shape.back() >= costs::wideRow)
      task.wideRows = elementCount(shape.drop_back());
    bool isInRow = parent && (parent->kind == Kind::Map || evo::isInsideMap(parent->op));
    Access access =
        accesses.sweep(task, shape, isInRow ? std::nullopt : std::optional(rowAxisOf(shape)));
    ownTerms[&task] = access.terms;
    return access;
  }

  void addCopy(Kind kind, Value value, Slot *target, Block *block) {
    accesses.read(value,
                  addSweep({.kind = kind, .value = value, .targets = {target}, .block = block}));
  }

  void copyToSinks(Value value) {
    for (const Sink &sink : sinks.lookup(value))
      addCopy(Kind::Copy, value, addSlot(value, sink.destination), sink.phase);
  }

  /// The task in the value's own block that holds `task`; null if that is in the other phase.
  static Task *readerOf(Value value, Task *task) {
    while (task && task->block != value.getParentBlock())
      task = task->parent;
    return task;
  }

  /// Takes the ways in which a value is read. If it is to live in a state or a track, which only a
  /// value that no later generation needs can, that becomes `home`.
  SmallVector<Access, 2> takeReads(Value value, bool mayLiveInSink,
                                   std::optional<Destination> &home) {
    SmallVector<Access, 2> reads = accesses.take(value);
    SmallVector<Sink> &own = sinks[value];
    bool lasts =
        llvm::any_of(own, [&](const Sink &sink) { return sink.phase != value.getParentBlock(); }) ||
        llvm::any_of(reads, [&](const Access &each) { return !readerOf(value, each.task); });
    if (mayLiveInSink && !own.empty() && !lasts) {
      home = own.front().destination;
      own.erase(own.begin());
    }
    copyToSinks(value);
    llvm::append_range(reads, accesses.take(value));
    return reads;
  }

  /// Tells the readers that they depend on the slot.
  void connect(Value value, Slot *slot, ArrayRef<Access> reads) {
    graph.slotOf[value] = slot;
    for (const Access &access : reads) {
      Task *reader = readerOf(value, access.task);
      if (!reader) {
        slot->destination.kind = BufferKind::Invariant;
        continue;
      }
      Operation *cause =
          access.terms.empty() ? nullptr : access.terms[rowAxisOf(shapeOf(value))].cause;
      bool isInStep = reader == access.task && ownTerms.contains(reader) &&
                      ownTerms[reader] == access.terms && shapeOf(reader->value) == shapeOf(value);
      reader->dependences.push_back({slot, isRowLocal(value, *reader, access), isInStep, cause});
    }
  }

  Slot *store(Value value, bool mayLiveInSink) {
    std::optional<Destination> home;
    SmallVector<Access, 2> reads = takeReads(value, mayLiveInSink, home);
    Slot *slot = addSlot(value, home.value_or(Destination()));
    connect(value, slot, reads);
    return slot;
  }

  void visitValue(Value value) {
    std::optional<Destination> home;
    SmallVector<Access, 2> reads = takeReads(value, !isGiven(value), home);
    if (isGiven(value) || (reads.empty() && !home))
      return;
    Operation *op = value.getDefiningOp();
    if (!home && !rules.shouldStore(value, reads)) {
      for (const Access &access : reads)
        accesses.readOperands(op, access);
      return;
    }
    Slot *slot = addSlot(value, home.value_or(Destination()));
    connect(value, slot, reads);
    accesses.readOperands(
        op,
        addSweep({.kind = Kind::Home, .value = value, .targets = {slot}, .block = op->getBlock()}));
  }

  Task &addOp(Kind kind, Operation *op) {
    SmallVector<Slot *, 1> targets;
    for (Value result : op->getResults()) {
      // A state is written once, and along its own row axis.
      bool mayLiveInSink =
          kind != Kind::Loop && (kind != Kind::Map || rowAxisOf(shapeOf(result)) == 0);
      targets.push_back(store(result, mayLiveInSink));
    }
    return addTask({.kind = kind, .op = op, .targets = targets, .block = op->getBlock()});
  }

  Task &visitLibrary(Operation *op) {
    Task &task = addOp(Kind::Library, op);
    for (Value input : libraryInputsOf(op, fusing)) {
      rules.require(input);
      accesses.readWhole(task, input, op);
    }
    return task;
  }

  void start(Task &task, Slot *target, Value value) {
    task.dependences.push_back({.slot = target, .cause = task.op});
    if (!value.getDefiningOp<evo::EmptyOp>())
      addCopy(Kind::Start, value, target, task.block);
  }

  void visit(evo::SortOp sort) {
    Task &task = addOp(Kind::Sort, sort);
    task.work = costs::workPerElement(sort) * static_cast<double>(shapeOf(sort)[0]);
    start(task, task.targets.front(), sort.getSource());
  }

  void visit(evo::ScatterOp scatter) {
    if (fusing && scatterKernelOf(scatter))
      return startInPlace(visitLibrary(scatter), scatter);
    Task &task = addOp(Kind::Scatter, scatter);
    task.work = elementCount(shapeOf(scatter.getUpdates()));
    // They are stored first, since they may be made of the elements that are about to change.
    for (Value operand : scatter.getOperands().drop_front()) {
      auto view = operand.getDefiningOp<evo::ViewOp>();
      Value source = view && rankOf(view.getSource()) == 0 ? view.getSource() : operand;
      rules.require(firstOfSlice(operand) ? firstOfSlice(operand) : source);
      accesses.readWhole(task, operand, scatter);
    }
    startInPlace(task, scatter);
  }

  void startInPlace(Task &task, evo::ScatterOp scatter) {
    start(task, task.targets.front(), scatter.getBase());
  }

  void visit(evo::MapOp map) {
    Task &task = addOp(Kind::Map, map);
    Block &body = map.getBody().front();
    task.work = map.getRows() * costs::workOf(body).all();
    llvm::SaveAndRestore inside(parent, &task);
    for (auto [value, target] : llvm::zip(body.getTerminator()->getOperands(), task.targets))
      addCopy(Kind::Row, value, target, &body);
    walkBack(body);
    std::ranges::reverse(task.body);
  }

  void visit(evo::CarryingOp repeated) {
    Task &task = addOp(Kind::Loop, repeated);
    Block &body = bodyOf(repeated);
    {
      llvm::SaveAndRestore inside(parent, &task);
      for (auto [value, argument, target] :
           llvm::zip(repeated.getYieldedValues(), body.getArguments(), task.targets))
        if (value != argument)
          addCopy(Kind::Carry, value, target, &body);
      walkBack(body);
      for (auto [argument, target] : llvm::zip(body.getArguments(), task.targets))
        connect(argument, target, accesses.take(argument));
      std::ranges::reverse(task.body);
    }
    if (auto branch = dyn_cast<evo::IfOp>(task.op))
      task.targets.insert(task.targets.begin(), addSlot(branch.getCondition(), {}));
    for (auto [value, target] : llvm::zip_equal(repeated->getOperands(), task.targets))
      start(task, target, value);
  }

  void walkBack(Block &block) {
    for (Operation &op : llvm::reverse(block.without_terminator())) {
      if (auto track = dyn_cast<evo::TrackOp>(op))
        sinks[track.getValue()].push_back(
            {{BufferKind::Track, track.getNumber(), track.getName()}, &block});
      else if (auto check = dyn_cast<evo::CheckOp>(op))
        accesses.read(check.getCondition(), addSweep({.kind = Kind::Check,
                                                      .value = check.getCondition(),
                                                      .op = check,
                                                      .block = &block}));
      else if (op.hasTrait<evo::OwnStep>())
        visitLibrary(&op);
      else if (auto scatter = dyn_cast<evo::ScatterOp>(op))
        visit(scatter);
      else if (auto sort = dyn_cast<evo::SortOp>(op))
        visit(sort);
      else if (auto map = dyn_cast<evo::MapOp>(op))
        visit(map);
      else if (auto repeated = dyn_cast<evo::CarryingOp>(op))
        visit(repeated);
      else
        visitValue(op.getResult(0));
    }
  }

  evo::LoopOp loop;
  bool fusing;
  TaskGraph &graph;
  StoreRules rules;
  Accesses accesses;
  /// The map or loop whose body is being walked.
  Task *parent = nullptr;
  DenseMap<Value, SmallVector<Sink>> sinks;
  /// The position of each task that runs over a value.
  DenseMap<Task *, Terms> ownTerms;
};

} // namespace

int64_t Task::rows() const {
  if (kind == Kind::Map)
    return cast<evo::MapOp>(op).getRows();
  return !value || rankOf(value) == 0 ? 1 : shapeOf(value)[rowAxisOf(shapeOf(value))];
}

void chooseTasks(evo::ProgramOp program, bool fusing, int64_t spareBytes, TaskGraph &graph) {
  TaskChooser(program, fusing, spareBytes, graph).run();
}

SmallVector<Value> libraryInputsOf(Operation *op, bool fusing) {
  if (auto scatter = dyn_cast<evo::ScatterOp>(op))
    return scatterInputsOf(scatter);
  auto concat = op->getOperand(0).getDefiningOp<evo::ConcatOp>();
  if (fusing && isa<evo::TopKOp>(op) && concat && !elementTypeOf(concat).isInteger(64) &&
      concat.getPieces().size() <= TopKKernel::maxSegments)
    return concat.getPieces();
  return op->getOperands();
}

} // namespace evoc::transforms
