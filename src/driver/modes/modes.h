// modes.h: builds the functions that the derivative commands generate.
//
// Each builder gives functions with signatures and comments, and fails if they would not be right.
// The composite modes build the simpler ones for their own use, with internal linkage.
#ifndef ADC_DRIVER_MODES_MODES_H
#define ADC_DRIVER_MODES_MODES_H

#include "transform/derive/signature.h"
#include "transform/derive/sweeps/variants.h"

// The mistakes of a caller that a derivative can test for.
typedef enum {
    SLIP_OWN_SHADOW = 1,  // A pointer is its own shadow.
    SLIP_OVERLAP = 2,     // Memory with derivatives is also passed without them.
    SLIP_TWO_SHADOWS = 4, // It is passed twice, with different shadows. Needs SLIP_OVERLAP.
    SLIP_ANY = SLIP_OWN_SHADOW | SLIP_OVERLAP | SLIP_TWO_SHADOWS,
} Slip;

typedef struct {
    Function *first_pass, *second_pass, *release;
} Split;

// Each takes a derivative of its own form.
Function *build_combined(Logic *logic, const Derivative *derivative);
Split build_split(Logic *logic, const Derivative *derivative);
// The same two, but where it gains they test whether their arrays are apart: see driver/apart/.
Function *build_tested(Logic *logic, const Derivative *derivative);
Split build_tested_split(Logic *logic, const Derivative *derivative);
Function *build_hvp(Logic *logic, const Derivative *derivative);
Function *build_jacobian(Logic *logic, const Derivative *derivative);
Function *build_hessian(Logic *logic, const Derivative *derivative);

// ---- forward_gradient.c ----

// Whether its inputs are a few scalars of the result's type, and it has no other output.
bool may_take_forward_gradient(Module *module, const Derivative *gradient);
Function *build_forward_gradient(Logic *logic, const Derivative *gradient);

// ---- comments.c: what the comment above a generated function tells its caller ----

const char *derivative_comment(Module *module, const Derivative *derivative);
const char *shadow_comment(Module *module, const Derivative *derivative); // Its lines on shadows.
const char *sparse_comment(Module *module, const Derivative *derivative, SplitPass pass);
void comment_split(Module *module, const Derivative *derivative, const Split *split);

// ---- global_shadows.c: exported for an input, and otherwise hidden ----

// The global `prefix_g`, which output defines once. Fails if the program defines it.
Global *export_shadow(Module *module, const Global *global, const char *prefix, int width);
// A copy in which each input global has a shadow, of the derivative's own linkage.
Derivative *with_global_shadows(Module *module, const Derivative *derivative);
// Builds what starts each hidden shadow afresh: no derivatives, and pointers that follow the
// global's. The second keeps the pointers.
void reset_global_shadows(Logic *logic, Builder *b, DerivativeKey key);
void clear_global_derivatives(Logic *logic, Builder *b, DerivativeKey key);

#endif
