// views.c: gathers the types that each object is declared with, cast to and accessed as.
#include "analysis/memory/views.h"

#include "analysis/memory/storage.h"

CellKind cell_kind(const Type *scalar) {
    if (is_float(scalar))
        return CELL_FLOAT;
    return is_pointer(scalar) ? CELL_POINTER : CELL_INTEGER;
}

const Type *innermost_type(const Type *type) {
    while (is_sequence(type))
        type = type->element;
    return type->plain;
}

bool is_raw_type(const Type *type) { return !is_aggregate(type) && type_size(type) == 1; }

bool has_cells(const Type *type) { return type_holds_float(type) || type_holds_pointer(type); }

static void add_cells(View *view, const Type *type) {
    type = innermost_type(type);
    if (type->kind != TYPE_RECORD) {
        view->cells |= cell_kind(type);
        view->float_kinds |= is_float(type) ? 1U << type->kind : 0;
        return;
    }
    view->is_reinterpreted |= type->record->is_union;
    for (int i = 0; i < type->record->fields.count; i++)
        add_cells(view, type->record->fields.items[i]->declared);
}

typedef struct {
    View cells;           // What the type adds to a view.
    BitSet objects;       // Those that are seen as the type.
    PointerSet *accessed; // The sets of objects that it has been loaded from or stored to.
} TypeUse;

static TypeUse *use_of(const Views *views, const Type *type) {
    TypeUse *use = pointer_map_find(*views->type_uses, type);
    if (!use) {
        use = NEW(views->context, TypeUse);
        add_cells(&use->cells, type);
        pointer_map_set(views->context, views->type_uses, type, use);
    }
    return use;
}

static void add_type(const Views *views, int object, const Type *type) {
    View *view = &views->objects[object];
    type = innermost_type(type);
    TypeUse *use = is_raw_type(type) ? NULL : use_of(views, type);
    if (!use || !bitset_add(views->context, &use->objects, object))
        return;
    view->is_reinterpreted |= view->types.count > 0 || use->cells.is_reinterpreted;
    view->cells |= use->cells.cells;
    view->float_kinds |= use->cells.float_kinds;
    PUSH(views->context, view->types, type);
}

static void make_storage(const Views *views, int object) {
    FOR_EACH (const Type *const, type, views->objects[object].types)
        bitset_remove(&use_of(views, *type)->objects, object);
    views->objects[object] = (View){.is_reinterpreted = true, .is_storage = true};
}

static const Type *declared_type(const Object *object) {
    if (object->kind == OBJECT_GLOBAL)
        return object->global->declared;
    if (object->kind == OBJECT_ARGUMENT)
        return object->argument->type->element;
    return object->allocation ? op_result(object->allocation)->type->element : NULL;
}

const Type *first_type(const Object *object) {
    const Type *type = declared_type(object);
    const Op *cast = object->allocation ? typing_cast(op_result(object->allocation)) : NULL;
    if (type && type->kind == TYPE_VOID && cast)
        type = op_result(cast)->type->element;
    return type && !is_raw_type(innermost_type(type)) ? innermost_type(type) : NULL;
}

static void add_declared_type(const Views *views, int object) {
    const Type *type = declared_type(object_at(views->points_to, object));
    if (type)
        add_type(views, object, type);
}

static void add_cast(const Views *views, const Value *from, const Value *to) {
    if (!is_pointer(from->type) || !is_pointer(to->type))
        return;
    const Type *old_type = innermost_type(from->type->element);
    const Type *new_type = innermost_type(to->type->element);
    if (old_type == new_type)
        return;
    const BitSet *objects = pointees(views->points_to, from);
    FOR_EACH_BIT (object, objects) {
        add_type(views, object, new_type);
        if (is_raw_type(new_type) && !is_raw_type(old_type))
            add_cells(&views->objects[object], old_type);
        else
            add_type(views, object, old_type);
    }
}

static void add_cells_at(const Views *views, const Value *pointer) {
    const Type *type = pointer->type->element;
    const BitSet *objects = pointees(views->points_to, pointer);
    if (pointer_set_add(views->context, &use_of(views, type)->accessed, objects))
        FOR_EACH_BIT (object, objects)
            add_cells(&views->objects[object], type);
}

// A block copy may be the only access to what a member leads to, which has no declared type.
static void add_access(const Views *views, const Op *op) {
    if (op_is_scalar_access(op) || (op->field && op->field->record->is_union))
        add_cells_at(views, op_operand(op, 0));
    for (int i = 0; op->code == OP_COPY && i < 2; i++)
        if (!is_raw_type(innermost_type(op_operand(op, i)->type->element)))
            add_cells_at(views, op_operand(op, i));
}

Value *typed_pointer(const Value *pointer) {
    const Value *source = ir_operand_of(pointer, OP_CONVERT);
    if (is_raw_type(pointer->type->element) && source && is_pointer(source->type))
        return typed_pointer(source);
    return (Value *)pointer;
}

const Type *type_before_casts(const Value *pointer) {
    return innermost_type(typed_pointer(pointer)->type->element);
}

// What is true of any of the objects that a pointer may lead to.
typedef struct {
    unsigned cells, reinterpreted_cells;
    bool is_storage, is_stream;
} JointView;

// One with many objects is remembered, as all the accesses through a pointer ask for it.
static JointView joint_view(const Views *views, const Value *pointer) {
    enum { MANY_OBJECTS = 16 };
    const BitSet *objects = pointees(views->points_to, pointer);
    JointView *known = views->joint_views ? pointer_map_find(*views->joint_views, objects) : NULL;
    if (known)
        return *known;
    JointView joint = {0};
    int count = 0;
    FOR_EACH_BIT (object, objects) {
        const View *view = &views->objects[object];
        joint.cells |= view->cells;
        joint.reinterpreted_cells |= view->is_reinterpreted ? view->cells : 0;
        joint.is_storage |= view->is_storage;
        joint.is_stream |= view->is_stream;
        count++;
    }
    if (views->joint_views && count >= MANY_OBJECTS) {
        known = NEW(views->context, JointView);
        *known = joint;
        pointer_map_set(views->context, views->joint_views, objects, known);
    }
    return joint;
}

const Type *pointed_type(const Views *views, const Value *pointer) {
    return joint_view(views, pointer).is_storage ? type_basic(views->types, TYPE_VOID)
                                                 : type_before_casts(pointer);
}

// What an untyped copy brings into an object is seen there as it was where it came from.
static bool spread_by_copy(const Views *views, const Value *destination, const Value *source) {
    const Type *type = pointed_type(views, source);
    if (!is_raw_type(type) && type == pointed_type(views, destination))
        return false;
    bool changed = false;
    FOR_EACH_BIT (to, pointees(views->points_to, destination))
        FOR_EACH_BIT (from, pointees(views->points_to, source)) {
            View *view = &views->objects[to];
            const View before = *view;
            const View *other = &views->objects[from];
            add_type(views, to, type);
            for (int i = 0; is_raw_type(type) && i < other->types.count; i++)
                add_type(views, to, other->types.items[i]);
            view->cells |= other->cells;
            view->float_kinds |= other->float_kinds;
            changed |= before.types.count != view->types.count || before.cells != view->cells ||
                       before.float_kinds != view->float_kinds;
        }
    return changed;
}

// A copy between types puns its source as well as its destination.
static bool spread_by_op(const Views *views, const Op *op) {
    if (op->code == OP_REALLOC)
        return spread_by_copy(views, op_result(op), op_operand(op, 0));
    if (op->code != OP_COPY)
        return false;
    bool changed = spread_by_copy(views, op_operand(op, 0), op_operand(op, 1));
    return spread_by_copy(views, op_operand(op, 1), op_operand(op, 0)) || changed;
}

// Generated code takes memory for any type from its tape, as an array of the best aligned type.
static bool is_untyped_tape_block(const Views *views, int object) {
    const Op *allocation = object_at(views->points_to, object)->allocation;
    return allocation && allocation->code == OP_TAPE_TAKE &&
           op_result(allocation)->type->element == type_block_unit(views->types) &&
           views->objects[object].types.count > 1;
}

// A local buffer is seen only as what passes through it.
static void mark_storage(const Views *views, const Program *program) {
    BitSet buffers = find_buffers(program, views->points_to), misused = {0};
    for (int i = 0; i < object_count(views->points_to); i++) {
        View *view = &views->objects[i];
        view->is_storage = is_untyped_tape_block(views, i);
        if (!bitset_has(&buffers, i))
            view->own_type = first_type(object_at(views->points_to, i)) ? sole_type(view) : NULL;
        else if (object_at(views->points_to, i)->allocation)
            make_storage(views, i);
    }
    FOR_EACH (Op *const, op, program->ops)
        if ((*op)->code == OP_COPY && misplaces_cells(views, *op))
            bitset_unite(views->context, &misused, pointees(views->points_to, op_operand(*op, 0)));
    FOR_EACH_BIT (object, &misused)
        views->objects[object].is_storage = true;
}

const Views *analyze_views(const Program *program, const PointsTo *points_to) {
    Context *context = program->context;
    Views *views = NEW(context, Views);
    *views = (Views){context, program->module->types, points_to,
                     NEW_ARRAY(context, View, object_count(points_to)),
                     .type_uses = NEW(context, PointerMap *)};
    for (int i = 0; i < object_count(points_to); i++)
        add_declared_type(views, i);
    FOR_EACH (Op *const, op, program->ops)
        if ((*op)->code == OP_CONVERT)
            add_cast(views, op_operand(*op, 0), op_result(*op));
    FOR_EACH (Op *const, op, program->ops)
        add_access(views, *op);
    mark_storage(views, program);
    BitSet streams = find_streams(program, views);
    FOR_EACH_BIT (object, &streams)
        views->objects[object].is_stream = true;
    for (bool changed = true; changed;) {
        changed = false;
        FOR_EACH (Op *const, op, program->ops)
            changed |= spread_by_op(views, *op);
    }
    views->joint_views = NEW(context, PointerMap *);
    return views;
}

bool decays_array(const Op *cast) {
    const Type *from = op_operand(cast, 0)->type;
    return is_pointer(from) && is_sequence(from->element) &&
           from->element->element == op_result(cast)->type->element;
}

// Whether the address names a member of a struct that is neither in a union nor laid over floats.
static bool is_plain_member(const Value *address) {
    bool is_member = false;
    for (; address->kind == VALUE_RESULT; address = op_operand(address->op, 0)) {
        const Op *op = address->op;
        if (op->code == OP_FIELD && op->field->record->is_union)
            return false;
        is_member |= op->code == OP_FIELD;
        if (op->code == OP_CONVERT && !decays_array(op))
            return is_member && is_pointer(op_operand(op, 0)->type) &&
                   !is_float(type_before_casts(op_operand(op, 0)));
        if (op->code != OP_FIELD && op->code != OP_INDEX && op->code != OP_CONVERT)
            break;
    }
    return is_member;
}

bool may_pun(const Views *views, const Value *address, unsigned other_kinds) {
    if (is_integer(innermost_type(address->type->element)) && is_plain_member(address))
        return false;
    JointView view = joint_view(views, address);
    bool is_raw = is_raw_type(innermost_type(address->type->element));
    return (is_raw ? view.cells : view.reinterpreted_cells) & other_kinds;
}

const Type *sole_type(const View *view) {
    return view->types.count == 1 && type_size(view->types.items[0]) > 0 ? view->types.items[0]
                                                                         : NULL;
}

bool may_hold_pointers(const Views *views, const Value *address) {
    return joint_view(views, address).cells & CELL_POINTER;
}

bool may_lead_to_stream(const Views *views, const Value *pointer) {
    return joint_view(views, pointer).is_stream;
}
