#include "runtime/externs/Worker.h"

#include "runtime/externs/Protocol.h"
#include "runtime/inputs/Names.h"
#include "runtime/support/PlainText.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace evoc {

using Kind = Answer::Kind;

/// Of a line, beyond what its numbers may take.
constexpr size_t mostLineBytes = 1 << 20, mostScoreBytes = 400;

Expected<void> Worker::begin(std::vector<std::string> row) {
  words = std::move(row);
  ++tag;
  return send();
}

Expected<void> Worker::send() {
  began = Clock::now();
  if (!process) {
    // The system limits the size of arguments, so only a command that can use them gets them.
    const bool takesArguments = !command.isPooled && command.text.find('$') != std::string::npos;
    auto started = Process::start(command.text, takesArguments ? words : std::vector<std::string>(),
                                  fmt::format("EVOC_WORKER={}", number));
    EVOC_TRY(started);
    process = std::move(*started);
    hasAnswered = false;
  }
  process->send(command.isPooled ? fmt::format("{} {}\n", tag, fmt::join(words, " "))
                                 : fmt::format("{}\n", fmt::join(words, " ")),
                /*isLast=*/!command.isPooled);
  return {};
}

double Worker::secondsSpent() const {
  return std::chrono::duration<double>(Clock::now() - began).count();
}

int Worker::watch(std::vector<pollfd> &watched) const {
  // An exit wakes nobody if a child of the command still holds its pipes.
  constexpr int usualMilliseconds = 20;
  process->watch(watched);
  if (process->status || (command.isPooled && process->output.find('\n') != std::string::npos))
    return 0;
  return process->hasClosedOutput() ? 1 : usualMilliseconds;
}

Answer Worker::judge(std::string_view line) const {
  const std::vector<std::string_view> given = splitAnswer(line);
  const size_t tags = command.isPooled ? 1 : 0;
  if (given.size() == tags + scoreCount && (tags == 0 || given.front() == std::to_string(tag)))
    if (auto scores = parseScores(std::span(given).subspan(tags)))
      return {Kind::Scores, std::move(*scores)};
  return {Kind::Unreadable,
          {},
          fmt::format("printed {} in place of {}{}",
                      given.empty() ? "nothing" : printable(inputs::quote(line)),
                      command.isPooled ? fmt::format("the tag {} and ", tag) : "",
                      countOf(scoreCount, "number"))};
}

std::optional<Answer> Worker::readPooled() {
  std::string &output = process->output;
  if (process->status || output.size() > mostLineBytes + scoreCount * mostScoreBytes)
    output += '\n';
  std::optional<Answer> answer;
  size_t first = 0;
  for (size_t end = 0; (end = output.find('\n', first)) != std::string::npos; first = end + 1) {
    const std::string_view line = std::string_view(output).substr(first, end - first);
    if (splitAnswer(line).empty())
      continue;
    if (answer)
      return Answer{
          Kind::Unreadable, {}, "printed a second line, " + printable(inputs::quote(line))};
    answer = judge(line);
    if (answer->kind != Kind::Scores)
      return answer;
  }
  output.erase(0, first);
  if (!answer && process->status)
    return Answer{Kind::Crashed, {}, describeExit(*process->status) + " before it answered"};
  return answer;
}

std::optional<Answer> Worker::readSingle() {
  std::string_view rest = process->output;
  if (!process->status) {
    process->output.erase(
        0, rest.size() - std::min(rest.size(), mostLineBytes + scoreCount * mostScoreBytes));
    return std::nullopt;
  }
  if (*process->status != 0)
    return Answer{Kind::Crashed, {}, describeExit(*process->status)};
  for (;;) {
    const size_t end = rest.rfind('\n');
    const std::string_view line = rest.substr(end + 1);
    if (end == std::string_view::npos || !splitAnswer(line).empty())
      return judge(line);
    rest = rest.substr(0, end);
  }
}

Expected<std::optional<Answer>> Worker::check() {
  process->exchange();
  std::optional<Answer> answer = command.isPooled ? readPooled() : readSingle();
  if (!answer && timeoutSeconds && secondsSpent() > *timeoutSeconds)
    answer = {Kind::TimedOut, {}, fmt::format("gave no answer in {:g} s", *timeoutSeconds)};
  if (!answer)
    return answer;
  // What befell it after its last answer is not the fault of a row that it never saw.
  if (answer->kind != Kind::Scores && hasAnswered && process->hasIgnoredInput()) {
    process.reset();
    return send().map([] { return std::optional<Answer>(); });
  }
  answer->errors = std::exchange(process->errors, {});
  hasAnswered = true;
  if (answer->kind != Kind::Scores || process->status)
    process.reset();
  return answer;
}

bool Worker::finish() {
  if (!process)
    return true;
  process->send("", /*isLast=*/true);
  process->output.clear();
  return process->status.has_value();
}

} // namespace evoc
