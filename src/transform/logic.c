// logic.c: the caches. A key is spelled out as words, so that no padding is ever compared.
#include "transform/logic.h"

#include "gpu/derive/kernel.h"
#include "ir/clone.h"
#include "support/hash.h"
#include "transform/batch/variant.h"
#include "transform/derive/no_free.h"
#include "transform/derive/shadow.h"
#include "transform/derive/subject/subject.h"
#include "transform/derive/sweeps/variants.h"
#include "transform/trace/variant.h"
#include "transform/truncate/truncate.h"

typedef ARRAY(uint64_t) Key;

#define KEY(...) ((Key){(uint64_t[]){__VA_ARGS__}, COUNT_OF(((uint64_t[]){__VA_ARGS__})), 0})

struct CacheEntry {
    Augmented variant; // The caches of plain functions use its `function` alone.
    const Subject *subject;
    Global *twin;
    UT_hash_handle hh;
};

Logic *logic_new(Module *module, OptimizationLevel level, bool explain) {
    Logic *logic = NEW(module->context, Logic);
    *logic = (Logic){.module = module, .level = level, .explain = explain};
    return logic;
}

void explain(const Logic *logic, Location location, const char *pattern, ...) {
    if (!logic->explain)
        return;
    Text message = {.context = logic->module->context};
    va_list arguments;
    va_start(arguments, pattern);
    text_vformat(&message, pattern, arguments);
    va_end(arguments);
    report(message.context, SEVERITY_REMARK, location, "%s", text_string(&message));
}

void logic_clear(Logic *logic) {
    *logic = (Logic){.module = logic->module,
                     .level = logic->level,
                     .explain = logic->explain,
                     .keeps_unprepared = logic->keeps_unprepared};
}

// The entry for `key`, which is zeroed if it is new.
static CacheEntry *look_up(const Logic *logic, CacheEntry **cache, Key key) {
    Context *context = logic->module->context;
    size_t size = sizeof *key.items * (size_t)key.count;
    CacheEntry *entry = NULL;
    HASH_FIND(hh, *cache, key.items, size, entry);
    if (!entry) {
        entry = NEW(context, CacheEntry);
        const uint64_t *words = memcpy(allocate(context, 1, size), key.items, size);
        HASH_ADD_KEYPTR(hh, *cache, words, size, entry);
    }
    return entry;
}

static Augmented *variant_for(const Logic *logic, CacheEntry **cache, DerivativeKey key,
                              Mode mode) {
    Key words =
        KEY((uintptr_t)key.subject, (uintptr_t)key.function, (uint64_t)key.width, key.strong_zero,
            key.atomic_add, key.is_result_unused, key.is_shadow_result_unused, key.is_replayed,
            key.overwritten_arguments, key.other_memory_overwritten, key.is_pinned, mode);
    return &look_up(logic, cache, words)->variant;
}

static bool is_hit(const Logic *logic, const Augmented *variant, const Function *function) {
    if (variant->function)
        explain(logic, function->location, "cache hit: '%s' is used again",
                variant->function->name);
    return variant->function != NULL;
}

static Region **unprepared_body(const Module *module, const Function *function) {
    static const MemoTable bodies = {sizeof(Region *)};
    return (Region **)side_record(module, &bodies, function);
}

Region *body_as_written(const Module *module, const Function *function) {
    Region *kept = *unprepared_body(module, function);
    return kept ? kept : function->body;
}

// Preparing keeps a function's meaning, so it is done in place, and after all that it may inline.
Function *logic_prepared(Logic *logic, Function *function) {
    Augmented *variant = &look_up(logic, &logic->prepared, KEY((uintptr_t)function))->variant;
    if (variant->function)
        return function;
    variant->function = function;
    if (logic->keeps_unprepared && !*unprepared_body(logic->module, function))
        *unprepared_body(logic->module, function) = clone_body(logic->module, function->body);
    FOR_EACH_NESTED_OP (op, function->body)
        for (int i = 0; i < op->operands.count; i++)
            if (op_operand(op, i)->kind == VALUE_FUNCTION && op_operand(op, i)->function->body)
                logic_prepared(logic, op_operand(op, i)->function);
    if (is_kernel(function))
        prepare_kernel(logic, function);
    else
        prepare_function(logic->module, function, logic->level);
    return function;
}

const Subject *logic_subject(Logic *logic, Function *entry, const Question *question) {
    Context *context = logic->module->context;
    Key key = {0};
    PUSH(context, key, (uintptr_t)entry);
    PUSH(context, key, question->direction);
    PUSH(context, key, question->follows_enzyme);
    PUSH(context, key, question->is_differentiated_again);
    PUSH(context, key, question->seeds_result);
    PUSH(context, key, question->hides_result);
    PUSH(context, key, question->runtime_activity);
    PUSH(context, key, question->is_of_gradient);
    PUSH(context, key, question->keeps_ties);
    for (int i = 0; i < entry->body->arguments.count; i++)
        PUSH(context, key, question->roles[i]);
    for (int i = 0; i < question->input_globals.count; i++) {
        PUSH(context, key, (uintptr_t)question->input_globals.items[i]);
        PUSH(context, key, (uintptr_t)question->input_shadows.items[i]);
    }
    CacheEntry *cached = look_up(logic, &logic->subjects, key);
    if (!cached->subject)
        cached->subject = make_subject(logic, entry, question);
    return cached->subject;
}

Global *logic_twin(Logic *logic, const Subject *subject, int object, int width) {
    const Object *global = object_at(subject->activity->points_to, object);
    const Question *question = subject->activity->question;
    for (int i = 0; i < question->input_globals.count; i++)
        if (question->input_globals.items[i] == global->global)
            return question->input_shadows.items[i];
    CacheEntry *cached =
        look_up(logic, &logic->twins, KEY((uintptr_t)subject, (uint64_t)object, (uint64_t)width));
    if (!cached->twin)
        cached->twin = add_shadow_global(logic->module, global->global, LINKAGE_INTERNAL, width);
    return cached->twin;
}

Function *logic_no_free(Logic *logic, const Subject *subject, Function *function) {
    Augmented *variant =
        &look_up(logic, &logic->no_free, KEY((uintptr_t)subject, (uintptr_t)function))->variant;
    if (!is_hit(logic, variant, function)) {
        variant->function = declare_no_free(logic->module, function);
        define_no_free(logic, subject, function, variant->function);
    }
    return variant->function;
}

Function *logic_pinned(Logic *logic, Function *function) {
    Augmented *variant = &look_up(logic, &logic->pinned, KEY((uintptr_t)function))->variant;
    if (!variant->function) {
        variant->function = declare_pinned(logic->module, function);
        define_pinned(logic, variant->function);
    }
    return variant->function;
}

static const Augmented *find_augmented(Logic *logic, DerivativeKey key, bool explains_hit) {
    Augmented *variant = variant_for(logic, &logic->augmented, key, MODE_SECOND_PASS);
    if (explains_hit ? !is_hit(logic, variant, key.function) : !variant->function) {
        *variant = declare_split(logic, key);
        define_split(logic, key, variant);
    }
    return variant;
}

const Augmented *logic_augmented(Logic *logic, DerivativeKey key) {
    return find_augmented(logic, key, true);
}

// The two passes of a split derivative share one plan, so they are built together.
Function *logic_derivative(Logic *logic, DerivativeKey key, Mode mode) {
    bool is_forward = key.subject->activity->question->direction == DIRECTION_FORWARD;
    Augmented *variant =
        variant_for(logic, is_forward ? &logic->forward : &logic->reverse, key, mode);
    if (is_hit(logic, variant, key.function))
        return variant->function;
    if (mode == MODE_SECOND_PASS) {
        variant->function = find_augmented(logic, key, false)->second_pass;
    } else {
        variant->function = declare_combined(logic, key);
        define_combined(logic, key, variant->function);
    }
    return variant->function;
}

static void add_text(Context *context, Key *key, const char *text) {
    for (size_t i = 0; i <= strlen(text); i++)
        PUSH(context, *key, (unsigned char)text[i]);
}

Function *logic_trace(Logic *logic, TraceKey key) {
    Context *context = logic->module->context;
    Key words = {0};
    PUSH(context, words, (uintptr_t)key.function);
    PUSH(context, words, key.mode);
    PUSH(context, words, (uintptr_t)key.store);
    PUSH(context, words, key.is_differentiated);
    if (key.is_differentiated && !key.are_all_active) {
        PUSH(context, words, key.freezes_other_scores);
        FOR_EACH (const char *const, stem, key.active)
            add_text(context, &words, *stem);
    }
    Augmented *variant = &look_up(logic, &logic->trace, words)->variant;
    if (!is_hit(logic, variant, key.function)) {
        variant->function = declare_traced(logic->module, &key);
        define_traced(logic, &key, variant->function);
    }
    return variant->function;
}

Function *logic_batch(Logic *logic, BatchKey key) {
    Key words = KEY((uintptr_t)key.function, (uint64_t)key.width, key.varying, key.is_masked);
    Augmented *variant = &look_up(logic, &logic->batch, words)->variant;
    if (!is_hit(logic, variant, key.function)) {
        variant->function = declare_batched(logic->module, key);
        define_batched(logic, key, variant->function);
    }
    return variant->function;
}

static CacheEntry *truncated_entry(const Logic *logic, CacheEntry **cache, uintptr_t source,
                                   const Truncation *truncation) {
    return look_up(logic, cache,
                   KEY(source, (uint64_t)rounding_number(truncation->rounding), truncation->from,
                       truncation->mode, truncation->goes_through_f32, truncation->is_emulated));
}

Function *logic_truncated(Logic *logic, Function *function, const Truncation *truncation) {
    Augmented *variant =
        &truncated_entry(logic, &logic->truncated, (uintptr_t)function, truncation)->variant;
    if (!is_hit(logic, variant, function)) {
        variant->function = declare_truncated(logic->module, function, truncation);
        define_truncated(logic, function, truncation, variant->function);
    }
    return variant->function;
}

Global *logic_encoded(Logic *logic, const Global *global, const Truncation *truncation) {
    CacheEntry *cached = truncated_entry(logic, &logic->encoded, (uintptr_t)global, truncation);
    if (!cached->twin) {
        cached->twin = declare_encoded(logic->module, global, truncation);
        define_encoded(logic, global, truncation, cached->twin);
    }
    return cached->twin;
}
