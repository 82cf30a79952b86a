// modes.h: builds the functions that the derivative commands generate.
//
// Each builder gives functions with signatures and comments, and fails if they would not be right.
// The composite modes build the simpler ones for their own use, with internal linkage.
#ifndef ADC_DRIVER_MODES_MODES_H
#define ADC_DRIVER_MODES_MODES_H

#include "transform/logic.h"

typedef struct {
    const Value *argument; // Of the function.
    const Type *declared;
    Role role;
    const Function *length; // Of a pointer, or null: see ParameterSize.
    bool is_input, is_output;
    int input_rank, output_rank; // Its place in --wrt and in --out.
    bool is_left_out;            // It is no input of a matrix only for lack of a `const`.
    bool is_added;               // It is no parameter of the user's function.
} Parameter;

typedef struct {
    Global *global;
    Global *shadow; // Null until a builder gives it one.
    int rank;
} InputGlobal;

typedef enum {
    RESULT_SEEDED_WITH_ONE,
    RESULT_HAS_SHADOW, // There is a `d_return`.
    RESULT_IGNORED,
} ResultUse;

// The mistakes of a caller that a derivative can test for.
typedef enum {
    SLIP_OWN_SHADOW = 1,  // A pointer is its own shadow.
    SLIP_OVERLAP = 2,     // Memory with derivatives is also passed without them.
    SLIP_TWO_SHADOWS = 4, // It is passed twice, with different shadows. Needs SLIP_OVERLAP.
    SLIP_ANY = SLIP_OWN_SHADOW | SLIP_OVERLAP | SLIP_TWO_SHADOWS,
} Slip;

typedef struct {
    Function *function;
    const char *name;
    Linkage
        linkage; // An internal function takes every shadow by pointer, as for several directions.
    ARRAY(Parameter) parameters;
    ARRAY(InputGlobal) globals;
    ResultUse result;
    Direction direction;
    bool follows_enzyme;
    int width;
    unsigned slips; // Of Slip: those that it tests for.
    bool strong_zero, runtime_activity;
    bool is_differentiated_again;
    bool is_of_gradient; // It is the second stage of a Hessian.
} Derivative;

// grad, vjp or jvp.
Function *build_combined(Logic *logic, const Derivative *derivative);

typedef struct {
    Function *first_pass, *second_pass, *release;
} Split;

// With `keeps_arguments`, nothing that the function reads changes between the passes.
Split build_split(Logic *logic, const Derivative *derivative, bool keeps_arguments);

Function *build_hvp(Logic *logic, const Derivative *derivative);

// The derivative's width is 0 to let adc choose.
typedef struct {
    bool is_direction_given;
    bool is_column_major;
} MatrixOptions;

Function *build_jacobian(Logic *logic, const Derivative *derivative, MatrixOptions options);
Function *build_hessian(Logic *logic, const Derivative *derivative, MatrixOptions options);

#endif
