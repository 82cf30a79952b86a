// tile_accesses.c: reads an address in a tile as a linear function of indices with constant ranges.
#include "gpu/derive/tiles/tiles.h"

#include "analysis/loops/range.h"

enum { WIDEST_INDEX = 1 << 16 };

int64_t tile_bytes(const Value *array) {
    const Value *count = ir_operand_of(array, OP_SHARED);
    return count && count->kind == VALUE_INTEGER ? count->integer * type_size(array->type->element)
                                                 : 0;
}

static bool add_loop(TileAccess *access, const Op *loop) {
    if (loop->code != OP_FOR || access->index_count == MOST_TILE_INDICES)
        return false;
    Range range = value_range(loop_counter(loop));
    if (range.low < -WIDEST_INDEX || range.high > WIDEST_INDEX)
        return false;
    access->indices[access->index_count++] =
        (TileIndex){loop, .low = (int64_t)range.low, .high = (int64_t)range.high};
    return true;
}

static TileIndex *index_for(TileAccess *access, const Term *term) {
    const Value *value = term->degree == 1 ? term->factors[0] : NULL;
    if (value && ir_defined_by(value, OP_THREAD_INDEX))
        return &access->indices[op_operand(value->op, 0)->integer];
    for (int i = AXIS_COUNT; i < access->index_count; i++)
        if (loop_counter(access->indices[i].loop) == value)
            return &access->indices[i];
    return NULL;
}

bool read_tile_access(Op *op, const Region *outer, BlockShape shape, TileAccess *access) {
    Address address = address_of(op_operand(op, 0));
    if (!tile_bytes(address.base) || !polynomial_is_modest(address.offset))
        return false;
    *access = (TileAccess){op, op_result(address.base->op), .index_count = AXIS_COUNT};
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        access->indices[axis] = (TileIndex){.axis = axis, .high = shape.sizes[axis] - 1};
    for (const Op *inner = op; inner->parent != outer; inner = op_enclosing(inner))
        if (op_is_loop(op_enclosing(inner)) && !add_loop(access, op_enclosing(inner)))
            return false;
    for (int i = 0; i < address.offset.term_count; i++) {
        const Term *term = &address.offset.terms[i];
        TileIndex *index = index_for(access, term);
        if (!index && term->degree)
            return false;
        *(index ? &index->stride : &access->offset) = term->coefficient;
    }
    return true;
}

// `excess` is at most zero.
static void narrow_by(TileAccess *access, Polynomial excess) {
    int64_t constant = 0, sign = 0;
    TileIndex *index = NULL;
    for (int i = 0; i < excess.term_count; i++) {
        const Term *term = &excess.terms[i];
        if (!term->degree) {
            constant = term->coefficient;
            continue;
        }
        if (sign)
            return;
        index = index_for(access, term);
        sign = term->coefficient;
    }
    if (!index || !polynomial_is_modest(excess))
        return;
    if (sign == 1 && -constant < index->high && -constant >= index->low)
        index->high = -constant;
    if (sign == -1 && constant > index->low && constant <= index->high)
        index->low = constant;
}

void narrow_by_guards(Context *context, TileAccess *access) {
    FactList facts = facts_at(context, access->op);
    FOR_EACH (const Fact, fact, facts) {
        Polynomial lesser, greater;
        if (read_inequality(*fact, &lesser, &greater)) {
            narrow_by(access, polynomial_offset(polynomial_subtract(lesser, greater), 1));
        } else if (read_equation(*fact, &lesser)) {
            narrow_by(access, lesser);
            narrow_by(access, polynomial_negate(lesser));
        }
    }
}

static int64_t extreme_offset(const TileAccess *access, bool is_greatest) {
    int64_t offset = access->offset;
    for (int i = 0; i < access->index_count; i++) {
        const TileIndex *index = &access->indices[i];
        offset += index->stride * ((index->stride > 0) == is_greatest ? index->high : index->low);
    }
    return offset;
}

int64_t lowest_offset(const TileAccess *access) { return extreme_offset(access, false); }

bool stays_in_tile(const TileAccess *access) {
    return lowest_offset(access) >= 0 && extreme_offset(access, true) < tile_bytes(access->tile);
}
