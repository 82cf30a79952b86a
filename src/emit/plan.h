// plan.h: how a function leaves SSA form: which ops are written, where, and into which variables.
//
// The plan is a side table. It changes nothing in the IR but the numbering.
#ifndef ADC_EMIT_PLAN_H
#define ADC_EMIT_PLAN_H

#include "emit/expression.h"

typedef struct Statement Statement;

typedef struct {
    int first, last;
} Interval;

typedef ARRAY(Interval) IntervalList;

// A C variable. It holds one value, or several that are never live together.
struct Variable {
    const char *wish;   // A source name, or null.
    const Value *value; // The first that it holds.
    IntervalList live;  // Sorted and disjoint.
    Variable *merged;   // The variable that took over its values, or null.

    // The rest is set as the function is written.
    const char *name;
    const Type *type;
    bool is_object;         // The IR's value is its address.
    bool is_array;          // Of an object: that is the address of its first element.
    Statement *declaration; // Null for a parameter.
    const Op *set_for;      // A yield whose value it was declared with, or null.
    int depth;              // Of the block that declares it.
    int read_count;
};

typedef enum { PLACED_NOWHERE, PLACED_AS_STATEMENT, PLACED_AT_USES } Placement;

typedef struct {
    Placement placement;
    ValueList inputs; // The operands that its text reads.

    // A region's *outcome* is what the function returns, or whether the loop goes round again. If
    // its last op is an IF that settles that, the yield has a `tail` and each arm has an outcome.
    Value *outcome;
    const Op *tail;

    // Of an IF that is a statement.
    int levels;         // How deep it would nest.
    const Region *rest; // An arm that is written after it, and that the other jumps past; or null.
} OpPlan;

typedef struct {
    bool is_needed;
    int use_count;         // Among the inputs of ops.
    const Op *user;        // One of those ops.
    Variable *variable;    // Null if it is written out at its uses, or not at all.
    const Op *last_reader; // While lives are being found: the latest statement to read it.
} ValuePlan;

typedef struct {
    Context *context;
    Module *module;
    const Function *function;
    Numbering numbering;
    OpPlan *ops;
    ValuePlan *values;
    bool is_cplusplus;
} FunctionPlan;

static inline OpPlan *op_plan(const FunctionPlan *plan, const Op *op) {
    return &plan->ops[op->index];
}

static inline ValuePlan *value_plan(const FunctionPlan *plan, const Value *value) {
    return &plan->values[value->index];
}

static inline bool is_statement(const FunctionPlan *plan, const Op *op) {
    return op_plan(plan, op)->placement == PLACED_AS_STATEMENT;
}

// The op that gives `value`, if it is written out where the value is used.
static inline const Op *inline_op(const FunctionPlan *plan, const Value *value) {
    bool is_inline =
        value->kind == VALUE_RESULT && op_plan(plan, value->op)->placement == PLACED_AT_USES;
    return is_inline ? value->op : NULL;
}

// Whether `op` is an IF that is written as an expression, with its yields as the operands.
static inline bool is_conditional(const FunctionPlan *plan, const Op *op) {
    return op->code == OP_IF && op_plan(plan, op->regions[0]->last)->placement == PLACED_AT_USES;
}

// ---- The four steps, in order ----

FunctionPlan *plan_needs(Context *context, const CUnit *unit, const Function *function); // needs.c
void plan_placement(FunctionPlan *plan);     // placement.c
void plan_variables(FunctionPlan *plan);     // variables.c
void plan_ladders(const FunctionPlan *plan); // ladders.c

// ---- needs.c ----

bool op_writes_memory(const Op *op); // Itself, not through its regions.
// What a comparison gives whatever its operands are, or null. Compilers warn about such tests.
Value *foregone_result(Module *module, const Op *op);

// ---- placement.c ----

// The first result of an IF that is needed.
Value *needed_result(const FunctionPlan *plan, const Op *branch);
// The typed pointer that a new heap block's variable holds in place of its `void *`, or else the
// value itself.
const Value *held_as(const FunctionPlan *plan, const Value *value);
// The signature of what a CALL calls, or null if it has none.
const Type *call_signature(const Op *call);

#endif
