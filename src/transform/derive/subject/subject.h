// subject.h: makes an entry's program ready to differentiate, or says why that cannot be done.
#ifndef ADC_TRANSFORM_DERIVE_SUBJECT_SUBJECT_H
#define ADC_TRANSFORM_DERIVE_SUBJECT_SUBJECT_H

#include "analysis/numbers/zero_guards.h"
#include "transform/derive/ties/ties.h"
#include "transform/logic.h"

// One entry's program with all that is known of it. Its functions are working copies, so each has
// one activity for its arguments and result, and one set of alias facts.
typedef struct {
    const Activity *activity;
    const Usage *usage;
    const ZeroGuards *guards;
    bool has_versions; // Of some loop: see versions.c.
} Subject;

// The question is about the entry's arguments. Fails unless the derivative will be right,
// and also if the caller is failing already, once it has added the errors of its own.
const Subject *logic_subject(Logic *logic, Function *entry, const Question *question);
// The same, but it may return while the context is failing. The subject then has only an activity,
// of the code without the ops that were refused, and serves only to find further errors.
const Subject *subject_or_remains(Logic *logic, Function *entry, const Question *question);
// The shadow of a global object that has one. With `is_split`, the caller may run other code
// between the derivative's passes.
Global *logic_shadow_global(Logic *logic, const Subject *subject, int object, int width,
                            bool is_split);

// ---- flat_warnings.c ----

// `order` is that of the derivative that the user asked for.
void warn_of_flats(const Activity *activity, int order);
void warn_of_shortcut(const Activity *activity, const Holdout *holdout);

#define OWN_FUNCTION_ADVICE                                                                        \
    "differentiate a function of your own that builds the structs, makes this call and frees them"

#endif
