// state.c: keeps values in the fields of the shared struct.
//
// A value is stored once, where it is defined, and loaded just before each use in another part. So
// it takes no register in between, and the C compiler has few live values to find registers for.
#include "schedule/parts/state.h"

#include "ir/clone.h"

enum { LONGEST_REPEATED_ADDRESS = 8 }; // In ops.

SharedState open_shared_state(Module *module, Function *function) {
    const char *tag = format(module->context, "%s_state", function->name);
    const Type *type = type_new_record(module->types, tag, false);
    type->record->is_generated = true;
    Builder b = builder_before(module, function->body->first);
    return (SharedState){.module = module, .pointer = ir_variable(&b, type, "state")};
}

// ---- Fields ----

// Lanes of _Bool cannot be in memory, so they are kept as integers that fill a vector.
static const Type *stored_type(const Module *module, const Value *value) {
    TypeTable *types = module->types;
    const Type *type = value->type;
    if (is_lanes(type) && type->element->kind == TYPE_BOOL) {
        int size = module->vector_bytes / lane_count(type);
        return type_in_lanes_of(types, type_signed_integer(types, size), type);
    }
    const Type *declared = value->declared;
    bool is_read_only = declared && declared->plain == type && is_data_pointer(type) &&
                        (declared->element->qualifiers & QUALIFIER_CONST);
    return is_read_only ? type_pointer(types, type_qualified(types, type->element, QUALIFIER_CONST))
                        : type;
}

static const char *field_stem(const Value *value) {
    if (value->name)
        return value->name;
    if (value->kind == VALUE_RESULT && op_class(value->op) == CLASS_LIBM)
        return op_info[value->op->code].name;
    const Value *loaded = ir_operand_of(value, OP_LOAD);
    if (loaded && ir_before_moves(loaded)->name)
        return ir_before_moves(loaded)->name;
    if (is_integer(lane_type(value->type)))
        return lane_type(value->type)->kind == TYPE_BOOL ? "test" : "n";
    return is_pointer(value->type) ? "p" : "t";
}

static void assign_field(SharedState *state, const Value *value, const Field *field) {
    pointer_map_set(state->module->context, &state->fields, value, (void *)field);
}

static const Field *field_for(SharedState *state, const Value *value) {
    const Field *field = pointer_map_find(state->fields, value);
    if (field)
        return field;
    Module *module = state->module;
    Record *record = state->pointer->type->element->record;
    const char *name = unused_field_name(module->context, record, field_stem(value));
    field = record_append(module->types, record, name, stored_type(module, value));
    assign_field(state, value, field);
    return field;
}

static void store_field(SharedState *state, Builder *b, const Field *field, Value *value) {
    if (value->kind == VALUE_UNDEFINED) {
        state->needs_zeros = true;
        return;
    }
    Value *stored = ir_convert(b, value, field->declared->plain);
    ir_store(b, ir_field(b, state->pointer, field), stored);
}

// Just after the value is defined, and after the state is.
static Builder builder_at_definition(const SharedState *state, const Value *value) {
    if (value->op)
        return builder_after(state->module, value->op);
    return value->region->owner ? builder_before(state->module, value->region->first)
                                : builder_after(state->module, state->pointer->op);
}

static void store_at_definition(SharedState *state, Value *value) {
    Builder b = builder_at_definition(state, value);
    store_field(state, &b, field_for(state, value), value);
}

// The load goes before any short loops around the use, as no part begins or ends within those.
static void load_for_use(SharedState *state, Use *use, const Field *field) {
    Op *place = use->user;
    for (Op *outer = op_enclosing(place); outer && !pointer_set_has(state->long_ops, outer);
         outer = op_enclosing(outer))
        place = op_is_loop(outer) ? outer : place;
    Builder b = builder_before(state->module, place);
    Value *loaded = ir_load(&b, ir_field(&b, state->pointer, field));
    op_set_operand(use->user, use->position, ir_convert(&b, loaded, use->value->type));
}

// A pointer is loaded only once, as the addresses that are computed from it can then be repeated.
static void replace_with_loads(SharedState *state, Value *value, const Field *field) {
    if (is_pointer(value->type)) {
        Builder b = builder_at_definition(state, value);
        ir_replace_uses(value, ir_load(&b, ir_field(&b, state->pointer, field)));
    }
    FOR_EACH_USE (use, value)
        load_for_use(state, use, field);
}

// ---- Long branches and loops ----

// A value that the arm computes goes straight into the field of the branch's result.
static void yield_from_arm(SharedState *state, Region *arm, int position, const Field *field) {
    Value *value = op_operand(arm->last, position);
    bool is_own = ir_region_of(value) == arm && !pointer_map_find(state->fields, value);
    bool is_of_long_op = is_own && pointer_set_has(state->long_ops, value->op);
    if (!is_own || (is_of_long_op && op_is_loop(value->op))) {
        Builder b = builder_before(state->module, arm->last);
        store_field(state, &b, field, value);
        return;
    }
    assign_field(state, value, field);
    if (!is_of_long_op) // The arms of a long branch will store it.
        PUSH(state->module->context, state->unstored, value);
}

static void branch_through_state(SharedState *state, Op *branch) {
    for (int i = branch->results.count - 1; i >= 0; i--) {
        Value *result = branch->results.items[i];
        const Field *field = field_for(state, result);
        for (int arm = 0; arm < 2; arm++) {
            yield_from_arm(state, branch->regions[arm], i, field);
            op_remove_operand(branch->regions[arm]->last, i);
        }
        replace_with_loads(state, result, field);
        op_remove_result(branch, i);
    }
}

// One carried value may be the next of another, so all are loaded before any is stored.
static void loop_through_state(SharedState *state, Op *loop) {
    Builder before = builder_before(state->module, loop);
    Builder end = builder_before(state->module, loop->regions[0]->last);
    for (int i = 0; i < loop->results.count; i++) {
        Carried carried = loop_carried(loop, i);
        const Field *field = field_for(state, carried.argument);
        store_field(state, &before, field, carried.initial);
        replace_with_loads(state, carried.argument, field);
    }
    for (int i = loop->results.count - 1; i >= 0; i--) {
        Carried carried = loop_carried(loop, i);
        const Field *field = field_for(state, carried.argument);
        store_field(state, &end, field, carried.next);
        replace_with_loads(state, carried.result, field);
        loop_remove_carried(loop, i);
    }
}

void yield_through_state(SharedState *state, Op *op) {
    (op_is_loop(op) ? loop_through_state : branch_through_state)(state, op);
}

// ---- Operands from other parts ----

// A member, a cast or a fixed element of a pointer is computed again, so that only the pointer
// needs a field. A pointer to a member would also lose what C knows of that member's alignment.
static bool is_repeated_address(const Value *value) {
    if (ir_defined_by(value, OP_FIELD))
        return true;
    if (ir_defined_by(value, OP_INDEX) && !ir_is_constant(op_operand(value->op, 1)))
        return false;
    int length = 0;
    for (; length <= LONGEST_REPEATED_ADDRESS && value->op && op_moves_pointer(value->op); length++)
        value = op_operand(value->op, 0);
    return length > 0 && length <= LONGEST_REPEATED_ADDRESS;
}

static void erase_unused_address(Value *value) {
    while (value->op && op_moves_pointer(value->op) && !value->uses) {
        Op *op = value->op;
        value = op_operand(op, 0);
        op_erase(op);
    }
}

static bool is_foreign(const SharedState *state, const Region *body, const Value *value) {
    return !ir_is_constant(value) && value != state->pointer &&
           op_function_body(ir_region_of(value)->last) != body;
}

static void repeat_address(SharedState *state, const Region *body, Use *use) {
    Value *address = use->value;
    if (!is_foreign(state, body, address) || !is_repeated_address(address))
        return;
    Builder b = builder_before(state->module, use->user);
    Op *copy = duplicate_op(&b, address->op);
    op_result(copy)->name = NULL;
    op_set_operand(use->user, use->position, op_result(copy));
    repeat_address(state, body, copy->operands.items[0]);
    erase_unused_address(address);
}

static void load_operand(SharedState *state, const Region *body, Use *use) {
    Value *value = use->value;
    if (!is_foreign(state, body, value))
        return;
    if (use->user->code == OP_FORGET) {
        op_erase(use->user);
        return;
    }
    if (!pointer_map_find(state->fields, value))
        store_at_definition(state, value);
    load_for_use(state, use, field_for(state, value));
}

typedef void UseMender(SharedState *state, const Region *body, Use *use);

static void mend_uses(SharedState *state, FunctionList functions, UseMender *mend) {
    FOR_EACH (Function *const, function, functions) {
        OpList ops = region_ops(state->module->context, (*function)->body);
        FOR_EACH (Op *const, op, ops)
            for (int i = 0; (*op)->parent && i < (*op)->operands.count; i++)
                mend(state, (*function)->body, (*op)->operands.items[i]);
    }
}

void load_foreign_operands(SharedState *state, FunctionList functions) {
    FOR_EACH (Value *const, value, state->unstored)
        store_at_definition(state, *value);
    mend_uses(state, functions, repeat_address);
    mend_uses(state, functions, load_operand);
}
