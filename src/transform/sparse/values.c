// values.c: runs the ops of the slices that have no regions.
#include "transform/derive/no_free.h"
#include "transform/sparse/walk.h"

bool has_sets(const PatternWalk *walk) {
    return walk->goal != FINDS_FINGERPRINT && walk->course != COURSE_VALUES;
}

static bool walks_decisive(const PatternWalk *walk) { return walk->course != COURSE_VALUES; }
static bool walks_needed(const PatternWalk *walk) { return walk->course != COURSE_POSSIBLE; }

static bool locates(const PatternWalk *walk, const Value *source) {
    return is_decisive(walk->structure, source) || pointer_set_has(walk->chosen, source);
}

bool is_computed(const PatternWalk *walk, const Value *source) {
    return (walks_decisive(walk) && locates(walk, source)) ||
           (walks_needed(walk) && value_set_has(&walk->structure->needed.values, source));
}

Value *value_or_zero(const PatternWalk *walk, Value *source) {
    if (source->kind != VALUE_UNDEFINED && (ir_is_constant(source) || is_computed(walk, source)))
        return primal_of(walk->sweep, source);
    return ir_zero(walk->sweep->module, source->type);
}

Value *shadow_or_zero(const PatternWalk *walk, Value *source) {
    if (ir_is_address(source) || locates(walk, source))
        return shadow_of(walk->sweep, source);
    return value_or_zero(walk, source);
}

// ---- The fingerprint ----

void add_to_hash(const PatternWalk *walk, Builder *b, Value *value) {
    if (walk->goal != FINDS_FINGERPRINT || walk->course == COURSE_VALUES)
        return;
    if (is_pointer(value->type))
        value = ir_convert(b, value, ir_type(b, TYPE_SIZE));
    value = ir_convert(b, value, ir_type(b, TYPE_UINT64));
    ir_call_helper(b, "adc_hash", NULL, ARGUMENTS(walk->run.state, value));
}

// An integer enters the slice where it is not computed from other integers. A pointer does so if
// only the running program can tell which array it leads into.
static bool enters_slice(const PatternWalk *walk, const Op *op, const Value *result) {
    const Structure *structure = walk->structure;
    if (!locates(walk, result) || op->code == OP_SELECT)
        return false;
    if (is_pointer(result->type))
        return op->code == OP_LOAD && has_shadow(structure->activity, result) &&
               !shadow_is_certain(structure->activity, result);
    bool is_from_integers = op_is_pure(op);
    FOR_EACH (Use *const, use, op->operands)
        is_from_integers &= is_integer((*use)->value->type);
    return is_integer(result->type) && !is_from_integers;
}

// ---- Outlooks ----

Value *outlook_of(const PatternWalk *walk, Builder *b, Value *source) {
    if (source->kind == VALUE_UNDEFINED)
        return ir_int(b, MAY_BE_EITHER);
    if (is_exact(walk->structure, source))
        return ir_select(b, ir_convert(b, primal_of(walk->sweep, source), ir_type(b, TYPE_BOOL)),
                         ir_int(b, MAY_BE_NONZERO), ir_int(b, MAY_BE_ZERO));
    Value *known = value_map_find(walk->outlooks, source);
    return known ? known : ir_int(b, MAY_BE_EITHER);
}

Value *outlook_allows(Builder *b, Value *outlook, int bit) {
    return ir_compare_with_zero(b, OP_NE, ir_binary(b, OP_AND, outlook, ir_int(b, bit)));
}

static Value *chosen_outlook(Builder *b, Value *condition, Value *if_true, Value *if_false) {
    Value *first = ir_zero_unless(b, outlook_allows(b, condition, MAY_BE_NONZERO), if_true);
    Value *second = ir_zero_unless(b, outlook_allows(b, condition, MAY_BE_ZERO), if_false);
    return ir_binary(b, OP_OR, first, second);
}

// Each of these ops is a choice by its first operand.
static void foresee_op(const PatternWalk *walk, Builder *b, const Op *op) {
    Value *first = outlook_of(walk, b, op_operand(op, 0));
    Value *if_true = ir_int(b, MAY_BE_NONZERO), *if_false = ir_int(b, MAY_BE_ZERO);
    if (op->code == OP_NOT || op->code == OP_EQ) {
        if_true = ir_int(b, MAY_BE_ZERO);
        if_false = ir_int(b, MAY_BE_NONZERO);
    }
    if (op->code == OP_AND || op->code == OP_SELECT)
        if_true = outlook_of(walk, b, op_operand(op, 1));
    if (op->code == OP_OR || op->code == OP_SELECT)
        if_false = outlook_of(walk, b, op_operand(op, op->operands.count - 1));
    value_map_set(walk->outlooks, op_result(op), chosen_outlook(b, first, if_true, if_false));
}

// ---- Running an op ----

static void log_stores(const PatternWalk *walk, const Op *copy) {
    Builder b = builder_before(walk->sweep->module, (Op *)copy);
    OpAccess access = op_accesses(copy).items[0];
    Value *bytes = ir_size(b.module, access.bytes.unit);
    if (access.bytes.factors[0])
        bytes = ir_mul(&b, bytes, ir_convert(&b, access.bytes.factors[0], bytes->type));
    Value *start = ir_convert(&b, access.pointer, ir_pointer_type(&b, TYPE_VOID));
    ir_call_helper(&b, "adc_log_store", NULL,
                   ARGUMENTS(walk->run.log, walk->run.tape, start, bytes));
}

static void copy_or_sweep(const PatternWalk *walk, Builder *b, const Op *op) {
    const Structure *structure = walk->structure;
    Op *copy = NULL;
    if (op->code == OP_GRAFT) {
        value_map_set(&walk->sweep->primals, op_result(op),
                      primal_of(walk->sweep, op_operand(op, 0)));
        return;
    }
    if (has_sets(walk) && op->code != OP_CALL &&
        (walk->course == COURSE_POSSIBLE || runs_in(structure, &structure->decisive, op))) {
        forward_op(walk->sweep, b, op);
        copy = step_of(walk->sweep, op)->forward;
    } else {
        copy = clone_op(b, op, &walk->sweep->primals);
        call_original(b->module, copy);
    }
    if (copy && op->code != OP_CALL && writes_callers_memory(structure, op))
        log_stores(walk, copy);
}

// A branch that is covered may be what keeps the program from an absent table or a zero divisor.
// Null if the op is harmless.
static Value *is_safe_to_run(const PatternWalk *walk, Builder *b, const Op *op) {
    const Value *tested = NULL;
    if (op_is_load(op))
        tested = ir_before_moves(op_operand(op, 0));
    else if ((op->code == OP_DIV || op->code == OP_REM) && op_may_trap(op))
        tested = op_operand(op, 1);
    if (walk->course != COURSE_POSSIBLE || !tested || ir_is_constant(tested) ||
        (tested->op && op_is_allocation(tested->op)))
        return NULL;
    return ir_compare_with_zero(b, OP_NE, primal_of(walk->sweep, (Value *)tested));
}

void run_op(const PatternWalk *walk, Builder *b, const Op *op) {
    Sweep *sweep = walk->sweep;
    Value *is_safe = is_safe_to_run(walk, b, op);
    Builder guarded = builder_if(b, is_safe);
    copy_or_sweep(walk, &guarded, op);
    if (is_safe) {
        Value *result = op_result(op), *zero = ir_zero(b->module, result->type);
        Op *branch = guarded.region->owner;
        if (has_sets(walk) && has_shadow(sweep->activity, result))
            set_shadow(sweep, result,
                       ir_if_result(b->module, branch, shadow_of(sweep, result), zero));
        value_map_set(&sweep->primals, result,
                      ir_if_result(b->module, branch, primal_of(sweep, result), zero));
    }
    FOR_EACH (Value *const, result, op->results)
        if (enters_slice(walk, op, *result))
            add_to_hash(walk, b, primal_of(sweep, *result));
}

void walk_simple(const PatternWalk *walk, Builder *b, const Op *op) {
    const Structure *structure = walk->structure;
    bool has_work = walks_decisive(walk) && has_adjoint(structure->activity, op);
    bool runs = (walks_decisive(walk) && runs_in(structure, &structure->decisive, op)) ||
                (walks_needed(walk) && runs_in(structure, &structure->needed, op));
    if (op_is_allocation(op)) {
        if (runs)
            walk_allocation(walk, b, op);
        return;
    }
    if (has_work && has_sets(walk))
        save_sets(walk, b, op);
    if (runs)
        run_op(walk, b, op);
    if (has_work && op->code == OP_CALL)
        walk_rule_call(walk, b, op);
    else if (has_work && has_sets(walk))
        move_sets(walk, b, op);
    if (walks_decisive(walk) && op->results.count == 1 && passes_outlook(op) &&
        value_set_has(&structure->foreseen, op_result(op)) && !is_exact(structure, op_result(op)))
        foresee_op(walk, b, op);
}
