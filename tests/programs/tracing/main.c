// Log likelihoods against closed forms, replays against their records, and gradients against
// finite differences.
// adc: trace models.c --grad -f nested -f tree -f higher -o traced.c --header traced.h
// adc: trace models.c --grad -f odd --wrt rate,penalty,spare,count,wait -o odd.c --header odd.h
// adc: trace models.c --grad --flat -f walk -f hierarchy -f series -o flat.c --header flat.h
// adc: trace models.c --grad -f nested --wrt x,scale --name chosen -o chosen.c --header chosen.h
#include "check.h"

#include "models.h"

#define CONDITIONED double *log_likelihood, const AdcTrace *observations, AdcTrace *trace

double nested_likelihood(AdcRandom *random, int n, const double *y, double scale,
                         double *log_likelihood);
double nested_trace(AdcRandom *random, int n, const double *y, double scale, double *log_likelihood,
                    AdcTrace *trace);
double nested_condition(AdcRandom *random, int n, const double *y, double scale, CONDITIONED);
double nested_condition_grad(AdcRandom *random, int n, const double *y, double *d_y, double scale,
                             double *d_scale, CONDITIONED);
double chosen_condition_grad(AdcRandom *random, int n, const double *y, double scale,
                             double *d_scale, CONDITIONED);
double tree_trace(AdcRandom *random, int depth, double center, double *log_likelihood,
                  AdcTrace *trace);
double tree_condition(AdcRandom *random, int depth, double center, CONDITIONED);
double tree_condition_grad(AdcRandom *random, int depth, double center, double *d_center,
                           CONDITIONED);
Point walk_condition(AdcRandom *random, Point start, int steps, CONDITIONED);
Point walk_condition_grad(AdcRandom *random, Point start, Point *d_start, int steps, CONDITIONED);
double walk_log_density_grad(AdcRandom *random, Point start, int steps, const double *latents,
                             double *d_latents);
double hierarchy_condition_grad(Setting *setting, Setting *d_setting, const double *y, double *d_y,
                                CONDITIONED);
double hierarchy_log_density(Setting *setting, const double *y, const double *latents);
double hierarchy_log_density_grad(Setting *setting, const double *y, const double *latents,
                                  double *d_latents);
void series_condition_grad(AdcRandom *random, int n, unsigned back, CONDITIONED);
double series_log_density(AdcRandom *random, int n, unsigned back, const double *latents);
double series_log_density_grad(AdcRandom *random, int n, unsigned back, const double *latents,
                               double *d_latents);
double higher_trace(AdcRandom *random, Prior *prior, double center, double *log_likelihood,
                    AdcTrace *trace);
double higher_condition_grad(AdcRandom *random, Prior *prior, double center, double *d_center,
                             CONDITIONED);
double odd_condition_grad(double rate, double *d_rate, CONDITIONED);
extern double d_penalty;

static const double y[] = {0.3, -1.2, 2.5};
static const double step = 1e-6;

static double normal(double mean, double deviation, double x) {
    return log(exp(-pow((x - mean) / deviation, 2) / 2) / (deviation * sqrt(8 * atan(1))));
}

static void check_slope(double derivative, double above, double below) {
    double difference = (above - below) / (2 * step);
    CHECK(fabs(derivative - difference) < 1e-6 * (1 + fabs(difference)));
}

static void check_same(const AdcTrace *first, const AdcTrace *second) {
    size_t count = 0, other_count = 0;
    const AdcEntry *one = adc_trace_entries(first, &count);
    const AdcEntry *other = adc_trace_entries(second, &other_count);
    CHECK_EQUAL(other_count, count);
    for (size_t i = 0; i < count; i++, one++, other++) {
        CHECK(one->role == other->role && strcmp(one->address, other->address) == 0);
        CHECK_EQUAL(other->score, one->score);
        if (one->trace)
            check_same(one->trace, other->trace);
        else
            CHECK(memcmp(one->value.data, other->value.data, one->value.size) == 0);
    }
}

// Moves each number of each floating choice in place, and returns how many there are.
static int check_choice_gradients(const AdcTrace *root, const AdcTrace *trace,
                                  double (*score)(const AdcTrace *observations)) {
    size_t count = 0;
    int checked = 0;
    const AdcEntry *entries = adc_trace_entries(trace, &count);
    for (const AdcEntry *entry = entries; entry < entries + count; entry++) {
        if (entry->trace)
            checked += check_choice_gradients(root, entry->trace, score);
        bool is_real = entry->role == ADC_ROLE_CHOICE && strcmp(entry->value.type, "double") == 0;
        CHECK(is_real == (entry->gradient.data != NULL));
        for (size_t i = 0; is_real && i < entry->value.size / sizeof(double); i++, checked++) {
            double *number = (double *)entry->value.data + i, was = *number;
            *number = was + step;
            double above = score(root);
            *number = was - step;
            check_slope(((const double *)entry->gradient.data)[i], above, score(root));
            *number = was;
        }
    }
    return checked;
}

// ---- Nested ----

static double nested_at(const AdcTrace *observations, const double *data, double scale) {
    double score = 0;
    nested_condition(NULL, 3, data, scale, &score, observations, NULL);
    return score;
}

static double nested_score(const AdcTrace *observations) { return nested_at(observations, y, 2); }

static double nested_closed_form(const AdcTrace *trace) {
    double mean = ADC_GET(trace, "mean", double), noise = 1, sum = normal(1, 2, mean);
    if (ADC_GET(trace, "is_noisy", bool)) {
        noise = ADC_GET(trace, "noise", double);
        sum += log(1.0 / 3) + log(8 * noise * noise * exp(-2 * noise) / 2);
    } else {
        sum += log(2.0 / 3);
        CHECK(!adc_trace_find(trace, "noise"));
    }
    for (int i = 0; i < 3; i++) {
        double x = ADC_GET(adc_trace_find(trace, ADC_AT("leaf", i))->trace, "x", double);
        sum += normal(mean, 0.5, x) + normal(x, noise, y[i]);
        CHECK_CLOSE(adc_trace_find(trace, ADC_AT("y", i))->score, normal(x, noise, y[i]));
    }
    return sum + normal(sin(mean), 0.5, ADC_GET(trace, "last/x", double));
}

static void check_nested_arguments(const AdcTrace *trace, const double *d_y, double d_scale) {
    check_slope(d_scale, nested_at(trace, y, 2 + step), nested_at(trace, y, 2 - step));
    double above[] = {y[0], y[1] + step, y[2]}, below[] = {y[0], y[1] - step, y[2]};
    check_slope(d_y[1], nested_at(trace, above, 2), nested_at(trace, below, 2));
}

static void check_chosen(const AdcTrace *all, double d_scale_of_all) {
    AdcTrace *trace = adc_trace_new();
    double d_scale = 0;
    chosen_condition_grad(NULL, 3, y, 2, &d_scale, NULL, all, trace);
    CHECK_CLOSE(d_scale, d_scale_of_all);
    CHECK_CLOSE(ADC_GRADIENT(trace, "leaf[2]/x", double), ADC_GRADIENT(all, "leaf[2]/x", double));
    CHECK(!adc_trace_find(trace, "mean")->gradient.data);
    adc_trace_free(trace);
}

// Returns which branch was taken.
static bool check_nested(uint64_t seed) {
    AdcRandom start = adc_random_seed(seed), random = start;
    double result = nested(&random, 3, y, 2), likelihood = 7, recorded = 7, replayed = 7;
    uint64_t end = random.state;
    random = start;
    CHECK_EQUAL(nested_likelihood(&random, 3, y, 2, &likelihood), result);
    CHECK(random.state == end);

    AdcTrace *trace = adc_trace_new(), *again = adc_trace_new();
    random = start;
    CHECK_EQUAL(nested_trace(&random, 3, y, 2, &recorded, trace), result);
    CHECK_EQUAL(recorded, likelihood);
    CHECK_CLOSE(recorded, nested_closed_form(trace));
    CHECK_EQUAL(adc_trace_score(trace), recorded);
    CHECK_EQUAL(nested_condition(&random, 3, y, 2, &replayed, trace, again), result);
    CHECK(random.state == end && replayed == recorded);
    check_same(trace, again);

    double d_y[3] = {0}, d_scale = 0;
    adc_trace_clear(again);
    random = start;
    CHECK_EQUAL(nested_condition_grad(&random, 3, y, d_y, 2, &d_scale, &replayed, NULL, again),
                result);
    CHECK(random.state == end && replayed == recorded);
    check_same(trace, again);
    bool is_noisy = ADC_GET(trace, "is_noisy", bool);
    CHECK_EQUAL(check_choice_gradients(again, again, nested_score), 5 + is_noisy);
    check_nested_arguments(trace, d_y, d_scale);
    check_chosen(again, d_scale);
    adc_trace_free(trace);
    adc_trace_free(again);
    return is_noisy;
}

static void check_some_given(void) {
    AdcRandom random = adc_random_seed(1);
    AdcTrace *given = adc_trace_new(), *trace = adc_trace_new();
    ADC_SET(given, "is_noisy", bool, false);
    ADC_SET(given, "leaf[1]/x", double, 9);
    ADC_SET(given, "leaf[1]/x", double, 1);
    ADC_SET(given, "last/x", double, 2);
    double score = 0;
    CHECK_EQUAL(nested_condition(&random, 3, y, 2, &score, given, trace), 2);
    CHECK_EQUAL(ADC_GET(trace, "leaf[1]/x", double), 1);
    CHECK_CLOSE(score, nested_closed_form(trace));
    CHECK(!adc_trace_unused(given, trace));
    ADC_SET(given, "leaf[3]/x", double, 1);
    CHECK(adc_trace_unused(given, trace) == adc_trace_find(given, "leaf[3]/x"));
    adc_trace_free(given);
    adc_trace_free(trace);
}

// ---- Recursive ----

static double tree_at(const AdcTrace *observations, double center) {
    double score = 0;
    tree_condition(NULL, 4, center, &score, observations, NULL);
    return score;
}

static double tree_score(const AdcTrace *observations) { return tree_at(observations, 0.5); }

static double tree_closed_form(const AdcTrace *trace, int depth, double center, double *sum) {
    double x = ADC_GET(trace, "x", double);
    *sum += normal(center, 1 + center * center, x);
    if (depth == 0)
        return x;
    *sum += log(ADC_GET(trace, "splits", bool) ? 0.8 : 0.2);
    if (!ADC_GET(trace, "splits", bool))
        return x;
    double left =
        tree_closed_form(adc_trace_find(trace, "tree[0]")->trace, depth - 1, tanh(x), sum);
    return left *
           tree_closed_form(adc_trace_find(trace, "tree[1]")->trace, depth - 1, cos(left), sum);
}

// Returns the number of nodes.
static int check_tree(uint64_t seed) {
    AdcRandom random = adc_random_seed(seed);
    AdcTrace *trace = adc_trace_new(), *again = adc_trace_new();
    double recorded = 0, replayed = 0, sum = 0, d_center = 0;
    double result = tree_trace(&random, 4, 0.5, &recorded, trace);
    CHECK_CLOSE(result, tree_closed_form(trace, 4, 0.5, &sum));
    CHECK_CLOSE(recorded, sum);
    CHECK_EQUAL(tree_condition_grad(&random, 4, 0.5, &d_center, &replayed, trace, again), result);
    CHECK_EQUAL(replayed, recorded);
    check_same(trace, again);
    check_slope(d_center, tree_at(trace, 0.5 + step), tree_at(trace, 0.5 - step));
    int nodes = check_choice_gradients(again, again, tree_score);
    adc_trace_free(trace);
    adc_trace_free(again);
    return nodes;
}

// ---- Flat ----

static const Point home = {{1, 2, 3}};

static double walk_at(const AdcTrace *observations, Point start) {
    double score = 0;
    walk_condition(NULL, start, 2, &score, observations, NULL);
    return score;
}

static double walk_score(const AdcTrace *observations) { return walk_at(observations, home); }

static void check_walk(void) {
    AdcRandom random = adc_random_seed(3);
    AdcTrace *trace = adc_trace_new();
    Point d_start = {{0}};
    double score = 0, sum = 0, d_latents[6] = {0};
    Point end = walk_condition_grad(&random, home, &d_start, 2, &score, NULL, trace);
    Point middle = ADC_GET(trace, "step 0", Point);
    for (int i = 0; i < 3; i++)
        sum += normal(home.v[i], 0.25, middle.v[i]) + normal(middle.v[i], 0.25, end.v[i]) +
               normal(end.v[i], 2, home.v[i]);
    CHECK_CLOSE(score, sum);
    CHECK_EQUAL(check_choice_gradients(trace, trace, walk_score), 6);
    check_slope(d_start.v[2], walk_at(trace, (Point){{1, 2, 3 + step}}),
                walk_at(trace, (Point){{1, 2, 3 - step}}));

    AdcLatents latents = adc_trace_latents(trace);
    CHECK(latents.count == 6 && strcmp(latents.names[4], "step 1.1") == 0);
    CHECK_EQUAL(walk_log_density_grad(NULL, home, 2, latents.values, d_latents), score);
    CHECK_CLOSE(d_latents[4], ADC_GRADIENT(trace, "step 1", Point).v[1]);
    adc_latents_free(latents);
    adc_trace_free(trace);
}

static void check_hierarchy(uint64_t seed) {
    Setting setting = {adc_random_seed(seed), 3, 0, 0.5}, d_setting = {{0}, 0, 0, 0};
    AdcTrace *trace = adc_trace_new();
    double score = 0, d_y[3] = {0}, d_latents[12] = {0};
    hierarchy_condition_grad(&setting, &d_setting, y, d_y, &score, NULL, trace);
    AdcLatents latents = adc_trace_latents(trace);
    CHECK_EQUAL(latents.count, 12);
    CHECK(strcmp(latents.names[2], "named_normal[1]/effect[1]") == 0);
    CHECK(strcmp(latents.names[9], "cell[2][1]") == 0);
    CHECK(strcmp(latents.names[11], "chain[0]/chain[0]/leaf[0]/x") == 0);
    CHECK_EQUAL(hierarchy_log_density_grad(&setting, y, latents.values, d_latents), score);
    CHECK_EQUAL(setting.calls, 2);
    CHECK_CLOSE(d_setting.scale, 8 * latents.values[0] * latents.values[0] - 2);
    for (size_t i = 0; i < latents.count; i++) {
        CHECK_WITHIN(d_latents[i], ADC_GRADIENT(trace, latents.names[i], double), 1e-10);
        latents.values[i] += step;
        double above = hierarchy_log_density(&setting, y, latents.values);
        latents.values[i] -= 2 * step;
        check_slope(d_latents[i], above, hierarchy_log_density(&setting, y, latents.values));
        latents.values[i] += step;
    }
    adc_latents_free(latents);
    adc_trace_free(trace);
}

static void check_series(int n) {
    AdcRandom random = adc_random_seed(4);
    AdcTrace *trace = adc_trace_new();
    double score = 0, d_latents[80] = {0};
    series_condition_grad(&random, n, -1U, &score, NULL, trace);
    AdcLatents latents = adc_trace_latents(trace);
    CHECK_EQUAL(latents.count, 4 + 4 * n);
    CHECK_EQUAL(series_log_density(NULL, n, -1U, latents.values), score);
    CHECK_EQUAL(series_log_density_grad(NULL, n, -1U, latents.values, d_latents), score);
    for (size_t i = 0; i < latents.count; i++)
        CHECK_WITHIN(d_latents[i], ADC_GRADIENT(trace, latents.names[i], double), 1e-10);
    adc_latents_free(latents);
    adc_trace_free(trace);
}

// ---- The rest ----

static void check_higher(void) {
    AdcRandom random = adc_random_seed(5);
    AdcTrace *trace = adc_trace_new();
    double score = 0, d_center = 0;
    double last = higher_condition_grad(&random, leaf, 3, &d_center, &score, NULL, trace);
    double first = ADC_GET(trace, "leaf[0]/x", double);
    CHECK_CLOSE(score, normal(3, 0.5, first) + normal(first, 0.5, last));
    CHECK_CLOSE(d_center, 4 * (first - 3));
    CHECK_CLOSE(ADC_GRADIENT(trace, "again[7]/x", double), 4 * (first - last));
    adc_trace_clear(trace);
    higher_trace(&random, heavy_leaf, 3, NULL, trace);
    CHECK(adc_trace_find(trace, "heavy_leaf[0]/x") && !adc_trace_find(trace, "leaf[0]"));
    adc_trace_clear(trace);
    CHECK_EQUAL(higher_condition_grad(&random, no_leaf, 3, &d_center, &score, NULL, trace), 3);
    CHECK_EQUAL(score, 0);
    adc_trace_free(trace);
}

static void check_odd(void) {
    AdcTrace *trace = adc_trace_new();
    double score = 0, d_rate = 0;
    CHECK_EQUAL(odd(3), 3);
    CHECK_EQUAL(odd_condition_grad(3, &d_rate, &score, NULL, trace), 6);
    CHECK_EQUAL(draws, 2);
    CHECK_EQUAL(d_penalty, -8);
    CHECK_CLOSE(score, -2 - 4 - 4 + log(6) - 36);
    CHECK_CLOSE(d_rate, 1.0 / 3 - 12); // None of it comes through the sampler.
    CHECK_EQUAL(ADC_GRADIENT(trace, "spend[0]/spare", double), 0);
    CHECK_WITHIN(ADC_GRADIENT(trace, "count", float), -4 + 0.5 - 18, 1e-6);
    CHECK_EQUAL(ADC_GRADIENT(trace, "wait", double), -6);
    adc_trace_free(trace);
}

int main(void) {
    enum { SEEDS = 8 };
    int noisy = 0, nodes = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        noisy += check_nested(seed);
        nodes += check_tree(seed);
        check_hierarchy(seed);
    }
    CHECK(noisy > 0 && noisy < SEEDS && nodes > 4 * SEEDS);
    check_some_given();
    check_walk();
    check_series(0);
    check_series(19);
    check_higher();
    check_odd();
    return 0;
}
