// rule_arrays.c: takes the extents of a rule's arrays from its library, or from the user's sizes.
#include "transform/sparse/rule_arrays.h"

#include "transform/derive/library_rules.h"
#include "transform/derive/overrides.h"
#include "transform/derive/sweeps/rule_calls.h"

static bool uses_argument(const Function *function, int position) {
    const ValueList *arguments = &function->body->arguments;
    return position <= arguments->count && arguments->items[position - 1]->uses;
}

bool locates_rule_arrays(const Structure *structure, const Op *call, int position) {
    const Value *operand = op_operand(call, position);
    if (holds_sets(structure, operand))
        return true;
    const LibraryRules *library = library_rules_of(structure->module, op_callee(call));
    if (library)
        return is_integer(operand->type) && uses_argument(library->arrays, position);
    for (int i = 1; i < call->operands.count; i++) {
        const Function *length = length_at_position(structure->module, op_callee(call), i - 1);
        if (length && uses_argument(length, position))
            return true;
    }
    return false;
}

bool has_unsized_arrays(const Structure *structure, const Op *call) {
    if (library_rules_of(structure->module, op_callee(call)))
        return false;
    for (int i = 1; i < call->operands.count; i++)
        if (holds_sets(structure, op_operand(call, i)) &&
            !length_at_position(structure->module, op_callee(call), i - 1))
            return true;
    return false;
}

ArrayRuns *rule_arrays(Logic *logic, Builder *b, const Op *call, ValueList arguments) {
    if (library_rules_of(logic->module, op_callee(call)))
        return describe_arrays(logic, b, op_callee(call), arguments);
    ArrayRuns *runs = NEW_ARRAY(logic->module->context, ArrayRuns, call->operands.count);
    for (int i = 1; i < call->operands.count; i++) {
        const Function *length = length_at_position(logic->module, op_callee(call), i - 1);
        if (length)
            runs[i] = single_run(b, arguments.items[i - 1], compute_length(b, length, arguments));
    }
    return runs;
}
