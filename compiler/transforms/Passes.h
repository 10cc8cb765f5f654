// The passes of Passes.td, and the few rewrites that several of them use.
#ifndef EVOC_COMPILER_TRANSFORMS_PASSES_H
#define EVOC_COMPILER_TRANSFORMS_PASSES_H

#include "dialects/kernel/KernelOps.h"

#include <mlir/IR/BuiltinOps.h>
#include <mlir/IR/Iterators.h>
#include <mlir/Pass/Pass.h>

namespace evoc::transforms {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include <compiler/transforms/Passes.h.inc>

/// Defines a pass whose GEN_PASS_DEF has been included. The body of runOnOperation follows.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a class.
#define EVOC_PASS(Name)                                                                            \
  namespace {                                                                                      \
  struct Name : impl::Name##Base<Name> {                                                           \
    using Name##Base::Name##Base;                                                                  \
    void runOnOperation() override;                                                                \
  };                                                                                               \
  }                                                                                                \
  void Name::runOnOperation()
// NOLINTEND(bugprone-macro-parentheses)

void inlineRoles(evo::ProgramOp program);

/// Puts the body of `op` in its place, with these arguments, and gives its users what it yields.
void inlineBody(mlir::Operation *op, mlir::ValueRange arguments);

/// Puts the body of a map that has one row and no inputs in its place.
void openOnlyRow(evo::MapOp map);

/// The counter is the last carried value of the loop that takes its place. `entry` may give the
/// first condition.
evo::WhileOp rewriteAsWhile(evo::ForOp loop, mlir::Value entry = {});

/// Puts sweeps in its place, which any schedule can deal to lanes; or, if it is no longer than
/// `longestUnrolled`, comparisons in registers.
void expandSort(kernel::SortOp sort, int64_t longestUnrolled);

/// The temporaries that only this kernel and `reader` use, and that have one stretch of memory for
/// each of its rows.
llvm::SmallVector<kernel::BufferOp> rowTemporariesOf(kernel::RowsOp rows,
                                                     kernel::ExternOp reader = {});

void planArena(kernel::ProgramOp program, bool reuse = true);

/// Erases the ops under `root` whose results nothing needs.
inline void eraseDeadOps(mlir::Operation *root) {
  root->walk<mlir::WalkOrder::PostOrder, mlir::ReverseIterator>([&](mlir::Operation *op) {
    if (op != root && mlir::isOpTriviallyDead(op))
      op->erase();
  });
}

} // namespace evoc::transforms

#endif
