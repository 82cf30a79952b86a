// calls.c: calls to the variants of a callee, by the conventions that `logic.h` sets out.
#include "transform/derive/library_rules.h"
#include "transform/derive/no_free.h"
#include "transform/derive/sweeps/rule_calls.h"
#include "transform/mpi/messages.h"

#include <assert.h>

static const Value *parameter_of(const Op *call, int operand) {
    return op_callee(call)->body->arguments.items[operand - 1];
}

static const Value *returned_by(const Op *call, int position) {
    return op_operand(op_callee(call)->body->last, position);
}

static void add_arguments(const Sweep *sweep, const Op *call, ValueList *arguments) {
    for (int i = 1; i < call->operands.count; i++) {
        PUSH(sweep->context, *arguments, primal_of(sweep, op_operand(call, i)));
        if (has_shadow(sweep->activity, parameter_of(call, i)))
            PUSH(sweep->context, *arguments, shadow_of(sweep, op_operand(call, i)));
    }
    if (takes_mailbox(sweep->activity, op_callee(call)))
        PUSH(sweep->context, *arguments, sweep->mailbox);
}

static void add_seeds(const Sweep *sweep, const Op *call, ValueList seeds, ValueList *arguments) {
    for (int i = 0; i < call->results.count; i++) {
        const Value *returned = returned_by(call, i);
        if (!is_active(sweep->activity, returned))
            continue;
        Value *zero = zero_derivative(sweep, returned->type);
        PUSH(sweep->context, *arguments, seeds.items[i] ? seeds.items[i] : zero);
    }
}

static void add_tangent_seeds(const Sweep *sweep, const Op *call, ValueList *arguments) {
    for (int i = 1; i < call->operands.count; i++)
        if (is_active(sweep->activity, parameter_of(call, i)))
            PUSH(sweep->context, *arguments, tangent_of(sweep, op_operand(call, i)));
}

// Returns how many of the variant's results that took.
static int take_results(Sweep *sweep, const Op *call, const Op *variant, DerivativeKey key) {
    int next = 0;
    FOR_EACH (Value *const, result, call->results) {
        if (!key.is_result_unused) {
            variant->results.items[next]->name = (*result)->name;
            value_map_set(&sweep->primals, *result, variant->results.items[next++]);
        }
        if (!key.is_shadow_result_unused &&
            has_shadow(sweep->activity, returned_by(call, (*result)->position)))
            set_shadow(sweep, *result, variant->results.items[next++]);
    }
    return next;
}

static void take_tangents(Sweep *sweep, const Op *call, const Op *variant, int next) {
    FOR_EACH (Value *const, result, call->results)
        if (is_active(sweep->activity, returned_by(call, (*result)->position)))
            set_tangent(sweep, *result, variant->results.items[next++]);
}

static void take_adjoints(Sweep *sweep, Builder *b, const Op *call, const Op *variant, int next) {
    for (int i = 1; i < call->operands.count; i++) {
        if (!is_active(sweep->activity, parameter_of(call, i)))
            continue;
        Value *adjoint = variant->results.items[next++];
        Value *flag = NULL;
        if (needs_use_flag(sweep->usage, parameter_of(call, i)))
            flag = variant->results.items[next++];
        Builder guarded =
            builder_if(b, needs_use_flag(sweep->usage, op_operand(call, i)) ? flag : NULL);
        add_adjoint(sweep, &guarded, op_operand(call, i), adjoint);
    }
}

// Leaving out an integer, such as a status, saves too little to be worth another variant.
static bool may_drop_results(const Op *call) {
    bool saves_work = false;
    FOR_EACH (Value *const, result, call->results) {
        if ((*result)->uses)
            return false;
        saves_work |= !is_integer((*result)->type);
    }
    return saves_work;
}

static DerivativeKey key_for(const Sweep *sweep, const Op *call) {
    bool is_unused = may_drop_results(call);
    return (DerivativeKey){.subject = sweep->key.subject,
                           .is_pinned = is_pinned(sweep, call),
                           .function = op_callee(call),
                           .width = sweep->key.width,
                           .strong_zero = sweep->key.strong_zero,
                           .is_result_unused = is_unused,
                           .is_shadow_result_unused = is_unused,
                           .is_replayed = sweep->key.is_replayed};
}

BitSet changed_before_second_sweep(const Sweep *sweep, const Op *call) {
    Effects later = effects_after(sweep, call);
    bitset_unite(sweep->context, &later.clobbers, &sweep->scope->overwritten);
    return later.clobbers;
}

// Says which of the memory that the callee reads may change before its second pass.
static DerivativeKey split_key_for(const Sweep *sweep, const Op *call) {
    DerivativeKey key = key_for(sweep, call);
    BitSet changed = changed_before_second_sweep(sweep, call);
    BitSet at_risk = {0};
    FOR_EACH_BIT (object, &effects_in(sweep, call)->reads)
        if (bitset_has(&changed, object))
            bitset_add(sweep->context, &at_risk, object);
    BitSet covered = {0};
    for (int i = 1; i < call->operands.count; i++) {
        BitSet reached = reachable_objects(sweep->activity->points_to, op_operand(call, i));
        if (!bitset_intersects(&reached, &at_risk))
            continue;
        key.overwritten_arguments |= argument_bit(i - 1);
        bitset_unite(sweep->context, &covered, &reached);
    }
    key.other_memory_overwritten = !bitset_is_subset(&at_risk, &covered);
    return key;
}

ValueList primal_arguments(const Sweep *sweep, const Op *call) {
    ValueList arguments = {0};
    for (int i = 1; i < call->operands.count; i++)
        PUSH(sweep->context, arguments, primal_of(sweep, op_operand(call, i)));
    return arguments;
}

static void call_inactive(Sweep *sweep, Builder *b, const Op *call) {
    ValueList arguments = primal_arguments(sweep, call);
    Op *plain = sweep->scope ? call_without_freeing(sweep->logic, sweep->key.subject, b, call,
                                                    sweep->scope->tape, arguments)
                             : ir_call(b, original_of(op_callee(call)), arguments);
    pin_like(sweep, call, plain);
    take_results(sweep, call, plain, (DerivativeKey){.is_shadow_result_unused = true});
}

static void call_first_pass(Sweep *sweep, Builder *b, const Op *call) {
    assert(sweep->scope);
    Step *step = step_of(sweep, call);
    step->callee_key = split_key_for(sweep, call);
    ValueList arguments = {0};
    PUSH(sweep->context, arguments, sweep->scope->tape);
    add_arguments(sweep, call, &arguments);
    step->forward =
        ir_call(b, logic_augmented(sweep->logic, step->callee_key)->function, arguments);
    take_results(sweep, call, step->forward, step->callee_key);
    LAST(step->forward->results)->name = format(sweep->context, "%s_saved", op_callee(call)->name);
}

static bool moves_shadow_pointers(const Sweep *sweep, const Op *call) {
    const Activity *activity = sweep->activity;
    const Effects *effects = effects_in(sweep, call);
    FOR_EACH_BIT (object, &effects->writes)
        if (bitset_has(&activity->shadowed, object) &&
            (activity->views->objects[object].cells & CELL_POINTER))
            return true;
    FOR_EACH (Value *const, result, call->results)
        if (is_pointer((*result)->type))
            return true;
    return bitset_intersects(&effects->allocates, &activity->shadowed);
}

static const RuleCaller *rule_caller(const Sweep *sweep, const Op *call) {
    if (is_exchange(sweep->activity, call))
        return &message_rule_caller;
    return is_core_call(sweep->module, call) ? &library_rule_caller : &users_rule_caller;
}

void forward_call(Sweep *sweep, Builder *b, const Op *call) {
    bool has_second_sweep = sweep->scope && !sweep->scope->is_only_run;
    if (is_differentiated_call(sweep->activity, call) &&
        (has_second_sweep || moves_shadow_pointers(sweep, call))) {
        call_first_pass(sweep, b, call);
    } else if (defined_callee(call)) {
        call_inactive(sweep, b, call);
    } else if (is_exchange(sweep->activity, call) ||
               (has_second_sweep && has_adjoint(sweep->activity, call))) {
        rule_caller(sweep, call)->forward(sweep, b, call);
    } else {
        copy_plainly(sweep, b, call);
    }
}

void reverse_call(Sweep *sweep, Builder *b, const Op *call) {
    if (!defined_callee(call)) {
        rule_caller(sweep, call)->reverse(sweep, b, call);
        return;
    }
    const Step *step = step_of(sweep, call);
    ValueList seeds = {0};
    FOR_EACH (Value *const, result, call->results)
        PUSH(sweep->context, seeds, adjoint_or_null(sweep, b, *result));
    ValueList arguments = {0};
    PUSH(sweep->context, arguments, LAST(step->forward->results));
    add_seeds(sweep, call, seeds, &arguments);
    Function *second_pass = logic_derivative(sweep->logic, step->callee_key, MODE_SECOND_PASS);
    take_adjoints(sweep, b, call, ir_call(b, second_pass, arguments), 0);
}

void fuse_call(Sweep *sweep, Builder *b, const Op *call, ValueList seeds) {
    ValueList arguments = {0};
    add_arguments(sweep, call, &arguments);
    add_seeds(sweep, call, seeds, &arguments);
    DerivativeKey key = key_for(sweep, call);
    const Op *variant = ir_call(b, logic_derivative(sweep->logic, key, MODE_COMBINED), arguments);
    take_adjoints(sweep, b, call, variant, take_results(sweep, call, variant, key));
}

void fuse_call_if(Sweep *sweep, Builder *b, const Op *call, ValueList seeds, Value *is_used) {
    Op *branch = ir_if(b, is_used);
    Builder used = builder_within(b, branch->regions[0]);
    fuse_call(sweep, &used, call, seeds);
    Value *fused = primal_of(sweep, op_result(call));
    Builder unused = builder_within(b, branch->regions[1]);
    call_inactive(sweep, &unused, call);
    Value *result = ir_if_result(b->module, branch, fused, primal_of(sweep, op_result(call)));
    value_map_set(&sweep->primals, op_result(call), ir_named(result, op_result(call)->name));
}

void joint_call(Sweep *sweep, Builder *b, const Op *call) {
    if (!defined_callee(call)) {
        rule_caller(sweep, call)->joint(sweep, b, call);
        return;
    }
    ValueList arguments = {0};
    add_arguments(sweep, call, &arguments);
    add_tangent_seeds(sweep, call, &arguments);
    DerivativeKey key = key_for(sweep, call);
    const Op *variant = ir_call(b, logic_derivative(sweep->logic, key, MODE_COMBINED), arguments);
    take_tangents(sweep, call, variant, take_results(sweep, call, variant, key));
}

void tangent_call(Sweep *sweep, Builder *b, const Op *call) {
    if (!defined_callee(call)) {
        rule_caller(sweep, call)->tangent(sweep, b, call);
        return;
    }
    const Step *step = step_of(sweep, call);
    ValueList arguments = {0};
    PUSH(sweep->context, arguments, LAST(step->forward->results));
    add_tangent_seeds(sweep, call, &arguments);
    Function *second_pass = logic_derivative(sweep->logic, step->callee_key, MODE_SECOND_PASS);
    take_tangents(sweep, call, ir_call(b, second_pass, arguments), 0);
}
