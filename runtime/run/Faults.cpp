#include "runtime/run/Faults.h"

#include <fmt/ranges.h>

#include <set>

namespace evoc {

Error describeFault(const CheckInfo &check, uint32_t generation, std::string_view kind) {
  const std::string cause = fmt::format("{} (in generation {})", check.message, generation);
  std::string message =
      fmt::format("{}:{}:{}: {}: {}", check.file, check.line, check.column, kind, cause);
  if (!check.sourceLine.empty()) {
    message += fmt::format("\n{}\n", check.sourceLine);
    // Columns count bytes. The caret needs a space for each character, and the same tabs.
    for (char c : check.sourceLine.substr(0, std::max(check.column, 1) - 1))
      if ((c & 0xc0) != 0x80)
        message += c == '\t' ? '\t' : ' ';
    message += '^';
  }
  return {Error::Kind::Failure,
          message,
          {{check.file, check.line, check.column, check.line, check.column + 1, cause, "",
            check.sourceLine, message}}};
}

Error describeAbandonment(const ProgramInfo &program, uint32_t generation, double graceSeconds) {
  std::set<int> lines(program.loopLines.begin(), program.loopLines.end());
  if (!program.externs.empty())
    return {Error::Kind::Interrupted,
            fmt::format("generation {} was abandoned, because it had not ended {:g} s after the "
                        "interrupt",
                        generation, graceSeconds)};
  const bool hasOthers = lines.erase(0) > 0;
  std::string loops = fmt::format(
      "{} {} of {}", lines.size() == 1 ? "the loop on line" : "a loop on one of the lines",
      fmt::join(lines, ", "), program.sourcePath);
  if (lines.empty())
    loops = "a loop in an imported function";
  else if (hasOthers)
    loops += ", or one in an imported function,";
  return {Error::Kind::Interrupted,
          fmt::format("generation {} was abandoned, because it had not ended {:g} s after the "
                      "interrupt; {} may be endless",
                      generation, graceSeconds, loops)};
}

} // namespace evoc
