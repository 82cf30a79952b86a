// flat_warnings.c: warns of each line once, however many entries and modes reach it.
#include "transform/derive/subject/subject.h"

#include "analysis/flats/flats.h"
#include "transform/derive/subject/workspace.h"

static void warn_once(const Activity *activity, Op *op, const char *message, const char *advice) {
    Problem problem = {op, op->location, message, .advice = advice};
    if (!find_diagnostic(context_of(activity), op->location, message))
        report_problem(activity->program, SEVERITY_WARNING, &problem);
}

void warn_of_flats(const Activity *activity, int order) {
    FlatList flats = find_flats(activity);
    FOR_EACH (const Flat, flat, flats)
        if (order > 1 || flat->kind != FLAT_CURVATURE)
            warn_once(activity, flat->op, flat_message(flat->kind), flat_advice(flat->kind));
}

void warn_of_shortcut(const Activity *activity, const Holdout *holdout) {
    warn_once(activity, holdout->test,
              format(context_of(activity),
                     "where these are equal, the derivative is that of the special case and not "
                     "of the general one, which %s",
                     holdout->reason),
              "if the special case is a shortcut, remove it; or give the function a --rule, or "
              "name it with --const");
}
