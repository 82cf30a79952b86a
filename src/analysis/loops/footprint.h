// footprint.h: which bytes a loop touches, and whether its iterations touch the same ones.
//
// Fusion, lanes, threads and kernels all ask here. Offsets are polynomials in the program's
// integers, so `y[i * ld + j]` and `y[i][j]` look alike. Values have to be numbered.
#ifndef ADC_ANALYSIS_LOOPS_FOOTPRINT_H
#define ADC_ANALYSIS_LOOPS_FOOTPRINT_H

#include "analysis/loops/counters.h"
#include "analysis/loops/range.h"
#include "analysis/memory/alias.h"

// ---- footprint.c ----

typedef enum { TOUCH_READS = 1, TOUCH_WRITES = 2, TOUCH_SUMS = 4, TOUCH_ANY = 7 } TouchKind;

// One op's use of the memory behind one of its pointers.
typedef struct {
    Op *op;
    Value *pointer;
    ByteCount bytes;
    TouchKind kind;
    Place place; // Anywhere in the objects that the pointer may lead to.
} Touch;

typedef ARRAY(Touch) TouchList;

// The bytes [start, end) past `base`.
typedef struct {
    const Value *base;
    Polynomial start, end;
} Extent;

// The bytes from the least of `starts` to the greatest of `ends`.
typedef struct {
    PolynomialList starts, ends;
} Hull;

// All of a loop's touches through one base pointer.
typedef struct {
    Value *base;
    TouchList touches;
    unsigned kinds;     // Of TouchKind.
    bool is_bounded;    // Its hull can be worked out before the loop.
    Value *start, *end; // Of that hull, once `measure_area` has built them.
} Area;

typedef ARRAY(Area) AreaList;

typedef struct {
    Context *context;
    const Op *loop;
    AreaList areas;
    PolynomialList strides; // The hulls hold if all of these are positive. Most are strides.
} Footprint;

void add_touches(Context *context, TouchList *touches, Op *op); // Its own; a call has none.
TouchList touches_within(Context *context, const Op *loop);
// Whether what the first writes or adds to may be in the same object as what the other touches.
bool may_share_object(Aliases *aliases, const Touch *write, const Touch *other);
// Whether `write` may change what `other` touches, in a way that depends on their order.
bool may_conflict(Aliases *aliases, const Touch *write, const Touch *other);
// The part of the offset that tells one row or slice from another while the loop runs.
Polynomial slice_offset(const Touch *touch, const Op *loop);

Extent extent_of(const Touch *touch);    // Each time that its op runs.
Range bytes_within_reach(Extent extent); // The first and the last that it may ever hold.
// Widens an extent over a FOR's iterations. Fails unless each one's starts where the last one's
// ends, or ends where that starts, so that they leave no gap.
bool sweep_exactly(Extent *extent, const Op *loop);

// Keeps only the bounds that may be the greatest, or else the least.
void add_extreme(Context *context, PolynomialList *bounds, Polynomial bound, bool is_greatest);

AreaList areas_of(Context *context, TouchList touches); // None is bounded.
Footprint footprint_of(Context *context, const Op *loop, TouchList touches);
// What a touch reaches in one iteration, in terms of the counter. Fails if that has no bound.
bool find_iteration_extent(Footprint *footprint, const Touch *touch, Extent *extent);
// What one iteration touches of a bounded area in those ways, in terms of the loop's counter.
Hull iteration_hull(Footprint *footprint, const Area *area, unsigned kinds);
Hull loop_hull(Footprint *footprint, const Area *area); // What all iterations touch of it.
// How far the hull moves in an iteration, without its sign. Fails unless it all moves together.
bool find_stride(const Footprint *footprint, Hull hull, Polynomial *stride);
// Polynomials that are at least zero if each iteration's hull lies clear of the next one's.
PolynomialList gaps_between_rows(const Footprint *footprint, Hull hull);
// Whether none of those is plainly negative, so that a test at run time is worth making.
bool may_have_own_rows(Footprint *footprint, const Area *area);

// ---- distance.c ----

// Two runs of the same code: two iterations of a loop, or two threads of a kernel.
typedef struct Runs {
    Context *context;
    const void *owner;
    bool (*agree_on)(const struct Runs *runs, const Value *value);
    const Value *position;  // What tells them apart, such as the loop's counter; or null.
    const Op *stepped;      // A FOR in which the second run comes later than the first; or null.
    PolynomialList assumed; // These are taken to be at least zero.
    bool stay_in_rows;      // In `tile[y][x]`, x is taken to be within its row.
    bool sums_commute;      // Two sums into one cell are no dependence.
} Runs;

Runs iterations_of(Context *context, const Op *loop);

// A *dependence distance* is how far apart two runs are that touch one byte, if one of them changes
// it. The range is empty if there are no such runs, and unbounded if nothing is known.
Range distance_between(const Runs *runs, const Touch *first, const Touch *second);
Range distance_within(const Runs *runs, const Area *area, unsigned kinds);
// Whether only a run and itself can be that far apart.
static inline bool is_independent(Range distance) {
    return distance.low >= 0 && distance.high <= 0;
}

// Whether the two may touch one byte in one run of the loop, which holds both.
bool may_meet_in(Context *context, const Op *loop, const Touch *first, const Touch *second);
// Whether the second may touch a byte after the first has, in one run of a region that holds both.
bool may_meet_later(Context *context, const Region *scope, const Touch *first, const Touch *second);
// Whether it may do so in a later iteration of one FOR, but an earlier one of another within that.
bool may_meet_across(Context *context, const Op *outer, const Op *inner, const Touch *first,
                     const Touch *second);

// Whether `lesser <= greater` whenever the op runs.
bool is_at_most_in(Context *context, const Op *op, Polynomial lesser, Polynomial greater);

#endif
