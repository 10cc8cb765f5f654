#include "runtime/cluster/MpiPlugin.h"

#include <mpi.h>

static void gather(void *all, const int *byteCounts, const int *offsetBytes) {
  MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all, byteCounts, offsetBytes, MPI_BYTE,
                 MPI_COMM_WORLD);
}

static MPI_Comm machine;

static void addUpLocally(int *numbers, int count) {
  MPI_Allreduce(MPI_IN_PLACE, numbers, count, MPI_INT, MPI_SUM, machine);
}

evoc::MpiPlugin *evocStartMpi() {
  static evoc::MpiPlugin plugin{
      .gather = gather, .addUpLocally = addUpLocally, .finish = [] { MPI_Finalize(); }};
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &plugin.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &plugin.size);
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &plugin.localRank);
  MPI_Comm_size(machine, &plugin.localSize);
  return &plugin;
}
