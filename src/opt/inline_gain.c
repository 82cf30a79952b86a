// inline_gain.c: tells whether inlining a call would open the way for another optimisation.
//
// Saving the call itself is worth nothing beside a large callee's own work.
#include "opt/passes.h"

enum { LONGEST_CHAIN = 3 }; // Of the ops between a parameter and the use that it decides.

// ---- Constants ----

// A constant there removes an arm, fixes a loop's trips or an array's size, or names a callee.
static bool is_deciding(const Use *use) {
    const Op *user = use->user;
    return user->code == OP_IF || op_is_allocation(user) ||
           (user->code == OP_CALL && use->position == 0) ||
           (user->code == OP_FOR && use->position < loop_first_initial(user));
}

static bool decides_something(const Value *value, int steps_left) {
    FOR_EACH_USE (use, value) {
        const Op *user = use->user;
        bool folds = (op_is_pure(user) || op_is_load(user)) && user->results.count == 1;
        if (is_deciding(use) ||
            (folds && steps_left > 0 && decides_something(op_result(user), steps_left - 1)))
            return true;
    }
    return false;
}

static bool gains_from_constant(const Value *argument, const Value *parameter) {
    if (argument->kind == VALUE_FUNCTION)
        return true;
    const Value *base = ir_before_moves(argument);
    bool is_table =
        base->kind == VALUE_GLOBAL && base->global->is_constant && !base->global->is_literal;
    return (is_table || argument->kind == VALUE_INTEGER) &&
           decides_something(parameter, LONGEST_CHAIN);
}

// ---- Local structs ----

// The callee only loads and stores fixed cells of the caller's struct, so those can become values.
static bool gains_from_promotion(Context *context, const Value *argument, const Value *parameter) {
    if (!is_data_pointer(argument->type) || !ir_is_own_variable(argument))
        return false;
    PointerUses uses = {0};
    find_pointer_uses(context, parameter, &uses);
    FOR_EACH (Op *const, address, uses.addresses)
        if ((*address)->code == OP_INDEX && !ir_is_constant(op_operand(*address, 1)))
            return false;
    FOR_EACH (const Use *const, use, uses.others)
        if (!is_plain_access(*use))
            return false;
    return uses.others.count > 0;
}

// ---- Loops ----

static bool is_float_arithmetic(const Op *op) {
    return op_is_pure(op) && op->results.count && is_float(op_result(op)->type);
}

// Such a loop is fused, and runs in lanes, more often where its arrays and their uses are known.
static bool is_numeric_loop(const Op *op) {
    return op->code == OP_FOR && region_find_op(op->regions[0], is_float_arithmetic);
}

static bool is_call_that_returns(const Op *op) { return op->code == OP_CALL && !op_is_exit(op); }

// ---- The verdict ----

bool inlining_gains(Context *context, const Op *call) {
    const Region *body = op_callee(call)->body;
    // A formula in a loop needs no tape of its own once it is inlined, and may run in lanes.
    bool is_formula =
        region_find_op(body, is_float_arithmetic) && !region_find_op(body, is_call_that_returns);
    if ((is_formula && op_innermost_loop(call)) || region_find_op(body, is_numeric_loop))
        return true;
    FOR_EACH (Value *const, parameter, body->arguments) {
        const Value *argument = op_operand(call, 1 + (*parameter)->position);
        if (gains_from_constant(argument, *parameter) ||
            (is_formula && gains_from_promotion(context, argument, *parameter)))
            return true;
    }
    return false;
}
