// scatters.c: chooses, phase by phase, the scatters that become gathers.
#include "gpu/derive/tiles/tiles.h"

enum {
    MOST_SHARED_BYTES = 40 << 10, // Within what every GPU gives a block, with room for its sums.
    MOST_IDLE_FACTOR = 8,         // How many times more terms a gather may try than there are.
    MOST_SCATTERS = 256,          // In one phase.
};

typedef struct {
    Logic *logic;
    const Variation *variation;
    Aliases aliases;
    BlockShape shape;
    PointerSet *published;
    int64_t shared_bytes;
    TilePhaseList phases;
    const char *shape_name; // As the kernel is launched.
    bool has_gained;
} GatherPlanner;

static void explain_in_shape(GatherPlanner *planner, const Op *sum, const char *outcome) {
    planner->has_gained = true;
    explain(planner->logic, sum->location,
            "in blocks of %s threads, this derivative %s, with no atomic", planner->shape_name,
            outcome);
}

static bool has_scatter(const Op *outer) {
    FOR_EACH_OP_FROM (op, outer)
        if (is_contended_sum(op) && tile_bytes(address_of(op_operand(op, 0)).base))
            return true;
    return false;
}

// Only sums, which commute with those that are put off, may use the tile until the phase ends.
static bool is_left_alone(const TilePhase *phase, Value *tile) {
    Place place = whole_place(tile);
    for (const Op *op = phase->first; op != phase->end; op = op->next) {
        MemoryEffectList effects = effects_within(phase->aliases, op);
        FOR_EACH (const MemoryEffect, effect, effects)
            if (effect->op->code != OP_ACCUMULATE &&
                effect_may_touch(phase->aliases, effect, &place))
                return false;
    }
    return true;
}

static bool reserve_shared_memory(GatherPlanner *planner, const Recipe *recipe) {
    int64_t bytes = planner->shared_bytes;
    FOR_EACH (Value *const, value, recipe->published)
        if (!pointer_set_has(planner->published, *value))
            bytes += threads_in(planner->shape) * type_size((*value)->type);
    if (bytes > MOST_SHARED_BYTES && bytes > planner->shared_bytes)
        return false;
    planner->shared_bytes = bytes;
    FOR_EACH (Value *const, value, recipe->published)
        pointer_set_add(planner->aliases.context, &planner->published, *value);
    return true;
}

// With few cells, most threads would wait while a few ran long loops.
static bool pays(const Box *box, const TileAccess *access, BlockShape shape) {
    int64_t threads = threads_in(shape), passes = (cells_in(box) + threads - 1) / threads;
    int64_t trips = 1;
    for (int i = AXIS_COUNT; i < access->index_count && trips < INT32_MAX; i++)
        trips *= index_width(&access->indices[i]);
    return passes * terms_per_cell(box, access) <= MOST_IDLE_FACTOR * trips;
}

static Gather *gather_over(Context *context, TilePhase *phase, const Box *box) {
    FOR_EACH (Gather, gather, phase->gathers)
        if (are_same_boxes(&gather->box, box))
            return gather;
    PUSH(context, phase->gathers, ((Gather){.box = *box}));
    return &LAST(phase->gathers);
}

// A scatter that would spoil the box of those before it stays as it is.
static TileAccessList scatters_in_one_box(Context *context, TileAccessList all, const Value *tile,
                                          Box *box) {
    TileAccessList chosen = {0};
    FOR_EACH (const TileAccess, access, all) {
        if (access->tile != tile)
            continue;
        Box wider;
        PUSH(context, chosen, *access);
        if (find_box(chosen.items, chosen.count, &wider))
            *box = wider;
        else
            chosen.count--;
    }
    return chosen;
}

// How many atomic sums may reach the tile between the barriers around the phase; or -1, unless
// there are two such barriers in its region.
static int count_atomic_sums(const TilePhase *phase, Value *tile) {
    Place place = whole_place(tile);
    const Op *op = phase->end->previous;
    int count = 0;
    for (; op && !op_has_barrier(op); op = op->previous) {
        MemoryEffectList effects = effects_within(phase->aliases, op);
        FOR_EACH (const MemoryEffect, effect, effects)
            count += !op_is_plain(effect->op) && effect_may_write(phase->aliases, effect, &place);
    }
    return op && op->code == OP_BARRIER && phase->end->code == OP_BARRIER ? count : -1;
}

// In a transpose, say, only the block's shape shows that each cell has one reader.
static bool leave_to_readers(GatherPlanner *planner, const TilePhase *phase, const Box *box,
                             TileAccessList sums) {
    if (!sums.count || count_atomic_sums(phase, sums.items[0].tile) != sums.count ||
        !are_uncontended(box, sums))
        return false;
    FOR_EACH (const TileAccess, sum, sums) {
        sum->op->flags &= ~(unsigned)CONTENDED_FLAGS;
        explain_in_shape(planner, sum->op, "is added by one thread");
    }
    return true;
}

static void plan_tile(GatherPlanner *planner, TilePhase *phase, TileAccessList all, Value *tile) {
    Context *context = planner->aliases.context;
    Box box = {0};
    TileAccessList chosen = scatters_in_one_box(context, all, tile, &box);
    if (leave_to_readers(planner, phase, &box, chosen) || !is_left_alone(phase, tile))
        return;
    FOR_EACH (const TileAccess, access, chosen) {
        Scatter scatter = {.access = *access};
        if (!pays(&box, access, planner->shape) ||
            !find_recipe(phase, access->op, &scatter.recipe) ||
            !reserve_shared_memory(planner, &scatter.recipe))
            continue;
        Gather *gather = gather_over(context, phase, &box);
        PUSH(context, gather->scatters, scatter);
        explain_in_shape(planner, access->op, "is gathered");
    }
}

static void plan_phase(GatherPlanner *planner, Op *first, Op *end) {
    Context *context = planner->aliases.context;
    TilePhase *phase = NEW(context, TilePhase);
    *phase = (TilePhase){planner->logic->module,
                         planner->variation,
                         &planner->aliases,
                         planner->shape,
                         first,
                         .end = end};
    TileAccessList accesses = {0};
    for (const Op *holder = first; holder != end; holder = holder->next) {
        FOR_EACH_OP_FROM (op, holder) {
            TileAccess access;
            if (!is_contended_sum(op) || accesses.count == MOST_SCATTERS ||
                !read_tile_access(op, end->parent, planner->shape, &access))
                continue;
            narrow_by_guards(context, &access);
            PUSH(context, accesses, access);
        }
    }
    PointerSet *tiles = NULL;
    FOR_EACH (const TileAccess, access, accesses)
        if (pointer_set_add(context, &tiles, access->tile))
            plan_tile(planner, phase, accesses, access->tile);
    if (phase->gathers.count)
        PUSH(context, planner->phases, phase);
}

static void plan_region(GatherPlanner *planner, const Region *region) {
    if (control_variation(planner->variation, region) & AXES_OF_BLOCK)
        return;
    Op *first = NULL;
    FOR_EACH_OP (op, region) {
        bool ends_phase = op == region->last || op_has_barrier(op);
        if (ends_phase && first)
            plan_phase(planner, first, op);
        if (ends_phase || !first)
            first = !ends_phase && has_scatter(op) ? op : NULL;
        for (int i = 0; ends_phase && i < op->region_count; i++)
            plan_region(planner, op->regions[i]);
    }
}

static const char *name_of_shape(Context *context, BlockShape shape) {
    const char *name = format(context, "%d", shape.sizes[0]);
    for (int axis = 1; axis < AXIS_COUNT; axis++)
        if (shape.sizes[axis] > 1 || shape.sizes[AXIS_COUNT - 1] > 1)
            name = format(context, "%s x %d", name, shape.sizes[axis]);
    return name;
}

// `shape` is that of the threads' indices, and `launched` that of the block's sizes.
static void gather_in_version(Logic *logic, Function *kernel, BlockShape shape,
                              BlockShape launched) {
    Module *module = logic->module;
    Op *branch = version_for_shape(module, kernel, launched);
    tidy_function(module, kernel, logic->level);
    GatherPlanner planner = {logic,
                             analyze_variation(module, kernel),
                             {.context = module->context},
                             shape,
                             .shape_name = name_of_shape(module->context, launched)};
    FOR_EACH_OP (op, kernel->body)
        if (op->code == OP_SHARED)
            planner.shared_bytes += tile_bytes(op_result(op));
    plan_region(&planner, branch->regions[0]);
    if (!planner.has_gained) {
        op_set_operand(branch, 0, ir_bool(module, false));
        return;
    }
    build_gathers(module, kernel, branch->regions[0], planner.phases);
    keep_own_cells_in_variables(module, kernel, branch->regions[0], shape);
    // Gathers take registers, and without a bound the compiler may use more than such a block has.
    if (!kernel->bounds.most_threads && threads_in(shape) > LARGEST_BLOCK / 2)
        kernel->bounds.most_threads = LARGEST_BLOCK;
}

static bool gather_in_rows(Logic *logic, Function *kernel) {
    Module *module = logic->module;
    int length = row_length_in(kernel);
    if (!length)
        return false;
    BlockShape shape;
    cut_into_rows(module, kernel, length);
    if (guess_rows(module->context, kernel, length, &shape))
        gather_in_version(logic, kernel, shape, (BlockShape){{threads_in(shape), 1, 1}});
    join_rows(module, kernel, length);
    return true;
}

bool gather_in_tiles(Logic *logic, Function *kernel, Axes spanned) {
    BlockShape shape;
    bool is_wanted = false;
    ir_number(kernel->body);
    FOR_EACH_OP (op, kernel->body)
        is_wanted = is_wanted || has_scatter(op);
    if (!is_wanted || logic->level == OPTIMIZE_PLAIN)
        return false;
    if ((spanned & AXES_OF_BLOCK) == AXES_OF_ROW && gather_in_rows(logic, kernel))
        return true;
    if (!guess_block_shape(logic->module->context, kernel, spanned, &shape))
        return false;
    gather_in_version(logic, kernel, shape, shape);
    return true;
}
