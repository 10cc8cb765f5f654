#include "tools/evoc/compare/Ledger.h"

#include "runtime/support/Json.h"
#include "runtime/support/LineReader.h"
#include "runtime/support/ParseNumber.h"

namespace evoc::compare {
namespace {

constexpr std::string_view ledgerFormat = "evoc-experiment";
constexpr int ledgerVersion = 1;

/// JSON has no numbers for NaN and the infinities.
double numberIn(const Json &json) {
  const std::optional<double> spelled =
      json.is_string() ? parseNumber<double>(json.get<std::string>()) : std::nullopt;
  return spelled ? *spelled : json.get<double>();
}

Outcome outcomeIn(const Json &json) {
  Outcome outcome{json.at("seed"), numberIn(json.at("value")), json.at("evaluations"),
                  json.at("generations"), json.at("stopped_by")};
  for (const Json &point : json.at("curve"))
    outcome.curve.push_back({point.at(0).get<double>(), numberIn(point.at(1))});
  return outcome;
}

Results designIn(const Json &json) {
  Results design{json.at("algorithms"), json.at("problems"), {},
                 json.at("seed"),       json.at("runs"),     json.at("larger_is_better")};
  for (const Json &cell : json.at("cells"))
    design.cells.push_back({cell.at("label"), cell.at("track"), cell.at("settings"),
                            cell.at("evaluations").is_null()
                                ? std::nullopt
                                : std::optional(cell.at("evaluations").get<uint64_t>()),
                            cell.at("key")});
  return design;
}

bool isPossible(const Results &design) {
  return design.runs > 0 && design.algorithms.size() > 1 && !design.cells.empty() &&
         design.cells.size() == design.algorithms.size() * design.problems.size();
}

} // namespace

Expected<Ledger> Ledger::read(const std::string &folder) {
  Ledger ledger;
  ledger.path = std::filesystem::path(folder) / ledgerName;
  Expected<LineReader> reader = LineReader::open(ledger.path);
  EVOC_TRY(reader);
  auto damage = [&] {
    return badInput("'{}' is damaged, on line {}", ledger.path, reader->lineNumber());
  };
  for (;; ledger.wholeBytes = reader->offsetBytes()) {
    const Expected<std::string_view> line = reader->next();
    EVOC_TRY(line);
    // A kill may have cut the last short.
    if (line->empty() || (!line->ends_with('\n') && ledger.wholeBytes > 0))
      return ledger;
    try {
      const Json json = Json::parse(*line);
      if (ledger.wholeBytes == 0 &&
          (json.at("format") != ledgerFormat || json.at("version") > ledgerVersion))
        return badInput("'{}' is not an experiment that this evoc can read", ledger.path);
      if (json.contains("design") && !isPossible(ledger.design.emplace(designIn(json["design"]))))
        return damage();
      if (json.contains("key")) {
        auto &outcome = ledger.outcomes[{json["key"], json.at("seed")}] = outcomeIn(json);
        if (outcome.curve.empty())
          return damage();
      }
    } catch (const Json::exception &) {
      return damage();
    }
  }
}

Expected<Ledger> Ledger::open(const std::string &folder) {
  const std::string path = std::filesystem::path(folder) / ledgerName;
  std::error_code error;
  if (std::filesystem::create_directories(folder, error); error)
    return badInput("cannot make the folder '{}': {}", folder, error.message());
  Expected<Ledger> ledger = std::filesystem::exists(path, error) ? read(folder) : Ledger();
  EVOC_TRY(ledger);
  ledger->path = path;
  Expected<OutputStream> stream = OutputStream::open(path, ledger->wholeBytes);
  EVOC_TRY(stream);
  if (ledger->wholeBytes == 0)
    stream->append(printJson({{"format", ledgerFormat}, {"version", ledgerVersion}}));
  EVOC_TRY(ledger->stream.emplace(std::move(*stream)).sync());
  return ledger;
}

const Outcome *Ledger::find(const std::string &key, uint64_t seed) const {
  const auto found = outcomes.find({key, seed});
  return found == outcomes.end() ? nullptr : &found->second;
}

Expected<Results> Ledger::results() const {
  if (!design)
    return badInput("'{}' holds no runs", path);
  Results whole = *design;
  for (Cell &cell : whole.cells) {
    for (uint32_t run = 0; run < whole.runs; ++run) {
      const Outcome *outcome = find(cell.key, whole.firstSeed + run);
      if (!outcome)
        return badInput("'{}' is not finished; the command that began it goes on with it", path);
      cell.runs.push_back(*outcome);
    }
  }
  return whole;
}

Expected<void> Ledger::addDesign(const Results &blank) {
  auto cellJson = [](const Cell &cell) -> Json {
    return {{"label", cell.label},
            {"track", cell.track},
            {"settings", cell.settings},
            {"evaluations", orNull(cell.budget)},
            {"key", cell.key}};
  };
  stream->append(printJson({{"design",
                             {{"algorithms", blank.algorithms},
                              {"problems", blank.problems},
                              {"seed", blank.firstSeed},
                              {"runs", blank.runs},
                              {"larger_is_better", blank.isLargerBetter},
                              {"cells", arrayOf(blank.cells, cellJson)}}}}));
  return stream->flush();
}

Expected<void> Ledger::addRun(const std::string &key, const Outcome &outcome) {
  stream->append(printJson({{"key", key},
                            {"seed", outcome.seed},
                            {"value", outcome.value},
                            {"evaluations", outcome.evaluations},
                            {"generations", outcome.generations},
                            {"stopped_by", outcome.stoppedBy},
                            {"curve", outcome.curve}}));
  outcomes[{key, outcome.seed}] = outcome;
  return stream->flush();
}

} // namespace evoc::compare
