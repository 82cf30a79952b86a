// storage.c: tells storage from typed memory by what touches it, and by what is copied into it.
#include "analysis/memory/storage.h"

#include "analysis/calls/model.h"
#include "analysis/memory/layout.h"

enum { MOST_BYTES_COMPARED = 1024 };

// ---- Buffers ----

static void add_accessed(Context *context, BitSet *accessed, const PointsTo *points_to,
                         const Op *op) {
    if (op_accesses(op).items[0].is_scalar || op->code == OP_REALLOC)
        bitset_unite(context, accessed, pointees(points_to, op_operand(op, 0)));
    for (int i = 0; op->code == OP_CALL && !defined_callee(op) && i < op->operands.count; i++)
        bitset_unite(context, accessed, pointees(points_to, op_operand(op, i)));
}

BitSet find_buffers(const Program *program, const PointsTo *points_to) {
    Context *context = program->context;
    BitSet filled = {0}, emptied = {0}, accessed = {0}, buffers = {0};
    FOR_EACH (Op *const, op, program->ops) {
        add_accessed(context, &accessed, points_to, *op);
        if ((*op)->code != OP_COPY)
            continue;
        bitset_unite(context, &filled, pointees(points_to, op_operand(*op, 0)));
        bitset_unite(context, &emptied, pointees(points_to, op_operand(*op, 1)));
    }
    FOR_EACH_BIT (object, &filled)
        if (bitset_has(&emptied, object) && !bitset_has(&accessed, object))
            bitset_add(context, &buffers, object);
    return buffers;
}

// ---- Streams ----

// The type of the values that lie at one end of a copy, if that end shows it; or null.
static const Type *type_at_end(const Views *views, const Value *pointer) {
    const Type *type = pointed_type(views, pointer);
    if (!is_raw_type(type))
        return type;
    type = NULL;
    FOR_EACH_BIT (object, pointees(views->points_to, pointer)) {
        const Type *own = views->objects[object].own_type;
        if (!own || (type && type != own))
            return NULL;
        type = own;
    }
    return type;
}

// The *grains* of an object are a set of powers of two, as bits. Each is the largest that divides
// both a double's size and the size or offset of something that is put into it or taken from it.
static unsigned grain_of(int64_t size) {
    unsigned bits = (unsigned)size | sizeof(double);
    return bits & -bits;
}

static bool add_grains(const Views *views, unsigned *grains, const Value *pointer, unsigned more) {
    bool grew = false;
    FOR_EACH_BIT (object, pointees(views->points_to, pointer))
        if (!views->objects[object].own_type && (more & ~grains[object])) {
            grains[object] |= more;
            grew = true;
        }
    return grew;
}

static unsigned grain_of_offset(const Value *pointer, const Type *type) {
    const Op *index = ir_defined_by(typed_pointer(pointer), OP_INDEX);
    const Value *offset = index ? op_operand(index, 1) : NULL;
    if (!offset || offset->kind != VALUE_INTEGER || offset->integer % type_alignment(type) == 0)
        return 0;
    return grain_of(offset->integer);
}

// Untyped bytes bring the grains of their source. Those from a string have a grain of 1.
static unsigned grains_brought(const Views *views, const unsigned *grains, const Value *source) {
    unsigned brought = 0;
    FOR_EACH_BIT (object, pointees(views->points_to, source)) {
        const Global *global = object_at(views->points_to, object)->global;
        brought |= grains[object] | (global && global->is_literal);
    }
    return brought;
}

static bool add_copy_grains(const Views *views, unsigned *grains, const Op *op) {
    const Value *to = destination_of(op), *from = source_of(op);
    const Type *place = type_at_end(views, to), *brought = type_at_end(views, from);
    if (!place && !brought)
        return add_grains(views, grains, to, grains_brought(views, grains, from));
    if (place && brought)
        return false;
    const Type *type = place ? place : brought;
    const Value *bytes = place ? from : to;
    return add_grains(views, grains, bytes,
                      grain_of(type_size(type)) | grain_of_offset(bytes, type));
}

// A byte that is only moved says nothing of what it is part of.
static bool add_store_grains(const Views *views, unsigned *grains, const Op *store) {
    const Value *address = op_operand(store, 0), *stored = op_operand(store, 1);
    const Op *load = ir_defined_by(ir_before_casts(stored), OP_LOAD);
    if (!is_integer(stored->type) || ir_defined_by(address, OP_FIELD) ||
        (load && may_pun(views, op_operand(load, 0), CELL_FLOAT | CELL_POINTER)))
        return false;
    return add_grains(views, grains, address, grain_of(type_size(stored->type)));
}

static bool add_op_grains(const Views *views, unsigned *grains, const Op *op) {
    if (op->code == OP_COPY || op->code == OP_REALLOC)
        return add_copy_grains(views, grains, op);
    if (op->code == OP_STORE)
        return add_store_grains(views, grains, op);
    bool writes_text = is_opaque_call(op) && op->operands.count > 1 && call_takes_text(op, 1) &&
                       call_may_write(op, 1);
    return writes_text && add_grains(views, grains, op_operand(op, 1), 1);
}

// Only a copy through a pointer to bytes can put a value where its type may not lie.
static BitSet copied_as_bytes(const Program *program, const Views *views) {
    BitSet objects = {0};
    FOR_EACH (Op *const, op, program->ops)
        for (int i = 0; (*op)->code == OP_COPY && i < 2; i++)
            if (is_raw_type(type_before_casts(op_operand(*op, i))))
                bitset_unite(views->context, &objects,
                             pointees(views->points_to, op_operand(*op, i)));
    return objects;
}

BitSet find_streams(const Program *program, const Views *views) {
    BitSet candidates = copied_as_bytes(program, views), streams = {0};
    unsigned *grains = NEW_ARRAY(views->context, unsigned, object_count(views->points_to));
    for (bool grew = !bitset_is_empty(&candidates); grew;) {
        grew = false;
        FOR_EACH (Op *const, op, program->ops)
            grew |= add_op_grains(views, grains, *op);
    }
    FOR_EACH (Op *const, op, program->ops)
        if ((*op)->code == OP_REALLOC)
            bitset_unite(views->context, &candidates, pointees(views->points_to, op_result(*op)));
    FOR_EACH_BIT (object, &candidates)
        if (grains[object] & (grains[object] - 1))
            bitset_add(views->context, &streams, object);
    return streams;
}

// ---- Cells out of place ----

// Whether an array of `place` has a cell like `cell` at that offset.
static bool has_cell_at(const Type *place, int64_t offset, const Type *cell) {
    place = innermost_type(place);
    if (type_size(place) == 0)
        return false;
    offset %= type_size(place);
    if (place->kind != TYPE_RECORD)
        return offset == 0 && place->kind == cell->kind;
    FOR_EACH (Field *const, field, place->record->fields) {
        int64_t within = offset - (*field)->offset;
        if (within >= 0 && within < type_size((*field)->declared) &&
            has_cell_at((*field)->declared, within, cell))
            return true;
    }
    return false;
}

// Whether the cells of an array of `type`, from `start` up to `end`, have their like in `place`.
static bool fits(const Type *type, int64_t start, int64_t end, const Type *place) {
    type = innermost_type(type);
    for (int64_t offset = start; has_cells(type) && type_size(type) && offset < end;
         offset += type_size(type)) {
        if (type->kind != TYPE_RECORD) {
            if (!has_cell_at(place, offset, type))
                return false;
            continue;
        }
        FOR_EACH (Field *const, field, type->record->fields) {
            int64_t first = offset + (*field)->offset;
            int64_t last = first + type_size((*field)->declared);
            if (!fits((*field)->declared, first, last < end ? last : end, place))
                return false;
        }
    }
    return true;
}

bool misplaces_cells(const Views *views, const Op *copy) {
    const Type *place = pointed_type(views, op_operand(copy, 0));
    const Type *brought = pointed_type(views, op_operand(copy, 1));
    const Value *bytes = op_operand(copy, 2);
    if (!has_cells(place) || place == brought)
        return false;
    bool is_short = bytes->kind == VALUE_INTEGER && bytes->integer < MOST_BYTES_COMPARED;
    int64_t end = is_short ? bytes->integer : MOST_BYTES_COMPARED;
    if (!is_raw_type(brought))
        return !fits(brought, 0, end, place);
    FOR_EACH_BIT (object, pointees(views->points_to, op_operand(copy, 1))) {
        const Type *sole = sole_type(&views->objects[object]);
        if (sole && sole->kind != TYPE_RECORD && !fits(sole, 0, end, place))
            return true;
    }
    return false;
}
