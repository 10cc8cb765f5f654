// What a user sees of a program, whichever target runs it: its names, types and checks.
#ifndef EVOC_RUNTIME_PROGRAM_H
#define EVOC_RUNTIME_PROGRAM_H

#include "runtime/Tensor.h"

#include <map>

namespace evoc {

/// The version of the choices in docs/numerics.md. Every stored file carries it.
constexpr int numericsVersion = 1;

struct ParamInfo {
  std::string name;
  /// A scalar.
  Tensor defaultValue;
};

struct StateInfo {
  std::string name;
  TensorType type;
};

struct TrackInfo {
  std::string name;
  TensorType type;
  /// Where the value lies in a track slot, which holds all the tracks of one generation.
  /// A multiple of 16.
  uint64_t offsetBytes = 0;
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
};

} // namespace evoc

#endif
