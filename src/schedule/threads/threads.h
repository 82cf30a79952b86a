// threads.h: hands loops to OpenMP's threads, once no more derivatives will be taken.
//
// The IR keeps the meaning that it has on one thread. A loop is cut into chunks, each with its own
// tapes, scratch and partial sums, and the loop over the chunks is marked OP_THREADED:
//
//     for phase in [0, phases):
//         for chunk in [0, chunks), on threads:
//             the loop, over piece number chunk * phases + phase
//     add up what the pieces left
#ifndef ADC_SCHEDULE_THREADS_THREADS_H
#define ADC_SCHEDULE_THREADS_THREADS_H

#include "transform/logic.h"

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

#endif
