// shapes.c: gives a kernel a version for the shape of block that it is probably launched with.
//
// A kernel seldom states that shape, but its tiles are made to fit it. So the guess is the largest
// block whose subscripts all stay within their rows.
#include "gpu/derive/tiles/tiles.h"

#include "support/numbers.h"

#include <math.h>
#include <stdlib.h>

// ---- The guess ----

// Such a test, as `x < 2` is, picks some threads of each block, so the rest need not fit.
static bool picks_threads(Fact fact) {
    Polynomial lesser, greater = {0};
    if (!read_inequality(fact, &lesser, &greater) && !read_equation(fact, &lesser))
        return false;
    Polynomial difference = polynomial_subtract(lesser, greater);
    FOR_EACH_FACTOR (factor, difference)
        if (!ir_defined_by(*factor, OP_THREAD_INDEX) && !ir_defined_by(*factor, OP_BLOCK_SIZE))
            return false;
    return true;
}

static bool is_for_all_threads(Context *context, const Op *op) {
    FactList facts = facts_at(context, op);
    FOR_EACH (const Fact, fact, facts)
        if (picks_threads(*fact))
            return false;
    return true;
}

// How many values the index can take before the access runs into the next row.
static int64_t room_for(const TileAccess *access, const TileIndex *index) {
    int64_t row = tile_bytes(access->tile);
    for (int i = 0; i < access->index_count; i++)
        if (llabs(access->indices[i].stride) > index->stride &&
            llabs(access->indices[i].stride) < row)
            row = llabs(access->indices[i].stride);
    int64_t last = lowest_offset(access) % row;
    for (int i = 0; i < access->index_count; i++)
        if (llabs(access->indices[i].stride) < row)
            last += llabs(access->indices[i].stride) * (index_width(&access->indices[i]) - 1);
    return last < 0 || last >= row ? 0 : (row - 1 - last) / index->stride + 1;
}

// Rows are often padded by a few elements, to spread a column over the banks of shared memory.
static int without_padding(int64_t room) {
    enum { SHORTEST_PADDED = 16, WIDEST_PADDING = 4, USUAL_MULTIPLE = 8 };
    int64_t padding = room % USUAL_MULTIPLE, row = room - padding;
    bool is_padded =
        padding == 1 ? row > 0
                     : padding <= WIDEST_PADDING && row >= SHORTEST_PADDED && is_power_of_two(row);
    return (int)(is_padded ? row : room);
}

// The loops with barriers, such as that over the tiles, need not have constant bounds.
static const Region *phase_region(const Op *op) {
    while (op_enclosing(op) && !op_has_barrier(op_enclosing(op)))
        op = op_enclosing(op);
    return op->parent;
}

// Leaves 0 for an axis that no subscript limits.
static void find_rooms(Context *context, Function *kernel, int64_t rooms[AXIS_COUNT]) {
    ir_number(kernel->body);
    FOR_EACH_NESTED_OP (op, kernel->body) {
        TileAccess access;
        bool is_clearing = op->code == OP_STORE && ir_is_constant(op_operand(op, 1));
        if (!op_is_scalar_access(op) || is_clearing ||
            !read_tile_access(op, phase_region(op), (BlockShape){{1, 1, 1}}, &access) ||
            !is_for_all_threads(context, op))
            continue;
        for (int axis = 0; axis < AXIS_COUNT; axis++) {
            const TileIndex *index = &access.indices[axis];
            int64_t room = index->stride > 0 ? room_for(&access, index) : 0;
            if (room > 1 && (!rooms[axis] || room < rooms[axis]))
                rooms[axis] = room;
        }
    }
}

// Subscripts such as `y * blockDim.x + x` limit nothing, but their tile is mostly square. Gives its
// side, or 0.
static int64_t side_of_square_tile(const Function *kernel) {
    FOR_EACH_OP (op, kernel->body) {
        int64_t count =
            op->code == OP_SHARED && tile_bytes(op_result(op)) ? op_operand(op, 0)->integer : 0;
        int64_t side = llround(sqrt((double)count));
        if (side > 1 && side * side == count && !is_sequence(op_result(op)->type->element))
            return side;
    }
    return 0;
}

bool guess_rows(Context *context, Function *kernel, int length, BlockShape *shape) {
    int64_t rooms[AXIS_COUNT] = {0};
    find_rooms(context, kernel, rooms);
    BlockBounds bounds = kernel->bounds;
    int most_rows = (bounds.most_threads ? bounds.most_threads : LARGEST_BLOCK) / length;
    int rows = bounds.sizes[0] ? bounds.sizes[0] / length : without_padding(rooms[1]);
    *shape = (BlockShape){{length, rows < most_rows ? rows : most_rows, 1}};
    return threads_in(*shape) > 1;
}

bool guess_block_shape(Context *context, Function *kernel, Axes spanned, BlockShape *shape) {
    int64_t rooms[AXIS_COUNT] = {0};
    find_rooms(context, kernel, rooms);
    if (!rooms[0] && !rooms[1] && (spanned & AXES_OF_BLOCK) != AXES_OF_ROW)
        rooms[0] = rooms[1] = side_of_square_tile(kernel);
    BlockBounds bounds = kernel->bounds;
    int64_t most = bounds.most_threads ? bounds.most_threads : LARGEST_BLOCK, threads = 1;
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        int guess = bounds.sizes[axis] ? bounds.sizes[axis] : without_padding(rooms[axis]);
        if ((spanned & AXES_OF_BLOCK) == AXES_OF_ROW && guess > most)
            guess = (int)most;
        shape->sizes[axis] = spanned >> axis & 1 ? guess : 1;
        threads *= shape->sizes[axis];
    }
    return threads > 1 && threads <= most;
}

// ---- The version ----

// Whether the op and all that leads to it only compute, so that they may run first.
static bool can_run_first(const Op *outer, int depth) {
    FOR_EACH_OP_FROM (op, outer) {
        if (!op_is_pure(op) && !op->region_count && op->code != OP_YIELD &&
            op->code != OP_TAPE_CREATE && !(op == outer && op->code == OP_TAPE_TAKE))
            return false;
        for (int i = 0; i < op->operands.count; i++) {
            const Op *source = op_operand(op, i)->op;
            if (source && source->parent == outer->parent &&
                (!depth || !can_run_first(source, depth - 1)))
                return false;
        }
    }
    return true;
}

// Shared memory has to stay in the outermost region. A tape stays so that the workspace need not
// hold it twice.
static bool is_for_both_versions(const Op *op) {
    enum { DEEPEST_SIZE = 16 };
    return op->code == OP_SHARED || op_is_launch_value(op) ||
           (op->code == OP_TAPE_TAKE && can_run_first(op, DEEPEST_SIZE));
}

static void mark_staying(Context *context, PointerSet **staying, const Op *outer) {
    if (!pointer_set_add(context, staying, outer))
        return;
    FOR_EACH_OP_FROM (op, outer)
        for (int i = 0; i < op->operands.count; i++)
            if (op_operand(op, i)->op && op_operand(op, i)->op->parent == outer->parent)
                mark_staying(context, staying, op_operand(op, i)->op);
}

static Value *has_shape(Builder *b, BlockShape shape) {
    Value *matches = NULL;
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        if (shape.sizes[axis] == 1)
            continue;
        Value *size = size_along(b, axis);
        Value *is_equal = ir_binary(b, OP_EQ, size, ir_constant(b, size, shape.sizes[axis]));
        matches = matches ? ir_binary(b, OP_AND, matches, is_equal) : is_equal;
    }
    return matches;
}

Op *version_for_shape(Module *module, Function *kernel, BlockShape shape) {
    PointerSet *staying = NULL;
    ValueMap sizes = {.context = module->context};
    FOR_EACH_OP (op, kernel->body) {
        if (is_for_both_versions(op))
            mark_staying(module->context, &staying, op);
        if (op->code == OP_BLOCK_SIZE)
            value_map_set(
                &sizes, op_result(op),
                ir_integer(module, op_result(op)->type, shape.sizes[op_operand(op, 0)->integer]));
    }
    Op *last = kernel->body->last->previous;
    Builder b = builder_at_end(module, kernel->body);
    b.location = kernel->location;
    Op *branch = ir_if(&b, has_shape(&b, shape));
    const Op *end = last->next;
    for (Op *op = kernel->body->first, *next = NULL; op != end; op = next) {
        next = op->next;
        if (!pointer_set_has(staying, op))
            op_move(op, branch->regions[1], branch->regions[1]->last);
    }
    Builder arm = builder_within(&b, branch->regions[0]);
    clone_region_ops(&arm, branch->regions[1], &sizes);
    return branch;
}
