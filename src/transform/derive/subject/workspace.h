// workspace.h: the working copies of one entry's functions, and the steps that rewrite them.
//
// The copies call each other, and each knows its `source`. What holds for this entry alone can so
// be written into them: which functions a pointer may lead to, and which code cannot be run.
#ifndef ADC_TRANSFORM_DERIVE_SUBJECT_WORKSPACE_H
#define ADC_TRANSFORM_DERIVE_SUBJECT_WORKSPACE_H

#include "ir/clone.h"
#include "transform/logic.h"

typedef struct Workspace {
    Logic *logic;
    Module *module;
    Context *context;
    Copier active, constant; // The second makes the copies that have no derivative.
    bool are_calls_apart;    // They have been spread and gathered.
    int callback_budget; // In ops: for the copies that keep one call's callbacks from another's.
    // What an indirect call from the copy `caller` should call, where its pointer leads to
    // `target`.
    Function *(*target_for)(struct Workspace *workspace, const Function *caller, Function *target);
} Workspace;

// ---- legalize.c ----

// Puts what the transforms cannot follow into a form that they can.
void legalize(Module *module, Function *copy);

// ---- dispatch.c ----

// Replaces each indirect call with a choice among direct ones.
void dispatch_indirect_calls(Workspace *workspace, Function *entry);

// ---- spread.c and gather.c ----

// Each returns whether it changed anything, and so put the analysis out of date. The first adds to
// `generic` the copies that work on untyped blocks, which the second leaves apart.
bool spread_calls(const Activity *merged, PointerSet **generic);
bool gather_copies(const Activity *activity, const PointerSet *generic);

// ---- loop_state.c ----

bool gather_loop_state(const Activity *activity); // Returns whether it changed anything.

// ---- step_buffers.c ----

bool gather_step_buffers(const Activity *activity); // Returns whether it changed anything.

// ---- versions.c ----

bool version_loops(const Activity *activity); // Returns whether it changed anything.

// ---- problems.c ----

typedef struct {
    Op *op; // Null if there is no problem.
    Location location;
    const char *message, *advice;
    const char *option; // The one that the advice offers first, or null.
} Problem;

typedef ARRAY(Problem) ProblemList;

Problem unknown_target_problem(Op *call); // Of a call through a pointer.
// Each op whose derivative would be wrong, the likeliest causes first.
ProblemList find_problems(const Activity *activity);
// The message, the calls that lead from the entry to it, and the advice.
void report_problem(const Program *program, Severity severity, const Problem *problem);

// ---- obstacles.c ----

// Makes a failure at run time of each call that is left at the end of a chain of tests, if it is
// active even where no such call does anything to pointers.
void rule_out_active_unknown_targets(Module *module, Function *entry, const Question *question);
// Gives the analysis of what is left. If a problem was an error, the context is then failing.
const Activity *remove_problems(const Activity *activity);

// ---- callbacks.c ----

// The pointers through which the function or its callees change floats that are not their own.
ValueList floats_written_by(const Module *module, const Function *function);
Problem find_handler_problem(const Activity *activity, Op *call);

// ---- bit_problems.c ----

Problem find_bit_problem(const Activity *activity, Op *op);
bool holds_pointer_to_varied(const Activity *activity, const Value *address); // At any distance.
// Whether the op stores an integer, unchanged, that was loaded from where such a pointer may be.
bool moves_pointer_as_integer(const Activity *activity, const Op *op);

// ---- byte_moves.c ----

bool rewrite_byte_moves(const Activity *activity); // Returns whether it changed anything.

// ---- puns.c ----

// Each returns whether it changed anything, and so put the analysis out of date.
bool copy_punned_pointers(const Activity *activity);
bool guard_other_puns(const Activity *activity);
Problem find_text_problem(const Activity *activity, Op *op); // What is left after them.

#endif
