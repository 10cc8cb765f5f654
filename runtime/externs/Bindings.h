// Binds the externs of a program, as --extern says.
#ifndef EVOC_RUNTIME_EXTERNS_BINDINGS_H
#define EVOC_RUNTIME_EXTERNS_BINDINGS_H

#include "runtime/executor/ExternHandler.h"

#include <algorithm>
#include <memory>

namespace evoc {

struct ExternOptions {
  /// Each NAME=LIBRARY:SYMBOL, NAME=cuda:LIBRARY:SYMBOL, NAME=cmd:COMMAND or NAME=each:COMMAND.
  std::vector<std::string> bindings;
  /// Of each command. 0 means the cores available.
  int workers = 0;
  /// The number of the first, where several pools run side by side.
  int firstWorker = 0;
  /// Whether a function of a library may be called while another run is in one.
  bool allowsConcurrentCalls = false;
  /// For one row of a command.
  std::optional<double> timeoutSeconds;
  std::function<void(const std::string &)> onWarning;
};

/// Hands each batch to its extern's own handler, with NaN in place of the scores, and counts.
class BoundExterns final : public ExternHandler {
public:
  explicit BoundExterns(const std::vector<ExternInfo> &infos);

  /// An extern's number. The error lists their names.
  Expected<uint32_t> find(std::string_view name) const;
  bool isBound(uint32_t number) const { return externs[number].handler != nullptr; }
  bool areAllBound() const {
    return std::ranges::all_of(externs, [](const Bound &each) { return each.handler != nullptr; });
  }
  void bind(uint32_t number, std::unique_ptr<ExternHandler> handler);
  /// `code` is what follows NAME= in a binding, and `target` is as in Executor. It loads a library
  /// now; a command starts when it gets its first row.
  Expected<void> bind(uint32_t number, std::string_view code, std::string_view target,
                      const ExternOptions &options);

  Delivery deliveryOf(uint32_t number) const override;
  Expected<void> evaluate(const ExternBatch &batch) override;
  std::vector<ExternTally> tallies() const override;
  void clearTallies() override;

  /// If it is set, it takes every batch, with its extern's handler or with null if there is none.
  std::function<Expected<void>(ExternHandler *, const ExternBatch &)> dispatch;

private:
  struct Bound {
    ExternInfo info;
    ExternTally tally;
    std::unique_ptr<ExternHandler> handler;
  };
  std::vector<Bound> externs;
};

/// Every extern must be bound. Gives null for a program that has none.
Expected<std::shared_ptr<ExternHandler>>
bindExterns(const ProgramInfo &program, std::string_view target, const ExternOptions &options);

} // namespace evoc

#endif
