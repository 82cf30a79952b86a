// requests.h: the rules for MPI that are the same in every precision: what is under way, and when
// it completes.
//
// adc reads the files of this folder against the user's <mpi.h>, and output carries the functions
// that it calls. The name of a parameter says what a rule is given; see transform/mpi.
// A rule that gives an int runs in place of the MPI call, and any other before it.
#include <limits.h>
#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#define ADC_FAIL(message) (fprintf(stderr, "adc: %s\n", message), abort())

// One message to this rank.
struct mpi_transfer {
    struct mpi_transfer *next;  // In one of the mailbox's lists.
    struct mpi_transfer *later; // The receive that was posted after this one.
    struct mpi_transfer *held;  // An earlier receive, whose adjoint has to leave after this one's.
    void *values, *shadow;
    void *packet; // What is on the wire in place of the values, if they have tangents.
    MPI_Request request;
    MPI_Comm comm;
    MPI_Datatype type;
    int stride;        // How many numbers travel for each value.
    int capacity;      // How many values its buffer holds.
    int source, count; // Of what has arrived.
    int tag;           // Of its adjoints, which tells the precisions apart; 0 if none are due.
    bool is_held;
};

// A block of derivatives that leaves without holding up its sender.
struct mpi_parcel {
    struct mpi_parcel *next;
    const struct mpi_transfer *waiting; // What it has the adjoints of, until it is sent.
    void *block;
    MPI_Request request;
};

// A communicator that the program has freed, and that the reverse sweep may still need.
struct mpi_leftover {
    struct mpi_leftover *next;
    MPI_Comm comm;
};

// The messages of one call to a derivative.
struct mpi_mailbox {
    struct mpi_transfer *pending;
    struct mpi_transfer *finished; // By the last MPI call, the last first.
    struct mpi_transfer *latest;   // The last receive that was posted.
    struct mpi_parcel *parcels;    // Those that may not have left yet.
    struct mpi_leftover *leftovers;
};

static void *mpi_allocate(size_t count, size_t size) {
    void *block = calloc(count ? count : 1, size);
    if (!block)
        ADC_FAIL("out of memory for the derivatives of messages; send smaller ones");
    return block;
}

static int mpi_length(int count, int width) {
    if (count > INT_MAX / width)
        ADC_FAIL("the derivatives of a message are too many for MPI to count; split it");
    return count * width;
}

static size_t mpi_size(MPI_Comm comm) {
    int size = 0, is_between_groups = 0;
    MPI_Comm_test_inter(comm, &is_between_groups);
    if (is_between_groups)
        ADC_FAIL("derivatives cannot pass through a collective on an intercommunicator; "
                 "merge its groups with MPI_Intercomm_merge");
    MPI_Comm_size(comm, &size);
    return (size_t)size;
}

static int mpi_rank(MPI_Comm comm) {
    int rank = 0;
    if (mpi_size(comm) > 1)
        MPI_Comm_rank(comm, &rank);
    return rank;
}

/// Adjoints take their tags from the top of the range, to keep clear of the program's messages.
static int mpi_adjoint_tag(int tag, MPI_Datatype type) {
    int *largest = NULL, is_set = 0;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &largest, &is_set);
    if (tag >= *largest / 3)
        ADC_FAIL("a message with derivatives has a tag that is not below a third of MPI_TAG_UB; "
                 "use a smaller one");
    return *largest - 2 * tag - (type == MPI_FLOAT);
}

// ---- Shares of unequal sizes ----

// Where one rank's derivatives lie in the shadow, and in a block that has all ranks' side by side.
struct mpi_share {
    ptrdiff_t offset;
    int start, length;
};

/// The shares start as zeros, and stay so where the counts have no meaning. The last has the total.
static void mpi_find_shares(struct mpi_share *shares, const int *counts, const int *displacements,
                            int root, MPI_Comm comm, int width) {
    size_t size = root < 0 || mpi_rank(comm) == root ? mpi_size(comm) : 0;
    for (size_t rank = 0; rank < size; rank++) {
        shares[rank].offset = (ptrdiff_t)displacements[rank] * width;
        shares[rank].length = mpi_length(counts[rank], width);
        if (shares[rank].length > INT_MAX - shares[rank].start)
            ADC_FAIL("the derivatives of a message are too many for MPI to count; split it");
        shares[rank + 1].start = shares[rank].start + shares[rank].length;
    }
}

/// The shares that arrive, and then those that leave.
static void mpi_find_both_shares(struct mpi_share *shares, const void *send, const int *send_counts,
                                 const int *send_displacements, const int *counts,
                                 const int *displacements, MPI_Comm comm, int width) {
    bool is_in_place = send == MPI_IN_PLACE;
    mpi_find_shares(shares, counts, displacements, -1, comm, width);
    mpi_find_shares(shares + mpi_size(comm) + 1, is_in_place ? counts : send_counts,
                    is_in_place ? displacements : send_displacements, -1, comm, width);
}

/// The lengths and then the starts, as MPI takes them.
static int *mpi_list_shares(const struct mpi_share *shares, size_t size) {
    int *list = mpi_allocate(2 * size, sizeof *list);
    for (size_t rank = 0; rank < size; rank++) {
        list[rank] = shares[rank].length;
        list[size + rank] = shares[rank].start;
    }
    return list;
}

// ---- Completing ----

/// Messages with one envelope match in the order of posting, so their adjoints must leave in the
/// reverse of that order, whichever was waited for first.
static void mpi_keep_order(struct mpi_transfer *transfer) {
    for (struct mpi_transfer *other = transfer->later; other; other = other->later) {
        if (other->source == transfer->source && other->tag == transfer->tag &&
            other->comm == transfer->comm) {
            transfer->held = other->held;
            transfer->is_held = true;
            other->held = transfer;
            return;
        }
    }
}

/// Only after that error does a status tell who sent the message.
static bool mpi_is_truncated(int error, const MPI_Status *status) {
    int kind = MPI_SUCCESS;
    if (error != MPI_SUCCESS)
        MPI_Error_class(error, &kind);
    if (kind == MPI_ERR_IN_STATUS)
        return mpi_is_truncated(status->MPI_ERROR, status);
    if (kind != MPI_SUCCESS && kind != MPI_ERR_TRUNCATE)
        ADC_FAIL("a receive with derivatives has failed; MPI_ERRORS_ARE_FATAL shows why");
    return kind == MPI_ERR_TRUNCATE;
}

/// Notes what has arrived, and leaves the status as the original call would.
static void mpi_finish(struct mpi_mailbox *mailbox, struct mpi_transfer *transfer, int error,
                       MPI_Status *status) {
    transfer->next = mailbox->finished;
    mailbox->finished = transfer;
    bool is_truncated = mpi_is_truncated(error, status);
    int length = 0;
    MPI_Get_count(status, transfer->type, &length);
    if (length == MPI_UNDEFINED || length % transfer->stride)
        ADC_FAIL("a message without derivatives met a receive that expects them; "
                 "run the same derivative on every rank");
    int count = length / transfer->stride;
    transfer->source = status->MPI_SOURCE;
    transfer->count = count < transfer->capacity ? count : transfer->capacity;
    if (transfer->stride > 1) {
        MPI_Status_set_elements(status, transfer->type, count);
    } else if (count || is_truncated) {
        transfer->tag = mpi_adjoint_tag(status->MPI_TAG, transfer->type);
        mpi_keep_order(transfer);
    }
}

static void mpi_await(struct mpi_mailbox *mailbox, struct mpi_transfer *transfer,
                      const MPI_Request *request) {
    transfer->request = *request;
    transfer->next = mailbox->pending;
    mailbox->pending = transfer;
}

/// Finishes the transfer that had this request, if there is one.
static void mpi_complete(struct mpi_mailbox *mailbox, MPI_Request request, int error,
                         MPI_Status *status) {
    struct mpi_transfer **link = &mailbox->pending;
    while (*link && (*link)->request != request)
        link = &(*link)->next;
    struct mpi_transfer *transfer = *link;
    if (!transfer)
        return;
    *link = transfer->next;
    mpi_finish(mailbox, transfer, error, status);
}

static struct mpi_transfer *mpi_take_finished(struct mpi_mailbox *mailbox) {
    struct mpi_transfer *finished = mailbox->finished;
    mailbox->finished = NULL;
    return finished;
}

static int mpi_noted_wait(struct mpi_mailbox *mailbox, MPI_Request *request, MPI_Status *status) {
    MPI_Status own, *kept = status == MPI_STATUS_IGNORE ? &own : status;
    MPI_Request before = *request;
    int error = MPI_Wait(request, kept);
    mpi_complete(mailbox, before, error, kept);
    return error;
}

static int mpi_noted_test(struct mpi_mailbox *mailbox, MPI_Request *request, int *flag,
                          MPI_Status *status) {
    MPI_Status own, *kept = status == MPI_STATUS_IGNORE ? &own : status;
    MPI_Request before = *request;
    int error = MPI_Test(request, flag, kept);
    if (*flag)
        mpi_complete(mailbox, before, error, kept);
    return error;
}

static int mpi_noted_waitall(struct mpi_mailbox *mailbox, int count, MPI_Request *request,
                             MPI_Status *status) {
    int error = MPI_SUCCESS;
    for (int i = 0; i < count; i++) {
        MPI_Status *kept = status == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : &status[i];
        int own = mpi_noted_wait(mailbox, &request[i], kept);
        if (status != MPI_STATUSES_IGNORE)
            status[i].MPI_ERROR = own;
        if (own != MPI_SUCCESS)
            error = MPI_ERR_IN_STATUS;
    }
    return error;
}

/// The requests as they are before a call ends some of them.
static MPI_Request *mpi_copy_requests(const MPI_Request *request, int count) {
    MPI_Request *copy = mpi_allocate(count, sizeof *copy);
    for (int i = 0; i < count; i++)
        copy[i] = request[i];
    return copy;
}

/// Finishes those that a call has ended, which are the first if `index` is null. Frees `before`.
static void mpi_complete_some(struct mpi_mailbox *mailbox, MPI_Request *before, int ended,
                              const int *index, int error, MPI_Status *status) {
    for (int i = 0; ended != MPI_UNDEFINED && i < ended; i++)
        mpi_complete(mailbox, before[index ? index[i] : i], error, &status[i]);
    free(before);
}

static int mpi_noted_waitany(struct mpi_mailbox *mailbox, int count, MPI_Request *request,
                             int *index, MPI_Status *status) {
    MPI_Status own, *kept = status == MPI_STATUS_IGNORE ? &own : status;
    MPI_Request *before = mpi_copy_requests(request, count);
    int error = MPI_Waitany(count, request, index, kept);
    mpi_complete_some(mailbox, before, *index != MPI_UNDEFINED, index, error, kept);
    return error;
}

static int mpi_noted_testany(struct mpi_mailbox *mailbox, int count, MPI_Request *request,
                             int *index, int *flag, MPI_Status *status) {
    MPI_Status own, *kept = status == MPI_STATUS_IGNORE ? &own : status;
    MPI_Request *before = mpi_copy_requests(request, count);
    int error = MPI_Testany(count, request, index, flag, kept);
    mpi_complete_some(mailbox, before, *index != MPI_UNDEFINED, index, error, kept);
    return error;
}

static int mpi_noted_testall(struct mpi_mailbox *mailbox, int count, MPI_Request *request,
                             int *flag, MPI_Status *status) {
    MPI_Status *own = mpi_allocate(count, sizeof *own);
    MPI_Status *kept = status == MPI_STATUSES_IGNORE ? own : status;
    MPI_Request *before = mpi_copy_requests(request, count);
    int error = MPI_Testall(count, request, flag, kept);
    mpi_complete_some(mailbox, before, *flag ? count : 0, NULL, error, kept);
    free(own);
    return error;
}

static int mpi_noted_some(struct mpi_mailbox *mailbox, bool waits, int count, MPI_Request *request,
                          int *ended, int *index, MPI_Status *status) {
    MPI_Status *own = mpi_allocate(count, sizeof *own);
    MPI_Status *kept = status == MPI_STATUSES_IGNORE ? own : status;
    MPI_Request *before = mpi_copy_requests(request, count);
    int error = waits ? MPI_Waitsome(count, request, ended, index, kept)
                      : MPI_Testsome(count, request, ended, index, kept);
    mpi_complete_some(mailbox, before, *ended, index, error, kept);
    free(own);
    return error;
}

static int mpi_noted_waitsome(struct mpi_mailbox *mailbox, int count, MPI_Request *request,
                              int *flag, int *index, MPI_Status *status) {
    return mpi_noted_some(mailbox, true, count, request, flag, index, status);
}

static int mpi_noted_testsome(struct mpi_mailbox *mailbox, int count, MPI_Request *request,
                              int *flag, int *index, MPI_Status *status) {
    return mpi_noted_some(mailbox, false, count, request, flag, index, status);
}

// ---- The ends of the sweeps ----

static void mpi_check_complete(const struct mpi_mailbox *mailbox) {
    if (mailbox->pending)
        ADC_FAIL("a message with derivatives is still under way when the function returns; "
                 "wait for it before that");
}

/// For a receive that has no fence after it.
static void mpi_check_wildcards(int source, int receive_tag) {
    if (source == MPI_ANY_SOURCE && receive_tag == MPI_ANY_TAG)
        ADC_FAIL("a receive of any source and any tag could catch an adjoint; name MPI_ANY_SOURCE "
                 "and MPI_ANY_TAG in the function that is differentiated");
}

/// No adjoint may leave while a receive that takes any source and any tag could still get it.
static void mpi_fence(MPI_Comm comm) {
    if (comm != MPI_COMM_NULL)
        MPI_Barrier(comm);
}

/// Frees the parcels that have left.
static void mpi_collect(struct mpi_mailbox *mailbox) {
    for (struct mpi_parcel **link = &mailbox->parcels; *link;) {
        struct mpi_parcel *parcel = *link;
        int has_left = 0;
        if (!parcel->waiting)
            MPI_Test(&parcel->request, &has_left, MPI_STATUS_IGNORE);
        if (has_left) {
            *link = parcel->next;
            free(parcel->block);
            free(parcel);
        } else {
            link = &parcel->next;
        }
    }
}

static struct mpi_parcel *mpi_add_parcel(struct mpi_mailbox *mailbox, void *block,
                                         const struct mpi_transfer *waiting) {
    mpi_collect(mailbox);
    struct mpi_parcel *parcel = malloc(sizeof *parcel);
    if (!parcel)
        ADC_FAIL("out of memory for the derivatives of messages; send smaller ones");
    parcel->next = mailbox->parcels;
    parcel->waiting = waiting;
    parcel->block = block;
    mailbox->parcels = parcel;
    return parcel;
}

static int mpi_free_later(struct mpi_mailbox *mailbox, MPI_Comm *comm) {
    struct mpi_leftover *leftover = malloc(sizeof *leftover);
    if (!leftover)
        ADC_FAIL("out of memory for the derivatives of messages; send smaller ones");
    leftover->next = mailbox->leftovers;
    leftover->comm = *comm;
    mailbox->leftovers = leftover;
    *comm = MPI_COMM_NULL;
    return MPI_SUCCESS;
}

/// Waits until all parcels have left, and frees what is left over.
static void mpi_flush(struct mpi_mailbox *mailbox) {
    while (mailbox->parcels) {
        struct mpi_parcel *parcel = mailbox->parcels;
        MPI_Wait(&parcel->request, MPI_STATUS_IGNORE);
        mailbox->parcels = parcel->next;
        free(parcel->block);
        free(parcel);
    }
    while (mailbox->leftovers) {
        struct mpi_leftover *leftover = mailbox->leftovers;
        mailbox->leftovers = leftover->next;
        MPI_Comm_free(&leftover->comm);
        free(leftover);
    }
}
