// counters.c: takes back what a rule's own runs of the residual add to the program's counters.
//
// The stand-in loads each counter after the solver, and stores it again at its end. That needs an
// address which it can work out safely. derive/repeated_updates.c refuses a use of any other
// counter.
#include "driver/implicit/rule.h"

#include "analysis/calls/solvers.h"
#include "ir/clone.h"

enum { MOST_CALLS_FOLLOWED = 500 };

typedef struct {
    Draft *draft;
    Module *module;
    bool keeps_pointers; // The residual stores none, so they can be loaded before it runs.
    int budget;
    SavedCounterList saved;
} CounterSaver;

// `is_sure` says that the residual always uses the pointer, which therefore is valid.
static bool can_rebuild(const CounterSaver *saver, const CallPath *path, const Value *value,
                        bool is_sure) {
    if (value->kind == VALUE_GLOBAL) // A helper may be called as it is, and keep its statics.
        return !path || value->global->linkage != LINKAGE_INTERNAL;
    if (ir_is_constant(value))
        return value->kind == VALUE_INTEGER;
    const Value *actual = passed_for(path, value);
    if (path && actual)
        return can_rebuild(saver, path->outer, actual, is_sure);
    if (!value->op)
        return is_sure && !value->region->owner && value->position < saver->draft->primals.count &&
               !is_aggregate(saver->draft->primals.items[value->position]->declared->plain);
    bool is_safe_load =
        value->op->code == OP_LOAD && is_pointer(value->type) && is_sure && saver->keeps_pointers;
    if (!is_safe_load && !op_moves_pointer(value->op))
        return false;
    FOR_EACH (Use *const, use, value->op->operands)
        if (!can_rebuild(saver, path, (*use)->value, is_sure))
            return false;
    return true;
}

static Value *rebuild(CounterSaver *saver, const CallPath *path, Value *value) {
    Builder *b = &saver->draft->b;
    if (ir_is_constant(value))
        return value;
    if (!value->op)
        return ir_convert(b,
                          path ? rebuild(saver, path->outer, passed_for(path, value))
                               : saver->draft->primals.items[value->position],
                          value->type);
    ValueMap map = {.context = saver->module->context};
    FOR_EACH (Use *const, use, value->op->operands)
        if (!ir_is_constant((*use)->value))
            value_map_set(&map, (*use)->value, rebuild(saver, path, (*use)->value));
    return op_result(clone_op(b, value->op, &map));
}

static void save_within(CounterSaver *saver, const CallPath *path, const Function *function,
                        bool always_runs) {
    FOR_EACH_NESTED_OP (op, function->body) {
        bool is_sure = always_runs && !op_enclosing(op);
        const Function *callee = defined_callee(op);
        if (callee && !is_being_called(path, callee) && saver->budget-- > 0)
            save_within(saver, &(CallPath){op, path}, callee, is_sure);
        if (op->code != OP_STORE || !op_is_plain(op) || !is_integer(op_operand(op, 1)->type) ||
            !updated_load(saver->module->context, op) ||
            !can_rebuild(saver, path, op_operand(op, 0), is_sure))
            continue;
        Value *cell = rebuild(saver, path, op_operand(op, 0));
        Value *count = ir_named(ir_load(&saver->draft->b, cell), "count");
        PUSH(saver->module->context, saver->saved, ((SavedCounter){cell, count}));
    }
}

static bool stores_pointer(const Op *op) {
    return op->code == OP_STORE && is_pointer(op_operand(op, 1)->type) &&
           !ir_is_own_variable(op_operand(op, 0));
}

SavedCounterList save_counters(Draft *draft, Function *residual) {
    Module *module = draft->b.module;
    CounterSaver saver = {draft, module, !find_reachable_op(module, residual, stores_pointer),
                          .budget = MOST_CALLS_FOLLOWED};
    save_within(&saver, NULL, residual, true);
    return saver.saved;
}

void restore_counters(Builder *b, SavedCounterList saved) {
    FOR_EACH (const SavedCounter, counter, saved)
        ir_store(b, counter->cell, counter->count);
}
