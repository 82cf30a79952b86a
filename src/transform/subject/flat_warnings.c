// flat_warnings.c: warns of each line once, however many entries and modes reach it.
#include "transform/subject/flat_warnings.h"

#include "analysis/flats/flats.h"
#include "transform/subject/workspace.h"

#include <string.h>

static bool is_reported(const Context *context, const Problem *problem) {
    for (const Diagnostic *said = context->first_diagnostic; said; said = said->next)
        if (said->location.file == problem->location.file &&
            said->location.line == problem->location.line &&
            strcmp(said->message, problem->message) == 0)
            return true;
    return false;
}

void warn_of_flats(const Activity *activity, int order) {
    FlatList flats = find_flats(activity);
    FOR_EACH (const Flat, flat, flats) {
        Problem problem = {flat->op, flat->op->location, flat_message(flat->kind),
                           flat_advice(flat->kind)};
        if ((order > 1 || flat->kind != FLAT_CURVATURE) &&
            !is_reported(activity->program->module->context, &problem))
            report_problem(activity->program, SEVERITY_WARNING, &problem);
    }
}
