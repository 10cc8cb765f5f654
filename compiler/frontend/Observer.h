// Builds a program's tracks and stop conditions.
//
// They are usually built once, on the states alone. If one names something of the generation block,
// or the program prints and so must know of its faults, all are built at the end of that block, and
// those that can do without it again for generation 0.
#ifndef EVOC_COMPILER_FRONTEND_OBSERVER_H
#define EVOC_COMPILER_FRONTEND_OBSERVER_H

#include "compiler/frontend/Context.h"

#include <set>

namespace evoc::frontend {

constexpr uint64_t trackAlignmentBytes = 16;

class Observer {
public:
  /// `scope` is the program's, and `generation` that of its generation block, which has been built.
  Observer(Context &context, Scope &scope, llvm::ArrayRef<Stmt> statements,
           const Scope &generation);

  bool needsGeneration() const { return namesGeneration; }
  /// Builds them all, where the builder stands.
  void observe() { observe(/*isAgain=*/false); }
  /// After that, builds them for generation 0. A track that needs the generation is NaN or 0 there.
  void observeStart();

private:
  void observe(bool isAgain);
  void track(const Stmt &stmt, bool isAgain);
  void leaveBlank(const Stmt &stmt);
  mlir::Value evaluateStop(const Stmt &stmt);
  /// Notes whether the statement that was just built has read anything of the generation's.
  void noteReads(const Stmt &stmt);

  Context &context;
  Scope &scope;
  llvm::ArrayRef<Stmt> statements;
  /// The names of the generation block that are mentioned, and that hide nothing.
  Scope &view;
  bool namesGeneration = false;
  std::set<const Stmt *> dependents;
  /// The numbers of each track's tensors.
  std::map<const Stmt *, std::vector<size_t>> numbers;
};

} // namespace evoc::frontend

#endif
