// Builds the bodies of loops, branches and maps, and carries what they change out of them.
#ifndef EVOC_COMPILER_FRONTEND_REGIONS_H
#define EVOC_COMPILER_FRONTEND_REGIONS_H

#include "compiler/frontend/Records.h"

namespace evoc::frontend {

/// An evo.while. From its making to `close` or `dissolve`, the builder stands in its body.
class Loop {
public:
  enum class Kind {
    Branch,
    Counted,
    /// It also ends after a pass in which a check held, since what follows a fault means nothing.
    Open,
  };

  /// `variables` are those that the body may assign.
  Loop(Context &context, Span span, Kind kind, llvm::ArrayRef<Variable *> variables = {});
  Loop(const Loop &) = delete;
  Loop &operator=(const Loop &) = delete;

  /// Adds an int that goes up by one in each pass, and that the draws in the body depend on.
  mlir::Value addCounter(mlir::Value first);
  /// The counter of the pass after this one.
  mlir::Value nextCount();

  /// Returns `outputs` as the last pass made them; if there was none, floats are NaN and the rest
  /// 0. `again` is null for a branch.
  llvm::SmallVector<mlir::Value> close(mlir::Value entry, mlir::Value again,
                                       mlir::ValueRange outputs = {});

  /// Whether it could make no difference to run the body of a branch with no variables anyway.
  bool isHarmless() const;
  /// Makes that body part of the enclosing block.
  void dissolve();

private:
  mlir::Value carry(mlir::Value first);

  Context &context;
  Span span;
  Kind kind;
  llvm::SmallVector<Variable *> variables;
  Place outside;
  DrawScope draws;
  evo::WhileOp op;
  mlir::Block *body;
  /// For each of the body's arguments after the condition.
  llvm::SmallVector<mlir::Value> initial;
  mlir::Value noFault, evaluationsAtStart, counter, next;
};

using RowFunction = llvm::function_ref<Object(mlir::Value row, llvm::ArrayRef<Object> inputs)>;

/// Applies a function to each row of run-time values that all have `rows` of them, and stacks the
/// results. With an `objective`'s name, the op is an evo.evaluate, and evaluations inside do not
/// count.
Object buildMap(Context &context, Span span, int64_t rows, llvm::ArrayRef<Object> inputs,
                RowFunction function, std::string_view objective = {});

} // namespace evoc::frontend

#endif
