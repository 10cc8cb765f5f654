// What `evoc check` finds out about one program, in each form that it may be reported in.
#ifndef EVOC_TOOLS_EVOC_CHECK_FINDING_H
#define EVOC_TOOLS_EVOC_CHECK_FINDING_H

#include "runtime/support/Json.h"
#include "tools/evoc/Commands.h"

namespace evoc {

/// A line of a JUnit report.
struct TestCase {
  enum class Outcome { Passed, Failed, Error, Skipped };
  std::string name;
  Outcome outcome = Outcome::Passed;
  /// Its first line is the summary.
  std::string message;
};

struct Finding {
  /// The program, or the recording if no program could be found for it.
  std::string path;
  std::string text;
  Json json = Json::object();
  std::vector<TestCase> cases;
  bool differs = false;
  /// What kept the check from being made, or from being finished.
  std::optional<Error> error;
  double seconds = 0;
};

/// The reference against every target at hand.
Expected<Finding> checkTargets(const CommandOptions &options);

/// A replay against a recording. With no `options.path`, of the program that the recording names.
Expected<Finding> checkAgainst(CommandOptions options, const std::string &recordingPath);

std::string formatJunit(std::span<const Finding> findings);

} // namespace evoc

#endif
