// puns.c: spells out the type puns that would change a cell and leave its shadow as it was.
//
// Each rewrite leaves the program doing the same. Bytes that a string function may have written
// over a float are stored again, without a derivative. A union's float that may hold a pointer's
// bytes is copied as a block, which takes either kind of shadow along.
//
//   strcpy(u.text, s)   =>   strcpy(u.text, s); for each byte: u.text[i] = constant(u.text[i])
//   b.real = a.real     =>   memcpy(&t, &a, sizeof a.real); memcpy(&b, &t, sizeof a.real)
#include "analysis/calls/model.h"
#include "transform/derive/subject/workspace.h"

// ---- Text over floats ----

// Whether the code that makes the pointer shows that floats lie under it.
static bool plainly_overlays_floats(const Value *pointer) {
    const Op *op = pointer->kind == VALUE_RESULT ? pointer->op : NULL;
    if (!op || !op_is_move(op) || !is_pointer(op_operand(op, 0)->type))
        return false;
    bool reinterprets = op->code == OP_FIELD ? op->field->record->is_union : op->code == OP_CONVERT;
    return (reinterprets && type_holds_float(op_operand(op, 0)->type->element)) ||
           plainly_overlays_floats(op_operand(op, 0));
}

// What lies beyond an argument is many blocks, and the caller gives its strings no shadows.
static bool may_overlay_floats(const Activity *activity, const Value *pointer) {
    if (!points_to_active(activity, pointer) || !may_pun(activity->views, pointer, CELL_FLOAT))
        return false;
    FOR_EACH_BIT (object, pointees(activity->points_to, pointer))
        if (object_at(activity->points_to, object)->kind == OBJECT_BEYOND)
            return plainly_overlays_floats(pointer);
    return true;
}

static bool writes_text_over_floats(const Activity *activity, const Op *call, int position) {
    return is_opaque_call(call) && !is_constant_call(call) && call_takes_text(call, position) &&
           call_may_write(call, position) &&
           may_overlay_floats(activity, op_operand(call, position));
}

// Of these functions, one that gives a pointer has written nothing if that is null.
static Builder if_it_wrote(Builder *b, const Op *call, Value *limit) {
    Value *wrote = ir_compare_with_zero(b, OP_NE, limit);
    if (call->results.count && is_pointer(op_result(call)->type)) {
        Value *null = ir_zero(b->module, op_result(call)->type);
        wrote = ir_binary(b, OP_AND, wrote, ir_binary(b, OP_NE, op_result(call), null));
    }
    return builder_if(b, wrote);
}

static void store_text_again(Module *module, Op *call, ArgumentExtent extent) {
    Builder outer = builder_after(module, call);
    Value *limit = extent.length ? op_operand(call, extent.length) : ir_size(module, INT32_MAX);
    limit = ir_convert(&outer, limit, ir_type(&outer, TYPE_SIZE));
    Builder then = if_it_wrote(&outer, call, limit);
    Op *loop = ir_loop(&then);
    Carried index = loop_add_carried(module, loop, ir_size(module, 0), "i");
    Builder b = builder_within(&then, loop->regions[0]);
    Value *cell = ir_index(&b, op_operand(call, 1), index.argument);
    Value *byte = ir_load(&b, cell), *zero = ir_zero(module, byte->type);
    ir_store(&b, cell, ir_binary(&b, OP_GRAFT, byte, zero));
    Value *next = ir_add(&b, index.argument, ir_size(module, 1));
    Value *goes_on = ir_binary(&b, OP_LT, next, limit);
    if (extent.ends_at_zero)
        goes_on = ir_binary(&b, OP_AND, goes_on, ir_binary(&b, OP_NE, byte, zero));
    op_set_operand(loop->regions[0]->last, 0, next);
    loop_set_condition(loop, goes_on);
}

Problem find_text_problem(const Activity *activity, Op *op) {
    for (int i = 1; op->code == OP_CALL && i < op->operands.count; i++)
        if (writes_text_over_floats(activity, op, i) &&
            plainly_overlays_floats(op_operand(op, i)) && !(i == 1 && call_extent(op, 1).is_known))
            return (Problem){op, op->location, "text may be written over a value with a derivative",
                             .advice =
                                 "write it to an array of its own, and copy that with memcpy"};
    return (Problem){0};
}

// ---- Pointers as floats ----

// The union of which the address is a member, if that has a pointer too; or null.
static Value *union_with_pointer(const Value *address) {
    const Op *member = ir_defined_by(address, OP_FIELD);
    return member && member->field->record->is_union &&
                   type_holds_pointer(op_operand(member, 0)->type->element)
               ? op_operand(member, 0)
               : NULL;
}

static bool may_load_pointer_as_float(const Activity *activity, const Op *op) {
    return op->code == OP_LOAD && is_float(op_result(op)->type) &&
           union_with_pointer(op_operand(op, 0)) &&
           holds_pointer_to_varied(activity, op_operand(op, 0));
}

// In memory that the caller sees, a shadow's pointers could not be told from its adjoints.
static bool is_private_union(const Activity *activity, const Value *address) {
    const BitSet *objects = pointees(activity->points_to, address);
    FOR_EACH_BIT (object, objects)
        if (!object_at(activity->points_to, object)->allocation)
            return false;
    return union_with_pointer(address) && !bitset_intersects(objects, &activity->surviving);
}

static void copy_as_block(Module *module, Op *load, Op *store) {
    Value *source = union_with_pointer(op_operand(load, 0));
    Value *bytes = ir_size(module, type_size(op_result(load)->type));
    Builder b = builder_before(module, load);
    Value *held = ir_variable(&b, source->type->element, NULL);
    ir_op(&b, OP_COPY, 3, (Value *[]){held, source, bytes});
    b = builder_before(module, store);
    ir_op(&b, OP_COPY, 3, (Value *[]){union_with_pointer(op_operand(store, 0)), held, bytes});
    op_erase(store);
}

static bool is_passed_on(const Value *value) {
    FOR_EACH_USE (use, value)
        if (use->user->code == OP_STORE || use->user->code == OP_SELECT ||
            op_class(use->user) == CLASS_CONTROL)
            return true;
    return false;
}

// Such a pointer leads to no object that the program is known to put there.
static bool follows_lost_pointer(const Activity *activity, const Op *op) {
    if (op->code != OP_LOAD && op->code != OP_STORE && op->code != OP_COPY)
        return false;
    const Op *load = ir_defined_by(ir_before_moves(source_of(op)), OP_LOAD);
    return load && is_pointer(op_result(load)->type) && union_with_pointer(op_operand(load, 0)) &&
           bitset_is_empty(pointees(activity->points_to, op_result(load)));
}

// ---- All of them ----

typedef struct {
    OpList texts, copies, strays;
    bool may_lose_pointer; // Its bytes go further as a float.
} Puns;

static void note_puns(const Activity *activity, Op *op, Puns *puns) {
    Context *context = context_of(activity);
    if (op->code == OP_CALL && op->operands.count > 1 && writes_text_over_floats(activity, op, 1) &&
        call_extent(op, 1).is_known)
        PUSH(context, puns->texts, op);
    if (follows_lost_pointer(activity, op))
        PUSH(context, puns->strays, op);
    puns->may_lose_pointer |=
        may_load_pointer_as_float(activity, op) && is_passed_on(op_result(op));
    const Op *load = op->code == OP_STORE ? ir_defined_by(op_operand(op, 1), OP_LOAD) : NULL;
    if (load && may_load_pointer_as_float(activity, load) &&
        is_private_union(activity, op_operand(load, 0)) &&
        is_private_union(activity, op_operand(op, 0)))
        PUSH(context, puns->copies, op);
}

static Puns find_puns(const Activity *activity) {
    Puns puns = {0};
    FOR_EACH (Op *const, op, activity->program->ops)
        if (activity->program->owners[(*op)->index]->derivation != DERIVE_AS_CONSTANT)
            note_puns(activity, *op, &puns);
    return puns;
}

bool copy_punned_pointers(const Activity *activity) {
    Puns puns = find_puns(activity);
    FOR_EACH (Op *const, store, puns.copies)
        copy_as_block(activity->program->module, op_operand(*store, 1)->op, *store);
    return puns.copies.count > 0;
}

bool guard_other_puns(const Activity *activity) {
    Module *module = activity->program->module;
    Puns puns = find_puns(activity);
    if (!puns.may_lose_pointer)
        puns.strays.count = 0;
    FOR_EACH (Op *const, call, puns.texts)
        store_text_again(module, *call, call_extent(*call, 1));
    FOR_EACH (Op *const, stray, puns.strays) {
        Builder b = builder_before(module, *stray);
        ir_fail(&b, "a pointer was copied as a floating value",
                "copy it as a pointer, or with memcpy");
    }
    return puns.texts.count + puns.strays.count > 0;
}
