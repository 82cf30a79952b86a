// pattern.c: the pattern's variants of a function, each of which the Logic makes once.
#include "ir/verify.h"
#include "transform/sparse/walk.h"

void pass_pattern_run(Context *context, PatternRun run, ValueList *arguments) {
    PUSH(context, *arguments, run.state);
    PUSH(context, *arguments, run.log);
    PUSH(context, *arguments, run.tape);
}

// ---- Defining ----

static Value *add_argument(const PatternWalk *walk, const Type *type, const char *name) {
    return region_add_argument(walk->sweep->module, walk->sweep->body, type, name);
}

static void add_arguments(PatternWalk *walk, const Builder *b, const Region *source) {
    Sweep *sweep = walk->sweep;
    FOR_EACH (Value *const, argument, source->arguments) {
        value_map_set(&sweep->primals, *argument,
                      add_argument(walk, (*argument)->type, (*argument)->name));
        if (has_sets(walk) && has_shadow(sweep->activity, *argument))
            set_shadow(sweep, *argument, add_argument(walk, (*argument)->type, NULL));
    }
    FOR_EACH (Value *const, argument, source->arguments)
        if (has_sets(walk) && is_active(sweep->activity, *argument))
            set_tangent(sweep, *argument,
                        add_argument(walk, zero_derivative(sweep, (*argument)->type)->type, NULL));
    const Type *address = ir_pointer_type(b, TYPE_VOID);
    walk->run.state =
        add_argument(walk, address, walk->goal == FINDS_FINGERPRINT ? "hash" : "graph");
    walk->run.log = add_argument(walk, type_pointer(b->module->types, address), "stores");
    walk->run.tape = add_argument(walk, ir_type(b, TYPE_TAPE), "tape");
}

// Before the body is walked, this has the right types already.
static ValueList results_of(const PatternWalk *walk, const Region *source) {
    const Sweep *sweep = walk->sweep;
    ValueList results = {0};
    FOR_EACH (Use *const, use, source->last->operands) {
        PUSH(sweep->context, results, value_or_zero(walk, (*use)->value));
        if (has_sets(walk) && has_shadow(sweep->activity, (*use)->value))
            PUSH(sweep->context, results, shadow_or_zero(walk, (*use)->value));
    }
    FOR_EACH (Use *const, use, source->last->operands)
        if (has_sets(walk) && is_active(sweep->activity, (*use)->value))
            PUSH(sweep->context, results, tangent_of(sweep, (*use)->value));
    return results;
}

static Function *declare_variant(const PatternWalk *walk, Function *source) {
    static const char *const suffixes[] = {"sets", "possible_sets", "values"};
    static const char *const hashing_suffixes[] = {"hash", "possible_hash", "values"};
    Module *module = walk->sweep->module;
    const char *suffix =
        (walk->goal == FINDS_FINGERPRINT ? hashing_suffixes : suffixes)[walk->course];
    Function *variant = module_add_function(
        module, format(module->context, "%s_%s", source->name, suffix), LINKAGE_INTERNAL, NULL);
    variant->source = source;
    variant->location = source->location;
    variant->comment = format(module->context, "%s: %s", source->name,
                              has_sets(walk) ? "which inputs its values depend on."
                                             : "what its pattern rests on.");
    ValueList results = results_of(walk, source->body);
    FOR_EACH (Value *const, result, results)
        PUSH(module->context, variant->results, (*result)->type);
    return variant;
}

static void define_variant(PatternWalk *walk, const Function *source, Function *variant) {
    Sweep *sweep = walk->sweep;
    Builder b = builder_at_end(sweep->module, sweep->body);
    b.location = source->location;
    add_arguments(walk, &b, source->body);
    FOR_EACH (Value *const, argument, source->body->arguments)
        if (source == sweep->activity->program->entry && is_integer((*argument)->type) &&
            is_decisive(walk->structure, *argument))
            add_to_hash(walk, &b, primal_of(sweep, *argument));
    walk_region(walk, &b, source->body);
    ir_yield(&b, results_of(walk, source->body));
    FOR_EACH_NESTED_OP (op, sweep->body)
        op->origin = NULL;
    variant->body = sweep->body;
    if (sweep->context->verify_passes)
        ir_verify(sweep->module, variant, "finding the pattern");
    simplify_function(sweep->module, variant, sweep->logic->level);
}

static Function *variant_for(Logic *logic, DerivativeKey key, PatternGoal goal, WalkCourse course) {
    static const MemoTable variants = {sizeof(Function *)};
    Function **variant = logic_variant(
        logic, &variants, MEMO_KEY((uintptr_t)key.subject, (uintptr_t)key.function, goal, course));
    if (*variant)
        return *variant;
    PatternWalk walk = {sweep_new(logic, key, region_new(logic->module)),
                        logic_structure(logic, key.subject), goal, course,
                        .outlooks = &(ValueMap){.context = logic->module->context}};
    *variant = declare_variant(&walk, key.function);
    define_variant(&walk, key.function, *variant);
    sweep_discard(walk.sweep);
    return *variant;
}

Function *logic_pattern(Logic *logic, const Subject *subject, PatternGoal goal) {
    DerivativeKey key = {subject, subject->activity->program->entry, .width = 1};
    return variant_for(logic, key, goal, COURSE_TAKEN);
}

// ---- Calling ----

// What a finished variant has no use for need not be computed.
static void drop_unused(Module *module, const Function *variant, ValueList arguments) {
    for (int i = 0; variant->body && i < arguments.count; i++) {
        const Type *type = arguments.items[i]->type;
        if (!variant->body->arguments.items[i]->uses && type->kind != TYPE_TAPE)
            arguments.items[i] = ir_zero(module, type);
    }
}

static ValueList arguments_for(const PatternWalk *walk, const Op *call) {
    const Sweep *sweep = walk->sweep;
    const ValueList *parameters = &op_callee(call)->body->arguments;
    ValueList arguments = {0};
    FOR_EACH (Value *const, parameter, *parameters) {
        Value *argument = op_operand(call, (*parameter)->position + 1);
        PUSH(sweep->context, arguments, value_or_zero(walk, argument));
        if (has_sets(walk) && has_shadow(sweep->activity, *parameter))
            PUSH(sweep->context, arguments, shadow_or_zero(walk, argument));
    }
    FOR_EACH (Value *const, parameter, *parameters)
        if (has_sets(walk) && is_active(sweep->activity, *parameter))
            PUSH(sweep->context, arguments,
                 tangent_of(sweep, op_operand(call, (*parameter)->position + 1)));
    pass_pattern_run(sweep->context, walk->run, &arguments);
    return arguments;
}

static void take_results(const PatternWalk *walk, const Op *call, ValueList given) {
    Sweep *sweep = walk->sweep;
    const Op *yield = op_callee(call)->body->last;
    Value **next = given.items;
    FOR_EACH (Value *const, result, call->results) {
        value_map_set(&sweep->primals, *result, *next++);
        if (has_sets(walk) && has_shadow(sweep->activity, op_operand(yield, (*result)->position)))
            set_shadow(sweep, *result, *next++);
    }
    FOR_EACH (Value *const, result, call->results)
        if (has_sets(walk) && is_active(sweep->activity, op_operand(yield, (*result)->position)))
            set_tangent(sweep, *result, *next++);
}

static bool only_gives_constants(const Function *variant) {
    if (!variant->body || variant->body->first != variant->body->last)
        return false;
    FOR_EACH (Use *const, use, variant->body->last->operands)
        if (!ir_is_constant((*use)->value))
            return false;
    return true;
}

void walk_call(const PatternWalk *walk, Builder *b, const Op *call) {
    DerivativeKey key = walk->sweep->key;
    key.function = op_callee(call);
    Function *variant = variant_for(walk->sweep->logic, key, walk->goal, walk->course);
    ValueList arguments = arguments_for(walk, call);
    drop_unused(b->module, variant, arguments);
    take_results(walk, call,
                 only_gives_constants(variant)
                     ? op_operand_values(b->module->context, variant->body->last, 0)
                     : ir_call(b, variant, arguments)->results);
}
