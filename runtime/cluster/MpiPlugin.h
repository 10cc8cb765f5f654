// All that evoc needs of MPI. It is a library of its own, built for one implementation.
#ifndef EVOC_RUNTIME_CLUSTER_MPIPLUGIN_H
#define EVOC_RUNTIME_CLUSTER_MPIPLUGIN_H

namespace evoc {

/// An error of MPI's ends the job.
struct MpiPlugin {
  int rank, size, localRank, localSize;
  /// `all` already holds this rank's bytes in their place.
  void (*gather)(void *all, const int *byteCounts, const int *offsetBytes);
  /// Replaces each number by its sum over the ranks on this machine.
  void (*addUpLocally)(int *numbers, int count);
  void (*finish)();
};

} // namespace evoc

/// Initialises MPI.
extern "C" evoc::MpiPlugin *evocStartMpi();

#endif
