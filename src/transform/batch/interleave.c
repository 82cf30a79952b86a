// interleave.c: decides which of a region's memory is interleaved, and lays that out.
//
// Pointers that may be equal share a *cell*, by unification. A cell stands for all the elements of
// an array, and a struct's cell has one for each member. A cell is *exposed*, and so keeps its
// layout, if it comes from outside or is used in any way that depends on that layout.
#include "transform/batch/shape.h"

#include "analysis/loops/polynomial.h"
#include "ir/comparison.h"

typedef struct {
    const Field *field;
    CellClass *cell;
} GroupMember;

struct CellClass {
    CellClass *same;   // The one that it was joined with, or null.
    const Type *type;  // Without its arrays. Null if only `void *` points to it.
    CellClass *target; // What a pointer in it points to.
    ARRAY(GroupMember) members;
    bool is_exposed, is_varying;
    bool is_indexed; // A pointer to it may move on to its neighbour.
    const Type *interleaved;
};

// ---- Joining ----

static CellClass *representative(CellClass *cell) {
    while (cell->same)
        cell = cell->same = cell->same->same ? cell->same->same : cell->same;
    return cell;
}

static const Type *without_arrays(const Type *type) {
    return type->kind == TYPE_ARRAY ? without_arrays(type->element) : type;
}

static bool has_plain_members(const Record *record) {
    FOR_EACH (Field *, field, record->fields) {
        const Type *type = (*field)->declared;
        if ((*field)->is_bit_field || !(*field)->name ||
            (type->kind == TYPE_ARRAY && type->length <= 1))
            return false;
    }
    return record->is_complete && !record->is_union && record->size > 0;
}

static bool can_interleave(const Type *type) {
    if (type->kind == TYPE_RECORD)
        return has_plain_members(type->record);
    return is_integer(type) || is_float(type) || is_pointer(type);
}

static void set_type(CellClass *cell, const Type *type) {
    if (!type || type->kind == TYPE_VOID)
        return;
    cell->is_exposed |= !can_interleave(type) || (cell->type && cell->type != type);
    cell->type = type;
}

// The region's own arguments come from outside it.
static bool is_inside(const Shape *shape, const Value *value) {
    return op_ancestor_in(ir_defining_op(value), shape->region);
}

// A null or undefined pointer fits any cell, and so gets a new one each time.
static CellClass *cell_of(const Shape *shape, const Value *pointer) {
    if (!ir_is_constant(pointer) && shape->cells[pointer->index])
        return representative(shape->cells[pointer->index]);
    CellClass *cell = NEW(shape->module->context, CellClass);
    set_type(cell, without_arrays(pointer->type->element));
    if (!ir_is_constant(pointer))
        shape->cells[pointer->index] = cell;
    cell->is_exposed |= !is_inside(shape, pointer) && !ir_is_integer(pointer, 0) &&
                        pointer->kind != VALUE_UNDEFINED;
    return cell;
}

static CellClass *find_member(const CellClass *cell, const Field *field) {
    FOR_EACH (const GroupMember, member, cell->members)
        if (member->field == field)
            return representative(member->cell);
    return NULL;
}

static void join(Context *context, CellClass *first, CellClass *second);

static void add_member(Context *context, CellClass *cell, GroupMember member) {
    CellClass *known = find_member(representative(cell), member.field);
    if (known)
        join(context, known, member.cell);
    else
        PUSH(context, representative(cell)->members, member);
}

static void add_target(Context *context, CellClass *cell, CellClass *target) {
    cell = representative(cell);
    if (cell->target)
        join(context, cell->target, target);
    else
        cell->target = target;
}

static void join(Context *context, CellClass *first, CellClass *second) {
    first = representative(first);
    second = representative(second);
    if (first == second)
        return;
    second->same = first;
    set_type(first, second->type);
    first->is_exposed |= second->is_exposed;
    first->is_indexed |= second->is_indexed;
    if (second->target)
        add_target(context, first, second->target);
    FOR_EACH (const GroupMember, member, second->members)
        add_member(context, first, *member);
}

static void join_values(const Shape *shape, const Value *first, const Value *second) {
    if (is_pointer(first->type))
        join(shape->module->context, cell_of(shape, first), cell_of(shape, second));
}

bool expose_cell(const Shape *shape, const Value *value) {
    if (!is_pointer(value->type) || ir_is_constant(value) || cell_of(shape, value)->is_exposed)
        return false;
    return cell_of(shape, value)->is_exposed = true;
}

// Returns whether that changed a cell.
static bool expose_all(const Shape *shape, const Op *op) {
    bool changed = false;
    for (int i = 0; i < op->operands.count; i++)
        changed |= expose_cell(shape, op_operand(op, i));
    FOR_EACH (Value *const, result, op->results)
        changed |= expose_cell(shape, *result);
    return changed;
}

static void join_control(const Shape *shape, const Op *op) {
    FOR_EACH (Value *const, result, op->results) {
        int position = (*result)->position;
        for (int i = 0; i < op->region_count; i++)
            join_values(shape, *result, op_yielded(op, i, position));
        if (op_is_loop(op)) {
            join_values(shape, *result, loop_carried(op, position).initial);
            join_values(shape, *result, loop_carried(op, position).argument);
        }
    }
    for (int i = 0; runs_in_turn(op) && i < op->region_count; i++)
        FOR_EACH_NESTED_OP (inner, op->regions[i])
            expose_all(shape, inner);
}

// Null if the op is no load or store.
static const Value *accessed_value(const Op *op) {
    if (op->code == OP_LOAD)
        return op_result(op);
    return op->code == OP_STORE || op->code == OP_ACCUMULATE ? op_operand(op, 1) : NULL;
}

static void join_conversion(const Shape *shape, const Op *op) {
    const Value *source = op_operand(op, 0), *result = op_result(op);
    if (is_pointer(source->type) && is_pointer(result->type))
        join_values(shape, source, result);
    else if (result->type->kind != TYPE_BOOL)
        expose_all(shape, op);
}

static void join_op(const Shape *shape, const Op *op) {
    Context *context = shape->module->context;
    const Value *accessed = accessed_value(op);
    if (op->region_count) {
        join_control(shape, op);
    } else if (accessed) {
        if (is_pointer(accessed->type))
            add_target(context, cell_of(shape, op_operand(op, 0)), cell_of(shape, accessed));
    } else if (op->code == OP_FIELD) {
        add_member(context, cell_of(shape, op_operand(op, 0)),
                   (GroupMember){op->field, cell_of(shape, op_result(op))});
    } else if (op->code == OP_CONVERT) {
        join_conversion(shape, op);
    } else if (op->code == OP_INDEX) {
        join_values(shape, op_result(op), op_operand(op, 0));
        cell_of(shape, op_result(op))->is_indexed = true;
    } else if (op->code == OP_SELECT) {
        join_values(shape, op_result(op), op_operand(op, 1));
        join_values(shape, op_result(op), op_operand(op, 2));
    } else if (op->code == OP_DIFFERENCE || op_is_comparison(op)) {
        join_values(shape, op_operand(op, 0), op_operand(op, 1));
    }
}

void join_cells(Shape *shape, int value_count) {
    shape->cells = NEW_ARRAY(shape->module->context, CellClass *, value_count);
    FOR_EACH_NESTED_OP (op, shape->region)
        join_op(shape, op);
}

// ---- Exposing ----

bool is_interleaved(const Shape *shape, const Value *pointer) {
    return is_pointer(pointer->type) && !ir_is_constant(pointer) &&
           !cell_of(shape, pointer)->is_exposed;
}

bool holds_lanes(const Shape *shape, const Value *pointer) {
    return is_interleaved(shape, pointer) && cell_of(shape, pointer)->is_varying;
}

static bool clears_whole_elements(const Shape *shape, const Op *fill) {
    const Type *element = cell_of(shape, op_operand(fill, 0))->type;
    return element && type_size(element) > 0 && ir_is_integer(op_operand(fill, 1), 0) &&
           polynomial_is_multiple(polynomial_of(op_operand(fill, 2)), type_size(element));
}

// Whether doing the op once to interleaved memory does it for every lane.
static bool ignores_layout(const Shape *shape, const Op *op) {
    bool is_shared = !has_operand_in(&shape->varying, op) && !is_masked(shape, op);
    switch (op->code) {
    case OP_VARIABLE:
    case OP_FORGET:
        return true;
    case OP_TAPE_TAKE:
        return !has_operand_in(&shape->varying, op);
    case OP_MALLOC:
    case OP_CALLOC:
    case OP_FREE:
    case OP_TAPE_FREE:
        return is_shared;
    case OP_FILL:
        return is_shared && !ir_is_constant(op_operand(op, 0)) && clears_whole_elements(shape, op);
    case OP_YIELD:
        return op->parent != shape->region;
    default:
        return op->region_count ||
               (op_is_pure(op) && op->code != OP_BITCAST && op->code != OP_GRAFT);
    }
}

static bool update_access(const Shape *shape, const Op *op, const Value *accessed) {
    const Value *pointer = op_operand(op, 0);
    if (!is_interleaved(shape, pointer) || (op->flags & OP_VOLATILE))
        return expose_cell(shape, pointer) || expose_cell(shape, accessed);
    CellClass *cell = cell_of(shape, pointer);
    if (op->code == OP_LOAD || cell->is_varying)
        return false;
    return cell->is_varying = is_masked(shape, op) || has_operand_in(&shape->varying, op);
}

static bool update_member(const Shape *shape, const Op *op) {
    const Value *record = op_operand(op, 0), *member = op_result(op);
    bool strays = cell_of(shape, member)->is_indexed && op->field->declared->kind != TYPE_ARRAY;
    if (!strays && is_interleaved(shape, record) && is_interleaved(shape, member))
        return false;
    return expose_cell(shape, record) || expose_cell(shape, member);
}

// A FILL may run on from a member to the next.
static bool update_fill(const Shape *shape, const Op *fill) {
    const Value *pointer = op_operand(fill, 0);
    while (ir_defined_by(pointer, OP_CONVERT) && is_pointer(op_operand(pointer->op, 0)->type))
        pointer = op_operand(pointer->op, 0);
    return ir_defined_by(pointer, OP_FIELD) && expose_cell(shape, pointer);
}

bool update_cells(Shape *shape, const Op *op) {
    if (accessed_value(op))
        return update_access(shape, op, accessed_value(op));
    if (op->code == OP_FIELD)
        return update_member(shape, op);
    if (ignores_layout(shape, op))
        return op->code == OP_FILL && update_fill(shape, op);
    return expose_all(shape, op);
}

// ---- Layout ----

static const Type *interleaved_cell(const Shape *shape, CellClass *cell);

static const Type *with_arrays_of(const Shape *shape, const Type *model, CellClass *cell) {
    if (model->kind != TYPE_ARRAY)
        return model->kind == TYPE_VOID ? model : interleaved_cell(shape, cell);
    return type_sequence(shape->module->types, TYPE_ARRAY,
                         with_arrays_of(shape, model->element, cell), model->length);
}

// It has only the members that the region uses.
static const Type *interleaved_record(const Shape *shape, const CellClass *cell) {
    TypeTable *types = shape->module->types;
    const Record *old = cell->type->record;
    if (cell->members.count == 0)
        return cell->type;
    const char *tag = old->tag ? old->tag : old->typedef_name;
    const Type *type = type_new_record(
        types, format(shape->module->context, "%s_x%d", tag ? tag : "record", shape->width), false);
    FOR_EACH (Field *, field, old->fields) {
        CellClass *member = find_member(cell, *field);
        if (member)
            record_append(types, type->record, (*field)->name,
                          with_arrays_of(shape, (*field)->declared->plain, member));
    }
    return type;
}

// Varying pointers are kept as integers and others as `void *`, so no layout depends on itself.
static const Type *interleaved_scalar(const Shape *shape, const CellClass *cell) {
    TypeTable *types = shape->module->types;
    const Type *type = cell->type;
    const Type *kept =
        is_data_pointer(type) ? type_pointer(types, type_basic(types, TYPE_VOID)) : type;
    if (shape->is_of_threads)
        return type_sequence(types, TYPE_ARRAY, kept, shape->width);
    if (!cell->is_varying)
        return kept;
    if (is_pointer(type) || type->kind == TYPE_BOOL)
        type = type_basic(types, is_pointer(type) ? TYPE_SIZE : TYPE_INT);
    return type_lanes(types, type, shape->width);
}

static const Type *interleaved_cell(const Shape *shape, CellClass *cell) {
    if (!cell->interleaved)
        cell->interleaved = cell->type->kind == TYPE_RECORD ? interleaved_record(shape, cell)
                                                            : interleaved_scalar(shape, cell);
    return cell->interleaved;
}

const Type *type_in_lane(const Shape *shape, const Value *value) {
    if (!is_interleaved(shape, value))
        return value->type;
    return type_pointer(shape->module->types,
                        with_arrays_of(shape, value->type->element, cell_of(shape, value)));
}

const Field *interleaved_field(const Shape *shape, const Op *field) {
    if (!is_interleaved(shape, op_operand(field, 0)))
        return field->field;
    const Record *record = interleaved_element(shape, op_operand(field, 0))->record;
    int position = 0;
    while (record->fields.items[position]->name != field->field->name)
        position++;
    return record->fields.items[position];
}

const Type *block_element(const Shape *shape, const Value *pointer) {
    const Type *type = cell_of(shape, pointer)->type;
    return type ? type : type_basic(shape->module->types, TYPE_CHAR);
}

const Type *interleaved_element(const Shape *shape, const Value *pointer) {
    CellClass *cell = cell_of(shape, pointer);
    return cell->type ? interleaved_cell(shape, cell) : block_element(shape, pointer);
}
