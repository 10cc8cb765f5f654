// Fuzzes the reader of bundles. Checksums stop nearly every changed archive, so bytes that are not
// an archive stand in for the plan.json of a sound one.
#include "runtime/formats/Bundle.h"
#include "runtime/formats/PlanJson.h"
#include "runtime/plan/PlanValidation.h"
#include "runtime/support/Files.h"
#include "tests/fuzz/MemoryFile.h"
#include "tests/runtime/CounterPlan.h"

#include <cassert>
#include <filesystem>

namespace {

using namespace evoc;

std::map<std::string, std::string> soundMembers() {
  std::map<std::string, std::string> members;
  const Plan plan = test::counterPlan();
  for (const auto &[name, bytes, rest] : encodePlan(plan))
    members[name] = bytes + std::string(reinterpret_cast<const char *>(rest.data()), rest.size());
  return members;
}

void readAsArchive(std::string_view bytes) {
  Expected<Plan> plan = readBundle(test::MemoryFile(bytes).path());
  assert(plan || !plan.error().message.empty());
}

void readAsPlanJson(std::string_view bytes) {
  static std::map<std::string, std::string> members = soundMembers();
  members.at("plan.json") = bytes;
  if (Expected<Plan> plan = decodePlan(members); plan && validatePlan(*plan))
    assert(!encodePlan(*plan).empty());
}

} // namespace

/// Writes the seeds, which then always have the current format.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int *, char ***) {
  if (std::filesystem::is_directory("corpus")) {
    bool areWritten = writeBundle(test::counterPlan(), "corpus/counter.evob") &&
                      replaceFile("corpus/plan.json", soundMembers().at("plan.json"));
    assert(areWritten);
  }
  return 0;
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::string_view bytes(reinterpret_cast<const char *>(data), size);
  if (bytes.starts_with("PK"))
    readAsArchive(bytes);
  else
    readAsPlanJson(bytes);
  return 0;
}
