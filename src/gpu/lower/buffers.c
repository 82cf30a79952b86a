// buffers.c: puts allocations in local arrays or in the workspace.
//
// A buffer holds all that its site can have alive at once. A site that is repeated hands out its
// buffer from the start, and counts how much is used.
#include "gpu/lower/steps.h"

#include "analysis/loops/bounds.h"
#include "analysis/memory/points_to.h"
#include "opt/fold.h"

#include <math.h>

// In bytes. A thread's local arrays may take more when there is no other place.
enum { USUAL_LOCAL_LIMIT = 4096, GREATEST_LOCAL_LIMIT = 65536 };

static const char *describe(const BufferSite *site) {
    switch (site->op->code) {
    case OP_TAPE_TAKE:
        return "tape";
    case OP_STACK_ARRAY:
    case OP_VARIABLE:
        return "array";
    default:
        return "block";
    }
}

_Noreturn static void refuse_unbounded(Context *context, const BufferSite *site,
                                       const Op *culprit) {
    fail_with_advice(
        context, culprit->location,
        format(context, "only the GPU knows how large the %s gets here, so no workspace fits it",
               describe(site)),
        "have the size follow from parameters that all threads share (in a batch, those of "
        "--uniform), give it a limit as in 'i < 100', or promise one with --bound");
}

// In elements, as a long.
static Value *capacity_of(Sizer *sizer, const BufferSite *site) {
    Context *context = sizer->known.context;
    Value *capacity = greatest_count(&sizer->estimator, site->count);
    if (!capacity)
        refuse_unbounded(context, site, site->op);
    FOR_EACH (const Op *, loop, site->repeats) {
        Value *trips = greatest_trips(&sizer->estimator, *loop);
        if (!trips)
            refuse_unbounded(context, site, *loop);
        capacity = folded_binary(&sizer->b, OP_MUL, trips, capacity);
    }
    return capacity;
}

// ---- Choosing ----

static long double fixed_capacity(Sizer *sizer, const BufferSite *site, long double most) {
    long double count = estimate_range(sizer->b.module, site->count, NULL).high;
    FOR_EACH (const Op *, loop, site->repeats)
        count *= estimate_trips(sizer->b.module, *loop, NULL);
    if (count <= most)
        return count;
    const Value *capacity = capacity_of(sizer, site);
    return capacity->kind == VALUE_INTEGER ? (long double)capacity->integer : INFINITY;
}

// The allocations that an atomic addition may reach. A GPU has none for a thread's local memory.
static PointerSet *added_to_atomically(Module *module, Function *function) {
    PointerSet *allocations = NULL;
    const PointsTo *points_to = NULL;
    FOR_EACH_NESTED_OP (op, function->body) {
        if (op->code != OP_FETCH_ADD && !(op->code == OP_ACCUMULATE && (op->flags & OP_ATOMIC)))
            continue;
        if (!points_to)
            points_to = analyze_points_to(program_of(module, function), false);
        FOR_EACH_BIT (index, pointees(points_to, op_operand(op, 0))) {
            const Op *allocation = object_at(points_to, index)->allocation;
            if (allocation && allocation->code != OP_SHARED)
                pointer_set_add(module->context, &allocations, allocation);
        }
    }
    return allocations;
}

// Moves to the workspace what has to be in global memory.
static void follow_global_space(Module *module, Function *function, BufferSiteList *sites) {
    PointerSet *global = added_to_atomically(module, function);
    FOR_EACH (const BufferSite, site, *sites)
        if (!site->local_count)
            pointer_set_add(module->context, &global, site->op);
    if (targets_opencl(module))
        spread_global_space(module, function, &global);
    FOR_EACH (BufferSite, site, *sites)
        if (pointer_set_has(global, site->op))
            site->local_count = 0;
    FOR_EACH_NESTED_OP (op, function->body)
        if (op->code == OP_VARIABLE && pointer_set_has(global, op))
            PUSH(module->context, *sites,
                 ((BufferSite){op, op_result(op)->type->element, ir_size(module, 1),
                               .scope = op->parent}));
}

static void explain_buffer(const Device *device, const BufferSite *site, bool has_workspace) {
    Context *context = device->module->context;
    Location location = site->op->location;
    if (site->local_count)
        explain(device->logic, location, "this %s is a local array of %lld bytes", describe(site),
                (long long)site->local_count * type_size(site->element));
    else if (has_workspace)
        explain(device->logic, location, "this %s is in the workspace", describe(site));
    else
        fail_with_advice(
            context, location,
            format(context, "this %s cannot be a local array, and GPU code has no heap",
                   describe(site)),
            "add --workspace, which has the caller pass memory; or promise small sizes with "
            "--bound; or use 'adc batch' for a kernel");
}

void choose_buffers(Device *device, Function *function, BufferSiteList *sites, bool has_workspace) {
    Sizer sizer = sizer_within(device, function);
    if (!has_workspace &&
        device->options.assumed_bound) // No host learns the parameters, so it bounds them.
        sizer.known.entries = NULL;
    int64_t left = has_workspace ? USUAL_LOCAL_LIMIT : GREATEST_LOCAL_LIMIT;
    FOR_EACH (BufferSite, site, *sites) {
        int64_t size = type_size(site->element), most = left / size;
        long double count = fmaxl(1, fixed_capacity(&sizer, site, (long double)most));
        site->local_count = count <= most ? (int64_t)count : 0;
        left -= site->local_count * size;
    }
    follow_global_space(device->module, function, sites);
    FOR_EACH (const BufferSite, site, *sites)
        explain_buffer(device, site, has_workspace);
}

// ---- The workspace ----

Value *aligned_bytes(Builder *b, const Type *element, Value *count) {
    int64_t size = type_size(element);
    Value *bytes = folded_binary(b, OP_MUL, folded_convert(b, count, ir_type(b, TYPE_SIZE)),
                                 ir_size(b->module, size));
    if (size % BUFFER_ALIGNMENT == 0)
        return bytes;
    Value *units = folded_divide_up(b, bytes, BUFFER_ALIGNMENT);
    return folded_binary(b, OP_MUL, units, ir_size(b->module, BUFFER_ALIGNMENT));
}

static Value *group_bytes(Builder *b, const BufferSite *site, Value *capacity, int group_size) {
    Value *bytes = aligned_bytes(b, site->element, capacity);
    return folded_binary(b, OP_MUL, bytes,
                         ir_size(b->module, site->is_interleaved ? 1 : group_size));
}

Value *workspace_bytes(Sizer *sizer, BufferSiteList sites, int group_size) {
    Builder *b = &sizer->b;
    Value *total = ir_size(b->module, 0);
    FOR_EACH (const BufferSite, site, sites)
        if (!site->local_count)
            total = folded_binary(b, OP_ADD, total,
                                  group_bytes(b, site, capacity_of(sizer, site), group_size));
    return total;
}

Value *lane_in_group(Builder *b, int axes) {
    Value *lane = ir_binary(b, OP_REM, launch_position(b, axes), ir_size(b->module, GROUP_SIZE));
    return ir_named(lane, "lane");
}

// The part of the workspace that is being handed out.
typedef struct {
    Value *next; // The first byte that no buffer has yet.
    Value *lane;
    int group_size;
} Room;

static Room own_room(Sizer *sizer, BufferSiteList sites, Value *workspace, int axes) {
    Builder *b = &sizer->b;
    Value *bytes = ir_cast_pointer(b, workspace, ir_type(b, TYPE_CHAR));
    if (!axes)
        return (Room){ir_named(bytes, "room"), ir_size(b->module, 0), 1};
    Value *each = workspace_bytes(sizer, sites, GROUP_SIZE);
    Value *group = ir_div(b, launch_position(b, axes), ir_size(b->module, GROUP_SIZE));
    bytes = ir_index(b, bytes, ir_mul(b, group, each));
    return (Room){ir_named(bytes, "room"), lane_in_group(b, axes), GROUP_SIZE};
}

// ---- Rewriting ----

void separate_zeroing(Module *module, BufferSiteList *sites) {
    FOR_EACH (BufferSite, site, *sites) {
        Builder b = builder_after(module, site->op);
        site->first = ir_cast_pointer(&b, op_result(site->op), site->element);
        if (site->op->code != OP_CALLOC && !(site->op->flags & OP_ZEROED))
            continue;
        Value *size = ir_size(module, type_size(site->element));
        // A buffer has no room for a count that was negative, and no test of that either.
        Value *count = folded_convert(&b, site->count, ir_type(&b, TYPE_LONG));
        count = folded_maximum(&b, count, ir_constant(&b, count, 0));
        ir_fill_zero(&b, site->first, ir_mul(&b, folded_convert(&b, count, size->type), size));
    }
}

typedef struct {
    Value *start, *capacity;
    bool surely_fits;
} DeviceBuffer;

static Value *declare_counter(Builder *entry, const BufferSite *site) {
    Module *module = entry->module;
    Value *used = ir_variable(entry, ir_type(entry, TYPE_SIZE), "used"), *zero = ir_size(module, 0);
    Builder start = site->scope->owner ? builder_before(module, site->scope->first) : *entry;
    ir_store(&start, used, zero);
    for (Use *use = site->tape ? site->tape->uses : NULL; use; use = use->next) {
        Builder b = builder_before(module, use->user);
        if (use->user->code == OP_TAPE_CLEAR)
            ir_store(&b, used, zero);
    }
    return used;
}

static void take_from(Builder *entry, const BufferSite *site, DeviceBuffer buffer) {
    Module *module = entry->module;
    Op *op = site->op;
    Value *counter = site->repeats.count ? declare_counter(entry, site) : NULL;
    Builder b = builder_before(module, op);
    Value *used = counter ? ir_load(&b, counter) : ir_size(module, 0);
    if (!buffer.surely_fits) {
        Value *left = folded_binary(&b, OP_SUB, buffer.capacity, used);
        ir_fail_if(
            &b, folded_binary(&b, OP_GT, site->count, left),
            format(module->context, "a %s has outgrown its bound", describe(site)),
            "generate with a larger --bound, or pass the sizes that the workspace was made for");
    }
    Value *pointer = counter ? ir_index(&b, buffer.start, used) : buffer.start;
    if (counter)
        ir_store(&b, counter, ir_add(&b, used, site->count));
    ir_replace_uses(op_result(op), ir_convert(&b, pointer, op_result(op)->type));
}

static const char *buffer_name(Context *context, const BufferSite *site) {
    const Value *block = op_result(site->op);
    if (!block->name && block->uses && block->uses->user->code == OP_CONVERT)
        block = op_result(block->uses->user);
    const char *name = block->name ? block->name : "saved";
    return site->repeats.count ? format(context, "%s_room", name) : name;
}

static DeviceBuffer make_buffer(Sizer *sizer, const BufferSite *site, Room *room) {
    Builder *b = &sizer->b;
    TypeTable *types = b->module->types;
    const char *name = buffer_name(b->module->context, site);
    bool is_single = !site->repeats.count;
    if (site->local_count) {
        const Type *array = type_sequence(types, TYPE_ARRAY, site->element, site->local_count);
        return (DeviceBuffer){ir_decay(b, ir_variable(b, array, name)),
                              ir_size(b->module, site->local_count),
                              is_single && ir_is_constant(site->count)};
    }
    Value *capacity = capacity_of(sizer, site);
    Value *own = room->next;
    if (!site->is_interleaved)
        own = ir_index(
            b, own,
            folded_binary(b, OP_MUL, room->lane, aligned_bytes(b, site->element, capacity)));
    Value *start = ir_cast_pointer(b, own, site->element);
    start->name = name;
    room->next = ir_index(b, room->next, group_bytes(b, site, capacity, room->group_size));
    room->next->name = "room";
    return (DeviceBuffer){start, folded_convert(b, capacity, ir_type(b, TYPE_SIZE)),
                          is_single && known_value(sizer, site->count)};
}

static void erase_allocations(Module *module, Function *function) {
    OpList ops = region_ops(module->context, function->body);
    while (ops.count) {
        Op *op = POP(ops);
        bool forgets_buffer =
            op->code == OP_FORGET && !ir_defined_by(op_operand(op, 0), OP_VARIABLE);
        if (op_class(op) == CLASS_TAPE || op->code == OP_FREE || forgets_buffer ||
            (op_is_allocation(op) && op->code != OP_VARIABLE && op->code != OP_SHARED))
            op_erase(op);
    }
}

void move_into_buffers(Device *device, Function *function, BufferSiteList sites, Value *workspace,
                       int axes) {
    Module *module = device->module;
    Sizer sizer = sizer_within(device, function);
    Room room = workspace ? own_room(&sizer, sites, workspace, axes) : (Room){0};
    DeviceBuffer *buffers = NEW_ARRAY(module->context, DeviceBuffer, sites.count);
    for (int i = 0; i < sites.count; i++)
        buffers[i] = make_buffer(&sizer, &sites.items[i], &room);
    for (int i = 0; i < sites.count; i++)
        take_from(&sizer.b, &sites.items[i], buffers[i]);
    erase_allocations(module, function);
}
