// An entry is a bundle without the program's description, which the front end has just made anew.
// It is renamed into place and has checksums, so no process ever needs a lock.
#include "compiler/PlanCache.h"

#include "runtime/formats/PlanJson.h"
#include "runtime/plan/PlanValidation.h"
#include "runtime/support/CacheFolder.h"
#include "runtime/support/Files.h"
#include "runtime/support/Hash.h"

#include <filesystem>

#include <link.h>
#include <sys/stat.h>

namespace evoc {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t mostCacheBytes = 256 << 20;
constexpr std::string_view extension = ".evoplan";

/// Any rebuild or upgrade of the program, or of a library that compiles for it, changes this.
std::string identifyBuild() {
  std::string identity = EVOC_VERSION;
  auto addObject = [](dl_phdr_info *object, size_t, void *text) {
    const llvm::StringRef name = object->dlpi_name;
    struct stat status{};
    if ((name.empty() || name.contains("LLVM") || name.contains("MLIR") || name.contains("evoc")) &&
        stat(name.empty() ? "/proc/self/exe" : object->dlpi_name, &status) == 0)
      *static_cast<std::string *>(text) +=
          fmt::format(" {}:{}.{}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    return 0;
  };
  dl_iterate_phdr(addObject, &identity);
  return identity;
}

std::string keyOf(const Graph &graph, int optimizationLevel, const Targets &targets) {
  std::string text =
      fmt::format("{} -O{} {}:{} {}:{}:{} {}", identifyBuild(), optimizationLevel, targets.cuda,
                  targets.hasAllVariants, targets.lowering.memoryLimit.bytes,
                  targets.lowering.memoryLimit.isStrict, targets.lowering.memoryLimit.coversStacks,
                  targets.lowering.isSharded);
  for (const codegen::Processor &processor : targets.processors)
    text += fmt::format(" {}:{}:{}", processor.level, processor.tuning, processor.lanes);
  llvm::raw_string_ostream stream(text);
  graph.module.get().print(stream, mlir::OpPrintingFlags().enableDebugInfo().assumeVerified());
  return hashTextWidely(text);
}

std::optional<Plan> load(const fs::path &entry, const std::string &key, const ProgramInfo &info) {
  Expected<Plan> plan = readFile(entry, mostCacheBytes).and_then(unzip).and_then(decodePlan);
  if (!plan || plan->program.sourceHash != key)
    return std::nullopt;
  plan->program = info;
  if (!validatePlan(*plan))
    return std::nullopt;
  std::error_code ignored;
  fs::last_write_time(entry, fs::file_time_type::clock::now(), ignored);
  return std::move(*plan);
}

/// Those that were used longest ago go first.
void evict(const fs::path &folder) {
  std::multimap<fs::file_time_type, fs::path, std::greater<>> entries;
  std::error_code error, ignored;
  for (fs::directory_iterator file(folder, error), end; !error && file != end;
       file.increment(error))
    if (file->path().extension() == extension)
      entries.emplace(file->last_write_time(ignored), file->path());
  uint64_t totalBytes = 0;
  for (const auto &[time, path] : entries) {
    const uint64_t bytes = fs::file_size(path, error);
    totalBytes += error ? 0 : bytes;
    if (totalBytes > mostCacheBytes)
      fs::remove(path, ignored);
  }
}

void store(const fs::path &entry, const std::string &key, Plan &plan) {
  uint64_t constantBytes = 0;
  for (const ConstantData &constant : plan.constants)
    constantBytes += constant.data.size();
  ProgramInfo program = std::exchange(plan.program, {.sourceHash = key});
  if (constantBytes < mostCacheBytes / 4 && writeZip(encodePlan(plan), entry))
    evict(entry.parent_path());
  plan.program = std::move(program);
}

} // namespace

Expected<CachedPlan> compileWithCache(const std::shared_ptr<const Graph> &graph,
                                      int optimizationLevel, const Targets &targets) {
  const std::optional<fs::path> folder = openCacheFolder();
  const std::string key = folder ? keyOf(*graph, optimizationLevel, targets) : "";
  const fs::path entry = folder ? *folder / (key + std::string(extension)) : "";
  if (std::optional<Plan> stored = folder ? load(entry, key, graph->info) : std::nullopt)
    return CachedPlan{std::make_shared<Plan>(std::move(*stored)), /*wasInCache=*/true};
  Expected<std::shared_ptr<Plan>> plan = compile(graph, optimizationLevel, targets);
  EVOC_TRY(plan);
  if (folder)
    store(entry, key, **plan);
  return CachedPlan{*plan};
}

} // namespace evoc
