// main.c: checks each function of the plan.
//
// Its arguments are four paths: for the report, the diagnostics, the picture, and a file to work
// in. A fifth says that this is the second build, which has the user's own flags.
// The standard streams are left to the user's code. The diagnostics are empty if all is well.
#include "findings.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
    int log = argc >= 5 ? open(argv[4], O_RDWR | O_CREAT | O_APPEND, 0600) : -1;
    if (log < 0)
        return EXIT_FAILURE;
    Findings *all = adc_allocate((size_t)adc_plan.problem_count, sizeof *all);
    bool have_passed = true;
    for (int i = 0; i < adc_plan.problem_count; i++) {
        all[i] = adc_check(adc_plan.problems[i], log, argc > 5);
        have_passed &= all[i].status == STATUS_OK;
    }
    FILE *report = fopen(argv[1], "w"), *diagnostics = fopen(argv[2], "w");
    FILE *picture = fopen(argv[3], "w");
    if (!report || !diagnostics || !picture)
        _exit(EXIT_FAILURE);
    adc_draw_patterns(picture, all, adc_plan.problem_count);
    if (adc_plan.wants_json)
        adc_write_json(report, all, adc_plan.problem_count, have_passed);
    for (int i = 0; i < adc_plan.problem_count; i++) {
        if (!adc_plan.wants_json)
            adc_write_table(report, &all[i]);
        adc_write_diagnostics(diagnostics, &all[i]);
    }
    // Nothing was freed, which a sanitizer would report on a normal exit.
    _exit((fclose(report) | fclose(diagnostics) | fclose(picture)) == 0 ? EXIT_SUCCESS
                                                                        : EXIT_FAILURE);
}
