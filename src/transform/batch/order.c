// order.c: finds the ops of an item that touch what other items can see.
//
// An item *owns* what it allocates and what its own pointers point to. The rest is *shared*:
// globals, the memory of uniform pointers, and whatever is reached through a stored pointer.

#include "analysis/loops/polynomial.h"
#include "analysis/memory/points_to.h"
#include "transform/batch/spread.h"

typedef struct {
    Context *context;
    const Program *program;
    const PointsTo *points_to;
    BitSet shared, uniform; // Of objects.
    BitSet sums;            // Of ops: the loads and stores that make a `+=`.
    bool sums_integers;
    BitSet ordered; // Of functions, by their index.
} Orderer;

static const Value *written_pointer(const Op *op) {
    return op_freed_block(op) ? op_freed_block(op) : op_written_pointer(op);
}

static bool may_reach(const Orderer *orderer, const Value *pointer, const BitSet *objects) {
    return pointer && may_point_into(orderer->points_to, pointer, objects);
}

static void classify_objects(Orderer *orderer, const BitSet *uniform) {
    for (int i = 0; i < object_count(orderer->points_to); i++) {
        const Object *object = object_at(orderer->points_to, i);
        bool is_uniform = object->argument && bitset_has(uniform, object->argument->position);
        bool is_owned = object->kind == OBJECT_STACK || object->kind == OBJECT_HEAP ||
                        (object->kind == OBJECT_ARGUMENT && !is_uniform);
        bool is_fixed = object->kind == OBJECT_FUNCTION ||
                        (object->kind == OBJECT_GLOBAL && object->global->is_constant);
        if (is_uniform)
            bitset_add(orderer->context, &orderer->uniform, i);
        if (!is_owned && !is_fixed)
            bitset_add(orderer->context, &orderer->shared, i);
    }
}

// ---- Writes through uniform pointers ----

static bool is_same_address(const Value *first, const Value *second) {
    Address x = address_of(first), y = address_of(second);
    return first == second || (x.base == y.base && polynomial_equal(x.offset, y.offset));
}

// Whether `value` is what was at `pointer`, with something added.
static bool adds_to(const Value *value, const Value *pointer, int depth) {
    if (ir_is_constant(value) || depth == 0)
        return false;
    const Op *op = ir_defining_op(value);
    if (!op || op_is_loop(op))
        return op && (value->kind == VALUE_RESULT || value->position >= loop_first_argument(op));
    if (op->code == OP_LOAD)
        return is_same_address(op_operand(op, 0), pointer);
    if (op->code == OP_CONVERT || op->code == OP_SUB)
        return adds_to(op_operand(op, 0), pointer, depth - 1);
    return (op->code == OP_ADD || op->code == OP_SUM) &&
           (adds_to(op_operand(op, 0), pointer, depth - 1) ||
            adds_to(op_operand(op, 1), pointer, depth - 1));
}

// The operand of the stored sum that is the old value, or -1 if this is no plain `+=`.
static int old_value_position(const Op *store) {
    const Value *sum = op_operand(store, 1);
    const Op *op = sum->op;
    if (!op || !ir_has_one_use(sum) || (op->code != OP_ADD && op->code != OP_SUB))
        return -1;
    for (int i = 0; i < (op->code == OP_ADD ? 2 : 1); i++) {
        const Op *load = ir_defined_by(op_operand(op, i), OP_LOAD);
        if (!load || !ir_has_one_use(op_result(load)) || load->parent != store->parent ||
            load->flags || !is_same_address(op_operand(load, 0), op_operand(store, 0)))
            continue;
        const Op *between = load;
        while (between != store && (op_is_pure(between) || between->code == OP_LOAD))
            between = between->next;
        return between == store ? i : -1;
    }
    return -1;
}

_Noreturn static void fail_at_write(const Orderer *orderer, const Op *op, const BitSet *objects) {
    const Value *argument = object_at(orderer->points_to, bitset_next(objects, 0))->argument;
    const char *message = format(
        orderer->context, "every item would write through '%s', which is uniform", argument->name);
    fail_with_advice(orderer->context, op->location, message,
                     format(orderer->context,
                            "only '+=' can be summed over the items; leave '%s' out of --uniform "
                            "to give each its own",
                            argument->name));
}

static void check_write(Orderer *orderer, const Op *op) {
    enum { DEEPEST = 24 };
    const Value *pointer = written_pointer(op);
    const BitSet *objects = pointer ? pointees(orderer->points_to, pointer) : NULL;
    if (!objects || bitset_is_empty(objects) || !bitset_is_subset(objects, &orderer->uniform))
        return;
    if (op->code == OP_ACCUMULATE) {
        bitset_add(orderer->context, &orderer->sums, op->index);
        return;
    }
    if (op->code != OP_STORE || !adds_to(op_operand(op, 1), pointer, DEEPEST))
        fail_at_write(orderer, op, objects);
    bool is_summable = !op->flags && (orderer->sums_integers || is_float(op_operand(op, 1)->type));
    int position = is_summable ? old_value_position(op) : -1;
    if (position < 0 || orderer->program->owners[op->index] != orderer->program->entry)
        return;
    bitset_add(orderer->context, &orderer->sums, op->index);
    bitset_add(orderer->context, &orderer->sums,
               op_operand(op_operand(op, 1)->op, position)->op->index);
}

static void make_sum(Module *module, Op *store, unsigned flags) {
    Op *sum = op_operand(store, 1)->op;
    int position = old_value_position(store);
    Builder b = builder_before(module, store);
    Value *term = op_operand(sum, !position);
    Value *operands[] = {op_operand(store, 0), sum->code == OP_SUB ? ir_neg(&b, term) : term};
    if (is_float(term->type))
        ir_op(&b, OP_ACCUMULATE, 2, operands)->flags = flags;
    else
        ir_typed(&b, OP_FETCH_ADD, term->type, 2, operands);
    Op *load = op_operand(sum, position)->op;
    op_erase(store);
    op_erase(sum);
    op_erase(load);
}

// ---- Order ----

static bool is_opaque(const Op *op) {
    return op->code == OP_CALL && !defined_callee(op) && !op_is_exit(op);
}

// Whether the order of the items can be observed. It can through a sum, if the item also reads
// that.
static bool find_effects(const Orderer *orderer) {
    BitSet summed = {0}, read = {0};
    FOR_EACH (Op *const, item, orderer->program->ops) {
        const Op *op = *item;
        const Value *written = written_pointer(op);
        if (bitset_has(&orderer->sums, op->index)) {
            bitset_unite(orderer->context, &summed,
                         pointees(orderer->points_to, op_operand(op, 0)));
            continue;
        }
        if (is_opaque(op) || (op->flags & OP_VOLATILE) ||
            may_reach(orderer, written, &orderer->shared))
            return true;
        if (op_loaded_pointer(op))
            bitset_unite(orderer->context, &read,
                         pointees(orderer->points_to, op_loaded_pointer(op)));
    }
    return bitset_intersects(&summed, &read);
}

static bool is_ordered(const Orderer *orderer, const Op *op) {
    for (int i = 0; i < op->region_count; i++)
        FOR_EACH_OP (inner, op->regions[i])
            if (is_ordered(orderer, inner))
                return true;
    if (op->code == OP_CALL)
        return !defined_callee(op) ||
               bitset_has(&orderer->ordered, function_index(defined_callee(op)));
    return (op->flags & OP_VOLATILE) || op->code == OP_FAIL ||
           may_reach(orderer, written_pointer(op), &orderer->shared) ||
           may_reach(orderer, op_loaded_pointer(op), &orderer->shared);
}

static void find_ordered_functions(Orderer *orderer) {
    for (bool changed = true; changed;) {
        changed = false;
        FOR_EACH (Function *const, function, orderer->program->functions)
            FOR_EACH_OP (op, (*function)->body)
                if (is_ordered(orderer, op))
                    changed |=
                        bitset_add(orderer->context, &orderer->ordered, function_index(*function));
    }
}

// Has the ops from `first` to `last` run in turn. Variables stay outside, to outlive them.
static void enclose(Module *module, Op *first, Op *last) {
    Builder b = builder_before(module, first);
    Op *turn = ir_in_turn(&b), *end = last->next;
    Region *region = turn->regions[0];
    for (Op *op = first, *next; op != end; op = next) {
        next = op->next;
        if (op->code == OP_VARIABLE)
            op_move(op, turn->parent, turn);
        else
            op_move(op, region, region->last);
    }
    FOR_EACH_OP (op, region) {
        FOR_EACH (Value *, value, op->results) {
            Value *result = NULL;
            FOR_EACH_USE (use, *value) {
                if (op_contains(turn, use->user))
                    continue;
                if (!result)
                    result =
                        ir_if_result(module, turn, *value, ir_undefined(module, (*value)->type));
                op_set_operand(use->user, use->position, result);
            }
        }
    }
}

static const char *enclose_ordered_ops(Orderer *orderer, Logic *logic) {
    Op *first = NULL, *last = NULL;
    bool is_worth_lanes = false, has_tape = false;
    find_ordered_functions(orderer);
    FOR_EACH_OP (op, orderer->program->entry->body) {
        has_tape |= op_class(op) == CLASS_TAPE;
        if (is_ordered(orderer, op)) {
            first = first ? first : op;
            last = op;
        }
    }
    FOR_EACH_OP (op, orderer->program->entry->body) {
        bool computes = op->region_count || op->code == OP_CALL ||
                        (op_is_pure(op) && is_float(op_result(op)->type));
        is_worth_lanes |=
            first && computes && (op->index < first->index || op->index > last->index);
    }
    if (!is_worth_lanes || has_tape)
        return "its side effects must keep the order of the items";
    explain(logic, first->location, "from here to line %d, the items run one after another",
            last->location.line);
    enclose(logic->module, first, last);
    return NULL;
}

static BitSet written_arguments(const Orderer *orderer) {
    BitSet written = {0};
    FOR_EACH (Op *const, op, orderer->program->ops) {
        for (int i = 0; i < (*op)->operands.count; i++) {
            const Value *pointer = op_operand(*op, i);
            if (pointer != written_pointer(*op) && !is_opaque(*op))
                continue;
            FOR_EACH_BIT (index, pointees(orderer->points_to, pointer)) {
                const Object *object = object_at(orderer->points_to, index);
                if (object->argument)
                    bitset_add(orderer->context, &written, object->argument->position);
            }
        }
    }
    return written;
}

static void find_sums(Orderer *orderer, Module *module, Function *item, const BitSet *uniform) {
    orderer->program = program_of(module, item);
    orderer->points_to = analyze_points_to(orderer->program, false);
    classify_objects(orderer, uniform);
    close_over_contents(orderer->points_to, &orderer->shared);
    FOR_EACH (Op *const, op, orderer->program->ops)
        check_write(orderer, *op);
}

ItemOrder order_item(Logic *logic, Function *item, const BitSet *uniform) {
    Module *module = logic->module;
    Orderer orderer = {.context = module->context};
    find_sums(&orderer, module, item, uniform);
    ItemOrder order = {.has_effects = find_effects(&orderer),
                       .has_sums = !bitset_is_empty(&orderer.sums),
                       .written = written_arguments(&orderer)};
    if (order.has_effects) {
        order.obstacle = enclose_ordered_ops(&orderer, logic);
        return order;
    }
    FOR_EACH_BIT (index, &orderer.sums)
        if (orderer.program->ops.items[index]->code == OP_STORE)
            make_sum(module, orderer.program->ops.items[index], 0);
    return order;
}

// ---- Threads ----

_Noreturn static void fail_unordered(const Orderer *orderer, const Op *op, const char *what) {
    const char *message =
        format(orderer->context,
               "this %s memory that --uniform shares, and on a GPU the items have no order", what);
    fail_with_advice(orderer->context, op->location, message,
                     "an item may only add to it, as in '*sum += term' with both of one type");
}

static void check_read(const Orderer *orderer, const Op *read) {
    FOR_EACH_BIT (index, &orderer->sums) {
        const Op *sum = orderer->program->ops.items[index];
        if (sum->code != OP_LOAD &&
            (read->code != OP_LOAD || op_result(read)->type == op_operand(sum, 1)->type) &&
            may_reach(orderer, op_loaded_pointer(read),
                      pointees(orderer->points_to, op_operand(sum, 0))))
            fail_unordered(orderer, read, "may read a sum in");
    }
}

// Two items' structs may lead to the same memory, as to the shadow of weights that they share.
static void share_stored_sums(Orderer *orderer) {
    FOR_EACH (Op *const, op, orderer->program->ops) {
        bool adds = (*op)->code == OP_ACCUMULATE ||
                    ((*op)->code == OP_STORE && !(*op)->flags &&
                     is_float(op_operand(*op, 1)->type) && old_value_position(*op) >= 0);
        if (adds && may_reach(orderer, op_operand(*op, 0), &orderer->shared))
            bitset_add(orderer->context, &orderer->sums, (*op)->index);
    }
}

BitSet share_item(Module *module, Function *item, const BitSet *uniform) {
    Orderer orderer = {.context = module->context, .sums_integers = true};
    find_sums(&orderer, module, item, uniform);
    FOR_EACH (Op *const, op, orderer.program->ops) // An atomic suits an item's own memory too.
        if ((*op)->code == OP_ACCUMULATE &&
            may_reach(&orderer, op_operand(*op, 0), &orderer.uniform))
            bitset_add(module->context, &orderer.sums, (*op)->index);
    FOR_EACH (Op *const, op, orderer.program->ops) {
        if (bitset_has(&orderer.sums, (*op)->index))
            continue;
        if (may_reach(&orderer, written_pointer(*op), &orderer.uniform))
            fail_unordered(&orderer, *op, "may write");
        if (may_reach(&orderer, op_loaded_pointer(*op), &orderer.uniform))
            check_read(&orderer, *op);
    }
    share_stored_sums(&orderer);
    BitSet written = written_arguments(&orderer);
    FOR_EACH_BIT (index, &orderer.sums) {
        Op *op = orderer.program->ops.items[index];
        if (op->code == OP_STORE)
            make_sum(module, op, OP_ATOMIC);
        else if (op->code == OP_ACCUMULATE)
            op->flags |= OP_ATOMIC;
    }
    return written;
}
