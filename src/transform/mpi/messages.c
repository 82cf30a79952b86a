// messages.c: the derivatives of MPI calls, as calls to the rules of `runtime/mpi`.
//
// A rule's parameters say by their names what it wants: an argument of the call, by its role; the
// shadow of a buffer, after `d_`, which is null where there is none; or one of these:
//
//   width     the number of directions
//   mailbox   what the whole derivative knows of its messages from one rank to another
//   transfer  a zeroed buffer to note one receive
//   finished  the receives that the call completed
//   wins      of a minimum or maximum, the elements that are this rank's; else null
//   shares    of a collective with a count for each rank, where each rank's share lies
#include "transform/mpi/messages.h"

#include "transform/derive/sweeps/rule_calls.h"

#include <string.h>

// A call for which rules are being called.
typedef struct {
    Sweep *sweep;
    const Op *call;
    Payload payload;
} Message;

static const Payload precisions[] = {PAYLOAD_FLOATS, PAYLOAD_DOUBLES};

Function *mpi_rule(const Module *module, const char *stem, Payload payload) {
    const char *name = format(module->context, "mpi_%s", stem);
    const char *typed = format(module->context, "%s%s", name, payload == PAYLOAD_FLOATS ? "f" : "");
    Function *found = NULL;
    FOR_EACH (Function *const, rule, module->library_rules)
        if (strcmp((*rule)->name, typed) == 0 || (!found && strcmp((*rule)->name, name) == 0))
            found = *rule;
    return found;
}

static Message message_for(Sweep *sweep, const Op *call) {
    const Endpoint *endpoint = endpoint_of(sweep->activity->channels, call);
    return (Message){sweep, call, endpoint ? endpoint->payload : PAYLOAD_OTHER};
}

// ---- Arguments ----

static Value *buffer_shadow(const Message *message, Builder *b, Value *buffer, const Type *type) {
    const Sweep *sweep = message->sweep;
    Value *none = ir_zero(b->module, type);
    if (!points_to_active(sweep->activity, buffer))
        return none;
    Value *condition = is_shadowed_now(sweep, b, buffer);
    Value *shadow = ir_convert(b, shadow_of(sweep, buffer), type);
    return condition ? ir_select(b, condition, shadow, none) : shadow;
}

Value *take_zeroed_from_tape(const Sweep *sweep, Builder *b, const Type *pointer, Value *count) {
    Value *operands[] = {sweep->scope->tape, ir_convert(b, count, ir_type(b, TYPE_SIZE))};
    Value *buffer = ir_typed(b, OP_TAPE_TAKE, pointer, 2, operands);
    buffer->op->flags = OP_ZEROED;
    return buffer;
}

static Value *argument_for(const Message *message, Builder *b, const Value *parameter) {
    const Sweep *sweep = message->sweep;
    const char *name = parameter->name;
    Value *kept = step_of(sweep, message->call)->rule_state;
    if (strcmp(name, "width") == 0)
        return ir_integer(b->module, parameter->type, sweep->key.width);
    if (strcmp(name, "mailbox") == 0)
        return sweep->mailbox;
    if (strcmp(name, "transfer") == 0)
        return take_zeroed_from_tape(sweep, b, parameter->type, ir_size(b->module, 1));
    if (strcmp(name, "finished") == 0 || strcmp(name, "wins") == 0 || strcmp(name, "shares") == 0)
        return kept ? kept : ir_zero(b->module, parameter->type);
    bool is_shadow = strncmp(name, "d_", 2) == 0;
    ArgumentRole role = 0;
    while (strcmp(role_name(role), is_shadow ? name + 2 : name) != 0)
        role++;
    Value *argument = message_argument(message->call, role);
    if (!argument) // It has no root.
        return ir_integer(b->module, parameter->type, -1);
    if (is_shadow)
        return buffer_shadow(message, b, argument, parameter->type);
    return ir_convert(b, primal_of(sweep, argument), parameter->type);
}

static const Op *call_rule(const Message *message, Builder *b, const char *stem) {
    Function *rule = mpi_rule(b->module, stem, message->payload);
    ValueList arguments = {0};
    FOR_EACH (Value *const, parameter, rule->body->arguments) {
        Value *argument = argument_for(message, b, *parameter);
        PUSH(b->module->context, arguments, argument);
    }
    return ir_call(b, rule, arguments);
}

// ---- What a call does ----

static bool finishes_transfers(const Op *call) {
    return message_argument(call, ARGUMENT_STATUS) != NULL;
}

// A wait may finish the requests of any precision that the program has some in.
static bool may_finish(const Message *message, Payload payload) {
    if (message->payload != PAYLOAD_OTHER)
        return message->payload == payload;
    const Activity *activity = message->sweep->activity;
    FOR_EACH (const Endpoint, endpoint, activity->channels->endpoints)
        if (is_exchange(activity, endpoint->call) && endpoint->payload == payload &&
            endpoint->received && message_argument(endpoint->call, ARGUMENT_REQUEST))
            return true;
    return false;
}

static void call_for_finished(const Message *message, Builder *b, const char *stem) {
    for (int i = 0; finishes_transfers(message->call) && i < COUNT_OF(precisions); i++)
        if (may_finish(message, precisions[i]))
            call_rule(&(Message){message->sweep, message->call, precisions[i]}, b, stem);
}

// The call itself, with a rule before it or in its place.
static void run_with_rule(const Message *message, Builder *b, const char *stem) {
    const Op *rule = stem ? call_rule(message, b, stem) : NULL;
    if (rule && rule->results.count)
        value_map_set(&message->sweep->primals, op_result(message->call), op_result(rule));
    else
        copy_plainly(message->sweep, b, message->call);
}

static void check_receive_buffer(const Sweep *sweep, Builder *b, const Op *call) {
    Value *buffer = message_argument(call, ARGUMENT_RECEIVE);
    if (!buffer || !has_shadow(sweep->activity, buffer))
        return;
    if (sweep->scope && changes_type(sweep, buffer))
        fail(sweep->context, call->location,
             "cannot differentiate '%s': it receives into memory that may also hold pointers; give "
             "it an array of its own",
             op_callee(call)->name);
    require_shadow(sweep, b, buffer);
}

// ---- The sweeps ----

// Has the rule fill in `count` zeroed objects, which are its first argument and outlast the call.
static void find_state(const Message *message, Builder *b, const char *stem, Value *count) {
    const Sweep *sweep = message->sweep;
    const Value *parameter = mpi_rule(b->module, stem, message->payload)->body->arguments.items[0];
    Value *state = NULL;
    if (sweep->scope) {
        state = take_zeroed_from_tape(sweep, b, parameter->type, count);
    } else {
        Value *size = ir_size(b->module, type_size(parameter->type->element));
        Value *operands[] = {ir_convert(b, count, size->type), size};
        state = ir_convert(b,
                           op_result(ir_call(b, mpi_rule(b->module, "allocate", PAYLOAD_OTHER),
                                             (ValueList){.items = operands, .count = 2})),
                           parameter->type);
    }
    state->name = parameter->name;
    step_of(sweep, message->call)->rule_state = state;
    call_rule(message, b, stem);
}

static void find_shares(const Message *message, Builder *b) {
    Value *size = op_result(call_rule(message, b, "size"));
    Value *count = ir_add(b, size, ir_constant(b, size, 1));
    if (message_argument(message->call, ARGUMENT_SEND_COUNTS))
        find_state(message, b, "find_both_shares", ir_add(b, count, count));
    else
        find_state(message, b, "find_shares", count);
}

static Message begin_message(Sweep *sweep, Builder *b, const Op *call) {
    Message message = message_for(sweep, call);
    explain(sweep->logic, call->location, "'%s' passes derivatives between ranks",
            op_callee(call)->name);
    check_receive_buffer(sweep, b, call);
    if (picks_extremes(sweep->activity->program, call)) {
        find_state(&message, b, "find_wins",
                   primal_of(sweep, message_argument(call, ARGUMENT_COUNT)));
    } else if (message_argument(call, ARGUMENT_COUNTS)) {
        find_shares(&message, b);
    }
    return message;
}

static void joint_message(Sweep *sweep, Builder *b, const Op *call) {
    Message message = begin_message(sweep, b, call);
    run_with_rule(&message, b, message_function(call)->tangent);
    call_for_finished(&message, b, "unpack");
    Value *state = step_of(sweep, call)->rule_state;
    if (state)
        ir_free(b, state);
}

void refuse_repeated_exchange(Context *context, Location location) {
    report(context, SEVERITY_ERROR, location,
           "derivatives pass between ranks here, which jacobian, hessian and jvp --split do not "
           "support");
    report_inlined_calls(context, location);
    report(context, SEVERITY_NOTE, (Location){0},
           "use jvp, vjp or hvp, with --width for several directions");
    context_unwind(context);
}

static void forward_message(Sweep *sweep, Builder *b, const Op *call) {
    if (sweep->is_forward_mode)
        refuse_repeated_exchange(sweep->context, call->location);
    if (message_function(call)->kind == MESSAGE_RELEASE && sweep->key.is_replayed)
        fail(sweep->context, call->location,
             "the second pass of --split may still need this communicator; let the caller free it");
    Message message = begin_message(sweep, b, call);
    if (may_hide_wildcards(sweep->activity->program, call))
        call_rule(&message, b, "check_wildcards");
    run_with_rule(&message, b, message_function(call)->forward);
    if (!finishes_transfers(call))
        return;
    Value *finished = op_result(call_rule(&message, b, "take_finished"));
    finished->name = "arrived";
    step_of(sweep, call)->rule_state = finished;
}

static void reverse_message(Sweep *sweep, Builder *b, const Op *call) {
    Message message = message_for(sweep, call);
    call_for_finished(&message, b, "recv_reverse");
    if (message_function(call)->reverse)
        call_rule(&message, b, message_function(call)->reverse);
    else if (message_argument(call, ARGUMENT_DESTINATION))
        call_rule(&message, b, "send_reverse");
}

// `forward_message` refuses a second sweep of tangents.
const RuleCaller message_rule_caller = {forward_message, reverse_message, .joint = joint_message};
