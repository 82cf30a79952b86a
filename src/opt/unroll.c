// unroll.c: fully unrolls short counted loops, where that frees a local array or costs little.
//
// An array is freed when each of its indices is computed from constants and the counters of short
// loops. A loop whose bounds depend on such a counter has its turn once the outer one is unrolled.
// Matrices that are too large for the registers are freed too, as schedule/bundles/ then puts their
// rows in vectors.
#include "opt/passes.h"

#include "analysis/loops/polynomial.h"
#include "analysis/loops/range.h"
#include "ir/clone.h"

enum {
    MOST_TRIPS = 12,
    MOST_TINY_TRIPS = 8,
    DEEPEST_INDEX = 6,
    // In bytes. More would not fit the registers, and loops can run in vectors.
    LARGEST_FREED = 256,
    // Where output has vectors, the rows of a small matrix go in those once it is unrolled.
    LARGEST_MATRIX = 400,
    LARGEST_STRUCT_OF_MATRICES = 2048,
    // In ops, once unrolled.
    TINY_LOOP = 64,
    LARGEST_LOOP = 3000,
    LARGEST_FUNCTION = 16000,
};

typedef struct {
    Module *module;
    int most_trips;
    bool moves_any_block; // To the stack, and not only those that hold matrices.
    OpList needed;        // The loops on which the indices of one array depend.
    bool *frees_array;    // By loop.
    int size;
    bool changed;
} Unroller;

static bool is_fixed_by_unrolling(Unroller *unroller, const Value *value, int depth) {
    if (value->kind == VALUE_INTEGER)
        return true;
    if (depth == 0 || ir_is_constant(value) || !is_integer(value->type))
        return false;
    Op *op = ir_defining_op(value);
    int operand_count = 2;
    if (value->kind == VALUE_ARGUMENT) {
        Range range = value_range(value);
        if (!loop_of_counter(value) || range.high - range.low >= unroller->most_trips)
            return false;
        PUSH(unroller->module->context, unroller->needed, op);
    } else if (op_is_pure(op)) {
        operand_count = op->operands.count;
    } else {
        return false;
    }
    for (int i = 0; i < operand_count; i++)
        if (!is_fixed_by_unrolling(unroller, op_operand(op, i), depth - 1))
            return false;
    return true;
}

static bool is_needless_on_stack(const Use *use) {
    return use->user->code == OP_FREE || use_tests_for_null(use);
}

// Whether `split_variables` would take the array apart, once its indices were constants.
static bool would_be_split(Unroller *unroller, const PointerUses *uses) {
    FOR_EACH (Op *const, op, uses->addresses)
        if ((*op)->code == OP_INDEX &&
            !is_fixed_by_unrolling(unroller, op_operand(*op, 1), DEEPEST_INDEX))
            return false;
    FOR_EACH (const Use *, use, uses->others) {
        const Op *op = (*use)->user;
        if (op_is_copy_or_fill(op) ? !ir_is_constant(op_operand(op, 2))
                                   : !is_plain_access(*use) && !is_needless_on_stack(*use))
            return false;
    }
    return true;
}

// Zero if it is not a constant up to `most`.
static int trips_up_to(const Op *loop, int most) {
    const Value *lower = op_operand(loop, 0), *upper = op_operand(loop, 1);
    if (lower->kind != VALUE_INTEGER || upper->kind != VALUE_INTEGER)
        return 0;
    long double count = integer_value(upper) - integer_value(lower);
    return count > 0 && count <= most ? (int)count : 0;
}

static int trip_count(const Op *loop) { return trips_up_to(loop, MOST_TRIPS); }

// ---- Small matrices ----

static bool has_only_small_matrices(const Type *type) {
    if (type->kind != TYPE_RECORD)
        return type_size(type) <= LARGEST_MATRIX && type_holds_float(type);
    FOR_EACH (Field *const, field, type->record->fields)
        if (type_size((*field)->declared) > LARGEST_FREED &&
            !has_only_small_matrices((*field)->declared->plain))
            return false;
    return type_size(type) <= LARGEST_STRUCT_OF_MATRICES;
}

// Whether the op runs for each entry of a small matrix, in each step of a longer loop.
static bool steps_through_matrix(const Op *op) {
    int depth = 0;
    const Op *loop = op_innermost_loop(op);
    for (; loop && loop->code == OP_FOR && trip_count(loop); depth++)
        loop = op_innermost_loop(op_enclosing(loop));
    return loop && depth >= 2;
}

static bool is_stepped_through(const PointerUses *uses) {
    FOR_EACH (const Use *, use, uses->others)
        if (steps_through_matrix((*use)->user))
            return true;
    return false;
}

// A matrix that stays in memory would be taped entry by entry, and its rows would get no vectors.
static bool stores_other_matrix(const Unroller *unroller) {
    FOR_EACH (Op *const, loop, unroller->needed)
        FOR_EACH_NESTED_OP (op, (*loop)->regions[0])
            if (op->code == OP_STORE && !ir_is_own_variable(op_operand(op, 0)) &&
                steps_through_matrix(op))
                return true;
    return false;
}

// The one object that a block of constant size holds, or null.
static const Type *type_of_block(Module *module, const Op *allocation) {
    const Op *cast = typing_cast(op_result(allocation));
    const Type *element = cast ? op_result(cast)->type->element : NULL;
    int64_t bytes = 0;
    if (!element || !type_holds_float(element) || type_size(element) <= 0 ||
        !polynomial_as_constant(polynomial_of_bytes(op_allocated_bytes(allocation)), &bytes) ||
        bytes <= 0 || bytes > LARGEST_STRUCT_OF_MATRICES || bytes % type_size(element) != 0)
        return NULL;
    return bytes == type_size(element)
               ? element
               : type_sequence(module->types, TYPE_ARRAY, element, bytes / type_size(element));
}

// A block that holds the matrices of a filter, say, becomes a variable, for unrolling to free it.
static bool move_to_stack(Unroller *unroller, Op *allocation, PointerUses *uses) {
    Module *module = unroller->module;
    const Type *type = type_of_block(module, allocation);
    if (!type || !(unroller->moves_any_block || has_only_small_matrices(type)))
        return false;
    find_pointer_uses(module->context, op_result(allocation), uses);
    unroller->needed.count = 0;
    if (!(unroller->moves_any_block || is_stepped_through(uses)) || !would_be_split(unroller, uses))
        return false;
    Builder b = builder_before(module, allocation);
    Value *variable = ir_variable(&b, type, op_result(typing_cast(op_result(allocation)))->name);
    if (allocation->code == OP_CALLOC)
        ir_clear(&b, variable);
    FOR_EACH (const Use *, use, uses->others) {
        Op *user = (*use)->user;
        if (user->code == OP_FREE)
            op_erase(user);
        else if (is_needless_on_stack(*use))
            op_replace(user, ir_bool(module, user->code != OP_EQ));
    }
    op_replace(allocation, ir_convert(&b, variable, op_result(allocation)->type));
    return true;
}

static bool move_blocks_to_stack(Unroller *unroller, const Function *function) {
    bool changed = false;
    PointerUses uses = {0};
    OpList ops = {0};
    FOR_EACH_OP (op, function->body)
        if (op->code == OP_MALLOC || op->code == OP_CALLOC)
            PUSH(unroller->module->context, ops, op);
    FOR_EACH (Op *const, op, ops)
        changed |= move_to_stack(unroller, *op, &uses);
    return changed;
}

// ---- Unrolling ----

static bool is_loop_or_call(const Op *op) { return op_is_loop(op) || op->code == OP_CALL; }

static void unroll(Module *module, Op *loop, int count) {
    Builder b = builder_before(module, loop);
    const Value *lower = op_operand(loop, 0);
    ValueList values = op_operand_values(module->context, loop, loop_first_initial(loop));
    ValueMap map = {.context = module->context};
    for (int trip = 0; trip < count; trip++) {
        int offset = loop->flags & OP_DOWNWARD ? count - 1 - trip : trip;
        int64_t counter = (int64_t)((uint64_t)lower->integer + (uint64_t)offset);
        value_map_set(&map, loop_counter(loop), ir_integer(module, lower->type, counter));
        for (int i = 0; i < values.count; i++)
            value_map_set(&map, loop_carried(loop, i).argument, values.items[i]);
        values = clone_region_ops(&b, loop->regions[0], &map);
    }
    for (int i = 0; i < values.count; i++)
        ir_replace_uses(loop->results.items[i], values.items[i]);
    op_erase(loop);
}

static void consider_loop(Unroller *unroller, Op *loop) {
    int count = trip_count(loop);
    if (count == 0)
        return;
    int size = count * region_size(loop->regions[0]);
    bool pays = unroller->frees_array[loop->index]
                    ? size <= LARGEST_LOOP
                    : count <= MOST_TINY_TRIPS && size <= TINY_LOOP &&
                          !region_find_op(loop->regions[0], is_loop_or_call);
    if (!pays || unroller->size + size > LARGEST_FUNCTION)
        return;
    unroll(unroller->module, loop, count);
    unroller->size += size;
    unroller->changed = true;
}

static void unroll_in_region(Unroller *unroller, Region *region) {
    FOR_EACH_OP (op, region) {
        for (int i = 0; i < op->region_count; i++)
            unroll_in_region(unroller, op->regions[i]);
        if (op->code == OP_FOR)
            consider_loop(unroller, op);
    }
}

// With `const int n = 8`, C makes `float sums[n]` a variable-length array.
static void fix_array_lengths(Unroller *unroller, const Function *function) {
    Module *module = unroller->module;
    OpList arrays = region_ops_with(module->context, function->body, OP_STACK_ARRAY);
    PointerUses uses = {0};
    FOR_EACH (Op *, op, arrays) {
        const Value *array = op_result(*op), *length = op_operand(*op, 0);
        const Type *element = array->type->element;
        if (length->kind != VALUE_INTEGER || length->integer < 1 ||
            length->integer > unroller->most_trips || !is_float(element))
            continue;
        find_pointer_uses(module->context, array, &uses);
        if (!would_be_split(unroller, &uses))
            continue;
        Builder b = builder_replacing(module, *op);
        const Type *type = type_sequence(module->types, TYPE_ARRAY, element, length->integer);
        Value *variable = ir_variable(&b, type, array->name);
        variable->op->scratch = (*op)->scratch;
        op_replace(*op, ir_decay(&b, variable));
        unroller->changed = true;
    }
}

bool unroll_loops(Module *module, Function *function) {
    Unroller unroller = {.module = module, .most_trips = MOST_TRIPS};
    fix_array_lengths(&unroller, function);
    unroller.size = ir_number(function->body).op_count;
    bool has_vectors = !module->is_portable;
    if (has_vectors && move_blocks_to_stack(&unroller, function))
        return true;
    if (unroller.size >= LARGEST_FUNCTION)
        return unroller.changed;
    unroller.frees_array = NEW_ARRAY(module->context, bool, unroller.size);
    PointerUses uses = {0};
    FOR_EACH_NESTED_OP (op, function->body) {
        if (op->code != OP_VARIABLE)
            continue;
        const Type *type = op_result(op)->type->element;
        bool is_small = type_size(type) <= LARGEST_FREED;
        if (!is_small && !(has_vectors && has_only_small_matrices(type)))
            continue;
        unroller.needed.count = 0;
        find_pointer_uses(module->context, op_result(op), &uses);
        if (would_be_split(&unroller, &uses) &&
            (is_small || (is_stepped_through(&uses) && !stores_other_matrix(&unroller))))
            FOR_EACH (Op *, loop, unroller.needed)
                unroller.frees_array[(*loop)->index] = true;
    }
    unroll_in_region(&unroller, function->body);
    return unroller.changed;
}

// ---- Leaving only the outermost loops ----

static bool subscripts_own_array(const Op *op) {
    return op_is_scalar_access(op) && ir_is_own_variable(op_operand(op, 0));
}

// A loop at the top may be the one over the stages, however few those are.
static int largest_unrolled(const Op *loop) {
    enum { LARGEST_OPTIONAL = 1500, LARGEST_NEEDED = 12000 };
    bool has_state = region_find_op(loop->regions[0], subscripts_own_array);
    if (!op_innermost_loop(op_enclosing(loop)))
        return has_state ? LARGEST_OPTIONAL : 0;
    return has_state || loop->results.count ? LARGEST_NEEDED : LARGEST_OPTIONAL;
}

// A loop waits until those within it have been unrolled and tidied. Returns whether any was.
static bool unroll_innermost(Unroller *unroller, Region *region) {
    bool changed = false;
    FOR_EACH_OP (op, region) {
        bool has_changed_within = false;
        for (int i = 0; i < op->region_count; i++)
            has_changed_within |= unroll_innermost(unroller, op->regions[i]);
        changed |= has_changed_within;
        int count = op->code == OP_FOR ? trips_up_to(op, unroller->most_trips) : 0;
        int size = count ? count * region_size(op->regions[0]) : 0;
        if (has_changed_within || !count || size > largest_unrolled(op) ||
            unroller->size + size > 2 * LARGEST_FUNCTION)
            continue;
        unroll(unroller->module, op, count);
        unroller->size += size;
        changed = true;
    }
    return changed;
}

bool unroll_inner_loops(Module *module, Function *function) {
    enum { MOST_INNER_TRIPS = 64 };
    Unroller unroller = {module, MOST_INNER_TRIPS, .moves_any_block = true,
                         .size = region_size(function->body)};
    if (move_blocks_to_stack(&unroller, function))
        return true;
    fix_array_lengths(&unroller, function);
    return unroll_innermost(&unroller, function->body) || unroller.changed;
}
