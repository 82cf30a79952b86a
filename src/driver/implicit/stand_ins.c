// stand_ins.c: builds the function that is differentiated in the place of a solver.
//
// implicit.h shows its steps. The system is made after the first call to the residual, since that
// call then accounts for all that making it writes. A last call gives the root's derivatives to
// whatever else the residual writes.
#include "driver/implicit/rule.h"

#include "analysis/calls/model.h"
#include "analysis/calls/solvers.h"
#include "driver/interface.h"

typedef struct {
    Draft draft;
    ImplicitRule *rule;
    int order;
} StandInDraft;

static ValueList with_result_buffer(Draft *draft) {
    ValueList arguments = {0}, own = solver_arguments(draft, NULL);
    if (draft->result_buffer)
        PUSH(draft->b.module->context, arguments, draft->result_buffer);
    FOR_EACH (Value *const, argument, own)
        PUSH(draft->b.module->context, arguments, *argument);
    return arguments;
}

// A call to it stays what it is when a derivative is differentiated again.
static Function *build_runner(Module *module, const ImplicitRule *rule) {
    Draft draft = draft_like_solver(module, rule, rule->solver->signature->element);
    Op *call = ir_call(&draft.b, rule->solver, draft.b.region->arguments);
    call->flags |= OP_FOR_VALUE;
    Function *runner = finish_glue(&draft, part_name(module, rule, "plainly"), call_result(call));
    runner->derivation = DERIVE_AS_CONSTANT;
    *implicit_solver(module, runner) =
        (ImplicitSolver){rule->solver,
                         rule->residual,
                         rule->root ? rule->linearize : NULL,
                         rule->real,
                         rule->root ? rule->root->field : NULL,
                         rule->root_position + (draft.result_buffer != NULL)};
    return runner;
}

static Function *declare_linearization(Module *module, const ImplicitRule *rule) {
    static const CallModel model = {.traits = CALL_IS_SEALED | CALL_WRITES_NOTHING |
                                              CALL_ONLY_COMPUTES | CALL_TOUCHES_NOTHING_NEW};
    TypeList types = {0};
    FOR_EACH (const Type *const, type, rule->residual->signature->parameters)
        PUSH(module->context, types, *type);
    if (rule->root)
        PUSH(module->context, types, type_stddef(module->types, TYPE_SIZE));
    const Type *result = rule->root ? type_stddef(module->types, TYPE_SIZE) : rule->real;
    Function *linearize =
        module_add_function(module, part_name(module, rule, rule->root ? "linearize" : "slope"),
                            LINKAGE_INTERNAL, type_function(module->types, result, types, false));
    linearize->origin = ORIGIN_RUNTIME;
    linearize->location = rule->solver->location;
    linearize->derivation = DERIVE_AS_CONSTANT;
    linearize->model = &model;
    return linearize;
}

static Value *call_residual(StandInDraft *stand_in, Value *last) {
    ValueList arguments = solver_arguments(&stand_in->draft, last);
    return call_result(ir_call(&stand_in->draft.b, stand_in->rule->residual, arguments));
}

static Value *call_linearization(StandInDraft *stand_in, Value *root, Value *length) {
    ValueList arguments = solver_arguments(&stand_in->draft, root);
    if (length)
        PUSH(stand_in->draft.b.module->context, arguments, length);
    return op_result(ir_call_converted(&stand_in->draft.b, stand_in->rule->linearize, arguments));
}

// ---- A root that is the result ----

static Value *correct_scalar(StandInDraft *stand_in, Value *found) {
    Builder *b = &stand_in->draft.b;
    Function *correction = build_scalar_correction(b->module, stand_in->rule);
    Value *root = found, *slope = NULL;
    for (int step = 0; step < stand_in->order; step++) {
        Value *residual = call_residual(stand_in, root);
        slope = slope ? slope : ir_named(call_linearization(stand_in, found, NULL), "slope");
        Value *arguments[] = {residual, slope, found};
        root =
            ir_sub(b, root,
                   op_result(ir_call(b, correction, (ValueList){.items = arguments, .count = 3})));
    }
    call_residual(stand_in, root);
    return root;
}

// ---- A root in an array ----

static Value *allocate_residuals(Builder *b, const Type *real, Value *length) {
    Value *block = ir_calloc(b, ir_add(b, length, ir_size(b->module, 1)), real);
    return ir_named(ir_cast_pointer(b, block, real), "residuals");
}

static Function *identity_for(Module *module, const Type *real) {
    static const MemoTable identities = {sizeof(Function *)};
    Function **identity = (Function **)side_record(module, &identities, real);
    if (*identity)
        return *identity;
    Draft draft = draft_new(module, real, (Location){0});
    const char *name = format(module->context, "value_alone%s", type_libm_suffix(real));
    *identity = finish_glue(&draft, name, draft_parameter(&draft, real, "x"));
    (*identity)->origin = ORIGIN_RUNTIME;
    (*identity)->derivation = DERIVE_AS_CONSTANT;
    (*identity)->comment = "Storing its result clears the derivative of a guess.";
    return *identity;
}

static void forget_guess(Builder *b, Value *root, Value *length) {
    Value *i = NULL;
    Builder each = builder_in_for(b, ir_size(b->module, 0), length, "i", &i);
    Value *cell = ir_index(&each, root, i), *value = ir_load(&each, cell);
    Function *identity = identity_for(b->module, value->type);
    ir_store(&each, cell,
             op_result(ir_call(&each, identity, (ValueList){.items = &value, .count = 1})));
}

static void take_step(Builder *b, Value *system, Value *root, Value *residuals, Value *length) {
    Value *arguments[] = {system, ir_int(b, 0), length, residuals}, *i = NULL;
    ir_call(b, array_correction(b->module, root->type->element),
            (ValueList){.items = arguments, .count = 4});
    Builder each = builder_in_for(b, ir_size(b->module, 0), length, "i", &i);
    Value *cell = ir_index(&each, root, i), *value = ir_load(&each, cell);
    ir_store(&each, cell, ir_sub(&each, value, ir_load(&each, ir_index(&each, residuals, i))));
}

static bool names_variable_global(const Op *op) {
    FOR_EACH (Use *const, use, op->operands)
        if ((*use)->value->kind == VALUE_GLOBAL && !(*use)->value->global->is_constant)
            return true;
    return false;
}

static bool may_write_more_than_residuals(Module *module, const ImplicitRule *rule) {
    const TypeList *types = &rule->residual->signature->parameters;
    for (int i = 0; i < types->count - 1; i++)
        if ((i != rule->root_position || rule->root->parent) &&
            (can_write_floats(module->context, types->items[i], false) ||
             is_untyped(types->items[i])))
            return true;
    return find_reachable_op(module, rule->residual, names_variable_global);
}

// The last residuals have an array of their own, through which no derivative passes.
static void correct_array(StandInDraft *stand_in) {
    Builder *b = &stand_in->draft.b;
    const ImplicitRule *rule = stand_in->rule;
    Value *root = root_pointer(&stand_in->draft, rule);
    Value *length = root_length(&stand_in->draft, rule), *system = NULL;
    forget_guess(b, root, length);
    int calls = stand_in->order + may_write_more_than_residuals(b->module, rule);
    for (int step = 0; step < calls; step++) {
        Value *residuals = allocate_residuals(b, rule->real, length);
        call_residual(stand_in, residuals);
        system = system ? system : ir_named(call_linearization(stand_in, root, length), "system");
        if (step < stand_in->order)
            take_step(b, system, root, residuals, length);
        ir_free(b, residuals);
    }
    close_system(b, system);
}

Function *build_stand_in(Logic *logic, ImplicitRule *rule, int order) {
    Module *module = logic->module;
    rule->linearize = declare_linearization(module, rule);
    StandInDraft stand_in = {draft_like_solver(module, rule, rule->solver->signature->element),
                             rule, order};
    Draft *draft = &stand_in.draft;
    Function *runner = build_runner(module, rule);
    Value *result = call_result(ir_call(&draft->b, runner, with_result_buffer(draft)));
    SavedCounterList counters = save_counters(draft, logic_prepared(logic, rule->residual));
    if (rule->root)
        correct_array(&stand_in);
    else
        result = correct_scalar(&stand_in, ir_named(result, "root"));
    restore_counters(&draft->b, counters);
    return finish_glue(draft, part_name(module, rule, "implicit"), result);
}
