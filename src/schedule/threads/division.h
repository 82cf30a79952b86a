// division.h: the plan for dividing one loop among threads. An *obstacle* is a reason not to.
#ifndef ADC_SCHEDULE_THREADS_DIVISION_H
#define ADC_SCHEDULE_THREADS_DIVISION_H

#include "analysis/loops/footprint.h"
#include "ir/builder.h"
#include "schedule/schedule.h"

// How the threads get at an area.
typedef enum {
    SHARED_AS_IS,     // They cannot get in each other's way.
    SHARED_IN_ROWS,   // Likewise, if each iteration stays within its stride.
    SHARED_IN_PHASES, // They add to it, and pieces that are neighbours take turns.
    SHARED_BY_COPIES, // Each piece adds to a copy of its own.
    SHARED_ATOMICALLY,
} AreaSharing;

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
    Footprint footprint;   // Of the memory that the threads share.
    AreaSharing *sharing;  // For each of its areas.
    ARRAY(AreaPair) apart; // To be tested at run time.
    bool calls_on_memory;  // A callee may touch any area.
} Division;

static inline AreaSharing *sharing_of(const Division *division, const Area *area) {
    return &division->sharing[area - division->footprint.areas.items];
}

// ---- conflicts.c ----

const char *plan_memory(Division *division); // Needs numbered values.
// The kinds of touch that the plan has to keep apart.
unsigned conflicting_kinds(const Division *division);

// ---- callees.c ----

const char *callee_obstacle(Division *division);
void make_callees_atomic(const Division *division);
void make_atomic(Module *module, Op *sum);

// ---- count.c: each value is a long ----

Value *count_iterations_of(Builder *b, const Op *loop); // It may be negative.
Value *chunks_worth_making(Builder *b, const Op *loop);
Value *copied_bytes(Division *division, Builder *b, Area *area);
Value *most_pieces(Division *division, Builder *b, Value *count);
bool is_irregular(const Op *loop); // Its inner loops differ from one iteration to the next.

// ---- chunks.c ----

void cut_into_chunks(Division *division);

#endif
