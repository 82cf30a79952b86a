// division.h: the plan for dividing one loop among threads. An *obstacle* is a reason not to.
#ifndef ADC_SCHEDULE_THREADS_DIVISION_H
#define ADC_SCHEDULE_THREADS_DIVISION_H

#include "analysis/loops/polynomial.h"
#include "analysis/memory/alias.h"
#include "ir/builder.h"
#include "schedule/threads/threads.h"

typedef ARRAY(Polynomial) PolynomialList;

typedef enum { USE_READS = 1, USE_WRITES = 2, USE_SUMS = 4 } AreaUse;

// How the threads get at an area.
typedef enum {
    SHARED_AS_IS,     // They cannot get in each other's way.
    SHARED_IN_ROWS,   // Likewise, if each iteration stays within its stride.
    SHARED_IN_PHASES, // They add to it, and pieces that are neighbours take turns.
    SHARED_BY_COPIES, // Each piece adds to a copy of its own.
    SHARED_ATOMICALLY,
} AreaSharing;

typedef struct {
    Op *op;
    AreaUse use;
    Place place;
    Polynomial start, end; // In bytes from the base, as the loop's counter has them.
} AreaAccess;

// All of the loop's accesses through one base pointer.
typedef struct {
    Value *base;
    ARRAY(AreaAccess) accesses;
    unsigned uses;   // Of AreaUse.
    bool is_bounded; // The extent of each access is known before the loop.
    AreaSharing sharing;
    Value *start, *end; // Over the whole loop; made when first needed.
} Area;

typedef struct {
    Area *first, *second;
} AreaPair;

typedef enum {
    CARRIED_SUM,
    CARRIED_LAST, // Each iteration overwrites it, with a constant or without reading it.
} CarriedKind;

typedef struct {
    Module *module;
    Op *loop;
    LoopFacts facts;
    bool is_asked_for; // By the source's pragma, which lets sums be reordered.
    bool is_vouched_for;
    ARRAY(CarriedKind) carried;
    ARRAY(Area) areas;
    ARRAY(AreaPair) apart;      // To be tested at run time.
    PolynomialList assumptions; // The extents hold if all of these are positive.
    bool calls_on_memory;       // A callee may touch any area.
} Division;

static inline Value *named(Value *value, const char *name) {
    if (!ir_is_constant(value) && !value->name)
        value->name = name;
    return value;
}

// ---- extents.c: it needs numbered values ----

void find_areas(Division *division);
// Whether the accesses with those uses all move by one stride that is not zero.
bool find_stride(const Division *division, const Area *area, unsigned uses, Polynomial *stride);
bool stays_in_stride(const Division *division, const Area *area, unsigned uses); // Provably.
bool leaves_stride(const Division *division, const Area *area);                  // Provably.
bool has_fixed_access(const Division *division, const Area *area); // One that does not move.
void measure_area(const Division *division, Builder *b, Area *area);
// Through how many strides one iteration's accesses reach, rounded up.
Value *measure_reach(const Division *division, Builder *b, const Area *area, unsigned uses);
Value *test_assumptions(const Division *division, Builder *b);
bool is_own_memory(const Place *place,
                   const Op *owner); // It is allocated within; null is anywhere.

// ---- conflicts.c ----

const char *plan_memory(Division *division);
unsigned conflicting_uses(const Division *division); // Those that the plan has to keep apart.

// ---- callees.c ----

const char *callee_obstacle(Division *division);
void make_callees_atomic(const Division *division);
void make_atomic(Module *module, Op *sum);

// ---- count.c: each value is a long ----

Value *count_iterations_of(Builder *b, const Op *loop); // It may be negative.
Value *chunks_worth_making(Builder *b, const Op *loop);
Value *copied_bytes(const Division *division, Builder *b, Area *area);
Value *most_pieces(Division *division, Builder *b, Value *count);
bool is_irregular(const Op *loop); // Its inner loops differ from one iteration to the next.

// ---- chunks.c ----

void cut_into_chunks(Division *division);

#endif
