// script.h: what the threads of a team do in a parallel region, or in a function that they call.
#ifndef ADC_FRONTEND_OPENMP_SCRIPT_H
#define ADC_FRONTEND_OPENMP_SCRIPT_H

#include "frontend/clang/mentions.h"
#include "frontend/lower/lowering.h"

typedef enum {
    ROLE_EACH,   // Each thread runs it to its end, with no need of the others.
    ROLE_LEADER, // Thread 0 runs it for the team, as it does a `single` or most shared loops.
    ROLE_JOINT,  // The threads meet within it, so its parts have roles of their own.
} RoleKind;

// Of a statement or a condition.
typedef struct {
    CXCursor code;
    RoleKind kind;
    ClauseList clauses;
    bool starts_phase, ends_phase; // The threads meet before it, or after it.
    bool is_dealt;                 // It is a shared loop, of which each thread runs its own part.
} Role;

struct Script {
    CXCursor region;
    ClauseList clauses; // Of the region itself.
    MentionList mentions;
    CursorMap roles;
    ARRAY(Role *) loops;   // Those that the team shares.
    CursorList replicated; // The simple statements and the conditions that each thread runs.

    bool asks_thread;
    bool has_meetings, meets_in_callee;
    bool has_partials;       // A shared loop leaves something in each thread's own variables.
    bool needs_turns;        // It is not enough to run thread 0.
    bool callee_needs_turns; // One in which the threads meet.
    bool gives_own_value;    // Of a function: its result may differ between threads.
    Refusal obstacle; // To running the threads in turn. Its message is null if there is none.
};

// ---- script.c ----

// `inner` are the clauses within the region.
const Script *region_script(Lowering *lowering, CXCursor region, ClauseList clauses,
                            ClauseList inner);
const Script *function_script(Lowering *lowering, const Symbol *function);
const Role *role_of(const Script *script, CXCursor code); // Null within code that is not joint.
bool is_simple(CXCursor code);                            // It has no statements as its parts.

// ---- own_variables.c ----

bool is_own_variable(Context *context, const Script *script, CXCursor variable);
// Whether a write into the variable, as in `v[i] = 0`, surely stays within its thread.
bool leads_to_own_memory(Context *context, const Script *script, CXCursor variable);
bool mentions_own_memory(Context *context, const Script *script, CXCursor code);
// Whether the code may have another value in each thread, other than an address.
bool varies_by_thread(Context *context, const Script *script, CXCursor code);

// What the iterations of a shared loop leave in the variables of the threads that ran them.
typedef enum {
    LEAVES_NOTHING,
    LEAVES_TERMS,   // Of sums, which come to the same whichever thread had which iteration.
    LEAVES_HISTORY, // Anything else.
} Leavings;

Leavings find_leavings(Context *context, const Script *script, const Role *loop);

#endif
