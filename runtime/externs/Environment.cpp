#include "runtime/externs/Environment.h"

#include <algorithm>
#include <cstdlib>
#include <initializer_list>
#include <string_view>

#include <unistd.h>

namespace evoc {

static bool startsWithAny(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](auto start) { return text.starts_with(start); });
}

/// What mpirun and its kin tell a rank about its job.
static bool isOfLauncher(std::string_view entry) {
  if (constexpr std::string_view runtime = "OMPI_MCA_orte_"; entry.starts_with(runtime))
    return startsWithAny(entry.substr(runtime.size()),
                         {"app_num=", "bound_at_launch=", "cpu_", "do_not_barrier=", "ess_",
                          "externally_bound=", "hnp_uri=", "jobfam_session_dir=", "launch=",
                          "local_daemon_uri=", "num_", "parent_",
                          "precondition_transports=", "top_session_dir="});
  if (entry.starts_with("PMIX_MCA_"))
    return false;
  return startsWithAny(
      entry,
      {"PMI_", "PMIX_", "PRTE_LAUNCHED=", "OMPI_COMM_WORLD_", "OMPI_UNIVERSE_SIZE=", "OMPI_WORLD_",
       "OMPI_APP_CTX_", "OMPI_NUM_APP_CTX=", "OMPI_FIRST_RANKS=", "OMPI_COMMAND=", "OMPI_ARGV=",
       "OMPI_FILE_LOCATION=", "OMPI_MCA_ess", "OMPI_MCA_pmix=", "OMPI_MCA_initial_wdir=",
       "OMPI_MCA_num_procs=", "OMPI_MCA_mpi_oversubscribe=", "OMPI_MCA_shmem_RUNTIME_QUERY_hint="});
}

/// With these, MPI concludes that srun has started it. The allocation's variables stay.
static bool isOfSlurmStep(std::string_view entry) {
  return startsWithAny(entry, {"SLURM_STEP_", "SLURM_STEPID=", "SLURM_PMI", "SLURM_SRUN_COMM_"});
}

std::vector<std::string> environmentOfCommand(const std::string &variable) {
  std::vector<std::string> environment{variable};
  const std::string replaced = variable.substr(0, variable.find('=') + 1);
  const bool isRank =
      std::getenv("OMPI_COMM_WORLD_SIZE") || std::getenv("PMIX_RANK") || std::getenv("PMI_SIZE");
  for (char **each = environ; *each; ++each)
    if (const std::string_view entry = *each;
        !entry.starts_with(replaced) && !isOfSlurmStep(entry) && !(isRank && isOfLauncher(entry)))
      environment.emplace_back(entry);
  return environment;
}

} // namespace evoc
