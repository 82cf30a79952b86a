// entries.c: finds the entries of a sparse matrix, and tests that later arguments have no others.
//
// The test costs little, as it only compares fingerprints. Where one is new, the entries are found
// again, and it is enough that the pattern has them all.
#include "driver/sparse/sparse.h"

#include "driver/modes/wrapper.h"
#include "ir/helper.h"
#include "transform/sparse/pattern.h"

typedef struct {
    Function *fingerprint; // The entry's variant.
    // Takes the parameters, a plan, and whether only to compare with that. Gives whether it fits.
    Function *search;
} Finders;

static PatternGoal goal_of(const Derivative *asked) {
    return asked->form == FORM_HESSIAN ? FINDS_HESSIAN : FINDS_JACOBIAN;
}

static Value *new_store_log(Builder *b) {
    return ir_zeroed_variable(b, ir_pointer_type(b, TYPE_VOID), "stores");
}

static void undo_stores(Builder *b, Value *log) {
    ir_call_helper(b, "adc_undo_stores", NULL, ARGUMENTS(log));
}

// ---- The sets ----

// Tells the graph of the shadows that have been made so far in the function.
static void declare_shadows(const Builder *end, Value *graph) {
    OpList ops = region_ops(end->module->context, end->region);
    FOR_EACH (Op *const, op, ops) {
        if (!op_is_allocation(*op) || !type_holds_float(op_result(*op)->type->element))
            continue;
        Builder b = builder_after(end->module, *op);
        declare_shadow(&b, graph, op_result(*op), allocation_bytes(&b, *op));
    }
}

static void declare_global_shadows(Builder *b, DerivativeKey key, Logic *logic, Value *graph) {
    const Activity *activity = key.subject->activity;
    FOR_EACH_BIT (object, &activity->shadowed) {
        if (object_at(activity->points_to, object)->kind != OBJECT_GLOBAL)
            continue;
        Global *shadow = logic_shadow_global(logic, key.subject, object, 1, false);
        declare_shadow(b, graph, ir_global_address(b->module, shadow),
                       ir_size(b->module, type_size(shadow->declared)));
    }
}

// It has the parameters of a tangent, and then those of a PatternRun.
static Function *wrap_sets(Wrapper *wrapper, PatternGoal goal) {
    draft_pass(wrapper, PASS_WHOLE);
    Draft *draft = &wrapper->draft;
    Builder *b = &draft->b;
    const Type *address = ir_pointer_type(b, TYPE_VOID);
    PatternRun run = {.state = draft_parameter(draft, address, "graph")};
    run.log = draft_parameter(draft, type_pointer(b->module->types, address), "stores");
    run.tape = draft_parameter(draft, ir_type(b, TYPE_TAPE), "tape");
    ValueList arguments = {0};
    prepare_shadows(wrapper, run.tape, &arguments);
    declare_shadows(b, run.state);
    declare_global_shadows(b, wrapper->key, wrapper->logic, run.state);
    prepare_seeds(wrapper, &arguments);
    pass_pattern_run(b->module->context, run, &arguments);
    Op *call = ir_call(b, logic_pattern(wrapper->logic, wrapper->key.subject, goal), arguments);
    undo_stores(b, run.log);
    int result_count = deliver_results(wrapper, call);
    deliver_derivatives(wrapper, call, result_count);
    return finish_wrapper(wrapper, wrapper->derivative->name, call,
                          result_count ? op_result(call) : NULL);
}

// ---- The search ----

typedef struct {
    FloatVisitor visitor; // First, so that a visit can find the rest.
    Value *graph;
} SideVisitor;

static void seed_input(const FloatVisitor *visitor, Builder *b, Value *shadow, Value *number) {
    (void)visitor;
    Value *handle = ir_call_helper(b, "adc_input_set", ir_type(b, TYPE_FLOAT), ARGUMENTS(number));
    ir_store(b, shadow, ir_convert(b, handle, shadow->type->element));
}

static void note_output(const FloatVisitor *visitor, Builder *b, Value *shadow, Value *number) {
    Value *handle = ir_convert(b, ir_load(b, shadow), ir_type(b, TYPE_FLOAT));
    ir_call_helper(b, "adc_output_set", NULL,
                   ARGUMENTS(((const SideVisitor *)visitor)->graph, number, handle));
}

static void call_for_sets(Builder *b, Function *sets, const WideSweeps *sweeps, PatternRun run) {
    Signature signature = signature_of(b->module, &sweeps->derivative, PASS_WHOLE);
    ValueList arguments = passed_arguments(b->module->context, &signature, sweeps->sides->passed);
    pass_pattern_run(b->module->context, run, &arguments);
    ir_call(b, sets, arguments);
}

static Function *build_search(Logic *logic, const Derivative *asked, const Derivative *tangent,
                              Function *sets) {
    Module *module = logic->module;
    Draft draft =
        draft_new(module, type_basic(module->types, TYPE_BOOL), asked->function->location);
    Builder *b = &draft.b;
    FOR_EACH (const Primal, parameter, asked->parameters)
        PUSH(module->context, draft.primals,
             draft_parameter(&draft, parameter->declared, parameter->name));
    Value *plan = draft_parameter(&draft, ir_pointer_type(b, TYPE_VOID), "plan");
    Value *only_compares = draft_parameter(&draft, ir_type(b, TYPE_BOOL), "only_compares");
    const Type *result = asked->function->signature->element;
    draft.result_buffer = is_aggregate(result) ? ir_variable(b, result->plain, "result") : NULL;

    Sides sides = find_sides(logic, &draft, tangent);
    WideSweeps sweeps = open_sweeps(logic, b, &sides, tangent);
    Builder opened = builder_after(module, sweeps.tape->op);
    ir_call_helper(&opened, "adc_plan_tie", NULL, ARGUMENTS(plan, sweeps.tape));
    Value *graph = ir_call_helper(b, "adc_graph_new", plan->type,
                                  ARGUMENTS(sweeps.tape, sides.rows, sides.columns));
    FOR_EACH (const Primal, side, sides.all)
        declare_shadow(b, ir_named(graph, "graph"), sides.passed[side->number].as[PARAMETER_SHADOW],
                       ir_mul(b, sides.counts[side->number],
                              ir_size(module, type_size(primal_element(side)))));
    clear_shadows(b, &sides, 1);
    visit_floats(b, &sides, true, 1, &(FloatVisitor){seed_input});
    call_for_sets(b, sets, &sweeps, (PatternRun){graph, new_store_log(b), sweeps.tape});
    visit_floats(b, &sides, false, 1, &(SideVisitor){{note_output}, graph}.visitor);
    const char *helper = asked->form == FORM_HESSIAN ? "adc_find_hessian" : "adc_find_jacobian";
    Value *fits = ir_call_helper(b, helper, draft.result, ARGUMENTS(graph, plan, only_compares));
    ir_call_helper(b, "adc_plan_untie", NULL, ARGUMENTS(plan));
    close_sweeps(b, &sweeps);

    Function *search = draft_finish(&draft, format(module->context, "%s_entries", asked->name),
                                    LINKAGE_INTERNAL, fits);
    search->comment = "Adds the entries to the plan, or else says whether it has them all.";
    simplify_function(module, search, logic->level);
    return search;
}

static const Finders *finders_for(Logic *logic, const Derivative *asked) {
    static const MemoTable table = {sizeof(Finders)};
    Finders *finders = memo_record(logic->memo, &table,
                                   MEMO_KEY((uintptr_t)asked->function, (uintptr_t)asked->name));
    if (finders->search)
        return finders;
    Derivative tangent = wide_derivative(logic->module, asked, DIRECTION_FORWARD, 1, false);
    tangent.name = format(logic->module->context, "%s_sets", asked->name);
    tangent.slips = 0;
    tangent.shadow_plan = NULL;
    if (tangent.result == RESULT_SEEDED_WITH_ONE)
        tangent.result = RESULT_HAS_SHADOW;
    Wrapper wrapper = wrapper_new(logic, &tangent);
    Function *sets = wrap_sets(&wrapper, goal_of(asked));
    sets->comment = "Has the graph record what each output depends on.";
    finders->search = build_search(logic, asked, &tangent, sets);
    finders->fingerprint = logic_pattern(logic, wrapper.key.subject, FINDS_FINGERPRINT);
    return finders;
}

// ---- Calling them ----

static void pass_parameters(const SparseCall *call, ValueList *arguments) {
    for (int i = 0; i < call->asked->parameters.count; i++)
        PUSH(call->logic->module->context, *arguments, call->draft->primals.items[i]);
}

// While the pattern is being made, a tape that runs out of memory has to free it.
static Value *take_fingerprint(Builder *b, const SparseCall *call, bool is_being_made) {
    Module *module = b->module;
    const Type *word = ir_type(b, TYPE_UINT64), *result = call->asked->function->signature->element;
    Value *hash = ir_variable(b, type_sequence(module->types, TYPE_ARRAY, word, 2), "hash");
    ir_clear(b, hash);
    PatternRun run = {ir_convert(b, hash, ir_pointer_type(b, TYPE_VOID)), .log = new_store_log(b)};
    run.tape = ir_new_tape(b, "tape");
    if (is_being_made)
        ir_call_helper(b, "adc_plan_tie", NULL, ARGUMENTS(call->plan, run.tape));
    ValueList arguments = {0};
    if (is_aggregate(result))
        PUSH(module->context, arguments, ir_variable(b, result->plain, "result"));
    pass_parameters(call, &arguments);
    pass_pattern_run(module->context, run, &arguments);
    ir_call(b, finders_for(call->logic, call->asked)->fingerprint, arguments);
    undo_stores(b, run.log);
    if (is_being_made)
        ir_call_helper(b, "adc_plan_untie", NULL, ARGUMENTS(call->plan));
    ir_op(b, OP_TAPE_DESTROY, 1, &run.tape);
    return ir_named(ir_load(b, ir_decay(b, hash)), "fingerprint");
}

static Value *search_entries(Builder *b, const SparseCall *call, bool only_compares) {
    ValueList arguments = {0};
    pass_parameters(call, &arguments);
    PUSH(b->module->context, arguments, call->plan);
    PUSH(b->module->context, arguments, ir_bool(b->module, only_compares));
    return op_result(ir_call(b, finders_for(call->logic, call->asked)->search, arguments));
}

void find_entries(Builder *b, const SparseCall *call) {
    search_entries(b, call, false);
    Value *fingerprint = take_fingerprint(b, call, true);
    ir_call_helper(b, "adc_accept_fingerprint", NULL, ARGUMENTS(call->plan, fingerprint));
}

Value *guard_entries(Builder *b, const SparseCall *call) {
    Value *fingerprint = take_fingerprint(b, call, false);
    Value *place = ir_call_helper(b, "adc_find_fingerprint", ir_type(b, TYPE_INT),
                                  ARGUMENTS(call->plan, fingerprint));
    Builder anew = builder_if(b, ir_compare_with_zero(b, OP_LT, place));
    Value *fits = search_entries(&anew, call, true);
    ir_fail_if(&anew, ir_unary(&anew, OP_NOT, fits),
               "an entry lies outside the pattern, as a size, a table, or a subscript that is "
               "computed from floats has changed",
               format(b->module->context, "make one for these arguments with %s_%s",
                      call->asked->name, sparse_suffixes[0]));
    ir_call_helper(&anew, "adc_accept_fingerprint", NULL, ARGUMENTS(call->plan, fingerprint));
    return ir_compare_with_zero(b, OP_EQ, place);
}
