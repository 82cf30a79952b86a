// requests.h: the rules for MPI that are the same in every precision: what is under way, and when
// it completes.
//
// adc reads the files of this folder against the user's <mpi.h>, and output carries the functions
// that it calls. The name of a parameter says what a rule is given; see `reverse/messages.c`. A
// rule that gives an int runs in place of the MPI call, and any other before it.
#include <limits.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define ADC_FAIL(message) (fprintf(stderr, "adc: %s\n", message), abort())

// One message to or from this rank.
struct mpi_transfer {
    struct mpi_transfer *next;  // In one of the mailbox's lists.
    struct mpi_transfer *later; // The receive that was posted after this one.
    struct mpi_transfer *held;  // An earlier receive, whose adjoint has to leave after this one's.
    void *values, *shadow;
    void *packet; // What is on the wire in place of the values, if they have tangents.
    MPI_Request request;
    MPI_Comm comm;
    MPI_Datatype type;
    int stride;             // How many numbers travel for each value; 0 if this rank sends them.
    int source, tag, count; // Of what has arrived.
    bool is_held;
};

// The adjoints of a message that this rank received, on their way back.
struct mpi_reply {
    struct mpi_reply *next;
    const struct mpi_transfer *waiting; // That message; null once they have been sent.
    void *adjoints;
    MPI_Request request;
};

// The messages of one call to a derivative.
struct mpi_mailbox {
    struct mpi_transfer *pending;
    struct mpi_transfer *finished; // By the last MPI call, the last first.
    struct mpi_transfer *latest;   // The last receive that was posted.
    struct mpi_reply *replies;     // Those that may not have left yet.
};

static int mpi_length(int count, int width) {
    if (count > INT_MAX / width)
        ADC_FAIL("the derivatives of a message are too many for MPI to count");
    return count * width;
}

static size_t mpi_size(MPI_Comm comm) {
    int size = 0, is_between_groups = 0;
    MPI_Comm_test_inter(comm, &is_between_groups);
    if (is_between_groups)
        ADC_FAIL("derivatives cannot pass through a collective on an intercommunicator");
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
        ADC_FAIL("a message with derivatives has a tag that is not below a third of MPI_TAG_UB");
    return *largest - 2 * tag - (type == MPI_FLOAT);
}

static bool *mpi_new_wins(int count) {
    bool *wins = malloc((size_t)count + 1);
    if (!wins)
        ADC_FAIL("out of memory");
    return wins;
}

// ---- Completing ----

/// Messages with one envelope match in the order of posting, so their adjoints must leave in the
/// reverse of that order, whichever was waited for first.
static void mpi_keep_order(struct mpi_transfer *transfer) {
    for (struct mpi_transfer *other = transfer->later; other; other = other->later) {
        if (other->count && other->source == transfer->source && other->tag == transfer->tag &&
            other->comm == transfer->comm && other->type == transfer->type) {
            transfer->held = other->held;
            transfer->is_held = true;
            other->held = transfer;
            return;
        }
    }
}

/// Notes what has arrived, and leaves the status as the original call would.
static void mpi_finish(struct mpi_mailbox *mailbox, struct mpi_transfer *transfer,
                       MPI_Status *status) {
    transfer->next = mailbox->finished;
    mailbox->finished = transfer;
    if (!transfer->stride)
        return;
    int length = 0;
    MPI_Get_count(status, transfer->type, &length);
    if (length == MPI_UNDEFINED || length % transfer->stride)
        ADC_FAIL("a message without derivatives met a receive that expects them");
    transfer->source = status->MPI_SOURCE;
    transfer->tag = status->MPI_TAG;
    transfer->count = length / transfer->stride;
    if (length != transfer->count)
        MPI_Status_set_elements(status, transfer->type, transfer->count);
    if (length)
        mpi_keep_order(transfer);
}

static void mpi_await(struct mpi_mailbox *mailbox, struct mpi_transfer *transfer,
                      const MPI_Request *request) {
    transfer->request = *request;
    transfer->next = mailbox->pending;
    mailbox->pending = transfer;
}

/// Finishes the transfer that had this request, if there is one.
static void mpi_complete(struct mpi_mailbox *mailbox, MPI_Request request, MPI_Status *status) {
    struct mpi_transfer **link = &mailbox->pending;
    while (*link && (*link)->request != request)
        link = &(*link)->next;
    struct mpi_transfer *transfer = *link;
    if (!transfer)
        return;
    *link = transfer->next;
    mpi_finish(mailbox, transfer, status);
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
    mpi_complete(mailbox, before, kept);
    return error;
}

static int mpi_noted_test(struct mpi_mailbox *mailbox, MPI_Request *request, int *flag,
                          MPI_Status *status) {
    MPI_Status own, *kept = status == MPI_STATUS_IGNORE ? &own : status;
    MPI_Request before = *request;
    int error = MPI_Test(request, flag, kept);
    if (*flag)
        mpi_complete(mailbox, before, kept);
    return error;
}

static int mpi_noted_waitall(struct mpi_mailbox *mailbox, int count, MPI_Request *request,
                             MPI_Status *status) {
    int error = MPI_SUCCESS;
    for (int i = 0; i < count; i++) {
        MPI_Status *kept = status == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : &status[i];
        if (mpi_noted_wait(mailbox, &request[i], kept) != MPI_SUCCESS)
            error = MPI_ERR_IN_STATUS;
    }
    return error;
}

static int mpi_noted_waitany(struct mpi_mailbox *mailbox, int count, MPI_Request *request,
                             int *index, MPI_Status *status) {
    MPI_Status own, *kept = status == MPI_STATUS_IGNORE ? &own : status;
    MPI_Request *before = malloc(((size_t)count + 1) * sizeof *before);
    if (!before)
        ADC_FAIL("out of memory");
    for (int i = 0; i < count; i++)
        before[i] = request[i];
    int error = MPI_Waitany(count, request, index, kept);
    if (*index != MPI_UNDEFINED)
        mpi_complete(mailbox, before[*index], kept);
    free(before);
    return error;
}

// ---- The ends of the sweeps ----

static void mpi_check_complete(const struct mpi_mailbox *mailbox) {
    if (mailbox->pending)
        ADC_FAIL("a message with derivatives is still under way when the function returns");
}

/// No adjoint may leave while a receive that takes any source and any tag could still get it.
static void mpi_fence(MPI_Comm comm) {
    if (comm != MPI_COMM_NULL)
        MPI_Barrier(comm);
}

/// Frees the adjoints that have left.
static void mpi_collect(struct mpi_mailbox *mailbox) {
    for (struct mpi_reply **link = &mailbox->replies; *link;) {
        struct mpi_reply *reply = *link;
        int has_left = 0;
        if (!reply->waiting)
            MPI_Test(&reply->request, &has_left, MPI_STATUS_IGNORE);
        if (has_left) {
            *link = reply->next;
            free(reply->adjoints);
            free(reply);
        } else {
            link = &reply->next;
        }
    }
}

/// Waits until all adjoints have left.
static void mpi_flush(struct mpi_mailbox *mailbox) {
    while (mailbox->replies) {
        struct mpi_reply *reply = mailbox->replies;
        MPI_Wait(&reply->request, MPI_STATUS_IGNORE);
        mailbox->replies = reply->next;
        free(reply->adjoints);
        free(reply);
    }
}
