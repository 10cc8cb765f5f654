// Asks the processor and Linux what this process may use.
#include "runtime/support/Host.h"

#include "runtime/support/Levels.h"
#include "runtime/support/MemoryText.h"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <latch>
#include <thread>
#include <vector>

#include <sched.h>
#include <unistd.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#else
#include <fpu_control.h>
#endif

namespace evoc {
namespace {

/// The quota of one cgroup. Version 2 writes "max" for none, and version 1 writes -1.
std::optional<int> quotaOf(const std::string &folder) {
  int64_t quota = 0, period = 0;
  if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0)
    return std::nullopt;
  return static_cast<int>(std::min<int64_t>((quota - 1) / period + 1, CPU_SETSIZE));
}

/// Version 2 writes "max" for none, and version 1 a number beyond any memory.
std::optional<uint64_t> memoryLimitOf(const std::string &folder) {
  for (const char *file : {"/memory.max", "/memory.limit_in_bytes"})
    if (uint64_t bytes = 0; std::ifstream(folder + file) >> bytes)
      return bytes;
  return std::nullopt;
}

template <class T>
std::optional<T> tightestLimit(const std::string &root, const std::string &controller,
                               std::optional<T> (*limitOf)(const std::string &folder)) {
  std::optional<T> tightest;
  const std::string version2Mount = root + "/sys/fs/cgroup";
  const std::string version1Mount = version2Mount + '/' + controller;
  std::ifstream groups(root + "/proc/self/cgroup");
  std::string number, controllers, group;
  while (std::getline(groups, number, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, group)) {
    bool isVersion2 = controllers.empty();
    if (!isVersion2 && ("," + controllers + ",").find("," + controller + ",") == std::string::npos)
      continue;
    const std::string &mount = isVersion2 ? version2Mount : version1Mount;
    // Every ancestor's limit applies too, and a container may see only the topmost.
    for (size_t end = group.size(); end != std::string::npos;
         end = end == 0 ? std::string::npos : group.rfind('/', end - 1))
      if (std::optional<T> limit = limitOf(mount + group.substr(0, end)))
        tightest = std::min(tightest.value_or(*limit), *limit);
  }
  return tightest;
}

} // namespace

std::optional<int> cgroupCoreLimit(const std::string &root) {
  return tightestLimit(root, "cpu", quotaOf);
}

std::optional<uint64_t> cgroupMemoryLimitBytes(const std::string &root) {
  return tightestLimit(root, "memory", memoryLimitOf);
}

static uint64_t physicalMemoryBytes() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

uint64_t hostMemoryBytes() {
  return std::min(physicalMemoryBytes(), cgroupMemoryLimitBytes("").value_or(UINT64_MAX));
}

Expected<void> checkHostMemory(uint64_t bytes, std::string_view largestBuffers) {
  // Linux may promise more than it has, and kill the process when the pages are touched.
  const uint64_t limitBytes = hostMemoryBytes();
  if (bytes <= limitBytes)
    return {};
  const char *holder =
      limitBytes < physicalMemoryBytes() ? "this process's cgroup allows" : "this machine has";
  return badInput("{}", describeShortage(bytes, holder, limitBytes, largestBuffers));
}

std::vector<int> allowedCores() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::vector<int> flags(CPU_SETSIZE);
  for (int core = 0; core < CPU_SETSIZE; ++core)
    flags[core] = CPU_ISSET(core, &allowed) != 0;
  return flags;
}

int coresOfCpuset() {
  cpu_set_t before{}, all{};
  if (sched_getaffinity(0, sizeof before, &before) != 0)
    return 0;
  std::memset(&all, 0xff, sizeof all);
  sched_setaffinity(0, sizeof all, &all);
  sched_getaffinity(0, sizeof all, &all);
  sched_setaffinity(0, sizeof before, &before);
  return CPU_COUNT(&all);
}

int availableCores() {
  cpu_set_t allowed;
  int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                  ? CPU_COUNT(&allowed)
                  : static_cast<int>(std::thread::hardware_concurrency());
  return std::max(1, std::min(cores, cgroupCoreLimit("").value_or(cores)));
}

#ifdef __x86_64__
bool hostSupports(std::string_view level) {
  // These also ask whether the operating system saves the registers. No processor has them without
  // the rest of their level.
  bool hasV3 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
               __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  if (level == "x86-64-v3")
    return hasV3;
  return level == "x86-64-v4" && hasV3 && __builtin_cpu_supports("avx512f") &&
         __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd") &&
         __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
}

StandardFloatModes::StandardFloatModes() : saved(_mm_getcsr()) { _mm_setcsr(_MM_MASK_MASK); }

StandardFloatModes::~StandardFloatModes() { _mm_setcsr(saved); }

void pauseInSpin() { _mm_pause(); }
#else
bool hostSupports(std::string_view level) { return level == baselineLevel; }

StandardFloatModes::StandardFloatModes() {
  _FPU_GETCW(saved);
  _FPU_SETCW(fpu_control_t{_FPU_DEFAULT});
}

StandardFloatModes::~StandardFloatModes() { _FPU_SETCW(saved); }

void pauseInSpin() { asm volatile("yield"); }
#endif

size_t countThreadsThatStart(size_t wanted) {
  std::latch counted(1);
  std::vector<std::jthread> threads;
  threads.reserve(wanted);
  try {
    while (threads.size() < wanted)
      threads.emplace_back([&] { counted.wait(); });
  } catch (const std::exception &) {
    wanted = threads.size();
  }
  counted.count_down();
  return wanted;
}

} // namespace evoc
