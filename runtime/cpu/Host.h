// What this machine offers: its cores, and control over its floating-point modes.
#ifndef EVOC_RUNTIME_CPU_HOST_H
#define EVOC_RUNTIME_CPU_HOST_H

#include <optional>
#include <string>

namespace evoc {

/// The cores that this process may use, after its affinity mask and its cgroup's quota.
int availableCores();

/// The tightest CPU quota, in cores rounded up, of the cgroups (v1 or v2) that hold this process.
/// `root` is the folder that has proc/ and sys/ in it.
std::optional<int> cgroupCoreLimit(const std::string &root);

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

} // namespace evoc

#endif
