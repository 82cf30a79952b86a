// legalize.c: replaces the ops that make sense only on a CPU.
#include "analysis/loops/polynomial.h"
#include "gpu/lower/steps.h"

#include "opt/motion.h"

#include <math.h>
#include <string.h>

// ---- Exits ----

static bool is_message(const Op *op) {
    const Function *callee = op->code == OP_CALL ? op_callee(op) : NULL;
    return callee && !callee->body && !(op->results.count && op_result(op)->uses);
}

// On a GPU an allocation cannot give null.
static bool tests_allocation(const Op *op) {
    if ((op->code != OP_EQ && op->code != OP_NE) || !is_pointer(op_operand(op, 0)->type) ||
        !ir_is_integer(op_operand(op, 1), 0))
        return false;
    const Value *pointer = ir_before_casts(op_operand(op, 0));
    return pointer->kind == VALUE_RESULT && op_is_allocation(pointer->op);
}

static void replace_exit(Module *module, Op *call) {
    for (Op *op = call->previous, *previous; op; op = previous) {
        previous = op->previous;
        if (is_message(op) && !op_is_exit(op))
            op_erase(op);
    }
    Builder b = builder_before(module, call);
    const char *name = op_callee(call)->name;
    ir_fail(&b,
            strstr(name, "assert") ? "an assertion failed"
                                   : format(module->context, "%s was called", name),
            NULL);
    op_abandon(module, call);
}

void replace_exits(Module *module, Function *function) {
    OpList exits = {0};
    FOR_EACH_NESTED_OP (op, function->body) {
        if (op_is_exit(op))
            PUSH(module->context, exits, op);
        else if (tests_allocation(op))
            ir_replace_uses(op_result(op), ir_bool(module, op->code == OP_NE));
    }
    FOR_EACH (Op *, call, exits)
        replace_exit(module, *call);
}

// ---- Taking a seed ----

// The load of the same cell if nothing else happens since.
static Value *loaded_just_before(const Op *store) {
    const Value *cell = op_operand(store, 0);
    for (const Op *op = store->previous; op && (op_is_pure(op) || op->code == OP_LOAD);
         op = op->previous)
        if (op->code == OP_LOAD && op_operand(op, 0) == cell)
            return op_result(op);
    return NULL;
}

static bool zeroes_global_float(const Op *store) {
    const Value *stored = op_operand(store, 1), *base = address_of(op_operand(store, 0)).base;
    bool is_real = stored->type->kind == TYPE_FLOAT || stored->type->kind == TYPE_DOUBLE;
    return is_real && ir_is_constant(stored) && stored->kind != VALUE_UNDEFINED &&
           stored->real == 0 && !signbit(stored->real) && !store->flags &&
           !ir_defined_by(base, OP_SHARED) && !ir_defined_by(base, OP_VARIABLE);
}

// A store to memory that the warp is still loading seems to hold up the other warps too. Under a
// test of what was loaded, it is not issued before the load is done.
void clear_after_loading(Module *module, Function *function) {
    OpList stores = region_ops_with(module->context, function->body, OP_STORE);
    FOR_EACH (Op *const, store, stores) {
        Value *seed = zeroes_global_float(*store) ? loaded_just_before(*store) : NULL;
        if (!seed)
            continue;
        Builder b = builder_before(module, *store);
        const Type *bits = ir_type(&b, seed->type->kind == TYPE_FLOAT ? TYPE_INT : TYPE_INT64);
        Builder then = builder_if_nonzero(&b, ir_typed(&b, OP_BITCAST, bits, 1, &seed));
        op_move(*store, then.region, then.next);
    }
}

// ---- Arithmetic ----

static bool is_half(const Value *value) { return is_short_float(value->type); }

// A float has over twice the digits of an f16, so rounding twice gives the same.
static void compute_in_float(Module *module, Op *op) {
    Builder before = builder_before(module, op), after = builder_after(module, op);
    const Type *single = ir_type(&before, TYPE_FLOAT);
    for (int i = 0; i < op->operands.count; i++)
        if (is_half(op_operand(op, i)))
            op_set_operand(op, i, ir_convert(&before, op_operand(op, i), single));
    Value *result = op_result(op);
    if (!is_half(result))
        return;
    Value *narrowed = ir_typed(&after, OP_CONVERT, result->type, 1, &result);
    ir_replace_uses(result, narrowed);
    op_set_operand(narrowed->op, 0, result);
    result->type = single;
    result->name = NULL;
}

static void accumulate_in_float(Module *module, Op *op) {
    if ((op->flags & OP_ATOMIC) && !targets_opencl(module))
        return;
    if (op->flags & OP_ATOMIC)
        fail_with_advice(module->context, op->location, "OpenCL has no atomic addition to an f16",
                         "keep the sum in a float");
    Builder b = builder_before(module, op);
    Value *sum = ir_binary(&b, OP_SUM, ir_load(&b, op_operand(op, 0)), op_operand(op, 1));
    ir_store(&b, op_operand(op, 0), sum);
    op_erase(op);
    compute_in_float(module, sum->op);
}

// The vendors' two classes do not convert to each other.
static void convert_through_float(Module *module, Op *op) {
    Builder b = builder_before(module, op);
    op_set_operand(op, 0, ir_convert(&b, op_operand(op, 0), ir_type(&b, TYPE_FLOAT)));
}

static bool computes(const Op *op) {
    return op_class(op) == CLASS_OPERATOR ||
           (op_class(op) >= CLASS_HELPER && op_class(op) <= CLASS_CLASSIFY);
}

void legalize_arithmetic(Module *module, Function *function) {
    OpList ops = region_ops(module->context, function->body);
    FOR_EACH (Op *, item, ops) {
        Op *op = *item;
        if (computes(op) && is_half(op_operand(op, 0)))
            compute_in_float(module, op);
        else if (op->code == OP_CONVERT && is_half(op_operand(op, 0)) && is_half(op_result(op)))
            convert_through_float(module, op);
        else if (op->code == OP_ACCUMULATE && is_half(op_operand(op, 1)))
            accumulate_in_float(module, op);
    }
}

void skip_vector_code(Module *module, Function *function) {
    OpList ops = region_ops(module->context, function->body);
    FOR_EACH (Op *const, op, ops)
        if (op_counts_threads(*op))
            op_replace(*op, op_operand(*op, 0));
        else if ((*op)->code == OP_IF_VECTORS || (*op)->code == OP_APART)
            op_replace(*op, ir_zero(module, op_result(*op)->type));
        else if ((*op)->code == OP_CHUNKS)
            op_replace(*op, ir_integer(module, op_result(*op)->type, 1));
}

// ---- Barriers ----

// Whether the threads do nothing between the op and the next barrier, or the end of the kernel.
static bool is_followed_by_barrier(const Op *op) {
    const Op *next = op->next;
    while (op_is_pure(next))
        next = next->next;
    if (next != op->parent->last)
        return next->code == OP_BARRIER;
    const Op *owner = op_enclosing(op);
    return !owner || owner->code == OP_IF; // What follows that branch is seen to with it.
}

// Where the paths from two barriers join, PoCL may have all threads take the branches that the
// first one takes, up to the next barrier.
void rejoin_after_barriers(Module *module, Function *kernel) {
    OpList ops = region_ops(module->context, kernel->body);
    FOR_EACH (Op *const, op, ops) {
        if (!(*op)->region_count || !waits_for_block(*op) || is_followed_by_barrier(*op) ||
            ((*op)->code == OP_FOR && loop_surely_runs(module->context, *op)))
            continue;
        Builder b = builder_after(module, *op);
        ir_op(&b, OP_BARRIER, 0, NULL);
    }
}
