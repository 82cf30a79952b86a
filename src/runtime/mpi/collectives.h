// collectives.h: the rules for collectives. Each is linear, so its tangent is itself and its
// adjoint is its transpose. A minimum or a maximum is the sum of what the winning ranks give.

// ---- Broadcasts and reductions ----

static void TYPED(mpi_bcast_tangent)(real *d_receive, int count, int root, MPI_Comm comm,
                                     int width) {
    int length = mpi_length(count, width);
    bool is_root = mpi_rank(comm) == root;
    real *tangents = TYPED(mpi_copy)(is_root ? d_receive : NULL, length);
    MPI_Bcast(tangents, length, REAL, root, comm);
    TYPED(mpi_put)(is_root ? NULL : d_receive, tangents, length);
}

static void TYPED(mpi_bcast_reverse)(real *d_receive, int count, int root, MPI_Comm comm,
                                     int width) {
    int length = mpi_length(count, width);
    bool is_root = mpi_rank(comm) == root;
    real *adjoints = TYPED(mpi_take)(d_receive, length);
    MPI_Reduce(is_root ? MPI_IN_PLACE : adjoints, is_root ? adjoints : NULL, length, REAL, MPI_SUM,
               root, comm);
    TYPED(mpi_add)(is_root ? d_receive : NULL, adjoints, length);
}

/// Marks the elements whose extreme is this rank's. The lowest rank wins a tie.
static void TYPED(mpi_find_wins)(bool *wins, const real *send, const real *receive, int count,
                                 MPI_Op op, MPI_Comm comm) {
    struct TYPED(mpi_bid) {
        real value;
        int rank;
    } *bids = malloc(((size_t)count + 1) * sizeof *bids);
    if (!bids)
        ADC_FAIL("out of memory for the derivatives of messages; send smaller ones");
    const real *own = send == MPI_IN_PLACE ? receive : send;
    int rank = mpi_rank(comm);
    for (int i = 0; i < count; i++) {
        bids[i].value = op == MPI_MAX ? -own[i] : own[i];
        bids[i].rank = rank;
    }
    MPI_Allreduce(MPI_IN_PLACE, bids, count, REAL_INT, MPI_MINLOC, comm);
    for (int i = 0; i < count; i++)
        wins[i] = bids[i].rank == rank;
    free(bids);
}

/// A sum has no losers, and null for `wins`.
static void TYPED(mpi_drop_losses)(real *block, const bool *wins, int length, int width) {
    for (int i = 0; wins && i < length; i++)
        if (!wins[i / width])
            block[i] = 0;
}

static void TYPED(mpi_reduce_tangent)(const real *send, const real *d_send, real *d_receive,
                                      int count, int root, MPI_Comm comm, const bool *wins,
                                      int width) {
    int length = mpi_length(count, width);
    bool is_root = mpi_rank(comm) == root;
    real *tangents = TYPED(mpi_copy)(send == MPI_IN_PLACE ? d_receive : d_send, length);
    TYPED(mpi_drop_losses)(tangents, wins, length, width);
    MPI_Reduce(is_root ? MPI_IN_PLACE : tangents, is_root ? tangents : NULL, length, REAL, MPI_SUM,
               root, comm);
    TYPED(mpi_put)(is_root ? d_receive : NULL, tangents, length);
}

static void TYPED(mpi_reduce_reverse)(const real *send, real *d_send, real *d_receive, int count,
                                      int root, MPI_Comm comm, const bool *wins, int width) {
    int length = mpi_length(count, width);
    real *adjoints = TYPED(mpi_take)(mpi_rank(comm) == root ? d_receive : NULL, length);
    MPI_Bcast(adjoints, length, REAL, root, comm);
    TYPED(mpi_drop_losses)(adjoints, wins, length, width);
    TYPED(mpi_add)(send == MPI_IN_PLACE ? d_receive : d_send, adjoints, length);
}

static void TYPED(mpi_allreduce_tangent)(const real *send, const real *d_send, real *d_receive,
                                         int count, MPI_Comm comm, const bool *wins, int width) {
    int length = mpi_length(count, width);
    real *tangents = TYPED(mpi_copy)(send == MPI_IN_PLACE ? d_receive : d_send, length);
    TYPED(mpi_drop_losses)(tangents, wins, length, width);
    if (mpi_size(comm) > 1)
        MPI_Allreduce(MPI_IN_PLACE, tangents, length, REAL, MPI_SUM, comm);
    TYPED(mpi_put)(d_receive, tangents, length);
}

static void TYPED(mpi_allreduce_reverse)(const real *send, real *d_send, real *d_receive, int count,
                                         MPI_Comm comm, const bool *wins, int width) {
    int length = mpi_length(count, width);
    real *adjoints = TYPED(mpi_take)(d_receive, length);
    if (mpi_size(comm) > 1)
        MPI_Allreduce(MPI_IN_PLACE, adjoints, length, REAL, MPI_SUM, comm);
    TYPED(mpi_drop_losses)(adjoints, wins, length, width);
    TYPED(mpi_add)(send == MPI_IN_PLACE ? d_receive : d_send, adjoints, length);
}

// ---- Running sums ----

/// Gives the sums of the blocks of the lower ranks, and frees this rank's.
static real *TYPED(mpi_sum_lower)(real *block, int length, MPI_Comm comm) {
    real *sums = TYPED(mpi_zeros)(length);
    MPI_Exscan(block, sums, length, REAL, MPI_SUM, comm);
    free(block);
    if (mpi_rank(comm) == 0) // MPI leaves them undefined.
        for (int i = 0; i < length; i++)
            sums[i] = 0;
    return sums;
}

/// The same for the higher ranks.
static real *TYPED(mpi_sum_higher)(real *block, int length, MPI_Comm comm) {
    MPI_Comm reversed;
    MPI_Comm_split(comm, 0, -mpi_rank(comm), &reversed);
    real *sums = TYPED(mpi_sum_lower)(block, length, reversed);
    MPI_Comm_free(&reversed);
    return sums;
}

static void TYPED(mpi_scan_tangent)(const real *send, const real *d_send, real *d_receive,
                                    int count, MPI_Comm comm, int width) {
    int length = mpi_length(count, width);
    real *tangents = TYPED(mpi_copy)(send == MPI_IN_PLACE ? d_receive : d_send, length);
    MPI_Scan(MPI_IN_PLACE, tangents, length, REAL, MPI_SUM, comm);
    TYPED(mpi_put)(d_receive, tangents, length);
}

static void TYPED(mpi_scan_reverse)(const real *send, real *d_send, real *d_receive, int count,
                                    MPI_Comm comm, int width) {
    int length = mpi_length(count, width);
    real *own = TYPED(mpi_take)(d_receive, length);
    real *higher = TYPED(mpi_sum_higher)(TYPED(mpi_copy)(own, length), length, comm);
    TYPED(mpi_add)(own, higher, length);
    TYPED(mpi_add)(send == MPI_IN_PLACE ? d_receive : d_send, own, length);
}

static void TYPED(mpi_exscan_tangent)(const real *send, const real *d_send, real *d_receive,
                                      int count, MPI_Comm comm, int width) {
    int length = mpi_length(count, width);
    real *own = TYPED(mpi_copy)(send == MPI_IN_PLACE ? d_receive : d_send, length);
    real *lower = TYPED(mpi_sum_lower)(own, length, comm);
    TYPED(mpi_put)(mpi_rank(comm) > 0 ? d_receive : NULL, lower, length);
}

static void TYPED(mpi_exscan_reverse)(const real *send, real *d_send, real *d_receive, int count,
                                      MPI_Comm comm, int width) {
    int length = mpi_length(count, width);
    real *own = TYPED(mpi_take)(mpi_rank(comm) > 0 ? d_receive : NULL, length);
    real *higher = TYPED(mpi_sum_higher)(own, length, comm);
    TYPED(mpi_add)(send == MPI_IN_PLACE ? d_receive : d_send, higher, length);
}

// ---- Equal shares ----

static void TYPED(mpi_gather_tangent)(const real *send, const real *d_send, int send_count,
                                      real *d_receive, int receive_count, int root, MPI_Comm comm,
                                      int width) {
    bool is_in_place = send == MPI_IN_PLACE;
    int length = mpi_length(is_in_place ? receive_count : send_count, width);
    size_t total = mpi_rank(comm) == root ? length * mpi_size(comm) : 0;
    real *all = TYPED(mpi_zeros)(total);
    real *own = TYPED(mpi_copy)(
        is_in_place ? TYPED(mpi_part)(d_receive, (ptrdiff_t)length * root) : d_send, length);
    MPI_Gather(own, length, REAL, all, length, REAL, root, comm);
    free(own);
    TYPED(mpi_put)(d_receive, all, total);
}

static void TYPED(mpi_gather_reverse)(const real *send, real *d_send, int send_count,
                                      real *d_receive, int receive_count, int root, MPI_Comm comm,
                                      int width) {
    bool is_in_place = send == MPI_IN_PLACE;
    int length = mpi_length(is_in_place ? receive_count : send_count, width);
    real *all = TYPED(mpi_take)(d_receive, mpi_rank(comm) == root ? length * mpi_size(comm) : 0);
    real *own = TYPED(mpi_zeros)(length);
    MPI_Scatter(all, length, REAL, own, length, REAL, root, comm);
    free(all);
    real *shadow = is_in_place ? TYPED(mpi_part)(d_receive, (ptrdiff_t)length * root) : d_send;
    TYPED(mpi_add)(shadow, own, length);
}

static void TYPED(mpi_scatter_tangent)(const real *d_send, int send_count, const real *receive,
                                       real *d_receive, int receive_count, int root, MPI_Comm comm,
                                       int width) {
    bool is_in_place = receive == MPI_IN_PLACE;
    int length = mpi_length(is_in_place ? send_count : receive_count, width);
    real *all = TYPED(mpi_copy)(d_send, mpi_rank(comm) == root ? length * mpi_size(comm) : 0);
    real *own = TYPED(mpi_zeros)(length);
    MPI_Scatter(all, length, REAL, own, length, REAL, root, comm);
    free(all);
    TYPED(mpi_put)(is_in_place ? NULL : d_receive, own, length);
}

static void TYPED(mpi_scatter_reverse)(real *d_send, int send_count, const real *receive,
                                       real *d_receive, int receive_count, int root, MPI_Comm comm,
                                       int width) {
    bool is_in_place = receive == MPI_IN_PLACE;
    int length = mpi_length(is_in_place ? send_count : receive_count, width);
    size_t total = mpi_rank(comm) == root ? length * mpi_size(comm) : 0;
    real *all = TYPED(mpi_zeros)(total);
    real *own = TYPED(mpi_take)(is_in_place ? NULL : d_receive, length);
    MPI_Gather(own, length, REAL, all, length, REAL, root, comm);
    free(own);
    TYPED(mpi_add)(d_send, all, total);
}

static void TYPED(mpi_allgather_tangent)(const real *send, const real *d_send, real *d_receive,
                                         int receive_count, MPI_Comm comm, int width) {
    int length = mpi_length(receive_count, width);
    size_t total = length * mpi_size(comm);
    ptrdiff_t start = (ptrdiff_t)length * mpi_rank(comm);
    real *all = TYPED(mpi_zeros)(total);
    real *own =
        TYPED(mpi_copy)(send == MPI_IN_PLACE ? TYPED(mpi_part)(d_receive, start) : d_send, length);
    MPI_Allgather(own, length, REAL, all, length, REAL, comm);
    free(own);
    TYPED(mpi_put)(d_receive, all, total);
}

static void TYPED(mpi_allgather_reverse)(const real *send, real *d_send, real *d_receive,
                                         int receive_count, MPI_Comm comm, int width) {
    int length = mpi_length(receive_count, width);
    ptrdiff_t start = (ptrdiff_t)length * mpi_rank(comm);
    real *all = TYPED(mpi_take)(d_receive, length * mpi_size(comm));
    real *own = TYPED(mpi_zeros)(length);
    MPI_Reduce_scatter_block(all, own, length, REAL, MPI_SUM, comm);
    free(all);
    TYPED(mpi_add)(send == MPI_IN_PLACE ? TYPED(mpi_part)(d_receive, start) : d_send, own, length);
}

static void TYPED(mpi_reduce_scatter_tangent)(const real *send, const real *d_send, real *d_receive,
                                              int count, MPI_Comm comm, int width) {
    int length = mpi_length(count, width);
    real *all = TYPED(mpi_copy)(send == MPI_IN_PLACE ? d_receive : d_send, length * mpi_size(comm));
    real *own = TYPED(mpi_zeros)(length);
    MPI_Reduce_scatter_block(all, own, length, REAL, MPI_SUM, comm);
    free(all);
    TYPED(mpi_put)(d_receive, own, length);
}

static void TYPED(mpi_reduce_scatter_reverse)(const real *send, real *d_send, real *d_receive,
                                              int count, MPI_Comm comm, int width) {
    int length = mpi_length(count, width);
    size_t total = length * mpi_size(comm);
    real *all = TYPED(mpi_zeros)(total);
    real *own = TYPED(mpi_take)(d_receive, length);
    MPI_Allgather(own, length, REAL, all, length, REAL, comm);
    free(own);
    TYPED(mpi_add)(send == MPI_IN_PLACE ? d_receive : d_send, all, total);
}

/// Exchanges the shares of a block with all ranks, and gives a new one in its place.
static real *TYPED(mpi_transpose)(real *block, int length, MPI_Comm comm) {
    real *transposed = TYPED(mpi_zeros)(length * mpi_size(comm));
    MPI_Alltoall(block, length, REAL, transposed, length, REAL, comm);
    free(block);
    return transposed;
}

static void TYPED(mpi_alltoall_tangent)(const real *send, const real *d_send, real *d_receive,
                                        int receive_count, MPI_Comm comm, int width) {
    int length = mpi_length(receive_count, width);
    size_t total = length * mpi_size(comm);
    real *tangents = TYPED(mpi_copy)(send == MPI_IN_PLACE ? d_receive : d_send, total);
    TYPED(mpi_put)(d_receive, TYPED(mpi_transpose)(tangents, length, comm), total);
}

static void TYPED(mpi_alltoall_reverse)(const real *send, real *d_send, real *d_receive,
                                        int receive_count, MPI_Comm comm, int width) {
    int length = mpi_length(receive_count, width);
    size_t total = length * mpi_size(comm);
    real *adjoints = TYPED(mpi_transpose)(TYPED(mpi_take)(d_receive, total), length, comm);
    TYPED(mpi_add)(send == MPI_IN_PLACE ? d_receive : d_send, adjoints, total);
}
