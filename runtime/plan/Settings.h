// All that decides a trajectory, as recordings and checkpoints store it.
#ifndef EVOC_RUNTIME_PLAN_SETTINGS_H
#define EVOC_RUNTIME_PLAN_SETTINGS_H

#include "runtime/plan/Program.h"
#include "runtime/support/Error.h"

#include <span>

namespace evoc {

struct Settings {
  struct Param {
    std::string name;
    /// As --set takes it.
    std::string value;
    /// Whether --set gave it. If not, it follows the program's default.
    bool isSet = false;
  };
  struct Input {
    std::string name;
    TensorType type;
    /// `source` is as in ParamInfo.
    std::string hash, source;
  };
  struct Value {
    std::string name;
    TensorType type;
    bool operator==(const Value &) const = default;
  };

  int numerics = numericsVersion;
  uint64_t seed = 0;
  /// These six are as in ProgramInfo.
  std::string sourcePath, sourceHash, codeHash, precision;
  std::map<std::string, std::string> imports, defines;
  std::vector<Param> params;
  std::vector<Input> inputs;
  std::vector<Value> states, tracks;
};

/// `params` are what resolveParams made of the `assignments` of --set.
Settings settingsOf(const ProgramInfo &program, uint64_t seed, std::span<const Tensor> params,
                    const std::vector<std::string> &assignments);

struct Change {
  /// Such as "param sigma: 0.1 → 0.2".
  std::string text;
  /// If not, it is one of comments or layout.
  bool matters = true;
};

std::vector<Change> findChanges(const Settings &before, const Settings &after);

/// Those that matter, each after a line break; or nothing.
std::string listChanges(const Settings &before, const Settings &after);

/// Refuses a run that would not be the one that the checkpoint at `path` holds, and lists why.
/// The library's states may have gained or lost fields since.
Expected<void> checkResumable(Settings stored, Settings now, const std::string &path);

/// A FILE[:KEY] of --input in the form of ParamInfo::source, and back.
std::string inputFromProgram(const std::string &source, const std::string &programPath);
std::string inputFromHere(const std::string &source, const std::string &programPath);

} // namespace evoc

#endif
