// One pass of 2-opt over each tour, as in two_opt.evo.
#include <string.h>

static void reverse(int *tour, int low, int high) {
  for (; low < high; ++low, --high) {
    int kept = tour[low];
    tour[low] = tour[high];
    tour[high] = kept;
  }
}

// The compiler's command line gives CITIES, which is a constant in the Evo program too.
void improve(int count, const float distance[restrict][CITIES], const int starts[restrict][CITIES],
             int tours[restrict][CITIES]) {
  for (int row = 0; row < count; ++row) {
    int *tour = memcpy(tours[row], starts[row], sizeof tours[row]);
    for (int i = 0; i < CITIES - 2; ++i) {
      for (int j = i + 2; j < CITIES; ++j) {
        int a = tour[i], b = tour[i + 1], c = tour[j], d = tour[(j + 1) % CITIES];
        if (distance[a][c] + distance[b][d] < distance[a][b] + distance[c][d] - 1e-6f)
          reverse(tour, i + 1, j);
      }
    }
  }
}
