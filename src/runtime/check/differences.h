// differences.h: judges claimed derivatives by finite differences of the original function.
#ifndef ADC_CHECK_DIFFERENCES_H
#define ADC_CHECK_DIFFERENCES_H

#include "calls.h"

// From best to worst.
typedef enum {
    VERDICT_ZERO,      // The claim is zero, and nothing moves.
    VERDICT_CONFIRMED, // It is as the differences say.
    VERDICT_KINK,      // It lies between the slopes on the two sides.
    VERDICT_UNSURE,    // The differences are too rough to tell.
    VERDICT_WRONG,
} Verdict;

typedef struct {
    Verdict verdict;
    double slope, uncertainty;
    double error; // The claim's, relative to the slopes nearby.
    double noise; // How much of a slope rounding can account for.
} Judgement;

enum { WEIGHTING_COUNT = 2 };

// A channel is an output or, after those, the sum of the outputs under one of the weightings.
typedef struct {
    const Caller *caller;
    const double *seeds;   // If set, the gradient under these weights stands for the outputs.
    const double *outputs; // At the point itself.
    const double *weights[WEIGHTING_COUNT];
    double epsilon;
    double timeout;
    bool meets_flat; // Code runs there that is flat over short steps, where a slope is meant.
} Point;

// The relative error that a derivative may have.
double adc_tolerance(double epsilon);

// Gives a judgement for each channel. A claim that is NaN is not judged. If the steps along the
// direction turn out too short, it tries ones that are `stretch` times as long.
void adc_judge(const Point *point, const Direction *direction, double stretch, const double *claims,
               Judgement *judgements);

// Whether the function is continuous along the direction, and has a finite slope on each side.
bool adc_has_slopes(const Point *point, const Direction *direction);

#endif
