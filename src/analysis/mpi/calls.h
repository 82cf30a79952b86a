// calls.h: what the arguments of MPI's functions mean.
#ifndef ADC_ANALYSIS_MPI_CALLS_H
#define ADC_ANALYSIS_MPI_CALLS_H

#include "analysis/calls/model.h"

// ROLE(id, what a rule calls it, its ArgumentEffects). One argument may have several. Nothing may
// touch a buffer while its message is under way, so a receive counts as writing when it is posted.
#define MESSAGE_ROLES(ROLE)                                                                        \
    ROLE(SEND, "send", ARGUMENT_IS_READ | ARGUMENT_IS_DATA)                                        \
    ROLE(SEND_COUNT, "send_count", 0)                                                              \
    ROLE(SEND_TYPE, "send_type", 0)                                                                \
    ROLE(DESTINATION, "destination", 0)                                                            \
    ROLE(SEND_TAG, "send_tag", 0)                                                                  \
    ROLE(RECEIVE, "receive", ARGUMENT_IS_READ | ARGUMENT_IS_WRITTEN | ARGUMENT_IS_DATA)            \
    ROLE(RECEIVE_COUNT, "receive_count", 0)                                                        \
    ROLE(RECEIVE_TYPE, "receive_type", 0)                                                          \
    ROLE(SOURCE, "source", 0)                                                                      \
    ROLE(RECEIVE_TAG, "receive_tag", 0)                                                            \
    ROLE(COUNT, "count", 0)                                                                        \
    ROLE(COUNTS, "counts", 0)                                                                      \
    ROLE(DISPLACEMENTS, "displacements", 0)                                                        \
    ROLE(SEND_COUNTS, "send_counts", 0)                                                            \
    ROLE(SEND_DISPLACEMENTS, "send_displacements", 0)                                              \
    ROLE(OPERATION, "op", 0)                                                                       \
    ROLE(ROOT, "root", 0)                                                                          \
    ROLE(COMM, "comm", 0)                                                                          \
    ROLE(REQUEST, "request", 0)                                                                    \
    ROLE(STATUS, "status", 0)                                                                      \
    ROLE(FLAG, "flag", 0)                                                                          \
    ROLE(POSITION, "index", 0)

typedef enum {
#define ROLE(id, name, effects) ARGUMENT_##id,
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

// A row names its rules in runtime/mpi without their "mpi_". All pairs share their reverse rules.
const CallModel *mpi_model(const Function *function); // Null if it is none of MPI's.

bool is_mpi_call(const Op *op); // To a function that <mpi.h> declares, and the user has not ruled.
const CallModel *message_function(const Op *op); // Null unless it has a row that communicates.
// Of a call to such a function. Null if no argument has the role.
Value *message_argument(const Op *call, ArgumentRole role);
const char *role_name(ArgumentRole role);

bool is_mpi_constant(const Value *value, const char *name); // `value` may be null.

#endif
