// Walks the graph backwards, carrying to each value the ways in which it is read. A value is stored
// if it must be, or if it is costly and would otherwise be computed more than once.
#include "compiler/transforms/fusion/Tasks.h"

#include "runtime/Plan.h"

#include <llvm/ADT/TypeSwitch.h>

using namespace mlir;
using evoc::kernel::BufferKind;

namespace evoc::transforms {
namespace {

/// The index along one axis, as far as fusion cares.
struct Term {
  /// The innermost loop that it depends on: 0 is the rows, and -1 is none.
  int depth = -1;
  /// 0 for the row's own number. Equal numbers mean the same function of the same counter.
  int64_t form = 0;
  /// Whether it jumps about, as a gather's does.
  bool isScattered = false;
  /// The op that made it what it is.
  Operation *cause = nullptr;

  bool operator==(const Term &other) const { return depth == other.depth && form == other.form; }
};

/// One way in which a task reads a value.
struct Access {
  size_t task;
  SmallVector<Term, 3> terms;
  /// The lengths of the loops around it, down to the innermost that it depends on.
  Shape loops;

  bool operator==(const Access &) const = default;
  int depth() const {
    int deepest = -1;
    for (const Term &term : terms)
      deepest = std::max(deepest, term.depth);
    return deepest;
  }
};

// In simple operations per element. Anything up to `cheapCost` costs no more than a store and a
// load.
constexpr int64_t cheapCost = 4, highCost = 100;
// Past this even a cheap value is stored, which bounds the size of the code.
constexpr size_t maxAccesses = 16;

bool isLeaf(Value value) {
  Operation *op = value.getDefiningOp();
  return !op || isa<evo::ConstantOp, evo::ParamOp>(op);
}

bool isView(Operation *op) { return isa<evo::ViewOp, evo::ReshapeOp, evo::ConcatOp>(op); }

int64_t ownCost(Operation *op) {
  if (auto apply = dyn_cast<evo::ApplyOp>(op)) {
    bool isSimple = apply.getFn() < evo::Fn::Exp &&
                    !llvm::is_contained({evo::Fn::Div, evo::Fn::Sqrt}, apply.getFn());
    return isSimple ? 1 : highCost;
  }
  if (isa<evo::RandomOp, evo::ReduceOp>(op))
    return highCost;
  return isa<evo::GatherOp>(op) ? 1 : 0;
}

class TaskChooser {
public:
  TaskChooser(evo::ProgramOp program, bool fusing) : loop(program.getLoop()), fusing(fusing) {}

  std::vector<Task> run() {
    SmallVector<Operation *> ops;
    for (Block *block : {loop->getBlock(), &loop.getGeneration().front()}) {
      for (Operation &op : block->without_terminator()) {
        ops.push_back(&op);
        estimateCost(&op);
      }
      for (auto [number, value] : llvm::enumerate(block->getTerminator()->getOperands())) {
        StringRef name = cast<StringAttr>(loop.getNames()[number]);
        if (value != loop.getGeneration().getArgument(number))
          sinks[value].push_back({{BufferKind::State, static_cast<uint32_t>(number), name},
                                  block != loop->getBlock()});
      }
    }

    for (Operation *op : llvm::reverse(ops)) {
      if (auto track = dyn_cast<evo::TrackOp>(op))
        sinks[track.getValue()].push_back(
            {{BufferKind::Track, track.getNumber(), track.getName()}, isInLoop(op)});
      else if (auto check = dyn_cast<evo::CheckOp>(op))
        read(check.getCondition(), begin({check.getCondition(), isInLoop(op), check}));
      else
        decide(op->getResult(0));
    }
    for (Value state : loop.getGeneration().getArguments())
      decide(state);
    std::ranges::reverse(tasks);
    return std::move(tasks);
  }

private:
  struct Sink {
    Destination destination;
    bool inLoop;
  };

  bool isInLoop(Operation *op) { return op->getParentOp() == loop; }

  void estimateCost(Operation *op) {
    if (op->getNumResults() == 0)
      return;
    int64_t cost = ownCost(op);
    // A gather's source and a reduction are judged by themselves, and a scalar's cost is spread
    // over all the elements.
    for (Value operand : op->getOperands().drop_front(isa<evo::GatherOp>(op) ? 1 : 0))
      if (!isa_and_nonnull<evo::ReduceOp, evo::TopKOp>(operand.getDefiningOp()) &&
          (rankOf(operand) > 0 || rankOf(op->getResult(0)) == 0))
        cost += costs.lookup(operand);
    costs[op->getResult(0)] = std::min(cost, highCost);
  }

  Term enterLoop(Access &access, int64_t extent, Operation *cause) {
    if (extent == 1)
      return derive({}, 0, 0, cause);
    access.loops.push_back(extent);
    return {static_cast<int>(access.loops.size()) - 1, ++lastForm, false, cause};
  }

  /// Adds a task, and returns how it runs over its value.
  Access begin(Task task) {
    Access access{tasks.size(), {}, {task.rows()}};
    for (auto [axis, extent] : llvm::enumerate(shapeOf(task.value)))
      access.terms.push_back(axis == 0 && extent > 1 ? Term{0}
                                                     : enterLoop(access, extent, nullptr));
    tasks.push_back(std::move(task));
    return access;
  }

  void read(Value value, Access access) {
    access.loops.truncate(std::max(access.depth(), 0) + 1);
    if (!llvm::is_contained(accesses[value], access))
      accesses[value].push_back(std::move(access));
  }

  /// offset + stride * term
  Term derive(Term term, int64_t offset, int64_t stride, Operation *cause) {
    if (offset == 0 && stride == 1)
      return term;
    auto [entry, isNew] = forms.try_emplace({term.form, offset, stride}, lastForm + 1);
    lastForm += isNew;
    return {term.depth, entry->second, term.isScattered, cause};
  }

  Term scatter(ArrayRef<Term> from, Operation *cause) {
    return {Access{0, SmallVector<Term, 3>(from)}.depth(), ++lastForm, true, cause};
  }

  bool wouldRepeat(Value value, ArrayRef<Access> reads) {
    if (reads.size() > 1)
      return true;
    const Access &only = reads.front();
    // What depends on no loop is computed once per thread, unless it is a loop itself.
    if (only.depth() < 0 && !value.getDefiningOp<evo::ReduceOp>())
      return false;
    double trips = 1;
    for (int64_t extent : only.loops)
      trips *= static_cast<double>(extent);
    return trips > static_cast<double>(elementCount(shapeOf(value))) ||
           llvm::any_of(only.terms, [](const Term &term) { return term.isScattered; });
  }

  bool shouldStore(Value value, ArrayRef<Access> reads, bool crossesPhases) {
    Operation *op = value.getDefiningOp();
    if (isa<evo::TopKOp>(op) || neededWhole.contains(value) || reads.size() > maxAccesses)
      return true;
    if (isa<evo::SeedOp, evo::GenerationOp>(op))
      return crossesPhases && isa<evo::GenerationOp>(op);
    if (!fusing)
      return true;
    if (isView(op) || costs.lookup(value) <= cheapCost)
      return false;
    return crossesPhases || wouldRepeat(value, reads);
  }

  void decide(Value value) {
    bool inLoop = value.getParentBlock() != loop->getBlock();
    SmallVector<Sink> own = sinks.lookup(value);
    bool crossesPhases =
        llvm::any_of(own, [&](const Sink &sink) { return sink.inLoop != inLoop; }) ||
        llvm::any_of(accesses[value],
                     [&](const Access &access) { return tasks[access.task].inLoop != inLoop; });

    // A value lives in the state or track that it becomes, if no later generation needs it.
    std::optional<Destination> home;
    if (!own.empty() && !crossesPhases && !isLeaf(value)) {
      home = own.front().destination;
      own.erase(own.begin());
    }
    for (const Sink &sink : own)
      read(value, begin({value, sink.inLoop, nullptr, sink.destination}));

    SmallVector<Access, 2> reads = std::move(accesses[value]);
    if (isLeaf(value) || (reads.empty() && !home))
      return;
    if (!home && !shouldStore(value, reads, crossesPhases)) {
      for (const Access &access : reads)
        readOperands(value.getDefiningOp(), access);
      return;
    }

    for (const Access &access : reads) {
      Task &reader = tasks[access.task];
      Term first = access.terms.empty() ? Term() : access.terms.front();
      bool isRowLocal = !reader.topk() && reader.rows() == Task::rowsOf(value) &&
                        (reader.rows() == 1 || first == Term{0});
      if (reader.inLoop == inLoop)
        reader.dependences.push_back({value, isRowLocal, first.cause});
    }
    Destination fresh{crossesPhases ? BufferKind::Invariant : BufferKind::Temporary};
    readOperands(value.getDefiningOp(),
                 begin({value, inLoop, nullptr, home.value_or(fresh), true}));
  }

  void readOperands(Operation *op, const Access &access) {
    ArrayRef<Term> terms = access.terms;
    auto readAt = [&](Value operand, ArrayRef<Term> at) {
      read(operand, {access.task, SmallVector<Term, 3>(at), access.loops});
    };
    llvm::TypeSwitch<Operation *>(op)
        .Case<evo::ApplyOp, evo::RandomOp>([&](auto) {
          for (Value operand : op->getOperands())
            readAt(operand, terms.take_front(rankOf(operand)));
        })
        .Case([&](evo::ReduceOp reduce) {
          Access inner = access;
          Term along = enterLoop(inner, shapeOf(reduce.getSource())[reduce.getAxis()], op);
          inner.terms.insert(inner.terms.begin() + reduce.getAxis(), along);
          read(reduce.getSource(), inner);
        })
        .Case([&](evo::TopKOp topk) {
          for (Value segment : segmentsOf(topk, fusing)) {
            neededWhole.insert(segment);
            readAt(segment, scatter(terms, op));
          }
        })
        .Case([&](evo::ViewOp view) {
          SmallVector<Term> at;
          for (auto [axis, offset, stride] :
               llvm::zip(view.getAxes(), view.getOffsets(), view.getStrides()))
            at.push_back(axis < 0 ? derive({}, offset, 0, op)
                                  : derive(terms[axis], offset, stride, op));
          readAt(view.getSource(), at);
        })
        .Case([&](evo::ReshapeOp reshape) {
          size_t kept = countKeptAxes(reshape);
          SmallVector<Term> at(terms.take_front(kept));
          at.resize(rankOf(reshape.getSource()), scatter(terms.drop_front(kept), op));
          readAt(reshape.getSource(), at);
        })
        .Case([&](evo::ConcatOp concat) {
          SmallVector<Term> at(terms);
          int64_t start = 0;
          for (Value piece : concat.getPieces()) {
            at[concat.getAxis()] = derive(terms[concat.getAxis()], -start, 1, op);
            readAt(piece, at);
            start += shapeOf(piece)[concat.getAxis()];
          }
        })
        .Case([&](evo::GatherOp gather) {
          ArrayRef<Term> position = terms.take_front(rankOf(gather.getIndices().front()));
          SmallVector<Term> at;
          for (Value index : gather.getIndices()) {
            readAt(index, position);
            auto iota = index.getDefiningOp<evo::IotaOp>();
            at.push_back(iota ? position[iota.getAxis()] : scatter(position, op));
          }
          llvm::append_range(at, terms.drop_front(position.size()));
          readAt(gather.getSource(), at);
        });
  }

  evo::LoopOp loop;
  bool fusing;
  /// Last first, until `run` turns them round.
  std::vector<Task> tasks;
  DenseMap<Value, int64_t> costs;
  DenseMap<Value, SmallVector<Sink>> sinks;
  DenseMap<Value, SmallVector<Access, 2>> accesses;
  DenseSet<Value> neededWhole;
  std::map<std::array<int64_t, 3>, int64_t> forms;
  int64_t lastForm = 0;
};

} // namespace

std::vector<Task> chooseTasks(evo::ProgramOp program, bool fusing) {
  return TaskChooser(program, fusing).run();
}

SmallVector<Value> segmentsOf(evo::TopKOp topk, bool fusing) {
  auto concat = topk.getScores().getDefiningOp<evo::ConcatOp>();
  if (fusing && concat && concat.getPieces().size() <= TopKStep::maxSegments)
    return concat.getPieces();
  return {topk.getScores()};
}

size_t countKeptAxes(evo::ReshapeOp reshape) {
  ArrayRef<int64_t> from = shapeOf(reshape.getSource()), to = shapeOf(reshape);
  return std::ranges::mismatch(from, to).in1 - from.begin();
}

} // namespace evoc::transforms
