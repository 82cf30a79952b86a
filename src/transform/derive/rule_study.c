// rule_study.c: follows a pointer parameter through a function and its callees.
#include "transform/derive/rule_study.h"

#include "analysis/calls/model.h"
#include "analysis/calls/shadow_needs.h"
#include "ir/clone.h"
#include "opt/passes.h"
#include "transform/derive/rule_variants.h"
#include "transform/derive/signature.h"

typedef enum {
    POINTER_IS_TESTED = 1, // Against null.
    POINTER_IS_READ = 2,
    POINTER_IS_WRITTEN = 4,
    POINTER_ESCAPES = 8,
} PointerFate;

enum { DEEPEST_CALLEE = 8 };

// A test that only stops the program, as `assert(d_x)` does, is no way to take null.
static bool is_assertion(const Op *test) {
    FOR_EACH_USE (use, op_result(test)) {
        const Op *user = use->user;
        if (user->code == OP_IF ? either_arm_ends_program(user)
                                : op_is_pure(user) && is_assertion(user))
            return true;
    }
    return false;
}

static unsigned fates_of(Context *context, const Value *pointer, int depth);

static unsigned fates_in_call(Context *context, const Use *use, int depth) {
    const Op *call = use->user;
    if (call_runs_body(call) && depth < DEEPEST_CALLEE)
        return fates_of(context, op_callee(call)->body->arguments.items[use->position - 1],
                        depth + 1);
    return POINTER_IS_READ | (call_may_write(call, use->position) ? POINTER_IS_WRITTEN : 0);
}

// A set of PointerFate.
static unsigned fates_of(Context *context, const Value *pointer, int depth) {
    PointerUses uses = {0};
    find_pointer_uses(context, pointer, &uses);
    unsigned fates = 0;
    FOR_EACH (const Use *, item, uses.others) {
        const Use *use = *item;
        if (use_tests_for_null(use))
            fates |= is_assertion(use->user) ? POINTER_IS_READ : POINTER_IS_TESTED;
        else if (use->user->code == OP_CALL && use->position > 0)
            fates |= fates_in_call(context, use, depth);
        else if (use_action(use) == MEMORY_NONE)
            fates |= POINTER_ESCAPES;
        else
            fates |= use_action(use) == MEMORY_READ ? POINTER_IS_READ : POINTER_IS_WRITTEN;
    }
    return fates;
}

static unsigned fates_of_parameter(Logic *logic, Function *function, int parameter) {
    return fates_of(logic->module->context,
                    logic_prepared(logic, function)->body->arguments.items[parameter], 0);
}

// A copy of the function with only the code that may run if the parameter is null.
static Function *given_null(Logic *logic, Function *function, int parameter, int depth) {
    Module *module = logic->module;
    Function *copy = clone_unlisted(module, logic_prepared(logic, function));
    const Value *pointer = copy->body->arguments.items[parameter];
    PointerUses uses = {0};
    find_pointer_uses(module->context, pointer, &uses);
    FOR_EACH (const Use *, item, uses.others) {
        Op *call = (*item)->user;
        if (call->code == OP_CALL && ir_before_casts((*item)->value) == pointer &&
            call_runs_body(call) && depth < DEEPEST_CALLEE &&
            (fates_in_call(module->context, *item, depth) & POINTER_IS_TESTED))
            op_set_callee(module, call,
                          given_null(logic, op_callee(call), (*item)->position - 1, depth + 1));
    }
    fold_null_tests(module, pointer, true);
    return logic_prepared(logic, copy);
}

// The rule's tests must guard every use of the shadow, and must not keep it from the rest of its
// work, as `if (!d_a || !d_x) return;` does.
static bool takes_null(Logic *logic, Function *rule, int parameter) {
    Function *rest = given_null(logic, rule, parameter, 0);
    FOR_EACH (Value *const, other, rest->body->arguments) {
        int position = (*other)->position;
        if (!is_data_pointer((*other)->type))
            continue;
        unsigned fates = fates_of_parameter(logic, rest, position);
        bool is_written = fates_of_parameter(logic, rule, position) & POINTER_IS_WRITTEN;
        if (position == parameter ? fates & (POINTER_IS_READ | POINTER_IS_WRITTEN)
                                  : is_written && !(fates & POINTER_IS_WRITTEN))
            return false;
    }
    return true;
}

static ShadowNeed need_of(Logic *logic, Function *rule, int parameter) {
    if (!has_own_body(rule))
        return SHADOW_PREFERRED;
    unsigned fates = fates_of_parameter(logic, rule, parameter);
    if (!fates || ((fates & POINTER_IS_TESTED) && takes_null(logic, rule, parameter)))
        return SHADOW_OPTIONAL;
    return fates == POINTER_ESCAPES ? SHADOW_PREFERRED : SHADOW_REQUIRED;
}

static void study_rule(Logic *logic, Function *function, Direction direction, Function *rule) {
    Module *module = logic->module;
    SplitPass pass = rule == function->rules->split.forward ? PASS_FIRST : PASS_WHOLE;
    Signature signature = rule_signature(module, function, direction, pass, NULL);
    for (int i = 0; i < signature.parameters.count; i++) {
        const Parameter *parameter = &signature.parameters.items[i];
        if (parameter->kind == PARAMETER_SHADOW && is_pointer(parameter->primal->declared))
            *shadow_need(module, function, direction, parameter->primal->number) =
                need_of(logic, rule, i);
    }
}

// Old code has no `const`.
static void note_read_only_arrays(Logic *logic, Function *function) {
    Context *context = logic->module->context;
    CallModel *model = NEW(context, CallModel);
    *model = *function->model;
    function->model = model;
    FOR_EACH (Value *const, array, logic_prepared(logic, function)->body->arguments)
        if ((*array)->position < MOST_MODELLED_ARGUMENTS && is_data_pointer((*array)->type) &&
            is_float((*array)->type->element) &&
            !(fates_of(context, *array, 0) & (POINTER_IS_WRITTEN | POINTER_ESCAPES)))
            model->arguments[(*array)->position] = ARGUMENT_IS_READ;
}

void study_rules(Logic *logic, Function *function) {
    const Rules *rules = function->rules;
    if (!rules || rules->is_scalar)
        return;
    Function *reverse = rules->split.forward ? rules->split.forward : rules->vjp;
    if (rules->jvp)
        study_rule(logic, function, DIRECTION_FORWARD, rules->jvp);
    if (reverse)
        study_rule(logic, function, DIRECTION_REVERSE, reverse);
    if (has_own_body(function))
        note_read_only_arrays(logic, function);
}
