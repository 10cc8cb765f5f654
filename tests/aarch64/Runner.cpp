// runner FOLDER GENERATIONS: runs an unpacked bundle, and prints the hash of each state in each
// generation; and on standard error, what it ran on.
#include "runtime/cpu/CpuExecutor.h"
#include "runtime/formats/PlanJson.h"
#include "runtime/support/Hash.h"

#include <cstring>
#include <filesystem>
#include <fstream>

using namespace evoc;

static Expected<void> run(const std::string &folder, uint32_t generations) {
  std::map<std::string, std::string> members;
  for (const auto &entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (!entry.is_regular_file())
      continue;
    std::ifstream file(entry.path());
    members[entry.path().lexically_relative(folder)].assign(std::istreambuf_iterator(file), {});
  }
  Expected<Plan> plan = decodePlan(members);
  EVOC_TRY(plan);
  std::vector<Tensor> params;
  for (const ParamInfo &param : plan->program.params)
    params.push_back(param.defaultValue);
  auto executor = createCpuExecutor(std::make_shared<const Plan>(*plan), {.threads = 2});
  EVOC_TRY(executor);
  fmt::print(stderr, "{}\n", (*executor)->device());
  (*executor)->setInstruments({.hashesStates = true});
  const TrackSink print = [&](uint32_t, std::span<const std::byte> slot) {
    for (size_t at = plan->program.trackSlotBytes; at < slot.size(); at += sizeof(uint64_t)) {
      uint64_t hash = 0;
      std::memcpy(&hash, &slot[at], sizeof hash);
      fmt::print("{} ", formatHash(hash));
    }
    fmt::print("\n");
  };
  EVOC_TRY((*executor)->start(0, params, print));
  EVOC_TRY((*executor)->advance(generations, print));
  return {};
}

int main(int argc, char **argv) {
  const Expected<void> ran =
      argc == 3 ? run(argv[1], std::stoul(argv[2])) : badInput("usage: runner FOLDER GENERATIONS");
  if (!ran)
    fmt::print(stderr, "{}\n", ran.error().message);
  return ran ? 0 : 1;
}
