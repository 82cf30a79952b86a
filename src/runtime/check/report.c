// report.c: writes findings as a table, as JSON and as diagnostics.
#include "findings.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *key, *value, *reference;
} comparisons[COMPARISON_COUNT] = {
    [COMPARE_PRIMAL] = {"primal", "primal", "original"},
    [COMPARE_MODES] = {"reverse_forward", "reverse", "forward"},
    [COMPARE_FORWARD] = {"forward_differences", "forward", "differences"},
    [COMPARE_REVERSE] = {"reverse_differences", "reverse", "differences"},
    [COMPARE_JACOBIAN] = {"jacobian_differences", "jacobian", "differences"},
    [COMPARE_HESSIAN] = {"hessian_differences", "hessian", "differences"},
    [COMPARE_HVP] = {"hvp_differences", "hvp", "differences"},
};

static const char *const status_names[STATUS_COUNT] = {
    [STATUS_OK] = "ok",
    [STATUS_MISMATCH] = "mismatch",
    [STATUS_INCONCLUSIVE] = "inconclusive",
    [STATUS_BAD_ARGUMENTS] = "arguments",
    [STATUS_CRASH] = "crash",
    [STATUS_HANG] = "hang",
    [STATUS_EXIT] = "exit",
    [STATUS_NAN] = "nan",
    [STATUS_UNREPEATABLE] = "unrepeatable",
};

static const char *input_name(const Findings *findings, const Worst *worst) {
    if (!worst->input)
        return NULL;
    if (worst->is_direction && worst >= &findings->worst[COMPARE_JACOBIAN])
        return "a direction";
    return worst->is_direction
               ? adc_format("%s (a direction)", findings->problem->roots[worst->input->root]->name)
               : adc_name(worst->input);
}

static const char *component_name(const Findings *findings, const Worst *worst) {
    if (!worst->input)
        return adc_name(worst->output);
    if (!worst->output || (findings->outputs == 1 && worst < &findings->worst[COMPARE_HESSIAN]))
        return input_name(findings, worst);
    return adc_format("%s by %s", adc_name(worst->output), input_name(findings, worst));
}

static const char *fault_of(const Findings *findings) {
    static const Comparison order[] = {COMPARE_PRIMAL, COMPARE_FORWARD,  COMPARE_REVERSE,
                                       COMPARE_MODES,  COMPARE_JACOBIAN, COMPARE_HESSIAN,
                                       COMPARE_HVP};
    for (int i = 0; i < COMPARISON_COUNT && !findings->message; i++) {
        const Worst *worst = &findings->worst[order[i]];
        if (worst->is_wrong)
            return adc_format("mismatch in '%s': %.9g (%s) against %.9g (%s)",
                              component_name(findings, worst), worst->value,
                              comparisons[order[i]].value, worst->reference,
                              comparisons[order[i]].reference);
    }
    return findings->message;
}

static const char *message_of(const Findings *findings) {
    return findings->point ? adc_format("where %s: %s", findings->point, fault_of(findings))
                           : fault_of(findings);
}

// ---- Text ----

static const char *counted(size_t count, const char *noun) {
    return adc_format("%zu %s%s", count, noun, count == 1 ? "" : "s");
}

static const char *duration(double seconds) {
    static const char *const units[] = {"s", "ms", "us", "ns"};
    int unit = 0;
    for (; unit < 3 && seconds < 0.9995; unit++)
        seconds *= 1000;
    return adc_format("%.3g %s", seconds, units[unit]);
}

static bool is_asked_for(const Problem *problem, int comparison) {
    for (int i = 0; i < problem->form_count; i++)
        if (COMPARE_JACOBIAN + (int)problem->forms[i].kind == comparison)
            return true;
    return comparison < COMPARE_JACOBIAN;
}

const char *adc_describe_pattern(const Sketch *sketch, FormKind kind) {
    return adc_format("the %s is %zu by %zu, with %zu %s%s",
                      kind == FORM_JACOBIAN ? "Jacobian" : "Hessian", sketch->rows, sketch->columns,
                      sketch->nonzeros, sketch->nonzeros == 1 ? "entry" : "entries",
                      kind == FORM_JACOBIAN ? "" : " in its lower triangle");
}

static void write_rows(FILE *out, const Findings *findings) {
    (void)fprintf(out, "  %-23s %-8s %8s %15s %15s  %s\n", "comparison", "result", "error", "value",
                  "reference", "worst");
    for (int i = 0; i < COMPARISON_COUNT; i++) {
        const Worst *worst = &findings->worst[i];
        const char *title = adc_format("%s vs %s", comparisons[i].value, comparisons[i].reference);
        if (worst->is_made)
            (void)fprintf(out, "  %-23s %-8s %8.1e %15.8g %15.8g  %s\n", title,
                          worst->is_wrong ? "MISMATCH" : "ok", worst->error, worst->value,
                          worst->reference, component_name(findings, worst));
        else if (is_asked_for(findings->problem, i))
            (void)fprintf(out, "  %-23s not made\n", title);
    }
}

static void write_coverage(FILE *out, const Findings *findings) {
    (void)fprintf(out, "  checked %s", counted(findings->components, "component"));
    if (findings->directions)
        (void)fprintf(out, " and %s", counted(findings->directions, "random direction"));
    (void)fprintf(out, " at %s, seed %llu", counted(findings->points, "point"), adc_plan.seed);
    if (findings->kinks)
        (void)fprintf(out, "; %zu at a kink", findings->kinks);
    if (findings->unsure)
        (void)fprintf(out, "; %zu too rough for differences", findings->unsure);
    (void)fputc('\n', out);
    if (findings->special_points)
        (void)fprintf(out, "  tried zeros, ones and ties at %s\n",
                      counted(findings->special_points, "more point"));
    for (FormKind kind = FORM_JACOBIAN; kind <= FORM_HESSIAN; kind++)
        if (findings->sketches[kind].grain)
            (void)fprintf(out, "  %s\n", adc_describe_pattern(&findings->sketches[kind], kind));
    if (findings->is_own_build)
        (void)fputs("  built with your flags, after a plain build passed\n", out);
}

void adc_write_table(FILE *out, const Findings *findings) {
    const char *success = findings->precision ? "precision" : "ok";
    (void)fprintf(out, "%s: %s (%s, %s)\n", findings->problem->name,
                  findings->status == STATUS_OK
                      ? success
                      : adc_format("FAILED, %s", status_names[findings->status]),
                  counted(findings->inputs, "input"), counted(findings->outputs, "output"));
    if (findings->status > STATUS_INCONCLUSIVE)
        return;
    if (findings->precision) {
        adc_write_precision(out, findings);
        return;
    }
    write_rows(out, findings);
    write_coverage(out, findings);
    if (findings->gradient_seconds > 0)
        (void)fprintf(out, "  the gradient costs %.2f times the function (%s against %s)\n",
                      findings->gradient_seconds / findings->function_seconds,
                      duration(findings->gradient_seconds), duration(findings->function_seconds));
}

void adc_write_diagnostics(FILE *out, const Findings *findings) {
    const Problem *problem = findings->problem;
    if (findings->status == STATUS_OK)
        return;
    (void)fprintf(out, "adc: error: checking '%s': %s\n", problem->name, message_of(findings));
    if (findings->is_own_build)
        (void)fputs("adc: note: a plain build passes, so this comes with your compiler flags\n",
                    out);
    for (int i = 0; i < problem->suspect_count; i++)
        if (findings->blames[i])
            (void)fputs(problem->suspects[i].notes, out);
}

// ---- JSON ----

// The length of the UTF-8 character that starts here, or 0 if none does.
static int character_length(const unsigned char *at) {
    int length = *at < 0x80 ? 1 : 2 + (*at >= 0xE0) + (*at >= 0xF0);
    for (int i = 1; i < length; i++)
        if ((at[i] & 0xC0) != 0x80)
            return 0;
    unsigned start = length > 1 ? (unsigned)*at << 8 | at[1] : 0xC280;
    bool is_excluded = start < 0xC280 || (start >= 0xE080 && start < 0xE0A0) ||
                       (start >= 0xEDA0 && start < 0xEE00) || (start >= 0xF080 && start < 0xF090) ||
                       start >= 0xF490;
    return is_excluded ? 0 : length;
}

// A byte that is not UTF-8 is taken for Latin-1.
void adc_write_string(FILE *out, const char *key, const char *text) {
    (void)fprintf(out, "\"%s\": %s", key, text ? "\"" : "null");
    for (const unsigned char *at = (const unsigned char *)text; at && *at;) {
        int length = character_length(at);
        if (length == 0 || *at < ' ')
            (void)fprintf(out, "\\u%04x", *at);
        else
            (void)fprintf(out, "%s%.*s", strchr("\"\\", *at) ? "\\" : "", length, (const char *)at);
        at += length ? length : 1;
    }
    (void)fputs(text ? "\"" : "", out);
}

const char *adc_json_number(double number) {
    return isfinite(number) ? adc_format("%.17g", number) : "null";
}

static void write_comparison(FILE *out, const Findings *findings, const Worst *worst) {
    if (!worst->is_made) {
        (void)fputs("null", out);
        return;
    }
    (void)fprintf(out, "{\"ok\": %s, \"error\": %s, \"value\": %s, \"reference\": %s, ",
                  worst->is_wrong ? "false" : "true", adc_json_number(worst->error),
                  adc_json_number(worst->value), adc_json_number(worst->reference));
    adc_write_string(out, "input", input_name(findings, worst));
    (void)fputs(", ", out);
    adc_write_string(out, "output", worst->output ? adc_name(worst->output) : NULL);
    (void)fputs("}", out);
}

static void write_causes(FILE *out, const Findings *findings) {
    const char *separator = "";
    for (int i = 0; i < findings->problem->suspect_count; i++) {
        const Suspect *suspect = &findings->problem->suspects[i];
        if (!findings->blames[i])
            continue;
        (void)fprintf(out, "%s{", separator);
        adc_write_string(out, "file", suspect->file);
        (void)fprintf(out, ", \"line\": %d, ", suspect->line);
        adc_write_string(out, "message", suspect->cause);
        (void)fputs("}", out);
        separator = ", ";
    }
}

static void write_function(FILE *out, const Findings *findings) {
    (void)fputs("  {", out);
    adc_write_string(out, "name", findings->problem->name);
    (void)fprintf(out, ", \"status\": \"%s\", ", status_names[findings->status]);
    adc_write_string(out, "fault_in", findings->faulty);
    (void)fputs(", ", out);
    adc_write_string(out, "message", message_of(findings));
    if (findings->problem->study) {
        (void)fputs(",\n", out);
        adc_write_precision_json(out, findings);
        return;
    }
    (void)fprintf(
        out,
        ",\n   \"inputs\": %zu, \"outputs\": %zu, \"points\": %zu, \"components\": %zu, "
        "\"directions\": %zu, \"kinks\": %zu, \"unsure\": %zu, \"special_points\": %zu,\n",
        findings->inputs, findings->outputs, findings->points, findings->components,
        findings->directions, findings->kinks, findings->unsure, findings->special_points);
    for (int i = 0; i < COMPARISON_COUNT; i++) {
        (void)fprintf(out, "   \"%s\": ", comparisons[i].key);
        write_comparison(out, findings, &findings->worst[i]);
        (void)fputs(",\n", out);
    }
    double function = findings->gradient_seconds > 0 ? findings->function_seconds : NAN;
    double gradient = findings->gradient_seconds > 0 ? findings->gradient_seconds : NAN;
    (void)fprintf(out, "   \"cost\": %s, \"function_seconds\": %s, \"gradient_seconds\": %s,\n",
                  adc_json_number(gradient / function), adc_json_number(function),
                  adc_json_number(gradient));
    (void)fputs("   \"causes\": [", out);
    write_causes(out, findings);
    (void)fputs("]}", out);
}

void adc_write_json(FILE *out, const Findings *all, int count, bool have_passed) {
    (void)fprintf(out, "{\"ok\": %s, \"seed\": %llu, \"build\": \"%s\", \"functions\": [\n",
                  have_passed ? "true" : "false", adc_plan.seed,
                  all->is_own_build ? "own" : "plain");
    for (int i = 0; i < count; i++) {
        write_function(out, &all[i]);
        (void)fputs(i + 1 < count ? ",\n" : "\n]}\n", out);
    }
}
