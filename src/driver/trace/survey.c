// survey.c: lists a model's sites, and finds the mistakes that show in its text.
#include "driver/trace/survey.h"

#include "analysis/calls/model.h"
#include "driver/driver.h"
#include "support/pointer_map.h"
#include "support/spelling.h"
#include "transform/trace/sites.h"
#include "transform/trace/store.h"

#include <string.h>

typedef struct {
    Module *module;
    PointerSet *seen;
    SiteList sites;
} Survey;

// ---- Addresses ----

static const char *constant_address(Context *context, const TraceSite *site) {
    AddressStem stem = address_stem(context, site->address);
    return stem.is_indexed ? NULL : stem.text;
}

static bool runs_with(const Op *op, const Op *other) {
    return op_ancestor_in(op, other->parent) || op_ancestor_in(other, op->parent);
}

// The store finds the repeats that depend on the run. `earlier` are of the same function.
static void check_address(Context *context, const TraceSite *site, SiteList earlier) {
    const char *stem = address_stem(context, site->address).text;
    const char *address = constant_address(context, site);
    Location location = site->call->location;
    if (stem && strchr(stem, '/'))
        fail(context, location, "the address '%s' holds a '/', which joins the parts of a path",
             stem);
    const Op *outer = op_enclosing(site->call);
    if (address && outer && outer->code == OP_FOR)
        fail(context, location,
             "the address '%s' is used again in each iteration; write ADC_AT(\"%s\", index)",
             address, address);
    for (int i = 0; address && i < earlier.count; i++) {
        const char *other = constant_address(context, &earlier.items[i]);
        if (!other || strcmp(other, address) != 0 || !runs_with(site->call, earlier.items[i].call))
            continue;
        report(context, SEVERITY_ERROR, location, "the address '%s' is used twice", address);
        report(context, SEVERITY_NOTE, earlier.items[i].call->location,
               "it is first used here; give each its own");
        context_unwind(context);
    }
}

// ---- The walk ----

static void survey_function(Survey *survey, const Function *function);

static void survey_callee(Survey *survey, const Op *call, const Function *callee) {
    Context *context = survey->module->context;
    if (marker_kind(callee) != SITE_NONE ||
        (callee->derivation != DERIVE_FROM_BODY && !has_model(survey->module, callee)))
        return;
    if (callee->body)
        survey_function(survey, callee);
    else if (!callee->refusal && op_callee(call) && (call_traits(call) & CALL_USES_GLOBALS) &&
             pointer_set_add(context, &survey->seen, callee))
        report(context, SEVERITY_WARNING, call->location,
               "no definition of '%s' is visible, so any choices that it makes are missed; add the "
               "file that defines it, or say --const %s",
               callee->name, callee->name);
}

static void survey_call(Survey *survey, const Op *call, const Value *pointer) {
    if (pointer->kind == VALUE_FUNCTION) {
        survey_callee(survey, call, pointer->function);
        return;
    }
    FunctionList callees = possible_callees(survey->module, call);
    FOR_EACH (Function *const, callee, callees)
        survey_callee(survey, call, *callee);
}

static void check_choice(Context *context, const TraceSite *site) {
    check_site(context, site);
    if (site->kind == SITE_SAMPLE && type_holds_pointer(choice_type(site)))
        fail(context, site->call->location,
             "a trace cannot hold a choice that is or holds a pointer; have the sampler return "
             "the values in a struct");
}

static void survey_function(Survey *survey, const Function *function) {
    Context *context = survey->module->context;
    if (!pointer_set_add(context, &survey->seen, function))
        return;
    SiteList own = {0};
    FOR_EACH_NESTED_OP (op, with_sites(survey->module, function)->body) {
        TraceSite site = site_of(op);
        if (site.kind != SITE_NONE) {
            check_choice(context, &site);
            check_address(context, &site, own);
            PUSH(context, own, site);
            PUSH(context, survey->sites, site);
        }
        if (op->code == OP_CALL && !site.density)
            survey_call(survey, op, site.kind == SITE_CALL ? site.function : op_operand(op, 0));
    }
}

SiteList survey_model(Module *module, Function *model) {
    Survey survey = {.module = module};
    survey_function(&survey, model);
    return survey.sites;
}

// ---- Gradients ----

static const char *describe_choice(Context *context, const TraceSite *site) {
    const char *stem = address_stem(context, site->address).text;
    return stem ? format(context, "the choice '%s'", stem) : "this choice";
}

void require_continuous(Context *context, SiteList sites) {
    FOR_EACH (const TraceSite, site, sites) {
        const Type *scalar = site->kind == SITE_SAMPLE ? sole_scalar(choice_type(site)) : NULL;
        if (site->kind != SITE_SAMPLE || (scalar && is_float(scalar)))
            continue;
        fail(context, site->call->location,
             "--flat: %s %s; sum it out, or pass it to the model and observe it",
             describe_choice(context, site),
             type_holds_float(choice_type(site)) ? "is not made of one floating type"
                                                 : "is discrete, so there is no gradient by it");
    }
}

// Whether a choice has this address.
static bool check_chosen(Context *context, SiteList sites, const char *name) {
    bool is_found = false;
    FOR_EACH (const TraceSite, site, sites) {
        const char *stem = address_stem(context, site->address).text;
        if (site->kind != SITE_SAMPLE || !stem || strcmp(stem, name) != 0)
            continue;
        if (!type_holds_float(choice_type(site)))
            fail(context, site->call->location,
                 "--wrt: the choice '%s' is discrete, so there is no gradient by it", name);
        is_found = true;
    }
    return is_found;
}

static void require_known_stems(Context *context, SiteList sites, const char *name) {
    FOR_EACH (const TraceSite, site, sites)
        if (site->kind == SITE_SAMPLE && type_holds_float(choice_type(site)) &&
            !address_stem(context, site->address).text)
            fail(context, site->call->location,
                 "--wrt: cannot tell whether this choice is '%s', as its address is no constant; "
                 "write a literal or ADC_AT of one, or leave out --wrt",
                 name);
}

_Noreturn static void fail_unknown(Context *context, const Function *model, SiteList sites,
                                   const char *name) {
    StringList known = {0};
    FOR_EACH (Value *const, argument, model->body->arguments)
        if ((*argument)->name)
            PUSH(context, known, (*argument)->name);
    FOR_EACH (const TraceSite, site, sites)
        if (site->kind == SITE_SAMPLE && address_stem(context, site->address).text)
            PUSH(context, known, address_stem(context, site->address).text);
    fail(context, model->location, "--wrt: '%s' is neither a parameter of '%s' nor a choice%s",
         name, model->name, did_you_mean(context, name, known));
}

StringList chosen_addresses(Module *module, Function *model, SiteList sites, AdcStrings inputs) {
    Context *context = module->context;
    StringList chosen = {0};
    for (int i = 0; i < inputs.count; i++) {
        AdcStrings name = {&inputs.items[i], 1};
        bool is_variable = parameters_among(context, model, name).count ||
                           globals_among(module, model, name).count;
        bool is_choice = check_chosen(context, sites, inputs.items[i]);
        if (is_choice || !is_variable)
            require_known_stems(context, sites, inputs.items[i]);
        if (is_choice)
            PUSH(context, chosen, inputs.items[i]);
        else if (!is_variable)
            fail_unknown(context, model, sites, inputs.items[i]);
    }
    return chosen;
}
