// schedule.h: decides how a finished derivative runs, once no more derivatives will be taken of it.
#ifndef ADC_SCHEDULE_SCHEDULE_H
#define ADC_SCHEDULE_SCHEDULE_H

#include "transform/batch/spread.h"

// ---- stencils/: away from the edges of its grid, a stencil needs no tests and no masks ----

// The function must be simplified. The primal keeps every bit.
void simplify_interiors(Logic *logic, Function *function);

// ---- vectors/: the lanes of the source's own vectors go back into vectors ----

// The function must be simplified, and is so afterwards. The primal keeps every bit.
void restore_vectors(Logic *logic, Function *function);

// ---- by_member.c: a function's own arrays of structs become one array for each member ----

void lay_out_by_member(Logic *logic, Function *function);

// ---- nests/: matrix products leave the loops that hold them, and run in tiles ----

// The function must be simplified, and is so afterwards. The primal keeps every bit.
void tile_nests(Logic *logic, Function *function);

// ---- lanes/: independent iterations run side by side, in the lanes of a vector ----

// The function must be simplified. The primal keeps every bit.
void vectorize_loops(Logic *logic, Function *function);
// Readies the draft of a loop that is known to be independent. Gives its estimated time in lanes,
// over that without.
double tune_draft(const Spread *spread);

// ---- bundles/: like operations within one iteration share a vector ----

// For the loops that did not go in lanes. Every result keeps every bit.
void bundle_operations(Logic *logic, Function *function);

// ---- threads/: loops are handed to OpenMP's threads ----
//
// The IR keeps the meaning that it has on one thread. A loop is cut into chunks, each with its own
// tapes, scratch and partial sums, and the loop over the chunks is marked OP_THREADED:
//
//     for phase in [0, phases):
//         for chunk in [0, chunks), on threads:
//             the loop, over piece number chunk * phases + phase
//     add up what the pieces left

// Takes the loops that the source shared, and if asked any other whose iterations are independent.
void thread_loops(Logic *logic, FunctionList functions, bool takes_any);

// What the maker of a loop knows of it, beyond its flags.
typedef struct {
    Value *condition;  // It stays on one thread unless this holds. May be null.
    bool has_own_sums; // No two iterations add to one cell.
} LoopFacts;

const char *thread_loop(Logic *logic, Op *loop, LoopFacts facts); // Gives why not, or null.

// Makes each chunk a function, so that no later pass can make threads share its variables.
void outline_chunks(Logic *logic, FunctionList functions);

// ---- private_scratch.c: iterations that run together get copies of a fused loop's scratch ----

typedef struct {
    Module *module;
    const Op *loop;  // The fused loop.
    const Op *whole; // The op that holds all the code that was made from that loop.
    Op *worker;      // The loop that gets the copies, which are made just before it.
    Value *tape;
    const char *suffix; // It is appended to the names of the copies.
} ScratchSite;

bool is_copyable_scratch(const ScratchSite *site, const Value *pointer);
void copy_scratch(const ScratchSite *site);

// ---- stack/: generated code keeps within about the stack that its source needs ----

// Makes two loops of a function that calls itself at most once on any path, or through a ring of
// others that each make one such call. Returns whether it did.
bool recursion_to_loops(Module *module, Function *function);

// Moves local arrays to the heap until the function's frame is of a modest size.
void shrink_frame(Module *module, Function *function);

// How many more bytes of variables the function may have within that size.
int64_t spare_frame_bytes(Module *module, Function *function);
void move_off_stack(Module *module, Op *variable);

// Erases the FORGETs of a variable that is about to move to other memory.
void drop_forgets(const Op *variable);

// ---- tapes/: how large the tapes get ----

// Reports that as a formula of the function's inputs, with the lines that cause most of it.
void explain_tape_size(Module *module, Function *function, bool says_if_none);

// Sets the `tape_stack_bytes` of each tape that the functions create. Fails at the loop, call or
// allocation that needs memory without a bound, or the heap.
void put_tapes_on_stack(Module *module, FunctionList functions);

// ---- parts/: no function is so long that a C compiler would be slow on it ----

// Leaves any but a very long function as it is. This step comes last, as no analysis could follow
// values through the struct that the parts share.
void cut_into_parts(Module *module, Function *function);

#endif
