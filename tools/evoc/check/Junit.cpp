// Writes findings as JUnit XML: a suite for each program.
#include "runtime/support/PlainText.h"
#include "tools/evoc/check/Finding.h"

namespace evoc {
namespace {

using Outcome = TestCase::Outcome;

std::string attribute(std::string_view text) { return escapeMarkup(printable(text)); }

std::string formatCounts(std::span<const Finding> findings) {
  std::map<Outcome, size_t> counts;
  size_t tests = 0;
  double seconds = 0;
  for (const Finding &finding : findings) {
    tests += finding.cases.size();
    seconds += finding.seconds;
    for (const TestCase &each : finding.cases)
      ++counts[each.outcome];
  }
  return fmt::format(R"(tests="{}" failures="{}" errors="{}" skipped="{}" time="{:.3f}")", tests,
                     counts[Outcome::Failed], counts[Outcome::Error], counts[Outcome::Skipped],
                     seconds);
}

std::string formatCase(const Finding &finding, const TestCase &each) {
  const std::string start = fmt::format(
      R"(    <testcase classname="{}" name="{}" time="{:.3f}")", attribute(finding.path),
      attribute(each.name), finding.seconds / static_cast<double>(finding.cases.size()));
  if (each.outcome == Outcome::Passed)
    return start + "/>\n";
  const std::string_view tag = each.outcome == Outcome::Failed  ? "failure"
                               : each.outcome == Outcome::Error ? "error"
                                                                : "skipped";
  return fmt::format("{0}>\n      <{1} message=\"{2}\">{3}</{1}>\n    </testcase>\n", start, tag,
                     attribute(each.message.substr(0, each.message.find('\n'))),
                     escapeMarkup(each.message));
}

} // namespace

std::string formatJunit(std::span<const Finding> findings) {
  std::string xml = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"evoc check\" {}>\n",
      formatCounts(findings));
  for (const Finding &finding : findings) {
    xml += fmt::format("  <testsuite name=\"{}\" {}>\n", attribute(finding.path),
                       formatCounts({&finding, 1}));
    for (const TestCase &each : finding.cases)
      xml += formatCase(finding, each);
    xml += "  </testsuite>\n";
  }
  return xml + "</testsuites>\n";
}

} // namespace evoc
