#include "runtime/externs/Commands.h"

#include "runtime/externs/Protocol.h"
#include "runtime/support/Host.h"
#include "runtime/support/PlainText.h"

#include <algorithm>
#include <deque>
#include <set>
#include <thread>

namespace evoc {
namespace {

using Clock = Worker::Clock;
using Kind = Answer::Kind;
using namespace std::chrono_literals;

/// A command that has answered none of so many rows is given no more.
constexpr int64_t trialRows = 64;

std::string quoteErrors(std::string_view errors) {
  errors = errors.substr(0, errors.find_last_not_of(" \r\n") + 1);
  std::string text = errors.empty() ? "" : "; its error output ends:";
  while (!errors.empty()) {
    const size_t end = std::min(errors.find('\n'), errors.size());
    text += "\n  | " + printable(errors.substr(0, end));
    errors.remove_prefix(std::min(end + 1, errors.size()));
  }
  return text;
}

class CommandPool final : public ExternHandler {
public:
  CommandPool(ExternInfo info, ExternTally &tally, Command command, ExternOptions options)
      : info(std::move(info)), tally(tally), command(std::move(command)),
        options(std::move(options)) {
    const int count = this->options.workers > 0 ? this->options.workers : availableCores();
    for (int number = 0; number < count; ++number)
      seats.push_back({Worker(this->command, this->options.firstWorker + number,
                              this->info.y.elementCount(), this->options.timeoutSeconds)});
  }

  /// Lets the workers end by themselves, for a moment.
  ~CommandPool() override {
    auto isDone = [](Seat &seat) { return seat.worker.finish(); };
    for (const auto end = Clock::now() + 2s;
         std::ranges::count_if(seats, isDone) < std::ssize(seats) && Clock::now() < end;)
      std::this_thread::sleep_for(1ms);
  }
  CommandPool(const CommandPool &) = delete;
  CommandPool &operator=(const CommandPool &) = delete;

  Expected<void> evaluate(const ExternBatch &batch) override {
    if (batch.firstRow == 0 || hasJudged) {
      failures.clear();
      failedRows = dealtRows = 0;
    }
    nextRow = 0;
    Expected<void> dealt = deal(batch);
    for (Seat &seat : seats)
      if (std::exchange(seat.row, std::nullopt))
        seat.worker.kill();
    hasJudged = !dealt || batch.endsCall || nextRow < batch.rows;
    EVOC_TRY(dealt);
    return hasJudged ? judge(batch) : Expected<void>();
  }

private:
  struct Seat {
    Worker worker;
    std::optional<int64_t> row;
    bool seemsHung = false;
  };

  struct Failure {
    int64_t row;
    Answer answer;
  };

  Expected<void> deal(const ExternBatch &batch) {
    const Clock::time_point began = Clock::now();
    std::vector<pollfd> watched;
    while (!batch.isAbandoned()) {
      watched.clear();
      int milliseconds = INT32_MAX;
      for (Seat &seat : seats) {
        EVOC_TRY(serve(seat, batch));
        if (!seat.row)
          continue;
        milliseconds = std::min(milliseconds, seat.worker.watch(watched));
        warnIfHung(seat, batch);
      }
      if (watched.empty())
        return {};
      poll(watched.data(), watched.size(), milliseconds);
      if (command.isPooled && !hasAnswered && Clock::now() - began > 20s &&
          !std::exchange(hasWarnedOfSilence, true))
        warn(fmt::format("'{}' has given no answer in 20 s; a worker must answer each line as it "
                         "comes, and flush its output",
                         info.name));
    }
    return abandoned();
  }

  void warnIfHung(Seat &seat, const ExternBatch &batch) {
    constexpr double leastSeconds = 10, mostGrowth = 10;
    const double seconds = seat.worker.secondsSpent();
    if (!hasAnswered || options.timeoutSeconds ||
        seconds < std::max(leastSeconds, mostGrowth * slowestSeconds) ||
        std::exchange(seat.seemsHung, true))
      return;
    warn(fmt::format(
        "'{}' has had row {} of generation {} for {:.0f} s, and its slowest answer so far "
        "took {:.3g} s; the run waits for it, unless --extern-timeout is given",
        info.name, batch.firstRow + *seat.row, batch.generation, seconds, slowestSeconds));
  }

  /// Takes the seat's answer if it has one, and gives it the next row.
  Expected<void> serve(Seat &seat, const ExternBatch &batch) {
    if (seat.row) {
      Expected<std::optional<Answer>> answer = seat.worker.check();
      EVOC_TRY(answer);
      if (!*answer)
        return {};
      if ((*answer)->kind == Kind::Scores)
        slowestSeconds = std::max(slowestSeconds, seat.worker.secondsSpent());
      accept(batch, *std::exchange(seat.row, std::nullopt), **answer);
    }
    if (nextRow == batch.rows ||
        (!hasAnswered && dealtRows >= std::max(trialRows, std::ssize(seats))))
      return {};
    seat.row = nextRow++;
    seat.seemsHung = false;
    ++dealtRows;
    return seat.worker.begin(formatRow(info.x, batch.x + *seat.row * info.x.bytes()));
  }

  void accept(const ExternBatch &batch, int64_t row, const Answer &answer) {
    if (answer.kind == Kind::Scores) {
      hasAnswered = true;
      for (int64_t position = row * info.y.elementCount(); double score : answer.scores)
        setScore(info, batch, position++, score);
      return;
    }
    ++failedRows;
    row += batch.firstRow;
    ++(answer.kind == Kind::Crashed    ? tally.crashed
       : answer.kind == Kind::TimedOut ? tally.timedOut
                                       : tally.unreadable);
    if (auto first = failures.find(answer.kind); first == failures.end() || row < first->second.row)
      failures.insert_or_assign(answer.kind, Failure{row, answer});
  }

  Expected<void> judge(const ExternBatch &batch) {
    failedOnEnd = failedRows == dealtRows ? failedOnEnd + failedRows : 0;
    if (failedOnEnd >= leastFatalRows ||
        (batch.generation == 0 && !hasAnswered && !batch.isShard)) {
      const Answer &first = failures.begin()->second.answer;
      return runFailure("'{}' failed on {} in generation {}: the command {}{}", info.name,
                        nextRow < batch.rows ? fmt::format("each of its first {} rows", dealtRows)
                                             : "every row",
                        batch.generation, first.problem, quoteErrors(first.errors));
    }
    for (const auto &[kind, failure] : failures)
      if (reportedKinds.insert(kind).second)
        warn(fmt::format("'{}' failed on row {} in generation {}, which scores NaN, as will any "
                         "like it: the command {}{}",
                         info.name, failure.row, batch.generation, failure.answer.problem,
                         quoteErrors(failure.answer.errors)));
    return {};
  }

  void warn(const std::string &message) const {
    if (options.onWarning)
      options.onWarning(message);
  }

  ExternInfo info;
  ExternTally &tally;
  Command command;
  ExternOptions options;
  std::deque<Seat> seats;
  bool hasAnswered = false, hasWarnedOfSilence = false;
  double slowestSeconds = 0;
  std::set<Kind> reportedKinds;
  /// The rows of the latest calls that failed whole.
  int64_t failedOnEnd = 0;
  /// Of the current call, which may come in chunks. Each kind has its first row.
  std::map<Kind, Failure> failures;
  int64_t dealtRows = 0, failedRows = 0;
  bool hasJudged = true;
  /// In the current batch.
  int64_t nextRow = 0;
};

} // namespace

std::unique_ptr<ExternHandler> createCommandPool(const ExternInfo &info, ExternTally &tally,
                                                 Command command, const ExternOptions &options) {
  return std::make_unique<CommandPool>(info, tally, std::move(command), options);
}

} // namespace evoc
