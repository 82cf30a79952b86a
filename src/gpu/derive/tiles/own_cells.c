// own_cells.c: turns a tile that passes nothing between threads into variables.
//
// The shadow of a tile is often like that once its scatters are gathers: the thread that gathers a
// cell is the one that filled it, and so the one that takes its derivative.
#include "gpu/derive/tiles/tiles.h"

#include "opt/passes.h"

#include <stdlib.h>

typedef struct {
    OpList clearings; // They zero cells before the first of the other accesses.
    TileAccessList accesses;
} TileUses;

static bool writes_zero(const Op *op) {
    return (op->code == OP_STORE && ir_is_real(op_operand(op, 1), 0)) ||
           (op->code == OP_FILL && ir_is_integer(op_operand(op, 1), 0));
}

static bool precedes_all(const Op *op, const Region *region, const PointerUses *uses) {
    const Op *holder = op_ancestor_in(op, region);
    FOR_EACH (const Use *, use, uses->others)
        if (op_ancestor_in((*use)->user, region) && !writes_zero((*use)->user) &&
            (*use)->user->index <= holder->last_index)
            return false;
    return true;
}

static bool list_uses(Context *context, const Value *tile, const Region *region, BlockShape shape,
                      TileUses *found) {
    PointerUses uses = {0};
    find_pointer_uses(context, tile, &uses);
    FOR_EACH (const Use *, use, uses.others) {
        Op *op = (*use)->user;
        TileAccess access;
        if (!op_ancestor_in(op, region))
            continue;
        if ((*use)->position == 0 && writes_zero(op) && precedes_all(op, region, &uses))
            PUSH(context, found->clearings, op);
        else if ((*use)->position == 0 && op_is_scalar_access(op) && op_is_plain(op) &&
                 read_tile_access(op, op->parent, shape, &access))
            PUSH(context, found->accesses, access);
        else
            return false;
    }
    return found->accesses.count > 0;
}

// Whether no two threads have a byte in common, if each reaches `span` bytes from its own start.
static bool keeps_threads_apart(const TileAccess *access, int64_t span) {
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        const TileIndex *index = &access->indices[axis];
        int64_t below = span;
        for (int i = 0; i < AXIS_COUNT; i++)
            if (i != axis && llabs(access->indices[i].stride) <= llabs(index->stride))
                below += llabs(access->indices[i].stride) * (index_width(&access->indices[i]) - 1);
        if (index_width(index) > 1 && llabs(index->stride) < below)
            return false;
    }
    return true;
}

static bool are_own_cells(const TileUses *uses) {
    const TileAccess *first = uses->accesses.items;
    const Type *type = op_operand(first->op, 0)->type->element;
    int64_t least = first->offset, greatest = least;
    FOR_EACH (const TileAccess, access, uses->accesses) {
        for (int axis = 0; axis < AXIS_COUNT; axis++)
            if (access->indices[axis].stride != first->indices[axis].stride)
                return false;
        if (op_operand(access->op, 0)->type->element != type ||
            (access->offset - first->offset) % type_size(type))
            return false;
        least = access->offset < least ? access->offset : least;
        greatest = access->offset > greatest ? access->offset : greatest;
    }
    return keeps_threads_apart(first, greatest - least + type_size(type));
}

static void move_to_variables(Builder *top, const TileUses *uses) {
    FOR_EACH (const TileAccess, access, uses->accesses) {
        const TileAccess *first = uses->accesses.items;
        while (first->offset != access->offset)
            first++;
        Value *cell = op_operand(first->op, 0);
        if (first == access)
            cell = ir_zeroed_variable(top, cell->type->element, access->tile->name);
        op_set_operand(access->op, 0, cell);
    }
    FOR_EACH (Op *const, clearing, uses->clearings)
        op_erase(*clearing);
}

void keep_own_cells_in_variables(Module *module, Function *kernel, Region *region,
                                 BlockShape shape) {
    OpList arrays = region_ops_with(module->context, kernel->body, OP_SHARED);
    FOR_EACH (Op *const, array, arrays) {
        TileUses uses = {0};
        ir_number(kernel->body);
        if (!list_uses(module->context, op_result(*array), region, shape, &uses) ||
            !are_own_cells(&uses))
            continue;
        Builder top = builder_before(module, region->first);
        move_to_variables(&top, &uses);
    }
}
