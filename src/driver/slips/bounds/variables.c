// variables.c: tells the values that are fixed for a whole call from those that change as it runs.
#include "driver/slips/bounds/search.h"

bool is_invariant_on(const Forecast *forecast, const OpPath *path, const Value *value) {
    for (const OpPath *step = path; step; step = step->outer)
        if (op_is_loop(step->op) && !is_foreseen(forecast, path, value, step->op))
            return false;
    return is_foreseen(forecast, path, value, NULL);
}

bool is_step_invariant(const Forecast *forecast, const OpPath *step) {
    for (const OpPath *outer = step->outer; outer; outer = outer->outer)
        if (op_is_loop(outer->op) && !is_step_foreseen(forecast, step, outer->op))
            return false;
    return is_step_foreseen(forecast, step, NULL);
}

// Every iteration takes such a step or none does, unless an allocation fails.
const OpPath *guards_of(const Forecast *forecast, const OpPath *path) {
    const OpPath *outer = path ? guards_of(forecast, path->outer) : NULL;
    bool goes_on = path && outer == path->outer &&
                   (is_step_invariant(forecast, path) || is_left_to_chance(path));
    return goes_on ? path : outer;
}

bool is_carried(const Value *value) {
    const Op *op = ir_defining_op(value);
    return op && op_is_loop(op) && !loop_of_counter(value);
}

// An inner loop's bounds may hold an outer one's counter, and any other value may hold either. A
// carried value comes last, as it brings in the counters of another iteration.
int rank_of_variable(const OpPath *path, const Value *variable) {
    for (const OpPath *step = path; step; step = step->outer)
        if (step->op == loop_of_counter(variable))
            return step->depth;
    return is_carried(variable) ? 0 : INT32_MAX;
}

// The one to replace first, or null.
const Value *changing_variable(const Forecast *forecast, const OpPath *path, Polynomial offset) {
    const Value *chosen = NULL;
    FOR_EACH_FACTOR (factor, offset)
        if (!is_invariant_on(forecast, path, *factor) &&
            (!chosen || rank_of_variable(path, *factor) > rank_of_variable(path, chosen)))
            chosen = *factor;
    return chosen;
}

// With the callers' values in place of the parameters of callees.
Polynomial polynomial_along(const OpPath *path, Polynomial polynomial, bool is_exact) {
    FOR_EACH_FACTOR (factor, polynomial) {
        const Value *passed = passed_value(path, *factor);
        if (passed == *factor)
            continue;
        Polynomial value = (is_exact ? exact_polynomial_of : polynomial_of)(passed);
        return polynomial_along(path, polynomial_substitute(polynomial, *factor, value), is_exact);
    }
    return polynomial;
}

Polynomial exactly_along(const OpPath *path, const Value *value) {
    return polynomial_along(path, exact_polynomial_of(value), true);
}
