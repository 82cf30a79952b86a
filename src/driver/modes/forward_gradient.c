// forward_gradient.c: the gradient by a few scalars as one wide tangent, which needs no tape.
#include "driver/modes/matrix.h"

#include "analysis/program.h"
#include "driver/modes/wrapper.h"

static bool is_scalar_input(const Primal *parameter, const Type *type) {
    return parameter->is_input && !parameter->is_output && parameter->declared->plain == type;
}

static bool has_rules(Module *module, Function *entry) {
    FunctionList reached = reachable_functions(module, entry);
    FOR_EACH (Function *const, function, reached)
        if ((*function)->rules)
            return true;
    return false;
}

bool may_take_forward_gradient(Module *module, const Derivative *gradient) {
    const Type *type = gradient->function->signature->element->plain;
    int inputs = 0;
    FOR_EACH (const Primal, parameter, gradient->parameters) {
        if (parameter->members.count ||
            (parameter->role != ROLE_CONSTANT && !is_scalar_input(parameter, type)))
            return false;
        inputs += parameter->is_input;
    }
    return is_float(type) && inputs <= USUAL_WIDTH && !gradient->globals.count &&
           !gradient->runtime_activity && !has_rules(module, gradient->function);
}

static Function *build_row(Logic *logic, const Derivative *gradient) {
    Derivative jacobian = *gradient;
    jacobian.name = format(logic->module->context, "%s_jacobian", gradient->function->name);
    jacobian.linkage = LINKAGE_INTERNAL;
    jacobian.form = FORM_JACOBIAN;
    jacobian.result = RESULT_HAS_SHADOW;
    jacobian.direction = DIRECTION_FORWARD;
    jacobian.is_direction_given = true;
    jacobian.width = 0;
    return build_jacobian(logic, &jacobian);
}

Function *build_forward_gradient(Logic *logic, const Derivative *gradient) {
    Module *module = logic->module;
    Signature signature = signature_of(module, gradient, PASS_WHOLE);
    PrimalList inputs = in_matrix_order(module->context, signature.primals, true);
    Draft draft = draft_from(module, &signature, gradient->function->location);
    Builder *b = &draft.b;
    const Type *row =
        type_sequence(module->types, TYPE_ARRAY, signature.result->plain, inputs.count);
    Value *slopes = ir_decay(b, ir_variable(b, row, "slopes"));
    PUSH(module->context, draft.primals, slopes);
    Op *call = ir_call(b, build_row(logic, gradient), draft.primals);
    for (int i = 0; i < inputs.count; i++)
        ir_accumulate(b, draft.passed[inputs.items[i].number].as[PARAMETER_SHADOW],
                      ir_load(b, ir_index(b, slopes, ir_int(b, i))));
    Function *built = draft_finish(&draft, gradient->name, gradient->linkage, op_result(call));
    absorb_call(logic, built, call);
    built->comment = derivative_comment(module, gradient);
    return built;
}
