#include "runtime/run/FinalFront.h"

#include "runtime/cpu/Fronts.h"
#include "runtime/plan/LibraryKernels.h"
#include "runtime/support/ValueText.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace evoc {
namespace {

constexpr std::string_view fitnessField = ".fitness";

bool isMatrix(const StateInfo &state) {
  return state.type.shape.size() == 2 && state.type.shape[1] >= 2;
}

/// As the user would name it.
std::string recordOf(const StateInfo &state) {
  return state.name.substr(0, state.name.size() -
                                  (state.name.ends_with(fitnessField) ? fitnessField.size() : 0));
}

int64_t rowLengthOf(const Tensor &table) { return table.type.elementCount() / table.type.shape[0]; }

void appendCells(std::string &text, const Tensor &table, int64_t row) {
  const int64_t length = rowLengthOf(table);
  for (int64_t position = row * length; position < (row + 1) * length; ++position) {
    if (table.type.element == ElementType::Bool)
      text += table.numberAt(position) == 0 ? '0' : '1';
    else
      appendElement(text, table.type.element,
                    &table.data[position * sizeInBytes(table.type.element)]);
    text += ',';
  }
}

} // namespace

std::vector<int64_t> keepNonDominated(const Tensor &scores, std::vector<int64_t> rows) {
  const auto objectives = static_cast<int32_t>(scores.type.shape[1]),
             points = static_cast<int32_t>(rows.size());
  auto scoreOf = [&](int64_t row, int32_t objective) {
    return scores.numberAt(row * objectives + objective);
  };
  for (int32_t objective = objectives; objective-- > 0;)
    std::ranges::stable_sort(rows, {}, [&](int64_t row) { return scoreOf(row, objective); });

  std::vector<int32_t> keys, order(points), fronts(points);
  for (int32_t objective = 0; objective < objectives; ++objective) {
    std::vector<double> sorted(points);
    std::ranges::transform(rows, sorted.begin(),
                           [&](int64_t row) { return scoreOf(row, objective); });
    std::ranges::sort(sorted);
    for (int64_t row : rows)
      keys.push_back(static_cast<int32_t>(
          std::ranges::lower_bound(sorted, scoreOf(row, objective)) - sorted.begin()));
  }
  std::iota(order.begin(), order.end(), 0);
  std::vector<std::byte> scratch(FrontsKernel{points, objectives}.scratchBytes());
  if (points > 0)
    numberFronts({points, objectives, /*enough=*/1, keys.data(), order.data(), fronts.data(),
                  scratch.data()});
  std::vector<int64_t> kept;
  for (int32_t point = 0; point < points; ++point)
    if (fronts[point] == 0)
      kept.push_back(rows[point]);
  return kept;
}

Expected<FrontStates> findFrontStates(const ProgramInfo &program, const std::string &name) {
  const std::vector<StateInfo> &states = program.states;
  auto isFitness = [](const StateInfo &state) {
    return isMatrix(state) && state.name.ends_with(fitnessField);
  };
  const bool hasRecords = std::ranges::any_of(states, isFitness);
  std::vector<std::string> names;
  FrontStates found{};
  for (size_t i = 0; i < states.size(); ++i) {
    const StateInfo &state = states[i];
    const bool isMeant = !name.empty() ? name == state.name || name == recordOf(state)
                         : hasRecords  ? isFitness(state)
                                       : state.holdsScores;
    if (isMeant && isMatrix(state)) {
      names.push_back(recordOf(state));
      found.scores = i;
    }
  }
  if (names.empty())
    return badInput("--front needs a state with a row for each individual and a column for each of "
                    "several objectives, {}",
                    name.empty() ? "and found none; name one with --front-of"
                                 : fmt::format("which '{}' is not", name));
  if (names.size() > 1)
    return badInput("--front could mean {}; choose with --front-of", fmt::join(names, " or "));
  for (size_t i = 0; i < states.size(); ++i) {
    const std::vector<int64_t> &shape = states[i].type.shape;
    if (shape.empty() || shape[0] != states[found.scores].type.shape[0])
      continue;
    if (states[i].name == names[0] + ".x")
      found.genes = i;
    else if (states[i].name == names[0] + ".violation" && shape.size() == 1)
      found.violation = i;
  }
  return found;
}

Expected<std::string> formatFront(Executor &executor, const FrontStates &states) {
  auto read = [&](std::optional<size_t> state) {
    return state ? executor.readState(*state) : Tensor();
  };
  const Expected<Tensor> scores = read(states.scores), genes = read(states.genes),
                         violation = read(states.violation);
  for (const Expected<Tensor> *each : {&scores, &genes, &violation})
    EVOC_TRY(*each);

  const int64_t objectives = rowLengthOf(*scores);
  std::vector<int64_t> feasible;
  for (int64_t row = 0; row < scores->type.shape[0]; ++row) {
    bool isSound = !states.violation || violation->numberAt(row) <= 0;
    for (int64_t objective = 0; objective < objectives; ++objective)
      isSound &= !std::isnan(scores->numberAt(row * objectives + objective));
    if (isSound)
      feasible.push_back(row);
  }

  std::string text;
  for (auto [letter, count] :
       {std::pair('f', objectives), {'x', states.genes ? rowLengthOf(*genes) : 0}})
    for (int64_t column = 1; column <= count; ++column)
      text += fmt::format("{}{},", letter, column);
  text.back() = '\n';
  for (int64_t row : keepNonDominated(*scores, std::move(feasible))) {
    appendCells(text, *scores, row);
    if (states.genes)
      appendCells(text, *genes, row);
    text.back() = '\n';
  }
  return text;
}

} // namespace evoc
