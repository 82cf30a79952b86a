// special_points.c: tries zeros, ones and ties, where programs start and random points never fall.
//
// Nobody asked for these points, so the function may do anything there: hang, jump, or have an
// infinite slope. A fault therefore counts only if the function is shown to be regular. Most points
// take a few calls, as only a derivative that is unlike those around it is put to differences.
#include "checker.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>

enum { MOST_GROUPS = 24, MOST_SINGLED_OUT = 8, MOST_OUTLIERS = 3, MOST_HANGS = 2 };

// Drawn numbers that get the special value together, while the others keep their random ones.
typedef struct {
    const Shape *shape;  // Of an argument or a member. Null for all inputs.
    const Element *only; // May be null.
    const char *name;
} Group;

typedef struct {
    Group items[MOST_GROUPS];
    int count;
} Groups;

// ---- Groups ----

static bool is_in(Group group, const Element *place) {
    bool is_input = place->shape->uses & IS_INPUT;
    if (group.only)
        return place == group.only;
    return group.shape ? place->shape == group.shape : is_input;
}

static size_t size_of(Elements drawn, Group group) {
    size_t size = 0;
    for (size_t i = 0; i < drawn.count; i++)
        size += is_in(group, drawn.items[i]);
    return size;
}

static bool has_shape(const Groups *groups, const Shape *shape) {
    for (int i = 0; i < groups->count; i++)
        if (groups->items[i].shape == shape)
            return true;
    return false;
}

// Each argument or member, then each element of the short arrays, as far as there is space.
static void add_parts(Groups *groups, Elements drawn) {
    for (size_t i = 0; i < drawn.count && groups->count < MOST_GROUPS; i++) {
        Group group = {drawn.items[i]->shape};
        if (has_shape(groups, group.shape))
            continue;
        group.name = size_of(drawn, group) > 1
                         ? adc_format("each '%s'", adc_pattern(drawn.items[i]))
                         : adc_format("'%s'", adc_name(drawn.items[i]));
        groups->items[groups->count++] = group;
    }
    for (int whole = 0, count = groups->count; whole < count; whole++) {
        const Shape *shape = groups->items[whole].shape;
        size_t size = shape ? size_of(drawn, groups->items[whole]) : 0;
        for (size_t i = 0; size > 1 && size <= MOST_SINGLED_OUT && i < drawn.count; i++)
            if (drawn.items[i]->shape == shape && groups->count < MOST_GROUPS)
                groups->items[groups->count++] =
                    (Group){shape, drawn.items[i], adc_format("'%s'", adc_name(drawn.items[i]))};
    }
}

static Groups list_groups(const Check *check) {
    const double slow_seconds = 0.005;
    Elements drawn = check->caller.arguments.drawn;
    Groups groups = {{{.name = "each input that is not set"}}, 1};
    bool is_slow = check->seconds > slow_seconds, has_one_shape = true;
    for (size_t i = 0; i < drawn.count; i++)
        has_one_shape &= drawn.items[i]->shape == drawn.items[0]->shape;
    if (has_one_shape && !is_slow)
        groups.count = 0;
    if (!is_slow)
        add_parts(&groups, drawn);
    return groups;
}

// ---- One point ----

static bool has_slopes_in(const Check *check, size_t input) {
    return adc_has_slopes(&check->point, &(Direction){input, input + 1, check->scales});
}

static bool has_slopes(const Check *check) {
    return adc_has_slopes(&check->point, &(Direction){0, check->findings.inputs, check->rates});
}

// The input whose derivative is least like those around it. Their count if all are alike.
static size_t find_outlier(const Check *check, const Surroundings *around, double below) {
    size_t found = check->findings.inputs;
    double largest = 0;
    for (size_t i = 0; around->is_defined && i < check->findings.inputs; i++) {
        double excess = adc_excess(check, around, i);
        if (excess > largest && excess < below) {
            largest = excess;
            found = i;
        }
    }
    return found;
}

// With no suspect to blame, the point is like any other, and has only features too fine to measure.
static bool is_wrong_in(Check *check, size_t input) {
    Findings before = check->findings;
    if (has_slopes_in(check, input))
        adc_check_component(check, input);
    if (!adc_has_passed(check) && adc_blame(check, (Direction){input, input + 1, check->scales}))
        return true;
    check->findings = before;
    return false;
}

static bool has_wrong_outlier(Check *check) {
    Surroundings around = adc_survey(check, SURVEY_THOROUGH);
    double below = INFINITY;
    bool is_wrong = false;
    for (int tries = 0; tries < MOST_OUTLIERS && !is_wrong; tries++) {
        size_t input = find_outlier(check, &around, below);
        if (input == check->findings.inputs)
            break;
        below = adc_excess(check, &around, input);
        is_wrong = is_wrong_in(check, input);
    }
    adc_free_surroundings(around);
    return is_wrong;
}

// At a kink the rules of the two modes may each take their own side.
static bool is_wrong_forward(Check *check) {
    size_t input = adc_find_forward_fault(check);
    if (input == check->findings.inputs || !has_slopes(check) || !adc_is_smooth(check))
        return false;
    adc_check_component(check, input);
    return !adc_has_passed(check);
}

// NaN and ADC_FAIL, which aborts, are how a derivative says that it does not exist.
static bool has_declined(const Check *check) {
    const Outcome *outcome = check->caller.outcome;
    return check->findings.status == STATUS_NAN ||
           (outcome->ending == END_CRASH && outcome->code == SIGABRT);
}

static bool has_fault(Check *check, const Surroundings *around) {
    if (!adc_take_gradients(check) || !adc_has_passed(check)) {
        bool is_declined = has_declined(check);
        return has_slopes(check) && (!is_declined || adc_is_smooth(check));
    }
    bool has_outlier = find_outlier(check, around, INFINITY) < check->findings.inputs;
    return (has_outlier && has_wrong_outlier(check)) || is_wrong_forward(check);
}

// Unless it finds a fault, it changes nothing in the findings but their count of special points.
static void try_point(Check *check, const char *description) {
    Findings before = check->findings;
    double seconds = check->seconds;
    bool is_faulty = false;
    if (adc_call_original(check, check->point.timeout)) {
        check->seconds = fmax(check->seconds, seconds);
        adc_enter_point(check);
        Surroundings around = adc_survey(check, SURVEY_QUICK);
        check->findings.special_points = before.special_points += around.is_defined;
        is_faulty = around.is_defined && has_fault(check, &around);
        adc_free_surroundings(around);
    }
    check->seconds = seconds;
    if (is_faulty) {
        check->findings.point = description;
        adc_blame(check, check->mismatch);
    } else {
        check->findings = before;
    }
}

// ---- All points ----

static void try_value(Check *check, const Groups *groups, double special) {
    Elements drawn = check->caller.arguments.drawn;
    size_t fewest = special == 0 || special == 1 ? 1 : 2;
    for (int g = 0, hangs = 0; g < groups->count && hangs < MOST_HANGS; g++) {
        Group group = groups->items[g];
        if (check->findings.status != STATUS_OK || size_of(drawn, group) < fewest)
            continue;
        for (size_t i = 0; i < drawn.count; i++)
            adc_store(drawn.items[i], drawn.items[i]->primal,
                      is_in(group, drawn.items[i]) ? special : check->usual.values[i]);
        try_point(check, adc_format("%s is %.9g", group.name, special));
        hangs += check->caller.outcome->ending == END_HANG;
    }
}

void adc_check_special_points(Check *check, Ordinary usual) {
    const double patience = 0.25;                        // In seconds.
    const double tie = round(usual.values[0] * 64) / 64; // Short to print, and exact in every type.
    Groups groups = list_groups(check);
    check->usual = usual;
    check->point.timeout = fmin(adc_plan.timeout, patience) + 20 * check->seconds;
    try_value(check, &groups, 0);
    try_value(check, &groups, 1);
    try_value(check, &groups, tie);
}
