// problems.c: finds the MPI calls that derivatives cannot pass through.
#include "transform/mpi/messages.h"

#include <string.h>

static const Problem no_problem = {0};

static Problem problem_with(const Activity *activity, Op *call, const char *trouble,
                            const char *advice) {
    return (Problem){call, call->location,
                     format(context_of(activity), "cannot differentiate '%s': %s",
                            op_callee(call)->name, trouble),
                     .advice = advice};
}

static bool is_one_sided(const char *name) {
    static const char *const marks[] = {
        "_Win_", "_Put", "_Rput", "_Rget", "ccumulate", "_Fetch_and_op", "_Compare_and_swap"};
    for (int i = 0; i < COUNT_OF(marks); i++)
        if (strstr(name, marks[i]))
            return true;
    return strcmp(name, "MPI_Get") == 0;
}

static Problem unsupported_function(const Activity *activity, Op *call) {
    const CallModel *function = message_function(call);
    if (function && function->kind == MESSAGE_COMPLETION)
        return problem_with(activity, call, "its request may be of a message with derivatives",
                            "end it with MPI_Wait, MPI_Test or one of their forms for arrays");
    return problem_with(activity, call,
                        is_one_sided(op_callee(call)->name)
                            ? "one-sided communication is not supported"
                            : "adc has no rule for this part of MPI",
                        "use MPI's plain sends, receives and collectives; or move the call to a "
                        "function of its own, and give that a --rule or make it --const");
}

static Problem unmatched(const Activity *activity, const Endpoint *endpoint, bool as_sender) {
    return problem_with(activity, endpoint->call,
                        format(context_of(activity), "nothing in '%s' %s this message",
                               activity->program->entry->name, as_sender ? "receives" : "sends"),
                        "every rank has to run the same derivative, so differentiate a function "
                        "that holds both ends and branches on the rank");
}

static Problem operation_problem(const Activity *activity, Op *call) {
    Value *operation = message_argument(call, ARGUMENT_OPERATION);
    operation = operation ? sole_source(activity->program, operation) : NULL;
    if (!operation || is_mpi_constant(operation, "MPI_SUM"))
        return no_problem;
    const char *name = op_callee(call)->name;
    if (strcmp(name, "MPI_Reduce") != 0 && strcmp(name, "MPI_Allreduce") != 0)
        return problem_with(activity, call, "its operation is not known to be MPI_SUM",
                            "use MPI_Allreduce; or gather the values and combine them in C");
    if (is_mpi_constant(operation, "MPI_MIN") || is_mpi_constant(operation, "MPI_MAX"))
        return no_problem;
    return problem_with(
        activity, call, "its operation is not known to be MPI_SUM, MPI_MIN or MPI_MAX",
        "name one of those in the call; or gather the values and combine them in C");
}

static Problem exchange_problem(const Activity *activity, Op *call) {
    const CallModel *function = message_function(call);
    if (!function || (!function->tangent && !function->forward))
        return unsupported_function(activity, call);
    if (!activity->program->module->library_rules.count)
        return problem_with(activity, call, "this <mpi.h> lacks functions that derivatives need",
                            "use an implementation of MPI 3 or later");
    const Endpoint *endpoint = endpoint_of(activity->channels, call);
    if (!endpoint)
        return no_problem;
    if (endpoint->payload != PAYLOAD_FLOATS && endpoint->payload != PAYLOAD_DOUBLES) {
        FOR_EACH (const Endpoint, other, activity->channels->endpoints)
            if (endpoint->payload == PAYLOAD_INTEGERS && other->leader == endpoint->leader &&
                other->payload == PAYLOAD_OTHER)
                return no_problem; // That one is the cause.
        return problem_with(activity, call,
                            "its datatype is not known to be MPI_DOUBLE or MPI_FLOAT",
                            "name one of those in the call; in place of a derived datatype, copy "
                            "the values to an array and send that");
    }
    for (int as_sender = 0; as_sender < 2; as_sender++)
        if (!has_counterpart(activity->channels, endpoint, as_sender))
            return unmatched(activity, endpoint, as_sender);
    return operation_problem(activity, call);
}

// Its derivative would be lost if a function that adc has not been given were to receive it.
static bool sends_derivatives_away(const Activity *activity, const Endpoint *endpoint) {
    if (!endpoint || !endpoint->sent || endpoint->payload == PAYLOAD_INTEGERS ||
        has_counterpart(activity->channels, endpoint, true))
        return false;
    return has_varied_floats(activity->graph, pointees(activity->points_to, endpoint->sent));
}

// A window that the caller made may lie over any memory, active or not, of any rank.
static bool moves_floats_through_window(const Activity *activity, const Op *call) {
    const char *name = op_callee(call)->name;
    if (!is_one_sided(name) || strstr(name, "_Win_") || is_constant_call(call) ||
        activity->program->owners[call->index]->derivation == DERIVE_AS_CONSTANT)
        return false;
    const Value *type = call->operands.count > 3 ? op_operand(call, 3) : NULL;
    return !carries_only_integers(activity->views, op_operand(call, 1), type);
}

static bool ends_communicator(const Op *call) {
    const char *name = op_callee(call)->name;
    return strcmp(name, "MPI_Comm_disconnect") == 0 || strcmp(name, "MPI_Finalize") == 0;
}

// Its datatype holds the addresses, which adc cannot follow.
static bool has_no_buffer(const Endpoint *endpoint) {
    return endpoint && (is_mpi_constant(endpoint->sent, "MPI_BOTTOM") ||
                        is_mpi_constant(endpoint->received, "MPI_BOTTOM"));
}

static bool may_probe_tangents(const Activity *activity, const Op *call) {
    if (!message_function(call) || message_function(call)->kind != MESSAGE_PROBE ||
        is_mpi_constant(message_argument(call, ARGUMENT_STATUS), "MPI_STATUS_IGNORE"))
        return false;
    FOR_EACH (const Endpoint, endpoint, activity->channels->endpoints)
        if (is_exchange(activity, endpoint->call) &&
            may_receive_from(activity->channels, call, endpoint))
            return true;
    return false;
}

Problem find_message_problem(const Activity *activity, Op *call) {
    if (is_exchange(activity, call))
        return exchange_problem(activity, call);
    if (is_active_opaque_call(activity->graph, call) || moves_floats_through_window(activity, call))
        return unsupported_function(activity, call);
    const Endpoint *endpoint = endpoint_of(activity->channels, call);
    if (has_no_buffer(endpoint))
        return problem_with(activity, call, "what it moves from MPI_BOTTOM is not known",
                            "copy the values to an array and send that");
    if (sends_derivatives_away(activity, endpoint))
        return unmatched(activity, endpoint, true);
    bool is_forward = activity->question->direction == DIRECTION_FORWARD;
    if (is_forward && may_probe_tangents(activity, call))
        return problem_with(activity, call,
                            "it would count the tangents that travel with the values",
                            "send the length first, or receive into a buffer that is large enough "
                            "and ask MPI_Get_count afterwards");
    if (ends_communicator(call) && !bitset_is_empty(&activity->exchanges.ops))
        return problem_with(activity, call, "derivatives may still have to pass between ranks",
                            "leave this call to the caller");
    return no_problem;
}
