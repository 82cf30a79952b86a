// lowering.h: the state of lowering one function or static initialiser, and the parts of that job.
//
// Statements become a graph of blocks, which is given structure at the end. A value may be used in
// a later block than its own; it is then passed through a variable.
#ifndef ADC_FRONTEND_LOWER_LOWERING_H
#define ADC_FRONTEND_LOWER_LOWERING_H

#include "frontend/lower/graph.h"
#include "frontend/lower/program.h"
#include "frontend/openmp/pragmas.h"

// The value of an expression.
typedef struct {
    const Type *type; // Plain.
    Value *value;  // A scalar; or the address of a record, to be read before anything changes it.
    Value **lanes; // Of a complex number or a vector.
} Operand;

typedef ARRAY(Operand) OperandList;

// The object that an lvalue expression designates.
typedef struct {
    Value *address;    // For a bit-field, of its record.
    const Field *bits; // The bit-field, or null.
    bool is_volatile;
    bool is_variable_array; // The address is that of its first element of a fixed size.
} Lvalue;

// A body for a function that has variable arguments or a va_list, or that takes part in its
// caller's team. See variadic.c and team_calls.c.
struct Variant {
    Function *function;
    bool is_for_team;
    bool forwards;
    TypeList forwarded; // The types of the variable arguments, if it forwards them.
};

typedef struct Switch Switch;
typedef struct Teamwork Teamwork;
typedef struct SharedLoop SharedLoop;
typedef struct Script Script;
typedef struct Turns Turns;

// The one of OpenMP's threads that code is lowered for. All is zero outside a team.
typedef struct {
    Value *number, *count; // The second is the size of its team.
    Value *widest;         // The size of the largest team that it is in, at any level.
    bool is_follower;      // Thread 0 has been through this code already.
} Thread;

typedef struct {
    SourceProgram *program;
    Context *context;
    Module *module;
    CXCursor declaration;     // The function, or the variable at file scope.
    const char *printed;      // Its text, once that is needed.
    const char *cpu_features; // Those of the function.
    Refusal *refusal;         // The first of a list.
    bool is_refusing; // The code is being unwound for one of those, and not for a fatal error.
    bool is_constant; // It is a static initialiser.
    bool wraps;       // Signed arithmetic does, as under -fwrapv.
    int depth;        // Of the expressions being lowered.

    Builder b;             // At the end of the current block.
    Builder prologue;      // At the top of the body, where the variables go.
    BasicBlockList blocks; // Those that have been started.
    BasicBlock *block, *exit, *break_target, *continue_target;
    BasicBlock *computed_goto; // Null until one is met.
    Switch *innermost_switch;

    CursorMap locals;  // A declaration to its address.
    CursorMap labels;  // A label to its BasicBlock.
    CursorMap lengths; // A declaration or cast to the ValueList of its variable array lengths.
    Value *result;     // Where `return` stores, or null.
    Value *target;     // The variable that holds where a computed goto leads.

    ClauseList clauses; // Of the OpenMP pragmas that lie ahead.
    Teamwork *team;     // Of the parallel region that the code is in, or null.
    Thread thread;
    const Script *script;   // Of that region, or of a variant for a team; else null.
    Turns *turns;           // Null unless the code is for all the threads at once.
    CursorMap team_results; // A call in which the threads meet, to the Operand that it gave.
    bool is_exclusive;      // The code is critical or atomic.
    SharedLoop *sharing, *next_sharing; // The shared loop that it is in, and one about to start.
    ARRAY(SharedLoop *) sharings;

    const Variant *variant;    // Or null.
    ValueList extra_arguments; // A variant's, beyond those of the signature.
} Lowering;

// A call whose arguments have been evaluated.
typedef struct {
    const char *name;   // Of the callee.
    const Type *result; // What the caller expects.
    OperandList arguments;
    bool is_from_system;       // A system header declares the callee.
    bool passes_argument_list; // A va_list of adc's own making, which compiled code cannot read.
} Call;

// ---- function.c ----

void lower_function(SourceProgram *program, Symbol *symbol);
void lower_variant(SourceProgram *program, const Symbol *symbol, const Variant *variant);
// Gives `reason`, along with the addresses that the symbol's definition mentions.
const Refusal *refusal_of(SourceProgram *program, const Symbol *symbol, Refusal reason);
// Gives a function of the C library a body that consists of its op, if it has one.
void lower_library_function(SourceProgram *program, Function *function);

// ---- lowering.c ----

Lowering lowering_new(SourceProgram *program, CXCursor declaration);
// Runs `action(state)`. Returns false if it was refused.
bool lowering_try(Lowering *lowering, void (*action)(void *state), void *state);
_Noreturn void refuse_for(Lowering *lowering, Refusal reason);
// Unwinds as `refuse` does, with no new reason, if an earlier statement was refused.
void stop_if_refused(Lowering *lowering);
// Gives up on what is being lowered, at the current location. `advice` may be null.
_Noreturn void refuse(Lowering *lowering, const char *advice, const char *pattern, ...)
    PRINTF_LIKE(3, 4);
_Noreturn void refuse_opened_tape(Lowering *lowering);
// Moves the current location to the cursor, and returns the one before.
Location locate(Lowering *lowering, CXCursor cursor);

const Type *basic_type(const Lowering *lowering, TypeKind kind);
const Type *pointer_type(const Lowering *lowering, const Type *element);
const Type *basic_pointer(const Lowering *lowering, TypeKind kind);
CXType require_supported_type(Lowering *lowering, CXCursor cursor); // Returns the canonical type.
const Type *object_type(Lowering *lowering, CXCursor cursor);       // Plain.
const Type *value_type(Lowering *lowering, CXCursor cursor);        // Plain, and decayed.
Value *integer_constant(const Lowering *lowering, TypeKind kind, int64_t integer);
// A variable whose contents are indeterminate from here on.
Value *new_variable(Lowering *lowering, const Type *type, const char *name);

BasicBlock *new_block(Lowering *lowering);
void start_block(Lowering *lowering, BasicBlock *block);  // The current block is left as it is.
void resume_block(Lowering *lowering, BasicBlock *block); // One that was started but not ended.
// These end the current block, and start `next`.
void jump(Lowering *lowering, BasicBlock *target, BasicBlock *next);
void branch(Lowering *lowering, Value *condition, BasicBlock *if_true, BasicBlock *if_false,
            BasicBlock *next);
void fall_into(Lowering *lowering, BasicBlock *next);
// Jumps to `target` if the condition holds, and otherwise goes on in a new block.
void branch_away(Lowering *lowering, Value *condition, BasicBlock *target);
// Appends the blocks to the prologue, as structured code.
void finish_blocks(Lowering *lowering);

// ---- statement.c, declaration.c ----

void lower_statement(Lowering *lowering, CXCursor statement);
void lower_bare_statement(Lowering *lowering, CXCursor statement); // Without its pragmas.
void lower_breakable(Lowering *lowering, CXCursor body, BasicBlock *break_target,
                     BasicBlock *continue_target);
// Places the labels that `statement` starts with, and returns the statement that they are on.
CXCursor lower_labels(Lowering *lowering, CXCursor statement);
// A label's address is a small number, whose meaning is local to the function.
Value *label_address(Lowering *lowering, CXCursor expression);
void finish_computed_gotos(Lowering *lowering);

void lower_declaration(Lowering *lowering, CXCursor declaration);
bool is_static_variable(Lowering *lowering, CXCursor declaration); // Shared memory counts.
void declare_parameter(Lowering *lowering, CXCursor parameter, Value *argument);

// ---- openmp.c ----

void lower_with_pragmas(Lowering *lowering, CXCursor statement);

// ---- turns.c, team_calls.c ----

// While `lowering->turns` is set, these two take over from `lower_statement` and `lower_condition`.
void lower_for_team(Lowering *lowering, CXCursor statement);
Value *lower_condition_for_team(Lowering *lowering, CXCursor condition);

// Returns false, having emitted nothing, unless adc itself has to answer the query.
bool lower_openmp_call(Lowering *lowering, const Call *call, Operand *result);
bool uses_callers_team(Lowering *lowering, const Symbol *function);
Operand lower_team_call(Lowering *lowering, Symbol *callee, const Call *call, CXCursor expression);
void lower_team_body(Lowering *lowering, CXCursor body); // Of the variant that such a call goes to.

// ---- worksharing.c ----

SharedLoop *start_sharing(Lowering *lowering,
                          BasicBlock *head); // Null unless threads share this loop.
void begin_iteration(Lowering *lowering, SharedLoop *sharing);
void end_iteration(Lowering *lowering, SharedLoop *sharing);
void note_variable(Lowering *lowering, Value *variable);
void confine_variables(Lowering *lowering); // Once the blocks have their structure.
bool lower_shared_sum(Lowering *lowering, CXCursor statement); // False if it is none.

// ---- variable_array.c ----

// Evaluates the array lengths that a declaration or a cast spells out.
void evaluate_lengths(Lowering *lowering, CXCursor cursor);
// How many elements of a fixed size make up `type`, which is part of the type of `cursor`.
// Null if `type` is not a variable-length array.
Value *flat_length(Lowering *lowering, CXCursor cursor, CXType type);
Value *variable_length(const Value *address); // Of a local; null unless it is such an array.
Value *lower_variable_sizeof(Lowering *lowering, CXCursor expression);

// ---- printed.c: what only the printed text of a declaration shows ----

// Whether the initialisation, the condition and the step of a `for` are there.
void find_for_clauses(Lowering *lowering, CXCursor statement, bool present[3]);
CXCursor generic_selection(Lowering *lowering, CXCursor expression);
// For `sizeof(T[a][b])`: how many lengths it spells out, and T as text.
int find_sizeof_element(Lowering *lowering, CXCursor expression, const char **element);
// Whether `index`, in a designator, is followed by `...`.
bool is_range_designator(Lowering *lowering, CXCursor index);
bool has_statement_in_condition(Lowering *lowering); // As in C++'s `if (x = 1; y)`.
int64_t evaluate_text(Lowering *lowering, const char *expression);

// ---- expression.c, lvalue.c, literal.c ----

Operand lower_operand(Lowering *lowering, CXCursor expression);
Value *lower_scalar(Lowering *lowering, CXCursor expression);
Value *lower_condition(Lowering *lowering, CXCursor expression);
void lower_effects(Lowering *lowering, CXCursor expression);
// Looks through parentheses, __extension__, _Generic and __builtin_choose_expr.
CXCursor strip_expression(Lowering *lowering, CXCursor expression);

Lvalue lower_lvalue(Lowering *lowering, CXCursor expression);
// The fields that lead from `record` to `field`, through anonymous members, as their positions.
IntList field_path(Context *context, const Record *record, const Field *field);
Lvalue member_lvalue(Lowering *lowering, Lvalue record, const Field *field);
Lvalue element_lvalue(Lowering *lowering, Lvalue sequence, Value *index);
// `pointer`, the value of `expression`, moved by `index` elements.
Value *advance_pointer(Lowering *lowering, CXCursor expression, Value *pointer, Value *index);

Value *lower_floating_literal(Lowering *lowering, CXCursor literal);
ValueList string_units(Lowering *lowering, CXCursor literal);      // Without the terminator.
Value *lower_string_literal(Lowering *lowering, CXCursor literal); // The address of the array.

// ---- operand.c ----

Operand scalar_operand(Value *value);
Operand void_operand(const Lowering *lowering);
Operand lane_operand(Lowering *lowering, const Type *type); // The caller sets its lanes.
// Steps through the lanes of a vector, and marks each lane's ops as such; see schedule/vectors/.
// A vector of one lane is marked as the code around it is.
#define FOR_EACH_LANE(lane, lowering, count)                                                       \
    for (int lane = 0; enter_lane(lowering, lane, (int)(count)); lane++)
bool enter_lane(Lowering *lowering, int lane, int count);
Operand complex_operand(Lowering *lowering, Value *real, Value *imaginary);
bool has_lanes(const Type *type);
const Type *real_type(const Type *type); // The type of a complex number's parts; else itself.

Value *convert_scalar(Lowering *lowering, Value *value, const Type *type);
Operand convert_operand(Lowering *lowering, Operand operand, const Type *type);
Value *truth_of(Lowering *lowering, Operand operand);

const Type *lvalue_type(Lvalue lvalue);
Operand load_lvalue(Lowering *lowering, Lvalue lvalue); // An array or a function decays.
Operand load_operand(Lowering *lowering, Value *address);
void store_lvalue(Lowering *lowering, Lvalue lvalue, Operand operand); // Converts it first.
void store_operand(Lowering *lowering, Value *address, Operand operand);
Value *copy_to_variable(Lowering *lowering, Operand operand);

// ---- operator.c, arithmetic.c, choice.c ----

Operand lower_unary(Lowering *lowering, CXCursor expression);
Operand lower_binary(Lowering *lowering, CXCursor expression);
Operand lower_compound_assignment(Lowering *lowering, CXCursor expression);

// These work on scalars, complex numbers and vectors. Comparing the first two gives a _Bool.
Operand apply_unary(Lowering *lowering, Opcode code, Operand x);
Operand apply_binary(Lowering *lowering, Opcode code, Operand x, Operand y);
Operand apply_complex(Lowering *lowering, Opcode code, int count, const Operand *operands);
const Type *promoted_type(const Lowering *lowering, const Type *type);

Operand lower_logical(Lowering *lowering, CursorList operands, bool is_and);
Operand lower_conditional(Lowering *lowering, CXCursor expression); // `a ? b : c` or `a ?: c`

// ---- call.c, variadic.c, library.c, math.c, overflow.c, library_state.c ----

Operand lower_call(Lowering *lowering, CXCursor expression);
Value *function_address(Lowering *lowering, CXCursor declaration);
// Calls `callee` with the arguments that `signature` takes, and then `extra`.
Operand emit_call(Lowering *lowering, Value *callee, const Type *signature, const Call *call,
                  ValueList extra);
// Calls `callee` by C's convention.
Operand emit_plain_call(Lowering *lowering, Value *callee, const Call *call);
ValueList variable_arguments(Lowering *lowering, const Type *signature, const Call *call);

bool needs_variant(const Type *signature);
Variant *slot_variant(SourceProgram *program, Symbol *symbol);
Function *team_variant(SourceProgram *program, Symbol *symbol);
TypeList variant_extra_types(SourceProgram *program, const Type *signature, const Variant *variant);
// A call to a function for which `needs_variant` holds.
Operand lower_variadic_call(Lowering *lowering, Symbol *callee, const Call *call);
Operand lower_va_start(Lowering *lowering, const Call *call);
Operand lower_va_copy(Lowering *lowering, const Call *call);
Operand lower_va_arg(Lowering *lowering, Operand list, const Type *type);

static inline Value *call_argument(const Call *call, int position) {
    return call->arguments.items[position].value;
}

Opcode opcode_spelled(const char *name, OpClass op_class); // OP_COUNT if there is none.
// Whether the arguments fit `shape`, which has a letter for each: `i` for an integer, `f` a real
// float, `c` a complex one, `p` a pointer, or `.` for anything. A final `*` allows more.
bool call_has_shape(const Call *call, const char *shape);

// A row in a table of the functions that are lowered to ops. Spaces separate the names.
typedef struct {
    const char *names, *shape;
    Operand (*lower)(Lowering *lowering, const Call *call);
} LoweredFunction;

// These return false, having emitted nothing, unless the call has ops that stand for it.
bool lower_library_call(Lowering *lowering, const Call *call, Operand *result);
bool lower_overflow_call(Lowering *lowering, const Call *call, Operand *result);
bool lower_math_call(Lowering *lowering, const Call *call, Operand *result);
// For the functions of C++ and OpenCL, whose names are the same in every precision.
bool lower_overloaded_math(Lowering *lowering, const Call *call, Operand *result);

void mark_library_state(Module *module);

// ---- device/subset.c, device/builtins.c ----

void require_c_subset(Lowering *lowering); // Of a function in CUDA or HIP.

// A call to the device's library. Returns false, having emitted nothing, if it stays a call.
bool lower_device_library(Lowering *lowering, const Call *call, Operand *result); // As __nv_exp.
bool lower_device_call(Lowering *lowering, const Symbol *callee, const Call *call, Operand *result);
// What an OpenCL kernel's `__local` parameter points to, given the size that stands for it.
Value *local_parameter_memory(Lowering *lowering, const Type *pointer, Value *bytes);
bool is_member_function(CXCursor callee);
Operand lower_member_call(Lowering *lowering, CXCursor call); // It makes or assigns a plain struct.

// ---- helpers.c ----

Value *create_tape(Lowering *lowering, const char *name);
// `call` is named after the helper, and `operands` are those of its expression.
Operand lower_helper_call(Lowering *lowering, const Call *call, CursorList operands);
// Returns false, having emitted nothing, unless the expression is a helper macro that is an op.
bool lower_helper_macro(Lowering *lowering, CXCursor expression, Operand *result);

// ---- initializer.c, global.c ----

// What an initialiser says about an object. A null Subobject leaves it zero.
typedef struct Subobject {
    CXCursor expression;             // Gives the whole object, unless it is a null cursor.
    Operand operand;                 // Its value, once that is known; the type is null until then.
    ARRAY(struct Subobject *) parts; // By element or field; these override the expression.
    bool is_shared;                  // By the elements of a range designator.
} Subobject;

Subobject *read_initializer(Lowering *lowering, const Type *type, CXCursor initializer);
const Type *subobject_type(const Type *aggregate, int position);
void initialize_lvalue(Lowering *lowering, Lvalue lvalue, CXCursor initializer);

Global *lower_global(SourceProgram *program, Symbol *symbol); // Only the first call does any work.
Value *global_address(Lowering *lowering, CXCursor declaration);
// The address of a compound literal in a static initialiser.
Value *static_compound_literal(Lowering *lowering, CXCursor literal, CXCursor initializer);

#endif
