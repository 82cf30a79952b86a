// cells.c: inverts the subscripts of scatters, to find the threads and iterations behind a cell.
//
// The cells that a tile's scatters reach form a *box*, with a dimension for each stride. In each
// dimension the widest index is *solved*: it follows from the cell once the others are given. Those
// others, and the indices that the address ignores, are *free*, and the gather loops over them.
#include "gpu/derive/tiles/tiles.h"

#include "opt/fold.h"
#include "support/numbers.h"

#include <stdlib.h>

static bool moves_address(const TileIndex *index) {
    return index->stride && index_width(index) > 1;
}

static bool lies_along(const TileIndex *index, const Dimension *dimension) {
    return moves_address(index) && llabs(index->stride) == dimension->stride;
}

// ---- The box ----

static bool add_stride(Box *box, int64_t stride) {
    int position = 0;
    while (position < box->count && box->dimensions[position].stride < stride)
        position++;
    if (position < box->count && box->dimensions[position].stride == stride)
        return true;
    if (box->count == MOST_DIMENSIONS)
        return false;
    for (int i = box->count++; i > position; i--)
        box->dimensions[i] = box->dimensions[i - 1];
    box->dimensions[position] = (Dimension){stride, INT64_MAX, INT64_MIN};
    return true;
}

Corner corner_of(const Box *box, const TileAccess *access) {
    Corner corner = {.rest = lowest_offset(access)};
    for (int i = box->count - 1; i >= 0; i--) {
        corner.coordinates[i] = floor_quotient(corner.rest, box->dimensions[i].stride);
        corner.rest -= corner.coordinates[i] * box->dimensions[i].stride;
    }
    return corner;
}

static int64_t span_along(const TileAccess *access, const Dimension *dimension) {
    int64_t span = 0;
    for (int i = 0; i < access->index_count; i++)
        if (lies_along(&access->indices[i], dimension))
            span += index_width(&access->indices[i]) - 1;
    return span;
}

// No two cells of the box may share a byte, and all must lie in the tile.
static bool is_sound(const Box *box, const TileAccess *access, int64_t rest) {
    int64_t size = type_size(op_operand(access->op, 1)->type), first = rest, last = rest;
    int64_t below = rest + size;
    for (const Dimension *next = box->dimensions; next < box->dimensions + box->count; next++) {
        if (next->stride < below || next->stride % size || rest % size)
            return false;
        below += next->stride * (next->high - next->low);
        first += next->stride * next->low;
        last += next->stride * next->high;
    }
    return first >= 0 && last + size <= tile_bytes(access->tile);
}

bool find_box(const TileAccess *accesses, int count, Box *box) {
    *box = (Box){0};
    const TileAccess *end = accesses + count;
    for (const TileAccess *access = accesses; access < end; access++)
        for (int i = 0; i < access->index_count; i++)
            if (moves_address(&access->indices[i]) &&
                !add_stride(box, llabs(access->indices[i].stride)))
                return false;
    int64_t greatest_rest = 0;
    for (const TileAccess *access = accesses; access < end; access++) {
        Corner corner = corner_of(box, access);
        for (int i = 0; i < box->count; i++) {
            Dimension *dimension = &box->dimensions[i];
            int64_t low = corner.coordinates[i], high = low + span_along(access, dimension);
            dimension->low = low < dimension->low ? low : dimension->low;
            dimension->high = high > dimension->high ? high : dimension->high;
        }
        greatest_rest = corner.rest > greatest_rest ? corner.rest : greatest_rest;
        if (op_operand(access->op, 1)->type != op_operand(accesses->op, 1)->type ||
            corner.rest % type_size(op_operand(access->op, 1)->type))
            return false;
    }
    return box->count > 0 && is_sound(box, accesses, greatest_rest);
}

int64_t cells_in(const Box *box) {
    int64_t cells = 1;
    for (int i = 0; i < box->count; i++)
        cells *= dimension_width(&box->dimensions[i]);
    return cells;
}

bool are_same_boxes(const Box *x, const Box *y) {
    for (int i = 0; i < x->count; i++)
        if (x->dimensions[i].stride != y->dimensions[i].stride ||
            x->dimensions[i].low != y->dimensions[i].low ||
            x->dimensions[i].high != y->dimensions[i].high)
            return false;
    return x->count == y->count;
}

// ---- The indices behind a cell ----

int solved_along(const TileAccess *access, const Dimension *dimension) {
    int solved = -1;
    for (int i = 0; i < access->index_count; i++)
        if (lies_along(&access->indices[i], dimension) &&
            (solved < 0 ||
             index_width(&access->indices[i]) > index_width(&access->indices[solved])))
            solved = i;
    return solved;
}

bool is_free_index(const Box *box, const TileAccess *access, int index) {
    for (int i = 0; i < box->count; i++)
        if (solved_along(access, &box->dimensions[i]) == index)
            return false;
    return index_width(&access->indices[index]) > 1;
}

int64_t terms_per_cell(const Box *box, const TileAccess *access) {
    enum { COUNTLESS = 1 << 30 };
    int64_t terms = 1;
    for (int i = 0; i < access->index_count && terms < COUNTLESS; i++)
        if (is_free_index(box, access, i))
            terms *= index_width(&access->indices[i]);
    return terms;
}

static bool lie_apart(const Box *box, const TileAccess *x, const TileAccess *y) {
    Corner first = corner_of(box, x), second = corner_of(box, y);
    for (int i = 0; i < box->count; i++)
        if (first.coordinates[i] + span_along(x, &box->dimensions[i]) < second.coordinates[i] ||
            second.coordinates[i] + span_along(y, &box->dimensions[i]) < first.coordinates[i])
            return true;
    return first.rest != second.rest;
}

bool are_uncontended(const Box *box, TileAccessList sums) {
    FOR_EACH (const TileAccess, sum, sums) {
        if (terms_per_cell(box, sum) > 1)
            return false;
        for (const TileAccess *other = sums.items; other < sum; other++)
            if (!lie_apart(box, sum, other))
                return false;
    }
    return true;
}

// Whether the solved index is in its range for every cell of the box.
static bool is_always_solved(const TileAccess *access, const Dimension *dimension) {
    int solved = solved_along(access, dimension);
    return (solved < 0 ? 1 : index_width(&access->indices[solved])) == dimension_width(dimension);
}

Value *solve_indices(Builder *b, const Box *box, const TileAccess *access, Value *const *cell,
                     Value **steps) {
    Corner corner = corner_of(box, access);
    Value *exists = ir_bool(b->module, true);
    for (int d = 0; d < box->count; d++) {
        const Dimension *dimension = &box->dimensions[d];
        int solved = solved_along(access, dimension);
        Value *left = folded_offset(b, cell[d], dimension->low - corner.coordinates[d]);
        for (int i = 0; i < access->index_count; i++)
            if (i != solved && lies_along(&access->indices[i], dimension))
                left = folded_binary(b, OP_SUB, left, steps[i]);
        if (solved >= 0)
            steps[solved] = left;
        if (is_always_solved(access, dimension))
            continue;
        int width = solved < 0 ? 1 : (int)index_width(&access->indices[solved]);
        exists = folded_binary(b, OP_AND, exists, folded_compare(b, OP_GE, left, 0));
        exists = folded_binary(b, OP_AND, exists, folded_compare(b, OP_LT, left, width));
    }
    return exists;
}

Value *index_after(Builder *b, const TileIndex *index, Value *steps) {
    if (!steps)
        return ir_int(b, index->low);
    return index->stride < 0 ? folded_binary(b, OP_SUB, ir_int(b, index->high), steps)
                             : folded_offset(b, steps, index->low);
}
