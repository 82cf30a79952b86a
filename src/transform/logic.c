// logic.c: the caches. A key is spelled out as words, so that no padding is ever compared.
#include "transform/logic.h"

#include "support/hash.h"
#include "transform/no_free.h"
#include "transform/reverse/variants.h"

enum { KEY_WORDS = 6 };

typedef struct {
    uint64_t words[KEY_WORDS];
} Key;

struct CacheEntry {
    Key key;
    Augmented variant; // The other caches use its `function` alone.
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

// The variant for `key`, whose `function` is null if it has still to be made.
static Augmented *look_up(const Logic *logic, CacheEntry **cache, Key key) {
    Context *context = logic->module->context;
    CacheEntry *entry = NULL;
    HASH_FIND(hh, *cache, &key, sizeof key, entry);
    if (!entry) {
        entry = NEW(context, CacheEntry);
        entry->key = key;
        HASH_ADD(hh, *cache, key, sizeof key, entry);
    }
    return &entry->variant;
}

static Key words_of(AugmentedKey key, ReverseMode mode) {
    return (Key){{(uintptr_t)key.subject, (uintptr_t)key.function, key.overwritten_arguments,
                  key.other_memory_overwritten, key.strong_zero, mode}};
}

static bool is_hit(const Logic *logic, const Augmented *variant, const Function *function) {
    if (variant->function)
        explain(logic, function->location, "cache hit: '%s' is used again",
                variant->function->name);
    return variant->function != NULL;
}

// Preparing keeps a function's meaning, so it is done in place, and after all that it may inline.
Function *logic_prepared(Logic *logic, Function *function) {
    Augmented *variant = look_up(logic, &logic->prepared, (Key){{(uintptr_t)function}});
    if (variant->function)
        return function;
    variant->function = function;
    FOR_EACH_NESTED_OP (op, function->body)
        for (int i = 0; i < op->operands.count; i++)
            if (op_operand(op, i)->kind == VALUE_FUNCTION && op_operand(op, i)->function->body)
                logic_prepared(logic, op_operand(op, i)->function);
    prepare_function(logic->module, function, logic->level);
    return function;
}

Function *logic_no_free(Logic *logic, const Subject *subject, Function *function) {
    Augmented *variant =
        look_up(logic, &logic->no_free, (Key){{(uintptr_t)subject, (uintptr_t)function}});
    if (!is_hit(logic, variant, function)) {
        variant->function = declare_no_free(logic->module, function);
        define_no_free(logic, subject, function, variant->function);
    }
    return variant->function;
}

static const Augmented *find_augmented(Logic *logic, AugmentedKey key, bool explains_hit) {
    Augmented *variant = look_up(logic, &logic->augmented, words_of(key, REVERSE_SECOND_PASS));
    if (explains_hit ? !is_hit(logic, variant, key.function) : !variant->function) {
        *variant = declare_split(logic, key);
        define_split(logic, key, variant);
    }
    return variant;
}

const Augmented *logic_augmented(Logic *logic, AugmentedKey key) {
    return find_augmented(logic, key, true);
}

// The two passes of a split derivative share one plan, so they are built together.
Function *logic_reverse(Logic *logic, ReverseKey key) {
    Augmented *variant = look_up(logic, &logic->reverse, words_of(key.first_pass, key.mode));
    if (is_hit(logic, variant, key.first_pass.function))
        return variant->function;
    if (key.mode == REVERSE_SECOND_PASS) {
        variant->function = find_augmented(logic, key.first_pass, false)->second_pass;
    } else {
        variant->function = declare_combined(logic, key.first_pass);
        define_combined(logic, key.first_pass, variant->function);
    }
    return variant->function;
}
