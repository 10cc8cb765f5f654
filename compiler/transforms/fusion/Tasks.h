// The first step of fusion: which values reach memory. Everything else is computed where it is
// used.
#ifndef EVOC_COMPILER_TRANSFORMS_FUSION_TASKS_H
#define EVOC_COMPILER_TRANSFORMS_FUSION_TASKS_H

#include "dialects/kernel/KernelOps.h"

#include <deque>

namespace evoc::transforms {

struct Destination {
  kernel::BufferKind kind = kernel::BufferKind::Temporary;
  /// Of a state or a track.
  uint32_t number = 0;
  llvm::StringRef name;
};

/// The memory of one stored value. A loop's result and its body's argument have the same slot.
struct Slot {
  mlir::Value value;
  Destination destination;
  /// The slot whose memory this one takes over.
  Slot *shared = nullptr;

  Slot &memory() { return shared ? shared->memory() : *this; }
};

/// That a task, or one inside it, reads a slot.
struct Dependence {
  Slot *slot = nullptr;
  /// Whether each row reads only the same row of it.
  bool isRowLocal = false;
  /// Whether each element of the task's value needs only the same element of it.
  bool isInStep = false;
  /// If it is not row-local, the op that reaches across rows.
  mlir::Operation *cause = nullptr;
};

struct Task {
  enum class Kind {
    /// Computes `value` into its own slot.
    Home,
    /// Puts `value` in a state or a track.
    Copy,
    /// Puts `value` in the slot that the scatter, the sort or the loop after it starts from.
    Start,
    /// At the end of a loop's body, puts `value` in the slot that the loop carries.
    Carry,
    /// At the end of a map's body, puts `value` in one row of a result.
    Row,
    /// Tests `value`.
    Check,
    /// An op for which the runtime has a kernel, or an external call.
    Library,
    Scatter,
    Sort,
    Map,
    Loop,
  };

  Kind kind;
  mlir::Value value;
  /// For a check and the kinds after it.
  mlir::Operation *op = nullptr;
  /// One for each result of a map and each operand of a loop or a branch, none for a check, and
  /// otherwise one.
  llvm::SmallVector<Slot *, 1> targets;
  mlir::Block *block = nullptr;
  /// The map or loop that it is part of, and those that are part of it.
  Task *parent = nullptr;
  std::vector<Task *> body;
  llvm::SmallVector<Dependence> dependences;
  /// In simple operations.
  double work = 0;
  /// How many wide rows it makes or reduces, which one worker would take in turn. Those of a map or
  /// a loop are with the tasks inside it.
  double wideRows = 0;
  /// A bool for each row, if it need not run where that is false.
  Slot *live = nullptr;
  /// Set for a copy whose source and target have become one.
  bool isElided = false;

  /// Of a kernel that is made for it.
  int64_t rows() const;
  mlir::Location location() const { return op ? op->getLoc() : value.getLoc(); }
};

struct TaskGraph {
  /// Each in an order in which it can run.
  std::vector<Task *> initial, generation;
  /// For the values that tasks store. States, params and constants have none.
  llvm::DenseMap<mlir::Value, Slot *> slotOf;
  std::deque<Task> tasks;
  std::deque<Slot> slots;
};

/// Without `fusing`, every op's result is stored. What a loop yields must be its own argument or
/// an evo.materialize of its own. A value that is stored only for its layout takes at most
/// `spareBytes`.
void chooseTasks(evo::ProgramOp program, bool fusing, int64_t spareBytes, TaskGraph &graph);

/// The axis whose indices are a kernel's rows: the first, unless it is short and another is long.
size_t rowAxisOf(llvm::ArrayRef<int64_t> shape);

/// What a library kernel reads from memory: its operands, or for a topk the pieces of its scores.
llvm::SmallVector<mlir::Value> libraryInputsOf(mlir::Operation *op, bool fusing);

/// Neighbouring axes of a reshape's source that hold the same elements as some of its result.
struct AxisGroup {
  size_t firstFrom, countFrom, firstTo, countTo;
};

/// The smallest such groups, in order.
llvm::SmallVector<AxisGroup> matchAxes(evo::ReshapeOp reshape);

} // namespace evoc::transforms

#endif
