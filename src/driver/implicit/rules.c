// rules.c: checks the functions that implicit rules name, and has each rule built.
#include "driver/implicit/rule.h"

#include "analysis/calls/model.h"
#include "analysis/calls/solvers.h"
#include "driver/members/paths.h"
#include "driver/rules.h"
#include "transform/derive/overrides.h"

#include <string.h>

typedef ARRAY(ImplicitRule) ImplicitRuleList;

static ImplicitRuleList *rules_in(const Module *module) {
    static const MemoTable lists = {sizeof(ImplicitRuleList)};
    return side_record(module, &lists, module);
}

void add_implicit_rule(Module *module, const BoundDirective *binding) {
    Function *solver = binding->function;
    if (solver->signature->is_variadic)
        fail(module->context, solver->location,
             "%s: '%s' has no prototype, or takes variable arguments; give the rule to a function "
             "that calls it",
             binding->directive.spelling, solver->name);
    solver->derivation = DERIVE_AS_CONSTANT;
    if (!solver->body)
        model_as_ruled(solver, false);
    PUSH(module->context, *rules_in(module),
         ((ImplicitRule){binding->directive, solver, .residual = binding->argument}));
}

bool is_residuals_parameter(const Module *module, const char *name) {
    FOR_EACH (const ImplicitRule, rule, *rules_in(module))
        if (parameters_among(module->context, rule->residual, (AdcStrings){&name, 1}).count)
            return true;
    return false;
}

// ---- Prototypes ----

static TypeList solver_parameters(Context *context, const ImplicitRule *rule, const Type *last) {
    TypeList types = {0};
    FOR_EACH (const Type *const, type, rule->solver->signature->parameters)
        PUSH(context, types, *type);
    if (last)
        PUSH(context, types, last);
    return types;
}

// `names` has those of the parameters that follow the solver's, or of all, between spaces.
static StringList parameter_names(Context *context, const ImplicitRule *rule, int count,
                                  const char *names) {
    StringList list = {0}, last = {0};
    for (; *names; names += strspn(names, " ")) {
        PUSH(context, last, text_before(context, names, " "));
        names += strlen(LAST(last));
    }
    for (int i = 0; i < count - last.count; i++) {
        const char *name = rule->solver->body ? parameter_argument(rule->solver, i)->name : NULL;
        PUSH(context, list, name ? name : format(context, "x%d", i + 1));
    }
    FOR_EACH (const char *const, name, last)
        PUSH(context, list, *name);
    return list;
}

static void require_prototype(Module *module, const ImplicitRule *rule, const Function *function,
                              const Type *result, TypeList parameters, const char *last_names) {
    Context *context = module->context;
    const Type *type = type_function(module->types, result, parameters, false);
    if (type->plain == function->signature->plain)
        return;
    StringList names = parameter_names(context, rule, parameters.count, last_names);
    fail_for_prototype(module, function, type, names,
                       format(context, "the implicit rule of '%s' needs", rule->solver->name));
}

static void check_scalar_rule(Module *module, ImplicitRule *rule) {
    const Function *solver = rule->solver;
    rule->real = solver->signature->element->plain;
    if (!is_float(rule->real) || is_short_float(rule->real))
        fail(module->context, solver->location,
             "%s: '%s' gives no floating result; if it leaves its root in an array, name that "
             "with its length, as in '%s(u[n])'",
             rule->directive.spelling, solver->name, solver->name);
    require_prototype(module, rule, rule->residual, rule->real,
                      solver_parameters(module->context, rule, rule->real), "root");
}

// ---- Roots in arrays ----

// The solver's own names for its parameters come first.
static Function *find_length(Context *context, const ImplicitRule *rule,
                             BoundDirectiveList bindings) {
    const Function *owners[] = {rule->solver, rule->residual};
    const Directive *root = rule->directive.root;
    for (int i = 0; i < COUNT_OF(owners); i++)
        FOR_EACH (const BoundDirective, binding, bindings)
            if (binding->directive.kind == DIRECTIVE_ROOT && binding->function == owners[i] &&
                strcmp(binding->directive.route, root->route) == 0 &&
                strcmp(binding->directive.argument, root->argument) == 0)
                return binding->argument;
    fail(context, rule->solver->location, "%s: '%s' has no parameter '%s'",
         rule->directive.spelling, rule->solver->name, root->subject);
}

static void find_root_parameter(Context *context, ImplicitRule *rule) {
    const char *name = rule->directive.root->subject;
    require_body(context, rule->length);
    FOR_EACH (Value *const, parameter, rule->length->body->arguments)
        if ((*parameter)->name && strcmp((*parameter)->name, name) == 0)
            rule->root_position = (*parameter)->position;
    if (rule->root_position >= rule->solver->signature->parameters.count)
        fail(context, rule->solver->location, "%s: '%s' has no parameter '%s'",
             rule->directive.spelling, rule->solver->name, name);
}

// Its result, such as a status, is ignored.
static void check_array_residual(Module *module, const ImplicitRule *rule, const Type *real) {
    const Type *result = rule->residual->signature->element;
    require_prototype(
        module, rule, rule->residual,
        is_integer(result) || is_float(result) ? result : type_basic(module->types, TYPE_VOID),
        solver_parameters(module->context, rule, type_pointer(module->types, real)), "residuals");
}

static Member *root_parameter(Module *module, const ImplicitRule *rule) {
    const Function *residual = rule->residual;
    Primal parameter = {rule->root_position + 1,
                        parameter_argument(residual, rule->root_position)->name,
                        .declared = residual->signature->parameters.items[rule->root_position]};
    if (!parameter.name)
        fail(module->context, residual->location, "the residual '%s' must name its parameters",
             residual->name);
    return parameter_member(module, residual, &parameter);
}

static const Member *find_root(Module *module, const ImplicitRule *rule) {
    const Directive *root = rule->directive.root;
    Member *start = root_parameter(module, rule);
    if (!is_path(root->path))
        return start;
    const char *path =
        format(module->context, "%s%s", start->path, root->path + strlen(root->subject));
    return follow_path(module, rule->residual, start, rule->directive.spelling, path);
}

// Until the root is found, the residual's last parameter has to say what type it has.
static const Type *likely_real(const Module *module, const ImplicitRule *rule) {
    const Type *candidates[] = {rule->solver->signature->parameters.items[rule->root_position],
                                rule->residual->signature->parameters.count
                                    ? LAST(rule->residual->signature->parameters)
                                    : NULL};
    for (int i = 0; i < COUNT_OF(candidates); i++)
        if (candidates[i] && is_pointer(candidates[i]) && is_float(candidates[i]->element))
            return candidates[i]->element->plain;
    return type_basic(module->types, TYPE_DOUBLE);
}

static void check_array_rule(Module *module, ImplicitRule *rule, BoundDirectiveList bindings) {
    Context *context = module->context;
    rule->length = find_length(context, rule, bindings);
    find_root_parameter(context, rule);
    check_array_residual(module, rule, likely_real(module, rule));
    if (!rule->residual->body)
        return;
    rule->root = find_root(module, rule);
    rule->real = rule->root->element->plain;
    if ((rule->real->kind != TYPE_DOUBLE && rule->real->kind != TYPE_FLOAT) ||
        is_repeated(rule->root))
        fail(context, rule->solver->location, "%s: '%s' is not one array of float or double",
             rule->directive.spelling, rule->directive.root->path);
    check_array_residual(module, rule, rule->real);
}

// ---- Linear solvers ----

// Its handle may be any pointer.
static void check_linear_solver(Module *module, const ImplicitRule *rule) {
    TypeTable *types = module->types;
    const LinearSolver *linear = &rule->linear;
    const Type *nothing = type_basic(types, TYPE_VOID), *number = type_basic(types, TYPE_INT);
    const Type *handle = linear->setup->signature->element;
    const Type *taken[] = {is_data_pointer(handle) ? handle : type_pointer(types, nothing), number,
                           type_pointer(types, rule->real)};
    require_prototype(module, rule, linear->setup, taken[0],
                      solver_parameters(module->context, rule, NULL), "");
    require_prototype(module, rule, linear->solve, number, (TypeList){.items = taken, .count = 3},
                      "factors is_transposed x");
    require_prototype(module, rule, linear->release, nothing,
                      (TypeList){.items = taken, .count = 1}, "factors");
}

// Options precede annotations, and so prevail.
static void set_linear_solver(Module *module, const BoundDirective *binding) {
    FOR_EACH (ImplicitRule, rule, *rules_in(module)) {
        if (rule->solver != binding->function || !rule->length)
            continue;
        if (rule->linear.setup || !rule->real)
            return;
        rule->linear =
            (LinearSolver){binding->split.forward, binding->split.reverse, binding->split.release};
        check_linear_solver(module, rule);
        return;
    }
    fail(module->context, binding->function->location,
         "%s: '%s' has no implicit rule for an array; add --rule "
         "'implicit:%s(ROOT[LENGTH])=RESIDUAL'",
         binding->directive.spelling, binding->function->name, binding->function->name);
}

void complete_implicit_rules(Module *module, BoundDirectiveList bindings) {
    FOR_EACH (ImplicitRule, rule, *rules_in(module))
        if (rule->directive.root)
            check_array_rule(module, rule, bindings);
        else
            check_scalar_rule(module, rule);
    FOR_EACH (const BoundDirective, binding, bindings)
        if (binding->directive.kind == DIRECTIVE_LINEAR)
            set_linear_solver(module, binding);
}

// ---- Building ----

ImplicitNeeds requested_needs(const AdcRequest *request) {
    const Command *command = command_of(request);
    if (!asks_for_derivative(request))
        return (ImplicitNeeds){0};
    bool is_one_sweep = command->form == FORM_COMBINED && !command->builds_source;
    bool is_forward = command->direction == DIRECTION_FORWARD;
    bool may_check_more = command->builds_source && (request->also.count || request->sparse);
    bool is_second = command->form == FORM_HVP || command->form == FORM_HESSIAN || may_check_more;
    return (ImplicitNeeds){1 + is_second, !is_one_sweep || is_forward,
                           !is_one_sweep || !is_forward};
}

// Also through the rules and the stand-ins that derivatives call.
static FunctionList reached_by_derivatives(Module *module, FunctionList entries) {
    FunctionList reached = reachable_from_any(module, entries);
    for (int known = 0; known < reached.count;) {
        FunctionList more = {0};
        known = reached.count;
        FOR_EACH (Function *const, function, reached) {
            const Rules *rules = (*function)->rules ? (*function)->rules : &(Rules){0};
            Function *parts[] = {*function,
                                 *stand_in_of(module, *function),
                                 rules->jvp,
                                 rules->vjp,
                                 rules->split.forward,
                                 rules->split.reverse};
            for (int i = 0; i < COUNT_OF(parts); i++)
                if (parts[i])
                    PUSH(module->context, more, parts[i]);
        }
        reached = reachable_from_any(module, more);
    }
    return reached;
}

static void check_reached_rule(const Compilation *compilation, const ImplicitRule *rule) {
    Module *module = compilation->module;
    require_body(module->context, rule->residual);
    if (function_list_contains(reachable_functions(module, rule->residual), rule->solver))
        fail(module->context, rule->residual->location,
             "the residual '%s' may call its own solver '%s'; give each equation a solver of its "
             "own",
             rule->residual->name, rule->solver->name);
    if (compilation->device || (rule->length && module->is_freestanding))
        fail(module->context, rule->solver->location,
             "the implicit rule of '%s' needs a CPU with a heap; give the solver a jvp or vjp rule "
             "instead",
             rule->solver->name);
}

static void set_stand_in(Module *module, const ImplicitRule *rule, Function *stand_in) {
    *stand_in_of(module, rule->solver) = *implicit_stand_in(module, rule->solver) = stand_in;
}

void add_implicit_stand_ins(Logic *logic, ImplicitNeeds needs) {
    Module *module = logic->module;
    FOR_EACH (ImplicitRule, rule, *rules_in(module))
        if (needs.order && rule->residual->body)
            set_stand_in(module, rule, build_stand_in(logic, rule, needs.order));
}

void define_linearizations(const Compilation *compilation, ImplicitNeeds needs) {
    Module *module = compilation->module;
    if (!needs.order || !rules_in(module)->count)
        return;
    FunctionList reached = reached_by_derivatives(module, compilation->entries);
    FOR_EACH (const ImplicitRule, rule, *rules_in(module))
        if (function_list_contains(reached, rule->solver)) {
            check_reached_rule(compilation, rule);
            define_linearization(compilation, rule, needs);
        } else if (rule->linearize) {
            define_unreached(module, rule);
        }
}

void give_implicit_rule(const Compilation *compilation, Function *solver, Function *residual,
                        Function *length, ImplicitNeeds needs) {
    Module *module = compilation->module;
    ImplicitRule rule = {.solver = solver,
                         .residual = residual,
                         .length = length,
                         .root_position = solver->signature->parameters.count - 1};
    rule.root = root_parameter(module, &rule);
    rule.real = rule.root->element->plain;
    Function *stand_in = build_stand_in(compilation->logic, &rule, needs.order);
    define_linearization(compilation, &rule, needs);
    solver->derivation = DERIVE_AS_CONSTANT;
    set_stand_in(module, &rule, stand_in);
}
