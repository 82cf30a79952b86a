// model.h: what a call does when the analyses do not look into the callee's body.
//
// A CallModel says it. Each library that adc knows has a table of them, whose rows are found by the
// function's exact name. Any other function is assumed to do the worst that its origin allows.
#ifndef ADC_ANALYSIS_CALLS_MODEL_H
#define ADC_ANALYSIS_CALLS_MODEL_H

#include "ir/ir.h"

// What a call does with the memory that one argument reaches. If its row gives none of the first
// four, it reads that memory, and writes it unless the prototype says const.
typedef enum {
    ARGUMENT_IS_READ = 1,
    ARGUMENT_IS_WRITTEN = 2,
    ARGUMENT_IS_KEPT = 4,  // The library holds on to the pointer. See CALL_KEEPS_POINTERS.
    ARGUMENT_IS_FREED = 8, // That cannot be put off as a `free` can, so it counts as a write.
    ARGUMENT_IS_DATA = 16, // It is any memory, even where old code declares it as `char *`.
} ArgumentEffect;

enum { MOST_MODELLED_ARGUMENTS = 12, ARGUMENT_EFFECT_BITS = 5 };

// How far a call goes into the array that an argument points to.
typedef struct {
    bool is_known;     // If not, the rest is zero.
    bool ends_at_zero; // It goes no further than a string's terminator.
    int length;        // The position of the argument that bounds the count of elements, or 0.
} ArgumentExtent;

// What holds for a call as a whole.
typedef enum {
    CALL_WRITES_VARIADIC = 1 << 0, // It writes through the arguments that `...` stands for.
    CALL_READS_STATE = 1 << 1,     // What it gives may come from files or from its own memory.
    CALL_WRITES_STATE = 1 << 2,    // What it is given may end up there.
    // It may hold on to pointers, and store them: any that it is given, unless its row says which.
    CALL_KEEPS_POINTERS = 1 << 3,
    CALL_USES_GLOBALS = 1 << 4,   // It may read and write the program's external globals.
    CALL_GIVES_BYTE = 1 << 5,     // Its result is a byte of a file.
    CALL_IS_ERRATIC = 1 << 6,     // It draws a random number, or reads a clock.
    CALL_PRINTS = 1 << 7,         // It only prints, so code that runs again may leave it out.
    CALL_WRITES_NOTHING = 1 << 8, // Whatever its prototype allows.
    // It follows no pointer that it finds in memory, and so calls no function of the program's.
    CALL_IS_SHALLOW = 1 << 9,
    CALL_DATA_IS_VOID = 1 << 10, // Only its `void *` arguments lead to the program's data.
    CALL_COMMUNICATES = 1 << 11, // It sends or receives messages, or acts on those under way.
    CALL_IS_SEALED = 1 << 12,    // See `seal_function`.
    CALL_SETS_HANDLER = 1 << 13, // Its second argument leads to a function that a signal will run.
    CALL_SORTS = 1 << 14, // It only permutes an array, given with its length and an element's size.
    // It only computes with the numbers that its arguments point to, so it may run again.
    CALL_ONLY_COMPUTES = 1 << 15,
    // It frees what its one argument, a handle, stands for. Like `free`, it is put off until a
    // second sweep has ended.
    CALL_CLOSES_HANDLE = 1 << 20,
    // It touches none of the program's memory that the ops just before it do not.
    CALL_TOUCHES_NOTHING_NEW = 1 << 21,
} CallTrait;

struct CallModel {
    const char *names; // Of the functions that the row is for, between spaces.
    unsigned traits;   // Of CallTrait.
    // For each argument from the first: its ArgumentEffects, and above those a bit for each role
    // that it has. A library with derivative rules defines its own roles and kinds of function.
    unsigned arguments[MOST_MODELLED_ARGUMENTS];
    ArgumentExtent extents[MOST_MODELLED_ARGUMENTS];
    uint32_t passive; // A bit for each argument, from the first, that never carries derivatives.
    int kind;
    const char *tangent, *forward, *reverse; // Its derivative rules in runtime/, or null.
};

// ---- The tables ----

// The row that lists the function, or null.
const CallModel *find_row(const CallModel *rows, int count, const Function *function);
const CallModel *libc_model(const Function *function); // Null if it is not listed.

bool is_listed_in_library(const Function *function); // Some library has a row for it.

// Has the analyses take one of adc's own functions for a constant library function, which touches
// no memory of the program's but what its arguments reach.
void seal_function(Function *function);
// Has them take a function to which the user gives rules for one that they cannot see into.
void model_as_ruled(Function *function, bool writes_nothing);

// ---- Questions ----

// These take a null function for the unknown callee of a call through a pointer.
const CallModel *function_model(const Function *function);
bool function_has_trait(const Function *function, CallTrait trait);

unsigned call_traits(const Op *call); // Of CallTrait.

// `position` counts the call's operands, so the first argument is 1.
bool call_may_read(const Op *call, int position);
bool call_may_write(const Op *call, int position);
bool call_may_keep(const Op *call, int position);
ArgumentExtent call_extent(const Op *call, int position);
// Whether the argument is a string, whose bytes are characters and no more.
bool call_takes_text(const Op *call, int position);
// Whether the argument leads to no floating data, even if there is some around it: a stream, the
// state of a clock or a generator, or a passive argument.
bool call_takes_state(const Op *call, int position);

// Whether the call takes only handles and integers, and gives at most a status. Like
// `execute(plan)`, it can only be there for what it does to memory that the handle leads to.
bool call_acts_on_handle(Context *context, const Op *call);

// It is to a vector instruction that has no meaning in ops. Its integers may hold floats' bits.
bool call_is_intrinsic(const Op *call);
// The address of the CALL_CLOSES_HANDLE function that the op calls, now or when a tape ends. Null
// for any other op.
Value *handle_closer(const Op *op);

// Whether the call's result is an integer that could hold a float's bits or digits.
bool call_may_return_bits(const Op *call);

#endif
