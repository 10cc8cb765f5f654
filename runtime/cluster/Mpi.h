// A cluster on MPI, which is loaded only under a launcher, so that nothing else needs it.
#ifndef EVOC_RUNTIME_CLUSTER_MPI_H
#define EVOC_RUNTIME_CLUSTER_MPI_H

#include "runtime/executor/Cluster.h"

#include <memory>

namespace evoc {

/// Whether a launcher has started this process, if only as its one rank.
bool isLaunched();

/// Null unless this process is one of several ranks. At most once in a process.
Expected<std::unique_ptr<Cluster>> joinCluster();

} // namespace evoc

#endif
