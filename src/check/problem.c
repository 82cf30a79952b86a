// problem.c: generates one function's derivatives, and describes them in the plan.
#include "check/problem.h"

#include "driver/modes/wrapper.h"
#include "driver/ranks.h"

#include <string.h>

void validate_check(Context *context, const AdcRequest *request) {
    const Location nowhere = {0};
    if (!request->formats.count &&
        (request->from || request->saturates || request->goes_through_f32))
        fail(context, nowhere, "with 'check', --from, --saturate and --via-f32 need --to");
    for (int i = 0; i < request->formats.count; i++) {
        Truncation truncation = requested_truncation(context, request, request->formats.items[i]);
        if (request->encodes_memory ||
            !is_narrower(truncation.rounding.format, format_named("f64")))
            fail(context, nowhere, "the precision report is of op mode, in formats below f64");
    }
    validate_forms(context, request);
    parse_settings(context, request);
}

const char *new_name(CheckPlan *plan, const char *kind) {
    return format(plan->context, "adc_check_%s_%d", kind, plan->name_count++);
}

const char *c_string(Context *context, const char *text) {
    Text literal = {.context = context};
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if (*at < ' ' || *at > '~' || strchr("\"\\?", *at))
            text_format(&literal, "\\%03o", *at);
        else
            text_format(&literal, "%c", *at);
    return format(context, "\"%s\"", text_string(&literal));
}

// ---- Diagnostics ----

// Each mode gives the same warnings. A note goes or stays with what it follows.
static void drop_repeated_diagnostics(Context *context) {
    bool is_dropping = false;
    for (Diagnostic *kept = context->first_diagnostic; kept;) {
        Diagnostic *next = kept->next;
        if (next && next->severity != SEVERITY_NOTE)
            is_dropping = next->severity == SEVERITY_WARNING &&
                          find_diagnostic(context, next->location, next->message) != next;
        context->last_diagnostic = kept;
        if (next && is_dropping)
            kept->next = next->next;
        else
            kept = next;
    }
}

// ---- Derivatives ----

typedef struct {
    CheckProblem *problem;
    const Derivative *derivative;
    const char *thunk; // Null until it is generated.
} Generation;

static void generate(void *state) {
    Generation *generation = state;
    CheckProblem *problem = generation->problem;
    Function *function = build_tested(problem->logic, generation->derivative);
    PUSH(problem->context, problem->exported, function);
    generation->thunk = add_derivative_thunk(problem, function, generation->derivative);
}

const char *add_checked_derivative(CheckProblem *problem, Derivative derivative, AdcCommand command,
                                   const char *loss) {
    Context *context = problem->context;
    derivative.name = new_name(problem->plan, commands[command].name);
    derivative.direction = commands[command].direction;
    derivative.result = commands[command].result;
    Generation generation = {problem, &derivative, NULL};
    const Diagnostic *before = context->last_diagnostic;
    if (context_try(context, generate, &generation))
        return generation.thunk;
    if (context->out_of_memory || !loss)
        context_unwind(context);
    reduce_to_warnings(context, before ? before->next : context->first_diagnostic, NULL, loss);
    logic_clear(problem->logic);
    return "NULL";
}

// Gives the problem's members that are about derivatives. A rule may serve reverse mode alone,
// which can still be compared with finite differences.
static const char *write_derivatives(CheckProblem *problem, const Activity *activity) {
    Derivative asked = problem->derivative;
    const char *suspects = write_suspects(problem, activity);
    const char *grad = add_checked_derivative(problem, asked, ADC_COMMAND_GRAD, NULL);
    bool has_seed = type_holds_float(problem->entry->signature->element);
    const char *vjp =
        has_seed ? add_checked_derivative(problem, asked, ADC_COMMAND_VJP, NULL) : grad;
    const char *jvp =
        add_checked_derivative(problem, asked, ADC_COMMAND_JVP, "not checking forward mode");
    return format(problem->context, "%s, %s, %s,\n    %s", grad, vjp, jvp, suspects);
}

// ---- The problem ----

// Null for the precision report, which also takes a function that has no derivative.
static const Activity *find_activity(CheckProblem *problem) {
    if (asks_for_precision(problem->plan->request))
        return NULL;
    const Subject *subject = wrapper_new(problem->logic, &problem->derivative).key.subject;
    Question *question = NEW(problem->context, Question);
    *question = *subject->activity->question;
    question->keeps_ties = true; // So that only the user's own tests are suspects.
    return logic_subject(problem->logic, problem->entry, question)->activity;
}

static void find_set_globals(CheckProblem *problem) {
    const Module *module = problem->logic->module;
    GlobalList inputs = globals_among(module, problem->entry, problem->plan->request->inputs);
    FOR_EACH (const Setting, setting, problem->plan->settings) {
        const char *name = route_start(problem->context, setting->route);
        GlobalList globals = globals_among(module, problem->entry, (AdcStrings){&name, 1});
        FOR_EACH (Global *const, global, globals) {
            if (global_list_contains(inputs, *global) ||
                global_list_contains(problem->set_globals, *global))
                continue;
            if ((*global)->is_constant)
                fail(problem->context, (*global)->location,
                     "%s: '%s' is const, or static and never written", setting->spelling, name);
            PUSH(problem->context, problem->set_globals, *global);
        }
    }
}

static int64_t narrowest_active_float(const Activity *activity) {
    int64_t size = sizeof(double);
    FOR_EACH (Value *const, value, activity->program->values)
        if (is_float((*value)->type) && type_size((*value)->type) < size &&
            is_active(activity, *value))
            size = type_size((*value)->type);
    return size;
}

FunctionList generate_problem(Compilation *compilation) {
    CheckPlan *plan = compilation->state;
    Logic *logic = compilation->logic;
    Function *entry = compilation->entry;

    require_no_mpi(logic->module, entry);
    Context *context = plan->context;
    CheckProblem problem = {.plan = plan, .context = context, .logic = logic, .entry = entry};
    plan->definitions = (Text){.context = context};
    Derivative asked = describe_checked(compilation);
    problem.derivative = *with_global_shadows(logic->module, &asked);
    const Activity *activity = find_activity(&problem);
    problem.precision = activity ? narrowest_active_float(activity) : (int64_t)sizeof(float);
    find_set_globals(&problem);
    const char *roots = write_shapes(&problem);
    const char *bind = add_globals_thunk(&problem);
    const char *members =
        activity ? write_derivatives(&problem, activity) : write_precision(&problem);
    const char *forms = write_forms(&problem, compilation);
    const char *original = add_original_thunk(&problem);
    drop_repeated_diagnostics(context);

    const char *name = new_name(plan, "problem");
    text_format(&plan->definitions,
                "static const Problem %s = {%s, %s, sizeof %s / sizeof *%s, %d,\n"
                "    %s, %s, %s%s};\n\n",
                name, c_string(context, entry->name), roots, roots, roots, (int)problem.precision,
                bind, original, members, forms);
    WrittenProblem written = {name, text_string(&plan->definitions), LAST(problem.exported)};
    PUSH(context, plan->problems, written);
    return problem.exported;
}
