// The derivatives of a truncated receive stay within their buffers, and leave no rank waiting.
// adc: jvp truncated.c -o jvp.c
// adc: grad truncated.c -o grad.c
#include <mpi.h>

double truncated(double, MPI_Comm), truncated_grad(double, double *, MPI_Comm);
double truncated_jvp(double, double, MPI_Comm, double *);

int main(void) {
    MPI_Init(0, 0);
    MPI_Comm comm = MPI_COMM_WORLD;
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    double value = truncated(3, comm), tangent = 0, gradient = 0;
    double slope = (truncated(4, comm) - truncated(2, comm)) / 2;
    int is_wrong = truncated_jvp(3, 1, comm, &tangent) != value || tangent != slope;
    is_wrong |= truncated_grad(3, &gradient, comm) != value || gradient != slope;
    MPI_Finalize();
    return is_wrong;
}
