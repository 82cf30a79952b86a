// parts.c: cuts a very long function into parts, each of which becomes a function.
//
// A C compiler's time grows with the square of a function's length when many values are live, and a
// gradient keeps most of its forward sweep's values live until the reverse sweep. So each long
// region is cut into runs of ops, innermost first, and each run is replaced with a call:
//
//     a = sin(x);                   static void f_part1(struct f_state *state) {
//     ...                               state->a = sin(state->x); ...
//     ...                   =>      }
//     d_x += a * d_b;               static void f_part2(struct f_state *state) {
//                                       ... state->d_x += state->a * state->d_b;
//                                   }
//
// No op is reordered, so every result keeps its bits.
#include "schedule/parts/state.h"
#include "schedule/schedule.h"

#include "analysis/memory/escape.h"
#include "emit/emit.h"
#include "ir/verify.h"

// In the units of `own_length`, of which a statement has about ten in a gradient.
enum {
    LONGEST_WHOLE_FUNCTION = 6000,
    // The next two apply within a function that is cut. Nothing within a whole loop is cut.
    LONGEST_WHOLE_LOOP = 1500,
    LONGEST_WHOLE_REGION = 400,
    PART_LENGTH = 200,
    SHORTEST_PART = 50, // Less is not worth a call.
};

typedef struct {
    Module *module;
    Function *function;
    SharedState state;
    PointerSet *fixed; // Ops that must stay in the function that holds their region.
    PointerMap *parts; // From the call of each part to that part.
} PartCutter;

// ---- Lengths ----

// Addresses cost a compiler little, as they become part of the loads and stores that use them.
static int own_length(const Op *op) {
    if (op_moves_pointer(op) || op->code == OP_YIELD || op->code == OP_FORGET)
        return 0;
    return op->results.count > 1 ? op->results.count : 1;
}

static int length_of(const Op *outer) {
    int length = 0;
    FOR_EACH_OP_FROM (op, outer)
        length += own_length(op);
    return length;
}

static int region_length(const Region *region) {
    int length = 0;
    FOR_EACH_NESTED_OP (op, region)
        length += own_length(op);
    return length;
}

// ---- What may be cut, and what may move ----

// An array that outlives its region comes from alloca, and so lasts only as long as its function.
static void fix_stack_array(PartCutter *cutter, const Op *array) {
    Context *context = cutter->module->context;
    pointer_set_add(context, &cutter->fixed, array);
    if (may_outlive_region(context, array))
        for (const Op *outer = op_enclosing(array); outer; outer = op_enclosing(outer))
            pointer_set_add(context, &cutter->fixed, outer);
}

// If such an array's address went into the state, it too would come from alloca, and each iteration
// would take more stack.
static bool has_array_in_loop(const Region *region) {
    FOR_EACH_OP (op, region)
        if (op->code == OP_STACK_ARRAY && op_innermost_loop(op))
            return true;
    return false;
}

static bool must_stay_whole(const Op *op, int longest_region) {
    for (int i = 0; i < op->region_count; i++)
        if (has_array_in_loop(op->regions[i]))
            return true;
    return (op->flags & OP_THREADED) ||
           longest_region <= (op_is_loop(op) ? LONGEST_WHOLE_LOOP : LONGEST_WHOLE_REGION);
}

// Lists the branches and loops that are to be cut within, inner ones first. Gives the length of the
// region.
static int find_long_ops(PartCutter *cutter, const Region *region, OpList *found) {
    int length = 0;
    FOR_EACH_OP (op, region) {
        if (op->code == OP_STACK_ARRAY)
            fix_stack_array(cutter, op);
        int found_before = found->count, longest = 0;
        for (int i = 0; i < op->region_count; i++) {
            int inner = find_long_ops(cutter, op->regions[i], found);
            longest = inner > longest ? inner : longest;
            length += inner;
        }
        length += own_length(op);
        if (must_stay_whole(op, longest))
            found->count = found_before;
        else
            PUSH(cutter->module->context, *found, op);
    }
    return length;
}

static void open_long_ops(PartCutter *cutter) {
    OpList found = {0};
    find_long_ops(cutter, cutter->function->body, &found);
    FOR_EACH (Op *const, op, found)
        pointer_set_add(cutter->module->context, &cutter->state.long_ops, *op);
    while (found.count)
        yield_through_state(&cutter->state, POP(found));
}

static bool is_long(const PartCutter *cutter, const Op *op) {
    return pointer_set_has(cutter->state.long_ops, op);
}

// ---- Cutting ----

// Replaces the ops from `first` to `last` with a call. Their operands are mended afterwards.
static void make_part(PartCutter *cutter, Op *first, Op *last) {
    Module *module = cutter->module;
    Function *part = module_add_function(module, NULL, LINKAGE_INTERNAL, NULL);
    part->flags = FUNCTION_PART;
    part->location = cutter->function->location;
    part->body = region_new(module);
    Builder b = builder_after(module, last);
    Op *call = ir_call(&b, part, (ValueList){&cutter->state.pointer, 1, 0});
    pointer_map_set(module->context, &cutter->parts, call, part);
    for (Op *op = first, *next; op != call; op = next) {
        next = op->next;
        op_move(op, part->body, NULL);
    }
    b = builder_within(&b, part->body);
    ir_yield(&b, (ValueList){0});
}

// Variables and tapes must outlast the parts that use them. Gives the first op after them.
static Op *lift_declarations(Region *region) {
    Op *rest = region->first;
    FOR_EACH_OP (op, region) {
        if (op->code != OP_VARIABLE && op->code != OP_TAPE_CREATE)
            continue;
        if (op == rest)
            rest = op->next;
        else
            op_move(op, region, rest);
    }
    return rest;
}

// A cut after such an op falls between two statements of the output, and not within one.
static bool ends_statement(const Op *op) {
    return op->results.count != 1 || op->region_count ||
           (own_length(op) && (op_result(op)->name || !ir_has_one_use(op_result(op))));
}

static void cut_into_runs(PartCutter *cutter, Region *region) {
    int length = 0;
    for (Op *first = lift_declarations(region), *op = first, *next; op != region->last; op = next) {
        next = op->next;
        if (pointer_set_has(cutter->fixed, op)) {
            first = next;
            continue;
        }
        length += length_of(op);
        bool is_last = next == region->last || pointer_set_has(cutter->fixed, next);
        if (!is_last && length < PART_LENGTH * (ends_statement(op) ? 1 : 2))
            continue;
        if (length >= SHORTEST_PART)
            make_part(cutter, first, op);
        first = next;
        length = 0;
    }
}

static void cut_region(PartCutter *cutter, Region *region) {
    FOR_EACH_OP (op, region)
        for (int i = 0; i < op->region_count && is_long(cutter, op); i++)
            cut_region(cutter, op->regions[i]);
    if (region_length(region) > LONGEST_WHOLE_REGION)
        cut_into_runs(cutter, region);
}

// ---- Finishing the parts ----

// In the order in which they start.
static void list_parts(const PartCutter *cutter, const Function *caller, FunctionList *parts) {
    FOR_EACH_NESTED_OP (op, caller->body) {
        Function *part = pointer_map_find(cutter->parts, op);
        if (!part)
            continue;
        PUSH(cutter->module->context, *parts, part);
        list_parts(cutter, part, parts);
    }
}

// Nothing but the parameter points to the state, so stores to the user's arrays cannot change it.
static void pass_state(const PartCutter *cutter, const Function *part) {
    const Value *state = cutter->state.pointer;
    Value *parameter = region_add_argument(cutter->module, part->body, state->type, state->name);
    parameter->declared = type_qualified(cutter->module->types, state->type, QUALIFIER_RESTRICT);
    FOR_EACH_NESTED_OP (op, part->body)
        for (int i = 0; i < op->operands.count; i++)
            if (op_operand(op, i) == state)
                op_set_operand(op, i, parameter);
}

// A value that is only stored goes by the name of its field.
static void drop_stored_names(const PartCutter *cutter, const Function *part) {
    FOR_EACH_NESTED_OP (op, part->body)
        FOR_EACH (Value *const, result, op->results)
            if (ir_has_one_use(*result) && !op_is_allocation(op) && !op->region_count &&
                pointer_map_find(cutter->state.fields, *result))
                (*result)->name = NULL;
}

// The first of the functions is the one that was cut.
static void finish_parts(const PartCutter *cutter, FunctionList functions) {
    Context *context = cutter->module->context;
    const char *whole = cutter->function->name;
    for (int i = 1; i < functions.count; i++) {
        Function *part = functions.items[i];
        part->name = format(context, "%s_part%d", whole, i);
        part->comment = format(context, "Part %d of %d of %s.", i, functions.count - 1, whole);
        pass_state(cutter, part);
        drop_stored_names(cutter, part);
    }
}

static void finish_state(const PartCutter *cutter, int64_t spare_bytes) {
    Module *module = cutter->module;
    Value *state = cutter->state.pointer;
    const Type *type = state->type->element;
    if (!type->record->fields.count) // C has no empty structs.
        record_append(module->types, type->record, "unused", type_basic(module->types, TYPE_INT));
    if (cutter->state.needs_zeros) {
        Builder b = builder_after(module, state->op);
        ir_clear(&b, state);
    }
    if (!module->is_freestanding && type_size(type) > spare_bytes)
        move_off_stack(module, state->op);
}

void cut_into_parts(Module *module, Function *function) {
    if (function->narrow || region_length(function->body) <= LONGEST_WHOLE_FUNCTION)
        return;
    int64_t spare_bytes = spare_frame_bytes(module, function);
    PartCutter cutter = {module, function, .state = open_shared_state(module, function)};
    open_long_ops(&cutter);
    cut_region(&cutter, function->body);

    FunctionList functions = {0};
    PUSH(module->context, functions, function);
    list_parts(&cutter, function, &functions);
    load_foreign_operands(&cutter.state, functions);
    finish_parts(&cutter, functions);
    finish_state(&cutter, spare_bytes);
    for (int i = 0; module->context->verify_passes && i < functions.count; i++)
        ir_verify(module, functions.items[i], "cutting into parts");
}
