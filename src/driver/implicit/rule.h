// rule.h: what the files of this folder share.
#ifndef ADC_DRIVER_IMPLICIT_RULE_H
#define ADC_DRIVER_IMPLICIT_RULE_H

#include "driver/implicit/implicit.h"

typedef struct {
    Function *setup, *solve, *release;
} LinearSolver;

typedef struct {
    Directive directive;
    Function *solver, *residual;
    const Type *real; // Of the root, or of its elements.

    // These are null if the root is the solver's result.
    const Member *root;  // In the residual's names.
    Function *length;    // Takes the solver's parameters, and maybe then the residuals.
    int root_position;   // Of the parameter that is the root, or leads to it.
    LinearSolver linear; // The user's; or nulls.

    // It takes the solver's parameters, and then the root, with its length if it is an array. It
    // gives the handle of a system, or the residual's slope by a scalar.
    Function *linearize;
} ImplicitRule;

static inline const char *part_name(const Module *module, const ImplicitRule *rule,
                                    const char *part) {
    return format(module->context, "%s_%s", rule->solver->name, part);
}

// ---- calls.c: functions that take a solver's parameters ----

// Sets the draft's primals to those parameters.
Draft draft_like_solver(Module *module, const ImplicitRule *rule, const Type *result);
// The draft's primals, with a copy of each struct that a callee may change; then `last`, unless
// that is null.
ValueList solver_arguments(Draft *draft, Value *last);
// Adds the parameters that `linearize` takes after the solver's.
void add_root_parameters(Draft *draft, const ImplicitRule *rule);
Value *root_pointer(Draft *draft, const ImplicitRule *rule);
Value *root_length(Draft *draft, const ImplicitRule *rule);

// ---- stand_ins.c ----

// Also declares `rule->linearize`.
Function *build_stand_in(Logic *logic, ImplicitRule *rule, int order);

// ---- counters.c ----

typedef struct {
    Value *cell, *count;
} SavedCounter;

typedef ARRAY(SavedCounter) SavedCounterList;

// Loads the integers that the prepared residual updates, as far as the draft can reach them.
SavedCounterList save_counters(Draft *draft, Function *residual);
void restore_counters(Builder *b, SavedCounterList saved);

// ---- corrections.c ----

// (residual, slope, root) -> 0, with the derivative of residual / slope.
Function *build_scalar_correction(Module *module, const ImplicitRule *rule);
// (system, 0, n, residuals). It zeroes the residuals, with the derivative of a Newton step.
Function *array_correction(Module *module, const Type *real);
void close_system(Builder *b, Value *handle);
// Takes an outcome of the run-time library, and goes to ADC_FAIL unless that is a success.
Function *build_failure(Module *module, const ImplicitRule *rule);

// ---- probe.c ----

// Has the system fail if the residual strays from its root. `residuals` is room for the probe's.
void probe_residual(Draft *draft, const ImplicitRule *rule, Value *system, Value *residuals);

// ---- linearize.c ----

void define_linearization(const Compilation *compilation, const ImplicitRule *rule,
                          ImplicitNeeds needs);
// For a solver that no entry is seen to reach. Its residual need not have a derivative.
void define_unreached(Module *module, const ImplicitRule *rule);

#endif
