// openmp.h: what the files that lower OpenMP's constructs share.
#ifndef ADC_FRONTEND_OPENMP_H
#define ADC_FRONTEND_OPENMP_H

#include "frontend/lowering.h"
#include "frontend/mentions.h"

// How code, with all that it calls, behaves as part of a team.
typedef struct {
    bool shares_work, shares_loop;
    bool asks_thread, asks_team_size, asks_most_threads;
    bool has_slots;   // It finds memory by its thread's number, as in `parts[thread]`.
    bool takes_turns; // It may use locks or data of its own thread, or its callees have pragmas.
    // Where callees with no region of their own ask for the thread's number, or the team's size.
    Symbol *thread_query, *size_query;
} Teamwork;

struct Team {
    CXCursor region;
    ClauseList clauses;
    Teamwork work;
    MentionList mentions;
};

// A loop whose iterations a team shares.
struct Sharing {
    CXCursor loop;
    ClauseList clauses;
    unsigned flags;   // For its op.
    CursorList fresh; // The variables of which each iteration gets its own.
    CursorMap summed; // Those through which the loop only adds.

    Block *head;
    Sharing *outer;
    ValueList variables; // All that an iteration declares.
    ValueList workspaces;
    ARRAY(Reduction) reductions; // Those of which each iteration has a part.
    HiddenVariableList hidden;
};

// ---- teamwork.c ----

// Its descendants of that kind, and itself if it is one: a construct may be a single expression.
CursorList find_parts(Context *context, CXCursor code, enum CXCursorKind kind);
Teamwork find_teamwork(Lowering *lowering, CXCursor code, ClauseList clauses);

// ---- independence.c ----

// Whether the iterations are independent once each has its `fresh` variables, which it sets.
bool find_independence(Lowering *lowering, Sharing *sharing);
// Whether it assigns to a variable that outlasts it and is not reduced, such as a maximum's place.
bool leaves_record(Lowering *lowering, const Sharing *sharing);
// Whether a critical or atomic statement needs no lock, given that its sums are atomic.
bool needs_no_lock(Lowering *lowering, CXCursor statement, bool is_atomic);
// Whether such a statement may give each thread a value of its own, as `slot = next++` does.
bool draws_ticket(Lowering *lowering, CXCursor statement);
Value *workspace_size(const Value *variable); // If all that it ever holds is one malloc's block.

// ---- reductions.c ----

// Null unless the clauses reduce the variable by one of OpenMP's own operators, as a number.
const Reducer *find_reducer(ClauseList clauses, const char *variable, const Type *type);
bool reducer_adds(const Reducer *reducer);
Reduction new_reduction(Lowering *lowering, const Reducer *reducer, CXCursor variable,
                        Value *total);
void begin_part(Lowering *lowering, const Reduction *reduction, HiddenVariableList *hidden);
void end_part(Lowering *lowering, const Reduction *reduction);

// ---- worksharing.c ----

Sharing *new_sharing(Lowering *lowering, CXCursor loop, ClauseList clauses);
Value *variable_like(Lowering *lowering, const Value *original); // Its contents are indeterminate.
void hide_variable(Lowering *lowering, HiddenVariableList *hidden, CXCursor variable, Value *copy);
void reveal_variables(Lowering *lowering, HiddenVariableList hidden);

#endif
