// Turns the logs of a generation into lines for people.
#ifndef EVOC_RUNTIME_RUN_PRINTER_H
#define EVOC_RUNTIME_RUN_PRINTER_H

#include "runtime/plan/Program.h"

#include <atomic>
#include <functional>
#include <span>

namespace evoc {

/// Gets a line with no newline.
using LineSink = std::function<void(const std::string &)>;

/// Several runs may share one, and its limit, on any threads.
class Printer {
public:
  /// The limit is $EVOC_PRINT_LIMIT lines, or 1,000.
  explicit Printer(LineSink sink);

  /// `prefix` names the run, as "run 3, " does. The generation of a fault may pass the limit.
  void print(const ProgramInfo &program, uint32_t generation, std::span<const std::byte> slot,
             std::string_view prefix, bool passesLimit = false);

private:
  LineSink sink;
  int64_t limit;
  std::atomic<int64_t> printed = 0;
};

/// Notes on the first element for which the witnessed check held, each after a newline.
std::string describeWitness(const ProgramInfo &program, std::span<const std::byte> slot);

/// As NumPy lays it out, on one line. `elements` are those of `shownPartOf(type)`, as a log has
/// them.
std::string formatShown(const TensorType &type, std::span<const double> elements);

} // namespace evoc

#endif
