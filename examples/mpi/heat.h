// A rod that is cut into one piece for each rank.
#include <mpi.h>

// How far the rod's temperature after `steps` is from what was observed. Each array has the `n`
// cells of this rank's piece. Rank 0 gets the misfit of the whole rod, and the others get 0.
double misfit(const double *conductivity, const double *initial, const double *observed, int n,
              int steps, MPI_Comm comm);

// Replaces the piece's temperature with that after `steps`.
void diffuse(const double *conductivity, double *temperature, int n, int steps, MPI_Comm comm);
