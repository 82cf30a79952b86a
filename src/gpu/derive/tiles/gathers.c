// gathers.c: builds the gathers that have been planned, and removes their scatters.
#include "gpu/derive/tiles/tiles.h"

#include "opt/fold.h"

typedef struct {
    Module *module;
    Builder top, start; // Of the kernel, and of its version for the shape.
    BlockShape shape;
    ValueMap arrays;      // From a published value.
    PointerMap *preludes; // From a loop to the op before which work is done ahead of it.
    int spare_bytes;      // Of each thread's registers, for the values of other threads.
} GatherBuilder;

// ---- Publishing ----

static Value *number_of_thread(Builder *b, BlockShape shape, Value *const *indices) {
    Value *number = ir_int(b, 0);
    for (int axis = AXIS_COUNT - 1; axis >= 0; axis--) {
        number = folded_binary(b, OP_MUL, number, ir_int(b, shape.sizes[axis]));
        number = folded_binary(b, OP_ADD, number, folded_convert(b, indices[axis], number->type));
    }
    return number;
}

static Value *own_index(Builder *b, BlockShape shape, int axis) {
    return shape.sizes[axis] > 1 ? ir_convert(b, index_along(b, axis), ir_type(b, TYPE_INT))
                                 : ir_int(b, 0);
}

static Value *own_number(Builder *b, BlockShape shape) {
    Value *indices[AXIS_COUNT];
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        indices[axis] = own_index(b, shape, axis);
    return ir_named(number_of_thread(b, shape, indices), "thread");
}

// A cell that its thread passes over may hold any bits, which a bool may not.
static const Type *published_type(const Builder *b, const Value *value) {
    return value->type->kind == TYPE_BOOL ? ir_type(b, TYPE_UNSIGNED_CHAR) : value->type;
}

static void publish(GatherBuilder *gatherer, Value *value) {
    Module *module = gatherer->module;
    if (value_map_find(&gatherer->arrays, value))
        return;
    Builder b =
        value->op ? builder_after(module, value->op) : builder_before(module, value->region->first);
    const Type *type = published_type(&b, value);
    Value *array =
        add_shared(&gatherer->top, type, ir_size(module, threads_in(gatherer->shape)),
                   format(module->context, "%s_by_thread", value->name ? value->name : "term"));
    value_map_set(&gatherer->arrays, value, array);
    Value *cell = ir_index(&b, array, own_number(&b, gatherer->shape));
    ir_store(&b, cell, ir_convert(&b, value, type));
}

static Value *fetch(const GatherBuilder *gatherer, Contributor *from, const Value *value) {
    Builder *b = &from->b;
    Value *thread = number_of_thread(b, gatherer->shape, from->indices);
    return ir_load(b, ir_index(b, value_map_find(&gatherer->arrays, value), thread));
}

static void learn(Contributor *from, const Value *value, Value *fetched) {
    value_map_set(&from->known, value, ir_convert(&from->b, fetched, value->type));
}

// ---- Work before a loop ----

// The outermost loop around the gather that changes neither the value nor the cell, or null.
static Op *loop_that_keeps(const ScatterBundle *bundle, const Value *value) {
    Op *loop = NULL;
    for (Op *op = op_enclosing(bundle->phase->end); op && !ir_is_defined_within(value, op);
         op = op_enclosing(op))
        loop = op_is_loop(op) ? op : loop;
    return cells_in(bundle->box) == threads_in(bundle->phase->shape) ? loop : NULL;
}

// What was published before the loop can be read there. If an outer loop publishes it anew, that
// has to wait for the readers.
static Builder builder_ahead_of(GatherBuilder *gatherer, Op *loop) {
    Op *next = pointer_map_find(gatherer->preludes, loop);
    Builder b = builder_before(gatherer->module, next ? next : loop);
    if (next)
        return b;
    ir_op(&b, OP_BARRIER, 0, NULL);
    if (op_innermost_loop(op_enclosing(loop)))
        b.next = ir_op(&b, OP_BARRIER, 0, NULL);
    pointer_map_set(b.module->context, &gatherer->preludes, loop, b.next);
    return b;
}

// If each iteration of a loop wants the same few values of other threads, the thread copies them
// before the loop to an array of its own, which the compiler keeps in registers. Gives it, or null.
static Value *fetch_early(GatherBuilder *gatherer, const ScatterBundle *bundle,
                          const Value *value) {
    Op *loop = loop_that_keeps(bundle, value);
    int64_t count = terms_per_cell(bundle->box, bundle->access);
    int64_t bytes = count * type_size(value->type);
    if (!loop || !is_float(value->type) || bytes > gatherer->spare_bytes)
        return NULL;
    gatherer->spare_bytes -= (int)bytes;
    Builder b = builder_ahead_of(gatherer, loop);
    const Type *type = type_sequence(b.module->types, TYPE_ARRAY, value->type, count);
    const char *name = format(b.module->context, "others_%s", value->name ? value->name : "terms");
    Value *copies = ir_decay(&b, ir_variable(&b, type, name));
    Tour tour = {0};
    Contributor from = each_contributor(b, bundle, &tour);
    Value *fetched = fetch(gatherer, &from, value);
    ir_store(&from.b, ir_index(&from.b, copies, tour.ordinal), fetched);
    return copies;
}

// The outermost loop that changes none of the guards, if there is such a loop and any guard.
static Op *loop_that_keeps_guards(const ScatterBundle *bundle) {
    Op *innermost = NULL;
    FOR_EACH (Region *const, region, bundle->recipes.items[0]->path) {
        const Op *owner = (*region)->owner;
        for (int i = 0; i < (owner->code == OP_IF ? 1 : 2); i++) {
            if (ir_is_constant(op_operand(owner, i)))
                continue;
            Op *loop = loop_that_keeps(bundle, op_operand(owner, i));
            if (!loop)
                return NULL;
            innermost = !innermost || op_contains(innermost, loop) ? loop : innermost;
        }
    }
    return innermost;
}

typedef struct {
    Value *all_count; // Null if the guards cannot be tested before a loop.
    Value *limit;     // For a Tour that meets all those for which they hold.
} GuardSurvey;

// Guards such as `row < n` would cost as much as the terms, and mostly they hold for all of a
// cell's contributors. The limit keeps the compiler from unrolling the loop for the other case, and
// from then holding each of its guards in a register.
static GuardSurvey survey_guards(GatherBuilder *gatherer, const ScatterBundle *bundle) {
    bool has_tour = terms_per_cell(bundle->box, bundle->access) > 1;
    Op *loop = bundle->is_harmless && has_tour ? loop_that_keeps_guards(bundle) : NULL;
    if (!loop)
        return (GuardSurvey){0};
    Builder b = builder_ahead_of(gatherer, loop);
    Value *yes = ir_bool(b.module, true);
    Value *flag = ir_variable_with(&b, yes->type, yes, "all_count");
    Value *limit = ir_zeroed_variable(&b, ir_type(&b, TYPE_INT), "limit");
    Tour tour = {0};
    Contributor from = each_contributor(b, bundle, &tour);
    FOR_EACH (Value *const, value, bundle->published)
        if (!ir_is_defined_within(*value, loop))
            learn(&from, *value, fetch(gatherer, &from, *value));
    Value *hold = guards_hold(&from, bundle->recipes.items[0]);
    ir_store(&from.b, flag, ir_binary(&from.b, OP_AND, ir_load(&from.b, flag), hold));
    Builder counts = builder_if(&from.b, hold);
    ir_store(&counts, limit, folded_offset(&counts, tour.outermost, 1));
    GuardSurvey survey = {.all_count = ir_load(&b, flag)};
    survey.limit = ir_load(&b, limit);
    return survey;
}

// ---- The terms ----

typedef enum {
    GUARDS_HOLD,   // They are known to.
    GUARDS_SELECT, // Without a branch, the compiler can merge the loads of neighbouring terms.
    GUARDS_BRANCH,
} Guarding;

static void add_terms(GatherBuilder *gatherer, Builder b, const ScatterBundle *bundle,
                      Guarding guarding, Tour tour) {
    Value *counts = ir_bool(b.module, true);
    Contributor from = each_contributor(b, bundle, &tour);
    FOR_EACH (Value *const, value, bundle->published) {
        if (value_map_find(&from.known, *value))
            continue;
        Value *copies = tour.limit ? NULL : fetch_early(gatherer, bundle, *value);
        learn(&from, *value,
              copies ? ir_load(&from.b, ir_index(&from.b, copies, tour.ordinal))
                     : fetch(gatherer, &from, *value));
    }
    if (guarding == GUARDS_SELECT)
        counts = guards_hold(&from, bundle->recipes.items[0]);
    else if (guarding == GUARDS_BRANCH)
        enter_guards(&from, bundle->recipes.items[0]);
    for (int i = 0; i < bundle->recipes.count; i++) {
        Value *term = term_of(&from, bundle->recipes.items[i]);
        Value *total = bundle->variables.items[i], *before = ir_load(&from.b, total);
        Value *after = ir_binary(&from.b, OP_SUM, before, term);
        ir_store(&from.b, total, folded_select(&from.b, counts, after, before));
    }
}

static void gather_bundle(GatherBuilder *gatherer, Builder *b, const ScatterBundle *bundle) {
    GuardSurvey survey = survey_guards(gatherer, bundle);
    if (!survey.all_count) {
        add_terms(gatherer, *b, bundle, bundle->is_harmless ? GUARDS_SELECT : GUARDS_BRANCH,
                  (Tour){0});
        return;
    }
    const Op *branch = ir_if(b, survey.all_count);
    add_terms(gatherer, builder_within(b, branch->regions[0]), bundle, GUARDS_HOLD, (Tour){0});
    add_terms(gatherer, builder_within(b, branch->regions[1]), bundle, GUARDS_SELECT,
              (Tour){.limit = survey.limit});
}

// ---- The cells ----

static bool have_same_contributors(const Box *box, const TileAccess *x, const TileAccess *y) {
    Corner first = corner_of(box, x), second = corner_of(box, y);
    bool agree = x->op->parent == y->op->parent;
    for (int i = 0; agree && i < box->count; i++)
        agree = first.coordinates[i] == second.coordinates[i];
    for (int i = 0; agree && i < x->index_count; i++)
        agree = x->indices[i].stride == y->indices[i].stride;
    return agree;
}

static bool have_same_target(const Box *box, const TileAccess *x, const TileAccess *y) {
    return x->tile == y->tile && corner_of(box, x).rest == corner_of(box, y).rest;
}

static int first_like(const Gather *gather, int position,
                      bool (*are_alike)(const Box *, const TileAccess *, const TileAccess *)) {
    int first = 0;
    while (!are_alike(&gather->box, &gather->scatters.items[first].access,
                      &gather->scatters.items[position].access))
        first++;
    return first;
}

static Value *address_in_box(Builder *b, const Box *box, const TileAccess *access,
                             Value *const *cell) {
    const Type *type = op_operand(access->op, 1)->type;
    Value *index = ir_int(b, corner_of(box, access).rest / type_size(type));
    for (int i = 0; i < box->count; i++) {
        Value *coordinate = folded_offset(b, cell[i], box->dimensions[i].low);
        Value *stride = ir_int(b, box->dimensions[i].stride / type_size(type));
        index = folded_binary(b, OP_ADD, folded_binary(b, OP_MUL, coordinate, stride), index);
    }
    return ir_index(b, ir_cast_pointer(b, access->tile, type), index);
}

static void gather_cell(GatherBuilder *gatherer, Builder *b, const TilePhase *phase,
                        const Gather *gather, Value *const *cell) {
    Context *context = gatherer->module->context;
    int count = gather->scatters.count;
    Value **totals = NEW_ARRAY(context, Value *, count);
    ScatterBundle *bundles = NEW_ARRAY(context, ScatterBundle, count);
    for (int i = 0; i < count; i++) {
        const Scatter *scatter = &gather->scatters.items[i];
        int target = first_like(gather, i, have_same_target);
        if (target == i)
            totals[i] = ir_zeroed_variable(b, op_operand(scatter->access.op, 1)->type, "gathered");
        ScatterBundle *bundle = &bundles[first_like(gather, i, have_same_contributors)];
        if (!bundle->access)
            *bundle = (ScatterBundle){phase, &gather->box, cell, .access = &scatter->access,
                                      .is_harmless = true};
        bundle->is_harmless &= scatter->recipe.is_harmless;
        PUSH(context, bundle->recipes, &scatter->recipe);
        PUSH(context, bundle->variables, totals[target]);
        FOR_EACH (Value *const, value, scatter->recipe.published)
            PUSH(context, bundle->published, *value);
    }
    for (int i = 0; i < count; i++)
        if (bundles[i].access)
            gather_bundle(gatherer, b, &bundles[i]);
    for (int i = 0; i < count; i++) {
        if (!totals[i])
            continue;
        Value *address = address_in_box(b, &gather->box, &gather->scatters.items[i].access, cell);
        ir_accumulate(b, address, ir_load(b, totals[i]));
    }
}

static bool is_shaped_like_block(const Box *box, BlockShape shape) {
    for (int i = 0; i < box->count; i++)
        if (i >= AXIS_COUNT || dimension_width(&box->dimensions[i]) != shape.sizes[i])
            return false;
    return cells_in(box) == threads_in(shape);
}

// Deals the cells out to the threads. With one for each thread, its coordinates are known from the
// start.
static void build_gather(GatherBuilder *gatherer, Builder b, const TilePhase *phase,
                         const Gather *gather) {
    const Box *box = &gather->box;
    BlockShape shape = gatherer->shape;
    int64_t cells = cells_in(box), threads = threads_in(shape);
    Builder *place = cells == threads ? &gatherer->start : &b;
    Value *number = own_number(place, shape), *cell[MOST_DIMENSIONS] = {0};
    if (cells > threads) {
        Op *loop = ir_for(&b, ir_int(&b, 0), ir_int(&b, (cells + threads - 1) / threads), "pass");
        b = builder_within(&b, loop->regions[0]);
        number = ir_add(&b, number, ir_mul(&b, loop_counter(loop), ir_int(&b, threads)));
    }
    if (cells % threads)
        b = builder_if(&b, folded_compare(&b, OP_LT, number, (int)cells));
    number = ir_convert(place, number, ir_type(&b, TYPE_UNSIGNED));
    for (int i = 0; i < box->count; i++) {
        Value *width = ir_constant(&b, number, dimension_width(&box->dimensions[i]));
        Value *digit = i + 1 < box->count ? ir_binary(place, OP_REM, number, width) : number;
        cell[i] = is_shaped_like_block(box, shape)
                      ? own_index(place, shape, i)
                      : ir_convert(place, digit, ir_type(&b, TYPE_INT));
        number = ir_div(place, number, width);
    }
    gather_cell(gatherer, &b, phase, gather, cell);
}

// ---- A phase ----

static bool disturbs_gathers(const TilePhase *phase, const Op *op, Aliases *aliases) {
    MemoryEffectList effects = effects_within(aliases, op);
    FOR_EACH (const MemoryEffect, effect, effects) {
        if (effect->writes || effect->is_barrier || effect->writes_shared)
            return true;
        FOR_EACH (const Gather, gather, phase->gathers) {
            FOR_EACH (const Scatter, scatter, gather->scatters) {
                Place place = whole_place(scatter->access.tile);
                if (effect_may_read(aliases, effect, &place))
                    return true;
            }
        }
    }
    return false;
}

// A gather can do without a barrier of its own if the phase writes nothing, and so publishes
// nothing, and does not read the cells either.
static bool has_to_wait(const TilePhase *phase, const Op *start) {
    Aliases aliases = {.context = phase->module->context};
    const Op *op = start->previous;
    while (op && op->code != OP_BARRIER && !disturbs_gathers(phase, op, &aliases))
        op = op->previous;
    return !op || op->code != OP_BARRIER;
}

static void build_phase(GatherBuilder *gatherer, const TilePhase *phase) {
    Builder b = builder_before(gatherer->module, phase->end);
    b.location = phase->gathers.items[0].scatters.items[0].access.op->location;
    Op *wait = ir_op(&b, OP_BARRIER, 0, NULL);
    FOR_EACH (const Gather, gather, phase->gathers)
        build_gather(gatherer, b, phase, gather);
    FOR_EACH (const Gather, gather, phase->gathers)
        FOR_EACH (const Scatter, scatter, gather->scatters)
            op_erase(scatter->access.op);
    if (!has_to_wait(phase, wait))
        op_erase(wait);
    if (phase->end->code != OP_BARRIER)
        ir_op(&b, OP_BARRIER, 0, NULL);
}

// A block has 64 K registers on most GPUs, and it should not need more than an eighth for this.
static int spare_bytes_for(BlockShape shape) {
    enum { SPARE_IN_BLOCK = 32 << 10, SPARE_IN_THREAD = 128 };
    int share = SPARE_IN_BLOCK / threads_in(shape);
    return share < SPARE_IN_THREAD ? share : SPARE_IN_THREAD;
}

void build_gathers(Module *module, Function *kernel, Region *region, TilePhaseList phases) {
    if (!phases.count)
        return;
    BlockShape shape = phases.items[0]->shape;
    GatherBuilder gatherer = {
        module, builder_before(module, kernel->body->first), builder_before(module, region->first),
        shape,  .arrays = {.context = module->context},      .spare_bytes = spare_bytes_for(shape)};
    FOR_EACH (TilePhase *const, phase, phases)
        FOR_EACH (const Gather, gather, (*phase)->gathers)
            FOR_EACH (const Scatter, scatter, gather->scatters)
                FOR_EACH (Value *const, value, scatter->recipe.published)
                    publish(&gatherer, *value);
    FOR_EACH (TilePhase *const, phase, phases)
        build_phase(&gatherer, *phase);
}
