// findings.h: what the check of one function finds.
#ifndef ADC_CHECK_FINDINGS_H
#define ADC_CHECK_FINDINGS_H

#include "calls.h"

#include <stdio.h>

typedef enum {
    COMPARE_PRIMAL,
    COMPARE_MODES,
    COMPARE_FORWARD,
    COMPARE_REVERSE,
    COMPARE_JACOBIAN, // These three are in the order of FormKind.
    COMPARE_HESSIAN,
    COMPARE_HVP,
    COMPARISON_COUNT,
} Comparison;

// The worst that one comparison has met.
typedef struct {
    bool is_made, is_wrong;
    double error; // Relative.
    double value, reference;
    const Element *input, *output; // Either may be null.
    bool is_direction;             // The input stands for all of its root.
} Worst;

typedef enum {
    STATUS_OK,
    STATUS_MISMATCH,
    STATUS_INCONCLUSIVE,
    STATUS_BAD_ARGUMENTS,
    STATUS_CRASH,
    STATUS_HANG,
    STATUS_EXIT,
    STATUS_NAN,
    STATUS_UNREPEATABLE,
    STATUS_COUNT,
} Status;

// How strongly the evidence points at a suspect.
typedef enum { BLAME_NONE, BLAME_POSSIBLE, BLAME_LIKELY } Blame;

// The function's run in one format. Errors are relative to the largest output, unless that is 0.
typedef struct {
    const char *ending; // Null if it returned.
    size_t output;      // The one that is furthest from the original's.
    const Element *place;
    double error, value, reference;
    double *shares; // By line: what it adds to that output. Null if they could not be weighed.
    const int *events;
} Trial;

typedef struct {
    int line;
    double score;
    bool leaves_range; // In a format where that leaves nothing to weigh.
} Rank;

typedef struct {
    Trial *trials; // By format.
    Rank *ranks;   // The lines that matter, the worst first.
    int rank_count;
} Precision;

typedef struct {
    const Problem *problem;
    bool is_own_build; // With the user's own flags, after the plain build has passed.
    Status status;
    const char *message;    // Null if the status is ok.
    const char *faulty;     // "function", a mode or a form; null if none of them failed.
    const char *point;      // The special point at which it failed, as in "'x' is 0"; or null.
    size_t inputs, outputs; // How many there are.
    size_t points, components, directions; // How many were checked.
    size_t confirmed, kinks, unsure;       // Of those components and directions.
    size_t special_points;                 // How many were in the function's domain.
    Worst worst[COMPARISON_COUNT];
    Blame *blames;                             // By suspect.
    double function_seconds, gradient_seconds; // Zero if not known.
    const Precision *precision;                // Of a study.
    const Sketch *sketches;                    // By FormKind.
} Findings;

// ---- points.c ----

Findings adc_check(const Problem *problem, int log, bool is_own_build);

// ---- precision.c ----

// At the caller's point, where the original gave `outputs` in `seconds`.
const Precision *adc_measure_precision(const Caller *caller, const double *outputs, double seconds);

// ---- precision_report.c ----

void adc_write_precision(FILE *out, const Findings *findings);
void adc_write_precision_json(FILE *out, const Findings *findings); // Ends the function's object.

// ---- picture.c ----

void adc_draw_patterns(FILE *out, const Findings *all, int count); // Nothing, if there are none.

// ---- report.c ----

void adc_write_string(FILE *out, const char *key, const char *text); // As a member in JSON.
const char *adc_json_number(double number);
const char *adc_describe_pattern(const Sketch *sketch, FormKind kind);
void adc_write_table(FILE *out, const Findings *findings);
void adc_write_json(FILE *out, const Findings *all, int count, bool have_passed);
// The error and its notes, if the check failed.
void adc_write_diagnostics(FILE *out, const Findings *findings);

#endif
