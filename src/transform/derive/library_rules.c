// library_rules.c: makes a core's call model from its prototype and its rules.
#include "transform/derive/library_rules.h"

#include "analysis/calls/model.h"
#include "analysis/calls/shadow_needs.h"
#include "ir/clone.h"
#include "opt/passes.h"
#include "opt/pipeline.h"
#include "transform/derive/overrides.h"
#include "transform/derive/signature.h"

#include <string.h>

// ---- Helpers ----

static bool calls_with_struct(const Op *op) {
    const Function *callee = op->code == OP_CALL ? op_callee(op) : NULL;
    if (!callee || callee->origin != ORIGIN_RUNTIME || !callee->signature)
        return false;
    FOR_EACH (const Type *const, parameter, callee->signature->parameters)
        if (is_aggregate(*parameter))
            return true;
    return is_aggregate(callee->signature->element);
}

static bool is_library_rule(const Function *function) {
    return function && function->origin == ORIGIN_RUNTIME &&
           (has_suffix(function->name, "_tangent") || has_suffix(function->name, "_reverse"));
}

// A second derivative would otherwise merge the arrays that a helper with a struct is given, and
// take the constant ones to be written. A rule within another has to be specialised with it.
static void inline_helpers(Module *module, Function *function) {
    static const MemoTable done = {sizeof(bool)};
    bool *is_done = side_record(module, &done, function);
    if (*is_done)
        return;
    *is_done = true;
    OpList calls = region_ops_with(module->context, function->body, OP_CALL);
    FOR_EACH (Op *const, call, calls) {
        Function *callee = op_callee(*call);
        if (callee && callee->origin == ORIGIN_RUNTIME)
            inline_helpers(module, callee);
        if (calls_with_struct(*call) || is_library_rule(callee))
            inline_call(module, *call);
    }
    if (calls.count)
        prepare_function(module, function, OPTIMIZE_PLAIN);
}

// ---- Cores ----

// Copies of a core share its Rules.
static LibraryRules *record_for(const Module *module, const Function *core) {
    static const MemoTable rules = {sizeof(LibraryRules)};
    return side_record(module, &rules, core->rules);
}

const LibraryRules *library_rules_of(const Module *module, const Function *function) {
    return function && function->rules && record_for(module, function)->arrays
               ? record_for(module, function)
               : NULL;
}

bool is_core_call(const Module *module, const Op *op) {
    return op->code == OP_CALL && library_rules_of(module, op_callee(op));
}

bool describes_array(const Op *op) {
    return op->code == OP_CALL && op_callee(op) && strcmp(op_callee(op)->name, "adc_array") == 0;
}

int position_of_parameter(const Function *function, const char *name) {
    FOR_EACH (Value *const, parameter, function->body->arguments)
        if (strcmp((*parameter)->name, name) == 0)
            return (*parameter)->position + 1;
    return 0;
}

// Leaves the core with its work alone, and gives a function that has only the descriptions.
static Function *split_off_descriptions(Module *module, Function *core) {
    Function *arrays = clone_unlisted(module, core);
    arrays->signature = NULL;
    arrays->results = (TypeList){0};
    while (!describes_array(arrays->body->last))
        op_abandon(module, arrays->body->last);
    Builder end = builder_at_end(module, arrays->body);
    ir_yield(&end, (ValueList){0});
    FOR_EACH_OP (op, core->body)
        if (describes_array(op))
            op_erase(op);
    return arrays;
}

static const CallModel *model_of_core(Context *context, const Function *core,
                                      const Function *reverse) {
    CallModel *model = NEW(context, CallModel);
    model->traits = CALL_IS_SHALLOW | CALL_ONLY_COMPUTES;
    FOR_EACH (Value *const, parameter, core->body->arguments)
        if (!position_of_parameter(reverse, format(context, "d_%s", (*parameter)->name)))
            model->passive |= UINT32_C(1) << (*parameter)->position;
    return model;
}

void set_library_rules(Module *module, Function *core, Function *tangent, Function *reverse) {
    inline_helpers(module, core);
    inline_helpers(module, tangent);
    inline_helpers(module, reverse);
    core->derivation = DERIVE_BY_RULE;
    core->rules = NEW(module->context, Rules);
    core->model = model_of_core(module->context, core, reverse);
    for (int i = 1; i <= core->body->arguments.count; i++)
        *shadow_need(module, core, DIRECTION_FORWARD, i) =
            *shadow_need(module, core, DIRECTION_REVERSE, i) = SHADOW_OPTIONAL;
    *record_for(module, core) =
        (LibraryRules){tangent, reverse, split_off_descriptions(module, core)};
}

// ---- Adapters ----

static bool converts_to(const Type *from, const Type *to) {
    if (is_pointer(from) && is_pointer(to) && is_float(from->element) && is_float(to->element))
        return from->element->plain == to->element->plain;
    return is_pointer(from) == is_pointer(to) && is_float(from) == is_float(to);
}

// A call may pass more than the adapter takes, as it does the lengths of Fortran's strings.
static bool fits_adapter(ValueList arguments, const Function *adapter) {
    FOR_EACH (Value *const, parameter, adapter->body->arguments)
        if ((*parameter)->position >= arguments.count ||
            !converts_to(arguments.items[(*parameter)->position]->type, (*parameter)->type))
            return false;
    return true;
}

// Fortran's subroutines are often declared to give an int, which then means nothing.
static bool gives_like_adapter(const Op *call, const Function *adapter) {
    if (!call->results.count)
        return true;
    return adapter->results.count ? converts_to(adapter->results.items[0], op_result(call)->type)
                                  : is_integer(op_result(call)->type);
}

// A call that does not fit is left as it is, to be refused if derivatives pass through it.
static bool adapt_call(Module *module, Op *call, Function *adapter) {
    ValueList arguments = op_operand_values(module->context, call, 1);
    if (!fits_adapter(arguments, adapter) || !gives_like_adapter(call, adapter))
        return false;
    Builder b = builder_before(module, call);
    arguments.count = adapter->body->arguments.count;
    FOR_EACH (Value *const, parameter, adapter->body->arguments) {
        Value **argument = &arguments.items[(*parameter)->position];
        *argument = ir_convert(&b, *argument, (*parameter)->type);
    }
    Op *adapted = ir_call(&b, adapter, arguments), *next = call->next;
    Location location = call->location;
    Region *region = call->parent;
    if (call->results.count && adapted->results.count)
        ir_replace_uses(op_result(call), ir_convert(&b, op_result(adapted), op_result(call)->type));
    op_abandon(module, call);
    const Op *previous = adapted->previous;
    inline_call(module, adapted);
    for (Op *op = previous ? previous->next : region->first; op != next; op = op->next)
        FOR_EACH_OP_FROM (inner, op)
            inner->location = location;
    return true;
}

void adapt_routine(Module *module, Function *routine, Function *adapter) {
    if (routine->derivation != DERIVE_FROM_BODY)
        return;
    Function *stand_in = routine->signature->is_variadic ? NULL : add_stand_in(module, routine);
    FOR_EACH (Function *const, function, module->functions) {
        if (!(*function)->body)
            continue;
        OpList calls = region_ops_with(module->context, (*function)->body, OP_CALL);
        FOR_EACH (Op *const, call, calls)
            if (op_callee(*call) == routine && adapt_call(module, *call, adapter) &&
                *function == stand_in)
                *stand_in_of(module, routine) = stand_in;
    }
}
