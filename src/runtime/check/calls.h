// calls.h: calls the user's code, each time in a process of its own.
//
// So every call starts from the same state, whatever the last did to static data or to the heap,
// and one that crashes or hangs does not end the check.
#ifndef ADC_CHECK_CALLS_H
#define ADC_CHECK_CALLS_H

#include "arguments.h"

// A move of the inputs from `first` up to `end`, at a rate for each.
typedef struct {
    size_t first, end;
    const double *rates; // By input.
} Direction;

typedef struct {
    Call *function;
    const Direction *direction; // May be null.
    double step;                // How far the inputs move along it.
    bool seeds_inputs;          // Their shadows get its rates.
    const double *weights;      // For the shadows of the outputs; may be null.
    bool is_timed;              // It is repeated, and only `seconds` is of use.
    double timeout;
    const Form *form; // If it is set, the derivatives are its product with the direction.
} Job;

typedef enum { END_RETURNED, END_CRASH, END_HANG, END_EXIT } Ending;

typedef struct {
    unsigned long hits;
    bool has_stepped; // Of a solver: since it last stopped.
} Reach;

enum { SKETCH_CELLS = 512 };

// A sparse matrix's pattern. Each cell says whether a square of it has an entry.
typedef struct {
    size_t rows, columns, nonzeros;
    size_t grain; // The side of such a square; 0 if no pattern was made.
    bool cells[SKETCH_CELLS][SKETCH_CELLS];
} Sketch;

// What the last call left.
typedef struct {
    Ending ending;
    int code; // The signal, or the exit status.
    const char *fault_address;
    double seconds;
    double *outputs, *observed;
    double *derivatives; // Of the outputs if the inputs were seeded, and else of the inputs.
    Reach *reaches;      // By suspect.
    double *shares;      // These two are copies of the study's.
    int *events;
    Sketch sketches[MATRIX_KINDS]; // These stay from the last call that made each.
} Outcome;

typedef struct {
    Arguments arguments;
    Outcome *outcome;
    int log; // A file that takes what the last call wrote to standard error.
} Caller;

Caller adc_make_caller(const Problem *problem, int log);
bool adc_call(const Caller *caller, Job job); // Whether it returned.
// What became of a call that did not, as the predicate of a sentence.
const char *adc_describe_ending(const Caller *caller, double timeout);

void adc_reach(int suspect, int is_hit);

// ---- matrices.c ----

void adc_multiply_by_matrix(const Caller *caller, const Job *job); // Sets the derivatives.

#endif
