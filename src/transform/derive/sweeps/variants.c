// variants.c: wraps the sweeps of a function's body in the signatures that `variants.h` sets out.
#include "transform/derive/sweeps/variants.h"

#include "transform/mpi/messages.h"

enum { LAST_ARGUMENT_BIT = 63 };

uint64_t argument_bit(int position) {
    return UINT64_C(1) << (position < LAST_ARGUMENT_BIT ? position : LAST_ARGUMENT_BIT);
}

// ---- Declaring ----

static Function *declare(const Logic *logic, DerivativeKey key, const char *suffix,
                         const char *purpose) {
    Context *context = logic->module->context;
    const char *name = key.function->name;
    Function *function = module_add_function(logic->module, format(context, "%s_%s", name, suffix),
                                             LINKAGE_INTERNAL, NULL);
    function->source = key.function;
    function->location = key.function->location;
    function->derivation = key.function->derivation;
    function->comment = format(context, "%s: %s", name, purpose);
    return function;
}

static bool is_forward(DerivativeKey key) {
    return key.subject->activity->question->direction == DIRECTION_FORWARD;
}

static void declare_results(const Logic *logic, DerivativeKey key, Function *function) {
    FOR_EACH (Use *const, use, key.function->body->last->operands) {
        if (!key.is_result_unused)
            PUSH(logic->module->context, function->results, (*use)->value->type);
        if (!key.is_shadow_result_unused && has_shadow(key.subject->activity, (*use)->value))
            PUSH(logic->module->context, function->results, (*use)->value->type);
    }
}

// The values whose derivatives a variant takes as seeds, or else those whose derivatives it gives.
static ValueList ends_of(Context *context, DerivativeKey key, bool are_seeded) {
    const Region *body = key.function->body;
    return is_forward(key) == are_seeded ? body->arguments
                                         : op_operand_values(context, body->last, 0);
}

static void declare_derivatives(const Logic *logic, DerivativeKey key, Function *function) {
    Module *module = logic->module;
    ValueList ends = ends_of(module->context, key, false);
    FOR_EACH (Value *const, end, ends) {
        if (is_active(key.subject->activity, *end))
            PUSH(module->context, function->results,
                 derivative_type(module, (*end)->type, key.width));
        if (!is_forward(key) && needs_use_flag(key.subject->usage, *end))
            PUSH(module->context, function->results, type_basic(module->types, TYPE_BOOL));
    }
}

static void declare_combined(Logic *logic, DerivativeKey key, SubjectVariant *variant) {
    Function *function =
        is_forward(key) ? declare(logic, key, "jvp", "its values, and their tangents.")
                        : declare(logic, key, "vjp", "both sweeps, for a seed known in advance.");
    declare_results(logic, key, function);
    declare_derivatives(logic, key, function);
    variant->function = function;
}

static void declare_split(Logic *logic, DerivativeKey key, SubjectVariant *split) {
    Module *module = logic->module;
    const char *tag = format(module->context, "%s_saved", key.function->name);
    split->function =
        declare(logic, key, "forward", "the forward sweep. Saves what the second needs.");
    split->record = type_new_record(module->types, tag, false);
    split->record->record->holds_kept_values = true;
    split->second_pass = is_forward(key) ? declare(logic, key, "tangent", "the sweep of tangents.")
                                         : declare(logic, key, "reverse", "the reverse sweep.");
    declare_results(logic, key, split->function);
    PUSH(module->context, split->function->results, type_pointer(module->types, split->record));
    declare_derivatives(logic, key, split->second_pass);
}

// ---- Defining ----

static bool is_restrict(const Value *argument) {
    return argument->declared && (argument->declared->qualifiers & QUALIFIER_RESTRICT);
}

// The shadows of `restrict` pointers are distinct, but one that may stand for its primal is not.
static const Type *declared_shadow(const Sweep *sweep, const Value *argument) {
    return is_restrict(argument) && shadow_is_certain(sweep->activity, argument)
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
        if (sweep->activity->question->is_of_gradient && is_restrict(argument) && !shadow->declared)
            argument->declared = NULL; // It may be passed as its own shadow too.
        set_shadow(sweep, *source, shadow);
    }
    if (takes_mailbox(sweep->activity, sweep->key.function))
        sweep->mailbox =
            region_add_argument(sweep->module, sweep->body, mailbox_type(sweep->module), "mailbox");
}

static ValueList add_seeds(Sweep *sweep, Region *body) {
    ValueList seeds = {0};
    ValueList ends = ends_of(sweep->context, sweep->key, true);
    FOR_EACH (Value *const, end, ends) {
        Value *seed = NULL;
        if (is_active(sweep->activity, *end))
            seed =
                region_add_argument(sweep->module, body, zero_derivative(sweep, (*end)->type)->type,
                                    sweep->is_forward_mode ? NULL : "d_return");
        if (sweep->is_forward_mode)
            set_tangent(sweep, *end, seed);
        PUSH(sweep->context, seeds, seed);
    }
    return seeds;
}

static void add_results(const Sweep *sweep, ValueList *yielded) {
    FOR_EACH (Use *const, use, sweep->key.function->body->last->operands) {
        if (!sweep->key.is_result_unused)
            PUSH(sweep->context, *yielded, primal_of(sweep, (*use)->value));
        if (!sweep->key.is_shadow_result_unused && has_shadow(sweep->activity, (*use)->value))
            PUSH(sweep->context, *yielded, shadow_of(sweep, (*use)->value));
    }
}

static void add_derivatives(const Sweep *sweep, Builder *b, ValueList *yielded) {
    ValueList ends = ends_of(sweep->context, sweep->key, false);
    FOR_EACH (Value *const, end, ends) {
        if (is_active(sweep->activity, *end))
            PUSH(sweep->context, *yielded,
                 sweep->is_forward_mode ? tangent_of(sweep, *end) : adjoint_of(sweep, b, *end));
        if (!sweep->is_forward_mode && needs_use_flag(sweep->usage, *end))
            PUSH(sweep->context, *yielded, was_used(sweep, b, *end));
    }
}

static Scope *function_scope(const Sweep *sweep) {
    const Function *function = sweep->key.function;
    const BitSet *visible = objects_visible_to_callers(sweep->activity->effects, function);
    Scope *scope = NEW(sweep->context, Scope);
    scope->source = function->body;
    scope->owned = *all_objects(sweep->activity->points_to);
    bitset_unite(sweep->context, &scope->dead_after, &scope->owned);
    bitset_subtract(&scope->dead_after, visible);
    return scope;
}

// A variant gets its body only now, so that nothing inlines or inspects it half built. A tangent's
// loops keep the scratch of a gradient's, so its allocations keep their labels too.
static void set_body(const Logic *logic, Function *function, Region *body, bool keeps_labels) {
    FOR_EACH_NESTED_OP (op, body) {
        if (op_is_allocation(op) && op->origin && keeps_labels) {
            op->scratch = op->origin->scratch;
        } else if (op_is_allocation(op) && op->origin) {
            ConstOpList labels = {0};
            PUSH(logic->module->context, labels, op->origin);
            op_set_scratch(logic->module, op, labels);
        }
        op->origin = NULL;
    }
    function->body = body;
}

static void define_combined(Logic *logic, DerivativeKey key, Function *function) {
    Sweep *sweep = sweep_new(logic, key, region_new(logic->module));
    add_arguments(sweep);
    ValueList seeds = add_seeds(sweep, sweep->body);
    Builder b = builder_at_end(sweep->module, sweep->body);
    b.location = key.function->location;
    if (sweep->is_forward_mode) {
        open_mailbox(sweep, &b);
        sweep_jointly(sweep, &b, key.function->body);
        end_forward_messages(sweep, &b);
    } else {
        Scope *scope = function_scope(sweep);
        scope->seeds = seeds;
        scope->tape = new_tape(sweep);
        differentiate_scope(sweep, &b, scope);
    }

    ValueList yielded = {0};
    add_results(sweep, &yielded);
    add_derivatives(sweep, &b, &yielded);
    FOR_EACH (Value *const, tape, sweep->tapes)
        ir_op(&b, OP_TAPE_DESTROY, 1, tape);
    ir_yield(&b, yielded);
    sweep_discard(sweep);
    set_body(logic, function, sweep->body, sweep->is_forward_mode);
}

static BitSet overwritten_objects(const Sweep *sweep) {
    DerivativeKey key = sweep->key;
    BitSet objects = {0};
    if (key.other_memory_overwritten)
        bitset_unite(sweep->context, &objects,
                     objects_visible_to_callers(sweep->activity->effects, key.function));
    FOR_EACH (Value *const, argument, key.function->body->arguments)
        if (key.overwritten_arguments & argument_bit((*argument)->position))
            bitset_unite(sweep->context, &objects, objects_of(sweep, *argument));
    close_over_contents(sweep->activity->points_to, &objects);
    bitset_unite(sweep->context, &objects, objects_on_tapes(sweep->activity->effects));
    bitset_subtract(&objects, constant_objects(sweep->activity->points_to));
    return objects;
}

// Both sweeps are built in one region, which is then cut where they meet.
static void define_split(Logic *logic, DerivativeKey key, const SubjectVariant *augmented) {
    Module *module = logic->module;
    Sweep *sweep = sweep_new(logic, key, region_new(module));
    Region *second = region_new(module);
    sweep->is_split = true;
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
    add_derivatives(sweep, &b, &adjoints);
    ir_yield(&b, adjoints);
    while (scope->turn->next)
        op_move(scope->turn->next, second, NULL);
    op_erase(scope->turn);

    ValueList results = {0};
    add_results(sweep, &results);
    PUSH(module->context, results, scope->forward_record);
    ir_yield(&b, results);
    sweep_discard(sweep);
    set_body(logic, augmented->function, sweep->body, false);
    set_body(logic, augmented->second_pass, second, false);
}

// ---- Asking the Logic ----

// The words of the key that mean the same in every subject.
static MemoKey options_of(Context *context, DerivativeKey key, Mode mode) {
    MemoKey words =
        MEMO_KEY((uint64_t)key.width, key.strong_zero, key.spares_tape, key.is_result_unused,
                 key.is_shadow_result_unused, key.is_replayed, key.overwritten_arguments,
                 key.other_memory_overwritten, key.is_pinned, mode);
    MemoKey options = {0};
    FOR_EACH (const uint64_t, word, words)
        PUSH(context, options, *word);
    return options;
}

// The two passes of a split derivative share one plan, so they are built together.
static void build_variant(Logic *logic, DerivativeKey key, Mode mode, SubjectVariant *variant) {
    variant->source = key.function;
    variant->options = options_of(logic->module->context, key, mode);
    variant->is_differentiated_again = key.subject->activity->question->is_differentiated_again;
    variant->is_entry = key.function == key.subject->activity->program->entry;
    (mode == MODE_COMBINED ? declare_combined : declare_split)(logic, key, variant);
    open_variant(logic, variant);
    if (mode == MODE_COMBINED)
        define_combined(logic, key, variant->function);
    else
        define_split(logic, key, variant);
    close_variant(logic, variant);
}

// A second pass is asked for after its first, so that hit is not reported.
static const SubjectVariant *variant_for(Logic *logic, DerivativeKey key, Mode mode,
                                         bool reports_hit) {
    static const MemoTable variants = {sizeof(SubjectVariant)};
    Context *context = logic->module->context;
    MemoKey words = options_of(context, key, mode);
    PUSH(context, words, (uintptr_t)key.subject);
    PUSH(context, words, (uintptr_t)key.function);
    SubjectVariant *variant = reports_hit ? (SubjectVariant *)logic_variant(logic, &variants, words)
                                          : memo_record(logic->memo, &variants, words);
    if (!variant->function)
        build_variant(logic, key, mode, variant);
    return variant;
}

const SubjectVariant *logic_augmented(Logic *logic, DerivativeKey key) {
    return variant_for(logic, key, MODE_SECOND_PASS, true);
}

Function *logic_derivative(Logic *logic, DerivativeKey key, Mode mode) {
    const SubjectVariant *variant = variant_for(logic, key, mode, mode == MODE_COMBINED);
    return mode == MODE_COMBINED ? variant->function : variant->second_pass;
}
