// openmp.h: what the files that lower OpenMP's constructs share.
#ifndef ADC_FRONTEND_OPENMP_OPENMP_H
#define ADC_FRONTEND_OPENMP_OPENMP_H

#include "frontend/clang/mentions.h"
#include "frontend/lower/lowering.h"

#define DYNAMIC_ADVICE "if any thread will do for any iteration, give it schedule(dynamic)"

// How code, with all that it calls, behaves as part of a team.
struct Teamwork {
    bool shares_loop;
    bool asks_thread, asks_team_size;
    bool uses_team;   // By a query, a construct or a region.
    bool nests_team;  // A callee has a region, whose size depends on that of this one.
    bool takes_turns; // It may use locks or data of its own thread, or its callees have pragmas.
    const char *thread_data;  // The name of one such variable, or null.
    CursorList pointer_calls; // The calls whose callees are not known.
};

typedef enum {
    ROLE_EACH,   // Each thread runs it to its end, with no need of the others.
    ROLE_LEADER, // Thread 0 runs it for the team, as it does a `single` or most shared loops.
    ROLE_JOINT,  // The threads meet within it, so its parts have roles of their own.
} RoleKind;

// Which threads run a statement or a condition, and where they meet around it.
typedef struct {
    CXCursor code;
    RoleKind kind;
    ClauseList clauses;
    bool starts_phase, ends_phase; // The threads meet before it, or after it.
    bool is_dealt;                 // It is a shared loop, of which each thread runs its own part.
} CodeRole;

// What the threads of a team do in a parallel region, or in a function that they call.
struct Script {
    CXCursor region;
    ClauseList clauses; // Of the region itself.
    MentionList mentions;
    CursorMap roles;
    ARRAY(CodeRole *) loops; // Those that the team shares.
    CursorList replicated;   // The simple statements and the conditions that each thread runs.

    bool asks_thread;
    bool has_meetings, meets_in_callee;
    bool has_partials;       // A shared loop leaves something in each thread's own variables.
    bool needs_turns;        // It is not enough to run thread 0.
    bool callee_needs_turns; // One in which the threads meet.
    bool gives_own_value;    // Of a function: its result may differ between threads.
    Refusal obstacle; // To running the threads in turn. Its message is null if there is none.
};

typedef struct {
    CXCursor declaration;
    Value *address; // Null for a global.
} HiddenVariable;

typedef ARRAY(HiddenVariable) HiddenVariableList;

typedef struct {
    Value *original, *copy;
} ReturnedCopy;

typedef struct ReductionOperator ReductionOperator; // The operator of a reduction.

typedef struct {
    const ReductionOperator *reducer;
    CXCursor variable;
    Value *total, *start; // Its address outside the construct, and what each part holds at first.
} Reduction;

// What a statement's pragmas change, for as long as it is being lowered.
typedef struct {
    HiddenVariableList hidden; // By private copies.
    ARRAY(ReturnedCopy) returned;
    ARRAY(Reduction) reductions;
    Teamwork *outer_team;
    Thread outer_thread;
    const Script *outer_script;
    bool was_exclusive;
} Construct;

// A loop whose iterations a team shares.
struct SharedLoop {
    CXCursor loop;
    ClauseList clauses;
    unsigned flags;   // For its op.
    CursorList fresh; // The variables of which each iteration gets its own.
    CursorMap summed; // Those through which the loop only adds.

    BasicBlock *head;
    SharedLoop *outer;
    ValueList variables; // All that an iteration declares.
    ValueList workspaces;
    ARRAY(Reduction) reductions; // Those of which each iteration has a part.
    HiddenVariableList hidden;
};

// A loop of adc's own, while its body is being lowered.
typedef struct {
    BasicBlock *head, *latch, *after;
    Value *variable, *counter; // The second is the value of the first in this iteration.
} CountedLoop;

// ---- openmp.c ----

// Lowers the statement that the pragmas are on, once their construct has been entered.
void lower_governed(Lowering *lowering, CXCursor statement, ClauseList clauses);
// The loops that `collapse` joins, as far as they are perfectly nested; else the one.
CursorList collapsed_loops(Context *context, CXCursor loop, ClauseList clauses);
// The counters of the shared loops that are declared outside them.
StringList loop_counters(Context *context, CXCursor loop, ClauseList clauses);
Value *address_of_variable(Lowering *lowering, CXCursor variable);

// ---- script.c ----

// `inner` are the clauses within the region.
const Script *region_script(Lowering *lowering, CXCursor region, ClauseList clauses,
                            ClauseList inner);
const Script *function_script(Lowering *lowering, const Symbol *function);
const CodeRole *role_of(const Script *script, CXCursor code); // Null within code that is not joint.
bool is_simple(CXCursor code);                                // It has no statements as its parts.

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

Leavings find_leavings(Context *context, const Script *script, const CodeRole *loop);

// ---- turns.c, dealing.c ----

void lower_region_in_turns(Lowering *lowering, CXCursor region, const Construct *construct);
void lower_body_in_turns(Lowering *lowering, CXCursor body);

CountedLoop begin_counted_loop(Lowering *lowering, Value *first, Value *end, const char *name);
void end_counted_loop(Lowering *lowering, const CountedLoop *loop); // From its latch.
void lower_dealt_loop(Lowering *lowering, CXCursor statement, ClauseList clauses);

// ---- team_calls.c ----

void refuse_pointer_into_team(Lowering *lowering, CXCursor call); // One that a region may make.

// ---- clause_values.c ----

Value *ask_openmp(Lowering *lowering, Opcode question);
Value *lower_team_size(Lowering *lowering, ClauseList clauses, CXCursor region);
Value *lower_chunk_size(Lowering *lowering, ClauseList clauses, CXCursor loop); // Null if none.

// ---- teamwork.c ----

Teamwork find_teamwork(Lowering *lowering, CXCursor code, ClauseList clauses);
// Whether a function that adc cannot read could give the thread's number, or the thread's memory.
bool may_tell_thread(CXCursor callee);
bool asks_about_nesting(const char *name);
bool is_thread_data(SourceProgram *program, CXCursor variable); // Thread-local or threadprivate.

// ---- independence.c ----

bool is_declared_in(CXCursor variable, CXCursor statement); // And it is automatic.
// Whether the variable will be an SSA value, given the kinds of its mentions.
bool is_plain_scalar(Lowering *lowering, CXCursor variable, unsigned kinds);
bool is_math_call(CXCursor call);

// Whether the iterations are independent once each has its `fresh` variables, which it sets.
bool find_independence(Lowering *lowering, SharedLoop *sharing);
// Whether the loop assigns to a variable that outlasts it and is not reduced, such as the index of
// a maximum.
bool leaves_record(Lowering *lowering, const SharedLoop *sharing);
// Whether a critical or atomic statement needs no lock, given that its sums are atomic.
bool needs_no_lock(Lowering *lowering, CXCursor statement, bool is_atomic);
// Whether such a statement may give each thread a value of its own, as `slot = next++` does.
bool draws_ticket(Lowering *lowering, CXCursor statement);
Value *workspace_size(const Value *variable); // If all that it ever holds is one malloc's block.

// ---- combining.c ----

bool is_declared_reduction(CXCursor variable, const char *operation);
// Whether the code only combines terms with a reduction's variable, or the clauses do not reduce
// that variable.
bool only_combines(Lowering *lowering, CXCursor variable, CXCursor code, ClauseList clauses);

// ---- reductions.c ----

// Null unless the clauses reduce the variable by one of OpenMP's own operators, as a number.
const ReductionOperator *find_reducer(ClauseList clauses, const char *variable, const Type *type);
bool reducer_adds(const ReductionOperator *reducer);
Reduction new_reduction(Lowering *lowering, const ReductionOperator *reducer, CXCursor variable,
                        Value *total);
// The operator's identity. A part must start from that, and not from the total, if the code looks
// at it.
Value *identity_of(Lowering *lowering, const Reduction *reduction);
void begin_part(Lowering *lowering, const Reduction *reduction, HiddenVariableList *hidden);
void end_part(Lowering *lowering, const Reduction *reduction);

// ---- worksharing.c ----

SharedLoop *new_sharing(Lowering *lowering, CXCursor loop, ClauseList clauses);
Value *variable_like(Lowering *lowering, const Value *original); // Its contents are indeterminate.
void copy_variable(Builder *b, Value *copy, Value *original);
void hide_variable(Lowering *lowering, HiddenVariableList *hidden, CXCursor variable, Value *copy);
void reveal_variables(Lowering *lowering, HiddenVariableList hidden);

#endif
