// shadow_globals.c: gives each global its shadow, which entries share where that is safe.
#include "transform/derive/subject/subject.h"

#include "transform/derive/shadow.h"

// The objects whose shadows another derivative may reset while the program runs: one that is part
// of the program, or one that code out of sight calls.
static BitSet find_exposed_objects(const Activity *activity) {
    bool exposes_all = false;
    for (int i = 0; i < object_count(activity->points_to); i++) {
        const Global *global = object_at(activity->points_to, i)->global;
        exposes_all |= global && global->is_shadow;
    }
    BitSet exposed = {0};
    FOR_EACH (Op *const, op, activity->program->ops) {
        if (!is_opaque_call(*op))
            continue;
        exposes_all |= !op_callee(*op) || op_callee(*op)->rules;
        BitSet ambient = ambient_objects(activity->points_to, *op);
        bitset_unite(context_of(activity), &exposed, &ambient);
    }
    return exposes_all ? activity->shadowed : exposed;
}

static bool is_exposed(Logic *logic, const Activity *activity, int object) {
    static const MemoTable sets = {sizeof(BitSet *)};
    BitSet **exposed = (BitSet **)memo_record(logic->memo, &sets, MEMO_KEY((uintptr_t)activity));
    if (!*exposed) {
        *exposed = NEW(logic->module->context, BitSet);
        **exposed = find_exposed_objects(activity);
    }
    return bitset_has(*exposed, object);
}

// Each call of a derivative starts by resetting its hidden shadows, so entries can share them,
// unless another derivative may run before this one has ended.
static Global *hidden_shadow(Logic *logic, const Activity *activity, int object, int width,
                             bool is_split) {
    static const MemoTable shared = {sizeof(Global *)};
    const Global *global = object_at(activity->points_to, object)->global;
    if (is_split || is_exposed(logic, activity, object))
        return add_shadow_global(logic->module, global, LINKAGE_INTERNAL, width);
    Global **shadow =
        (Global **)memo_record(logic->memo, &shared, MEMO_KEY((uintptr_t)global, (uint64_t)width));
    if (!*shadow)
        *shadow = add_shadow_global(logic->module, global, LINKAGE_INTERNAL, width);
    return *shadow;
}

Global *logic_shadow_global(Logic *logic, const Subject *subject, int object, int width,
                            bool is_split) {
    static const MemoTable shadows = {sizeof(Global *)};
    const Object *global = object_at(subject->activity->points_to, object);
    const Question *question = subject->activity->question;
    for (int i = 0; i < question->input_globals.count; i++)
        if (question->input_globals.items[i] == global->global)
            return question->input_shadows.items[i];
    MemoKey key = MEMO_KEY((uintptr_t)subject, (uint64_t)object, (uint64_t)width, is_split);
    Global **shadow = (Global **)memo_record(logic->memo, &shadows, key);
    if (!*shadow)
        *shadow = hidden_shadow(logic, subject->activity, object, width, is_split);
    return *shadow;
}
