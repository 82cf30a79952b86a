// flats.c: picks the inequalities that are worth a rehearsal, and the routes to them.
#include "analysis/flats/rehearsal.h"

enum {
    MOST_ROUTES = 6, // To one place in the source, of which inlining may have made many ops.
    MOST_LOOPS = 3,  // Around one inequality.
    LONGEST_ROUTE = 200,
};

static const struct {
    const char *message, *advice;
} texts[] = {
    [FLAT_SOLVER] = {"this test may stop the iteration before its first step, and the derivative "
                     "is then that of the first guess",
                     "test after each step, or take one more step after the loop; or give the "
                     "solver's function its residual with --rule implicit:SOLVER=RESIDUAL, or name "
                     "it with --const"},
    [FLAT_BISECTION] = {"this search sees its equation only through a comparison, so its result "
                        "has the derivative of the bracket, not of the solution",
                        "end with a step of Newton's method; or give the search's function its "
                        "residual with --rule implicit:SEARCH=RESIDUAL, or name it with --const"},
    [FLAT_THRESHOLD] = {"the special case of this test lacks the slope that the formula "
                        "has there",
                        "use the first terms of the formula's series there; or give the function a "
                        "--rule, or name it with --const"},
    [FLAT_CURVATURE] = {"the special case of this test lacks the second derivative that "
                        "the formula has there",
                        "use the formula's series there, up to the squares; or give the function a "
                        "--rule, or name it with --const"},
    [FLAT_TABLE] = {"this table is read without interpolation, so the value has no slope with "
                    "respect to what the index was made from",
                    "interpolate between entries; or give the lookup's function a --rule, such as "
                    "like:NAME=tanh, or name it with --const"},
    [FLAT_FIXED_POINT] = {"this conversion to fixed point has no slope, so nor has what is "
                          "converted back",
                          "give the function that does the sum a --rule, such as like:NAME=SUM "
                          "with a floating SUM; or name it with --const"},
};

const char *flat_message(FlatKind kind) { return texts[kind].message; }
const char *flat_advice(FlatKind kind) { return texts[kind].advice; }

// One place in the source.
typedef struct {
    Location location;
    int routes;
    Flat flat;
} FlatSite;

typedef struct {
    const Activity *activity;
    Context *context;
    Rehearsal *rehearsal; // Null until one is needed.
    ConstOpList *calls;   // To each function, by its index.
    ARRAY(FlatSite) sites;
    ConstOpList searches; // The loops of the bisections found.
} FlatSearch;

static FlatSite *site_at(FlatSearch *survey, Location location) {
    FOR_EACH (FlatSite, site, survey->sites)
        if (is_same_location(site->location, location))
            return site;
    PUSH(survey->context, survey->sites, (FlatSite){.location = location});
    return &LAST(survey->sites);
}

// ---- One route ----

static bool may_test_tolerance(const Activity *activity, const Op *op) {
    if (!is_inequality(op) || op->code == OP_SIGNBIT)
        return is_float_equality(op);
    for (int i = 0; i < 2; i++) {
        const Value *bound = op_operand(op, i);
        if (bound->kind == VALUE_FLOAT)
            return is_tolerance_size(bound->real);
    }
    return !is_active(activity, op_operand(op, 0)) || !is_active(activity, op_operand(op, 1));
}

static bool starts_recursion(const FlatSearch *survey, const Op *op) {
    const Function *callee = defined_callee(op);
    if (callee)
        FOR_EACH (const Op *const, call, survey->calls[function_index(callee)])
            if (survey->activity->program->owners[(*call)->index] == callee)
                return true;
    return false;
}

static Flat find_search(FlatSearch *survey, Route route) {
    for (int i = route.count - 1, loops = 0; i >= 0 && loops < MOST_LOOPS - 1; i--) {
        if (!op_is_loop(route.items[i]) && !starts_recursion(survey, route.items[i]))
            continue;
        loops++;
        Flat flat = find_bisection(survey->rehearsal, route, i);
        if (flat.kind == FLAT_BISECTION) {
            PUSH(survey->context, survey->searches, route.items[i]);
            return flat;
        }
    }
    return (Flat){0};
}

static bool is_within_search(const FlatSearch *survey, Route route) {
    FOR_EACH (const Op *const, op, route)
        FOR_EACH (const Op *const, search, survey->searches)
            if (*op == *search)
                return true;
    return false;
}

// A bisection has its own warning, so its tolerances get none.
static Flat find_tolerance_flat(FlatSearch *survey, Route route) {
    if (is_within_search(survey, route))
        return (Flat){0};
    for (int i = route.count - 1, loops = 0; i >= 0 && loops < MOST_LOOPS; i--) {
        loops += op_is_loop(route.items[i]);
        Flat flat = route.items[i]->code == OP_LOOP ? find_early_stop(survey->rehearsal, route, i)
                                                    : (Flat){0};
        if (flat.op)
            return flat;
    }
    return find_threshold(survey->rehearsal, route);
}

// ---- All routes ----

typedef Flat RouteTest(FlatSearch *survey, Route route);

// Extends `tail`, which starts at the inequality and leads outward, in each way to the entry.
static void try_routes(FlatSearch *survey, FlatSite *site, RouteTest *find, ConstOpList tail,
                       const Op *op) {
    const Program *program = survey->activity->program;
    const Function *function = program->owners[op->index];
    FOR_EACH (const Op *const, inner, tail)
        if (program->owners[(*inner)->index] == function)
            return;
    for (; op; op = op_enclosing(op))
        PUSH(survey->context, tail, op);
    survey->rehearsal->steps_left -= tail.count;
    if (site->flat.op || site->routes == MOST_ROUTES || tail.count > LONGEST_ROUTE ||
        survey->rehearsal->steps_left < 0)
        return;
    if (function != program->entry) {
        FOR_EACH (const Op *const, call, survey->calls[function_index(function)])
            try_routes(survey, site, find, tail, *call);
        return;
    }
    Route route = {0};
    do
        PUSH(survey->context, route, POP(tail));
    while (tail.count);
    site->routes++;
    site->flat = find(survey, route);
}

static void try_inequalities(FlatSearch *survey, RouteTest *find) {
    FOR_EACH (FlatSite, site, survey->sites)
        site->routes = 0;
    FOR_EACH (Op *const, op, survey->activity->program->ops) {
        bool is_candidate =
            find == find_search ? is_inequality(*op) : may_test_tolerance(survey->activity, *op);
        if (!is_candidate || !has_varied_operand(survey->activity->graph, *op))
            continue;
        if (!survey->rehearsal)
            survey->rehearsal = rehearsal_new(survey->context, survey->activity);
        if (survey->rehearsal->steps_left > 0)
            try_routes(survey, site_at(survey, (*op)->location), find, (ConstOpList){0}, *op);
    }
}

FlatList find_flats(const Activity *activity) {
    const Program *program = activity->program;
    Context *context = scratch_open(program->module->context);
    FlatSearch survey = {activity, context,
                         .calls = NEW_ARRAY(context, ConstOpList, program->ops.count)};
    FOR_EACH (Op *const, op, program->ops)
        if (defined_callee(*op))
            PUSH(context, survey.calls[function_index(defined_callee(*op))], *op);
    try_inequalities(&survey, find_search);
    try_inequalities(&survey, find_tolerance_flat);
    FlatList quantized = find_quantized(activity), flats = {0};
    FOR_EACH (const Flat, flat, quantized)
        site_at(&survey, flat->op->location)->flat = *flat;
    FOR_EACH (const FlatSite, site, survey.sites)
        if (site->flat.op)
            PUSH(program->module->context, flats, site->flat);
    scratch_close(context);
    return flats;
}
