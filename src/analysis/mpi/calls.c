// calls.c: the call models of MPI.
#include "analysis/mpi/calls.h"

#include "support/text.h"

#include <string.h>

enum {
#define ROLE(id, name, effects) id = 1 << (ARGUMENT_EFFECT_BITS + ARGUMENT_##id) | (effects),
    MESSAGE_ROLES(ROLE)
#undef ROLE
        BOTH = SEND | RECEIVE,
    BOTH_COUNTS = SEND_COUNT | RECEIVE_COUNT | COUNT,
    BOTH_TYPES = SEND_TYPE | RECEIVE_TYPE,
};

// Those that pass messages do not count as using state: channels.h says where their data goes.
enum { LOCAL = CALL_IS_SHALLOW | CALL_DATA_IS_VOID, MESSAGE = LOCAL | CALL_COMMUNICATES };

#define SENT SEND, SEND_COUNT, SEND_TYPE
#define RECEIVED RECEIVE, RECEIVE_COUNT, RECEIVE_TYPE
#define REDUCED SEND, RECEIVE, BOTH_COUNTS, BOTH_TYPES, OPERATION
#define SHARES COUNTS, DISPLACEMENTS
#define TO DESTINATION, SEND_TAG
#define FROM SOURCE, RECEIVE_TAG

// clang-format off
#define ROW(name, class, ...) {name, MESSAGE, .kind = MESSAGE_##class, __VA_ARGS__}
#define PAIR(name, tangent, forward, ...) \
    ROW(name, PAIR, tangent, forward, .arguments = {__VA_ARGS__})
#define COLLECTIVE(name, stem, ...) \
    ROW(name, COLLECTIVE, stem "_tangent", NULL, stem "_reverse", .arguments = {__VA_ARGS__})
#define COMPLETION(name, rule, ...) ROW(name, COMPLETION, rule, rule, .arguments = {__VA_ARGS__})
#define PROBE(name, ...) ROW(name, PROBE, .arguments = {__VA_ARGS__})
// clang-format on

// Those with no rules are here for what they meet or end.
static const CallModel messages[] = {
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

    ROW("MPI_Comm_free", RELEASE, NULL, "free_later", .arguments = {COMM}),
};

static const CallModel local_functions[] = {
    {"MPI_Abort MPI_Barrier MPI_Dims_create MPI_Error_class MPI_Error_string MPI_Finalize "
     "MPI_Finalized MPI_Get_count MPI_Get_elements MPI_Get_processor_name MPI_Get_version "
     "MPI_Init MPI_Init_thread MPI_Initialized MPI_Op_commutative MPI_Op_create MPI_Op_free "
     "MPI_Query_thread MPI_Status_set_cancelled MPI_Status_set_elements MPI_Wtick MPI_Wtime",
     .traits = LOCAL},
    {"MPI_Cart_coords MPI_Cart_create MPI_Cart_get MPI_Cart_map MPI_Cart_rank MPI_Cart_shift "
     "MPI_Cart_sub MPI_Cartdim_get MPI_Comm_compare MPI_Comm_create MPI_Comm_dup "
     "MPI_Comm_group MPI_Comm_rank MPI_Comm_size MPI_Comm_split MPI_Comm_split_type "
     "MPI_Comm_test_inter MPI_Group_compare MPI_Group_difference MPI_Group_excl MPI_Group_free "
     "MPI_Group_incl MPI_Group_intersection MPI_Group_range_excl MPI_Group_range_incl "
     "MPI_Group_rank MPI_Group_size MPI_Group_translate_ranks MPI_Group_union",
     .traits = LOCAL},
    {"MPI_Type_commit MPI_Type_contiguous MPI_Type_create_darray MPI_Type_create_hindexed "
     "MPI_Type_create_hindexed_block MPI_Type_create_hvector MPI_Type_create_indexed_block "
     "MPI_Type_create_resized MPI_Type_create_struct MPI_Type_create_subarray MPI_Type_free "
     "MPI_Type_indexed MPI_Type_size MPI_Type_vector",
     .traits = LOCAL},
};

// The rest may keep buffers, as windows and persistent requests do.
static const CallModel unlisted = {.traits = CALL_WRITES_VARIADIC | CALL_READS_STATE |
                                             CALL_WRITES_STATE | CALL_KEEPS_POINTERS |
                                             CALL_DATA_IS_VOID};

static bool is_from_header(const Function *function) {
    return !function->body && is_system_symbol(function->linking) &&
           (has_prefix(function->name, "MPI_") || has_prefix(function->name, "PMPI_"));
}

// The rules call MPI as its header declares it, so they are only for what comes from there.
const CallModel *mpi_model(const Function *function) {
    const CallModel *local = find_row(local_functions, COUNT_OF(local_functions), function);
    if (local || !is_from_header(function))
        return local;
    const CallModel *row = find_row(messages, COUNT_OF(messages), function);
    return row ? row : &unlisted;
}

bool is_mpi_call(const Op *op) {
    const Function *callee = op->code == OP_CALL ? op_callee(op) : NULL;
    return callee && !callee->model && is_from_header(callee);
}

const CallModel *message_function(const Op *op) {
    const CallModel *model = is_mpi_call(op) ? function_model(op_callee(op)) : NULL;
    return model && (model->traits & CALL_COMMUNICATES) ? model : NULL;
}

Value *message_argument(const Op *call, ArgumentRole role) {
    const CallModel *function = message_function(call);
    for (int i = 0; i < MOST_MODELLED_ARGUMENTS && i + 1 < call->operands.count; i++)
        if (function->arguments[i] >> ARGUMENT_EFFECT_BITS & 1U << role)
            return op_operand(call, i + 1);
    return NULL;
}

const char *role_name(ArgumentRole role) {
    static const char *const names[] = {
#define ROLE(id, name, effects) name,
        MESSAGE_ROLES(ROLE)
#undef ROLE
    };
    return names[role];
}

bool is_mpi_constant(const Value *value, const char *name) {
    return value && ir_constant_name(value) && strcmp(ir_constant_name(value), name) == 0;
}
