#include "compiler/report/LaneNotes.h"

#include "compiler/analysis/Strides.h"
#include "dialects/evo/Origin.h"
#include "runtime/support/PlainText.h"

#include <fmt/ranges.h>

using namespace mlir;
using namespace evoc::kernel;

namespace evoc::report {
namespace {

/// A load or a store whose lanes do not take neighbouring elements.
struct LooseAccess {
  Operation *op;
  Value buffer, index;
};

/// Or one element for all the lanes.
bool takesNeighbours(Value buffer, Value index, Strides &strides) {
  const std::optional<int64_t> stride = strides.of(index);
  // The lanes' own copies of a buffer are interleaved.
  if (strides.isPrivate(buffer))
    return stride == 0 || elementCount(shapeOf(buffer)) == 1;
  if (const int64_t length = strides.interleavedLength(buffer))
    return stride == length;
  return stride == 0 || stride == 1;
}

bool picksFromWholeVectors(LoadOp load, Strides &strides, int64_t lanes) {
  for (auto loop = load->getParentOfType<WhileOp>(); loop; loop = loop->getParentOfType<WhileOp>())
    if (strides.of(loop.getFlag()) != 0)
      return false;
  return !load.getGuard() && !strides.isPrivate(load.getBuffer()) &&
         !strides.interleavedLength(load.getBuffer()) &&
         areRunsClose(strides.of(load.getIndex()).value_or(0), 1, elementBytes(load.getType()),
                      lanes);
}

std::vector<LooseAccess> findLooseAccesses(Operation *loop, Strides &strides, int64_t lanes) {
  std::vector<LooseAccess> found;
  // A tile takes each lane's neighbours in one piece.
  RunAccesses runs;
  bodyOf(loop).walk([&](SweepOp sweep) {
    if (sweep.getTile() > 0)
      runs.insert_range(findRuns(sweep, strides));
  });
  auto add = [&](auto access) {
    if (!runs.contains(access) && !takesNeighbours(access.getBuffer(), access.getIndex(), strides))
      found.push_back({access, access.getBuffer(), access.getIndex()});
  };
  loop->walk([&](Operation *op) {
    if (auto load = dyn_cast<LoadOp>(op); load && !picksFromWholeVectors(load, strides, lanes))
      add(load);
    else if (auto store = dyn_cast<StoreOp>(op))
      add(store);
  });
  return found;
}

std::string nameInNote(Value buffer) {
  unsigned line = evo::lineOf(buffer.getLoc());
  if (!isLocal(buffer)) {
    // A buffer whose value has no name is called after its line.
    const StringRef name = bufferOf(buffer).getName().split('#').first;
    if (StringRef rest = name; !rest.consume_front("line") || rest.getAsInteger(10, line))
      return name.str();
  }
  return line > 0 ? fmt::format("a value of line {}", line) : "a value";
}

/// A sort that a schedule has kept works on vectors.
bool usesLanes(Operation *op) { return isSpreadSweep(op) || isa<SortOp>(op); }

/// Whether the loop runs over a kernel's rows, or in a phase over some of them.
bool isOverRows(Operation *loop) { return isa<RowsOp>(loop) || isa<BlockOp>(loop->getParentOp()); }

/// Whether lanes differ in a value because of what they have read, drawn or reduced.
bool comesFromData(Value value, Strides &strides) {
  llvm::SetVector<Value> parts;
  parts.insert(value);
  for (size_t next = 0; next < parts.size(); ++next) {
    if (strides.of(parts[next]))
      continue;
    auto apply = parts[next].getDefiningOp<ApplyOp>();
    if (!apply)
      return true;
    parts.insert_range(apply.getInputs());
  }
  return false;
}

std::string explainLoose(const LooseAccess &access, Operation *loop, Strides &strides) {
  const std::optional<int64_t> stride = strides.of(access.index);
  if (!stride)
    return comesFromData(access.index, strides)
               ? "the index depends on the data"
               : "the index does not advance evenly, as after a reshape, a roll or a %";
  if (strides.isPrivate(access.buffer) || strides.interleavedLength(access.buffer) > 0)
    return "each lane is at another place in it";
  if (*stride == -1)
    return "it is taken backwards";
  return fmt::format("the lanes' {} lie {} elements apart", isOverRows(loop) ? "rows" : "places",
                     std::abs(*stride));
}

class LaneReader {
public:
  explicit LaneReader(int64_t lanes) : lanes(lanes) {}

  std::vector<LaneNote> read(RowsOp rows) {
    if (rows.getSpread()) {
      noteLoose(rows);
    } else {
      if (rows.getCount() > 1 && !evo::holds(rows, usesLanes))
        noteRows(rows, rows.getCount());
      visitBody(rows);
    }
    return {notes.begin(), notes.end()};
  }

private:
  void add(std::string kind, Operation *op, std::string text) {
    while (evo::lineOf(op->getLoc()) == 0 && !isa<RowsOp>(op))
      op = op->getParentOp();
    // A kernel has no line of its own, and is known by what it stores last.
    if (isa<RowsOp>(op))
      op->walk([&](StoreOp store) { op = evo::lineOf(store.getLoc()) > 0 ? store : op; });
    LaneNote note{evo::lineOf(op->getLoc()), {}, std::move(kind), std::move(text)};
    // A built-in is known by its call.
    for (FileLineColLoc place : evo::placesOf(op->getLoc())) {
      if (!evo::isInModule(place))
        note.within.clear();
      else if (!place.getFilename().strref().starts_with("<core/"))
        note.within = fmt::format("{}:{}", place.getFilename().str(), place.getLine());
    }
    notes.insert(std::move(note));
  }

  /// Of a loop that is spread.
  void noteLoose(Operation *loop) {
    Strides strides(loop);
    for (const LooseAccess &access : findLooseAccesses(loop, strides, lanes)) {
      const bool reads = isa<LoadOp>(access.op);
      add(reads ? "gather" : "scatter", access.op,
          fmt::format("{} is {} lane by lane, since {}", nameInNote(access.buffer),
                      reads ? "read" : "written", explainLoose(access, loop, strides)));
    }
  }

  /// Why a loop that may be spread is not.
  std::string explainChoice(Operation *loop, int64_t extent) const {
    constexpr size_t mostNamed = 3;
    std::string few = fmt::format("that is too few for {} lanes", lanes);
    if (extent <= lanes / 4)
      return few;
    Strides strides(loop);
    std::vector<std::string> names;
    for (const LooseAccess &access : findLooseAccesses(loop, strides, lanes))
      if (std::string name = nameInNote(access.buffer);
          names.size() < mostNamed && !llvm::is_contained(names, name))
        names.push_back(std::move(name));
    if (!names.empty())
      return fmt::format("each lane would have to reach its own place in {}",
                         fmt::join(names, ", "));
    if (evo::holds(loop, [&](Operation *op) {
          return isa<WhileOp>(op) && strides.of(op->getOperand(0)) != 0;
        }))
      return "lanes would wait for each other's loops and branches";
    return extent < lanes ? few : "there is too little work to gain by it";
  }

  void noteRows(Operation *loop, int64_t count) {
    add("scalar", loop,
        fmt::format("the {} are not vectorised, since {}", countOf(count, "row"),
                    explainChoice(loop, count)));
  }

  void noteSweep(SweepOp sweep) {
    const int64_t extent = sweep.getExtent();
    if (isOverRows(sweep)) {
      auto rows = sweep->getParentOfType<RowsOp>();
      if (holdsLoops(sweep) && extent == rows.getStep())
        noteRows(sweep, rows.getCount());
    } else if (sweep.getOrdered()) {
      add("scalar", sweep,
          fmt::format("{} updates are not vectorised, since their indices may repeat", extent));
    } else if (sweep.hasProduct()) {
      add("scalar", sweep,
          fmt::format("a product of {} terms is not vectorised, since @ adds them in a fixed "
                      "order, and lanes can share only its results",
                      extent));
    } else {
      add("scalar", sweep,
          fmt::format("a loop over {} elements is not vectorised, since {}", extent,
                      explainChoice(sweep, extent)));
    }
  }

  /// Of a loop that is not spread, and lies in none that is.
  void visitBody(Operation *loop) {
    for (Operation &op : bodyOf(loop)) {
      if (isSpreadSweep(&op)) {
        noteLoose(&op);
        continue;
      }
      if (op.getNumRegions() == 0)
        continue;
      if (!evo::holds(&op, usesLanes)) {
        if (auto sweep = dyn_cast<SweepOp>(op))
          noteSweep(sweep);
        else if (auto repeated = dyn_cast<WhileOp>(op); repeated && !repeated.getOnce())
          add("scalar", &op, "this loop is not vectorised, since its passes run in order");
      }
      visitBody(&op);
    }
  }

  int64_t lanes;
  std::set<LaneNote> notes;
};

} // namespace

std::vector<LaneNote> noteLanes(RowsOp rows, int64_t lanes) { return LaneReader(lanes).read(rows); }

} // namespace evoc::report
