// forms.c: compares hvp, jacobian and hessian with finite differences, along some directions.
//
// A Jacobian's are those of the function, and the others' are those of its gradient, which has been
// checked by then.
#include "checker.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Check *check;
    const Form *form;
    Point point;
    Elements rows;
    double *seeds; // Of the outputs, for second derivatives.
    double *claims;
    Judgement *judgements;
    Worst last; // Of the last direction.
} FormCheck;

static const char *const form_names[] = {
    [FORM_JACOBIAN] = "jacobian", [FORM_HESSIAN] = "hessian", [FORM_HVP] = "hvp"};

static bool is_wrong_along(void *state, Direction direction) {
    FormCheck *own = state;
    Check *check = own->check;
    Job job = {own->form->call, &direction, .seeds_inputs = true, .weights = own->seeds,
               .form = own->form};
    own->last = (Worst){0};
    if (check->findings.status != STATUS_OK ||
        !adc_call_derivative(check, job, form_names[own->form->kind], own->rows, "for"))
        return false;
    memcpy(own->claims, check->caller.outcome->derivatives, own->rows.count * sizeof(double));
    adc_judge(&own->point, &direction, adc_stretch(check, direction), own->claims, own->judgements);
    for (size_t i = 0; i < own->rows.count; i++) {
        Worst found = adc_judged(check, direction, own->claims[i], own->judgements[i]);
        found.output = own->rows.items[i];
        if (own->judgements[i].verdict != VERDICT_UNSURE)
            adc_record(&own->last, found);
    }
    return own->last.is_wrong;
}

// A direction that is wrong, though none of its components is, has misled the differences.
static void compare_along(FormCheck *own, Direction direction) {
    bool is_misled = is_wrong_along(own, direction) && !adc_narrow(&direction, is_wrong_along, own);
    if (!is_misled && own->last.is_made)
        adc_record(&own->check->findings.worst[COMPARE_JACOBIAN + own->form->kind], own->last);
    if (own->last.is_wrong)
        own->check->mismatch = direction;
}

// The result's seed is 1, as hvp takes no other.
static bool differentiate_gradient(FormCheck *own) {
    Check *check = own->check;
    const Arguments *arguments = &check->caller.arguments;
    own->rows = arguments->inputs;
    own->seeds = adc_allocate(arguments->outputs.count, sizeof(double));
    for (size_t i = 0; i < arguments->outputs.count; i++)
        own->seeds[i] = arguments->outputs.items[i]->root ? check->weights[1][i] : 1;
    Job job = {arguments->problem->vjp, .weights = own->seeds};
    if (!adc_call_derivative(check, job, "reverse", own->rows, "with respect to"))
        return false;
    double *gradient = adc_allocate(own->rows.count, sizeof *gradient);
    memcpy(gradient, check->caller.outcome->derivatives, own->rows.count * sizeof *gradient);
    own->point.outputs = gradient;
    own->point.seeds = own->seeds;
    own->point.meets_flat = false;
    for (int w = 0; w < WEIGHTING_COUNT; w++)
        own->point.weights[w] = check->rates;
    return true;
}

static void check_form(Check *check, const Form *form) {
    enum { MOST_COLUMNS = 8 };
    FormCheck own = {check, form, check->point, check->caller.arguments.outputs};
    if (form->kind != FORM_JACOBIAN && !differentiate_gradient(&own))
        return;
    size_t inputs = check->findings.inputs, channels = own.rows.count + WEIGHTING_COUNT;
    own.claims = adc_allocate(channels, sizeof *own.claims);
    own.judgements = adc_allocate(channels, sizeof *own.judgements);
    for (size_t i = own.rows.count; i < channels; i++)
        own.claims[i] = NAN;
    if (inputs > MOST_COLUMNS)
        compare_along(&own, (Direction){0, inputs, check->rates});
    for (size_t i = 0; i<inputs; i += inputs> MOST_COLUMNS ? inputs - 1 : 1)
        compare_along(&own, (Direction){i, i + 1, check->scales});
    free(own.claims);
    free(own.judgements);
}

void adc_check_forms(Check *check) {
    const Problem *problem = check->findings.problem;
    for (int i = 0; i < problem->form_count && adc_has_passed(check); i++)
        check_form(check, &problem->forms[i]);
}
