// problem.h: what adc tells the check's program about each function.
//
// The files of this folder are not part of the library. adc carries their text, and the user's
// compiler builds them beside the derivatives. Their external names start with `adc_`, as they are
// linked with the user's.
#ifndef ADC_CHECK_PROBLEM_H
#define ADC_CHECK_PROBLEM_H

#include "suspects.h"
#include "tables.h"

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    SHAPE_FLOAT,
    SHAPE_INTEGER,
    SHAPE_POINTER,
    SHAPE_FUNCTION,
    SHAPE_ARRAY,
    SHAPE_RECORD
} ShapeKind;

// What a number is to the check.
enum {
    IS_INPUT = 1,
    IS_OUTPUT = 2,
    IS_OBSERVED = 4, // The function may write it, and its derivatives must write the same.
    IS_DRAWN = 8,
};

// The values that --set gives to all the numbers on one route.
typedef struct {
    const char *route;
    const long double *values;
    size_t count;
    size_t used;
} Setting;

// Each array has an address for every root. The second goes on as tables.h says.
typedef void Call(void **primals, void **shadows);
typedef size_t Length(void **primals, void **shadows);

// One part of an argument. What has no shape is left as it is, which in new memory is zero.
typedef struct Shape {
    ShapeKind kind;
    const char *name; // Of a root or a member that has one.
    size_t offset, size;
    unsigned uses;
    Setting *setting;
    int primal;     // Of a number: the variable that it is part of, as a Signature counts them.
    size_t count;   // Of an array, or of a pointer without a `length`.
    Length *length; // Of a pointer.
    Call *bind;     // Sets a pointer to a function, which it is given as its only root.
    bool is_quad;   // A __float128, which has the size of a long double.
    bool is_single; // A pointer that is taken to lead to one record.
    const struct Shape *part; // The element, or the first member.
    const struct Shape *next; // The next member.
} Shape;

// Code that may be why a derivative differs from finite differences.
typedef struct {
    SuspectKind kind;
    const char *file;
    int line;
    const char *cause;
    const char *notes; // In Clang's form.
} Suspect;

// The function in one narrow format.
typedef struct {
    const char *name;
    Call *function;
    Call *weighing; // A vjp that fills the study's shares and events. Null if it was refused.
} Narrowed;

typedef struct {
    const char *file;
    int line;
    const char *text;
} Line;

// What a precision report is made from.
typedef struct {
    const double *shares; // By line: the sum of adjoint times rounding error.
    const int *events;    // By line; see events.h.
    const Narrowed *formats;
    int format_count;
    const Line *lines; // Those that round something.
    int line_count;
} Study;

typedef enum { FORM_JACOBIAN, FORM_HESSIAN, FORM_HVP } FormKind;

enum { MATRIX_KINDS = FORM_HVP };

// A further derivative to check.
typedef struct {
    FormKind kind;
    Call *call;
    Call *make_pattern;        // Null unless it is a sparse matrix.
    Shape element;             // Of a matrix.
    const int *rows, *columns; // The primals that they belong to, in order, and then -1.
} Form;

typedef struct {
    const char *name;
    const Shape *const *roots; // The result, the parameters, then globals.
    int root_count;
    int precision; // The size of the narrowest floating type that derivatives pass through.
    Call *bind;    // Gives the addresses of the globals.
    Call *original, *grad, *vjp;
    Call *jvp;   // Null if forward mode was refused.
    Call *trace; // The function, calling `adc_reach` at each suspect. Null if there are none.
    const Suspect *suspects;
    int suspect_count;
    const Study *study; // If it is set, there are no derivatives to compare.
    const Form *forms;
    int form_count;
} Problem;

typedef struct {
    const Problem *const *problems;
    int problem_count;
    unsigned long long seed;
    double timeout; // In seconds.
    bool wants_json;
} Plan;

extern const Plan adc_plan;

#endif
