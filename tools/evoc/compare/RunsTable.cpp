#include "tools/evoc/compare/RunsTable.h"

#include "runtime/inputs/Cells.h"
#include "runtime/inputs/Names.h"
#include "runtime/inputs/Rows.h"
#include "runtime/inputs/TextFormats.h"
#include "runtime/support/Files.h"
#include "runtime/support/ParseNumber.h"
#include "runtime/support/PlainText.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace evoc::compare {
namespace {

constexpr size_t mostTableBytes = 256 << 20;
constexpr std::string_view ownColumns[] = {"algorithm", "problem",     "seed",        "track",
                                           "value",     "evaluations", "generations", "stopped_by"};

/// A spreadsheet would take what begins with a sign for a formula, unless an apostrophe is first.
bool needsApostrophe(std::string_view text) {
  return text.find_first_of("=+-@'") == 0 && !inputs::parseNumeral(text);
}

std::string asCsvCell(std::string_view text) {
  std::string plain = (needsApostrophe(text) ? "'" : "") + printable(text);
  if (plain.find_first_of(",\"#") == std::string::npos)
    return plain;
  std::string quoted = "\"";
  for (char c : plain)
    quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

class TableReader {
public:
  Expected<void> add(const std::string &path) {
    const Expected<std::string> bytes = readFile(path, mostTableBytes);
    EVOC_TRY(bytes);
    Expected<void> read =
        inputs::decodeText(*bytes).and_then([&](const std::string &text) { return addText(text); });
    return read ? read : badInput("cannot read '{}': {}", path, read.error().message);
  }

  Expected<Results> finish() {
    for (const std::string &problem : results.problems) {
      for (const std::string &algorithm : results.algorithms) {
        const auto found = cells.find({problem, algorithm});
        if (found == cells.end())
          return badInput("there is no run of '{}' on the problem '{}'", algorithm, problem);
        results.cells.push_back(std::move(found->second));
      }
    }
    if (results.algorithms.size() < 2)
      return badInput("there must be runs of at least two algorithms to compare");
    return std::move(results);
  }

private:
  Expected<void> addText(std::string_view text) {
    for (char separator : {',', ';', '\t'}) {
      inputs::RowReader reader(text, separator);
      inputs::Row row;
      while (reader.next(row) &&
             (row.cells.empty() || row.isComment || row.cell(0).starts_with("sep="))) {
      }
      head.assign(row.cells.begin(), row.cells.end());
      if (columnOf("algorithm") == head.size() || columnOf("value") == head.size())
        continue;
      while (reader.next(row))
        if (!row.cells.empty() && !row.isComment)
          EVOC_TRY(addRow(row, separator));
      return {};
    }
    return badInput(
        "its first line must name the columns algorithm and value, as that of runs.csv does");
  }

  size_t columnOf(std::string_view name) const {
    return std::ranges::find_if(
               head,
               [&](const std::string &each) { return inputs::equalIgnoringCase(each, name); }) -
           head.begin();
  }

  Expected<void> addRow(const inputs::Row &row, char separator) {
    auto textOf = [&](std::string_view column) {
      const std::string text = inputs::nameIn(row.cell(columnOf(column)));
      return text.starts_with('\'') && needsApostrophe(text.substr(1)) ? text.substr(1) : text;
    };
    const std::string algorithm = textOf("algorithm"), problem = textOf("problem"),
                      seed = textOf("seed");
    if (row.cells.size() > head.size() || row.writtenCells < head.size())
      return badInput("line {} has {}, and there are {} columns", row.line,
                      countOf(row.writtenCells, "cell"), head.size());
    const std::optional<inputs::Numeral> value = inputs::parseNumeral(row.cell(columnOf("value")));
    if (!value || (value->mark == ',' && separator == ',' && value->mayBeGrouped))
      return badInput(
          "line {}: the value '{}' is not a plain number; write nan for a run that has failed",
          row.line, textOf("value"));
    if (algorithm.empty() || inputs::labelsSummary(algorithm))
      return badInput("line {} names no algorithm", row.line);
    if (!seed.empty() && !seen.insert({problem, algorithm, seed}).second)
      return badInput(
          "line {}: there is already a run of '{}' on the problem '{}' with the seed {}", row.line,
          algorithm, problem, seed);
    for (auto [names, name] :
         {std::pair(&results.algorithms, &algorithm), {&results.problems, &problem}})
      if (std::ranges::count(*names, *name) == 0)
        names->push_back(*name);
    Cell &cell = cells[{problem, algorithm}];
    const std::string track = textOf("track").empty() ? "value" : textOf("track");
    if (!cell.runs.empty() && cell.track != track)
      return badInput("line {}: this run of '{}' tracks {}, and the ones before it {}", row.line,
                      algorithm, track, cell.track);
    cell.track = track;
    cell.runs.push_back({.value = value->nearest,
                         .evaluations = parseNumber<uint64_t>(textOf("evaluations")).value_or(0)});
    return {};
  }

  Results results;
  std::vector<std::string> head;
  std::map<std::array<std::string, 2>, Cell> cells;
  std::set<std::array<std::string, 3>> seen;
};

} // namespace

std::string runsAsCsv(const Results &results) {
  std::set<std::string> names;
  for (const Cell &cell : results.cells)
    for (const auto &[name, value] : cell.settings)
      names.insert(name);
  std::string text = fmt::to_string(fmt::join(ownColumns, ","));
  for (const std::string &name : names) {
    const bool isTaken = std::ranges::any_of(
        ownColumns, [&](std::string_view own) { return inputs::equalIgnoringCase(name, own); });
    text += (isTaken ? ",setting." : ",") + name;
  }
  text += '\n';
  for (size_t number = 0; number < results.cells.size(); ++number) {
    const Cell &cell = results.cells[number];
    std::string settings;
    for (const std::string &name : names)
      settings += ',' + (cell.settings.contains(name) ? asCsvCell(cell.settings.at(name)) : "");
    for (const Outcome &run : cell.runs)
      text += fmt::format("{},{},{},{},{},{},{},{}{}\n",
                          asCsvCell(results.algorithms[number % results.algorithms.size()]),
                          asCsvCell(results.problems[number / results.algorithms.size()]), run.seed,
                          cell.track, std::isnan(run.value) ? "nan" : fmt::to_string(run.value),
                          run.evaluations, run.generations, run.stoppedBy, settings);
  }
  return text;
}

Expected<Results> readRunsTables(const std::vector<std::string> &paths) {
  TableReader reader;
  for (const std::string &path : paths)
    EVOC_TRY(reader.add(path));
  return reader.finish();
}

} // namespace evoc::compare
