// Mutates the IR of real programs at random. Each text is refused with a message, or else it is
// read; if it then verifies, it prints as text that can be read again. ADC_MUTANTS sets how many.
#include "unit.h"

#include "adc/adc.h"
#include "ir/parse.h"
#include "ir/print.h"
#include "ir/verify.h"

#include <glob.h>
#include <stdlib.h>

enum { MUTANTS_PER_TEXT = 200, MOST_MUTATIONS = 3 };

static const char *const odd_words[] = {
    "",     "\n",     "{",          "}",    "(",    ")",
    ",",    ":",      "*",          "\"",   "\\",   "%",
    "@",    "$",      ".",          "-1",   "0",    "[0]",
    "[]",   "1e999",  "...",        "void", "tape", "nan",
    "<64>", "yield ", "undefined:", "\xff", "()",   "99999999999999999999",
};

typedef struct {
    Context context;
    const char *text;
    bool is_valid;
} Trial;

static size_t random_below(uint64_t *seed, size_t limit) {
    *seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (size_t)(*seed >> 33) % limit;
}

// The length of a byte, a word or the rest of a line.
static size_t random_length(uint64_t *seed, const char *at) {
    size_t kind = random_below(seed, 4);
    return kind == 0 ? *at != '\0' : strcspn(at, kind == 1 ? "\n" : " ,:()\n");
}

static const char *random_word_in(uint64_t *seed, const char *text) {
    const char *at = text + random_below(seed, strlen(text) + 1);
    while (at > text && !strchr(" (\n", at[-1]))
        at--;
    return at;
}

// Replaces a piece with an odd word, or with another piece.
static const char *mutate(Context *context, uint64_t *seed, const char *text) {
    const char *at = random_word_in(seed, text);
    size_t removed = random_length(seed, at);
    const char *piece = odd_words[random_below(seed, COUNT_OF(odd_words))];
    size_t added = strlen(piece);
    if (random_below(seed, 3)) {
        piece = random_word_in(seed, text);
        added = random_length(seed, piece);
    } else if (random_below(seed, 2)) {
        at += removed;
        removed = 0;
    }
    return format(context, "%.*s%.*s%s", (int)(at - text), text, (int)added, piece, at + removed);
}

static void read_mutant(void *state) {
    Trial *trial = state;
    Module *module = ir_parse(&trial->context, trial->text);
    FunctionList defined = {0};
    FOR_EACH (Function *, function, module->functions) {
        ir_verify(module, *function, "mutation");
        if ((*function)->body)
            PUSH(&trial->context, defined, *function);
    }
    trial->is_valid = true;
    ir_parse(&trial->context, ir_print(module, defined));
}

static bool try_mutant(const char *text, uint64_t *seed) {
    Trial trial = {.text = text};
    for (size_t left = 1 + random_below(seed, MOST_MUTATIONS); left > 0; left--)
        trial.text = mutate(&trial.context, seed, trial.text);
    if (!context_try(&trial.context, read_mutant, &trial) &&
        (trial.is_valid || !trial.context.first_diagnostic))
        fail_test("%s\n%s", trial.text, render_diagnostics(&trial.context));
    bool is_valid = trial.is_valid;
    context_release(&trial.context);
    return is_valid;
}

static void try_mutants_of(const char *pattern, AdcStage stage) {
    const char *wanted = getenv("ADC_MUTANTS");
    long count = wanted ? strtol(wanted, NULL, 10) : MUTANTS_PER_TEXT, tried = 0, valid = 0;
    glob_t paths;
    assert_int_equal(glob(pattern, 0, NULL, &paths), 0);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        const char *path = paths.gl_pathv[i];
        AdcResult result = adc_compile(
            &(AdcRequest){.command = ADC_COMMAND_IR, .stage = stage, .files = {&path, 1}});
        uint64_t seed = i;
        for (long k = 0; result.status == ADC_OK && k < count; k++, tried++)
            valid += try_mutant(result.source, &seed);
        adc_release(&result);
    }
    globfree(&paths);
    assert_in_range(valid, 1, tried / 2);
}

static void mutants_of_gradients(void **state) {
    (void)state;
    try_mutants_of("examples/kernels/*.c", ADC_STAGE_GRAD);
}

static void mutants_of_data_and_types(void **state) {
    (void)state;
    try_mutants_of("tests/cases/*st[ar][tu]*.c", ADC_STAGE_PARSED); // Statics and structs.
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mutants_of_gradients),
        cmocka_unit_test(mutants_of_data_and_types),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
