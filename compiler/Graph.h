// A program that has passed the front end.
#ifndef EVOC_COMPILER_GRAPH_H
#define EVOC_COMPILER_GRAPH_H

#include "dialects/evo/EvoOps.h"
#include "dialects/evo/Origin.h"
#include "runtime/plan/Program.h"
#include "runtime/support/Error.h"

#include <mlir/IR/BuiltinOps.h>

#include <memory>

namespace evoc {

/// What the command line says about a program's source.
struct SourceOptions {
  /// Each NAME=VALUE of -D, and each NAME=FILE[:KEY] of --input.
  std::vector<std::string> defines, inputs;
  /// What `real` means: "f32" or "f64".
  std::string precision = "f32";
  /// So many at the end of each list come from a stored run. They are left out if the program no
  /// longer has that name.
  size_t storedDefines = 0, storedInputs = 0;
  /// The rows that each input has in a stored run. They settle a table that has two readings.
  std::map<std::string, int64_t> storedRows;
  /// The number of a check that is to log why it holds.
  std::optional<uint32_t> witnessedCheck;
};

struct Graph {
  std::unique_ptr<mlir::MLIRContext> context;
  /// Holds one evo.program, as written: no pass but `lift-externs` has touched it.
  mlir::OwningOpRef<mlir::ModuleOp> module;
  ProgramInfo info;
  SourceOptions options;
  /// The text of the user's file; line n is `sourceLines[n - 1]`.
  std::vector<std::string> sourceLines;
  /// The same of each module that an op came from, by its name in locations.
  std::map<std::string, std::vector<std::string>> moduleLines;

  /// Of what is allowed and probably not meant.
  std::vector<Remark> warnings;

  evo::ProgramOp program() const { return *module.get().getOps<evo::ProgramOp>().begin(); }
  const std::vector<std::string> &linesOf(mlir::FileLineColLoc place) const {
    return evo::isInModule(place) ? moduleLines.at(place.getFilename().str()) : sourceLines;
  }
};

/// After the tracks that the user sees come the count of evaluations, if that varies, and the logs.
inline uint64_t trackOffsetBytes(const ProgramInfo &info, size_t number) {
  if (number > info.tracks.size())
    return info.logs[number - info.tracks.size() - 1].offsetBytes;
  return number < info.tracks.size() ? info.tracks[number].offsetBytes
                                     : *info.evaluationsOffsetBytes;
}

} // namespace evoc

#endif
