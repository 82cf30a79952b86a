// shares.h: the rules for the collectives whose shares have a count and a place for each rank.

/// All the shares of a shadow in one block. Adjoints leave zeros behind.
static real *TYPED(mpi_join)(real *shadow, const struct mpi_share *shares, size_t size,
                             bool are_taken) {
    real *all = TYPED(mpi_zeros)(shares[size].start);
    for (size_t rank = 0; shadow && rank < size; rank++) {
        for (int i = 0; i < shares[rank].length; i++) {
            all[shares[rank].start + i] = shadow[shares[rank].offset + i];
            if (are_taken)
                shadow[shares[rank].offset + i] = 0;
        }
    }
    return all;
}

/// Stores or adds each share of a block at its place in a shadow, and frees the block.
static void TYPED(mpi_deal)(real *shadow, real *all, const struct mpi_share *shares, size_t size,
                            bool are_added) {
    for (size_t rank = 0; shadow && rank < size; rank++) {
        for (int i = 0; i < shares[rank].length; i++) {
            real *cell = &shadow[shares[rank].offset + i];
            *cell = are_added ? *cell + all[shares[rank].start + i] : all[shares[rank].start + i];
        }
    }
    free(all);
}

/// Gives the root's block of all shares, and frees this rank's.
static real *TYPED(mpi_gather_shares)(real *own, int length, const struct mpi_share *shares,
                                      int root, MPI_Comm comm) {
    size_t size = mpi_size(comm);
    int *list = mpi_list_shares(shares, size);
    real *all = TYPED(mpi_zeros)(shares[size].start);
    MPI_Gatherv(own, length, REAL, all, list, list + size, REAL, root, comm);
    free(list);
    free(own);
    return all;
}

/// Gives this rank's share of the root's block, and frees that.
static real *TYPED(mpi_scatter_shares)(real *all, int length, const struct mpi_share *shares,
                                       int root, MPI_Comm comm) {
    size_t size = mpi_size(comm);
    int *list = mpi_list_shares(shares, size);
    real *own = TYPED(mpi_zeros)(length);
    MPI_Scatterv(all, list, list + size, REAL, own, length, REAL, root, comm);
    free(list);
    free(all);
    return own;
}

static void TYPED(mpi_gatherv_tangent)(const real *send, real *d_send, int send_count,
                                       real *d_receive, const struct mpi_share *shares, int root,
                                       MPI_Comm comm, int width) {
    bool is_in_place = send == MPI_IN_PLACE;
    int length = is_in_place ? shares[root].length : mpi_length(send_count, width);
    real *shadow = is_in_place ? TYPED(mpi_part)(d_receive, shares[root].offset) : d_send;
    real *all =
        TYPED(mpi_gather_shares)(TYPED(mpi_copy)(shadow, length), length, shares, root, comm);
    TYPED(mpi_deal)(d_receive, all, shares, mpi_size(comm), false);
}

static void TYPED(mpi_gatherv_reverse)(const real *send, real *d_send, int send_count,
                                       real *d_receive, const struct mpi_share *shares, int root,
                                       MPI_Comm comm, int width) {
    bool is_in_place = send == MPI_IN_PLACE;
    int length = is_in_place ? shares[root].length : mpi_length(send_count, width);
    real *shadow = is_in_place ? TYPED(mpi_part)(d_receive, shares[root].offset) : d_send;
    real *all = TYPED(mpi_join)(d_receive, shares, mpi_size(comm), true);
    TYPED(mpi_add)(shadow, TYPED(mpi_scatter_shares)(all, length, shares, root, comm), length);
}

static void TYPED(mpi_scatterv_tangent)(real *d_send, const struct mpi_share *shares,
                                        const real *receive, real *d_receive, int receive_count,
                                        int root, MPI_Comm comm, int width) {
    bool is_in_place = receive == MPI_IN_PLACE;
    int length = is_in_place ? shares[root].length : mpi_length(receive_count, width);
    real *all = TYPED(mpi_join)(d_send, shares, mpi_size(comm), false);
    real *own = TYPED(mpi_scatter_shares)(all, length, shares, root, comm);
    TYPED(mpi_put)(is_in_place ? NULL : d_receive, own, length);
}

static void TYPED(mpi_scatterv_reverse)(real *d_send, const struct mpi_share *shares,
                                        const real *receive, real *d_receive, int receive_count,
                                        int root, MPI_Comm comm, int width) {
    bool is_in_place = receive == MPI_IN_PLACE;
    int length = is_in_place ? shares[root].length : mpi_length(receive_count, width);
    real *own = TYPED(mpi_take)(is_in_place ? NULL : d_receive, length);
    real *all = TYPED(mpi_gather_shares)(own, length, shares, root, comm);
    TYPED(mpi_deal)(d_send, all, shares, mpi_size(comm), true);
}

static void TYPED(mpi_allgatherv_tangent)(const real *send, real *d_send, real *d_receive,
                                          const struct mpi_share *shares, MPI_Comm comm) {
    size_t size = mpi_size(comm);
    const struct mpi_share *share = &shares[mpi_rank(comm)];
    real *shadow = send == MPI_IN_PLACE ? TYPED(mpi_part)(d_receive, share->offset) : d_send;
    real *own = TYPED(mpi_copy)(shadow, share->length);
    real *all = TYPED(mpi_gather_shares)(own, share->length, shares, 0, comm);
    MPI_Bcast(all, shares[size].start, REAL, 0, comm);
    TYPED(mpi_deal)(d_receive, all, shares, size, false);
}

static void TYPED(mpi_allgatherv_reverse)(const real *send, real *d_send, real *d_receive,
                                          const struct mpi_share *shares, MPI_Comm comm) {
    size_t size = mpi_size(comm);
    const struct mpi_share *share = &shares[mpi_rank(comm)];
    real *shadow = send == MPI_IN_PLACE ? TYPED(mpi_part)(d_receive, share->offset) : d_send;
    real *all = TYPED(mpi_join)(d_receive, shares, size, true);
    MPI_Allreduce(MPI_IN_PLACE, all, shares[size].start, REAL, MPI_SUM, comm);
    TYPED(mpi_add)(shadow, TYPED(mpi_copy)(all + share->start, share->length), share->length);
    free(all);
}

/// Sends each rank its share of a block, which is freed, and gives the block of those that arrive.
static real *TYPED(mpi_trade_shares)(real *block, const struct mpi_share *leaving,
                                     const struct mpi_share *arriving, MPI_Comm comm) {
    size_t size = mpi_size(comm);
    int *sent = mpi_list_shares(leaving, size), *received = mpi_list_shares(arriving, size);
    real *all = TYPED(mpi_zeros)(arriving[size].start);
    MPI_Alltoallv(block, sent, sent + size, REAL, all, received, received + size, REAL, comm);
    free(sent);
    free(received);
    free(block);
    return all;
}

static void TYPED(mpi_alltoallv_tangent)(const real *send, real *d_send, real *d_receive,
                                         const struct mpi_share *shares, MPI_Comm comm) {
    size_t size = mpi_size(comm);
    const struct mpi_share *sent = shares + size + 1;
    real *own = TYPED(mpi_join)(send == MPI_IN_PLACE ? d_receive : d_send, sent, size, false);
    real *all = TYPED(mpi_trade_shares)(own, sent, shares, comm);
    TYPED(mpi_deal)(d_receive, all, shares, size, false);
}

static void TYPED(mpi_alltoallv_reverse)(const real *send, real *d_send, real *d_receive,
                                         const struct mpi_share *shares, MPI_Comm comm) {
    size_t size = mpi_size(comm);
    const struct mpi_share *sent = shares + size + 1;
    real *all = TYPED(mpi_join)(d_receive, shares, size, true);
    real *own = TYPED(mpi_trade_shares)(all, shares, sent, comm);
    TYPED(mpi_deal)(send == MPI_IN_PLACE ? d_receive : d_send, own, sent, size, true);
}
