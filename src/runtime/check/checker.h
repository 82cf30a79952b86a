// checker.h: the state of one function's check, and the steps that it is made of.
#ifndef ADC_CHECK_CHECKER_H
#define ADC_CHECK_CHECKER_H

#include "differences.h"
#include "findings.h"

// A random point that has passed.
typedef struct {
    const double *values; // Of the numbers that are drawn.
    double largest_output, steepest;
} Ordinary;

typedef struct {
    Findings findings;
    Caller caller;
    Point point;
    uint64_t random;
    double *outputs, *observed; // The original's.
    double *weights[WEIGHTING_COUNT], *gradients[WEIGHTING_COUNT];
    double *scales, *rates; // By input.
    double steepest;        // The largest derivative, times its input's scale.
    double *claims;         // By channel, as are the judgements.
    Judgement *judgements;
    double seconds;     // Of one call to the original.
    Direction mismatch; // The last that was wrong; empty if none was.
    Ordinary usual;     // Set at special points, where all may cancel, to measure rounding against.
} Check;

// ---- compare.c ----

// Those that give a truth value give false once the check has failed.
bool adc_set_status(Check *check, Status status, const char *faulty, const char *message);
bool adc_call_original(Check *check, double timeout);
double adc_largest_output(const Check *check);
void adc_enter_point(Check *check); // Chooses scales and weights. The original has been called.
bool adc_take_gradients(Check *check);
void adc_check_component(Check *check, size_t input);
void adc_check_inputs(Check *check);
// An input for which forward mode is not finite or differs from reverse mode; or else their count.
size_t adc_find_forward_fault(Check *check);
bool adc_has_passed(Check *check); // Turns a comparison that is wrong into the status.

// `places` are those of the derivatives that it gives, whose names follow `relation`.
bool adc_call_derivative(Check *check, Job job, const char *mode, Elements places,
                         const char *relation);
double adc_stretch(const Check *check, Direction direction); // For `adc_judge`.
Worst adc_judged(const Check *check, Direction direction, double claim, Judgement judgement);
void adc_record(Worst *worst, Worst found);
// Halves a direction that is wrong until one component is left. Fails if neither half is wrong.
bool adc_narrow(Direction *direction, bool (*is_wrong_along)(void *state, Direction part),
                void *state);

// ---- forms.c ----

void adc_check_forms(Check *check); // Once the first derivatives have been, at this point.

// ---- blame.c ----

bool adc_meets_flat(const Check *check);
// Fills in the blames for a fault along the direction, and gives a bit for each kind that has one.
unsigned adc_blame(Check *check, Direction direction);

// ---- special_points.c ----

void adc_check_special_points(Check *check, Ordinary usual);

// ---- surroundings.c ----

// The gradient under the last weighting, at some points around the one in hand.
typedef struct {
    bool is_defined;    // The function and the gradient are finite at all of them.
    double *low, *high; // By input, and times its scale.
    double steepest;
    size_t widest;                // The input for which those two are furthest apart,
    double spread, second_spread; // how far that is, and the same among the other inputs.
} Surroundings;

typedef enum { SURVEY_QUICK = 2, SURVEY_THOROUGH = 32 } Survey; // How many points.

Surroundings adc_survey(Check *check, Survey survey);
void adc_free_surroundings(Surroundings around);
// By how much the input's derivative at the point is beyond all that a kink would explain.
double adc_excess(const Check *check, const Surroundings *around, size_t input);
bool adc_is_smooth(Check *check); // The gradients around the point tend to one limit.

#endif
