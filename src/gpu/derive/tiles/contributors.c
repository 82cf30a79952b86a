// contributors.c: loops over the threads and iterations that would have added to one cell.
#include "gpu/derive/tiles/tiles.h"

#include "opt/fold.h"
#include "support/numbers.h"

enum { BANK_ROW_BYTES = 128, WIDEST_LOAD_BYTES = 16 };

// The threads of a warp each walk along a row of their own in `b[k][x]`, if k is solved and x is
// free, and those rows lie on the same banks. So each thread starts at another place. This is the
// mask by which it flips the bits of the free index, or null.
static Value *stagger_of(Builder *b, const ScatterBundle *bundle, int free) {
    int64_t width = index_width(&bundle->access->indices[free]);
    int across = solved_along(bundle->access, &bundle->box->dimensions[0]);
    FOR_EACH (const Recipe *, recipe, bundle->recipes) {
        FOR_EACH (const TileAccess, load, (*recipe)->tile_loads) {
            int64_t step = load->indices[free].stride;
            int64_t row = across < 0 ? 0 : load->indices[across].stride;
            if (step != type_size(op_operand(bundle->access->op, 1)->type) || row != step * width ||
                !is_power_of_two(width) || row <= WIDEST_LOAD_BYTES)
                continue;
            int64_t rows = row < BANK_ROW_BYTES ? BANK_ROW_BYTES / row : 1;
            Value *turn = folded_binary(b, OP_DIV, bundle->cell[0], ir_int(b, rows));
            turn = folded_binary(b, OP_MUL, turn, ir_int(b, WIDEST_LOAD_BYTES / step));
            return folded_binary(b, OP_AND, turn, ir_int(b, width - 1));
        }
    }
    return NULL;
}

static Value *open_loop(Builder *b, int64_t count, const char *name, Tour *tour) {
    Value *end = tour->limit && !tour->outermost ? tour->limit : ir_int(b, count);
    Op *loop = ir_for(b, ir_int(b, 0), end, name);
    *b = builder_within(b, loop->regions[0]);
    Value *before = folded_binary(b, OP_MUL, tour->ordinal, ir_int(b, count));
    tour->ordinal = folded_binary(b, OP_ADD, before, loop_counter(loop));
    tour->outermost = tour->outermost ? tour->outermost : loop_counter(loop);
    return loop_counter(loop);
}

// A staggered index has an inner loop over neighbours, whose loads the compiler can merge.
static Value *open_free_index(Builder *b, const ScatterBundle *bundle, int free, Tour *tour) {
    static const char *const names[AXIS_COUNT] = {"other_x", "other_y", "other_z"};
    const TileIndex *index = &bundle->access->indices[free];
    const char *name = index->loop ? loop_counter(index->loop)->name : names[index->axis];
    Value *mask = stagger_of(b, bundle, free);
    if (!mask)
        return open_loop(b, index_width(index), name, tour);
    int64_t run = WIDEST_LOAD_BYTES / type_size(op_operand(bundle->access->op, 1)->type);
    Value *group = open_loop(b, index_width(index) / run, "group", tour);
    Value *first = ir_binary(b, OP_XOR, ir_mul(b, group, ir_int(b, run)), mask);
    Value *member = open_loop(b, run, "member", tour);
    return ir_named(ir_add(b, first, member), name);
}

Contributor each_contributor(Builder b, const ScatterBundle *bundle, Tour *tour) {
    const TileAccess *access = bundle->access;
    Value *steps[MOST_TILE_INDICES] = {0};
    tour->ordinal = ir_int(&b, 0);
    for (int i = access->index_count - 1; i >= 0; i--)
        if (is_free_index(bundle->box, access, i))
            steps[i] = open_free_index(&b, bundle, i, tour);
    Value *exists = solve_indices(&b, bundle->box, access, bundle->cell, steps);
    Contributor contributor = {builder_if(&b, ir_is_constant(exists) ? NULL : exists),
                               .known = {.context = b.module->context}};
    for (int i = 0; i < access->index_count; i++) {
        const Op *loop = access->indices[i].loop;
        Value *index = index_after(&contributor.b, &access->indices[i], steps[i]);
        index = folded_convert(&contributor.b, index,
                               loop ? loop_counter(loop)->type : ir_type(&b, TYPE_UNSIGNED));
        if (loop)
            value_map_set(&contributor.known, loop_counter(loop), index);
        else
            contributor.indices[i] = index;
    }
    return contributor;
}
