// program.h: the functions that an entry reaches by direct calls, numbered for side tables.
#ifndef ADC_ANALYSIS_PROGRAM_H
#define ADC_ANALYSIS_PROGRAM_H

#include "ir/ir.h"
#include "support/bitset.h"

// The indices of ops and values are unique across the program, and rise in program order within
// each function. They hold until a body is changed or numbered again.
typedef struct {
    Module *module;
    Context *context; // Of its tables, and of those of its analyses.
    Function *entry;
    FunctionList functions; // Those with bodies; callees come first, recursion aside.
    OpList ops;             // By index.
    ValueList values;       // By index.
    Function **owners;      // By op index.
    const Op **first_calls; // By function_index: the call through which it was found.
} Program;

const Program *program_of(Module *module, Function *entry);
// The same, with memory of its own. To release it ends the life of its tables and its analyses.
const Program *releasable_program_of(Module *module, Function *entry);
void release_program(const Program *program);

// A *call group* is the functions of one recursion, or a function that is part of none. This lists
// them all, callees first.
typedef ARRAY(FunctionList) CallGroups;
CallGroups call_groups(const Program *program);

// Per-function tables are indexed as per-op ones are, by the yield that ends the body.
static inline int function_index(const Function *function) { return function->body->last->index; }

// A set of numbered values is a BitSet of their indices. It holds no constant.
static inline bool value_set_has(const BitSet *set, const Value *value) {
    return !ir_is_constant(value) && bitset_has(set, value->index);
}
bool has_operand_in(const BitSet *set, const Op *op);

// The function that a call runs, or null if the op is no call or the call is opaque.
Function *defined_callee(const Op *op);
// Why a call that fails `call_runs_body` is not followed, and what to do about it.
Refusal explain_mismatch(Context *context, const Function *callee);
// The options that make the function a constant. Output cannot copy a static one that was refused,
// so that needs --embed too.
const char *constant_options(Context *context, const Function *function);
bool needs_embedding(const Function *function);
// A call whose callee has no body, is not known, is sealed, or is differentiated by a rule.
bool is_opaque_call(const Op *op);
bool is_constant_call(const Op *op); // Its callee is said to have no derivative.

// Calls `visit` for each pair of values where the op hands `from` to `to` unchanged: across the
// edges of its regions, into and out of a callee, and through a select.
typedef struct FlowVisitor FlowVisitor;
struct FlowVisitor {
    void (*visit)(FlowVisitor *visitor, Value *from, Value *to);
};
void visit_flows(const Op *op, FlowVisitor *visitor);

// ---- sequencing.c ----

// Warns where a result rests on an order of evaluation that C leaves open, in all that the entries
// reach. The module must be as the frontend gave it, so that an op's operands are still the trees
// of its subexpressions.
void warn_of_open_order(Module *module, FunctionList entries);

#endif
