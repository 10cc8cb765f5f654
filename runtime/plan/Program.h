// What a user sees of a program, whichever target runs it: its names, types and checks.
#ifndef EVOC_RUNTIME_PLAN_PROGRAM_H
#define EVOC_RUNTIME_PLAN_PROGRAM_H

#include "runtime/plan/Logs.h"

#include <map>
#include <optional>

namespace evoc {

/// The version of the choices in docs/numerics.md. Every stored file carries it.
constexpr int numericsVersion = 1;

/// The last param of a program whose algorithms plan over the run's budget: an i64, which is 0
/// unless the run began with a budget of evaluations. No program can declare this name.
constexpr std::string_view budgetParam = "run:evaluations";

struct ParamInfo {
  std::string name;
  /// A scalar; or for an input, the data of any shape that was read at compile time.
  Tensor defaultValue;
  bool isInput = false;
  /// The FILE[:KEY] of --input, if it was given: absolute, or from the program's folder.
  std::string source;
};

/// The input that a field such as "net.0.weight" belongs to; or any other name as it is.
inline std::string declaredNameOf(const std::string &name) {
  return name.substr(0, name.find('.'));
}

/// An `extern objective` that the program calls.
struct ExternInfo {
  std::string name;
  /// Of one row: what it takes, and what it gives, which is f32 or f64.
  TensorType x, y;
};

struct StateInfo {
  std::string name;
  TensorType type;
  /// Whether its elements are picked from what objectives returned, or are sums and products of
  /// that.
  bool holdsScores = false;
};

struct TrackInfo {
  std::string name;
  TensorType type;
  /// Where the value lies in a track slot, which holds all the tracks of one generation.
  /// A multiple of 16.
  uint64_t offsetBytes = 0;
  /// As for a state.
  bool holdsScores = false;
};

/// A condition that ends the run: a fault such as an index out of range, or a `stop when`.
struct CheckInfo {
  bool isStop = false;
  /// For a fault, what went wrong.
  std::string message;
  std::string file;
  /// Both count from 1.
  int line = 0, column = 0;
  /// The text of that line.
  std::string sourceLine;
};

struct ProgramInfo {
  /// The source file as the user named it, and a hash of its text in hexadecimal.
  std::string sourcePath, sourceHash;
  /// The constants overridden with -D, as typed.
  std::map<std::string, std::string> defines;

  std::vector<ParamInfo> params;
  std::vector<StateInfo> states;
  std::vector<TrackInfo> tracks;
  /// A multiple of 16; 0 without tracks.
  uint64_t trackSlotBytes = 0;
  /// Indexed by check number. If several hold in one generation, the lowest ends the run.
  std::vector<CheckInfo> checks;

  /// The rows that objectives evaluate in generation 0, and in each later one.
  uint64_t initialEvaluations = 0, evaluationsPerGeneration = 0;

  /// What `real` means: "f32" or "f64".
  std::string precision = "f32";
  /// Imported modules and input files, which no output may replace.
  std::vector<std::string> readPaths;
  /// The lines of the user's `while` and `for` loops, and 0 for loops elsewhere. Empty only if the
  /// program has no loops.
  std::vector<int> loopLines;
  /// Set if the number of evaluations varies; the two counts above are then 0. Each track slot
  /// holds the total so far at this offset, as an i64 beside the tracks. A multiple of 16.
  std::optional<uint64_t> evaluationsOffsetBytes;

  /// The hash of each imported file of the user's, by its path from the program's folder.
  std::map<std::string, std::string> imports;
  /// A hash of the program and those files that comments and layout do not change.
  std::string codeHash;

  /// Indexed by their numbers.
  std::vector<ExternInfo> externs;

  std::vector<LogInfo> logs;
};

/// A run between two generations. With the seed and the params, it decides all that follows.
struct Snapshot {
  uint32_t generation = 0;
  uint64_t evaluations = 0;
  /// Following ProgramInfo::states.
  std::vector<Tensor> states;
};

} // namespace evoc

#endif
