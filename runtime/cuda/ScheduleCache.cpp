#include "runtime/cuda/ScheduleCache.h"

#include "runtime/support/CacheFolder.h"
#include "runtime/support/Files.h"
#include "runtime/support/Hash.h"
#include "runtime/support/Json.h"

#include <fmt/ranges.h>

namespace evoc::cuda {

/// Named for all the code that a choice could run. Empty without a cache.
static std::string measuredPathOf(const Plan &plan) {
  const CudaCode &code = *plan.cudaCode;
  std::string identity = EVOC_VERSION + hashText(code.ptx) + hashText(code.variantsPtx);
  for (const Step &step : plan.generationSteps)
    if (const auto *call = std::get_if<LibraryStep>(&step))
      identity += fmt::format(" {} {}", call->name, call->parameters);
  const std::optional<std::filesystem::path> folder = openCacheFolder();
  return folder ? *folder / (hashText(identity) + ".schedule") : "";
}

std::map<std::string, Measured> readMeasured(const Plan &plan) {
  constexpr size_t mostBytes = 1 << 20;
  std::map<std::string, Measured> cards;
  const Expected<std::string> text = readFile(measuredPathOf(plan), mostBytes);
  if (!text)
    return cards;
  try {
    for (const Json &each : Json::parse(*text))
      cards[each.at("card")] = {each.at("schedule"), each.at("tried_ways")};
  } catch (const Json::exception &) {
    cards.clear();
  }
  return cards;
}

void storeMeasured(const Plan &plan, const std::string &card, const Measured &measured) {
  std::map<std::string, Measured> cards = readMeasured(plan);
  cards[card] = measured;
  const Json json = arrayOf(cards, [](const auto &each) -> Json {
    return {{"card", each.first},
            {"schedule", each.second.schedule},
            {"tried_ways", each.second.triedWays}};
  });
  if (const std::string path = measuredPathOf(plan); !path.empty())
    std::ignore = replaceFile(path, printJson(json));
}

} // namespace evoc::cuda
