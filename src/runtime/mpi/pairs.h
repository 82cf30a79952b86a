// pairs.h: the rules for messages from one rank to another.
//
// A tangent travels in one message with its value, so wildcards cannot part them. An adjoint leaves
// where its receive completed, without blocking, and is awaited where its send was posted. That
// reverses only what had to happen in order, so it cannot deadlock. An empty message has neither.

// ---- Tangents ----

/// Each value, followed by its tangents.
static real *TYPED(mpi_pack)(const real *values, const real *shadow, int count, int width) {
    real *packet = TYPED(mpi_zeros)(mpi_length(count, width + 1));
    for (int i = 0; i < count; i++) {
        packet[i * (width + 1)] = values[i];
        for (int lane = 0; shadow && lane < width; lane++)
            packet[i * (width + 1) + 1 + lane] = shadow[i * width + lane];
    }
    return packet;
}

static struct mpi_transfer *TYPED(mpi_expect)(real *values, real *shadow, int count, int width) {
    struct mpi_transfer *transfer = calloc(1, sizeof *transfer);
    if (!transfer)
        ADC_FAIL("out of memory for the derivatives of messages; send smaller ones");
    transfer->values = values;
    transfer->shadow = shadow;
    transfer->packet = TYPED(mpi_zeros)(mpi_length(count, width + 1));
    transfer->type = REAL;
    transfer->stride = width + 1;
    transfer->capacity = count;
    return transfer;
}

/// Hands over the values and tangents that have just arrived, and frees what has finished.
static void TYPED(mpi_unpack)(struct mpi_mailbox *mailbox, int width) {
    for (struct mpi_transfer **link = &mailbox->finished; *link;) {
        struct mpi_transfer *transfer = *link;
        if (transfer->type != REAL) {
            link = &transfer->next;
            continue;
        }
        real *values = transfer->values, *shadow = transfer->shadow, *packet = transfer->packet;
        for (int i = 0; i < transfer->count; i++) {
            values[i] = packet[i * (width + 1)];
            for (int lane = 0; shadow && lane < width; lane++)
                shadow[i * width + lane] = packet[i * (width + 1) + 1 + lane];
        }
        *link = transfer->next;
        free(packet);
        free(transfer);
    }
}

/// It never blocks: the program may count on MPI to buffer the message, which has now grown.
static int TYPED(mpi_send_tangent)(struct mpi_mailbox *mailbox, const real *send,
                                   const real *d_send, int send_count, int destination,
                                   int send_tag, MPI_Comm comm, int width) {
    int count = destination == MPI_PROC_NULL ? 0 : send_count;
    real *packet = TYPED(mpi_pack)(send, d_send, count, width);
    struct mpi_parcel *parcel = mpi_add_parcel(mailbox, packet, NULL);
    return MPI_Isend(packet, count * (width + 1), REAL, destination, send_tag, comm,
                     &parcel->request);
}

static int TYPED(mpi_ssend_tangent)(const real *send, const real *d_send, int send_count,
                                    int destination, int send_tag, MPI_Comm comm, int width) {
    int count = destination == MPI_PROC_NULL ? 0 : send_count;
    real *packet = TYPED(mpi_pack)(send, d_send, count, width);
    int error = MPI_Ssend(packet, count * (width + 1), REAL, destination, send_tag, comm);
    free(packet);
    return error;
}

/// The buffer is free at once, so the program gets a request that is complete.
static int TYPED(mpi_isend_tangent)(struct mpi_mailbox *mailbox, const real *send,
                                    const real *d_send, int send_count, int destination,
                                    int send_tag, MPI_Comm comm, MPI_Request *request, int width) {
    MPI_Isend(NULL, 0, MPI_INT, MPI_PROC_NULL, send_tag, comm, request);
    return TYPED(mpi_send_tangent)(mailbox, send, d_send, send_count, destination, send_tag, comm,
                                   width);
}

static int TYPED(mpi_recv_tangent)(struct mpi_mailbox *mailbox, real *receive, real *d_receive,
                                   int receive_count, int source, int receive_tag, MPI_Comm comm,
                                   MPI_Status *status, int width) {
    MPI_Status own, *kept = status == MPI_STATUS_IGNORE ? &own : status;
    struct mpi_transfer *transfer = TYPED(mpi_expect)(receive, d_receive, receive_count, width);
    real *packet = transfer->packet;
    int error =
        MPI_Recv(packet, receive_count * (width + 1), REAL, source, receive_tag, comm, kept);
    mpi_finish(mailbox, transfer, error, kept);
    return error;
}

static int TYPED(mpi_irecv_tangent)(struct mpi_mailbox *mailbox, real *receive, real *d_receive,
                                    int receive_count, int source, int receive_tag, MPI_Comm comm,
                                    MPI_Request *request, int width) {
    if (source == MPI_PROC_NULL) // Its request need not be unique.
        return MPI_Irecv(NULL, 0, MPI_INT, source, receive_tag, comm, request);
    struct mpi_transfer *transfer = TYPED(mpi_expect)(receive, d_receive, receive_count, width);
    real *packet = transfer->packet;
    int error =
        MPI_Irecv(packet, receive_count * (width + 1), REAL, source, receive_tag, comm, request);
    mpi_await(mailbox, transfer, request);
    return error;
}

static int TYPED(mpi_sendrecv_tangent)(struct mpi_mailbox *mailbox, const real *send,
                                       const real *d_send, int send_count, int destination,
                                       int send_tag, real *receive, real *d_receive,
                                       int receive_count, int source, int receive_tag,
                                       MPI_Comm comm, MPI_Status *status, int width) {
    int error = TYPED(mpi_send_tangent)(mailbox, send, d_send, send_count, destination, send_tag,
                                        comm, width);
    if (error != MPI_SUCCESS)
        return error;
    return TYPED(mpi_recv_tangent)(mailbox, receive, d_receive, receive_count, source, receive_tag,
                                   comm, status, width);
}

// ---- The forward sweep ----

/// Notes a receive that is being posted. The transfer starts as zeros.
static void TYPED(mpi_post)(struct mpi_mailbox *mailbox, struct mpi_transfer *transfer,
                            real *shadow, int count, MPI_Comm comm) {
    transfer->shadow = shadow;
    transfer->comm = comm;
    transfer->type = REAL;
    transfer->stride = 1;
    transfer->capacity = count;
    if (mailbox->latest)
        mailbox->latest->later = transfer;
    mailbox->latest = transfer;
}

static int TYPED(mpi_recv_forward)(struct mpi_mailbox *mailbox, struct mpi_transfer *transfer,
                                   real *receive, real *d_receive, int receive_count, int source,
                                   int receive_tag, MPI_Comm comm, MPI_Status *status) {
    MPI_Status own, *kept = status == MPI_STATUS_IGNORE ? &own : status;
    TYPED(mpi_post)(mailbox, transfer, d_receive, receive_count, comm);
    int error = MPI_Recv(receive, receive_count, REAL, source, receive_tag, comm, kept);
    mpi_finish(mailbox, transfer, error, kept);
    return error;
}

static int TYPED(mpi_irecv_forward)(struct mpi_mailbox *mailbox, struct mpi_transfer *transfer,
                                    real *receive, real *d_receive, int receive_count, int source,
                                    int receive_tag, MPI_Comm comm, MPI_Request *request) {
    int error = MPI_Irecv(receive, receive_count, REAL, source, receive_tag, comm, request);
    if (source != MPI_PROC_NULL) {
        TYPED(mpi_post)(mailbox, transfer, d_receive, receive_count, comm);
        mpi_await(mailbox, transfer, request);
    }
    return error;
}

static int TYPED(mpi_sendrecv_forward)(struct mpi_mailbox *mailbox, struct mpi_transfer *transfer,
                                       const real *send, int send_count, int destination,
                                       int send_tag, real *receive, real *d_receive,
                                       int receive_count, int source, int receive_tag,
                                       MPI_Comm comm, MPI_Status *status) {
    MPI_Status own, *kept = status == MPI_STATUS_IGNORE ? &own : status;
    TYPED(mpi_post)(mailbox, transfer, d_receive, receive_count, comm);
    int error = MPI_Sendrecv(send, send_count, REAL, destination, send_tag, receive, receive_count,
                             REAL, source, receive_tag, comm, kept);
    mpi_finish(mailbox, transfer, error, kept);
    return error;
}

static int TYPED(mpi_replace_forward)(struct mpi_mailbox *mailbox, struct mpi_transfer *transfer,
                                      real *receive, real *d_receive, int receive_count,
                                      int destination, int send_tag, int source, int receive_tag,
                                      MPI_Comm comm, MPI_Status *status) {
    MPI_Status own, *kept = status == MPI_STATUS_IGNORE ? &own : status;
    TYPED(mpi_post)(mailbox, transfer, d_receive, receive_count, comm);
    int error = MPI_Sendrecv_replace(receive, receive_count, REAL, destination, send_tag, source,
                                     receive_tag, comm, kept);
    mpi_finish(mailbox, transfer, error, kept);
    return error;
}

// ---- The reverse sweep ----

static void TYPED(mpi_reply)(struct mpi_mailbox *mailbox, const struct mpi_transfer *transfer,
                             int width) {
    struct mpi_parcel *parcel = mailbox->parcels;
    while (parcel->waiting != transfer)
        parcel = parcel->next;
    real *adjoints = parcel->block;
    MPI_Isend(adjoints, transfer->count * width, REAL, transfer->source, transfer->tag,
              transfer->comm, &parcel->request);
    parcel->waiting = NULL;
}

/// Sends back the adjoints of the messages that one call received.
static void TYPED(mpi_recv_reverse)(struct mpi_mailbox *mailbox, struct mpi_transfer *finished,
                                    int width) {
    for (; finished; finished = finished->next) {
        if (finished->type != REAL || !finished->tag)
            continue;
        real *adjoints = TYPED(mpi_take)(finished->shadow, mpi_length(finished->count, width));
        mpi_add_parcel(mailbox, adjoints, finished);
        for (const struct mpi_transfer *due = finished; due && !finished->is_held; due = due->held)
            TYPED(mpi_reply)(mailbox, due, width);
    }
}

/// Adds the adjoints that come back for a message that was sent: fewer if it was truncated.
static void TYPED(mpi_send_reverse)(real *d_send, int send_count, int destination, int send_tag,
                                    MPI_Comm comm, int width) {
    if (destination == MPI_PROC_NULL || !send_count)
        return;
    int length = mpi_length(send_count, width);
    real *adjoints = TYPED(mpi_zeros)(length);
    MPI_Recv(adjoints, length, REAL, destination, mpi_adjoint_tag(send_tag, REAL), comm,
             MPI_STATUS_IGNORE);
    TYPED(mpi_add)(d_send, adjoints, length);
}
