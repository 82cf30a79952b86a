// ir.h: the structured SSA IR, and the edits that keep its links consistent.
//
// A function's body is a region: a list of ops that ends in a yield. Ops may own regions. A value
// is visible to the later ops of its region and to all that they contain. Values are scalars or
// lanes of them; aggregates live in memory. `ops.def` says what each op means.
#ifndef ADC_IR_IR_H
#define ADC_IR_IR_H

#include "ir/module.h"

typedef enum {
#define OP(id, ...) OP_##id,
#include "ir/ops.def"
#undef OP
    OP_COUNT
} Opcode;

// Ops of the classes up to CLASS_COMPLEX compute their results from their operands alone.
typedef enum {
    CLASS_OPERATOR,
    CLASS_PURE,
    CLASS_HELPER,
    CLASS_LIBM,
    CLASS_CLASSIFY,
    CLASS_COMPLEX,
    CLASS_MEMORY,
    CLASS_TAPE,
    CLASS_WARP,
    CLASS_CONTROL,
} OpClass;

typedef enum {
    RESULT_NONE,
    RESULT_SAME,
    RESULT_BOOL,
    RESULT_INT,
    RESULT_LONG,
    RESULT_OFFSET,
    RESULT_PAIR,
    RESULT_GIVEN,
} ResultRule;

// What an op does to the memory that an operand points to. Test the bits with `&`.
typedef enum {
    MEMORY_NONE = 0,
    MEMORY_READ = 1,
    MEMORY_WRITE = 2,
    MEMORY_UPDATE = MEMORY_READ | MEMORY_WRITE,
    MEMORY_ADD = MEMORY_UPDATE | 4, // An update that commutes with others of its kind.
    MEMORY_FORGET = 8,              // The contents become indeterminate.
    MEMORY_FREE = 16,
    MEMORY_FREE_LATER = 32, // When a tape is cleared or destroyed.
} MemoryAction;

// How much memory an op accesses or allocates. An element is what the pointer's type points to.
typedef enum {
    MEASURE_BLOCK, // All of the block, whatever its size.
    MEASURE_ELEMENT,
    MEASURE_BIT_FIELD, // Some bits of one element.
    MEASURE_ELEMENTS,  // As many as the last operand says.
    MEASURE_BYTES,     // As many as the last operand says.
    MEASURE_PRODUCT,   // As many bytes as the product of both operands.
} Measure;

typedef enum { STORAGE_NONE, STORAGE_STACK, STORAGE_SHARED, STORAGE_HEAP, STORAGE_TAPE } Storage;

enum { MOST_ADDRESSES = 3 };

#define ANY (-1)

typedef struct {
    const char *name, *spelling;
    int operand_count;
    ResultRule result;
    OpClass op_class;
    MemoryAction actions[MOST_ADDRESSES]; // By operand.
    Storage storage;                      // Of what it allocates.
    Measure accessed, allocated;
    bool is_commutative, is_quiet, has_vector_version;
} OpInfo;

extern const OpInfo op_info[OP_COUNT];

typedef enum {
    // Observable, so never removed, merged, repeated or moved across another op with effects: a
    // volatile access, a libm call in a program that reads errno, or arithmetic or a call beside a
    // use of <fenv.h>. Such a call is not inlined.
    OP_VOLATILE = 1,
    OP_DOWNWARD = 2,
    OP_ZEROED = 4,
    // Arithmetic on derivatives alone, for which the sign of a zero and the rounding do not matter.
    // With --fast-math the primal's sums have it too, as do libm calls that may be approximate.
    OP_RELAXED = 8,
    // A call that stands for one possible target of an indirect call, and so may never run.
    OP_POSSIBLE = 16,
    // A call that is there for its value, to a function whose derivative is another's.
    OP_FOR_VALUE = 32,
    // An ACCUMULATE to a cell that other threads add to meanwhile. It is never promoted, merged, or
    // turned into a load and a store.
    OP_ATOMIC = 64,
    // The next four describe a loop that OpenMP shares among threads, and the loops that sweep it.
    // It still means what it does on one thread, so a pass may drop them.
    OP_WORKSHARED = 128,
    OP_INDEPENDENT = 256, // No iteration touches memory that another writes, but by ACCUMULATE.
    OP_UNEVEN = 512,      // Some iterations take longer than others.
    OP_IF_LONG = 1024,    // The source keeps it on one thread when it is short.
    OP_THREADED = 2048,   // A FOR whose iterations output hands to threads.
    // Arithmetic that leads to a decision in code that runs more than once. Output has it rounded
    // as it stands, whatever the C compiler's flags.
    OP_PINNED = 4096,
    // A loop that takes little time in a usual call: the version for calls in which a run-time test
    // fails, as when rows or arrays overlap, or a loop of such a test.
    OP_FALLBACK = 8192,
    // It is there to cut a long loop into segments: the LOOP that runs them, the take of a
    // snapshot,
    // or a SELECT whose first way is for a loop that stays whole. Only estimates rest on this.
    OP_SEGMENTING = 16384,
    OP_NOT_NARROW = 32768, // An IF_VECTORS whose loop gains nothing from the narrowest vectors.
    OP_EDGE = 65536,       // A FOR over the few iterations at one end of a stencil's loop.
} OpFlag;

enum { SHARING_FLAGS = OP_WORKSHARED | OP_INDEPENDENT | OP_UNEVEN | OP_IF_LONG };

// What a pointer leads to, where the trip through a tape would hide that.
typedef enum {
    PROVENANCE_UNKNOWN,
    PROVENANCE_KEPT_VALUES, // Those for a second sweep; they are never added to.
    PROVENANCE_ITERATION,   // Memory that this iteration of a shared loop allocated.
} Provenance;

typedef struct Op Op;
typedef struct Use Use;
typedef ARRAY(Op *) OpList;
typedef ARRAY(const Op *) ConstOpList;

typedef enum {
    VALUE_RESULT,
    VALUE_ARGUMENT,
    // The rest are constants. They are interned, belong to no region, and track no uses.
    VALUE_INTEGER, // Of an integer or pointer type.
    VALUE_FLOAT,
    VALUE_UNDEFINED, // Indeterminate: any value will do.
    VALUE_GLOBAL,    // A global's address.
    VALUE_FUNCTION,  // A function's address.
} ValueKind;

struct Value {
    ValueKind kind;
    bool is_shadow; // Of an exported function's argument: it leads to derivatives alone.
    int position;   // Among those results or arguments.
    int index;      // Set by ir_number. Clones keep it.
    const Type *type;
    const char *name; // The source variable it was assigned to, or null. Need not be unique.
    // A function argument's type as the user wrote it, or null. In code that is lowered for OpenCL,
    // each pointer has one, which gives its address space.
    const Type *declared;
    Op *op;         // Of a result; else null.
    Region *region; // Of an argument.
    Use *uses;
    union {
        struct {
            union {
                int64_t integer; // Extended from the type's width by its signedness.
                Global *global;
                Function *function;
            };
            const LibraryName *library_name; // What output calls that constant, or null.
        };
        long double real;
    };
};

struct Use {
    Value *value;
    Op *user;
    int position;
    Use *previous, *next;
};

enum { MOST_REGIONS = 2 };

// An op fills two cache lines, and what every walk reads lies in the first. A member that bears on
// what the op does must also be known to `clone_op` and to structure.c.
struct Op {
    Opcode code : 16;
    Provenance provenance : 8; // Of its result.
    int region_count : 8;
    unsigned flags;        // Of OpFlag.
    int index, last_index; // Set by ir_number: this op's, and the last of the ops within it.
    Op *next;
    Region *parent;
    ARRAY(Use *) operands;
    ValueList results;
    Op *previous;
    Region **regions;
    const Field *field; // Of FIELD, LOAD_BITS and STORE_BITS.
    Location location;
    const Op *origin; // The op that a transform made this one from, or null. Clones keep it.
    // Allocations in the function that was differentiated, which serve only as labels. An
    // allocation in a derivative lists the one whose block, or shadow block, it makes. A fused loop
    // lists those through which its iterations pass nothing to each other or to what follows.
    // Clones keep them. Null if there are none; see `op_scratch`.
    const ConstOpList *scratch;
};

struct Region {
    ValueList arguments;
    Op *first, *last;
    Op *owner; // Null for a function's body.
};

// ---- Constants ----

// A constant of a lanes type has the same number in every lane.
Value *ir_integer(Module *module, const Type *type, int64_t integer); // Wraps to the type.
Value *ir_real(Module *module, const Type *type, long double real);   // Rounds to the type.
Value *ir_zero(Module *module, const Type *type);                     // Of any scalar type.
// A foreign float that `real` is only near to. Output writes it as `spelling`, which is exact.
Value *ir_spelled_real(Module *module, const Type *type, long double real, const char *spelling);
const char *ir_real_spelling(const Value *constant); // Null unless it was made so.
Value *ir_negated_real(Module *module, const Value *constant);
// The same number, or undefined, in another count of lanes.
Value *ir_retyped(Module *module, const Value *constant, const Type *type);
// The same number as `ir_integer`, but another Value, which output spells by its name.
Value *ir_named_integer(Module *module, const Type *type, int64_t integer, const LibraryName *name);
// An integer or a pointer as another such type. A named `void *` keeps its name.
Value *ir_converted_integer(Module *module, const Value *constant, const Type *type);
const char *ir_constant_name(const Value *value); // Of that, or of a handle's address; else null.
Value *ir_bool(Module *module, bool truth);
Value *ir_size(Module *module, int64_t size); // A size_t.
Value *ir_undefined(Module *module, const Type *type);
Value *ir_global_address(Module *module, Global *global);
// A pointer to the function's signature, or to `void ()` if it has none.
Value *ir_function_address(Module *module, Function *function);
Value *ir_string(Module *module, const char *string); // The address of a new array of char.

static inline bool ir_is_constant(const Value *value) { return value->kind >= VALUE_INTEGER; }
static inline bool ir_is_address(const Value *value) { return value->kind >= VALUE_GLOBAL; }
bool ir_is_integer(const Value *value, int64_t integer);
bool ir_is_real(const Value *value, long double real); // Either zero equals 0.
bool ir_is_finite_nonzero(const Value *value);         // A floating constant that is.

// ---- Making and editing ----

Op *op_new(Module *module, Opcode code, Location location); // In no region yet.
void op_add_operand(Module *module, Op *op, Value *value);
void op_set_operand(Op *op, int position, Value *value);
void op_set_callee(Module *module, Op *call, Function *callee);
void op_remove_operand(Op *op, int position);
Value *op_add_result(Module *module, Op *op, const Type *type, const char *name);
void op_remove_result(Op *op, int position);
Region *op_add_region(Module *module, Op *op);
void op_set_scratch(Module *module, Op *op, ConstOpList labels);

Region *region_new(Module *module);
Value *region_add_argument(Module *module, Region *region, const Type *type, const char *name);
void region_remove_argument(Region *region, int position);
// Appends a parameter to the function's signature and body.
Value *append_parameter(Module *module, Function *function, const Type *type, const char *name);

// Puts `op` in `region` before `next`, or last if that is null, taking it from where it was.
void op_move(Op *op, Region *region, Op *next);
// Moves every op of `source` but its yield.
void region_move_ops(Region *source, Region *region, Op *next);
// Takes `op` out of its region and drops the uses that it and the ops within it make.
void op_erase(Op *op);
// Erases an op with one result, whose users get `replacement` instead.
void op_replace(Op *op, Value *replacement);
// Erases an op whose results nothing should get to see.
void op_abandon(Module *module, Op *op);
// Also names `replacement` after `value`, if it has no name.
void ir_replace_uses(Value *value, Value *replacement);
Value *ir_named(Value *value,
                const char *name); // A constant, or one with a name, is left as it is.

// ---- Looking ----

static inline Value *op_operand(const Op *op, int position) {
    return op->operands.items[position]->value;
}
static inline Value *op_result(const Op *op) { return op->results.items[0]; }
static inline OpClass op_class(const Op *op) { return op_info[op->code].op_class; }
static inline ConstOpList op_scratch(const Op *op) {
    return op->scratch ? *op->scratch : (ConstOpList){0};
}

// What one of the op's regions yields at that position.
static inline Value *op_yielded(const Op *op, int region, int position) {
    return op_operand(op->regions[region]->last, position);
}
// It is a subscript, a member or any cast. `op_moves_pointer` leaves out the casts to numbers.
static inline bool op_is_move(const Op *op) {
    return op->code == OP_CONVERT || op->code == OP_INDEX || op->code == OP_FIELD;
}
ValueList op_operand_values(Context *context, const Op *op, int first);
Op *ir_defined_by(const Value *value, Opcode code); // The op that gives `value`, if it is a `code`.
Value *ir_operand_of(const Value *value, Opcode code); // The first operand of that op, or null.
Region *ir_region_of(const Value *value);              // Null for a constant.
// The op that gives a result, or owns an argument's region. Null for other values.
Op *ir_defining_op(const Value *value);
Op *op_enclosing(const Op *op);                         // The op whose region holds `op`, or null.
Region *op_function_body(const Op *op);                 // The outermost region around it.
Op *op_ancestor_in(const Op *op, const Region *region); // `op` or what holds it there, or null.
// `op`, or what holds it in the innermost region that also holds `other`.
Op *op_ancestor_beside(const Op *op, const Op *other);
Op *op_innermost_loop(const Op *op); // `op` or the loop around it, or null. `op` may be null.

const Value *ir_before_casts(const Value *value);
const Value *ir_before_moves(const Value *pointer); // Before casts, subscripts and members.
bool op_moves_pointer(const Op *op); // It is a subscript, a member or a cast that gives a pointer.
bool op_is_decay(
    const Op *op); // It converts a pointer to a sequence into one to its first element.
bool ir_is_own_variable(const Value *pointer); // It surely leads into its function's stack memory.
bool op_contains(const Op *outer, const Op *op); // At any depth; an op contains itself.
bool ir_is_defined_within(const Value *value, const Op *outer); // In one of its regions.
bool ir_has_one_use(const Value *value);
// Finds the two values of which a selected, yielded or carried one is either.
bool ir_choices(const Value *value, Value *choices[2]);

typedef struct {
    Value *items[2];
    int count;
} Destinations;

// The other direction: the values that a select, a yield or a loop may pass this operand on to.
Destinations use_destinations(const Use *use);

// They are computed by the same steps, and so are equal unless memory has changed between them.
bool ir_is_spelled_alike(const Value *x, const Value *y);
Function *op_callee(const Op *call); // Null if the call is indirect.
// Whether the call is direct and surely runs its callee's body. A call through a cast, or without a
// prototype, may disagree with the definition. If that is weak, the call may run another.
bool call_runs_body(const Op *call);
bool op_is_exit(const Op *op);                  // A call to a function that never returns.
bool op_ends_program(const Op *op);             // That, or a FAIL.
bool region_ends_program(const Region *region); // One of its own ops does, and so on every path.
static inline bool either_arm_ends_program(const Op *branch) {
    return region_ends_program(branch->regions[0]) || region_ends_program(branch->regions[1]);
}

// It is a load, or makes from its pointer another that only such ops use.
bool op_only_loads(const Op *op);
bool op_is_pure(const Op *op);  // Its results depend on its operands alone, and it has no effect.
bool op_is_plain(const Op *op); // Neither volatile nor atomic.
bool op_may_trap(const Op *op); // Though pure, it is undefined for some operands, as 1 / 0 is.
// Though pure, it may raise invalid, divide-by-zero or overflow, which the program may trap.
bool op_may_raise(const Op *op);
bool op_has_lanes(const Op *op);       // Among its operands or results.
bool op_is_approximate(const Op *op);  // A libm call that a vector library may make.
bool op_has_inline_math(const Op *op); // A libm call that output can compute in lanes by itself.
bool op_has_vector_instruction(const Op *op); // It is libm's, yet vectors have it exactly.
bool op_is_vector_math(const Op *op);         // Either of those.
bool op_counts_threads(const Op *op);         // It asks OpenMP for a number, and changes nothing.
bool op_is_launch_value(const Op *op);        // THREAD_INDEX, BLOCK_INDEX, BLOCK_SIZE or GRID_SIZE.
bool op_is_loop(const Op *op);                // FOR or LOOP.
bool is_versioned(const Op *op);   // It is an IF whose second arm has an OP_FALLBACK loop.
bool op_is_fallback(const Op *op); // It is an OP_FALLBACK loop, or lies within one.

static inline bool op_is_shuffle(const Op *op) {
    return op->code >= OP_SHUFFLE && op->code <= OP_SHUFFLE_XOR;
}
static inline bool op_is_block_barrier(const Op *op) { return op->code == OP_BARRIER; }
static inline bool op_is_barrier(const Op *op) { // Of a block, or of a warp.
    return op->code == OP_BARRIER || op->code == OP_WARP_BARRIER;
}
static inline bool op_is_collective(const Op *op) { // Other threads have to reach it too.
    return op->code == OP_BARRIER || op_class(op) == CLASS_WARP;
}

// One value that a FOR or LOOP carries. The result is the last `next`, or `initial` if none ran.
typedef struct {
    Value *initial, *argument, *next, *result;
} Carried;

int loop_first_initial(const Op *loop);  // The position of the first among its operands.
int loop_first_argument(const Op *loop); // The position of the first among its region's arguments.
Carried loop_carried(const Op *loop, int position);
Carried carried_as(const Value *argument); // The one for which a loop's region has that argument.
// Adds one that is yielded unchanged; set the yield's operand at its position to change that.
Carried loop_add_carried(Module *module, Op *loop, Value *initial, const char *name);
// Its argument and result must have no other uses.
void loop_remove_carried(Op *loop, int position);
// Has `second` start from what `first` ends with. They carry like values.
void loop_continue_from(Op *second, const Op *first);
// The region that holds the op's iteration of the innermost OP_WORKSHARED loop, or null. A variable
// there belongs to one thread.
Region *shared_iteration_of(const Op *op);
Value *loop_counter(const Op *loop);     // Of a FOR.
Value *loop_condition(const Op *loop);   // Of a LOOP.
Op *loop_of_counter(const Value *value); // Null unless it is the counter of a FOR.
// Whether it is a FOR whose two bounds are known before `outer` starts.
bool has_bounds_outside(const Op *loop, const Op *outer);
// The op around a FOR, or around the IF that only tests whether it runs. Null if there is none.
Op *op_around_guarded(const Op *loop);

// ---- Memory ----

// `unit` times the factors that are not null. A unit of 0 stands for a size that is not known.
typedef struct {
    int64_t unit;
    Value *factors[2];
} ByteCount;

typedef struct {
    Value *pointer;
    MemoryAction action;
    bool is_scalar;  // It is to the one scalar, or lanes, that the pointer's type says.
    ByteCount bytes; // From the pointer on. For a bit-field, those of its record.
} OpAccess;

typedef struct {
    OpAccess items[MOST_ADDRESSES];
    int count;
} OpAccesses;

// What the op does through its operands, in their order. Calls, barriers and the ops that clear a
// tape reach memory that no operand names, and list nothing.
OpAccesses op_accesses(const Op *op);
MemoryAction use_action(const Use *use);
// The operand that the op uses in that way, or null.
Value *op_read_pointer(const Op *op);
Value *op_loaded_pointer(const Op *op); // Read and not written: of a load, or a copy's source.
Value *op_written_pointer(const Op *op);
Value *op_freed_block(const Op *op); // At once or later, but not by REALLOC.
static inline bool op_is_load(const Op *op) {
    return op->code == OP_LOAD || op->code == OP_LOAD_BITS;
}
bool op_is_scalar_access(const Op *op); // A LOAD, STORE or ACCUMULATE.
static inline bool op_is_copy_or_fill(const Op *op) {
    return op_info[op->code].accessed == MEASURE_BYTES;
}

static inline Storage op_storage(const Op *op) { return op_info[op->code].storage; }
// It gives a pointer to new memory.
static inline bool op_is_allocation(const Op *op) { return op_storage(op) != STORAGE_NONE; }
ByteCount op_allocated_bytes(const Op *allocation);
Op *typing_cast(const Value *block); // A cast that shows what a new block is used as, or null.

// ---- Walking ----

// Ops and their values mostly lie in memory in program order, so a walk asks early for those that
// it will probably come to. Large functions do not fit in the cache.
static inline void op_prefetch(const Op *op, int direction) {
    enum { DISTANCE = 2048, LINE = 64, LINES_OF_VALUES = 3 };
    uintptr_t ahead = (uintptr_t)direction * DISTANCE;
    // NOLINTBEGIN(performance-no-int-to-ptr): the addresses may lie outside any object.
    __builtin_prefetch((const void *)((uintptr_t)op + ahead));
    for (uintptr_t line = 0; line < LINES_OF_VALUES; line++)
        __builtin_prefetch((const void *)((uintptr_t)op->operands.items + ahead + line * LINE));
    // NOLINTEND(performance-no-int-to-ptr)
}

// The op after `op` in program order, entering regions, without leaving `root`.
Op *op_next_across_regions(const Op *op, const Region *root);
static inline Op *op_next_nested(const Op *op, const Region *root) { // The same, but faster.
    op_prefetch(op, 1);
    return op->next && !op->region_count ? op->next : op_next_across_regions(op, root);
}

// The body may erase or move the current op, but not its neighbour.
#define FOR_EACH_OP(op, region)                                                                    \
    for (Op *op = (region)->first, *op##_next;                                                     \
         op && (op_prefetch(op, 1), op##_next = op->next, true); op = op##_next)
#define FOR_EACH_OP_BACKWARD(op, region)                                                           \
    for (Op *op = (region)->last, *op##_next;                                                      \
         op && (op_prefetch(op, -1), op##_next = op->previous, true); op = op##_next)
// The body must leave the current op in place; `region_ops` gives a list that allows any edit.
#define FOR_EACH_NESTED_OP(op, region)                                                             \
    for (Op *op = (region)->first; op; op = op_next_nested(op, region))
// The same for `outer` itself, and then the ops within it.
#define FOR_EACH_OP_FROM(op, outer)                                                                \
    for (Op *op = (Op *)(outer); op && op != (outer)->next;                                        \
         op = op_next_nested(op, (outer)->parent))
// The body may change the current use, but no other.
#define FOR_EACH_USE(use, value)                                                                   \
    for (Use *use = (value)->uses, *use##_next; use && (use##_next = use->next, true);             \
         use = use##_next)

OpList region_ops(Context *context, const Region *region); // At every depth, in program order.
int region_size(const Region *region);                     // The length of that list.
OpList region_ops_with(Context *context, const Region *region, Opcode code); // A part of it.
Op *region_find_op(const Region *region, bool (*test)(const Op *op)); // The first there, or null.
Op *op_find_from(const Op *outer, bool (*test)(const Op *op));        // It may be `outer` itself.
// The first in any of the `reachable_functions`.
Op *find_reachable_op(Module *module, Function *root, bool (*test)(const Op *op));

typedef struct {
    int op_count, value_count;
} Numbering;

// Gives the ops and the values of `region` dense indices in program order, for side tables.
Numbering ir_number(Region *region);

#endif
