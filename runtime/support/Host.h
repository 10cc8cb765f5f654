// What this machine offers: its cores, its memory, and control over its floating-point modes.
#ifndef EVOC_RUNTIME_SUPPORT_HOST_H
#define EVOC_RUNTIME_SUPPORT_HOST_H

#include "runtime/support/Error.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace evoc {

/// The cores that this process may use, after its affinity mask and its cgroup's quota.
int availableCores();

/// For each core that a machine may have, 1 if this thread may run on it.
std::vector<int> allowedCores();
/// How many it could run on, if a launcher had not bound it.
int coresOfCpuset();

/// The tightest CPU quota, in cores rounded up, of the cgroups (v1 or v2) that hold this process.
/// `root` is the folder that has proc/ and sys/ in it.
std::optional<int> cgroupCoreLimit(const std::string &root);

/// The tightest limit on memory of those cgroups.
std::optional<uint64_t> cgroupMemoryLimitBytes(const std::string &root);

/// The physical memory, or the cgroup's limit if that is less.
uint64_t hostMemoryBytes();

/// Refuses more than that, as bad input. `largestBuffers` is
/// as in Plan, and may be empty.
Expected<void> checkHostMemory(uint64_t bytes, std::string_view largestBuffers);

/// For each pass of a loop that waits for another thread.
void pauseInSpin();

/// While it lives, this thread rounds to nearest, keeps denormals and traps on nothing.
class StandardFloatModes {
public:
  StandardFloatModes();
  ~StandardFloatModes();
  StandardFloatModes(const StandardFloatModes &) = delete;
  StandardFloatModes &operator=(const StandardFloatModes &) = delete;

private:
  unsigned saved;
};

/// How many more this process can have at once, up to `wanted`. It finds out by starting them.
size_t countThreadsThatStart(size_t wanted);

} // namespace evoc

#endif
