// signature.h: the parameters of a generated derivative, and what each is for.
//
// A Derivative says what is asked of a function. Its Signature is the one statement of how the
// answer is called: wrappers, their comments, the prototypes that users' rules must have, and the
// calls that `check` and `expand` make are all built by reading it.
//
//   double f(int n, const double *x)         n         primal 1
//   adc vjp                            =>    x         primal 2
//                                            d_x       shadow of primal 2, to be zeroed
//                                            d_return  shadow of primal 0, a seed
#ifndef ADC_TRANSFORM_DERIVE_SIGNATURE_H
#define ADC_TRANSFORM_DERIVE_SIGNATURE_H

#include "analysis/activity/members.h"
#include "ir/builder.h"

// ---- What is asked ----

typedef struct Primal Primal;
typedef ARRAY(Primal) PrimalList;

// A variable that may have derivatives: the function's result, a parameter, an input global, or a
// member that a path of --wrt or --out names. A member is declared as a parameter for it would be.
struct Primal {
    int number;       // The result is 0. The parameters follow, then the globals and the members.
    const char *name; // Null if a parameter has none. A member's is for its shadows alone.
    const Type *declared;
    Role role;
    Function *length; // Of a pointer, or null: see ParameterSize.
    Global *global;   // Null unless it is one.
    Global *shadow;   // Of a global. Null until a builder gives it one.
    bool is_input, is_output;
    int input_rank, output_rank; // Its place in --wrt and in --out.
    bool is_left_out;            // It is no input of a matrix only for lack of a `const`.
    bool is_added;               // It is no parameter of the user's function.
    bool is_one_struct;          // A matrix takes it for that, for lack of a size.
    const Member *member;        // Of a member, and of a parameter that may lead to some.
    PrimalList members;          // Of a parameter.
    int owner;                   // The number of a member's parameter; otherwise 0.
};

typedef struct ShadowPlan ShadowPlan;

enum { RESULT_NUMBER = 0 };

typedef enum {
    FORM_COMBINED, // grad, vjp and jvp.
    FORM_SPLIT,    // The same in two passes.
    FORM_HVP,
    FORM_JACOBIAN,
    FORM_HESSIAN,
} DerivativeForm;

typedef enum {
    RESULT_SEEDED_WITH_ONE,
    RESULT_HAS_SHADOW, // There is a `d_return`.
    RESULT_IGNORED,
} ResultUse;

typedef enum { LAYOUT_DENSE, LAYOUT_CSR, LAYOUT_CSC } MatrixLayout;

typedef struct {
    Function *function;
    const char *name;
    Linkage linkage; // An internal derivative takes every shadow by pointer.
    DerivativeForm form;
    PrimalList parameters, globals;
    ResultUse result;
    Direction direction;
    int width;        // For a matrix, 0 lets adc choose.
    const Type *tape; // The handle between the passes of a split derivative; null for a void *.
    unsigned slips;   // The caller's mistakes that it tests for: see Slip.
    // Where members get their shadows, or null. The first stage of a second derivative fills in one
    // that it is given, and the second stage follows it.
    ShadowPlan *shadow_plan;
    const Separation *separation; // These three are as in Question.
    bool is_fallback, has_no_views;
    bool strong_zero, runtime_activity;
    bool keeps_arguments; // Nothing that the function reads changes between the passes.
    bool is_direction_given, is_column_major; // These are for matrices.
    MatrixLayout layout;
    const Type *index_type; // Of a sparse matrix.
    const Type *pattern;    // The pointer to its pattern; null for a void *.
    bool has_weights;       // A Hessian is that of the weighted sum of the outputs.
    bool follows_enzyme;
    bool is_differentiated_again;
    bool is_of_gradient;   // It is the second stage of a Hessian.
    bool spares_tape;      // See DerivativeKey.
    bool is_within_matrix; // It gives some of the rows or columns of one.
} Derivative;

// The IR argument for a parameter, from 0, of a function that has a body.
Value *parameter_argument(const Function *function, int position);
// Appends the next parameter of the derivative's function, in the role of `model`.
void add_parameter_like(Context *context, Derivative *derivative, Primal model);
Primal input_global(Global *global, Global *shadow);
// A tangent of `function` with the options of `derivative`, and with no parameters yet.
Derivative derivative_of(const Derivative *derivative, Function *function, const char *name);

const char *spelling_of(const Primal *primal); // Its name, or a member's path.

bool fills_matrix(const Derivative *derivative);
bool is_sparse(const Derivative *derivative);
bool takes_shadow(const Primal *primal);          // From the derivative's caller.
const Type *primal_element(const Primal *primal); // For a pointer parameter, what it points to.
// Whether derivatives pass through a result of this type, unless it is ignored.
bool result_carries_derivative(Context *context, const Derivative *derivative, const Type *type);
PrimalList list_primals(Context *context, const Derivative *derivative); // By number.
// The inputs in the order of a matrix's columns, or else the outputs in that of its rows.
PrimalList in_matrix_order(Context *context, PrimalList primals, bool are_inputs);

// ---- How it is called ----

typedef enum {
    PARAMETER_PRIMAL,
    PARAMETER_SHADOW,    // d_x
    PARAMETER_DIRECTION, // v_x, of hvp
    PARAMETER_PRODUCT,   // hv_x, of hvp
    PARAMETER_WEIGHT,    // d_g, of a Hessian
    // The rest are about the whole call. They are filed under the result.
    PARAMETER_TAPE,
    PARAMETER_GRADIENT,
    PARAMETER_PATTERN,
    PARAMETER_MATRIX, // The values, if it is sparse.
    PARAMETER_LEADING_DIMENSION,
    PARAMETER_KIND_COUNT,
} ParameterKind;

// What the caller puts in a parameter that holds derivatives.
typedef enum {
    PRESET_NONE, // It is overwritten, or holds no derivatives.
    PRESET_ZERO,
    PRESET_SEED,
    PRESET_SEED_WHERE_WRITTEN, // And zero elsewhere.
} Preset;

typedef struct {
    ParameterKind kind;
    const Primal *primal; // Its length is that of the parameter too, for each direction.
    const char *name;     // Null if the primal has none.
    const Type *type;
    int width; // How many directions a shadow holds.
    Preset preset;
    bool is_by_address; // It points to derivatives of the primal's own type.
} Parameter;

typedef ARRAY(Parameter) ParameterList;

typedef struct {
    const Type *result;
    PrimalList primals; // By number.
    ParameterList parameters;
    ParameterList globals; // The shadows that the caller reaches as globals.
} Signature;

// The functions of a split derivative. PASS_WHOLE is the one function of any other form; for a
// split derivative, it lists the shadows of both passes. For a sparse matrix, PASS_FIRST makes the
// pattern, PASS_WHOLE computes the values, and PASS_RELEASE frees the pattern.
typedef enum { PASS_WHOLE, PASS_FIRST, PASS_SECOND, PASS_RELEASE } SplitPass;

Signature signature_of(Module *module, const Derivative *derivative, SplitPass pass);
// What a rule for the function must have: every floating parameter has a shadow. Its types are
// plain, and only `d_return` and `tape` have names. `tape` is as in Derivative.
Signature rule_signature(Module *module, Function *function, Direction direction, SplitPass pass,
                         const Type *tape);
const Type *matrix_element(Module *module, const Derivative *derivative);
const Type *signature_type(Module *module, const Signature *signature);

// ---- draft.c: defining and calling such functions ----

// The values that are passed for one primal, each null if there is no such parameter. An array of
// these goes by number. The result's own value is the buffer for an aggregate.
typedef struct {
    Value *as[PARAMETER_KIND_COUNT];
} Passed;

// A function that is being built, whose parameters are added one by one.
typedef struct {
    Builder b;
    const Type *result;
    Value *result_buffer; // Of an aggregate result.
    TypeList parameters;
    Passed *passed;    // These two are set if it is drafted from a Signature.
    ValueList primals; // Its parameters of the kind PARAMETER_PRIMAL.
} Draft;

Draft draft_new(Module *module, const Type *result, Location location);
Draft draft_from(Module *module, const Signature *signature, Location location);
Value *draft_parameter(Draft *draft, const Type *declared, const char *name);
// Ends the body, which gives `result` unless that is null.
Function *draft_finish(Draft *draft, const char *name, Linkage linkage, Value *result);
// Ends an internal function that only passes its arguments on to the user's code.
Function *finish_glue(Draft *draft, const char *name, Value *result);

ValueList passed_arguments(Context *context, const Signature *signature, const Passed *passed);
Op *call_with_passed(Builder *b, Function *callee, const Signature *signature,
                     const Passed *passed);
Value *call_result(const Op *call); // Null if it has none.

#endif
