// comments.c: says what to pass for each shadow, and what comes back in it.

#include "driver/modes/modes.h"

static const char *describe_adjoint(Context *context, const Parameter *shadow) {
    const char *name = spelling_of(shadow->primal);
    if (shadow->preset == PRESET_SEED)
        return format(context, "seed it with the weights of %s. The seed is consumed.", name);
    return format(context, "the derivative by %s is added to it. %s", name,
                  shadow->preset == PRESET_ZERO
                      ? "Zero it first."
                      : format(context, "Where %s is written, seed it; elsewhere, zero it.", name));
}

static const char *describe_tangent(Context *context, const Parameter *shadow) {
    const char *name = spelling_of(shadow->primal);
    bool is_of_hvp = shadow->kind == PARAMETER_DIRECTION;
    if (shadow->preset == PRESET_ZERO)
        return format(context, "zero it first; it gets the derivative of %s%s.",
                      is_of_hvp ? "" : "what is written to ", name);
    return format(context, "the direction in which %s moves.%s", name,
                  shadow->primal->is_output && !is_of_hvp
                      ? format(context, " It gets the derivative of what is written to %s.", name)
                      : "");
}

static void describe_shadow(Text *text, const Derivative *derivative, const Parameter *shadow) {
    const Primal *primal = shadow->primal;
    text_format(text, "\n  %s: ", shadow->name);
    if (shadow->kind == PARAMETER_PRODUCT)
        text_format(text, "the derivative of d_%s in that direction is added to it.", primal->name);
    else if (shadow->kind == PARAMETER_DIRECTION || derivative->direction == DIRECTION_FORWARD)
        text_append(text, describe_tangent(text->context, shadow));
    else
        text_append(text, describe_adjoint(text->context, shadow));
    if (primal->role == ROLE_DISCARDED &&
        (derivative->form != FORM_HVP || shadow->kind == PARAMETER_PRODUCT))
        text_format(text, " What %s holds afterwards is unspecified.", spelling_of(primal));
}

static const char *describe_result(const Parameter *shadow) {
    if (shadow->preset == PRESET_SEED)
        return "the weight of";
    return type_holds_float(shadow->primal->declared) ? "gets the derivative of"
                                                      : "gets the shadow of";
}

const char *shadow_comment(Module *module, const Derivative *derivative) {
    Text text = {.context = module->context};
    Signature signature = signature_of(module, derivative, PASS_WHOLE);
    const Parameter *result = NULL;
    FOR_EACH (const Parameter, parameter, signature.parameters)
        if (parameter->primal->number == RESULT_NUMBER)
            result = parameter;
        else if (parameter->kind != PARAMETER_PRIMAL && parameter->name &&
                 derivative->linkage != LINKAGE_INTERNAL)
            describe_shadow(&text, derivative, parameter);
    FOR_EACH (const Parameter, global, signature.globals)
        describe_shadow(&text, derivative, global);
    if (result)
        text_format(&text, "\n  %s: %s the result.", result->name, describe_result(result));
    if (derivative->width > 1)
        text_format(&text,
                    "\nThere are %d directions, side by side: element i has [i * %d + lane].",
                    derivative->width, derivative->width);
    if (derivative->runtime_activity)
        text_append(&text, "\nA pointer that is passed as its own shadow is constant.");
    return text_string(&text);
}

static void list_side(Text *text, const char *side, PrimalList primals, bool are_inputs) {
    PrimalList listed = in_matrix_order(text->context, primals, are_inputs);
    text_format(text, "\n  %s: each floating value of ", side);
    FOR_EACH (const Primal, primal, listed) {
        const char *name = primal->number == RESULT_NUMBER ? "the result" : spelling_of(primal);
        text_format(text, "%s%s", primal == listed.items ? "" : ", ",
                    name ? name : "an unnamed parameter");
    }
    text_append(text, ".");
}

static void list_sides(Text *text, const Derivative *derivative) {
    PrimalList primals = list_primals(text->context, derivative);
    bool is_square = derivative->form == FORM_HESSIAN;
    if (!is_square)
        list_side(text, "Rows", primals, false);
    list_side(text, is_square ? "Rows and columns" : "Columns", primals, true);
}

static void describe_weights(Text *text, const Signature *signature) {
    FOR_EACH (const Parameter, weight, signature->parameters)
        if (weight->kind == PARAMETER_WEIGHT && weight->primal->number == RESULT_NUMBER)
            text_format(text, "\n  %s: the weight of the result.", weight->name);
        else if (weight->kind == PARAMETER_WEIGHT)
            text_format(text, "\n  %s: a weight for each value of %s.", weight->name,
                        spelling_of(weight->primal));
}

static const char *matrix_comment(Module *module, const Derivative *derivative) {
    Text text = {.context = module->context};
    Signature signature = signature_of(module, derivative, PASS_WHOLE);
    describe_weights(&text, &signature);
    if (is_sparse(derivative)) {
        text_format(&text,
                    "\n  pattern: from %s_pattern, for the same sizes and tables. It serves one "
                    "call at a time.\n  values: gets the entry of row[k] and column[k] in "
                    "values[k], for each k below nonzeros.",
                    derivative->name);
        return text_string(&text);
    }
    list_sides(&text, derivative);
    text_format(&text, "\nThe entry of row r and column c is %s[%s].",
                derivative->form == FORM_HESSIAN ? "hessian" : "jacobian",
                derivative->is_column_major ? "r + c * leading_dimension" : "r * columns + c");
    return text_string(&text);
}

static const char *purpose_of_matrix(const Derivative *derivative) {
    if (derivative->form == FORM_JACOBIAN)
        return "its Jacobian";
    if (is_sparse(derivative))
        return "the lower triangle of the Hessian of its weighted outputs";
    return derivative->has_weights ? "the gradient and the whole Hessian of its weighted outputs"
                                   : "its gradient and the whole of its Hessian";
}

static const char *purpose_of(const Derivative *derivative) {
    if (derivative->form == FORM_HVP)
        return "its gradient, and its Hessian times a direction";
    if (fills_matrix(derivative))
        return purpose_of_matrix(derivative);
    if (derivative->direction == DIRECTION_FORWARD)
        return "the derivative of its outputs in a direction";
    bool is_of_result = derivative->result == RESULT_SEEDED_WITH_ONE &&
                        type_holds_float(derivative->function->signature->element);
    return is_of_result ? "the gradient of its result" : "the gradient of its weighted outputs";
}

const char *derivative_comment(Module *module, const Derivative *derivative) {
    return format(module->context, "Does what %s does, and computes %s.%s",
                  derivative->function->name, purpose_of(derivative),
                  (fills_matrix(derivative) ? matrix_comment : shadow_comment)(module, derivative));
}

const char *sparse_comment(Module *module, const Derivative *derivative, SplitPass pass) {
    Text text = {.context = module->context};
    const char *name = derivative->name;
    if (pass == PASS_WHOLE)
        return derivative_comment(module, derivative);
    if (pass == PASS_RELEASE)
        return format(text.context, "Frees a pattern from %s_pattern, or does nothing with null.",
                      name);
    text_format(&text,
                "Finds the entries that %s_sparse computes: all that may be nonzero for these "
                "sizes and tables, whatever the inputs are. It changes no argument.",
                name);
    list_sides(&text, derivative);
    bool is_by_rows = derivative->layout == LAYOUT_CSR;
    const char *major = is_by_rows ? "row" : "column", *minor = is_by_rows ? "column" : "row";
    text_format(&text,
                "\nEntry k is at row[k] and column[k], which count from 0. Those of %s i are "
                "start[i] up to start[i + 1], in the order of their %ss.",
                major, minor);
    return text_string(&text);
}

void comment_split(Module *module, const Derivative *derivative, const Split *split) {
    Context *context = module->context;
    const char *first = split->first_pass->name;
    split->first_pass->comment = format(
        context,
        "Does what %s does, and gives a tape for %s. The tape refers to the shadows, which "
        "must last as long as it is used. %s",
        derivative->function->name, split->second_pass->name,
        derivative->keeps_arguments ? "Until then, leave unchanged all that the function reads."
                                    : "The other arguments may be changed or freed.");
    split->second_pass->comment =
        format(context,
               "Computes %s, at the point that %s saw. It may be called again with other seeds.%s",
               purpose_of(derivative), first, shadow_comment(module, derivative));
    split->release->comment =
        format(context, "Frees a tape from %s, or does nothing with null.", first);
}
