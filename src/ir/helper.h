// helper.h: calls to the helpers of runtime/helpers/ that are no ops.
//
// Each is a function without a body, which output defines from its text. Analyses know nothing of
// what it does, so these calls belong in wrappers, which nothing differentiates.
#ifndef ADC_IR_HELPER_H
#define ADC_IR_HELPER_H

#include "ir/builder.h"

typedef struct {
    const char *name;      // Null for a function that is no helper.
    const Type *precision; // The float type that it is made for, or null if it has one form.
} HelperName;

// The first call to a helper decides the types of its parameters, and later arguments are converted
// to those. Gives null if `result` is null or void.
Value *ir_call_helper(Builder *b, const char *name, const Type *result, int count,
                      Value *const *arguments);
Value *ir_call_typed_helper(Builder *b, HelperName name, const Type *result, int count,
                            Value *const *arguments);
HelperName helper_name(const Module *module, const Function *function);

// The last two arguments of those calls.
#define ARGUMENTS(...) COUNT_OF(((Value *[]){__VA_ARGS__})), ((Value *[]){__VA_ARGS__})

#endif
