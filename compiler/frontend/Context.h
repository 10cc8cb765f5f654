// What every part of the front end shares while it builds the graph: where ops go, which calls
// are open, which draw comes next, and how to report an error.
#ifndef EVOC_COMPILER_FRONTEND_CONTEXT_H
#define EVOC_COMPILER_FRONTEND_CONTEXT_H

#include "compiler/frontend/Diagnostic.h"
#include "compiler/frontend/Object.h"
#include "compiler/frontend/Sketch.h"
#include "compiler/reference/Constants.h"
#include "dialects/evo/GraphBuilder.h"
#include "runtime/plan/Program.h"

#include <fmt/format.h>

#include <deque>

namespace evoc::frontend {

/// Numbers the draws under one key: a phase's, a `with seed` block's, or that of one row or of one
/// pass through a loop.
struct DrawScope {
  /// Made at the first draw of a row or a pass, so that one with none takes no site.
  mlir::Value key;
  mlir::Value generation;
  /// Inside `with seed`, where rows make no difference.
  bool isCommon = false;
  /// For a row or a pass: the enclosing scope, the body, and its number, which is null for 0.
  DrawScope *outer = nullptr;
  mlir::Block *body = nullptr;
  mlir::Value index;
  uint32_t nextSite = 0;
};

/// What a `print` has gathered so far. runtime/plan/Logs.h gives its meaning.
struct Log {
  /// In ProgramInfo::logs.
  size_t number;
  /// An f64, an int, and an f64 matrix with a row for each entry.
  mlir::Value count, kept, entries;
};

/// A map or a loop that is open.
struct Level {
  LogInfo::Level info;
  mlir::Value index;
  /// In an objective: its first parameter, and the individual.
  std::string_view parameter;
  Object individual;
};

/// What depends on where in the program the builder stands.
struct Place {
  /// Null where nothing may draw.
  DrawScope *draws = nullptr;
  /// The parts of the count of evaluations: up to this phase, up to each open map, and since.
  llvm::SmallVector<mlir::Value> evaluations;
  bool countsEvaluations = false;
  /// Inside a `while`, or in a program that prints: whether a check has held since the innermost
  /// open body began.
  mlir::Value faulted;
  /// Whether inside a map or an objective; and inside a loop or a branch, which may not be reached.
  bool isInRow = false, isConditional = false;
  /// The rows of all the open maps together.
  int64_t rows = 1;
  std::vector<Level> levels;
  /// Those since the innermost open body began.
  std::vector<Log> logs;
};

struct OpenCall {
  const FunctionDef *function;
  Span span;
  /// The location of everything inside, as seen from the top of the program.
  mlir::Location caller;
};

/// What Untyped.h knows of a value.
struct Origin {
  std::optional<bool> isUntyped;
  /// Whether a `var` or a state has held it.
  bool isVariable = false;
  /// Of an f32 that was written as a number or a list: the same as f64.
  mlir::DenseElementsAttr digits;
  mlir::Value inF64;
};

class Context {
public:
  Context(mlir::MLIRContext &context, mlir::Type real) : builder(&context), real(real) {}

  mlir::OpBuilder builder;
  /// What `real` means.
  mlir::Type real;
  reference::Constants constants;
  ProgramInfo info;
  Place place;
  std::vector<OpenCall> calls;
  std::vector<Diagnostic> errors, warnings;
  /// Whether nothing more can be said after the error that is on its way.
  bool givesUp = false;
  /// What errors have left half built.
  mlir::Block debris;
  /// For an editor: what each name of the user's file has stood for, by its offset.
  Sketches *sketches = nullptr;
  /// The check that is to log why it holds; and then how the user wrote each value.
  std::optional<uint32_t> witnessedCheck;
  llvm::DenseMap<mlir::Value, Span> spellings;
  uint32_t nextLogOrder = 0;
  /// Whether a file of the program names `print`.
  bool mayPrint = false;
  /// For an objective and the fields of a record: the rank of an individual's first field.
  std::map<std::pair<const FunctionDef *, std::string>, int64_t> genomeRanks;
  /// The built-ins, with those that are written in Evo.
  Scope *core = nullptr;
  bool readsEvaluations = false;
  /// Whether the value of a `const` or of a `param` is being found.
  bool isInConst = false;
  llvm::DenseMap<mlir::Value, Origin> origins;
  /// The param `budgetParam`, once something has read it. It gets its number last.
  evo::ParamOp budget;
  /// What locations call each module that they point into.
  llvm::DenseMap<const SourceFile *, mlir::StringAttr> moduleNames;

  /// Lives as long as the context.
  Scope &newScope(Scope *parent, bool isFunction = false) {
    return scopes.emplace_back(Scope{parent, isFunction, {}});
  }

  /// A copy that lives as long as the context, for a name that is not in the source.
  std::string_view keep(std::string text) { return texts.emplace_back(std::move(text)); }

  /// `label` names a call that plays a role.
  mlir::Location locate(Span span, const std::string &label = {});
  evo::GraphBuilder at(Span span) { return {builder, locate(span)}; }

  /// A place in the library is reported at the user's call.
  [[noreturn]] void fail(Span span, std::string message, std::string hint = {},
                         std::vector<Label> labels = {}) const;

  void warn(Span span, std::string message, std::string hint);

  /// Makes it an error for any element of `fault` to be true: now if that is known now and
  /// this place is certain to be reached, and otherwise at run time.
  void forbid(Span span, mlir::Value fault, const std::string &message);
  void forbidAtRunTime(Span span, mlir::Value fault, const std::string &message);
  void stopWhen(Span span, mlir::Value condition);

  /// Takes the next site.
  mlir::Value draw(Span span, evo::Distribution distribution, mlir::Type element,
                   llvm::ArrayRef<int64_t> shape);

  /// Refuses a program that inlining has made too large.
  void countStep(Span span, int64_t steps = 1);

  /// `count` is an i64 scalar.
  void addEvaluations(Span span, mlir::Value count);
  mlir::Value evaluations(Span span);

  /// Notes that a fault has happened if any element is true.
  void addFault(Span span, mlir::Value fault);

  /// A constant may outlive the body that it was made in, as part of a record's type or of a
  /// function. This gives it as a value that can be used here.
  mlir::Value reach(Span span, mlir::Value value);

  /// The line in the program's own file that led here, or 0.
  int lineOf(Span span) const;
  /// A place in the library gives the user's call.
  Span userSpan(Span span) const;

private:
  void addCheck(Span span, mlir::Value condition, const std::string &message, bool isStop);
  mlir::Value keyOf(DrawScope &scope, Span span);

  std::deque<Scope> scopes;
  std::deque<std::string> texts;
  int64_t stepsTaken = 0;
};

} // namespace evoc::frontend

#endif
