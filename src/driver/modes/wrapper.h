// wrapper.h: adapts the signatures that users call to the variants that the Logic makes.
//
// The steps are the same for a combined derivative and for a split one, which puts those of the
// second pass in a function of their own.
#ifndef ADC_DRIVER_MODES_WRAPPER_H
#define ADC_DRIVER_MODES_WRAPPER_H

#include "driver/modes/modes.h"

// What the wrapper has for one argument of the entry.
typedef struct {
    const Primal *primal; // Null for the buffer of an aggregate result.
    const Value *source;  // The argument of the working copy.
    Value *argument;      // The wrapper's own.
    Value *given;         // The shadow parameter, or null.
    Value *shadow;        // What the variant gets beside the primal, or null.
    Value *length;        // Of a work array.
} Slot;

static inline bool has_member_shadows(const Slot *slot) { // In place of one of its own.
    return slot->primal && slot->primal->member && !slot->primal->member->is_whole;
}

typedef struct MemberShadows MemberShadows;

enum { LARGEST_STACK_SHADOW = 4096 }; // In bytes.

typedef struct {
    Logic *logic;
    const Derivative *derivative;
    DerivativeKey key;
    Draft draft;
    ARRAY(Slot) slots;
    Value *result_shadow;   // The parameter `d_return` for a result that is no aggregate, or null.
    MemberShadows *members; // Null unless it has built shadows for members.
    bool is_one_version; // Of two. A split derivative's handle then starts with `is_apart`, a bool.
} Wrapper;

// Analyses the entry. Fails unless its derivative will be right.
Wrapper wrapper_new(Logic *logic, const Derivative *given);
// Starts a function of the derivative, and hands its parameters to the slots.
void draft_pass(Wrapper *wrapper, SplitPass pass);

// These two add to the variant's arguments, and the other two take its results from `next` on.
void prepare_shadows(Wrapper *wrapper, Value *tape, ValueList *arguments);
void prepare_seeds(Wrapper *wrapper, ValueList *arguments);
int deliver_results(Wrapper *wrapper, const Op *call); // Returns how many it took.
void deliver_derivatives(Wrapper *wrapper, const Op *call, int next);

// Inlines the call to the variant, and simplifies.
Function *finish_wrapper(Wrapper *wrapper, const char *name, Op *call, Value *result);
// Takes in the body of the derivative that a finished draft calls, unless that is huge.
void absorb_call(Logic *logic, Function *function, Op *call);

// These build the derivative of a new wrapper.
Function *build_combined_in(Wrapper wrapper);
Split build_split_in(Wrapper wrapper);
Wrapper split_wrapper_new(Logic *logic, const Derivative *derivative); // With its handle's type.

// Turns each zeroed take from a tape into a take and a fill, in all that the entry reaches. A
// second pass that runs again then clears that memory's shadow, in place of using what the last run
// left. It has to come before the entry is first analysed.
void spell_out_zeroing(Module *module, Function *entry);

// What a size comes to. `arguments` has a value for each parameter.
Value *length_of(Builder *b, const Derivative *derivative, const Function *length,
                 ValueList arguments);

#endif
