// What the command line says about running a program.
#ifndef EVOC_TOOLS_COMMON_RUNOPTIONS_H
#define EVOC_TOOLS_COMMON_RUNOPTIONS_H

#include "runtime/Run.h"
#include "runtime/cluster/Cluster.h"
#include "runtime/externs/Bindings.h"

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
  /// Each NAME=VALUE of --set.
  std::vector<std::string> assignments;
  OutputPaths outputs;
  std::string resumePath, frontState;
  /// As in RunRequest.
  uint32_t checkpointEvery = 0;
  bool profile = false, json = false;
  /// Not options: as in RunRequest.
  std::vector<std::string> inputPaths, externPaths;
  /// Each NAME=FILE[:KEY] of --input. runAndReport does not apply them: they are the defaults of
  /// the program that it is given.
  std::vector<std::string> inputs;
  ExternOptions externs;
  std::optional<uint64_t> memoryLimitBytes;
  BatchOptions batch;
  /// Not options: the ranks, if a launcher has started several; and how many runs go on at once in
  /// this process.
  Cluster *cluster = nullptr;
  int lanes = 1;

  /// Whether the ranks make one run together.
  bool isShared() const { return cluster && !batch.isBatch(); }
  /// Whether this process is the one that prints.
  bool speaks() const { return !cluster || cluster->rank() == 0; }
};

} // namespace evoc

#endif
