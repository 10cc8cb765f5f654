// The file in which an experiment keeps each run as it ends. It only grows, so neither a kill nor
// another design loses any. docs/formats.md describes it.
#ifndef EVOC_TOOLS_EVOC_COMPARE_LEDGER_H
#define EVOC_TOOLS_EVOC_COMPARE_LEDGER_H

#include "runtime/support/Files.h"
#include "tools/evoc/compare/Results.h"

namespace evoc::compare {

constexpr std::string_view ledgerName = "experiment.jsonl";

class Ledger {
public:
  static Expected<Ledger> read(const std::string &folder);
  /// Makes the folder if need be. Refuses one in which another experiment is running.
  static Expected<Ledger> open(const std::string &folder);

  /// Null if it has no such run.
  const Outcome *find(const std::string &key, uint64_t seed) const;
  /// As the file had it, with no runs.
  const std::optional<Results> &lastDesign() const { return design; }
  /// Of the last design. Refuses one that lacks runs.
  Expected<Results> results() const;

  /// These two are for one that is open.
  Expected<void> addDesign(const Results &blank);
  Expected<void> addRun(const std::string &key, const Outcome &outcome);

private:
  std::string path;
  std::optional<Results> design;
  std::map<std::pair<std::string, uint64_t>, Outcome> outcomes;
  /// Up to the end of the last whole line.
  uint64_t wholeBytes = 0;
  std::optional<OutputStream> stream;
};

} // namespace evoc::compare

#endif
