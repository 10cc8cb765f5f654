// Each exchange is two collectives: the sizes, with whether a rank is leaving, and then the bytes.
#include "runtime/cluster/Mpi.h"

#include "runtime/cluster/MpiPlugin.h"
#include "runtime/support/Host.h"
#include "runtime/support/ParseNumber.h"

#include <climits>
#include <filesystem>
#include <numeric>

#include <dlfcn.h>

namespace evoc {
namespace {

class MpiCluster final : public Cluster {
public:
  explicit MpiCluster(const MpiPlugin &mpi) : mpi(mpi) {
    const std::vector<int> own = allowedCores();
    std::vector<int> users = own;
    mpi.addUpLocally(users.data(), static_cast<int>(users.size()));
    double share = 0;
    for (size_t core = 0; core < own.size(); ++core)
      share += own[core] ? 1.0 / users[core] : 0;
    const int quota = cgroupCoreLimit("").value_or(INT_MAX);
    cores = std::max(1, std::min(static_cast<int>(share + 1e-6), quota / mpi.localSize));
    const auto used = std::ranges::count_if(users, [](int count) { return count > 0; });
    idle = std::max(0, std::min(coresOfCpuset(), quota) - static_cast<int>(used));
  }
  ~MpiCluster() override { mpi.finish(); }
  MpiCluster(const MpiCluster &) = delete;
  MpiCluster &operator=(const MpiCluster &) = delete;

  int rank() const override { return mpi.rank; }
  int size() const override { return mpi.size; }
  int localRank() const override { return mpi.localRank; }
  int localSize() const override { return mpi.localSize; }
  int ownCores() const override { return cores; }
  int idleCores() const override { return idle; }

  Expected<std::vector<std::string>> gather(std::string_view own) override {
    Expected<std::vector<std::string>> parts = exchange(own, {.state = State::Running});
    if (parts && hasParted)
      return parted();
    return parts;
  }

  Expected<void> leave(const Expected<void> &outcome) override {
    if (hasParted)
      return outcome;
    const auto others = outcome ? exchange("", {.state = State::Done})
                                : exchange(outcome.error().message,
                                           {.state = State::Failed, .kind = outcome.error().kind});
    return outcome.and_then([&] { return others.map([](const auto &) {}); });
  }

private:
  enum class State : int32_t { Running, Done, Failed };
  struct Header {
    uint64_t bytes = 0;
    State state = State::Running;
    Error::Kind kind = Error::Kind::Failure;
  };

  static tl::unexpected<Error> parted() {
    return tl::unexpected(
        Error{Error::Kind::Interrupted, "another rank has ended before this one"});
  }

  void gatherInPlace(void *all, const std::vector<int> &counts) const {
    std::vector<int> offsets(counts.size());
    std::exclusive_scan(counts.begin(), counts.end(), offsets.begin(), 0);
    mpi.gather(all, counts.data(), offsets.data());
  }

  Expected<std::vector<std::string>> exchange(std::string_view own, Header header) {
    if (hasParted)
      return parted();
    header.bytes = own.size();
    std::vector<Header> headers(size(), header);
    gatherInPlace(headers.data(), std::vector<int>(size(), sizeof header));
    std::vector<int> counts;
    uint64_t totalBytes = 0, ownOffsetBytes = 0;
    for (const Header &each : headers) {
      ownOffsetBytes = std::ssize(counts) == rank() ? totalBytes : ownOffsetBytes;
      totalBytes += each.bytes;
      counts.push_back(static_cast<int>(each.bytes));
      hasParted |= each.state != State::Running;
    }
    if (totalBytes > INT_MAX)
      return runFailure("the ranks cannot exchange more than 2 GiB at once");
    std::string all(totalBytes, '\0');
    own.copy(all.data() + ownOffsetBytes, own.size());
    gatherInPlace(all.data(), counts);

    std::vector<std::string> parts;
    for (size_t first = 0; const Header &each : headers) {
      parts.push_back(all.substr(first, each.bytes));
      first += each.bytes;
      if (each.state == State::Failed)
        return tl::unexpected(Error{each.kind, fmt::format("{}\nnote: that was on rank {}",
                                                           parts.back(), parts.size() - 1)});
    }
    return parts;
  }

  const MpiPlugin &mpi;
  /// Once a rank has left, every rank knows it, and none makes another call.
  bool hasParted = false;
  int cores = 1, idle = 0;
};

int numberIn(const char *variable, int fallback = 0) {
  const char *value = std::getenv(variable);
  return parseNumber<int>(value ? value : "").value_or(fallback);
}

/// Those of Open MPI, of MPICH and its kin, or of `srun --mpi=pmix`. The innermost launcher counts:
/// mpirun may itself run in a step of Slurm's.
int launchedRanks() {
  const int inStep = std::getenv("PMIX_RANK") ? numberIn("SLURM_STEP_NUM_TASKS") : 0;
  return numberIn("OMPI_COMM_WORLD_SIZE", numberIn("PMI_SIZE", inStep));
}

} // namespace

bool isLaunched() { return launchedRanks() > 0; }

Expected<std::unique_ptr<Cluster>> joinCluster() {
  if (launchedRanks() < 2 || numberIn("EVOC_MPI", 1) == 0)
    return nullptr;
  std::error_code ignored;
  const std::string path =
      std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path().parent_path() /
      "lib/evoc/libevoc_mpi.so";
  // Open MPI's own plugins look for its symbols among the global ones.
  void *library = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
  void *start = library ? dlsym(library, "evocStartMpi") : nullptr;
  if (!start)
    return badInput("this is one of {} ranks, but evoc was built without MPI, or cannot load it "
                    "({})\nnote: with EVOC_MPI=0, each process runs alone",
                    launchedRanks(), dlerror());
  auto cluster = std::make_unique<MpiCluster>(*reinterpret_cast<decltype(&evocStartMpi)>(start)());
  // With one rank, there is no other that could be left waiting.
  if (cluster->size() == 1)
    return badInput("{} ranks were started, but MPI finds {}: the launcher belongs to another MPI "
                    "than evoc was built with",
                    launchedRanks(), cluster->size());
  return cluster;
}

} // namespace evoc
