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
    const Function *entry; // As the user wrote it.
    const Question *question;
    Copier active, constant; // The second makes the copies that have no derivative.
    bool are_calls_apart;    // They have been spread and gathered.
    int callback_budget; // In ops: for the copies that keep one call's callbacks from another's.
    // What an indirect call from the copy `caller` should call, where its pointer leads to
    // `target`.
    Function *(*target_for)(struct Workspace *workspace, const Function *caller, Function *target);
} Workspace;

// Analyses the entry again after a rewrite. That ends the life of the old analysis.
const Activity *analyze_again(const Activity *old);

// ---- legalize.c ----

// Puts what the transforms cannot follow into a form that they can.
void legalize(Module *module, Function *copy);

// ---- dispatch.c ----

// Replaces each indirect call with a choice among direct ones.
void dispatch_indirect_calls(Workspace *workspace, Function *entry);

// ---- methods.c ----

// Whether the method would take a `void *` of the call for another struct than --as has given it.
bool contradicts_given_type(const Workspace *workspace, const PointsTo *points_to, const Op *call,
                            Function *method);

// A `void *` behind a parameter, which the methods of one call take for different structs.
typedef struct {
    const char *path;     // Null if the call has none.
    FunctionList methods; // Those that store floats behind it and load them again.
    StringList types;     // The names of their structs.
} UntypedState;

UntypedState find_untyped_state(const Workspace *workspace, const PointsTo *points_to,
                                const Op *call, FunctionList methods);

// ---- spread.c and gather.c ----

// Each returns whether it changed anything, and so put the analysis out of date. The first adds to
// `generic` the copies that work on untyped blocks, which the second leaves apart.
bool spread_calls(const Activity *merged, PointerSet **generic);
bool gather_copies(const Activity *activity, const PointerSet *generic);

// ---- loop_state.c ----

bool gather_loop_state(const Logic *logic,
                       const Activity *activity); // True if it changed anything.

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

// Of a call through a pointer. Its advice says if a target was left out.
Problem unknown_target_problem(const Module *module, Op *call);
void advise_on_unknown_target(const Module *module, const Op *call, const char *advice);
// Each op whose derivative would be wrong, the likeliest causes first.
ProblemList find_problems(const Activity *activity);
// The message, the calls that lead from the entry to it, and the advice.
void report_problem(const Program *program, Severity severity, const Problem *problem);

// ---- obstacles.c ----

// Erases a call that has been reported as an error, so that the analysis can go on to find others.
// It is taken to fill each array that it may write from all the floats that it is handed.
void remove_refused_method(Module *module, Op *call);
// The activity that the program has even if no indirect call does anything to pointers.
const ActivityGraph *least_activity(const Program *program, const Question *question);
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

// ---- bit_numbers.c ----

ProblemList find_bits_used_as_numbers(const Activity *activity);

// ---- sign_masks.c ----

bool makes_active_float_of_bits(const Activity *activity, const Op *op);
bool rewrite_sign_masks(const Activity *activity); // Returns whether it changed anything.

// ---- exponents.c ----

bool rewrite_exponents(const Activity *activity); // Returns whether it changed anything.

// ---- byte_moves.c ----

bool rewrite_byte_moves(const Activity *activity); // Returns whether it changed anything.

// ---- puns.c ----

// Each returns whether it changed anything, and so put the analysis out of date.
bool copy_punned_pointers(const Activity *activity);
bool guard_other_puns(const Activity *activity);
Problem find_text_problem(const Activity *activity, Op *op); // What is left after them.

#endif
