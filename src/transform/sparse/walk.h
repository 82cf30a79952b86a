// walk.h: the state that the parts of the pattern's transform share while they build one function.
#ifndef ADC_TRANSFORM_SPARSE_WALK_H
#define ADC_TRANSFORM_SPARSE_WALK_H

#include "ir/helper.h"
#include "transform/derive/sweeps/sweep.h"
#include "transform/sparse/pattern.h"
#include "transform/sparse/structure.h"

// Covered control is walked twice: along every possible way for the sets, and then, if the needed
// slice has work there, along the program's own way for that.
typedef enum {
    COURSE_TAKEN,    // Outside covered control: both slices, and sets.
    COURSE_POSSIBLE, // The decisive slice, and sets. The program itself may never get here.
    COURSE_VALUES,   // The needed slice alone.
} WalkCourse;

// The *outlook* of an integer is an int with these bits.
enum { MAY_BE_ZERO = 1, MAY_BE_NONZERO = 2, MAY_BE_EITHER = MAY_BE_ZERO | MAY_BE_NONZERO };

typedef struct {
    Sweep *sweep; // It has the copies, shadows and handles of the source's values.
    const Structure *structure;
    PatternGoal goal;
    WalkCourse course;
    PatternRun run;
    ValueMap *outlooks;
    PointerSet *chosen; // The values that are at hand for one alternative, though not decisive.
    ValueList
        exits; // Of the innermost covered loop: a variable for each result with a set, or null.
} PatternWalk;

// ---- pattern.c ----

void walk_call(const PatternWalk *walk, Builder *b, const Op *call);

// ---- control.c ----

// Starts logging the sets that the op stores. Gives the mark, or null if there is nothing to log.
Value *open_log(const PatternWalk *walk, Builder *b, const Op *op);
// Takes those stores back, but keeps them in their cells' history.
void close_log_aside(const PatternWalk *walk, Builder *b, Value *mark);
// Gives each cell all that it has held since the mark.
void close_log_joined(const PatternWalk *walk, Builder *b, Value *mark);

// Two arms that run one after the other, where the outlook allows, and whose stores are merged.
typedef struct {
    Value *outlook, *takes_both;
    Value *mark, *middle; // Where each arm starts in the graph's log. Null if nothing is logged.
} Fork;

Fork open_fork(const PatternWalk *walk, Builder *b, const Op *op, Value *outlook);
Builder fork_arm(const PatternWalk *walk, Builder *b, Fork *fork, int arm);
void close_fork(const PatternWalk *walk, Builder *b, const Fork *fork);
// Joins the source's set to that in the variable, unless that is null.
void add_to_variable(const PatternWalk *walk, Builder *b, Value *variable, Value *source);
void walk_region(const PatternWalk *walk, Builder *b, const Region *source);

// ---- alternatives.c ----

void walk_alternatives(const PatternWalk *walk, Builder *b, const Op *op, Choices choices);

// ---- values.c ----

bool has_sets(const PatternWalk *walk);

bool is_computed(const PatternWalk *walk, const Value *source);
Value *value_or_zero(const PatternWalk *walk, Value *source);
Value *shadow_or_zero(const PatternWalk *walk, Value *source);
void add_to_hash(const PatternWalk *walk, Builder *b, Value *value);
Value *outlook_of(const PatternWalk *walk, Builder *b, Value *source);
Value *outlook_allows(Builder *b, Value *outlook, int bit);
void run_op(const PatternWalk *walk, Builder *b, const Op *op);
void walk_simple(const PatternWalk *walk, Builder *b, const Op *op);

// ---- allocations.c ----

void walk_allocation(const PatternWalk *walk, Builder *b, const Op *op);

// ---- sets.c ----

Value *join_sets(const PatternWalk *walk, Builder *b, Value *first,
                 Value *second); // Null is empty.
// Has the graph log the cells that the op is about to change, where that may have to be undone.
void save_sets(const PatternWalk *walk, Builder *b, const Op *op);
void move_sets(const PatternWalk *walk, Builder *b, const Op *op);

// ---- rule_sets.c ----

void walk_rule_call(const PatternWalk *walk, Builder *b, const Op *call);

#endif
