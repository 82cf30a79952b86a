// obstacles.c: finds the ops that cannot be run in a narrow format, and says what to do about each.
#include "transform/truncate/truncate.h"

#include "analysis/calls/model.h"
#include "analysis/program.h"

#include <string.h>

static const Obstacle none = {0};

// ---- Calls ----

// A `void *` counts as what it was cast from, and may lead to anything if that is not known.
static bool leads_to_floats(Context *context, const Value *value) {
    if (!is_data_pointer(value->type) || value->kind == VALUE_INTEGER)
        return false;
    const Op *cast = ir_defined_by(value, OP_CONVERT);
    if (!cast && value->type->element->kind == TYPE_VOID)
        return true;
    return type_reaches_float(context, value->type) ||
           (cast && leads_to_floats(context, op_operand(cast, 0)));
}

// Whether the function that makes the call uses floating data that any other file can change.
static bool shares_float_globals(Context *context, const Op *call) {
    const Region *body = call->parent;
    while (body->owner)
        body = body->owner->parent;
    FOR_EACH_NESTED_OP (op, body) {
        for (int i = 0; i < op->operands.count; i++) {
            const Value *operand = op_operand(op, i);
            if (operand->kind == VALUE_GLOBAL && operand->global->linkage == LINKAGE_EXTERNAL &&
                !operand->global->is_constant && !operand->global->has_no_derivative &&
                type_reaches_float(context, operand->global->declared))
                return true;
        }
    }
    return false;
}

static bool holds_floats(Context *context, const Truncation *truncation, const Value *value) {
    return is_narrowed(truncation, value->type) || leads_to_floats(context, value);
}

// Whether the call may give back something that it computed from narrowed values. A logger does
// not.
static bool is_active_call(Context *context, const Truncation *truncation, const Op *call) {
    if (call->results.count && holds_floats(context, truncation, op_result(call)))
        return true;
    bool takes_floats = false, gives = call->results.count && op_result(call)->uses;
    for (int i = 1; i < call->operands.count; i++) {
        const Value *argument = op_operand(call, i);
        takes_floats |= holds_floats(context, truncation, argument);
        gives |= is_data_pointer(argument->type) && call_may_write(call, i);
    }
    return (takes_floats && gives) || call_acts_on_handle(context, call) ||
           ((call_traits(call) & CALL_USES_GLOBALS) && shares_float_globals(context, call));
}

static Obstacle hidden_callee(Context *context, const Op *call) {
    const Function *callee = op_callee(call);
    if (!callee)
        return (Obstacle){"a call through a pointer leads to a function that adc has not seen",
                          "add the file that defines the function; if it is static, use --embed",
                          .location = call->location};
    const char *option = constant_options(context, callee);
    const char *leave =
        format(context, "leave '%s' at full precision with %s", callee->name, option);
    if (callee->refusal) {
        CallSite *site = NEW(context, CallSite);
        *site = (CallSite){callee->name, call->location};
        return (Obstacle){callee->refusal->message, leave, .option = option,
                          .location = location_inlined(context, callee->refusal->location, site)};
    }
    if (callee->body) {
        Refusal mismatch = explain_mismatch(context, callee);
        return (Obstacle){mismatch.message, mismatch.advice, .location = call->location};
    }
    return (Obstacle){
        format(context, "cannot truncate call to '%s': no definition is visible", callee->name),
        format(context, "add the file that defines it; or %s", leave), .option = option,
        .location = call->location};
}

// These only move elements, and leave comparing them to a callback.
static bool sorts_or_searches(const Op *call) {
    const char *name = op_callee(call) ? op_callee(call)->name : "";
    return (strcmp(name, "qsort") == 0 || strcmp(name, "bsearch") == 0) &&
           callback_at(call, call->operands.count - 1);
}

static Obstacle leaked_slots(Context *context, const Op *call) {
    for (int i = 1; i < call->operands.count && !sorts_or_searches(call); i++)
        if (leads_to_floats(context, op_operand(call, i)))
            return (Obstacle){format(context, "'%s' is handed memory that holds encoded values",
                                     op_callee(call) ? op_callee(call)->name
                                                     : "a function that adc has not seen"),
                              "pass it the values one by one, or use --mode op",
                              .location = call->location};
    return none;
}

// adc can only put a function's variant in its place where it is named.
static Obstacle unknown_callback(Context *context, const Truncation *truncation, const Op *call) {
    for (int i = 1; op_callee(call) && i < call->operands.count; i++) {
        const Value *argument = op_operand(call, i);
        if (is_pointer(argument->type) && !is_data_pointer(argument->type) &&
            !ir_is_constant(argument) && !callback_at(call, i))
            return (Obstacle){format(context, "the function that '%s' is handed is not truncated",
                                     op_callee(call)->name),
                              "name the function in this call, and not a pointer to it",
                              call->location,
                              .is_tolerated = truncation->mode == TRUNCATE_OPERATIONS};
    }
    return none;
}

static Obstacle call_obstacle(Context *context, const Truncation *truncation, const Op *call) {
    const Function *callee = op_callee(call);
    if (call_runs_body(call))
        return none;
    bool is_left_alone =
        callee && (callee->derivation == DERIVE_AS_CONSTANT ||
                   (is_listed_in_library(callee) && !(call_traits(call) & CALL_COMMUNICATES)));
    if (!is_left_alone && is_active_call(context, truncation, call))
        return hidden_callee(context, call);
    Obstacle callback = unknown_callback(context, truncation, call);
    if (callback.message)
        return callback;
    return truncation->mode == TRUNCATE_MEMORY ? leaked_slots(context, call) : none;
}

// ---- Other ops ----

// Whether the cast's integer side takes part in arithmetic. Bits that are only copied stay a valid
// slot.
static bool computes_on_slot(const Truncation *truncation, const Op *cast) {
    const Value *from = op_operand(cast, 0), *to = op_result(cast);
    if (is_encoded(truncation, to->type))
        return from->kind == VALUE_INTEGER ? from->integer != 0
                                           : from->op && op_class(from->op) == CLASS_OPERATOR;
    for (const Use *use = to->uses; use && is_encoded(truncation, from->type); use = use->next)
        if (op_class(use->user) == CLASS_OPERATOR || use->user->code == OP_CONVERT)
            return true;
    return false;
}

static const char *operation_problem(const Truncation *truncation, const Op *op) {
    if (op->code == OP_BITCAST && computes_on_slot(truncation, op))
        return "the bits of an encoded value are not those that this code expects";
    bool is_atomic = op->code == OP_FETCH_ADD || (op->flags & OP_ATOMIC);
    if (is_atomic && is_encoded(truncation, op_operand(op, 1)->type))
        return "an encoded value cannot be added to atomically";
    return NULL;
}

Obstacle truncation_obstacle(Context *context, const Truncation *truncation, const Op *op) {
    if (op->code == OP_CALL)
        return call_obstacle(context, truncation, op);
    if (op_has_lanes(op))
        return (Obstacle){"cannot truncate code that runs in lanes",
                          "truncate the function first, and give it a width afterwards",
                          .location = op->location};
    bool steps = op->code == OP_NEXTTOWARD || (op->code == OP_NEXTAFTER && !is_native(truncation));
    if (steps && computes_in_format(truncation, op))
        return (Obstacle){format(context, "'%s' would step by the wide type's last place",
                                 op_info[op->code].spelling),
                          "add a step of your own to the value", .location = op->location};
    return (Obstacle){operation_problem(truncation, op), "use --mode op", .location = op->location};
}
