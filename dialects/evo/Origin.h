// Where an op came from, in the user's terms, kept in its location so that every pass carries it.
//
// A location is a place in the user's file; or a line of a module, which has column 0. A call site
// wraps it once for each enclosing call, with the caller named if it is a role. A name on the
// outside is the variable that holds the value.
#ifndef EVOC_DIALECTS_EVO_ORIGIN_H
#define EVOC_DIALECTS_EVO_ORIGIN_H

#include <mlir/IR/Operation.h>

#include <set>
#include <string>
#include <vector>

namespace evoc::evo {

/// Of the tracks that hold logs. No program can declare it.
constexpr llvm::StringLiteral logTrackName = "print:log";

/// Names the value, unless it has a name.
mlir::Location withVariableName(mlir::Location location, llvm::StringRef name);
mlir::Location withoutVariableName(mlir::Location location);
/// Empty if the value has no name.
llvm::StringRef variableNameOf(mlir::Location location);

/// The line of the op itself, or 0 if it has none. An op of the library or of an imported file has
/// the line of the call that led to it.
unsigned lineOf(mlir::Location location);

struct Frame {
  /// 0 outside the user's file.
  unsigned line;
  /// Set where the frame is the call of a role.
  llvm::StringRef role;
};

/// The calls that led to an op, outermost first, and then the op itself.
llvm::SmallVector<Frame> framesOf(mlir::Location location);

/// The same in every file. Of ops that were merged, it tells of the first.
llvm::SmallVector<mlir::FileLineColLoc> placesOf(mlir::Location location);

inline bool isInModule(mlir::FileLineColLoc place) { return place.getColumn() == 0; }

/// What a set of ops was written as.
struct Origins {
  /// Those of the ops and of the calls that led to them.
  std::set<unsigned> lines;
  /// Such as "mutation gaussian", in the order met.
  std::vector<std::string> roles;

  void add(mlir::Location location);
  /// Of an op and all inside it.
  static Origins of(mlir::Operation *root);
};

/// For an op that has the results of both. `locationOfResult` still tells where each came from.
mlir::Location mergeLocations(mlir::Operation *first, mlir::Operation *second);
mlir::Location locationOfResult(mlir::OpResult result);

} // namespace evoc::evo

#endif
