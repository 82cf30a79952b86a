// counts.h: the integers and the loops of generated code, as formulas of the entry's inputs.
#ifndef ADC_SCHEDULE_TAPES_COUNTS_H
#define ADC_SCHEDULE_TAPES_COUNTS_H

#include "ir/ir.h"
#include "schedule/tapes/formula.h"
#include "support/pointer_map.h"
#include "support/string_map.h"

// One call of a function, within the calls that lead to it.
typedef struct CallFrame CallFrame;
struct CallFrame {
    Context *context;
    StringMap **quantities; // By name. All frames share them.
    const Function *function;
    CallFrame *caller; // Null for the entry.
    const Op *call;
    bool is_recursive; // It then stands for all the calls of the recursion.
    PointerMap *formulas, *counters;
};

// A quantity that no formula of the inputs gives.
Formula unknown_count(const CallFrame *frame, const char *name, const char *meaning);
Formula formula_of(CallFrame *frame, const Value *number);

// What all the iterations of a loop come to, and what the largest does.
Formula summed_over(CallFrame *frame, const Op *loop, Formula each);
Formula greatest_over(CallFrame *frame, const Op *loop, Formula each);

#endif
