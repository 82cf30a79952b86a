// precision_report.c: writes the errors of each format, and the ranked lines, as text and as JSON.
#include "events.h"
#include "findings.h"

#include <math.h>

enum { MOST_RANKS = 10 };

static const char *event_name(const Trial *trial, int line) {
    if (!trial->events || !trial->events[line])
        return NULL;
    return trial->events[line] & EVENT_OVERFLOW ? "overflow" : "underflow";
}

// ---- Text ----

static void write_errors(FILE *out, const Study *study, const Precision *precision) {
    (void)fprintf(out, "  %-9s %8s %15s %15s  %s\n", "format", "error", "value", "reference",
                  "worst");
    for (int i = 0; i < study->format_count; i++) {
        const Trial *trial = &precision->trials[i];
        (void)fprintf(out, "  %-9s ", study->formats[i].name);
        if (trial->ending)
            (void)fprintf(out, "%s\n", trial->ending);
        else
            (void)fprintf(out, "%8.1e %15.8g %15.8g  %s\n", trial->error,
                          isnan(trial->value) ? NAN : trial->value, trial->reference,
                          adc_name(trial->place));
    }
}

static const char *share_cell(const Trial *trial, int line) {
    if (trial->shares && isfinite(trial->shares[line]))
        return trial->shares[line] == 0 ? "0" : adc_format("%+.1e", trial->shares[line]);
    return event_name(trial, line) ? event_name(trial, line) : "-";
}

static void write_rank(FILE *out, const Study *study, const Precision *precision, int rank) {
    int index = precision->ranks[rank].line;
    const Line *line = &study->lines[index];
    (void)fprintf(out, "  %4d", rank + 1);
    for (int i = 0; i < study->format_count; i++)
        (void)fprintf(out, " %9s", share_cell(&precision->trials[i], index));
    (void)fprintf(out, "  %s:%d: %s\n", line->file, line->line, line->text);
}

// A line that takes a result out of range is shown whatever its rank.
void adc_write_precision(FILE *out, const Findings *findings) {
    const Study *study = findings->problem->study;
    const Precision *precision = findings->precision;
    write_errors(out, study, precision);
    if (!precision->rank_count)
        return;
    (void)fprintf(out, "  what the rounding of each line adds to the error, to first order:\n");
    (void)fprintf(out, "  rank");
    for (int i = 0; i < study->format_count; i++)
        (void)fprintf(out, " %9s", study->formats[i].name);
    (void)fprintf(out, "  line\n");
    int left_out = 0;
    for (int rank = 0, out_of_range = 0; rank < precision->rank_count; rank++) {
        if (rank < MOST_RANKS ||
            (precision->ranks[rank].leaves_range && out_of_range++ < MOST_RANKS))
            write_rank(out, study, precision, rank);
        else
            left_out++;
    }
    if (left_out)
        (void)fprintf(out, "  and %d more, which --json lists\n", left_out);
}

// ---- JSON ----

static void write_trial_json(FILE *out, const char *name, const Trial *trial) {
    (void)fprintf(out, "{\"format\": \"%s\", ", name);
    adc_write_string(out, "failure", trial->ending);
    (void)fprintf(out, ", \"error\": %s, \"value\": %s, \"reference\": %s, ",
                  adc_json_number(trial->ending ? NAN : trial->error),
                  adc_json_number(trial->ending ? NAN : trial->value),
                  adc_json_number(trial->ending ? NAN : trial->reference));
    adc_write_string(out, "output", trial->ending ? NULL : adc_name(trial->place));
    (void)fputs("}", out);
}

static void write_line_json(FILE *out, const Study *study, const Precision *precision, int index) {
    (void)fputs("{", out);
    adc_write_string(out, "file", study->lines[index].file);
    (void)fprintf(out, ", \"line\": %d, ", study->lines[index].line);
    adc_write_string(out, "text", study->lines[index].text);
    (void)fputs(", \"shares\": [", out);
    for (int i = 0; i < study->format_count; i++) {
        const double *shares = precision->trials[i].shares;
        (void)fprintf(out, "%s%s", i ? ", " : "", adc_json_number(shares ? shares[index] : NAN));
    }
    (void)fputs("], \"events\": [", out);
    for (int i = 0; i < study->format_count; i++) {
        const char *event = event_name(&precision->trials[i], index);
        (void)fprintf(out, "%s%s", i ? ", " : "", event ? adc_format("\"%s\"", event) : "null");
    }
    (void)fputs("]}", out);
}

void adc_write_precision_json(FILE *out, const Findings *findings) {
    const Study *study = findings->problem->study;
    const Precision *precision = findings->precision;
    (void)fputs("   \"formats\": [", out);
    for (int i = 0; precision && i < study->format_count; i++) {
        (void)fputs(i ? ",\n    " : "\n    ", out);
        write_trial_json(out, study->formats[i].name, &precision->trials[i]);
    }
    (void)fputs("],\n   \"lines\": [", out);
    for (int i = 0; precision && i < precision->rank_count; i++) {
        (void)fputs(i ? ",\n    " : "\n    ", out);
        write_line_json(out, study, precision, precision->ranks[i].line);
    }
    (void)fputs("]}", out);
}
