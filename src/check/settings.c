// settings.c: reads what --set says. Only numbers that were read here reach the generated code.
#include "check/problem.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const Location nowhere = {0};

SettingList parse_settings(Context *context, const AdcRequest *request) {
    SettingList settings = {0};
    for (int i = 0; i < request->settings.count; i++) {
        const char *text = request->settings.items[i], *equals = strchr(text, '=');
        const char *spelling = format(context, "--set '%s'", text);
        if (!equals || equals == text || !equals[1])
            fail(context, nowhere, "%s is not of the form NAME=VALUE", spelling);
        Setting setting = {spelling, canonical_route(context, text, (size_t)(equals - text)),
                           equals + 1};
        for (const char *open = setting.route; (open = strchr(open, '[')); open++)
            if (open[1] != ']')
                fail(context, nowhere, "%s: give all of the elements, as in x=1,2,3", spelling);
        FOR_EACH (const Setting, other, settings)
            if (strcmp(other->route, setting.route) == 0)
                fail(context, nowhere, "%s: '%s' is already set", spelling, setting.route);
        PUSH(context, settings, setting);
    }
    return settings;
}

void check_settings(const Module *module, FunctionList entries, SettingList settings) {
    FOR_EACH (const Setting, setting, settings) {
        const char *name = route_start(module->context, setting->route);
        if (!globals_among(module, entries.items[0], (AdcStrings){&name, 1}).count)
            check_parameter(module->context, entries, setting->spelling, name);
    }
}

// ---- Values ----

static const char *skip_spaces(const char *text) {
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

// Gives what follows the number, or `text` if there is none.
static const char *read_number(const char *text, long double *number) {
    static const char *const truths[] = {"false", "true"};
    for (int i = 0; i < COUNT_OF(truths); i++) {
        *number = i;
        if (has_prefix(text, truths[i]))
            return text + strlen(truths[i]);
    }
    char *end = NULL;
    *number = strtold(text, &end);
    return end;
}

// Empty if the text is no list of numbers.
static NumberList read_numbers(Context *context, const char *text) {
    NumberList numbers = {0};
    for (;; text++) {
        long double number = 0;
        const char *start = skip_spaces(text), *end = read_number(start, &number);
        text = skip_spaces(end);
        if (end == start || (*text && *text != ','))
            return (NumberList){0};
        PUSH(context, numbers, number);
        if (!*text)
            return numbers;
    }
}

static bool fits_integer(long double number, const Type *type) {
    int bits = type->kind == TYPE_BOOL ? 1 : 8 * (int)type_size(type) - is_signed(type);
    long double limit = ldexpl(1, bits);
    return number == truncl(number) && number < limit && number >= (is_signed(type) ? -limit : 0);
}

NumberList setting_numbers(const CheckProblem *problem, const Setting *setting, const Type *type) {
    Context *context = problem->context;
    Location location = problem->entry->location;
    NumberList numbers = read_numbers(context, setting->values);
    if (!numbers.count && type->kind == TYPE_CHAR) {
        for (size_t i = 0; i <= strlen(setting->values); i++)
            PUSH(context, numbers, setting->values[i]);
        return numbers;
    }
    if (!numbers.count)
        fail(context, location, "%s: '%s' takes numbers, with commas between them",
             setting->spelling, setting->route);
    FOR_EACH (const long double, number, numbers)
        if (is_integer(type) && !fits_integer(*number, type))
            fail(context, location, "%s: %Lg is not a value of type '%s'", setting->spelling,
                 *number, type_basic_spelling(type->kind));
    return numbers;
}

Function *setting_function(const CheckProblem *problem, const Setting *setting,
                           const Type *pointer) {
    FOR_EACH (Function *const, function, problem->logic->module->functions)
        if (strcmp((*function)->name, setting->values) == 0 &&
            (*function)->origin != ORIGIN_WORKING_COPY && (*function)->signature &&
            (*function)->signature->plain == pointer->plain->element)
            return *function;
    fail(problem->context, problem->entry->location,
         "%s: no function of that name has the type that '%s' points to", setting->spelling,
         setting->route);
}
