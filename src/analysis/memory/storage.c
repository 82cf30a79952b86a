// storage.c: tells storage from typed memory by what touches it, and by what is copied into it.
#include "analysis/memory/storage.h"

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
    Context *context = program->module->context;
    BitSet filled = {0}, emptied = {0}, accessed = {0}, buffers = {0};
    FOR_EACH (Op *const, op, program->ops) {
        add_accessed(context, &accessed, points_to, *op);
        if ((*op)->code != OP_COPY)
            continue;
        bitset_unite(context, &filled, pointees(points_to, op_operand(*op, 0)));
        bitset_unite(context, &emptied, pointees(points_to, op_operand(*op, 1)));
    }
    FOR_EACH_BIT (object, &filled)
        if (object_at(points_to, object)->allocation && bitset_has(&emptied, object) &&
            !bitset_has(&accessed, object))
            bitset_add(context, &buffers, object);
    return buffers;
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
