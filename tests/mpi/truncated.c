// A receive has room for one of the two numbers that are sent, and the program handles the error.
#include <mpi.h>

static int is_truncation(int error) {
    int kind = MPI_SUCCESS;
    MPI_Error_class(error, &kind);
    return kind == MPI_ERR_TRUNCATE;
}

double truncated(double x, MPI_Comm comm) {
    double sent[2] = {x * x, x}, first = 0, second = 0;
    int rank, size;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    int error = MPI_Sendrecv(sent, 2, MPI_DOUBLE, next, 0, &first, 1, MPI_DOUBLE, previous, 0, comm,
                             MPI_STATUS_IGNORE);
    MPI_Request request;
    MPI_Status status;
    MPI_Irecv(&second, 1, MPI_DOUBLE, previous, 1, comm, &request);
    MPI_Send(sent, 2, MPI_DOUBLE, next, 1, comm);
    int has_failed = MPI_Waitall(1, &request, &status) != MPI_SUCCESS;
    return (is_truncation(error) ? x * x : first) +
           (has_failed && is_truncation(status.MPI_ERROR) ? x : second);
}
