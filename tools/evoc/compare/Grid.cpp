#include "tools/evoc/compare/Grid.h"

#include "compiler/frontend/Frontend.h"
#include "runtime/support/Files.h"
#include "runtime/support/ParseNumber.h"

#include <fmt/ranges.h>
#include <llvm/ADT/StringExtras.h>

#include <set>

namespace evoc::compare {
namespace {

using Side = CompareOptions::Side;
using Kind = frontend::Stmt::Kind;

constexpr size_t mostCells = 100'000;

struct Setting {
  std::string name, value;
};
/// One value of each of several names.
using Choice = std::vector<Setting>;

struct Program {
  std::string path;
  Side side;
  /// Of its consts, params and inputs. Missing if it has a syntax error, which loading will report.
  std::optional<std::map<std::string, Kind>> kinds;

  bool has(const std::string &name) const { return !kinds || kinds->contains(name); }
};

struct Algorithm {
  const Program *program;
  Choice settings;
};

/// At the commas outside brackets and quotes.
Expected<Choice> parseValues(std::string_view option, llvm::StringRef text) {
  auto [name, rest] = text.split('=');
  Choice values{{name.str()}};
  int depth = 0;
  bool isQuoted = false;
  for (char c : rest) {
    isQuoted ^= c == '"';
    depth += isQuoted ? 0 : llvm::StringRef("([{").count(c) - llvm::StringRef(")]}").count(c);
    if (c == ',' && depth == 0 && !isQuoted)
      values.push_back({name.str()});
    else
      values.back().value += c;
  }
  std::set<std::string> seen;
  for (Setting &each : values) {
    each.value = llvm::StringRef(each.value).trim();
    if (name.empty() || each.value.empty())
      return badInput("{} takes NAME=V1,V2,..., not '{}'", option, text.str());
    if (!seen.insert(each.value).second)
      return badInput("{} {} has the value {} twice", option, each.name, each.value);
  }
  return values;
}

/// The last changes fastest.
Expected<std::vector<Choice>> combine(const std::vector<Choice> &axes) {
  std::vector<Choice> all(1);
  for (const Choice &axis : axes) {
    if (all.size() * axis.size() > mostCells)
      return badInput("an experiment can have at most {} pairs of an algorithm and a problem",
                      mostCells);
    std::vector<Choice> longer;
    for (const Choice &start : all)
      for (const Setting &setting : axis)
        longer.emplace_back(start).push_back(setting);
    all = std::move(longer);
  }
  return all;
}

Expected<Program> readNames(const std::string &path, const Side &side) {
  const Expected<std::string> text = readFile(path, frontend::mostSourceBytes);
  EVOC_TRY(text);
  const frontend::SourceFile file(path, *text, frontend::SourceFile::Kind::User);
  const frontend::Syntax syntax = frontend::parseWithErrors(file);
  Program program{path, side};
  if (!syntax.errors.empty())
    return program;
  program.kinds.emplace();
  for (const frontend::Stmt &stmt : syntax.statements)
    if (llvm::is_contained({Kind::Const, Kind::Param, Kind::Input}, stmt.kind))
      program.kinds->emplace(stmt.name.text(), stmt.kind);
  return program;
}

std::vector<std::string> wordsOf(const Side &side) {
  std::vector<std::string> words = side.defines;
  llvm::append_range(words, side.assignments);
  llvm::append_range(words, side.inputs);
  return words;
}

/// A number keeps its name. A function, a module, text or a file is called by its own.
std::string shortNameOf(const Setting &setting, bool isFile) {
  llvm::StringRef value = setting.value;
  if (isFile)
    return std::filesystem::path(setting.value).stem();
  if (value.size() > 2 && value.starts_with('"') && value.count('"') == 2 && value.ends_with('"'))
    return value.trim('"').str();
  const bool isName =
      llvm::isAlpha(value[0]) &&
      llvm::all_of(value, [](char c) { return llvm::isAlnum(c) || c == '_' || c == '.'; }) &&
      !llvm::is_contained({"true", "false", "none", "inf", "nan", "pi"}, value);
  return isName ? value.substr(value.rfind('.') + 1).str() : setting.name + '=' + setting.value;
}

/// The short names if they all differ, and otherwise the long ones, which get numbers if they must.
std::vector<std::string> distinctNames(std::vector<std::string> brief,
                                       std::vector<std::string> full) {
  if (std::set(brief.begin(), brief.end()).size() == brief.size())
    return brief;
  std::map<std::string, int> counts;
  for (std::string &name : full)
    if (const int count = ++counts[name]; count > 1)
      name += fmt::format(" ({})", count);
  return full;
}

class Speller {
public:
  explicit Speller(const CommandOptions &options) : options(options), given(options.compare) {}

  Expected<Design> run() {
    EVOC_TRY(readPrograms());
    const auto swept = readAxes("--sweep", given.sweeps),
               posed = readAxes("--problem", given.problems);
    EVOC_TRY(swept);
    EVOC_TRY(posed);
    EVOC_TRY(findAlgorithms(*swept));
    const Expected<std::vector<Choice>> problems = combine(*posed);
    EVOC_TRY(problems);
    if (problems->size() * algorithms.size() > mostCells)
      return badInput("an experiment can have at most {} pairs of an algorithm and a problem",
                      mostCells);

    Design design{{.firstSeed = options.run.seed.value_or(0),
                   .runs = given.runs,
                   .isLargerBetter = given.isLargerBetter}};
    std::vector<std::string> brief, full;
    for (const Choice &problem : *problems) {
      brief.push_back(nameOf({}, problem, programs.front(), /*isBrief=*/true));
      full.push_back(nameOf({}, problem, programs.front(), /*isBrief=*/false));
      for (const Algorithm &algorithm : algorithms)
        EVOC_TRY(addCell(design, algorithm, problem));
    }
    design.results.problems = distinctNames(std::exchange(brief, {}), std::exchange(full, {}));
    for (const Algorithm &algorithm : algorithms) {
      brief.push_back(nameOf(algorithm, /*isBrief=*/true));
      full.push_back(nameOf(algorithm, /*isBrief=*/false));
    }
    design.results.algorithms = distinctNames(brief, full);
    return design;
  }

private:
  Expected<void> readPrograms() {
    std::vector<std::string> paths = given.paths;
    const bool hasSides = !wordsOf(given.sides[0]).empty() || !wordsOf(given.sides[1]).empty();
    if (hasSides && paths.size() > 2)
      return badInput(
          "the options that end in -a and -b are for two programs; with more, use --sweep");
    if (paths.size() == 1 && wordsOf(given.sides[0]) != wordsOf(given.sides[1]))
      paths.push_back(paths.front());
    for (const auto &[number, path] : llvm::enumerate(paths)) {
      Expected<Program> program = readNames(path, hasSides ? given.sides[number] : Side());
      EVOC_TRY(program);
      programs.push_back(std::move(*program));
    }
    return {};
  }

  Expected<std::vector<Choice>> readAxes(std::string_view option,
                                         const std::vector<std::string> &texts) {
    std::vector<Choice> axes;
    for (const std::string &text : texts) {
      Expected<Choice> values = parseValues(option, text);
      EVOC_TRY(values);
      const std::string &name = values->front().name;
      auto lacksIt = [&](const Program &program) { return !program.has(name); };
      if (option == "--sweep" ? llvm::all_of(programs, lacksIt) : llvm::any_of(programs, lacksIt))
        return badInput("{} {}: {} has no such const, param or input", option, name,
                        llvm::find_if(programs, lacksIt)->path);
      const Side common{options.defines, options.run.assignments, options.run.inputs};
      for (const Side *side : {&common, &given.sides[0], &given.sides[1]})
        for (const std::string &word : wordsOf(*side))
          varied.insert(word.substr(0, word.find('=')));
      if (!varied.insert(name).second)
        return badInput("'{}' is swept, so it cannot be set or swept again", name);
      axes.push_back(std::move(*values));
    }
    return axes;
  }

  /// A program that lacks a swept name is not repeated for it.
  Expected<void> findAlgorithms(const std::vector<Choice> &axes) {
    for (const Program &program : programs) {
      std::vector<Choice> own = axes;
      std::erase_if(own, [&](const Choice &axis) { return !program.has(axis.front().name); });
      const Expected<std::vector<Choice>> all = combine(own);
      EVOC_TRY(all);
      for (const Choice &settings : *all)
        algorithms.push_back({&program, settings});
    }
    if (algorithms.size() < 2)
      return badInput(
          "give a second program, or a second setting as in --set-b NAME=V or --sweep NAME=V1,V2");
    return {};
  }

  static Kind kindOf(const Program &program, const Setting &setting) {
    return program.kinds ? program.kinds->at(setting.name) : Kind::Const;
  }

  static std::string nameOf(std::vector<std::string> words, const Choice &settings,
                            const Program &program, bool isBrief) {
    for (const Setting &setting : settings)
      words.push_back(isBrief ? shortNameOf(setting, kindOf(program, setting) == Kind::Input)
                              : setting.name + '=' + setting.value);
    return llvm::join(words, " ");
  }

  std::string nameOf(const Algorithm &algorithm, bool isBrief) const {
    const Program &program = *algorithm.program;
    std::vector<std::string> words = wordsOf(program.side);
    if (!isBrief || programs.size() > 1)
      words.insert(words.begin(),
                   isBrief ? std::filesystem::path(program.path).stem().string() : program.path);
    return nameOf(words, algorithm.settings, program, isBrief);
  }

  Expected<void> addCell(Design &design, const Algorithm &algorithm, const Choice &problem) const {
    const Program &program = *algorithm.program;
    CommandOptions &own = design.options.emplace_back(options);
    Cell &cell = design.results.cells.emplace_back(Cell{
        .label = nameOf(algorithm, /*isBrief=*/false), .budget = options.run.budget.evaluations});
    own.path = program.path;
    llvm::append_range(own.defines, program.side.defines);
    llvm::append_range(own.run.assignments, program.side.assignments);
    llvm::append_range(own.run.inputs, program.side.inputs);
    for (const Setting &setting : llvm::concat<const Setting>(algorithm.settings, problem)) {
      const Kind kind = kindOf(program, setting);
      (kind == Kind::Const   ? own.defines
       : kind == Kind::Param ? own.run.assignments
                             : own.run.inputs)
          .push_back(setting.name + '=' + setting.value);
      cell.settings[setting.name] = setting.value;
    }
    if (given.scale.empty())
      return {};
    const auto named = std::ranges::find(problem, given.scale, &Setting::name);
    const uint64_t factor =
        named == problem.end() ? 0 : parseNumber<uint32_t>(named->value).value_or(0);
    if (factor == 0)
      return badInput("--per {}: that must be a --problem whose values are positive whole numbers",
                      given.scale);
    cell.budget = llvm::SaturatingMultiply(*cell.budget, factor);
    return {};
  }

  const CommandOptions &options;
  const CompareOptions &given;
  std::vector<Program> programs;
  std::vector<Algorithm> algorithms;
  std::set<std::string> varied;
};

} // namespace

Expected<Design> spellOut(const CommandOptions &options) { return Speller(options).run(); }

} // namespace evoc::compare
