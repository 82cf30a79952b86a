// thunks.c: builds the functions through which the check's program reaches typed code.
//
// A thunk takes two arrays, with the address of each primal and of its shadow, by the primals'
// numbers. The program calls those roots. As thunks are IR, the emitter sees to their types and
// names.
#include "check/problem.h"
#include "driver/modes/modes.h"
#include "runtime/check/tables.h"
#include "transform/derive/overrides.h"

typedef struct {
    CheckProblem *problem;
    Draft draft;
    Value *primals, *shadows;
    ValueList arguments;  // Of the call that it makes.
    ValueList parameters; // The entry's, for the sizes of members.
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

// The part of the second array that holds a set, or for SET_COUNT the slots.
static Value *table_of(Thunk *thunk, RootSet set) {
    const CheckProblem *problem = thunk->problem;
    int roots = 1 + problem->derivative.parameters.count + problem->derivative.globals.count +
                problem->set_globals.count;
    return set ? table_entry(&thunk->draft.b, thunk->shadows, (int)set * roots) : thunk->shadows;
}

static Value *table_for(Thunk *thunk, const Parameter *parameter) {
    static const RootSet sets[PARAMETER_KIND_COUNT] = {
        [PARAMETER_DIRECTION] = SET_DIRECTIONS, [PARAMETER_PRODUCT] = SET_PRODUCTS};
    return parameter->kind == PARAMETER_PRIMAL ? thunk->primals
                                               : table_of(thunk, sets[parameter->kind]);
}

static Value *slot_for(Thunk *thunk, ParameterKind kind) {
    static const MatrixSlot slots[PARAMETER_KIND_COUNT] = {
        [PARAMETER_GRADIENT] = SLOT_GRADIENT, [PARAMETER_PATTERN] = SLOT_PATTERN};
    return table_entry(&thunk->draft.b, table_of(thunk, SET_COUNT), slots[kind]);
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

// ---- Members. The program makes whole shadow structs, in which the thunk finds their shadows.
// ----

static Value *element_count(Thunk *thunk, Builder *b, const Member *member) {
    if (is_pointer(member->type) && member->is_each && member->length)
        return compute_length(b, member->length, thunk->parameters);
    return ir_size(b->module, member->type->kind == TYPE_ARRAY ? member->type->length : 1);
}

static Value *instances_of(Thunk *thunk, const Member *member) {
    Builder *b = &thunk->draft.b;
    Value *count = ir_size(b->module, 1);
    for (member = member->parent; member; member = member->parent)
        count = ir_mul(b, count, element_count(thunk, b, member));
    return count;
}

// Moves `b` into a loop over each array that the member lies in.
static Value *member_shadow(Thunk *thunk, Builder *b, const Parameter *shadow,
                            const Member *member) {
    const Member *parent = member->parent;
    if (!parent)
        return root_address(b, table_for(thunk, shadow), shadow->primal->owner,
                            member->is_by_value ? member->element : member->type);
    Value *address = member_shadow(thunk, b, shadow, parent);
    if (is_pointer(parent->type) && !parent->is_by_value)
        address = ir_load(b, address);
    address = ir_cast_pointer(b, address, parent->element->plain);
    if (has_elements(parent)) {
        Op *loop = ir_for(b, ir_size(b->module, 0), element_count(thunk, b, parent), "i");
        *b = builder_within(b, loop->regions[0]);
        address = ir_index(b, address, loop_counter(loop));
    }
    return member->field ? ir_field(b, address, member->field) : address;
}

static void move_dense(Thunk *thunk, const Parameter *shadow, Value *dense, bool is_to_dense) {
    Builder b = thunk->draft.b;
    Value *next = ir_variable_with(&b, dense->type, dense, "next");
    Value *cell = member_shadow(thunk, &b, shadow, shadow->primal->member);
    Value *place = ir_load(&b, next);
    ir_copy(&b, is_to_dense ? place : cell, is_to_dense ? cell : place);
    ir_store(&b, next, ir_index(&b, place, ir_size(b.module, 1)));
}

// Gives a dense array, or else null.
static Value *pass_member(Thunk *thunk, const Parameter *shadow, Value *tape) {
    Builder *b = &thunk->draft.b;
    const Member *member = shadow->primal->member;
    Value *dense = NULL, *value = NULL;
    if (is_repeated(member)) {
        value = dense = ir_take(b, tape, member->type->plain, instances_of(thunk, member));
        move_dense(thunk, shadow, dense, true);
    } else {
        value = member_shadow(thunk, b, shadow, member);
        if (is_pointer(member->type) || is_float(shadow->type))
            value = ir_load(b, value);
    }
    if (is_pointer(shadow->type))
        value = ir_convert(b, value, shadow->type->plain);
    PUSH(thunk->problem->context, thunk->arguments, value);
    return dense;
}

// Gives a dense array, or else null.
static Value *pass_parameter(Thunk *thunk, const Parameter *parameter, Value *tape) {
    const Primal *primal = parameter->primal;
    if (primal->owner)
        return pass_member(thunk, parameter, tape);
    bool is_array_weight = parameter->kind == PARAMETER_WEIGHT && !is_pointer(primal->declared) &&
                           is_pointer(parameter->type);
    if (parameter->kind >= PARAMETER_TAPE)
        PUSH(thunk->problem->context, thunk->arguments,
             ir_load(&thunk->draft.b, slot_for(thunk, parameter->kind)));
    else
        (parameter->is_by_address || is_array_weight ? pass_root_address : pass_root)(
            thunk, table_for(thunk, parameter), primal->number, primal->declared);
    return NULL;
}

// The globals of hvp's own are not bound to roots, but copied.
static void move_globals(Thunk *thunk, ParameterList globals, bool is_to_globals) {
    Builder *b = &thunk->draft.b;
    FOR_EACH (const Parameter, parameter, globals) {
        if (parameter->kind == PARAMETER_SHADOW)
            continue;
        const Global *input = parameter->primal->global;
        const char *prefix = parameter->kind == PARAMETER_DIRECTION ? "v" : "hv";
        Value *global = ir_global_address(b->module, export_shadow(b->module, input, prefix, 1));
        Value *root = root_address(b, table_for(thunk, parameter), parameter->primal->number,
                                   global->type->element);
        ir_copy(b, is_to_globals ? global : root, is_to_globals ? root : global);
    }
}

// Each pointer is converted to the type that the callee takes.
static Op *call_converting(Thunk *thunk, Function *callee) {
    TypeList types = callee->signature->parameters;
    Value **argument = thunk->arguments.items + thunk->arguments.count - types.count;
    for (int i = 0; i < types.count; i++)
        if (is_pointer(types.items[i]))
            argument[i] = ir_convert(&thunk->draft.b, argument[i], types.items[i]->plain);
    return ir_call(&thunk->draft.b, callee, thunk->arguments);
}

const char *add_derivative_thunk(CheckProblem *problem, Function *callee,
                                 const Derivative *derivative) {
    Thunk thunk = thunk_new(problem, TYPE_VOID);
    Builder *b = &thunk.draft.b;
    Signature signature = signature_of(b->module, derivative, PASS_WHOLE);
    ParameterList parameters = signature.parameters;
    Value **dense = NEW_ARRAY(problem->context, Value *, parameters.count);
    Value *tape = ir_new_tape(b, "dense");
    pass_primals(&thunk);
    thunk.parameters = thunk.arguments;
    thunk.arguments = (ValueList){0};
    pass_result_buffer(&thunk);
    for (int i = 0; i < parameters.count; i++)
        dense[i] = pass_parameter(&thunk, &parameters.items[i], tape);
    move_globals(&thunk, signature.globals, true);
    const Op *call = call_converting(&thunk, callee);
    move_globals(&thunk, signature.globals, false);
    for (int i = 0; i < parameters.count; i++)
        if (dense[i])
            move_dense(&thunk, &parameters.items[i], dense[i], false);
    ir_op(b, OP_TAPE_DESTROY, 1, &tape);
    return finish_call(&thunk, call);
}

const char *add_pattern_thunk(CheckProblem *problem, Function *callee) {
    Thunk thunk = thunk_new(problem, TYPE_VOID);
    TypeList parameters = problem->entry->signature->parameters;
    for (int i = 0; i < parameters.count; i++)
        pass_root(&thunk, thunk.primals, 1 + i, parameters.items[i]);
    Value *pattern = op_result(call_converting(&thunk, callee));
    Value *slot = slot_for(&thunk, PARAMETER_PATTERN);
    ir_store(&thunk.draft.b, slot, ir_convert(&thunk.draft.b, pattern, slot->type->element));
    return finish_thunk(&thunk, NULL);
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
