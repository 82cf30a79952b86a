// names.c: decides what an exported function may be called.
#include "driver/driver.h"

#include "ir/ir.h"

#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

static const char keywords[] =
    "_Alignas _Alignof _Atomic _Bool _Complex _Generic _Imaginary _Noreturn _Static_assert "
    "_Thread_local alignas alignof asm auto bool break case char const constexpr continue default "
    "do double else enum extern false float for goto if inline int long nullptr register restrict "
    "return short signed sizeof static static_assert struct switch thread_local true typedef "
    "typeof union unsigned void volatile while";

bool is_identifier(const char *name) {
    if (is_word_in(name, keywords))
        return false;
    return strspn(name, LETTERS) > 0 && strspn(name, LETTERS "0123456789") == strlen(name);
}

// Calls to these become ops, so the module need not list them.
static bool is_spelling_of_op(const char *name) {
    for (int code = 0; code < OP_COUNT; code++) {
        const char *spelling = op_info[code].spelling;
        if (!spelling || !has_prefix(name, spelling))
            continue;
        const char *suffix = name + strlen(spelling);
        if (!*suffix || strcmp(suffix, "f") == 0 || strcmp(suffix, "l") == 0)
            return true;
    }
    return false;
}

// A mere prototype is how a program declares the function that it expects adc to write.
static bool holds_its_name(Module *module, Function *entry, const Function *function) {
    if (function->linkage == LINKAGE_INTERNAL)
        return function->origin == ORIGIN_SOURCE_FILE;
    if (function->body || function->refusal || is_system_symbol(function->linking))
        return true;
    return function_list_contains(reachable_functions(module, entry), function);
}

_Noreturn static void fail_taken(Context *context, Location location, const char *name) {
    fail(context, location, "the name '%s' is taken; choose another with --name", name);
}

void check_name_is_free(Module *module, Function *entry, const char *name) {
    FOR_EACH (Function *, function, module->functions)
        if (strcmp((*function)->name, name) == 0 && holds_its_name(module, entry, *function))
            fail_taken(module->context, (*function)->location, name);
    FOR_EACH (Global *, global, module->globals)
        if ((*global)->linkage != LINKAGE_INTERNAL && strcmp((*global)->name, name) == 0)
            fail_taken(module->context, (*global)->location, name);
    if (is_spelling_of_op(name) || strcmp(name, "main") == 0)
        fail_taken(module->context, (Location){0}, name);
}

const char *exported_name(const Compilation *compilation, const char *stem, const char *suffix) {
    const char *given = compilation->request->name;
    const char *name = given ? given : format(compilation->context, "%s_%s", stem, suffix);
    check_name_is_free(compilation->module, compilation->entry, name);
    return name;
}
