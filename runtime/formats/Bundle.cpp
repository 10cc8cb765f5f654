// Reads and writes bundle files, and words the refusals.
#include "runtime/formats/Bundle.h"

#include "runtime/formats/PlanJson.h"
#include "runtime/plan/PlanValidation.h"
#include "runtime/support/Files.h"

#include <array>
#include <cerrno>
#include <cstring>

namespace evoc {
namespace {

/// Gives up on a foreign file at its first block, however long it is.
Expected<std::string> readArchive(const std::string &path) {
  constexpr std::string_view zipMagic = "PK\3\4";
  File file(std::fopen(path.c_str(), "re"));
  std::string bytes;
  std::array<char, 1 << 16> block;
  while (file && !std::feof(file.get()) && !std::ferror(file.get())) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (!bytes.starts_with(zipMagic))
      break;
  }
  if (!file || std::ferror(file.get()))
    return badInput("cannot read '{}': {}", path, std::strerror(errno));
  if (!bytes.starts_with(zipMagic))
    return badInput("'{}' is not an evoc bundle; `evoc compile` makes one", path);
  return bytes;
}

Expected<Plan> readAndValidate(const std::string &path) {
  Expected<std::string> archive = readArchive(path);
  EVOC_TRY(archive);
  auto members = unzip(*archive);
  // Inputs can make it large, and decoding copies them once more.
  std::string().swap(*archive);
  if (!members)
    return badInput("'{}' is damaged or cut short: {}", path, members.error().message);
  Expected<Plan> plan = decodePlan(*members);
  if (!plan)
    return badInput("'{}' {}", path, plan.error().message);
  if (Expected<void> valid = validatePlan(*plan); !valid)
    return badInput("'{}' is damaged: {}", path, valid.error().message);
  return plan;
}

} // namespace

Expected<void> writeBundle(const Plan &plan, const std::string &path) {
  EVOC_TRY(validatePlan(plan));
  EVOC_TRY(checkDistinctFiles({plan.program.sourcePath}, {path}, plan.program.readPaths));
  try {
    return writeZip(encodePlan(plan), path);
  } catch (const std::bad_alloc &) {
    return runFailure("cannot write '{}': out of memory", path);
  }
}

Expected<Plan> readBundle(const std::string &path) {
  try {
    return readAndValidate(path);
  } catch (const std::bad_alloc &) {
    return runFailure("cannot read '{}': out of memory", path);
  }
}

} // namespace evoc
