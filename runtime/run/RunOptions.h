// What a user says about running a program, on the command line or through an API. Executors.h
// makes an executor from it, and Request.h a request.
#ifndef EVOC_RUNTIME_RUN_RUNOPTIONS_H
#define EVOC_RUNTIME_RUN_RUNOPTIONS_H

#include "runtime/executor/Cluster.h"
#include "runtime/externs/Bindings.h"
#include "runtime/run/Run.h"

namespace evoc {

/// Of --runs, --sweep and --table. Any of them makes a batch.
struct BatchOptions {
  uint32_t seeds = 0;
  /// Each NAME=V1,V2,...
  std::vector<std::string> sweeps;
  std::string tablePath;

  bool isBatch() const { return seeds > 0 || !sweeps.empty() || !tablePath.empty(); }
};

struct RunOptions {
  Budget budget;
  /// 0, unless it is given or stored.
  std::optional<uint64_t> seed;
  /// "auto", "cpu", "cuda" or "reference".
  std::string target = "auto";
  /// 0 means the cores available.
  int threads = 0;
  /// Empty means this processor.
  std::string cpu;
  /// Of --cuda-schedule. Empty means that the run measures.
  std::string cudaSchedule;
  bool skipsCache = false;
  /// Each NAME=VALUE of --set.
  std::vector<std::string> assignments;
  /// Params and inputs that are given as values, by name. They override `assignments`.
  std::map<std::string, Tensor> values;
  OutputPaths outputs;
  std::string resumePath, frontState;
  /// As in RunRequest.
  uint32_t checkpointEvery = 0;
  bool profile = false;
  /// Not options: as in RunRequest.
  std::vector<std::string> inputPaths, externPaths;
  const std::atomic<bool> *interrupted = nullptr;
  bool isKilledSoon = false;
  /// In a batch, several threads may call it at once.
  std::function<void(const std::string &)> onWarning;
  /// Gets what the programs print. It may be null.
  Printer *printer = nullptr;
  /// Each NAME=FILE[:KEY] of --input. Whoever loads the program makes them its defaults.
  std::vector<std::string> inputs;
  ExternOptions externs;
  std::optional<uint64_t> memoryLimitBytes;
  BatchOptions batch;
  /// Not options: the ranks, if a launcher has started several; and how many runs go on at once in
  /// this process.
  Cluster *cluster = nullptr;
  int lanes = 1;

  int ranks() const { return cluster ? cluster->size() : 1; }
  void warn(const std::string &message) const {
    if (onWarning)
      onWarning(message);
  }
  /// Whether the ranks make one run together.
  bool isShared() const { return cluster && !batch.isBatch(); }
  /// Whether this process is the one that reports, and writes shared files.
  bool speaks() const { return !cluster || cluster->rank() == 0; }
};

} // namespace evoc

#endif
