// mailbox.c: what the entry does before and after its sweeps for messages between two ranks.
//
// The *mailbox* is a struct in the generated code that lists this rank's unfinished business: the
// receives that are posted, the derivatives that are still being sent, and the communicators whose
// release is put off. The entry owns it and hands it down, so a request may be posted in one
// function and waited for in another.
#include "transform/mpi/messages.h"

bool takes_mailbox(const Activity *activity, const Function *function) {
    return activity->exchanges.needs_mailbox && function != activity->program->entry &&
           exchanges_derivatives(&activity->exchanges, function->body->last);
}

const Type *mailbox_type(const Module *module) {
    return mpi_rule(module, "flush", PAYLOAD_OTHER)->body->arguments.items[0]->type;
}

static bool owns_mailbox(const Sweep *sweep) {
    const Function *entry = sweep->activity->program->entry;
    return sweep->activity->exchanges.needs_mailbox && sweep->key.function == entry &&
           (!sweep->scope || sweep->scope->source == entry->body);
}

static void call_with(Builder *b, const char *stem, Value *argument) {
    ir_call(b, mpi_rule(b->module, stem, PAYLOAD_OTHER),
            (ValueList){.items = &argument, .count = 1});
}

void open_mailbox(Sweep *sweep, const Builder *b) {
    if (!owns_mailbox(sweep))
        return;
    Builder top = builder_for(b, sweep->key.function->body->last);
    const Type *type = mailbox_type(sweep->module);
    if (sweep->is_split) {
        sweep->mailbox = take_zeroed_from_tape(sweep, &top, type, ir_size(sweep->module, 1));
    } else {
        sweep->mailbox = ir_variable(&top, type->element, NULL);
        ir_clear(&top, sweep->mailbox);
    }
    sweep->mailbox->name = "mailbox";
}

// ---- Wildcards ----

static bool mentions(const Program *program, const char *name) {
    FOR_EACH (Op *const, op, program->ops)
        for (int i = 0; i < (*op)->operands.count; i++)
            if (is_mpi_constant(op_operand(*op, i), name))
                return true;
    return false;
}

static bool may_hold(const Program *program, Value *argument, const char *name) {
    argument = sole_source(program, argument);
    return !ir_is_constant(argument) || is_mpi_constant(argument, name);
}

static bool may_be_wildcard(const Program *program, const Op *call, ArgumentRole role,
                            const char *name) {
    Value *argument = message_function(call) ? message_argument(call, role) : NULL;
    return argument && may_hold(program, argument, name) && mentions(program, name);
}

// What one source sends arrives in order, so only a poll can get past its messages to an adjoint.
static bool may_catch_adjoint(const Program *program, const Op *op) {
    return may_be_wildcard(program, op, ARGUMENT_RECEIVE_TAG, "MPI_ANY_TAG") &&
           (message_argument(op, ARGUMENT_FLAG) ||
            may_be_wildcard(program, op, ARGUMENT_SOURCE, "MPI_ANY_SOURCE"));
}

bool may_hide_wildcards(const Program *program, const Op *call) {
    Value *tag = message_argument(call, ARGUMENT_RECEIVE_TAG);
    return tag && !may_catch_adjoint(program, call) && may_hold(program, tag, "MPI_ANY_TAG") &&
           may_hold(program, message_argument(call, ARGUMENT_SOURCE), "MPI_ANY_SOURCE");
}

static bool is_given_and_unwritten(const Activity *activity, const Value *address) {
    const Effects *all = entry_effects(activity);
    FOR_EACH_BIT (object, pointees(activity->points_to, address))
        if (object_at(activity->points_to, object)->allocation || bitset_has(&all->writes, object))
            return false;
    return true;
}

// A value of any function, as the entry can have it at the end of its forward sweep; or null.
static Value *value_at_turn(const Sweep *sweep, Builder *b, Value *value) {
    const Activity *activity = sweep->activity;
    const Region *body = activity->program->entry->body;
    const Type *type = value->type;
    value = sole_source(activity->program, value);
    if (ir_is_constant(value) || ir_region_of(value) == body)
        return ir_convert(b, primal_of(sweep, value), type);
    bool is_unchanged =
        ir_defined_by(value, OP_LOAD) && is_given_and_unwritten(activity, op_operand(value->op, 0));
    Value *operand = is_unchanged || ir_defined_by(value, OP_FIELD)
                         ? value_at_turn(sweep, b, op_operand(value->op, 0))
                         : NULL;
    if (!operand)
        return NULL;
    return ir_convert(
        b, is_unchanged ? ir_load(b, operand) : ir_field(b, operand, value->op->field), type);
}

static void fence_wildcards(const Sweep *sweep, Builder *b) {
    const Program *program = sweep->activity->program;
    PointerSet *fenced = NULL;
    FOR_EACH (Op *const, op, program->ops) {
        if (!may_catch_adjoint(program, *op))
            continue;
        Value *comm = value_at_turn(sweep, b, message_argument(*op, ARGUMENT_COMM));
        if (!comm)
            fail(sweep->context, (*op)->location,
                 "this call may see a message with any tag, so the ranks must meet before the "
                 "reverse sweep, but adc cannot tell on which communicator; make that a parameter "
                 "of '%s', or name the tag",
                 program->entry->name);
        if (pointer_set_add(sweep->context, &fenced, comm))
            call_with(b, "fence", comm);
    }
}

// ---- The ends of the sweeps ----

void end_forward_messages(const Sweep *sweep, const Builder *b) {
    if (!owns_mailbox(sweep))
        return;
    Builder end = builder_for(b, sweep->key.function->body->last);
    if (sweep->activity->exchanges.has_requests)
        call_with(&end, "check_complete", sweep->mailbox);
    if (sweep->is_forward_mode)
        call_with(&end, "flush", sweep->mailbox);
    else
        fence_wildcards(sweep, &end);
}

void end_reverse_messages(const Sweep *sweep, const Builder *b) {
    if (!owns_mailbox(sweep))
        return;
    Builder end = builder_for(b, sweep->key.function->body->last);
    end.origin = NULL;
    call_with(&end, "flush", sweep->mailbox);
}
