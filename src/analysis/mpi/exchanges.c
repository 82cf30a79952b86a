// exchanges.c: decides for each channel, as a whole, whether derivatives travel with its values.
#include "analysis/mpi/exchanges.h"

// Even constants take the place of the derivatives that were there.
static bool overwrites_derivatives(const ActivityGraph *graph, const PointsTo *points_to,
                                   const Endpoint *endpoint) {
    if (!endpoint->received || endpoint->payload == PAYLOAD_INTEGERS)
        return false;
    FOR_EACH_BIT (object, pointees(points_to, endpoint->received))
        if (is_active_part(graph, object, PART_FLOATS))
            return true;
    return false;
}

static void add_with_holders(const Program *program, BitSet *ops, const Op *op) {
    Context *context = program->module->context;
    bitset_add(context, ops, function_index(program->owners[op->index]));
    for (; op; op = op_enclosing(op))
        bitset_add(context, ops, op->index);
}

// Any wait may be for one of the requests, and the reverse sweep may need any communicator.
static bool is_drawn_in(const Program *program, const Exchanges *exchanges, Direction direction,
                        const Op *op) {
    const CallModel *function = message_function(op);
    if (!function || is_constant_call(op) ||
        program->owners[op->index]->derivation == DERIVE_AS_CONSTANT)
        return false;
    if (function->kind == MESSAGE_RELEASE)
        return direction == DIRECTION_REVERSE;
    return function->kind == MESSAGE_COMPLETION && exchanges->has_requests;
}

static void add_helpers_and_callers(const Program *program, Exchanges *exchanges,
                                    Direction direction) {
    for (bool grew = true; grew;) {
        grew = false;
        FOR_EACH (Op *const, op, program->ops) {
            const Function *callee = defined_callee(*op);
            if (exchanges_derivatives(exchanges, *op) ||
                !(callee ? exchanges_derivatives(exchanges, callee->body->last)
                         : is_drawn_in(program, exchanges, direction, *op)))
                continue;
            add_with_holders(program, &exchanges->ops, *op);
            exchanges->needs_mailbox |= !callee;
            grew = true;
        }
    }
}

Exchanges find_exchanges(const Channels *channels, const ActivityGraph *graph,
                         const PointsTo *points_to, Direction direction) {
    const Program *program = channels->program;
    BitSet leaders = {0};
    FOR_EACH (const Endpoint, endpoint, channels->endpoints)
        if (is_active_opaque_call(graph, endpoint->call) ||
            overwrites_derivatives(graph, points_to, endpoint))
            bitset_add(program->module->context, &leaders, endpoint->leader->call->index);
    Exchanges exchanges = {0};
    FOR_EACH (const Endpoint, endpoint, channels->endpoints) {
        if (!bitset_has(&leaders, endpoint->leader->call->index))
            continue;
        add_with_holders(program, &exchanges.ops, endpoint->call);
        exchanges.needs_mailbox |= is_pair(endpoint);
        exchanges.has_requests |= endpoint->function && endpoint->received &&
                                  message_argument(endpoint->call, ARGUMENT_REQUEST);
    }
    if (!bitset_is_empty(&leaders))
        add_helpers_and_callers(program, &exchanges, direction);
    return exchanges;
}
