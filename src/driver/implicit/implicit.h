// implicit.h: implicit rules, by which a solver's derivative comes from its residual.
//
// A call to the solver G, whose result u is a root of H(p, u), is differentiated as this
// *stand-in*:
//
//   G(p, u)                 runs as it is, and u is given no derivative
//   system = linearize(p, u)   holds J, the Jacobian of H by u, as a constant
//   H(p, u, r)              is differentiated like any other code
//   correct(system, r)      gives zeros, whose derivative is J^-1 times that of r
//   u -= r
//
// That is a step of Newton's method, which leaves the value as it is and makes the first derivative
// exact. Each further step with the same J makes one more order exact. So the sweeps see only plain
// code and a linear function, and all that they do for parameters holds for the residual's.
#ifndef ADC_DRIVER_IMPLICIT_IMPLICIT_H
#define ADC_DRIVER_IMPLICIT_IMPLICIT_H

#include "driver/driver.h"

// What the derivatives of one run ask of the rules.
typedef struct {
    int order;
    bool takes_tangents, takes_adjoints;
} ImplicitNeeds;

// ---- rules.c ----

// These two run before any function is prepared, and fail if a function does not suit its part.
void add_implicit_rule(Module *module, const BoundDirective *binding);
void complete_implicit_rules(Module *module, BoundDirectiveList bindings);
bool is_residuals_parameter(const Module *module, const char *name);

ImplicitNeeds requested_needs(const AdcRequest *request);
// Call the first before anything is differentiated, and the second before output is written. That
// one differentiates the residuals, and so may fail.
void add_implicit_stand_ins(Logic *logic, ImplicitNeeds needs);
void define_linearizations(const Compilation *compilation, ImplicitNeeds needs);

// Does all of this for a solver of adc's making, whose last parameter is its root. `length` takes
// the same parameters. If it fails, the solver is left as it was.
void give_implicit_rule(const Compilation *compilation, Function *solver, Function *residual,
                        Function *length, ImplicitNeeds needs);

#endif
