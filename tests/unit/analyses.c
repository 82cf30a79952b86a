// What the analyses of memory and activity say of small functions.
#include "files.h"

#include "analysis/loops/scratch.h"
#include "analysis/memory/solver/solver.h"
#include "transform/derive/rules.h"

// The first parameter of `f` is the input, and its result is the output.
static const Activity *analyze(Context *context, const char *source) {
    static const Role roles[4] = {ROLE_SHADOWED};
    static const Question question = {roles, .has_partial = has_partial, .seeds_result = true};
    Module *module = NULL;
    Function *function = prepared_function(context, source, &module);
    return analyze_activity(program_of(module, function), &question);
}

static Op *nth_op(const Activity *activity, Opcode code, int position) {
    const Program *program = activity->program;
    return region_ops_with(program->module->context, program->entry->body, code).items[position];
}

static int object_of(const Activity *activity, const Op *allocation) {
    return bitset_next(pointees(activity->points_to, op_result(allocation)), 0);
}

static void active_is_varied_and_useful(Context *context) {
    const Activity *activity = analyze(context, "double sin(double), cos(double), tan(double);\n"
                                                "double f(double x, double c) {\n"
                                                "    return tan(x) > 0 ? sin(x) * cos(c) : 0;\n"
                                                "}\n");
    assert_true(is_active(activity, op_result(nth_op(activity, OP_SIN, 0))));
    assert_false(is_active(activity, op_result(nth_op(activity, OP_COS, 0))));
    assert_false(is_active(activity, op_result(nth_op(activity, OP_TAN, 0))));
}

static void pointers_are_followed_through_memory(Context *context) {
    const Activity *activity = analyze(
        context, "#include <stdlib.h>\n"
                 "struct pair { double *left, *right; };\n"
                 "static void fill(struct pair *p, double x) { *p->left = x; *p->right = 2; }\n"
                 "double f(double x) {\n"
                 "    struct pair p = {malloc(8), malloc(8)};\n"
                 "    fill(&p, x);\n"
                 "    return *p.left * *p.right;\n"
                 "}\n");
    int left = object_of(activity, nth_op(activity, OP_MALLOC, 0));
    int right = object_of(activity, nth_op(activity, OP_MALLOC, 1));
    const Effects *call = effects_of(activity->effects, nth_op(activity, OP_CALL, 0));
    assert_true(bitset_has(&call->writes, left) && bitset_has(&call->writes, right));
    assert_false(bitset_has(&call->reads, left));
    assert_true(bitset_has(&activity->shadowed, left));
    assert_false(bitset_has(&activity->shadowed, right));
}

static bool may_lead_to(const PointerSolver *solver, const Op *load, const Op *allocation) {
    FOR_EACH_BIT (i, members_of(solver->graph, solver->values[op_result(load)->index]->set))
        if (solver_object(solver, solver->referents.items[i].object)->object.allocation ==
            allocation)
            return true;
    return false;
}

static void coarser_grains_only_add_targets(Context *context) {
    const Activity *activity =
        analyze(context, "#include <stdlib.h>\n"
                         "double *f(int i) {\n"
                         "    struct { double *left, *right; } pairs[2];\n"
                         "    double *others[2];\n"
                         "    pairs[i].left = malloc(8), pairs[i].right = malloc(8);\n"
                         "    others[i] = malloc(8);\n"
                         "    return i > 5 ? pairs[0].left : others[0];\n"
                         "}\n");
    for (Grain grain = GRAIN_MEMBERS; grain <= GRAIN_MEMORY; grain++) {
        const PointerSolver *solver = solve_points_to(context, activity->program, false, grain, 1);
        for (int i = 0; i < 3; i++)
            assert_int_equal(
                may_lead_to(solver, nth_op(activity, OP_LOAD, 0), nth_op(activity, OP_MALLOC, i)),
                i <= (int)grain);
    }
}

// Whether the function's one load shares the set of the block whose member's address was stored.
static bool kept_pointer_is_followed(Context *context, const char *statements) {
    const Activity *activity =
        analyze(context, format(context,
                                "#include <stdlib.h>\n"
                                "struct kept { long *cell; };\n"
                                "long *f(struct kept *given, long *other, int i, int j) {\n"
                                "    struct { long first, second; } *pair = malloc(16);\n"
                                "    struct kept *own = malloc(800);\n"
                                "    own[i].cell = &pair->second; %s\n"
                                "}\n",
                                statements));
    const Op *load = nth_op(activity, OP_LOAD, 0), *pair = nth_op(activity, OP_MALLOC, 0);
    ((Record *)op_operand(load, 0)->op->field->record)->holds_kept_values = true;
    const PointerSolver *solver =
        solve_points_to(context, activity->program, false, GRAIN_MEMBERS, 1);
    assert_true(may_lead_to(solver, load, pair));
    const Targets *loaded = solver->values[op_result(load)->index];
    return loaded->set == solver->values[op_result(pair)->index]->set && loaded->moved.start == 8;
}

static void a_kept_pointer_is_that_of_its_only_store(Context *context) {
    assert_true(kept_pointer_is_followed(context, "return own[j].cell;"));
    assert_false(kept_pointer_is_followed(context, "own[0].cell = other; return own[j].cell;"));
    assert_false(kept_pointer_is_followed(context, "return (i ? own : given)[j].cell;"));
    assert_false(kept_pointer_is_followed(
        context, "void set(long **); set(&own[0].cell); return own[j].cell;"));
}

static bool stores_may_alias(Context *context, const char *statements) {
    const Activity *activity = analyze(
        context,
        format(context,
               "double f(double *p, double *q, double *restrict r, long i) { %s return 0; }",
               statements));
    Place first = place_at(op_operand(nth_op(activity, OP_STORE, 0), 0));
    Place second = place_at(op_operand(nth_op(activity, OP_STORE, 1), 0));
    return may_alias(&(Aliases){.context = context}, &first, &second);
}

static void places_are_told_apart(Context *context) {
    assert_true(stores_may_alias(context, "p[0] = 1; q[1] = 2;"));
    assert_true(stores_may_alias(context, "p[i] = 1; p[3] = 2;"));
    assert_false(stores_may_alias(context, "p[0] = 1; r[0] = 2;"));
    assert_false(stores_may_alias(context, "p[i] = 1; p[i + 1] = 2;"));
    assert_false(stores_may_alias(context, "p[2 * i] = 1; p[4 * i + 1] = 2;"));
}

static bool work_is_scratch(Context *context, const char *filling) {
    const Activity *activity =
        analyze(context, format(context,
                                "#include <stdlib.h>\n"
                                "double f(const double *x, int n, int m) {\n"
                                "    double *work = malloc(n * sizeof(double)), sum = 0;\n"
                                "    for (int i = 0; i < m; i++) { %s sum += work[i %% n]; }\n"
                                "    return sum;\n"
                                "}\n",
                                filling));
    return is_scratch(activity, nth_op(activity, OP_FOR, 0),
                      object_of(activity, nth_op(activity, OP_MALLOC, 0)));
}

static void scratch_is_filled_before_it_is_read(Context *context) {
    assert_true(work_is_scratch(context, "for (int j = 0; j < n; j++) work[j] = x[j];"));
    assert_true(work_is_scratch(context, "for (int j = 0; j < n; j++) work[n - 1 - j] = x[j];"));
    assert_false(work_is_scratch(context, "for (int j = i; j < n; j++) work[j] = x[j];"));
    assert_false(work_is_scratch(context, "for (int j = 0; j < n; j++) work[j] += x[j];"));
    assert_false(work_is_scratch(context, "for (int j = 0; j < n; j++) if (x[i]) work[j] = x[j];"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(active_is_varied_and_useful),     TEST(pointers_are_followed_through_memory),
        TEST(coarser_grains_only_add_targets), TEST(a_kept_pointer_is_that_of_its_only_store),
        TEST(places_are_told_apart),           TEST(scratch_is_filled_before_it_is_read)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
