// The ways in which programs use MPI, and those that a derivative most easily gets wrong.
#include "patterns.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    int rank, size, left, right; // In a ring.
} Place;

static Place place_in(MPI_Comm comm) {
    int rank = 0, size = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    return (Place){rank, size, (rank + size - 1) % size, (rank + 1) % size};
}

// Tells the elements apart, and has second derivatives.
static double digest(const double *values, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += sin(values[i] + i);
    return sum;
}

// ---- From one rank to another ----

// The receive has more room than the message needs, and keeps the rest.
double ring(const double *x, double *y, MPI_Comm comm) {
    Place p = place_in(comm);
    MPI_Status status;
    int count = 0;
    for (int i = 0; i < N; i++)
        y[i] = x[i] * x[i];
    MPI_Sendrecv(x + 1, 2 + p.rank, MPI_DOUBLE, p.right, 5, y, N, MPI_DOUBLE, p.left, MPI_ANY_TAG,
                 comm, &status);
    MPI_Get_count(&status, MPI_DOUBLE, &count);
    MPI_Sendrecv_replace(y, 3, MPI_DOUBLE, p.left, 6, p.right, 6, comm, MPI_STATUS_IGNORE);
    return digest(y, N) * count + status.MPI_TAG;
}

// Only the last rank uses what it gets, and only if that is positive.
double chain(const double *x, double *y, MPI_Comm comm) {
    Place p = place_in(comm);
    double carried = 1;
    (void)y;
    if (p.rank > 0)
        MPI_Recv(&carried, 1, MPI_DOUBLE, p.left, 0, comm, MPI_STATUS_IGNORE);
    carried = carried * x[0] + x[1];
    if (p.rank + 1 < p.size) {
        MPI_Ssend(&carried, 1, MPI_DOUBLE, p.right, 0, comm);
        return 0;
    }
    return carried > 0 ? sqrt(carried) : 0;
}

double halo(const double *x, double *y, MPI_Comm comm) {
    Place p = place_in(comm);
    int left = p.rank > 0 ? p.left : MPI_PROC_NULL, right = p.right ? p.right : MPI_PROC_NULL;
    double u[N + 2] = {0};
    for (int i = 0; i < N; i++)
        u[i + 1] = x[i];
    for (int step = 0; step < 3; step++) {
        MPI_Request requests[4];
        MPI_Irecv(&u[0], 1, MPI_DOUBLE, left, 0, comm, &requests[0]);
        MPI_Irecv(&u[N + 1], 1, MPI_DOUBLE, right, 0, comm, &requests[1]);
        MPI_Isend(&u[1], 1, MPI_DOUBLE, left, 0, comm, &requests[2]);
        MPI_Isend(&u[N], 1, MPI_DOUBLE, right, 0, comm, &requests[3]);
        for (int i = 1; i < N - 1; i++)
            y[i] = sin(u[i] * u[i + 2]);
        MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
        y[0] = sin(u[0] * u[2]);
        y[N - 1] = sin(u[N - 1] * u[N + 1]);
        for (int i = 0; i < N; i++)
            u[i + 1] += y[i];
    }
    return digest(u, N + 2);
}

// Four messages with one envelope.
double waits_out_of_order(const double *x, double *y, MPI_Comm comm) {
    static const int order[] = {2, 0, 1};
    Place p = place_in(comm);
    MPI_Request receives[3], sends[4];
    for (int i = 0; i < 3; i++)
        MPI_Irecv(y + 2 * i, 2, MPI_DOUBLE, p.left, 1, comm, &receives[i]);
    for (int i = 0; i < 4; i++)
        MPI_Isend(x + 2 * i, 2, MPI_DOUBLE, p.right, 1, comm, &sends[i]);
    MPI_Recv(y + 6, 2, MPI_DOUBLE, p.left, 1, comm, MPI_STATUS_IGNORE);
    double product = digest(y + 6, 2);
    for (int i = 0; i < 3; i++) {
        int next = order[(i + p.rank) % 3];
        MPI_Wait(&receives[next], MPI_STATUS_IGNORE);
        product *= digest(y + 2 * next, 2);
    }
    for (int i = 3; i >= 0; i--)
        MPI_Wait(&sends[i], MPI_STATUS_IGNORE);
    return product;
}

typedef struct {
    MPI_Comm comm;
    MPI_Request *requests;
    double *inbox;
} Exchange;

static void begin_exchange(Exchange *exchange, const double *values, MPI_Datatype type) {
    Place p = place_in(exchange->comm);
    MPI_Irecv(exchange->inbox, N, type, p.right, 2, exchange->comm, &exchange->requests[0]);
    MPI_Isend(values, N, type, p.left, 2, exchange->comm, &exchange->requests[1]);
}

static void end_exchange(MPI_Request *requests) { MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); }

// The function that waits is handed no buffer.
double split_phases(const double *x, double *y, MPI_Comm comm) {
    Exchange exchange = {comm, malloc(2 * sizeof(MPI_Request)), malloc(N * sizeof(double))};
    double sum = 0;
    for (int round = 0; round < 2; round++) {
        begin_exchange(&exchange, round ? y : x, MPI_DOUBLE);
        sum += digest(x, N);
        end_exchange(exchange.requests);
        for (int i = 0; i < N; i++)
            y[i] = exchange.inbox[i] * x[i];
    }
    free(exchange.requests);
    free(exchange.inbox);
    return sum;
}

double any_source(const double *x, double *y, MPI_Comm comm) {
    Place p = place_in(comm);
    MPI_Request requests[MOST_RANKS];
    double inbox[MOST_RANKS][2];
    if (p.rank > 0)
        MPI_Send(x + p.rank, 2, MPI_DOUBLE, 0, 3, comm);
    for (int i = 0; p.rank == 0 && i < p.size - 1; i++)
        MPI_Irecv(inbox[i], 2, MPI_DOUBLE, MPI_ANY_SOURCE, 3, comm, &requests[i]);
    for (int i = 0; p.rank == 0 && i < p.size - 1; i++) {
        MPI_Status status;
        int index = 0;
        MPI_Waitany(p.size - 1, requests, &index, &status);
        y[status.MPI_SOURCE] = inbox[index][0] * inbox[index][1];
    }
    return x[0] * x[1];
}

// Rank 1 gets work and never answers, so it is done while rank 0 still takes any message at all.
double workers(const double *x, double *y, MPI_Comm comm) {
    enum { WORK = 1, STOP = 2 };
    Place p = place_in(comm);
    MPI_Status status;
    double task[2] = {0, 0};
    for (int worker = 1; p.rank == 0 && worker < p.size; worker++) {
        MPI_Send(x + worker, 2, MPI_DOUBLE, worker, WORK, comm);
        MPI_Send(NULL, 0, MPI_INT, worker, STOP, comm);
    }
    for (int answer = 2; p.rank == 0 && answer < p.size; answer++) {
        MPI_Recv(task, 2, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &status);
        y[status.MPI_TAG] = task[0] * task[1];
    }
    while (p.rank > 0) {
        MPI_Recv(task, 2, MPI_DOUBLE, 0, MPI_ANY_TAG, comm, &status);
        if (status.MPI_TAG == STOP)
            break;
        task[0] = exp(task[0] * x[0]);
        for (double start = MPI_Wtime(); p.rank > 1 && MPI_Wtime() < start + 0.002;)
            continue;
        if (p.rank > 1)
            MPI_Send(task, 2, MPI_DOUBLE, 0, p.rank, comm);
    }
    return p.rank > 0 ? digest(task, 2) : x[0] * x[0];
}

double polling(const double *x, double *y, MPI_Comm comm) {
    Place p = place_in(comm);
    MPI_Request receive, send;
    MPI_Irecv(y, N, MPI_DOUBLE, p.left, 4, comm, &receive);
    MPI_Isend(x, N, MPI_DOUBLE, p.right, 4, comm, &send);
    for (int has_arrived = 0; !has_arrived;)
        MPI_Test(&receive, &has_arrived, MPI_STATUS_IGNORE);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    return digest(y, N);
}

// Each way of ending an array of requests, one of which is of a send.
double array_polling(const double *x, double *y, MPI_Comm comm) {
    Place p = place_in(comm);
    for (int way = 0; way < 4; way++) {
        MPI_Request requests[3];
        MPI_Status statuses[3];
        MPI_Irecv(&y[way], 1, MPI_DOUBLE, p.left, 4, comm, &requests[0]);
        MPI_Isend(&x[way], 1, MPI_DOUBLE, p.right, 4, comm, &requests[1]);
        MPI_Irecv(&y[way + 4], 1, MPI_DOUBLE, p.left, 4, comm, &requests[2]);
        MPI_Send(&x[way + 1], 1, MPI_DOUBLE, p.right, 4, comm);
        for (int left = 3, ended = 0, indices[3]; left; left -= ended) {
            if (way == 0) {
                MPI_Testall(3, requests, &ended, MPI_STATUSES_IGNORE);
                ended = ended ? 3 : 0;
            } else if (way == 1) {
                MPI_Testany(3, requests, indices, &ended, MPI_STATUS_IGNORE);
            } else if (way == 2) {
                MPI_Testsome(3, requests, &ended, indices, statuses);
            } else {
                MPI_Waitsome(3, requests, &ended, indices, MPI_STATUSES_IGNORE);
            }
        }
    }
    return digest(y, N);
}

// Odd ranks send constants, and rank 0 drops what it gets.
double active_on_one_rank(const double *x, double *y, MPI_Comm comm) {
    static const double constants[2] = {0.25, 0.5};
    Place p = place_in(comm);
    double unused[2], mixed[2];
    MPI_Sendrecv(p.rank % 2 ? constants : x, 2, MPI_DOUBLE, p.right, 0, p.rank ? y : unused, 2,
                 MPI_DOUBLE, p.left, 0, comm, MPI_STATUS_IGNORE);
    if (p.rank % 2)
        MPI_Allreduce(constants, mixed, 2, MPI_DOUBLE, MPI_SUM, comm);
    else
        MPI_Allreduce(x + 2, unused, 2, MPI_DOUBLE, MPI_SUM, comm);
    return p.rank % 2 ? digest(mixed, 2) : x[0] * x[0];
}

double constants_overwrite(const double *x, double *y, MPI_Comm comm) {
    Place p = place_in(comm);
    double constant = p.rank;
    for (int i = 0; i < N; i++)
        y[i] = x[i] * x[0];
    MPI_Sendrecv(&constant, 1, MPI_DOUBLE, p.right, 7, y + 1, 1, MPI_DOUBLE, p.left, 7, comm,
                 MPI_STATUS_IGNORE);
    MPI_Allreduce(&constant, y + 2, 1, MPI_DOUBLE, MPI_SUM, comm);
    return digest(y, N);
}

static double fold_tree(double value, int stride, Place p, MPI_Comm comm) {
    if (stride >= p.size)
        return value;
    if (p.rank % (2 * stride)) {
        MPI_Send(&value, 1, MPI_DOUBLE, p.rank - stride, stride, comm);
        return 0;
    }
    double other = 0;
    if (p.rank + stride < p.size)
        MPI_Recv(&other, 1, MPI_DOUBLE, p.rank + stride, stride, comm, MPI_STATUS_IGNORE);
    return sin(fold_tree(value + 2 * other, 2 * stride, p, comm));
}

double recursive_sum(const double *x, double *y, MPI_Comm comm) {
    (void)y;
    return fold_tree(x[0] * x[1], 1, place_in(comm), comm);
}

double both_precisions(const double *x, double *y, MPI_Comm comm) {
    Place p = place_in(comm);
    float narrow[2] = {(float)x[0], (float)x[1]}, arrived[2], largest[2];
    MPI_Request requests[4];
    MPI_Status statuses[4];
    MPI_Irecv(arrived, 2, MPI_FLOAT, p.left, 0, comm, &requests[3]);
    MPI_Irecv(y, 2, MPI_DOUBLE, p.left, 0, comm, &requests[2]);
    MPI_Isend(narrow, 2, MPI_FLOAT, p.right, 0, comm, &requests[1]);
    MPI_Isend(x + 2, 2, MPI_DOUBLE, p.right, 0, comm, &requests[0]);
    MPI_Waitall(4, requests, statuses);
    MPI_Allreduce(arrived, largest, 2, MPI_FLOAT, MPI_MAX, comm);
    int count = 0;
    MPI_Get_count(&statuses[3], MPI_FLOAT, &count);
    return count * (arrived[0] * y[0] + arrived[1] * y[1]) + largest[0] * largest[1];
}

// ---- Collectives ----

double rooted(const double *x, double *y, MPI_Comm comm) {
    Place p = place_in(comm);
    int root = p.size - 1;
    double shared[2] = {x[0] * x[1], x[2]}, share[2];
    double *all = p.rank == root ? malloc(2 * MOST_RANKS * sizeof *all) : NULL;
    MPI_Bcast(shared, 2, MPI_DOUBLE, root, comm);
    MPI_Scatter(x, 2, MPI_DOUBLE, share, 2, MPI_DOUBLE, 0, comm);
    share[0] *= shared[1];
    MPI_Gather(share, 2, MPI_DOUBLE, all, 2, MPI_DOUBLE, root, comm);
    shared[0] *= x[3];
    MPI_Reduce(shared, y, 2, MPI_DOUBLE, MPI_SUM, root, comm);
    double result = all ? digest(all, 2 * p.size) : 0;
    free(all);
    return result;
}

double everywhere(const double *x, double *y, MPI_Comm comm) {
    Place p = place_in(comm);
    double all[2 * MOST_RANKS], sum = 0;
    MPI_Allgather(x + 1, 2, MPI_DOUBLE, all, 2, MPI_DOUBLE, comm);
    for (int i = 0; i < 2 * p.size; i++)
        all[i] *= x[i];
    MPI_Alltoall(all, 2, MPI_DOUBLE, y, 2, MPI_DOUBLE, comm);
    MPI_Barrier(comm);
    for (int i = 0; i < 3; i++) { // It would be fused, but for the other ranks.
        double term = x[i] * y[0], total = 0;
        MPI_Allreduce(&term, &total, 1, MPI_DOUBLE, MPI_SUM, comm);
        sum += sin(total);
    }
    MPI_Reduce_scatter_block(x, all, 2, MPI_DOUBLE, MPI_SUM, comm);
    return sum + digest(all, 2);
}

static void bend(double *values, const double *by) {
    for (int i = 0; i < N; i++)
        values[i] = sin(values[i]) + by[i];
}

double in_place(const double *x, double *y, MPI_Comm comm) {
    Place p = place_in(comm);
    int root = p.size / 2, is_root = p.rank == root;
    bend(y, x);
    MPI_Allreduce(MPI_IN_PLACE, y, 3, MPI_DOUBLE, MPI_SUM, comm);
    MPI_Reduce(is_root ? MPI_IN_PLACE : y, is_root ? y : NULL, N, MPI_DOUBLE, MPI_SUM, root, comm);
    bend(y, x);
    if (is_root)
        MPI_Gather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, y, 2, MPI_DOUBLE, root, comm);
    else
        MPI_Gather(x, 2, MPI_DOUBLE, NULL, 0, MPI_DATATYPE_NULL, root, comm);
    bend(y, x);
    MPI_Scatter(y, 2, MPI_DOUBLE, is_root ? MPI_IN_PLACE : y, 2, MPI_DOUBLE, root, comm);
    bend(y, x);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, y, 1, MPI_DOUBLE, comm);
    bend(y, x);
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, y, 2, MPI_DOUBLE, comm);
    return digest(y, N);
}

double running_sums(const double *x, double *y, MPI_Comm comm) {
    double lower[2] = {0, 0};
    MPI_Scan(x, y, 3, MPI_DOUBLE, MPI_SUM, comm);
    bend(y, x);
    MPI_Scan(MPI_IN_PLACE, y + 2, 3, MPI_DOUBLE, MPI_SUM, comm);
    MPI_Exscan(y + 1, lower, 2, MPI_DOUBLE, MPI_SUM, comm);
    bend(y, x);
    MPI_Exscan(MPI_IN_PLACE, y + 4, 3, MPI_DOUBLE, MPI_SUM, comm);
    return digest(y, N) + (place_in(comm).rank > 0 ? digest(lower, 2) : 0);
}

// The counts change before the reverse sweep, the shares have gaps, and one is empty.
double unequal_shares(const double *x, double *y, MPI_Comm comm) {
    Place p = place_in(comm);
    int counts[MOST_RANKS] = {2, 1, 0, 3}, places[MOST_RANKS] = {6, 4, 4, 0}, root = p.size / 2;
    double own[3] = {0, 0, 0};
    MPI_Scatterv(x, counts, places, MPI_DOUBLE, own, counts[p.rank], MPI_DOUBLE, root, comm);
    own[0] *= x[1];
    MPI_Allgatherv(own, counts[p.rank], MPI_DOUBLE, y, counts, places, MPI_DOUBLE, comm);
    bend(y, x);
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DOUBLE, y, counts, places, MPI_DOUBLE, comm);
    bend(y, x);
    counts[0] = 1;
    MPI_Gatherv(p.rank == root ? MPI_IN_PLACE : x, counts[p.rank], MPI_DOUBLE, y, counts, places,
                MPI_DOUBLE, root, comm);
    return digest(y, N);
}

// The shares that leave overlap, and differ in size from those that arrive.
double traded_shares(const double *x, double *y, MPI_Comm comm) {
    Place p = place_in(comm);
    int sent[MOST_RANKS], received[MOST_RANKS], from[MOST_RANKS], to[MOST_RANKS];
    for (int i = 0; i < MOST_RANKS; i++) {
        sent[i] = (2 * p.rank + i + 1) % 3;
        received[i] = (2 * i + p.rank + 1) % 3;
        from[i] = i;
        to[i] = 6 - 2 * i;
    }
    MPI_Alltoallv(x, sent, from, MPI_DOUBLE, y, received, to, MPI_DOUBLE, comm);
    bend(y, x);
    for (int i = 0; i < MOST_RANKS; i++)
        received[i] = (i + p.rank + 1) % 3;
    MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, MPI_DATATYPE_NULL, y, received, to, MPI_DOUBLE, comm);
    return digest(y, N);
}

double own_communicator(const double *x, double *y, MPI_Comm comm) {
    MPI_Comm circle;
    int size = place_in(comm).size, is_periodic = 1, left = 0, right = 0;
    double total = 0;
    MPI_Cart_create(comm, 1, &size, &is_periodic, 0, &circle);
    MPI_Cart_shift(circle, 0, 1, &left, &right);
    MPI_Sendrecv(x, N, MPI_DOUBLE, left, 0, y, N, MPI_DOUBLE, right, 0, circle, MPI_STATUS_IGNORE);
    double own = digest(y, N) * x[0];
    MPI_Allreduce(&own, &total, 1, MPI_DOUBLE, MPI_SUM, circle);
    MPI_Comm_free(&circle);
    return circle == MPI_COMM_NULL ? total : 0;
}

double extremes(const double *x, double *y, MPI_Comm comm) {
    double least[N];
    for (int i = 0; i < N; i++)
        least[i] = y[i] = x[i] * x[i];
    MPI_Allreduce(MPI_IN_PLACE, least, N, MPI_DOUBLE, MPI_MIN, comm);
    MPI_Reduce(x, y, N / 2, MPI_DOUBLE, MPI_MAX, 0, comm);
    return digest(least, N) * digest(y, N);
}

// ---- Both ----

typedef struct {
    MPI_Comm comm;
    MPI_Request requests[4];
    int neighbours[2];
    double *solution;
} Grid;

static double inner_product(const Grid *grid, const double *a, const double *b) {
    double sum = 0;
    for (int i = 1; i < N - 1; i++)
        sum += a[i] * b[i];
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, sizeof sum == 8 ? MPI_DOUBLE : MPI_FLOAT, MPI_SUM,
                  grid->comm);
    return sum;
}

static void laplacian(Grid *grid, double *u, double *image) {
    for (int side = 0; side < 2; side++) {
        MPI_Irecv(side ? u + N - 1 : u, 1, MPI_DOUBLE, grid->neighbours[side], side, grid->comm,
                  grid->requests + side);
        MPI_Isend(side ? u + N - 2 : u + 1, 1, MPI_DOUBLE, grid->neighbours[side], 1 - side,
                  grid->comm, grid->requests + 2 + side);
    }
    MPI_Waitall(4, grid->requests, MPI_STATUSES_IGNORE);
    for (int i = 1; i < N - 1; i++)
        image[i] = 3 * u[i] - u[i - 1] - u[i + 1];
}

// Steepest descent, with handles and data in one struct and messages behind a function pointer.
double solver(const double *x, double *y, MPI_Comm comm) {
    Place p = place_in(comm);
    Grid grid = {.comm = comm, .neighbours = {p.left, p.right}, .solution = y};
    void (*apply)(Grid *, double *, double *) = laplacian;
    double residual[N] = {0}, image[N] = {0};
    for (int i = 1; i < N - 1; i++)
        residual[i] = x[i];
    for (int round = 0; round < 3 && inner_product(&grid, residual, residual) > 1e-20; round++) {
        apply(&grid, residual, image);
        double step = inner_product(&grid, residual, residual);
        step /= inner_product(&grid, residual, image);
        for (int i = 1; i < N - 1; i++) {
            grid.solution[i] += step * residual[i];
            residual[i] -= step * image[i];
        }
    }
    return inner_product(&grid, y, y);
}

// Nothing with a derivative leaves the rank, so all of MPI is allowed.
double passive(const double *x, double *y, MPI_Comm comm) {
    MPI_Comm half;
    MPI_Datatype couple;
    int rank = place_in(comm).rank, numbers[2] = {rank, 1}, before = 0;
    double scale = 1 + rank, largest = 0;
    MPI_Comm_split(comm, rank % 2, rank, &half);
    MPI_Type_contiguous(2, MPI_INT, &couple);
    MPI_Type_commit(&couple);
    MPI_Bcast(numbers, 1, couple, 0, half);
    MPI_Scan(&rank, &before, 1, MPI_INT, MPI_SUM, comm);
    MPI_Allreduce(MPI_IN_PLACE, &scale, 1, MPI_DOUBLE, MPI_PROD, half);
    MPI_Allreduce(x, &largest, 1, MPI_DOUBLE, MPI_MAX, comm);
    MPI_Type_free(&couple);
    MPI_Comm_free(&half);
    y[0] = largest > 100 ? 0 : x[1];
    return digest(x, N) * scale * (numbers[0] + before + 1);
}

// ---- With answers that are known ----

double tie(double x, MPI_Comm comm) {
    double largest = 0;
    MPI_Allreduce(&x, &largest, 1, MPI_DOUBLE, MPI_MAX, comm);
    return largest;
}

double losing_root(double x, MPI_Comm comm) {
    double root = sqrt(x), largest = 0;
    MPI_Allreduce(&root, &largest, 1, MPI_DOUBLE, MPI_MAX, comm);
    return largest;
}

// It counts on MPI to buffer what it sends, which holds for the values but not with their tangents.
double buffered_exchange(const double *x, MPI_Comm comm) {
    Place p = place_in(comm);
    double other[BUFFERED];
    MPI_Send(x, BUFFERED, MPI_DOUBLE, p.right, 0, comm);
    MPI_Recv(other, BUFFERED, MPI_DOUBLE, p.left, 0, comm, MPI_STATUS_IGNORE);
    return other[BUFFERED - 1];
}

// Too large to be buffered, and all ranks send first.
double large_exchange(const double *x, int n, MPI_Comm comm) {
    Place p = place_in(comm);
    MPI_Request request;
    double *other = malloc((size_t)n * sizeof *other), sum = 0;
    MPI_Isend(x, n, MPI_DOUBLE, p.right, 0, comm, &request);
    MPI_Recv(other, n, MPI_DOUBLE, p.left, 0, comm, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < n; i++)
        sum += other[i] * (p.rank + 1);
    free(other);
    return sum;
}
