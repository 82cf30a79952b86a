// comments.c: says what to pass for each shadow, and what comes back in it.
#include "driver/modes/comments.h"

#include "driver/modes/wrapper.h"

typedef void Describe(Text *text, const char *name, bool is_input, bool is_output);

static void describe_adjoint(Text *text, const char *name, bool is_input, bool is_output) {
    text_format(text, "\n  d_%s: ", name);
    if (is_input)
        text_format(text, "the derivative by %s is added to it.", name);
    if (is_input && is_output)
        text_format(text, " Where %s is written, seed it; elsewhere, zero it.", name);
    else if (is_output)
        text_format(text, "seed it with the weights of %s. The seed is consumed.", name);
    else
        text_append(text, " Zero it first.");
}

static void describe_tangent(Text *text, const char *name, bool is_input, bool is_output) {
    text_format(text, "\n  d_%s: ", name);
    if (is_input)
        text_format(text, "the direction in which %s moves.", name);
    if (is_output)
        text_format(text, "%s the derivative of what is written to %s.",
                    is_input ? " It gets" : "zero it first; it gets", name);
}

static void describe_product(Text *text, const char *name, bool is_input, bool is_output) {
    describe_adjoint(text, name, is_input, is_output);
    if (is_input)
        text_format(text, "\n  v_%s: the direction in which %s moves.", name, name);
    else
        text_format(text, "\n  v_%s: zero it first; it gets the derivative of %s.", name, name);
    text_format(text, "\n  hv_%s: the derivative of d_%s in that direction is added to it.", name,
                name);
}

static void describe_shadows(Text *text, const Derivative *derivative, Describe *describe) {
    FOR_EACH (const Parameter, parameter, derivative->parameters) {
        const char *name = parameter->argument->name;
        if (!has_shadow_parameter(parameter) || !name || derivative->linkage == LINKAGE_INTERNAL)
            continue;
        describe(text, name, parameter->is_input, parameter->is_output);
        if (parameter->role == ROLE_DISCARDED)
            text_format(text, " What %s holds afterwards is unspecified.", name);
    }
    FOR_EACH (const InputGlobal, input, derivative->globals)
        describe(text, input->global->name, true, false);
}

static void describe_options(Text *text, const Derivative *derivative) {
    if (derivative->width > 1)
        text_format(text, "\nThere are %d directions, side by side: element i has [i * %d + lane].",
                    derivative->width, derivative->width);
    if (derivative->runtime_activity)
        text_append(text, "\nA pointer that is passed as its own shadow is constant.");
}

static void describe_all(Text *text, const Derivative *derivative, bool is_split) {
    bool is_forward = derivative->direction == DIRECTION_FORWARD;
    const Type *result = derivative->function->signature->element;
    describe_shadows(text, derivative, is_forward ? describe_tangent : describe_adjoint);
    if (derivative->result == RESULT_HAS_SHADOW && type_holds_float(result))
        text_format(text, "\n  d_return: %s the result.",
                    is_forward ? "gets the derivative of" : "the weight of");
    else if (derivative->result == RESULT_HAS_SHADOW && (is_forward || is_split) &&
             type_reaches_float(text->context, result))
        text_append(text, "\n  d_return: gets the shadow of the result.");
    describe_options(text, derivative);
}

static const char *purpose_of(const Derivative *derivative) {
    if (derivative->direction == DIRECTION_FORWARD)
        return "the derivative of its outputs in a direction";
    bool is_of_result = derivative->result == RESULT_SEEDED_WITH_ONE &&
                        type_holds_float(derivative->function->signature->element);
    return is_of_result ? "the gradient of its result" : "the gradient of its weighted outputs";
}

static Text opening(Context *context, const Derivative *derivative, const char *purpose) {
    Text text = {.context = context};
    text_format(&text, "Does what %s does, and computes %s.", derivative->function->name, purpose);
    return text;
}

const char *shadow_comment(Context *context, const Derivative *derivative) {
    Derivative exported = *derivative;
    exported.linkage = LINKAGE_EXPORTED;
    Text text = {.context = context};
    describe_shadows(&text, &exported, describe_adjoint);
    describe_options(&text, &exported);
    return text_string(&text);
}

const char *combined_comment(Context *context, const Derivative *derivative) {
    Text text = opening(context, derivative, purpose_of(derivative));
    describe_all(&text, derivative, false);
    return text_string(&text);
}

void comment_split(Context *context, const Derivative *derivative, const Split *split,
                   bool keeps_arguments) {
    split->first_pass->comment =
        format(context,
               "Does what %s does, and gives a tape for %s. The tape refers to the shadows, which "
               "must last "
               "as long as it is used. %s",
               derivative->function->name, split->second_pass->name,
               keeps_arguments ? "Until then, leave unchanged all that the function reads."
                               : "The other arguments may be changed or freed.");
    Text text = {.context = context};
    text_format(&text,
                "Computes %s, at the point that %s saw. It may be called again with other seeds.",
                purpose_of(derivative), split->first_pass->name);
    describe_all(&text, derivative, true);
    split->second_pass->comment = text_string(&text);
    split->release->comment = format(context, "Frees a tape from %s, or does nothing with null.",
                                     split->first_pass->name);
}

const char *hvp_comment(Context *context, const Derivative *derivative) {
    Text text = opening(context, derivative, "its gradient, and its Hessian times a direction");
    describe_shadows(&text, derivative, describe_product);
    describe_options(&text, derivative);
    return text_string(&text);
}

// ---- Matrices ----

static void list_name(Text *text, bool *is_first, const char *name) {
    text_format(text, "%s%s", *is_first ? "" : ", ", name ? name : "an unnamed parameter");
    *is_first = false;
}

static void list_sides(Text *text, const Derivative *derivative, bool are_inputs) {
    bool is_first = true;
    if (!are_inputs && type_holds_float(derivative->function->signature->element))
        list_name(text, &is_first, "the result");
    for (int rank = 0; rank <= derivative->parameters.count + derivative->globals.count; rank++) {
        FOR_EACH (const Parameter, parameter, derivative->parameters)
            if (are_inputs ? parameter->is_input && parameter->input_rank == rank
                           : parameter->is_output && parameter->output_rank == rank)
                list_name(text, &is_first, parameter->argument->name);
        FOR_EACH (const InputGlobal, input, derivative->globals)
            if (are_inputs && input->rank == rank)
                list_name(text, &is_first, input->global->name);
    }
}

static void describe_layout(Text *text, const char *matrix, MatrixOptions options) {
    text_format(text, "\nThe entry of row r and column c is %s[%s].", matrix,
                options.is_column_major ? "r + c * leading_dimension" : "r * columns + c");
}

const char *jacobian_comment(Context *context, const Derivative *derivative,
                             MatrixOptions options) {
    Text text = opening(context, derivative, "its Jacobian");
    text_append(&text, "\n  Rows: each floating value of ");
    list_sides(&text, derivative, false);
    text_append(&text, ".\n  Columns: each floating value of ");
    list_sides(&text, derivative, true);
    text_append(&text, ".");
    describe_layout(&text, "jacobian", options);
    return text_string(&text);
}

const char *hessian_comment(Context *context, const Derivative *derivative, MatrixOptions options) {
    Text text = opening(context, derivative, "its gradient and the whole of its Hessian");
    text_append(&text, "\n  Rows and columns: each floating value of ");
    list_sides(&text, derivative, true);
    text_append(&text, ".");
    describe_layout(&text, "hessian", options);
    return text_string(&text);
}
