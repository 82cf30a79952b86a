// calls.c: the table of the MPI functions that move messages.
#include "analysis/mpi/calls.h"

#include <string.h>

enum {
#define ROLE(id, name) id = 1U << ARGUMENT_##id,
    MESSAGE_ROLES(ROLE)
#undef ROLE
        BOTH = SEND | RECEIVE,
    BOTH_COUNTS = SEND_COUNT | RECEIVE_COUNT | COUNT,
    BOTH_TYPES = SEND_TYPE | RECEIVE_TYPE,
};

#define SENT SEND, SEND_COUNT, SEND_TYPE
#define RECEIVED RECEIVE, RECEIVE_COUNT, RECEIVE_TYPE
#define REDUCED SEND, RECEIVE, BOTH_COUNTS, BOTH_TYPES, OPERATION
#define SHARES COUNTS, DISPLACEMENTS
#define TO DESTINATION, SEND_TAG
#define FROM SOURCE, RECEIVE_TAG

// clang-format off
#define PAIR(name, tangent, forward, ...) {name, MESSAGE_PAIR, tangent, forward, NULL, {__VA_ARGS__}}
#define COLLECTIVE(name, stem, ...) \
    {name, MESSAGE_COLLECTIVE, stem "_tangent", NULL, stem "_reverse", {__VA_ARGS__}}
#define COMPLETION(name, rule, ...) {name, MESSAGE_COMPLETION, rule, rule, NULL, {__VA_ARGS__}}
#define PROBE(name, ...) {name, MESSAGE_PROBE, NULL, NULL, NULL, {__VA_ARGS__}}
// clang-format on

// Those with no rules are here for what they meet or end.
static const MessageFunction functions[] = {
    PAIR("MPI_Send", "send_tangent", NULL, SENT, TO, COMM),
    PAIR("MPI_Ssend", "ssend_tangent", NULL, SENT, TO, COMM),
    PAIR("MPI_Isend", "isend_tangent", NULL, SENT, TO, COMM, REQUEST),
    PAIR("MPI_Recv", "recv_tangent", "recv_forward", RECEIVED, FROM, COMM, STATUS),
    PAIR("MPI_Irecv", "irecv_tangent", "irecv_forward", RECEIVED, FROM, COMM, REQUEST),
    PAIR("MPI_Sendrecv", "sendrecv_tangent", "sendrecv_forward", SENT, TO, RECEIVED, FROM, COMM,
         STATUS),
    PAIR("MPI_Sendrecv_replace", "sendrecv_tangent", "replace_forward", BOTH, BOTH_COUNTS,
         BOTH_TYPES, TO, FROM, COMM, STATUS),
    PAIR("MPI_Bsend", "send_tangent", NULL, SENT, TO, COMM),
    PAIR("MPI_Rsend", "send_tangent", NULL, SENT, TO, COMM),
    PAIR("MPI_Ibsend", "isend_tangent", NULL, SENT, TO, COMM, REQUEST),
    PAIR("MPI_Irsend", "isend_tangent", NULL, SENT, TO, COMM, REQUEST),
    PAIR("MPI_Issend", NULL, NULL, SENT, TO, COMM, REQUEST),

    COLLECTIVE("MPI_Bcast", "bcast", BOTH, BOTH_COUNTS, BOTH_TYPES, ROOT, COMM),
    COLLECTIVE("MPI_Reduce", "reduce", REDUCED, ROOT, COMM),
    COLLECTIVE("MPI_Allreduce", "allreduce", REDUCED, COMM),
    COLLECTIVE("MPI_Reduce_scatter_block", "reduce_scatter", REDUCED, COMM),
    COLLECTIVE("MPI_Scan", "scan", REDUCED, COMM),
    COLLECTIVE("MPI_Exscan", "exscan", REDUCED, COMM),
    COLLECTIVE("MPI_Gather", "gather", SENT, RECEIVED, ROOT, COMM),
    COLLECTIVE("MPI_Scatter", "scatter", SENT, RECEIVED, ROOT, COMM),
    COLLECTIVE("MPI_Allgather", "allgather", SENT, RECEIVED, COMM),
    COLLECTIVE("MPI_Alltoall", "alltoall", SENT, RECEIVED, COMM),
    COLLECTIVE("MPI_Gatherv", "gatherv", SENT, RECEIVE, SHARES, RECEIVE_TYPE, ROOT, COMM),
    COLLECTIVE("MPI_Scatterv", "scatterv", SEND, SHARES, SEND_TYPE, RECEIVED, ROOT, COMM),
    COLLECTIVE("MPI_Allgatherv", "allgatherv", SENT, RECEIVE, SHARES, RECEIVE_TYPE, COMM),
    COLLECTIVE("MPI_Alltoallv", "alltoallv", SEND, SEND_COUNTS, SEND_DISPLACEMENTS, SEND_TYPE,
               RECEIVE, SHARES, RECEIVE_TYPE, COMM),

    COMPLETION("MPI_Wait", "noted_wait", REQUEST, STATUS),
    COMPLETION("MPI_Waitall", "noted_waitall", COUNT, REQUEST, STATUS),
    COMPLETION("MPI_Waitany", "noted_waitany", COUNT, REQUEST, POSITION, STATUS),
    COMPLETION("MPI_Test", "noted_test", REQUEST, FLAG, STATUS),
    COMPLETION("MPI_Waitsome", "noted_waitsome", COUNT, REQUEST, FLAG, POSITION, STATUS),
    COMPLETION("MPI_Testall", "noted_testall", COUNT, REQUEST, FLAG, STATUS),
    COMPLETION("MPI_Testany", "noted_testany", COUNT, REQUEST, POSITION, FLAG, STATUS),
    COMPLETION("MPI_Testsome", "noted_testsome", COUNT, REQUEST, FLAG, POSITION, STATUS),
    COMPLETION("MPI_Request_get_status", NULL, REQUEST, FLAG, STATUS),
    COMPLETION("MPI_Request_free", NULL, REQUEST),
    COMPLETION("MPI_Cancel", NULL, REQUEST),

    PROBE("MPI_Probe", FROM, COMM, STATUS),
    PROBE("MPI_Iprobe", FROM, COMM, FLAG, STATUS),
    PROBE("MPI_Mprobe", FROM, COMM, REQUEST, STATUS),
    PROBE("MPI_Improbe", FROM, COMM, FLAG, REQUEST, STATUS),

    {"MPI_Comm_free", MESSAGE_RELEASE, NULL, "free_later", NULL, {COMM}},
};

bool is_mpi_call(const Op *op) {
    const Function *callee = op->code == OP_CALL ? op_callee(op) : NULL;
    return callee && !callee->body && !callee->rules && is_system_symbol(callee->linking) &&
           (strncmp(callee->name, "MPI_", 4) == 0 || strncmp(callee->name, "PMPI_", 5) == 0);
}

const MessageFunction *message_function(const Op *op) {
    if (!is_mpi_call(op))
        return NULL;
    for (int i = 0; i < COUNT_OF(functions); i++)
        if (strcmp(functions[i].name, op_callee(op)->name) == 0)
            return &functions[i];
    return NULL;
}

Value *message_argument(const Op *call, ArgumentRole role) {
    const MessageFunction *function = message_function(call);
    for (int i = 0; i < MOST_MPI_ARGUMENTS && i + 1 < call->operands.count; i++)
        if (function->roles[i] & (1U << role))
            return op_operand(call, i + 1);
    return NULL;
}

const char *role_name(ArgumentRole role) {
    static const char *const names[] = {
#define ROLE(id, name) name,
        MESSAGE_ROLES(ROLE)
#undef ROLE
    };
    return names[role];
}

bool is_mpi_constant(const Value *value, const char *name) {
    return value && ir_constant_name(value) && strcmp(ir_constant_name(value), name) == 0;
}
