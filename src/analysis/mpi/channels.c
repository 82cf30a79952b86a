// channels.c: joins the MPI calls that may meet, unless their constant arguments rule it out.
#include "analysis/mpi/channels.h"

#include <string.h>

// ---- Values ----

static Value *source_within(const Program *program, Value *value, int depth) {
    if (ir_defined_by(value, OP_CONVERT) && is_pointer(op_operand(value->op, 0)->type))
        return source_within(program, op_operand(value->op, 0), depth);
    if (value->kind != VALUE_ARGUMENT || value->region->owner || depth == 0 ||
        value->region == program->entry->body)
        return value;
    Value *sole = NULL;
    FOR_EACH (Op *const, op, program->ops) {
        if (!defined_callee(*op) || op_callee(*op)->body != value->region ||
            op_operand(*op, value->position + 1) == value)
            continue;
        Value *passed = source_within(program, op_operand(*op, value->position + 1), depth - 1);
        if (sole && sole != passed)
            return value;
        sole = passed;
    }
    return sole ? sole : value;
}

Value *sole_source(const Program *program, Value *value) {
    enum { DEEPEST_CALL = 8 };
    return source_within(program, value, DEEPEST_CALL);
}

// MPI_ANY_TAG and MPI_ROOT are negative, and meet any other.
static Value *constant_argument(const Program *program, const Op *call, ArgumentRole role) {
    Value *argument = message_argument(call, role);
    argument = argument ? sole_source(program, argument) : NULL;
    if (!argument || argument->kind != VALUE_INTEGER)
        return argument && ir_constant_name(argument) ? argument : NULL;
    return argument->integer < 0 && (role == ARGUMENT_RECEIVE_TAG || role == ARGUMENT_ROOT)
               ? NULL
               : argument;
}

static bool surely_differ(const Value *first, const Value *second) {
    if (!first || !second)
        return false;
    return first->kind == VALUE_INTEGER && second->kind == VALUE_INTEGER
               ? first->integer != second->integer
               : first != second;
}

// ---- Endpoints ----

static bool names_integers(const Value *type) {
    static const char *const others[] = {"FLOAT", "DOUBLE", "REAL", "COMPLEX", "BYTE", "PACKED"};
    const char *name = type ? ir_constant_name(type) : NULL;
    for (int i = 0; name && i < COUNT_OF(others); i++)
        if (strstr(name, others[i]))
            return false;
    return name != NULL;
}

bool may_address_floats(const Views *views, const Value *buffer) {
    buffer = typed_pointer(buffer);
    return type_holds_float(buffer->type->element) || may_pun(views, buffer, CELL_FLOAT);
}

// Any other datatype may span the whole object, whatever member the pointer is to.
bool carries_only_integers(const Views *views, const Value *buffer, const Value *type) {
    buffer = typed_pointer(buffer);
    if (may_address_floats(views, buffer))
        return false;
    if (names_integers(type))
        return true;
    FOR_EACH_BIT (object, pointees(views->points_to, buffer))
        if (views->objects[object].cells & CELL_FLOAT)
            return false;
    return !is_raw_type(buffer->type->element);
}

static Payload payload_of(const Views *views, const Value *buffer, const Value *type) {
    if (is_mpi_constant(type, "MPI_DOUBLE"))
        return PAYLOAD_DOUBLES;
    if (is_mpi_constant(type, "MPI_FLOAT"))
        return PAYLOAD_FLOATS;
    return carries_only_integers(views, buffer, type) ? PAYLOAD_INTEGERS : PAYLOAD_OTHER;
}

// A rank that has no use for a buffer may pass any datatype with it.
static Endpoint describe_known(const Program *program, const Views *views, Op *call) {
    Endpoint endpoint = {call,
                         message_function(call),
                         message_argument(call, ARGUMENT_SEND),
                         message_argument(call, ARGUMENT_RECEIVE),
                         PAYLOAD_INTEGERS,
                         NULL};
    const Value *buffers[] = {endpoint.sent, endpoint.received};
    const ArgumentRole types[] = {ARGUMENT_SEND_TYPE, ARGUMENT_RECEIVE_TYPE};
    bool is_first = true;
    for (int i = 0; i < COUNT_OF(buffers); i++) {
        bool has_other = buffers[!i] && buffers[!i]->kind != VALUE_INTEGER;
        if (!buffers[i] || (buffers[i]->kind == VALUE_INTEGER && has_other))
            continue;
        Payload payload = payload_of(views, buffers[i], constant_argument(program, call, types[i]));
        endpoint.payload = is_first || payload == endpoint.payload ? payload : PAYLOAD_OTHER;
        is_first = false;
    }
    return endpoint;
}

static bool is_unknown_pair(const Op *op) {
    if (!is_mpi_call(op) || op->operands.count < 2 || !is_data_pointer(op_operand(op, 1)->type))
        return false;
    const char *name = op_callee(op)->name;
    return strstr(name, "send") || strstr(name, "Send") || strstr(name, "recv") ||
           strstr(name, "Recv");
}

static void add_endpoint(Channels *channels, const Views *views, Op *op) {
    const CallModel *function = message_function(op);
    if (function && function->kind <= MESSAGE_COLLECTIVE) {
        PUSH(views->context, channels->endpoints, describe_known(channels->program, views, op));
    } else if (!function && is_unknown_pair(op)) {
        Value *buffer = op_operand(op, 1);
        PUSH(views->context, channels->endpoints,
             ((Endpoint){op, NULL, buffer, buffer, payload_of(views, buffer, NULL), NULL}));
    }
}

const Endpoint *endpoint_of(const Channels *channels, const Op *call) {
    FOR_EACH (const Endpoint, endpoint, channels->endpoints)
        if (endpoint->call == call)
            return endpoint;
    return NULL;
}

bool is_pair(const Endpoint *endpoint) {
    return !endpoint->function || endpoint->function->kind == MESSAGE_PAIR;
}

bool may_be_in_place(const Endpoint *endpoint) {
    if (is_pair(endpoint))
        return false;
    const Value *sent = ir_before_casts(endpoint->sent);
    if (sent->kind != VALUE_RESULT)
        return sent->kind != VALUE_GLOBAL;
    return !op_is_allocation(sent->op) && sent->op->code != OP_INDEX && sent->op->code != OP_FIELD;
}

bool picks_extremes(const Program *program, const Op *call) {
    return message_argument(call, ARGUMENT_OPERATION) &&
           !is_mpi_constant(constant_argument(program, call, ARGUMENT_OPERATION), "MPI_SUM");
}

// ---- Meeting ----

bool may_receive_from(const Channels *channels, const Op *call, const Endpoint *sender) {
    if (!sender->sent || !is_pair(sender))
        return false;
    if (!message_function(call) || !sender->function)
        return true;
    return !surely_differ(constant_argument(channels->program, call, ARGUMENT_RECEIVE_TAG),
                          constant_argument(channels->program, sender->call, ARGUMENT_SEND_TAG));
}

static bool payloads_may_match(Payload first, Payload second) {
    if (first == PAYLOAD_OTHER || second == PAYLOAD_OTHER)
        return true;
    return first == second;
}

static bool collectives_may_match(const Program *program, const Endpoint *first,
                                  const Endpoint *second) {
    static const ArgumentRole agreed[] = {ARGUMENT_COUNT, ARGUMENT_OPERATION, ARGUMENT_ROOT};
    if (first->function != second->function || !payloads_may_match(first->payload, second->payload))
        return false;
    for (int i = 0; i < COUNT_OF(agreed); i++)
        if (surely_differ(constant_argument(program, first->call, agreed[i]),
                          constant_argument(program, second->call, agreed[i])))
            return false;
    return true;
}

// If a collective and all that are like it stand in one region and use one communicator, every rank
// makes them in the same order, and each meets only itself.
static bool is_in_lockstep(const Channels *channels, const Endpoint *endpoint) {
    FOR_EACH (const Endpoint, other, channels->endpoints)
        if (other->function == endpoint->function &&
            payloads_may_match(endpoint->payload, other->payload) &&
            (other->call->parent != endpoint->call->parent ||
             message_argument(other->call, ARGUMENT_COMM) !=
                 message_argument(endpoint->call, ARGUMENT_COMM)))
            return false;
    return true;
}

static bool may_meet(const Channels *channels, const Endpoint *sender, const Endpoint *receiver) {
    if (!is_pair(receiver))
        return collectives_may_match(channels->program, sender, receiver) &&
               !is_in_lockstep(channels, receiver);
    return receiver->received && payloads_may_match(sender->payload, receiver->payload) &&
           may_receive_from(channels, receiver->call, sender);
}

bool has_counterpart(const Channels *channels, const Endpoint *endpoint, bool as_sender) {
    if (!is_pair(endpoint) || !endpoint->function)
        return true;
    const Value *peer =
        message_argument(endpoint->call, as_sender ? ARGUMENT_DESTINATION : ARGUMENT_SOURCE);
    FOR_EACH (const Endpoint, other, channels->endpoints)
        if (as_sender ? may_meet(channels, endpoint, other) : may_meet(channels, other, endpoint))
            return true;
    return !peer || is_mpi_constant(peer, "MPI_PROC_NULL");
}

static void join(const Channels *channels, const Endpoint *first, const Endpoint *second) {
    FOR_EACH (Endpoint, endpoint, channels->endpoints)
        if (endpoint->leader == second)
            endpoint->leader = first;
}

const Channels *analyze_channels(const Program *program, const Views *views) {
    Channels *channels = NEW(views->context, Channels);
    channels->program = program;
    FOR_EACH (Op *const, op, program->ops)
        if (!is_constant_call(*op) &&
            program->owners[(*op)->index]->derivation != DERIVE_AS_CONSTANT)
            add_endpoint(channels, views, *op);
    FOR_EACH (Endpoint, endpoint, channels->endpoints)
        endpoint->leader = endpoint;
    FOR_EACH (const Endpoint, sender, channels->endpoints)
        FOR_EACH (const Endpoint, receiver, channels->endpoints)
            if (sender->leader != receiver->leader && may_meet(channels, sender, receiver))
                join(channels, sender->leader, receiver->leader);
    return channels;
}
