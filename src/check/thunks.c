// thunks.c: builds the functions through which the check's program reaches typed code.
//
// A thunk takes two arrays, with the address of each primal and of its shadow, by the primals'
// numbers. The program calls those roots. As thunks are IR, the emitter sees to their types and
// names.
#include "check/problem.h"
#include "transform/derive/overrides.h"

typedef struct {
    CheckProblem *problem;
    Draft draft;
    Value *primals, *shadows;
    ValueList arguments; // Of the call that it makes.
} Thunk;

static Thunk thunk_new(CheckProblem *problem, TypeKind result) {
    Module *module = problem->logic->module;
    TypeTable *types = module->types;
    const Type *table = type_pointer(types, type_pointer(types, type_basic(types, TYPE_VOID)));
    Thunk thunk = {.problem = problem,
                   .draft = draft_new(module, type_basic(types, result), problem->entry->location)};
    thunk.primals = draft_parameter(&thunk.draft, table, "primals");
    thunk.shadows = draft_parameter(&thunk.draft, table, "shadows");
    return thunk;
}

static const char *finish_thunk(Thunk *thunk, Value *length) {
    CheckProblem *problem = thunk->problem;
    const char *name = new_name(problem->plan, length ? "length" : "call");
    Function *function = draft_finish(&thunk->draft, name, LINKAGE_EXPORTED, length);
    function->comment = format(problem->context, "For the check of %s.", problem->entry->name);
    PUSH(problem->context, problem->exported, function);
    text_format(&problem->plan->definitions, "%s %s;\n", length ? "Length" : "Call", name);
    return name;
}

static Value *table_entry(Builder *b, Value *table, int root) {
    return ir_index(b, table, ir_size(b->module, root));
}

static Value *root_address(Builder *b, Value *table, int root, const Type *type) {
    Value *address = ir_load(b, table_entry(b, table, root));
    return ir_convert(b, address, type_pointer(b->module->types, type->plain));
}

// ---- Calls ----

// The IR passes an aggregate by its address.
static void pass_root(Thunk *thunk, Value *table, int root, const Type *type) {
    Value *address = root_address(&thunk->draft.b, table, root, type);
    Value *argument = is_aggregate(type) ? address : ir_load(&thunk->draft.b, address);
    PUSH(thunk->problem->context, thunk->arguments, argument);
}

static void pass_root_address(Thunk *thunk, Value *table, int root, const Type *type) {
    Value *address = root_address(&thunk->draft.b, table, root, type);
    PUSH(thunk->problem->context, thunk->arguments, address);
}

static const Type *result_type(const Thunk *thunk) {
    return thunk->problem->entry->signature->element;
}

static void pass_result_buffer(Thunk *thunk) {
    if (is_aggregate(result_type(thunk)))
        pass_root_address(thunk, thunk->primals, RESULT_NUMBER, result_type(thunk));
}

static void pass_primals(Thunk *thunk) {
    TypeList parameters = thunk->problem->entry->signature->parameters;
    pass_result_buffer(thunk);
    for (int i = 0; i < parameters.count; i++)
        pass_root(thunk, thunk->primals, 1 + i, parameters.items[i]);
}

static const char *finish_call(Thunk *thunk, const Op *call) {
    Builder *b = &thunk->draft.b;
    if (call->results.count)
        ir_store(b, root_address(b, thunk->primals, RESULT_NUMBER, result_type(thunk)),
                 op_result(call));
    return finish_thunk(thunk, NULL);
}

const char *add_plain_thunk(CheckProblem *problem, Function *callee) {
    Thunk thunk = thunk_new(problem, TYPE_VOID);
    pass_primals(&thunk);
    return finish_call(&thunk, ir_call(&thunk.draft.b, callee, thunk.arguments));
}

// A call by name to a static function would run adc's copy of it, and not the user's own.
const char *add_original_thunk(CheckProblem *problem) {
    Module *module = problem->logic->module;
    Function *entry = problem->entry;
    if (entry->linkage == LINKAGE_EXTERNAL || entry->linking.embedded_name ||
        entry->origin != ORIGIN_SOURCE_FILE)
        return add_plain_thunk(problem, entry);
    Exposure exposure = {entry, new_name(problem->plan, "original")};
    PUSH(problem->context, problem->plan->exposures, exposure);
    Global *pointer = module_add_global(module, exposure.pointer_name, LINKAGE_EXTERNAL,
                                        ir_function_address(module, entry)->type);
    Thunk thunk = thunk_new(problem, TYPE_VOID);
    pass_primals(&thunk);
    Value *callee = ir_load(&thunk.draft.b, ir_global_address(module, pointer));
    return finish_call(&thunk, ir_call_indirect(&thunk.draft.b, callee, thunk.arguments));
}

const char *add_derivative_thunk(CheckProblem *problem, Function *callee,
                                 const Derivative *derivative) {
    Thunk thunk = thunk_new(problem, TYPE_VOID);
    Signature signature = signature_of(problem->logic->module, derivative, PASS_WHOLE);
    pass_result_buffer(&thunk);
    FOR_EACH (const Parameter, parameter, signature.parameters) {
        Value *table = parameter->kind == PARAMETER_PRIMAL ? thunk.primals : thunk.shadows;
        (parameter->is_by_address ? pass_root_address : pass_root)(
            &thunk, table, parameter->primal->number, parameter->primal->declared);
    }
    return finish_call(&thunk, ir_call(&thunk.draft.b, callee, thunk.arguments));
}

const char *add_length_thunk(CheckProblem *problem, Function *length) {
    Thunk thunk = thunk_new(problem, TYPE_SIZE);
    pass_primals(&thunk);
    return finish_thunk(&thunk, compute_length(&thunk.draft.b, length, thunk.arguments));
}

// ---- Addresses ----

static void bind_root(Builder *b, Value *table, int root, Global *global) {
    Value *entry = table_entry(b, table, root);
    ir_store(b, entry, ir_convert(b, ir_global_address(b->module, global), entry->type->element));
}

const char *add_globals_thunk(CheckProblem *problem) {
    Thunk thunk = thunk_new(problem, TYPE_VOID);
    int root = 1 + problem->derivative.parameters.count;
    FOR_EACH (const Primal, input, problem->derivative.globals) {
        bind_root(&thunk.draft.b, thunk.primals, root, input->global);
        bind_root(&thunk.draft.b, thunk.shadows, root++, input->shadow);
    }
    FOR_EACH (Global *const, global, problem->set_globals)
        bind_root(&thunk.draft.b, thunk.primals, root++, *global);
    return finish_thunk(&thunk, NULL);
}

const char *add_address_thunk(CheckProblem *problem, Function *function) {
    Thunk thunk = thunk_new(problem, TYPE_VOID);
    Builder *b = &thunk.draft.b;
    Value *address = ir_function_address(b->module, function);
    ir_store(b, root_address(b, thunk.primals, 0, address->type), address);
    ir_store(b, root_address(b, thunk.shadows, 0, address->type), address);
    return finish_thunk(&thunk, NULL);
}
