#include "runtime/cuda/Schedule.h"

#include "runtime/cuda/CudaLibrary.h"
#include "runtime/cuda/TopKArguments.h"
#include "runtime/cuda/TrackSlots.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

namespace evoc::cuda {
namespace {

const std::map<std::string, std::vector<std::string>> &waysOfKinds() {
  static const std::map<std::string, std::vector<std::string>> ways{
      {launchesChoice, {"block", "joined", "apart"}},
      {"rows", {"thread", "warp", "block"}},
      {"sort", {"count", "merge", "radix"}}};
  return ways;
}

Choice chooseLaunches(const CudaCode &code) {
  // A run begins in a block even if that is likely to be slower: it has no graphs to build, and
  // leaves the rest of the GPU to others. A long run soon measures.
  constexpr uint32_t mostUsualPercent = 500, mostTriedPercent = 1000;
  Choice choice{launchesChoice, launchesChoice, {"joined", "apart"}, code.joins.empty() ? 1U : 2U};
  if (!code.wholeRun)
    return choice;
  const uint32_t percent = code.wholeRun->delayPercent;
  choice.ways.insert(percent <= mostUsualPercent   ? choice.ways.begin()
                     : percent <= mostTriedPercent ? choice.ways.begin() + 1
                                                   : choice.ways.end(),
                     "block");
  choice.expectsGain = percent > 100 && percent <= mostUsualPercent;
  choice.triedWays += percent <= mostTriedPercent ? 1 : 0;
  return choice;
}

Choice chooseRows(const CudaCode &code, const KernelStep &step) {
  Choice choice{step.name, "rows", {code.entries.at(step.name).way}};
  for (const CudaCode::Variant &variant : code.variants)
    if (variant.kernel == step.name)
      choice.ways.push_back(variant.entry.way);
  choice.triedWays = choice.ways.size();
  return choice;
}

Choice chooseSort(const LibraryStep &step) {
  const LibraryKernel kernel = *findLibraryKernel(step.kernel, step.parameters);
  Choice choice{step.name, "sort", libraryWaysOf(kernel)};
  // Of fewer scores, one launch that counts is quicker than the several of any other way.
  if (step.inputs[0].bytes > sizeof(int32_t) * topk::sortTileKeys / 2)
    choice.triedWays = choice.ways.size();
  return choice;
}

std::vector<std::pair<std::string, std::string>> assignmentsOf(std::string_view text) {
  std::vector<std::pair<std::string, std::string>> assignments;
  for (auto part : std::views::split(text == "estimated" ? "" : text, ',')) {
    const std::string_view item(part.begin(), part.end());
    const size_t equals = std::min(item.find('='), item.size());
    assignments.emplace_back(item.substr(0, equals),
                             item.substr(std::min(equals + 1, item.size())));
  }
  return assignments;
}

Expected<void> assign(Schedule &schedule, std::span<const Choice> choices, const std::string &name,
                      const std::string &way) {
  const auto kind = waysOfKinds().find(name);
  const auto named = std::ranges::find(choices, name, &Choice::name);
  if (kind == waysOfKinds().end() && named == choices.end())
    return badInput("--cuda-schedule takes `estimated`, or NAME=WAY for launches, rows, sort or a "
                    "kernel that has a choice, and '{}' is none of them; `evoc inspect` lists the "
                    "choices",
                    name);
  const std::vector<std::string> &ways = kind == waysOfKinds().end() ? named->ways : kind->second;
  if (!std::ranges::count(ways, way))
    return badInput("in --cuda-schedule, {} can be {}, not '{}'", name, fmt::join(ways, " or "),
                    way);
  if (name == launchesChoice && !std::ranges::count(named->ways, way))
    return badInput("--cuda-schedule asks for one block, which this program does not fit; `evoc "
                    "inspect` says why");
  for (const Choice &choice : choices)
    if ((choice.name == name || choice.kind == name) && std::ranges::count(choice.ways, way))
      choose(schedule, choice, way);
  return {};
}

} // namespace

std::vector<Choice> choicesOf(const Plan &plan) {
  std::vector<Choice> choices{chooseLaunches(*plan.cudaCode)};
  for (const std::vector<Step> *steps : {&plan.generationSteps, &plan.initialSteps}) {
    for (const Step &step : *steps) {
      Choice choice;
      if (const auto *kernel = std::get_if<KernelStep>(&step))
        choice = chooseRows(*plan.cudaCode, *kernel);
      else if (const auto *call = std::get_if<LibraryStep>(&step))
        choice = chooseSort(*call);
      if (steps == &plan.initialSteps)
        choice.triedWays = 1;
      if (choice.ways.size() > 1)
        choices.push_back(std::move(choice));
    }
  }
  return choices;
}

void choose(Schedule &schedule, const Choice &choice, const std::string &way) {
  if (way == choice.ways.front() && choice.name != launchesChoice)
    schedule.erase(choice.name);
  else
    schedule[choice.name] = way;
}

Expected<Schedule> parseSchedule(std::span<const Choice> choices, std::string_view text) {
  Schedule schedule{{launchesChoice, choices.front().ways.front()}};
  const auto assignments = assignmentsOf(text);
  // The other choices are about launches of their own.
  if (!assignments.empty() && runsInOneBlock(schedule))
    schedule[launchesChoice] = "joined";
  for (const auto &[name, way] : assignments)
    EVOC_TRY(assign(schedule, choices, name, way));
  return schedule;
}

std::string formatSchedule(const Schedule &schedule) {
  std::string text = fmt::format("{}={}", launchesChoice, schedule.at(launchesChoice));
  for (const auto &[name, way] : schedule)
    if (name != launchesChoice)
      text += fmt::format(",{}={}", name, way);
  return text;
}

bool needsAllVariants(std::string_view text) {
  return std::ranges::any_of(assignmentsOf(text), [](const auto &assignment) {
    return assignment.first != launchesChoice &&
           std::ranges::count(waysOfKinds().at("rows"), assignment.second);
  });
}

uint32_t generationsPerLaunch(const Plan &plan, const Schedule &schedule) {
  return runsInOneBlock(schedule) ? slotsThatFit(plan, mostGenerationsPerLaunch) : 1;
}

} // namespace evoc::cuda
