// distance.c: finds how far apart two runs can be that touch the same byte.
//
// Each value that the runs may differ in becomes two variables. The loops and branches around the
// two ops bound those, and one equation says that the bytes are the same. isl takes only linear
// equations, so one that has a product of variables is first split into digits:
//
//     m * (i' - i) + (j' - j) = 0, where -m < j' - j < m    =>    i' - i = 0 and j' - j = 0
#include "analysis/loops/footprint.h"

#include "analysis/loops/bounds.h"
#include "analysis/loops/facts.h"
#include "analysis/loops/polyhedron.h"
#include "analysis/loops/variation.h"
#include "ir/comparison.h"

#include <math.h>

enum { MOST_VARIABLES = 32, MOST_SPLITS = 3, MOST_CARRY = 2, MOST_NONZERO = 2 };
enum { BYTE_VARIABLES = 2 }; // The first variables: the byte of its extent that each run touches.

static const Range no_distance = {INFINITY, -INFINITY}, any_distance = {-INFINITY, INFINITY};

typedef enum { FIRST_RUN, SECOND_RUN, BOTH_RUNS } Run;

typedef struct {
    Value stand_in; // What polynomials hold. Its index is its place among the variables.
    const Value *value;
    Run run;
} RunVariable;

// The values that two runs may have as they reach their ops.
typedef struct {
    const Runs *runs;
    RunVariable variables[MOST_VARIABLES];
    int variable_count;
    Polyhedron set;
    Polynomial nonzero[MOST_NONZERO]; // The set cannot say that, so each is tried on both sides.
    int nonzero_count;
} Encounter;

static Range unite(Range x, Range y) { return (Range){fminl(x.low, y.low), fmaxl(x.high, y.high)}; }

// ---- What is known of each variable ----

static Polynomial in_run(Encounter *encounter, Run run, Polynomial polynomial);

static void assume_at_most(Encounter *encounter, Run run, Polynomial lesser, Polynomial greater) {
    Polynomial slack = in_run(encounter, run, polynomial_subtract(greater, lesser));
    constrain_at_most(&encounter->set, (Polynomial){0}, slack);
}

static void assume_below(Encounter *encounter, Run run, Polynomial lesser, Polynomial greater) {
    assume_at_most(encounter, run, polynomial_offset(lesser, 1), greater);
}

static void describe_quotient(Encounter *encounter, Run run, const Op *division) {
    const Value *dividend = op_operand(division, 0), *divisor = op_operand(division, 1);
    if (divisor->kind != VALUE_INTEGER || divisor->integer < 1)
        return;
    Polynomial remainder = polynomial_add(exact_polynomial_of(dividend), -divisor->integer,
                                          polynomial_variable(op_result(division)));
    int64_t least = value_range(dividend).low < 0 ? 1 - divisor->integer : 0;
    assume_at_most(encounter, run, polynomial_constant(least), remainder);
    assume_below(encounter, run, remainder, polynomial_constant(divisor->integer));
}

// A minimum is at most either of its operands, and a maximum is at least either.
static void describe_choice(Encounter *encounter, Run run, const Value *choice) {
    const Value *condition = op_operand(choice->op, 0);
    const Op *test = condition->kind == VALUE_RESULT ? condition->op : NULL;
    for (int is_minimum = 0; test && op_is_ordering(test) && is_minimum < 2; is_minimum++) {
        int lesser = lesser_operand(test, is_minimum);
        if (chosen_way(choice, true) != op_operand(test, lesser) ||
            chosen_way(choice, false) != op_operand(test, !lesser))
            continue;
        for (int i = 0; i < 2; i++) {
            Polynomial pair[] = {polynomial_variable(choice),
                                 exact_polynomial_of(op_operand(test, i))};
            assume_at_most(encounter, run, pair[!is_minimum], pair[is_minimum]);
        }
    }
}

// A kernel's loop that strides by a size of its launch runs `low < high ? (high - low - 1) / stride
// + 1 : 0` times. So `low + stride * counter` stays below `high`.
static void describe_strides(Encounter *encounter, Run run, const Op *loop) {
    const Op *trips = ir_defined_by(ir_before_casts(op_operand(loop, 1)), OP_SELECT);
    if (!trips || !ir_is_integer(op_operand(trips, 2), 0) || !ir_is_integer(op_operand(loop, 0), 0))
        return;
    const Op *count = ir_defined_by(op_operand(trips, 1), OP_ADD);
    const Op *quotient = count ? ir_defined_by(op_operand(count, 0), OP_DIV) : NULL;
    Polynomial low, high;
    if (!quotient || !ir_is_integer(op_operand(count, 1), 1) ||
        !is_launch_size(op_operand(quotient, 1)) ||
        !read_inequality((Fact){op_operand(trips, 0), .truth = true}, &low, &high))
        return;
    Polynomial span = polynomial_of(op_operand(quotient, 0));
    if (polynomial_equal(polynomial_offset(span, 1), polynomial_subtract(high, low)))
        assume_at_most(encounter, run,
                       polynomial_multiply(polynomial_of(op_operand(quotient, 1)),
                                           polynomial_variable(loop_counter(loop))),
                       span);
}

static void describe(Encounter *encounter, Run run, const Value *value) {
    enum { FAR = 1 << 24 }; // Bounds beyond this only slow isl down.
    Polynomial self = polynomial_variable(value);
    Range range = value_range(value);
    if (fabsl(range.low) < FAR && !may_stand_for_negative(value))
        assume_at_most(encounter, run, polynomial_constant((int64_t)range.low), self);
    if (fabsl(range.high) < FAR)
        assume_at_most(encounter, run, self, polynomial_constant((int64_t)range.high));
    const Op *loop = loop_of_counter(value);
    if (loop) {
        assume_at_most(encounter, run, polynomial_of(op_operand(loop, 0)), self);
        assume_below(encounter, run, self, polynomial_of(op_operand(loop, 1)));
        describe_strides(encounter, run, loop);
    } else if (ir_defined_by(value, OP_DIV)) {
        describe_quotient(encounter, run, value->op);
    } else if (is_chosen(value)) {
        describe_choice(encounter, run, value);
    }
}

static bool is_size_for(const Value *size, const Value *index) {
    bool is_thread = ir_defined_by(index, OP_THREAD_INDEX);
    return axis_of(index) && ir_defined_by(size, is_thread ? OP_BLOCK_SIZE : OP_GRID_SIZE) &&
           op_operand(size->op, 0) == op_operand(index->op, 0);
}

static void bound_launch_indices(Encounter *encounter) {
    const RunVariable *first = encounter->variables, *end = first + encounter->variable_count;
    for (const RunVariable *index = first; index < end; index++)
        for (const RunVariable *size = first; size < end; size++)
            if (is_size_for(size->value, index->value))
                assume_below(encounter, index->run, polynomial_variable(index->value),
                             polynomial_variable(size->value));
}

// ---- Polynomials as one run sees them ----

static Polynomial variable_in_run(Encounter *encounter, Run run, const Value *value) {
    if (run != BOTH_RUNS && encounter->runs->agree_on(encounter->runs, value))
        run = BOTH_RUNS;
    for (int i = 0; i < encounter->variable_count; i++)
        if (encounter->variables[i].value == value && encounter->variables[i].run == run)
            return polynomial_variable(&encounter->variables[i].stand_in);
    if (encounter->variable_count == MOST_VARIABLES)
        return (Polynomial){.is_unknown = true};
    RunVariable *variable = &encounter->variables[encounter->variable_count];
    *variable = (RunVariable){{VALUE_ARGUMENT, .index = encounter->variable_count++}, value, run};
    describe(encounter, run, value);
    return polynomial_variable(&variable->stand_in);
}

static Polynomial in_run(Encounter *encounter, Run run, Polynomial polynomial) {
    Polynomial sum = {.is_unknown = polynomial.is_unknown};
    for (int i = 0; i < polynomial.term_count; i++) {
        const Term *term = &polynomial.terms[i];
        Polynomial product = polynomial_constant(1);
        bool is_natural = term->degree > 1 && has_natural_factors(term);
        for (int k = 0; k < term->degree; k++) {
            product =
                polynomial_multiply(product, variable_in_run(encounter, run, term->factors[k]));
            is_natural = is_natural && !may_stand_for_negative(term->factors[k]);
        }
        if (is_natural)
            constrain_at_most(&encounter->set, (Polynomial){0}, product);
        sum = polynomial_add(sum, term->coefficient, product);
    }
    return sum;
}

static bool is_relevant(const Encounter *encounter, const Polynomial *polynomial) {
    for (int i = 0; i < encounter->variable_count; i++)
        if (!polynomial_is_zero(
                polynomial_split(*polynomial, encounter->variables[i].value, &(Polynomial){0})))
            return true;
    return false;
}

static void assume_reached(Encounter *encounter, Run run, const Op *op) {
    FactList facts = facts_at(encounter->runs->context, op);
    FOR_EACH (const Fact, fact, facts) {
        Polynomial lesser, greater;
        if (read_inequality(*fact, &lesser, &greater)) {
            if (is_relevant(encounter, &lesser) || is_relevant(encounter, &greater))
                assume_below(encounter, run, lesser, greater);
        } else if (read_equation(*fact, &lesser) && is_relevant(encounter, &lesser)) {
            constrain_to_zero(&encounter->set, in_run(encounter, run, lesser));
        } else if (encounter->nonzero_count < MOST_NONZERO &&
                   read_equation((Fact){fact->condition, .truth = !fact->truth}, &lesser) &&
                   is_relevant(encounter, &lesser)) {
            Polynomial difference = in_run(encounter, run, lesser);
            encounter->nonzero[encounter->nonzero_count++] = difference;
        }
    }
}

static void assume_within_row(Encounter *encounter, Run run, const Value *pointer) {
    const Op *index = ir_defined_by(pointer, OP_INDEX);
    const Op *decay = index ? ir_defined_by(op_operand(index, 0), OP_CONVERT) : NULL;
    const Op *row = decay ? ir_defined_by(op_operand(decay, 0), OP_INDEX) : NULL;
    const Type *array = row ? op_result(row)->type->element : NULL;
    if (!array || ir_is_constant(op_operand(row, 1)) || array->kind != TYPE_ARRAY ||
        array->element != pointer->type->element)
        return;
    Polynomial subscript = polynomial_of(op_operand(index, 1));
    assume_at_most(encounter, run, (Polynomial){0}, subscript);
    assume_below(encounter, run, subscript, polynomial_constant(array->length));
}

// ---- Digits ----

// Polynomials that are zero.
typedef struct Equations {
    Polynomial first;
    const struct Equations *rest;
    int splits; // Those that led to the first.
} Equations;

// How many whole radixes the digit may reach, if that is at most MOST_CARRY; else more.
static int most_carry(Polyhedron *set, Polynomial digit, Polynomial radix) {
    int carry = 0;
    while (carry <= MOST_CARRY && greatest_in(set, polynomial_add(digit, -1 - carry, radix)) >= 0)
        carry++;
    return carry;
}

// Takes the first `count` of the encounter's nonzero polynomials into account.
static Range range_where_nonzero(const Encounter *encounter, Polyhedron *set, int count,
                                 Polynomial distance) {
    if (!count)
        return range_in(set, distance);
    Range range = no_distance;
    for (int sign = -1; sign <= 1; sign += 2) {
        Polyhedron side = *set;
        constrain_at_most(&side, polynomial_constant(1),
                          polynomial_add((Polynomial){0}, sign, encounter->nonzero[count - 1]));
        range = unite(range, range_where_nonzero(encounter, &side, count - 1, distance));
    }
    return range;
}

static Range solve(const Encounter *encounter, Polyhedron *set, const Equations *equations,
                   Polynomial distance);

// Writes the first equation as `quotient * radix + digit = 0`, and tries each quotient that the
// digit allows. Fails if that is more than a few.
static bool solve_in_radix(const Encounter *encounter, const Polyhedron *set,
                           const Equations *equations, Polynomial radix, Polynomial distance,
                           Range *range) {
    Polynomial digit, quotient = polynomial_divide(equations->first, radix, &digit);
    Polyhedron trial = *set;
    int up = most_carry(&trial, digit, radix);
    int down = up > MOST_CARRY ? up : most_carry(&trial, polynomial_negate(digit), radix);
    *range = no_distance;
    for (int carry = -down; down <= MOST_CARRY && carry <= up; carry++) {
        Equations low = {polynomial_add(digit, -carry, radix), equations->rest,
                         equations->splits + 1};
        Equations high = {polynomial_offset(quotient, carry), &low, low.splits};
        trial = *set;
        *range = unite(*range, solve(encounter, &trial, &high, distance));
    }
    return down <= MOST_CARRY;
}

// The radixes that are tried are the strides of counters, and of whatever the runs differ in.
static Range solve(const Encounter *encounter, Polyhedron *set, const Equations *equations,
                   Polynomial distance) {
    if (!equations)
        return range_where_nonzero(encounter, set, encounter->nonzero_count, distance);
    Polynomial tried = {0};
    for (int i = BYTE_VARIABLES; equations->splits < MOST_SPLITS && i < encounter->variable_count;
         i++) {
        const RunVariable *variable = &encounter->variables[i];
        Polynomial radix = polynomial_magnitude(
            polynomial_split(equations->first, &variable->stand_in, &(Polynomial){0}));
        bool varies = variable->run != BOTH_RUNS || loop_of_counter(variable->value);
        if (!varies || radix.is_unknown || polynomial_is_natural(radix) ||
            polynomial_equal(radix, tried))
            continue;
        Range range;
        if (solve_in_radix(encounter, set, equations, radix, distance, &range))
            return range;
        tried = radix;
    }
    constrain_to_zero(set, equations->first);
    return solve(encounter, set, equations->rest, distance);
}

// ---- Two touches ----

// Touches that lie close together are asked about as one.
typedef struct {
    Touch touch; // The first of them; but its op is one that runs whenever any of them does.
    Extent extent;
} Cluster;

// The offset of any one byte of the extent.
static Polynomial byte_of(Encounter *encounter, Run run, Extent extent) {
    RunVariable *byte = &encounter->variables[run];
    *byte = (RunVariable){{VALUE_ARGUMENT, .index = run}, &byte->stand_in, BOTH_RUNS};
    Polynomial start = in_run(encounter, run, extent.start);
    Polynomial width = polynomial_subtract(in_run(encounter, run, extent.end), start);
    Polynomial within = polynomial_variable(&byte->stand_in);
    constrain_at_most(&encounter->set, (Polynomial){0}, within);
    constrain_at_most(&encounter->set, polynomial_offset(within, 1), width);
    return width.is_unknown ? width : polynomial_add(start, 1, within);
}

static void assume_later(Encounter *encounter, const Op *loop) {
    Run lesser = loop->flags & OP_DOWNWARD ? SECOND_RUN : FIRST_RUN;
    Polynomial counter = polynomial_variable(loop_counter(loop));
    Polynomial next = polynomial_offset(in_run(encounter, lesser, counter), 1);
    constrain_at_most(&encounter->set, next, in_run(encounter, !lesser, counter));
}

static Range cluster_distance(const Runs *runs, const Cluster *first, const Cluster *second) {
    if (first->extent.base != second->extent.base || !runs->agree_on(runs, first->extent.base))
        return any_distance;
    Encounter encounter = {runs, .variable_count = BYTE_VARIABLES};
    Polynomial bytes[2], positions[2];
    for (Run run = FIRST_RUN; run <= SECOND_RUN; run++) {
        const Cluster *cluster = run == FIRST_RUN ? first : second;
        positions[run] = runs->position ? in_run(&encounter, run, polynomial_of(runs->position))
                                        : (Polynomial){0};
        bytes[run] = byte_of(&encounter, run, cluster->extent);
        if (runs->stay_in_rows)
            assume_within_row(&encounter, run, cluster->touch.pointer);
        assume_reached(&encounter, run, cluster->touch.op);
    }
    FOR_EACH (const Polynomial, assumed, runs->assumed)
        assume_at_most(&encounter, FIRST_RUN, (Polynomial){0}, *assumed);
    if (runs->stepped)
        assume_later(&encounter, runs->stepped);
    bound_launch_indices(&encounter);
    Equations same_byte = {.first = polynomial_subtract(bytes[1], bytes[0])};
    if (!polynomial_is_modest(same_byte.first))
        return any_distance;
    return solve(&encounter, &encounter.set, &same_byte,
                 polynomial_subtract(positions[1], positions[0]));
}

Range distance_between(const Runs *runs, const Touch *first, const Touch *second) {
    return cluster_distance(runs, &(Cluster){*first, extent_of(first)},
                            &(Cluster){*second, extent_of(second)});
}

// ---- A whole area ----

static bool join_cluster(Cluster *cluster, const Touch *touch, Extent extent) {
    enum { WIDEST_GAP = 256 };
    int64_t ahead = 0, behind = 0;
    if (touch->kind != cluster->touch.kind ||
        touch->pointer->type != cluster->touch.pointer->type ||
        !differ_by_constant(extent.end, cluster->extent.end, &ahead) ||
        !differ_by_constant(cluster->extent.start, extent.start, &behind) || ahead > WIDEST_GAP ||
        behind > WIDEST_GAP)
        return false;
    cluster->extent.start = behind > 0 ? extent.start : cluster->extent.start;
    cluster->extent.end = ahead > 0 ? extent.end : cluster->extent.end;
    cluster->touch.op = op_ancestor_beside(cluster->touch.op, touch->op);
    return true;
}

static bool may_depend(const Runs *runs, const Touch *first, const Touch *second) {
    unsigned kinds = first->kind | second->kind;
    return kinds != TOUCH_READS && !(kinds == TOUCH_SUMS && runs->sums_commute &&
                                     first->pointer->type == second->pointer->type);
}

Range distance_within(const Runs *runs, const Area *area, unsigned kinds) {
    enum { MOST_CLUSTERS = 24 };
    Cluster clusters[MOST_CLUSTERS];
    int count = 0;
    FOR_EACH (const Touch, touch, area->touches) {
        Extent extent = extent_of(touch);
        bool is_placed = !(touch->kind & kinds);
        for (int i = 0; i < count && !is_placed; i++)
            is_placed = join_cluster(&clusters[i], touch, extent);
        if (!is_placed && count == MOST_CLUSTERS)
            return any_distance;
        if (!is_placed)
            clusters[count++] = (Cluster){*touch, extent};
    }
    Range range = no_distance;
    for (int i = 0; i < count; i++)
        for (int k = i; k < count && range.high < INFINITY; k++)
            if (may_depend(runs, &clusters[i].touch, &clusters[k].touch))
                range = unite(range, cluster_distance(runs, &clusters[i], &clusters[k]));
    return unite(range, (Range){-range.high, -range.low});
}

static bool is_outside_loop(const Runs *runs, const Value *value) {
    return !ir_is_defined_within(value, runs->owner);
}

Runs iterations_of(Context *context, const Op *loop) {
    return (Runs){context, loop, is_outside_loop,
                  .position = loop->code == OP_FOR ? loop_counter(loop) : NULL};
}

// ---- Order ----

static bool is_empty(Range distance) { return distance.low > distance.high; }

bool may_meet_in(Context *context, const Op *loop, const Touch *first, const Touch *second) {
    Runs iterations = {context, loop, is_outside_loop, .position = NULL};
    return !is_empty(distance_between(&iterations, first, second));
}

static bool may_meet_in_later_iteration(Context *context, const Op *loop, const Touch *first,
                                        const Touch *second) {
    if (loop->code != OP_FOR)
        return may_meet_in(context, loop, first, second);
    Runs iterations = iterations_of(context, loop);
    Range distance = distance_between(&iterations, first, second);
    return loop->flags & OP_DOWNWARD ? distance.low < 0 : distance.high > 0;
}

// The owner is a region, and one run of it reaches both touches.
static bool is_of_region(const Runs *runs, const Value *value) {
    const Region *home = ir_region_of(value), *region = runs->owner;
    while (home && region != home && region->owner)
        region = region->owner->parent;
    return !home || region == home;
}

bool may_meet_later(Context *context, const Region *scope, const Touch *first,
                    const Touch *second) {
    const Op *holder = op_ancestor_beside(first->op, second->op);
    const Region *common = holder->parent;
    Runs run = {context, common, is_of_region, .position = NULL};
    if (second->op->index > holder->last_index && !is_empty(distance_between(&run, first, second)))
        return true;
    for (; common != scope; common = common->owner->parent)
        if (op_is_loop(common->owner) &&
            may_meet_in_later_iteration(context, common->owner, first, second))
            return true;
    return false;
}

bool may_meet_across(Context *context, const Op *outer, const Op *inner, const Touch *first,
                     const Touch *second) {
    Runs iterations = iterations_of(context, outer);
    iterations.position = loop_counter(inner);
    iterations.stepped = outer;
    Range distance = distance_between(&iterations, first, second);
    return inner->flags & OP_DOWNWARD ? distance.high > 0 : distance.low < 0;
}

bool is_at_most_in(Context *context, const Op *op, Polynomial lesser, Polynomial greater) {
    Polynomial excess = polynomial_subtract(lesser, greater);
    int64_t constant = 0;
    if (polynomial_as_constant(excess, &constant))
        return constant <= 0;
    Encounter encounter = {.runs = &(Runs){.context = context}};
    excess = in_run(&encounter, BOTH_RUNS, excess);
    assume_reached(&encounter, BOTH_RUNS, op);
    return greatest_in(&encounter.set, excess) <= 0;
}
