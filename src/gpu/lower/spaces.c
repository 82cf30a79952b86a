// spaces.c: infers the address space of each pointer, since OpenCL C has no generic one.
//
// Pointers that may hold the same address are put in one class, and so are the pointers stored in
// what a class leads to, as in Steensgaard's analysis. A member of a tape's record has a class of
// its own. Memory is always declared to hold global pointers; others pass through it as integers.
#include "analysis/program.h"
#include "emit/qualifiers.h"
#include "gpu/lower/steps.h"
#include "ir/comparison.h"

typedef enum { SPACE_OPEN, SPACE_PRIVATE, SPACE_GLOBAL, SPACE_LOCAL, SPACE_CONSTANT } Space;

static const struct {
    const char *name;
    unsigned qualifier;
} spaces[] = {
    [SPACE_OPEN] = {"private", 0},
    [SPACE_PRIVATE] = {"private", 0},
    [SPACE_GLOBAL] = {"global", QUALIFIER_GLOBAL},
    [SPACE_LOCAL] = {"local", QUALIFIER_LOCAL},
    [SPACE_CONSTANT] = {"constant", QUALIFIER_CONSTANT},
};

typedef struct Class {
    struct Class *merged, *contents;
    Space space;
} Class;

typedef struct {
    FlowVisitor visitor;
    Module *module;
    PointerMap *classes; // Of values and fields.
    Class *global;       // All global memory is one class, which holds pointers to itself.
    Location location;   // Of the op in hand.
    bool makes_pointers; // From integers.
} Inference;

// ---- Classes ----

static Class *new_class(const Inference *inference, Space space) {
    if (space == SPACE_GLOBAL)
        return inference->global;
    Class *class = NEW(inference->module->context, Class);
    class->space = space;
    return class;
}

static Class *leader(Class *class) {
    for (; class->merged; class = class->merged)
        if (class->merged->merged)
            class->merged = class->merged->merged;
    return class;
}

static Class *keyed_class(Inference *inference, const void *key) {
    Class *class = pointer_map_find(inference->classes, key);
    if (!class) {
        class = new_class(inference, SPACE_OPEN);
        pointer_map_set(inference->module->context, &inference->classes, key, class);
    }
    return leader(class);
}

static Class *class_of(Inference *inference, const Value *pointer) {
    if (ir_is_constant(pointer))
        return new_class(inference, pointer->kind == VALUE_GLOBAL ? SPACE_CONSTANT : SPACE_OPEN);
    return keyed_class(inference, pointer);
}

static Class *contents_of(Inference *inference, const Value *pointer) {
    Class *class = class_of(inference, pointer);
    if (!class->contents)
        class->contents = new_class(inference, SPACE_OPEN);
    return class->contents;
}

static void unify(const Inference *inference, Class *first, Class *second) {
    Class *x = leader(first), *y = leader(second);
    if (x == y)
        return;
    if (x->space && y->space && x->space != y->space)
        fail_with_advice(inference->module->context, inference->location,
                         format(inference->module->context,
                                "a pointer here may lead to %s or to %s memory, and one of OpenCL "
                                "cannot",
                                spaces[x->space].name, spaces[y->space].name),
                         "use a pointer for each, or copy the data to one place first");
    y->merged = x;
    x->space = x->space ? x->space : y->space;
    if (x->contents && y->contents)
        unify(inference, x->contents, y->contents);
    else if (y->contents)
        x->contents = y->contents;
}

static void require_space(Inference *inference, const Value *pointer, Space space) {
    unify(inference, class_of(inference, pointer), new_class(inference, space));
}

static void join(Inference *inference, const Value *first, const Value *second) {
    if (is_data_pointer(first->type) && is_data_pointer(second->type))
        unify(inference, class_of(inference, first), class_of(inference, second));
}

// ---- Constraints ----

// It is a member of a tape's record that holds a pointer, or one for each thread of a group.
static bool has_own_class(const Op *op) {
    if (!op || op->code != OP_FIELD || !op->field->record->is_generated)
        return false;
    const Type *type = op->field->declared;
    return is_pointer(type->kind == TYPE_ARRAY ? type->element : type);
}

static bool selects_element(const Op *op) {
    return op && (op->code == OP_INDEX || op_is_decay(op));
}

// The class of the pointer that is stored at that address.
static Class *cell_at(Inference *inference, const Value *address) {
    const Op *op = ir_defining_op(address);
    while (selects_element(op))
        op = ir_defining_op(op_operand(op, 0));
    return has_own_class(op) ? keyed_class(inference, op->field) : contents_of(inference, address);
}

static bool is_only_accessed(const Value *address) {
    FOR_EACH_USE (use, address) {
        const Op *user = use->user;
        bool is_access = user->code == OP_LOAD || user->code == OP_STORE;
        if (use->position != 0 ||
            !(is_access || (selects_element(user) && is_only_accessed(op_result(user)))))
            return false;
    }
    return true;
}

static void constrain_field(Inference *inference, const Op *op) {
    join(inference, op_result(op), op_operand(op, 0));
    if (has_own_class(op) && !is_only_accessed(op_result(op)))
        unify(inference, cell_at(inference, op_result(op)), contents_of(inference, op_result(op)));
}

static void constrain_conversion(Inference *inference, const Op *op) {
    const Value *from = op_operand(op, 0), *to = op_result(op);
    join(inference, from, to);
    if (is_pointer(from->type) != is_pointer(to->type) && inference->makes_pointers)
        require_space(inference, is_pointer(to->type) ? to : from, SPACE_GLOBAL);
}

static void constrain_access(Inference *inference, const Op *op) {
    const Value *moved = op->code == OP_LOAD ? op_result(op) : op_operand(op, 1);
    if (is_pointer(moved->type))
        unify(inference, class_of(inference, moved), cell_at(inference, op_operand(op, 0)));
}

static void constrain_copy(Inference *inference, const Op *op) {
    const Type *type = op_operand(op, 0)->type->element;
    if (type_holds_pointer(type) || type_size(type) == 1)
        unify(inference, contents_of(inference, op_operand(op, 0)),
              contents_of(inference, op_operand(op, 1)));
}

static void visit_flow(FlowVisitor *visitor, Value *from, Value *to) {
    join((Inference *)visitor, from, to);
}

static void constrain(Inference *inference, const Op *op) {
    switch (op->code) {
    case OP_INDEX:
        join(inference, op_result(op), op_operand(op, 0));
        break;
    case OP_FIELD:
        constrain_field(inference, op);
        break;
    case OP_CONVERT:
    case OP_BITCAST:
        constrain_conversion(inference, op);
        break;
    case OP_LOAD:
    case OP_STORE:
        constrain_access(inference, op);
        break;
    case OP_COPY:
        constrain_copy(inference, op);
        break;
    case OP_SHARED:
        require_space(inference, op_result(op), SPACE_LOCAL);
        break;
    default:
        if (op_is_comparison(op) || op->code == OP_DIFFERENCE)
            join(inference, op_operand(op, 0), op_operand(op, 1));
        visit_flows(op, &inference->visitor);
    }
}

static void constrain_parameter(Inference *inference, const Value *argument) {
    const Type *declared = argument->declared;
    unsigned qualifiers = declared && is_pointer(declared) ? qualifiers_of(declared->element) : 0;
    Space space = SPACE_CONSTANT;
    while (space != SPACE_PRIVATE && !(qualifiers & spaces[space].qualifier))
        space--;
    require_space(inference, argument, space);
    unify(inference, contents_of(inference, argument), inference->global);
}

// Allocations in `global` are there. Others are private, or with `is_tentative` whatever suits.
static Inference *infer(Module *module, const Function *function, const PointerSet *global,
                        bool is_tentative) {
    Inference *inference = NEW(module->context, Inference);
    *inference = (Inference){{visit_flow}, module, .location = function->location};
    inference->global = NEW(module->context, Class);
    *inference->global = (Class){.contents = inference->global, .space = SPACE_GLOBAL};
    FOR_EACH_NESTED_OP (op, function->body)
        inference->makes_pointers |= (op->code == OP_CONVERT || op->code == OP_BITCAST) &&
                                     is_pointer(op_result(op)->type) &&
                                     !is_pointer(op_operand(op, 0)->type);
    FOR_EACH (Value *const, argument, function->body->arguments)
        if (is_pointer((*argument)->type))
            constrain_parameter(inference, *argument);
    FOR_EACH_NESTED_OP (op, function->body) {
        inference->location = op->location.file ? op->location : inference->location;
        if (pointer_set_has(global, op))
            require_space(inference, op_result(op), SPACE_GLOBAL);
        else if (op->code == OP_VARIABLE && !is_tentative)
            require_space(inference, op_result(op), SPACE_PRIVATE);
        constrain(inference, op);
    }
    return inference;
}

void spread_global_space(Module *module, Function *function, PointerSet **global) {
    Inference *inference = infer(module, function, *global, true);
    FOR_EACH_NESTED_OP (op, function->body)
        if (op_is_allocation(op) && class_of(inference, op_result(op))->space == SPACE_GLOBAL)
            pointer_set_add(module->context, global, op);
}

// ---- Writing them down ----

static const Type *in_space(TypeTable *types, const Type *pointer, Space space) {
    return type_pointer(types, type_qualified(types, pointer->element, spaces[space].qualifier));
}

static void declare_spaces(Inference *inference, ValueList values) {
    FOR_EACH (Value *, value, values)
        if (is_data_pointer((*value)->type))
            (*value)->declared = in_space(inference->module->types, (*value)->type,
                                          class_of(inference, *value)->space);
}

static Value *recast(Builder *b, Value *pointer, Space space) {
    Value *result = ir_convert(b, ir_convert(b, pointer, ir_type(b, TYPE_SIZE)), pointer->type);
    result->declared = in_space(b->module->types, pointer->type, space);
    return result;
}

static void pass_through_memory(Inference *inference, Op *access) {
    Module *module = inference->module;
    Value *moved = access->code == OP_LOAD ? op_result(access) : op_operand(access, 1);
    Space space = is_pointer(moved->type) ? class_of(inference, moved)->space : SPACE_GLOBAL;
    if (space == SPACE_GLOBAL || (ir_is_constant(moved) && moved->kind != VALUE_GLOBAL))
        return;
    if (access->code == OP_STORE) {
        Builder b = builder_before(module, access);
        op_set_operand(access, 1, recast(&b, moved, SPACE_GLOBAL));
        return;
    }
    Builder b = builder_after(module, access);
    Value *loaded = recast(&b, moved, space);
    ir_replace_uses(moved, loaded);
    op_set_operand(op_operand(loaded->op, 0)->op, 0, moved);
    pointer_map_set(module->context, &inference->classes, loaded, class_of(inference, moved));
    moved->declared = in_space(module->types, moved->type, SPACE_GLOBAL);
    moved->name = NULL;
}

void assign_spaces(Module *module, Function *function) {
    Inference *inference = infer(module, function, NULL, false);
    OpList ops = region_ops(module->context, function->body);
    FOR_EACH (Op *, op, ops) {
        declare_spaces(inference, (*op)->results);
        if (op_is_loop(*op))
            declare_spaces(inference, (*op)->regions[0]->arguments);
    }
    const Type *signature = function->signature;
    if (signature && is_pointer(signature->element)) {
        Space space = class_of(inference, op_operand(function->body->last, 0))->space;
        function->signature =
            type_function(module->types, in_space(module->types, signature->element, space),
                          signature->parameters, false);
    }
    FOR_EACH (Op *, op, ops)
        if ((*op)->code == OP_LOAD || (*op)->code == OP_STORE)
            pass_through_memory(inference, *op);
}
