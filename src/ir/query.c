// query.c: questions about ops and values that need no analysis.
#include "ir/ir.h"

#include <math.h>

const OpInfo op_info[OP_COUNT] = {
#define ALSO_READS .actions[2] = MEMORY_READ
#define ACCESSES(first, second, measure)                                                           \
    .actions[0] = MEMORY_##first, .actions[1] = MEMORY_##second, .accessed = MEASURE_##measure
#define ALLOCATES(where, measure) .storage = STORAGE_##where, .allocated = MEASURE_##measure
#define COMMUTES .is_commutative = true
#define QUIET .is_quiet = true
#define IN_LIBMVEC .has_vector_version = true
#define OP(id, name, operands, result, class, ...)                                                 \
    [OP_##id] = {name, .operand_count = operands, RESULT_##result, CLASS_##class,                  \
                 .spelling = __VA_ARGS__},
#include "ir/ops.def"
#undef OP
#undef IN_LIBMVEC
#undef QUIET
#undef COMMUTES
#undef ALLOCATES
#undef ACCESSES
};

ValueList op_operand_values(Context *context, const Op *op, int first) {
    ValueList values = {0};
    for (int i = first; i < op->operands.count; i++)
        PUSH(context, values, op_operand(op, i));
    return values;
}

Op *ir_defined_by(const Value *value, Opcode code) {
    return value->kind == VALUE_RESULT && value->op->code == code ? value->op : NULL;
}

Value *ir_operand_of(const Value *value, Opcode code) {
    return ir_defined_by(value, code) ? op_operand(value->op, 0) : NULL;
}

const Value *ir_before_casts(const Value *value) {
    while (ir_defined_by(value, OP_CONVERT))
        value = op_operand(value->op, 0);
    return value;
}

const Value *ir_before_moves(const Value *pointer) {
    while (pointer->op && op_is_move(pointer->op))
        pointer = op_operand(pointer->op, 0);
    return pointer;
}

bool op_moves_pointer(const Op *op) { return op_is_move(op) && is_pointer(op_result(op)->type); }

bool op_is_decay(const Op *op) {
    if (op->code != OP_CONVERT)
        return false;
    const Type *from = op_operand(op, 0)->type, *to = op_result(op)->type;
    return is_pointer(from) && is_pointer(to) && is_sequence(from->element) &&
           to->element == from->element->element;
}

bool ir_is_own_variable(const Value *pointer) {
    pointer = ir_before_moves(pointer);
    return pointer->kind == VALUE_RESULT && op_storage(pointer->op) == STORAGE_STACK;
}

Region *ir_region_of(const Value *value) {
    return value->kind == VALUE_RESULT ? value->op->parent : value->region;
}

Op *ir_defining_op(const Value *value) {
    return value->kind == VALUE_ARGUMENT ? value->region->owner : value->op;
}

Op *op_enclosing(const Op *op) { return op->parent ? op->parent->owner : NULL; }

Region *op_function_body(const Op *op) {
    return op_enclosing(op) ? op_function_body(op_enclosing(op)) : op->parent;
}

Op *op_ancestor_in(const Op *op, const Region *region) {
    while (op && op->parent != region)
        op = op_enclosing(op);
    return (Op *)op;
}

Op *op_ancestor_beside(const Op *op, const Op *other) {
    while (!op_ancestor_in(other, op->parent))
        op = op_enclosing(op);
    return (Op *)op;
}

Op *op_innermost_loop(const Op *op) {
    while (op && !op_is_loop(op))
        op = op_enclosing(op);
    return (Op *)op;
}

bool op_contains(const Op *outer, const Op *op) {
    while (op && op != outer)
        op = op_enclosing(op);
    return op != NULL;
}

bool ir_is_defined_within(const Value *value, const Op *outer) {
    const Region *region = ir_region_of(value);
    return region && op_contains(outer, region->owner);
}

bool ir_has_one_use(const Value *value) { return value->uses && !value->uses->next; }

Function *op_callee(const Op *call) {
    const Value *callee = op_operand(call, 0);
    return callee->kind == VALUE_FUNCTION ? callee->function : NULL;
}

bool call_runs_body(const Op *call) {
    const Function *callee = op_callee(call);
    if (!callee || !has_own_body(callee) ||
        call->operands.count - 1 != callee->body->arguments.count ||
        call->results.count != callee->results.count)
        return false;
    FOR_EACH (Value *, parameter, callee->body->arguments)
        if (op_operand(call, 1 + (*parameter)->position)->type != (*parameter)->type)
            return false;
    FOR_EACH (Value *, result, call->results)
        if ((*result)->type != callee->results.items[(*result)->position])
            return false;
    return true;
}

bool op_is_exit(const Op *op) {
    return op->code == OP_CALL && op_callee(op) && never_returns(op_callee(op));
}

bool op_ends_program(const Op *op) { return op->code == OP_FAIL || op_is_exit(op); }

bool region_ends_program(const Region *region) {
    FOR_EACH_OP (op, region)
        if (op_ends_program(op))
            return true;
    return false;
}

bool ir_choices(const Value *value, Value *choices[2]) {
    const Op *op = ir_defining_op(value);
    if (op && op_is_loop(op)) {
        int first = value->kind == VALUE_ARGUMENT ? loop_first_argument(op) : 0;
        Carried carried = loop_carried(op, value->position - first);
        choices[0] = carried.initial;
        choices[1] = carried.next;
        return true;
    }
    if (!op || (op->code != OP_IF && op->code != OP_SELECT))
        return false;
    for (int i = 0; i < 2; i++)
        choices[i] = op->code == OP_IF ? op_yielded(op, i, value->position) : op_operand(op, 1 + i);
    return true;
}

Destinations use_destinations(const Use *use) {
    const Op *op = use->user, *owner = op->code == OP_YIELD ? op_enclosing(op) : op;
    if (op->code == OP_SELECT && use->position > 0)
        return (Destinations){{op_result(op)}, 1};
    if (op->code == OP_YIELD && owner && owner->code == OP_IF)
        return (Destinations){{owner->results.items[use->position]}, 1};
    int position = use->position - loop_first_initial(op);
    if (!owner || !op_is_loop(owner) || position < 0 || position >= owner->results.count)
        return (Destinations){0};
    Carried carried = loop_carried(owner, position);
    return (Destinations){{carried.result, carried.argument}, 2};
}

static bool are_same_within(const Value *x, const Value *y, int depth) {
    if (x == y || depth == 0 || x->kind != VALUE_RESULT || y->kind != VALUE_RESULT)
        return x == y;
    const Op *first = x->op, *second = y->op;
    if (first->code != second->code || x->type != y->type || x->position != y->position ||
        first->field != second->field || !(op_is_pure(first) || first->code == OP_LOAD))
        return false;
    for (int i = 0; i < first->operands.count; i++)
        if (!are_same_within(op_operand(first, i), op_operand(second, i), depth - 1))
            return false;
    return true;
}

bool ir_is_spelled_alike(const Value *x, const Value *y) {
    enum { DEEPEST = 8 };
    return are_same_within(x, y, DEEPEST);
}

bool op_only_loads(const Op *op) {
    if (!op_is_move(op))
        return op_is_load(op);
    FOR_EACH_USE (use, op_result(op))
        if (!op_only_loads(use->user))
            return false;
    return true;
}

bool op_is_pure(const Op *op) {
    return op_class(op) <= CLASS_COMPLEX && !(op->flags & OP_VOLATILE);
}

bool op_counts_threads(const Op *op) {
    return op->code == OP_MOST_THREADS || op->code == OP_CALLERS_TEAM || op->code == OP_TEAM_SIZE;
}

bool op_is_launch_value(const Op *op) {
    return op->code >= OP_THREAD_INDEX && op->code <= OP_GRID_SIZE;
}

bool op_is_plain(const Op *op) { return !(op->flags & (OP_VOLATILE | OP_ATOMIC)); }

static bool is_safe_divisor(const Value *divisor) {
    return divisor->kind == VALUE_INTEGER && divisor->integer != 0 && divisor->integer != -1;
}

bool op_may_trap(const Op *op) {
    if (op->results.count != 1 || !is_integer(lane_type(op_result(op)->type)))
        return false;
    const Type *type = lane_type(op_result(op)->type);
    switch (op->code) {
    case OP_DIV:
    case OP_REM:
        return !is_safe_divisor(op_operand(op, 1));
    case OP_SHL:
        return is_signed(type) || op_operand(op, 1)->kind != VALUE_INTEGER;
    case OP_SHR:
        return op_operand(op, 1)->kind != VALUE_INTEGER;
    case OP_CONVERT:
        return is_float(lane_type(op_operand(op, 0)->type)) && type->kind != TYPE_BOOL;
    default:
        return false;
    }
}

static bool is_constant_between(const Op *op, int position, long double least, long double most) {
    const Value *value = op_operand(op, position);
    return value->kind == VALUE_FLOAT && fabsl(value->real) >= least && fabsl(value->real) <= most;
}

static bool has_constant_between(const Op *op, long double least, long double most) {
    return is_constant_between(op, 0, least, most) || is_constant_between(op, 1, least, most);
}

bool op_may_raise(const Op *op) {
    if (op_class(op) > CLASS_COMPLEX || !is_float(lane_type(op_operand(op, 0)->type)))
        return false;
    switch (op->code) {
    case OP_CONVERT:
        return lane_type(op_result(op)->type)->kind < lane_type(op_operand(op, 0)->type)->kind;
    case OP_ADD:
    case OP_SUB:
        return !has_constant_between(op, 0, 1e30L);
    case OP_MUL:
        return !has_constant_between(op, 1e-30L, 1);
    case OP_DIV:
        return !is_constant_between(op, 1, 1, 1e30L);
    default:
        return !op_info[op->code].is_quiet && op_class(op) != CLASS_PURE &&
               op_class(op) != CLASS_CLASSIFY;
    }
}

bool op_has_lanes(const Op *op) {
    for (int i = 0; i < op->operands.count; i++)
        if (is_lanes(op_operand(op, i)->type))
            return true;
    FOR_EACH (Value *const, result, op->results)
        if (is_lanes((*result)->type))
            return true;
    return false;
}

bool op_is_approximate(const Op *op) {
    return op_class(op) == CLASS_LIBM && op->flags == OP_RELAXED;
}

bool op_has_inline_math(const Op *op) {
    if (op->code != OP_EXP && op->code != OP_LOG)
        return false;
    TypeKind kind = lane_type(op_result(op)->type)->kind;
    return (kind == TYPE_DOUBLE || kind == TYPE_FLOAT) &&
           (op_is_approximate(op) || (op->code == OP_EXP && !op->flags));
}

bool op_has_vector_instruction(const Op *op) {
    static const bool has_one[OP_COUNT] = {
        [OP_SQRT] = true,  [OP_FABS] = true,     [OP_FMA] = true,
        [OP_FLOOR] = true, [OP_COPYSIGN] = true, [OP_CEIL] = true,
        [OP_TRUNC] = true, [OP_RINT] = true,     [OP_NEARBYINT] = true};
    return has_one[op->code];
}

bool op_is_vector_math(const Op *op) { return op_has_inline_math(op) || op_is_approximate(op); }

bool op_is_loop(const Op *op) { return op->code == OP_FOR || op->code == OP_LOOP; }

bool is_versioned(const Op *op) {
    if (op->code == OP_IF)
        FOR_EACH_OP (inner, op->regions[1])
            if (inner->flags & OP_FALLBACK)
                return true;
    return false;
}

bool op_is_fallback(const Op *op) {
    return op && ((op->flags & OP_FALLBACK) || op_is_fallback(op_enclosing(op)));
}

int loop_first_initial(const Op *loop) { return loop->code == OP_FOR ? 2 : 0; }
int loop_first_argument(const Op *loop) { return loop->code == OP_FOR ? 1 : 0; }

Carried loop_carried(const Op *loop, int position) {
    const Region *body = loop->regions[0];
    return (Carried){op_operand(loop, loop_first_initial(loop) + position),
                     body->arguments.items[loop_first_argument(loop) + position],
                     op_operand(body->last, position), loop->results.items[position]};
}

Value *loop_counter(const Op *loop) { return loop->regions[0]->arguments.items[0]; }

Carried carried_as(const Value *argument) {
    const Op *loop = argument->region->owner;
    return loop_carried(loop, argument->position - loop_first_argument(loop));
}

Op *op_around_guarded(const Op *loop) {
    Op *holder = op_enclosing(loop);
    const Op *test =
        holder && holder->code == OP_IF ? ir_defined_by(op_operand(holder, 0), OP_LT) : NULL;
    bool is_guard = test && loop->parent == holder->regions[0] &&
                    op_operand(test, 0) == op_operand(loop, 0) &&
                    op_operand(test, 1) == op_operand(loop, 1);
    return is_guard ? op_enclosing(holder) : holder;
}

bool has_bounds_outside(const Op *loop, const Op *outer) {
    return loop->code == OP_FOR && !ir_is_defined_within(op_operand(loop, 0), outer) &&
           !ir_is_defined_within(op_operand(loop, 1), outer);
}

Op *loop_of_counter(const Value *value) {
    Op *loop = value->kind == VALUE_ARGUMENT && value->position == 0 ? value->region->owner : NULL;
    return loop && loop->code == OP_FOR ? loop : NULL;
}

Value *loop_condition(const Op *loop) { return op_yielded(loop, 0, loop->results.count); }

static Op *first_op_from(const Op *op, int first_region) {
    for (int i = first_region; i < op->region_count; i++)
        if (op->regions[i]->first)
            return op->regions[i]->first;
    return NULL;
}

Op *op_next_across_regions(const Op *op, const Region *root) {
    Op *inner = first_op_from(op, 0);
    while (!inner && !op->next) {
        const Region *finished = op->parent;
        if (finished == root)
            return NULL;
        op = finished->owner;
        inner = finished == op->regions[0] ? first_op_from(op, 1) : NULL;
    }
    return inner ? inner : op->next;
}

OpList region_ops(Context *context, const Region *region) {
    OpList ops = {.capacity = region_size(region)};
    ops.items = NEW_ARRAY(context, Op *, ops.capacity);
    FOR_EACH_NESTED_OP (op, region)
        ops.items[ops.count++] = op;
    return ops;
}

OpList region_ops_with(Context *context, const Region *region, Opcode code) {
    OpList ops = {0};
    FOR_EACH_NESTED_OP (op, region)
        if (op->code == code)
            PUSH(context, ops, op);
    return ops;
}

Op *region_find_op(const Region *region, bool (*test)(const Op *op)) {
    FOR_EACH_NESTED_OP (op, region)
        if (test(op))
            return op;
    return NULL;
}

Op *op_find_from(const Op *outer, bool (*test)(const Op *op)) {
    FOR_EACH_OP_FROM (op, outer)
        if (test(op))
            return op;
    return NULL;
}

int region_size(const Region *region) {
    int size = 0;
    FOR_EACH_NESTED_OP (op, region)
        size++;
    return size;
}

static void number_values(ValueList values, Numbering *numbering) {
    for (int i = 0; i < values.count; i++)
        values.items[i]->index = numbering->value_count++;
}

static void number_region(Region *region, Numbering *numbering) {
    number_values(region->arguments, numbering);
    FOR_EACH_OP (op, region) {
        op->index = numbering->op_count++;
        for (int i = 0; i < op->region_count; i++)
            number_region(op->regions[i], numbering);
        op->last_index = numbering->op_count - 1;
        number_values(op->results, numbering);
    }
}

Numbering ir_number(Region *region) {
    Numbering numbering = {0};
    number_region(region, &numbering);
    return numbering;
}

// Of a LOOP that is yet to be counted, that is the arm of its test.
Region *shared_iteration_of(const Op *op) {
    Region *inner = NULL;
    for (; op_enclosing(op); op = op_enclosing(op)) {
        const Op *owner = op_enclosing(op);
        if (op_is_loop(owner) && (owner->flags & OP_WORKSHARED))
            return owner->code == OP_LOOP && inner ? inner : op->parent;
        inner = op->parent;
    }
    return NULL;
}
