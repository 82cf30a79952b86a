// module.h: a whole program: the functions and globals of all its files, linked.
#ifndef ADC_IR_MODULE_H
#define ADC_IR_MODULE_H

#include "ir/target.h"
#include "ir/type.h"
#include "support/diagnostic.h"
#include "support/memo.h"

typedef struct Value Value;
typedef struct Region Region;
typedef struct CallModel CallModel;
typedef ARRAY(Value *) ValueList;

typedef enum {
    LINKAGE_INTERNAL, // `static`, or made by adc: output that uses it carries a copy.
    LINKAGE_EXTERNAL, // The user's program or a library defines it: output only declares it.
    LINKAGE_EXPORTED, // Output defines it for the user to call.
} Linkage;

// How output refers to a function or a global that it does not define.
typedef struct {
    const Header *header;      // Null if it is first declared in a source file.
    const char *label;         // The name that `__asm__` gives it, or null.
    const char *embedded_name; // Its name in the source that output takes in, or null.
    bool is_weak; // Another file may replace its definition; if it has none, it may be null.
} Linking;

static inline bool is_system_symbol(Linking linking) {
    return linking.header && linking.header->is_system;
}

// Why a function's body could not be lowered. It becomes an error only if the body is needed.
typedef struct Refusal {
    Location location;
    const char *message;
    const char *advice;   // May be null.
    ValueList mentions;   // The addresses of the globals and functions that the code names.
    struct Refusal *next; // Another reason, further on in the same function; or null.
} Refusal;

// Reports this one, which may be null, and those that follow it as errors.
void report_refusals(Context *context, const Refusal *refusal);

// Where the derivative of a call comes from.
typedef enum {
    DERIVE_FROM_BODY,
    DERIVE_AS_CONSTANT, // There is none.
    DERIVE_BY_RULE,
} Derivation;

typedef struct {
    struct Function *forward, *reverse, *release;
} SplitRule;

// The user's derivatives of a function, with the signatures that adc would give them. Any but one
// may be missing.
typedef struct {
    struct Function *jvp, *vjp;
    SplitRule split;
    // Runs `split.forward`. Gives the result and then the rule's tape; or for a scalar function,
    // the result and then the partial for each floating parameter.
    struct Function *first_pass;
    struct Function *release_block; // `split.release`, for a void *.
    bool is_scalar;                 // The function gives a float, and takes no pointer to one.
    bool takes_constants;           // A pointer that has no shadow is passed as its own.
} Rules;

// What code takes for granted of the machine that its source was read for, and not every one has.
typedef enum {
    ASSUMES_WORD_SIZES = 1, // Those of long and of pointers.
    ASSUMES_CHAR_SIGN = 2,
    ASSUMES_WIDE_ENUMS = 4,
    ASSUMES_LONG_DOUBLE_SIZE = 8,
    ASSUMES_LONG_OFFSETS = 16, // A long is as wide as a pointer.
} Assumption;

// Who wrote a function's body. All but generated code is prepared and simplified before output
// carries it, and gets the warnings that are meant for the user.
typedef enum {
    ORIGIN_GENERATED,    // A transform built it, and has finished it.
    ORIGIN_SOURCE_FILE,  // It is defined in one of the files given.
    ORIGIN_LIBRARY,      // It is defined in a header, or not at all.
    ORIGIN_RUNTIME,      // It is one of adc's derivative rules for a library.
    ORIGIN_REWRITTEN,    // It is adc's version of the user's code, or an adapter that calls that.
    ORIGIN_WORKING_COPY, // It does what its `source` does, and is specialised for one entry.
} FunctionOrigin;

typedef enum {
    FUNCTION_KERNEL = 1, // Each thread of a launch runs it. It gives nothing, and nothing calls it.
    FUNCTION_NEVER_RETURNS = 2,
    FUNCTION_NEVER_INLINED = 4,
    FUNCTION_UNDECLARED = 8, // Its prototype may be in a header that has yet to be generated.
    FUNCTION_PART = 16,      // It was cut from a long function, and no C compiler may put it back.
    FUNCTION_RUNS_AT_START = 32, // It is a constructor: it runs before `main`.
    FUNCTION_FALLBACK = 64,      // It is the version of a derivative for arrays that overlap.
    FUNCTION_INTRINSIC = 1024,   // It is a vector instruction, which output calls by its name.
} FunctionFlag;

enum { LARGEST_BLOCK = 1024 }; // In threads, in CUDA and HIP.

// What a kernel's source says of the blocks that it is launched with. Each is 0 if it does not say.
typedef struct {
    int most_threads;
    int sizes[3];
} BlockBounds;

// A function with a signature follows C's calling convention. Where that passes an aggregate, the
// IR passes a pointer to a copy that the callee may change; where it returns one, the IR passes a
// pointer to a buffer for it as an extra first argument. A function without a signature is
// internal, is only called directly, and takes and gives what its body does, which may be several
// results.
typedef struct Function {
    const char *name; // Unique among external functions only.
    Linkage linkage;
    Linking linking;
    const Type *signature; // Declared; may be null.
    TypeList results;      // The types that its body yields.
    Region *body;          // Null if there is no definition, or there is a refusal.
    const Refusal *refusal;
    Location location;
    FunctionOrigin origin;
    struct Function *source;  // The one that it is a variant or a working copy of, or null.
    const char *comment;      // Lines of text to put above it in output, or null.
    unsigned flags;           // Of FunctionFlag.
    const char *cpu_features; // What its `target` attribute asks for, such as `avx2,fma`; or null.
    BlockBounds bounds;       // Of a kernel.
    Derivation derivation;    // Calls are never inlined unless it is from the body.
    Rules *rules;             // Null unless the derivation is by rule.
    // What the analyses go by in place of its body or its name, or null; see analysis/calls.
    const CallModel *model;
    Value *address;
    // If output has it for each size of vector: its versions for the two that are not VECTOR_BYTES.
    struct Function *narrow, *wide;
} Function;

static inline bool is_kernel(const Function *function) { return function->flags & FUNCTION_KERNEL; }
static inline bool never_returns(const Function *function) {
    return function->flags & FUNCTION_NEVER_RETURNS;
}

static inline bool is_fallback(const Function *function) { // Or a variant of one.
    return function && ((function->flags & FUNCTION_FALLBACK) || is_fallback(function->source));
}

static inline bool has_own_body(const Function *function) { // Which no other file may replace.
    return function->body && !function->linking.is_weak;
}

static inline bool is_defined_in_output(const Function *function) {
    return function->body && function->linkage != LINKAGE_EXTERNAL;
}

typedef ARRAY(Function *) FunctionList;

// The initial contents of a global, in the shape of its type. A null Initializer is all zeros.
typedef struct Initializer {
    Value *value;   // Of a scalar: a constant. An address need not have the scalar's type.
    int64_t offset; // Bytes to add to a global's address.
    ARRAY(struct Initializer *) parts; // By element or field; may stop early. A union has one set.
} Initializer;

static inline const Initializer *initializer_part(const Initializer *whole, int64_t position) {
    return whole && position < whole->parts.count ? whole->parts.items[position] : NULL;
}

typedef struct Global {
    const char *name; // Unique among external globals only.
    Linkage linkage;
    Linking linking;
    const Type *declared;
    Initializer *initializer;
    Function *setup; // Null, or the function of adc's own that gives it its value before `main`.
    const Refusal *refusal; // Why its initialiser could not be lowered, or null.
    Location location;
    bool is_defined;  // In one of the files given, and not weakly.
    bool is_constant; // Nothing can change it: it is const, a literal, or static and unwritten.
    bool is_literal;  // A string literal; its name means nothing.
    bool is_thread_local;
    bool is_shared; // Each block of a kernel has one. Preparing the kernel makes it an OP_SHARED.
    bool has_no_derivative; // The user says so, of it and of what it points to.
    bool is_shadow;         // adc made it, to hold the derivatives of another.
    Value *address;
} Global;

typedef ARRAY(Global *) GlobalList;
typedef struct ConstantEntry ConstantEntry;

enum { MOST_SNAPSHOTS = 1000000 };

// The user's wish that a loop be reversed from snapshots.
typedef struct {
    Location loop;
    int snapshots;
} Checkpoint;

// What output asserts if it includes a header that has several implementations.
typedef struct {
    const char *include, *test, *message;
} HeaderCheck;

typedef struct {
    Context *context;
    TypeTable *types;
    FunctionList functions;
    GlobalList globals;
    // Macros such as `_GNU_SOURCE 1` that system headers were read under, as after #define.
    StringList feature_macros;
    StringList files_read; // Sources and headers, each once.
    StringList fragments;  // The inputs that were read only where another input includes them.
    unsigned assumptions;  // Of Assumption: those that output must assert.
    bool is_freestanding;  // Output has no heap and no stdio.
    bool has_markers;      // Calls in the source say what has a shadow, and no option does.
    bool is_portable;      // Output has no vectors of adc's making.
    int vector_bytes;      // The size of those, or 0 if output has code for each size.
    Target target;
    bool has_threads; // Output may share loops among OpenMP's threads.
    FunctionList
        library_rules; // Those of runtime/ that fit the headers which the program includes.
    ARRAY(HeaderCheck) header_checks;
    ValueList named_integers;
    ARRAY(Checkpoint) checkpoints;
    int64_t tape_budget; // The bytes of tape beyond which a loop is cut into segments; 0 if unset.
    ConstantEntry *constants;
    Memo *side_tables;
} Module;

Module *module_new(Context *context);
// Takes `results` from the signature, if there is one. The function has no body yet, and its
// origin is ORIGIN_GENERATED.
Function *module_add_function(Module *module, const char *name, Linkage linkage,
                              const Type *signature);
Global *module_add_global(Module *module, const char *name, Linkage linkage, const Type *declared);

// What one pass or feature knows of a function, a global or an op is no part of the IR, but lies in
// a side table that its own file defines. This gives the object's record there, which starts
// zeroed. A clone does not inherit it.
void *side_record(const Module *module, const MemoTable *table, const void *object);

// The types of the IR arguments that stand for a signature's parameters.
TypeList signature_argument_types(Module *module, const Type *signature);

const char *without_builtin_prefix(const char *name);

// The name that the user knows the function by, though it may be a variant of theirs.
const char *source_name(const Function *function);
Function *original_of(Function *function); // What a working copy was copied from; else itself.

// A walk stops, and gives true, as soon as its visitor does.
typedef bool ValueVisitor(void *state, Value *value);

bool visit_initializer(const Initializer *initializer, ValueVisitor *visit, void *state);
// Visits the addresses in the body of the function at `address`, or all the initial contents of the
// global there.
bool visit_addresses(const Value *address, ValueVisitor *visit, void *state);
bool initializer_holds(const Initializer *initializer, const Value *value);

// `root`, then every function whose address its body can reach, through globals too.
FunctionList reachable_functions(Module *module, Function *root);
FunctionList reachable_from_any(Module *module, FunctionList roots); // Each once.
bool calls_itself(Module *module, Function *function); // One of those calls it by name.

int snapshots_at(const Module *module, Location loop); // 0 if it has no checkpoint.

bool global_list_contains(GlobalList globals, const Global *global);
bool function_list_contains(FunctionList functions, const Function *function);

#endif
