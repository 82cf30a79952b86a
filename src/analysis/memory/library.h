// library.h: what a call may do when adc cannot see the callee's body.
#ifndef ADC_ANALYSIS_MEMORY_LIBRARY_H
#define ADC_ANALYSIS_MEMORY_LIBRARY_H

#include "ir/ir.h"

// Every opaque call may read what its arguments reach, and write it unless the prototype says
// const. These say what else it may do.
typedef enum {
    LIBRARY_WRITES_VARIADIC = 1, // Writes through the arguments that `...` stands for.
    LIBRARY_READS_STATE = 2,     // What it gives may come from files or from its own memory.
    LIBRARY_WRITES_STATE = 4,    // What it is given may end up there.
    LIBRARY_KEEPS_POINTERS = 8,  // It may hold on to pointers, and store them.
    LIBRARY_USES_GLOBALS = 16,   // It may read and write the program's external globals.
    LIBRARY_TAKES_BYTES = 32,    // Its `void *`, which old code spells `char *`, is any memory.
    LIBRARY_GIVES_BYTE = 64,     // Its result is a byte of a file.
    LIBRARY_IS_ERRATIC = 128,    // It draws a random number, or reads a clock.
} LibraryTrait;

unsigned library_traits(const Op *call); // Of LibraryTrait.

bool is_listed_in_library(const Function *function); // adc knows what it does.

// `position` counts the call's operands, so the first argument is 1.
bool library_may_write(const Op *call, int position);
// Whether the argument is a string of the C library, whose bytes are characters and no more.
bool library_takes_text(const Op *call, int position);
// Whether the argument leads to no floating data, even if there is some around it: a stream, or the
// state of a clock or a generator.
bool library_takes_state(const Op *call, int position);

// How far a string function writes into its first argument.
typedef struct {
    bool is_known;      // If not, the rest is zero.
    bool ends_at_zero;  // It writes nothing after the terminator.
    int limit_position; // Of the operand that bounds the count of bytes, or 0.
} TextExtent;

TextExtent library_text_extent(const Op *call);

// Whether the call takes only handles and integers, and gives at most a status. Like
// `execute(plan)`, it can only be there for what it does to memory that the handle leads to.
bool library_acts_on_handle(Context *context, const Op *call);

// Whether the call's result is an integer that could hold a float's bits or digits.
bool library_may_return_bits(const Op *call);

#endif
