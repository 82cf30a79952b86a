// calls.h: what the arguments of MPI's functions mean.
#ifndef ADC_ANALYSIS_MPI_CALLS_H
#define ADC_ANALYSIS_MPI_CALLS_H

#include "ir/ir.h"

// ROLE(id, what a rule calls it). One argument may have several.
#define MESSAGE_ROLES(ROLE)                                                                        \
    ROLE(SEND, "send")                                                                             \
    ROLE(SEND_COUNT, "send_count")                                                                 \
    ROLE(SEND_TYPE, "send_type")                                                                   \
    ROLE(DESTINATION, "destination")                                                               \
    ROLE(SEND_TAG, "send_tag")                                                                     \
    ROLE(RECEIVE, "receive")                                                                       \
    ROLE(RECEIVE_COUNT, "receive_count")                                                           \
    ROLE(RECEIVE_TYPE, "receive_type")                                                             \
    ROLE(SOURCE, "source")                                                                         \
    ROLE(RECEIVE_TAG, "receive_tag")                                                               \
    ROLE(COUNT, "count")                                                                           \
    ROLE(COUNTS, "counts")                                                                         \
    ROLE(DISPLACEMENTS, "displacements")                                                           \
    ROLE(SEND_COUNTS, "send_counts")                                                               \
    ROLE(SEND_DISPLACEMENTS, "send_displacements")                                                 \
    ROLE(OPERATION, "op")                                                                          \
    ROLE(ROOT, "root")                                                                             \
    ROLE(COMM, "comm")                                                                             \
    ROLE(REQUEST, "request")                                                                       \
    ROLE(STATUS, "status")                                                                         \
    ROLE(FLAG, "flag")                                                                             \
    ROLE(POSITION, "index")

typedef enum {
#define ROLE(id, name) ARGUMENT_##id,
    MESSAGE_ROLES(ROLE)
#undef ROLE
        ARGUMENT_ROLE_COUNT
} ArgumentRole;

typedef enum {
    MESSAGE_PAIR,       // It sends to one rank, receives from one, or both.
    MESSAGE_COLLECTIVE, // It meets calls to the same function.
    MESSAGE_COMPLETION, // It ends requests.
    MESSAGE_PROBE,
    MESSAGE_RELEASE, // It frees a communicator.
} MessageKind;

enum { MOST_MPI_ARGUMENTS = 12 };

typedef struct {
    const char *name;
    MessageKind kind;
    // The rules for it in `runtime/mpi`, less "mpi_", or null. The adjoints of a pair are
    // the same for all.
    const char *tangent, *forward, *reverse;
    unsigned roles[MOST_MPI_ARGUMENTS]; // For each argument, a bit for each ArgumentRole.
} MessageFunction;

bool is_mpi_call(const Op *op); // To a function that <mpi.h> declares, and the user has not ruled.
const MessageFunction *message_function(const Op *op); // Null if it is no call to one.
// Of a call to a MessageFunction. Null if no argument has the role.
Value *message_argument(const Op *call, ArgumentRole role);
const char *role_name(ArgumentRole role);

bool is_mpi_constant(const Value *value, const char *name); // `value` may be null.

#endif
