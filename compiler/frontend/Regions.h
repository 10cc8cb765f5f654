// Builds the bodies of loops, branches and maps, and carries what they change out of them.
#ifndef EVOC_COMPILER_FRONTEND_REGIONS_H
#define EVOC_COMPILER_FRONTEND_REGIONS_H

#include "compiler/frontend/Records.h"

namespace evoc::frontend {

/// An evo.if, evo.for or evo.while. From its making to `close` or `dissolve`, the builder stands in
/// its body.
class Loop {
public:
  enum class Kind {
    Branch,
    Counted,
    /// It also ends after a pass in which a check held, since what follows a fault means nothing.
    Open,
  };

  /// `variables` are those that the body may assign.
  /// An open loop counts from `first`, or from 0.
  Loop(Context &context, Span span, Kind kind, llvm::ArrayRef<Variable *> variables = {},
       mlir::Value first = {});
  Loop(const Loop &) = delete;
  Loop &operator=(const Loop &) = delete;

  /// An int that goes up by one in each pass, and that the draws in the body depend on.
  mlir::Value counter() const { return count; }

  /// Of an open loop.
  void limitTrips(int64_t most);

  /// `control` is a branch's condition, a counted loop's first and end, or an open loop's condition
  /// before the first pass and after each. Returns `outputs` as the last pass made them; if there
  /// was none, floats are NaN and the rest 0.
  llvm::SmallVector<mlir::Value> close(mlir::ValueRange control, mlir::ValueRange outputs = {});

  /// Whether it could make no difference to run the body of a branch with no variables anyway.
  bool isHarmless() const;
  /// Makes that body part of the enclosing block.
  void dissolve();

private:
  mlir::Value carry(mlir::Value first);
  /// Carries a value that is 0 before the first pass; or `start`, if it is a float.
  mlir::Value carryOutput(mlir::Type type, double start = NAN);
  /// `faulted` is whether an earlier pass has, and may be null.
  void yieldLogs(llvm::ArrayRef<Log> logs, mlir::Value faulted,
                 llvm::SmallVectorImpl<mlir::Value> &yielded);

  Context &context;
  Span span;
  Kind kind;
  llvm::SmallVector<Variable *> variables;
  Place outside;
  DrawScope draws;
  mlir::Operation *op;
  mlir::Block *body;
  /// For each of the body's last arguments.
  llvm::SmallVector<mlir::Value> initial;
  mlir::Value noFault, evaluationsAtStart, count;
};

using RowFunction = llvm::function_ref<Object(mlir::Value row, llvm::ArrayRef<Object> inputs)>;

/// Applies a function to each row of run-time values that all have `rows` of them, and stacks the
/// results. With an `objective`'s name, the op is an evo.evaluate, and evaluations inside do not
/// count.
Object buildMap(Context &context, Span span, int64_t rows, llvm::ArrayRef<Object> inputs,
                RowFunction function, std::string_view objective = {});

/// Makes an evo.composite of a function that neither evaluates nor faults.
Object buildComposite(Context &context, Span span, std::string_view name,
                      llvm::ArrayRef<Object> inputs,
                      llvm::function_ref<Object(llvm::ArrayRef<Object>)> function);

} // namespace evoc::frontend

#endif
