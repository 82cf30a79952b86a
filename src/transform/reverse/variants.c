// variants.c: wraps the sweeps of a function's body in the signatures that `logic.h` sets out.
#include "transform/reverse/variants.h"

#include "transform/reverse/sweep.h"

enum { LAST_ARGUMENT_BIT = 63 };

uint64_t argument_bit(int position) {
    return UINT64_C(1) << (position < LAST_ARGUMENT_BIT ? position : LAST_ARGUMENT_BIT);
}

// ---- Declaring ----

static Function *declare(const Logic *logic, AugmentedKey key, const char *suffix,
                         const char *purpose) {
    Context *context = logic->module->context;
    const char *name = key.function->name;
    Function *function = module_add_function(logic->module, format(context, "%s_%s", name, suffix),
                                             LINKAGE_INTERNAL, NULL);
    function->location = key.function->location;
    function->comment = format(context, "%s: %s", name, purpose);
    return function;
}

static void declare_results(const Logic *logic, AugmentedKey key, Function *function) {
    FOR_EACH (Use *const, use, key.function->body->last->operands) {
        PUSH(logic->module->context, function->results, (*use)->value->type);
        if (has_shadow(key.subject->activity, (*use)->value))
            PUSH(logic->module->context, function->results, (*use)->value->type);
    }
}

static void declare_adjoints(const Logic *logic, AugmentedKey key, Function *function) {
    Module *module = logic->module;
    FOR_EACH (Value *const, argument, key.function->body->arguments) {
        if (is_active(key.subject->activity, *argument))
            PUSH(module->context, function->results, adjoint_type(module, (*argument)->type));
        if (needs_use_flag(key.subject->usage, *argument))
            PUSH(module->context, function->results, type_basic(module->types, TYPE_BOOL));
    }
}

Function *declare_combined(Logic *logic, AugmentedKey key) {
    Function *function = declare(logic, key, "vjp", "both sweeps, for a seed known in advance.");
    declare_results(logic, key, function);
    declare_adjoints(logic, key, function);
    return function;
}

Augmented declare_split(Logic *logic, AugmentedKey key) {
    Module *module = logic->module;
    Augmented augmented = {
        .function =
            declare(logic, key, "forward", "the forward sweep. Saves what the reverse needs."),
        .record = type_new_record(module->types,
                                  format(module->context, "%s_saved", key.function->name), false)};
    declare_results(logic, key, augmented.function);
    PUSH(module->context, augmented.function->results,
         type_pointer(module->types, augmented.record));
    augmented.second_pass = declare(logic, key, "reverse", "the reverse sweep.");
    declare_adjoints(logic, key, augmented.second_pass);
    return augmented;
}

// ---- Defining ----

// The shadows of `restrict` pointers are distinct, but one that may stand for its primal is not.
static const Type *declared_shadow(const Sweep *sweep, const Value *argument) {
    bool is_restrict = argument->declared && (argument->declared->qualifiers & QUALIFIER_RESTRICT);
    return is_restrict && shadow_is_certain(sweep->activity, argument)
               ? type_qualified(sweep->module->types, argument->type, QUALIFIER_RESTRICT)
               : NULL;
}

static void add_arguments(Sweep *sweep) {
    FOR_EACH (Value *const, source, sweep->key.function->body->arguments) {
        const Type *type = (*source)->type;
        Value *argument = region_add_argument(sweep->module, sweep->body, type, (*source)->name);
        if ((*source)->declared && (*source)->declared->plain == type)
            argument->declared = (*source)->declared;
        value_map_set(&sweep->primals, *source, argument);
        if (!has_shadow(sweep->activity, *source))
            continue;
        Value *shadow = region_add_argument(sweep->module, sweep->body, type, NULL);
        shadow->declared = declared_shadow(sweep, *source);
        set_shadow(sweep, *source, shadow);
    }
}

static ValueList add_seeds(const Sweep *sweep, Region *body) {
    ValueList seeds = {0};
    FOR_EACH (Use *const, use, sweep->key.function->body->last->operands) {
        const Value *result = (*use)->value;
        Value *seed = NULL;
        if (is_active(sweep->activity, result))
            seed = region_add_argument(sweep->module, body,
                                       adjoint_type(sweep->module, result->type), "d_return");
        PUSH(sweep->context, seeds, seed);
    }
    return seeds;
}

static void add_results(const Sweep *sweep, ValueList *yielded) {
    FOR_EACH (Use *const, use, sweep->key.function->body->last->operands) {
        PUSH(sweep->context, *yielded, primal_of(sweep, (*use)->value));
        if (has_shadow(sweep->activity, (*use)->value))
            PUSH(sweep->context, *yielded, shadow_of(sweep, (*use)->value));
    }
}

static void add_adjoints(const Sweep *sweep, Builder *b, ValueList *yielded) {
    FOR_EACH (Value *const, argument, sweep->key.function->body->arguments) {
        if (is_active(sweep->activity, *argument))
            PUSH(sweep->context, *yielded, adjoint_of(sweep, b, *argument));
        if (needs_use_flag(sweep->usage, *argument))
            PUSH(sweep->context, *yielded, was_used(sweep, b, *argument));
    }
}

static Scope *function_scope(const Sweep *sweep) {
    const Function *function = sweep->key.function;
    const BitSet *visible = objects_visible_to_callers(sweep->activity->effects, function);
    Scope *scope = NEW(sweep->context, Scope);
    scope->source = function->body;
    for (int i = object_count(sweep->activity->points_to) - 1; i >= 0; i--) {
        bitset_add(sweep->context, &scope->owned, i);
        if (!bitset_has(visible, i))
            bitset_add(sweep->context, &scope->dead_after, i);
    }
    return scope;
}

// A variant gets its body only now, so that nothing inlines or inspects it half built.
static void finish(const Logic *logic, Function *function, Region *body) {
    FOR_EACH_NESTED_OP (op, body)
        op->origin = NULL;
    function->body = body;
    simplify_function(logic->module, function, logic->level);
}

void define_combined(Logic *logic, AugmentedKey key, Function *function) {
    Sweep *sweep = sweep_new(logic, key, region_new(logic->module));
    add_arguments(sweep);
    Scope *scope = function_scope(sweep);
    scope->seeds = add_seeds(sweep, sweep->body);
    scope->tape = new_tape(sweep);
    Builder b = builder_at_end(sweep->module, sweep->body);
    b.location = key.function->location;
    differentiate_scope(sweep, &b, scope);

    ValueList yielded = {0};
    add_results(sweep, &yielded);
    add_adjoints(sweep, &b, &yielded);
    FOR_EACH (Value *const, tape, sweep->tapes)
        ir_op(&b, OP_TAPE_DESTROY, 1, tape);
    ir_yield(&b, yielded);
    finish(logic, function, sweep->body);
}

static BitSet overwritten_objects(const Sweep *sweep) {
    AugmentedKey key = sweep->key;
    BitSet objects = {0};
    if (key.other_memory_overwritten)
        bitset_unite(sweep->context, &objects,
                     objects_visible_to_callers(sweep->activity->effects, key.function));
    FOR_EACH (Value *const, argument, key.function->body->arguments)
        if (key.overwritten_arguments & argument_bit((*argument)->position))
            bitset_unite(sweep->context, &objects, objects_of(sweep, *argument));
    close_over_contents(sweep->activity->points_to, &objects);
    FOR_EACH_BIT (i, &objects) {
        const Object *object = object_at(sweep->activity->points_to, i);
        if (object->kind == OBJECT_GLOBAL && object->global->is_constant)
            bitset_remove(&objects, i);
    }
    return objects;
}

// Both sweeps are built in one region, which is then cut where they meet.
void define_split(Logic *logic, AugmentedKey key, const Augmented *augmented) {
    Module *module = logic->module;
    Sweep *sweep = sweep_new(logic, key, region_new(module));
    Region *second = region_new(module);
    Builder b = builder_at_end(module, sweep->body);
    b.location = key.function->location;
    Scope *scope = function_scope(sweep);
    scope->tape = region_add_argument(module, sweep->body, ir_type(&b, TYPE_TAPE), "tape");
    add_arguments(sweep);
    scope->overwritten = overwritten_objects(sweep);
    scope->record = augmented->record;
    scope->reverse_record =
        region_add_argument(module, second, LAST(augmented->function->results), "saved");
    scope->seeds = add_seeds(sweep, second);
    differentiate_scope(sweep, &b, scope);

    ValueList adjoints = {0};
    add_adjoints(sweep, &b, &adjoints);
    ir_yield(&b, adjoints);
    while (scope->turn->next)
        op_move(scope->turn->next, second, NULL);
    op_erase(scope->turn);

    ValueList results = {0};
    add_results(sweep, &results);
    PUSH(module->context, results, scope->forward_record);
    ir_yield(&b, results);
    finish(logic, augmented->function, sweep->body);
    finish(logic, augmented->second_pass, second);
}
