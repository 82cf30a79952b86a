// options.c: reads the command line. One table gives getopt's tables, the help and the meanings.
#include "cli/options.h"

#include "cli/cli.h"
#include "support/diagnostic.h"
#include "support/spelling.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

// What getopt returns for an operand, and for the first option that has no letter.
enum { OPERAND = 1, FIRST_LONG_CODE = UCHAR_MAX + 1 };

struct Parser {
    Context *context;
    Options options;
    const char *command;
};

static const char *const stage_names[ADC_STAGE_COUNT] = {
    [ADC_STAGE_PARSED] = "parsed",
    [ADC_STAGE_PREPARED] = "prepared",
    [ADC_STAGE_GRAD] = "grad",
};

static const Location nowhere = {0};

// The capacity doubles whenever the count reaches a power of two.
static void append(Context *context, AdcStrings *strings, const char *string) {
    int count = strings->count;
    const char **items = (const char **)strings->items;
    if ((count & (count - 1)) == 0) {
        items = NEW_ARRAY(context, const char *, 2 * count + 1);
        for (int i = 0; i < count; i++)
            items[i] = strings->items[i];
    }
    items[count] = string;
    *strings = (AdcStrings){items, count + 1};
}

// ---- The options ----

static void pass_to_compiler(Parser *parser, const Option *option, const char *value) {
    append(parser->context, &parser->options.request.compiler_flags,
           format(parser->context, "%s%s", option->spelling, value));
}

static void set_seed(Parser *parser, const Option *option, const char *value) {
    errno = 0;
    parser->options.request.seed = strtoull(value, NULL, 10);
    if (value[strspn(value, "0123456789")] || errno)
        fail(parser->context, nowhere, "%s is a whole number below 2^64, not '%s'",
             option->spelling, value);
}

static void set_timeout(Parser *parser, const Option *option, const char *value) {
    enum { MOST_SECONDS = 1000000 };
    char *end = NULL;
    double seconds = strtod(value, &end);
    if (*end || !(seconds > 0 && seconds <= MOST_SECONDS))
        fail(parser->context, nowhere, "%s is a positive number of seconds, not '%s'",
             option->spelling, value);
    parser->options.request.timeout = seconds;
}

static void set_tape_budget(Parser *parser, const Option *option, const char *value) {
    static const char units[] = "KMG";
    char *end = NULL;
    long long bytes = strtoll(value, &end, 10);
    const char *unit = *end ? strchr(units, *end) : NULL;
    int shift = unit ? 10 * (int)(unit - units + 1) : 0;
    if (end[unit != NULL] || bytes < 1 || bytes > (1LL << 50) >> shift)
        fail(parser->context, nowhere,
             "%s is a number of bytes, such as 4096, 256M or 2G, not '%s'", option->spelling,
             value);
    parser->options.request.tape_budget = bytes << shift;
}

static int positive_number(const Parser *parser, const Option *option, const char *value) {
    char *end = NULL;
    long number = strtol(value, &end, 10);
    if (*end || number < 1 || number > INT_MAX)
        fail(parser->context, nowhere, "%s is a positive number, not '%s'", option->spelling,
             value);
    return (int)number;
}

static void set_target(Parser *parser, const Option *option, const char *value) {
    static const char *const names[] = {"c", "cuda", "hip", "opencl"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(value, names[i]) == 0) {
            parser->options.request.target = (AdcTarget)(ADC_TARGET_C + i);
            return;
        }
    }
    fail(parser->context, nowhere, "%s is c, cuda, hip or opencl, not '%s'", option->spelling,
         value);
}

static void set_direction(Parser *parser, const Option *option, const char *value) {
    bool is_forward = strcmp(value, "forward") == 0;
    if (!is_forward && strcmp(value, "reverse") != 0)
        fail(parser->context, nowhere, "%s is forward or reverse, not '%s'", option->spelling,
             value);
    parser->options.request.direction = is_forward ? ADC_DIRECTION_FORWARD : ADC_DIRECTION_REVERSE;
}

static void set_picture(Parser *parser, const Option *option, const char *value) {
    (void)option;
    parser->options.picture = value;
    if (!parser->options.request.sparse)
        parser->options.request.sparse = ADC_CSR;
}

static void set_sparse(Parser *parser, const Option *option, const char *value) {
    bool is_by_rows = strcmp(value, "csr") == 0;
    if (!is_by_rows && strcmp(value, "csc") != 0)
        fail(parser->context, nowhere, "%s is csr or csc, not '%s'", option->spelling, value);
    parser->options.request.sparse = is_by_rows ? ADC_CSR : ADC_CSC;
}

static void set_mode(Parser *parser, const Option *option, const char *value) {
    if (strcmp(value, "op") != 0 && strcmp(value, "mem") != 0)
        fail(parser->context, nowhere, "%s is op or mem, not '%s'", option->spelling, value);
    parser->options.request.encodes_memory = strcmp(value, "mem") == 0;
}

static void set_level(Parser *parser, const Option *option, const char *value) {
    if (strcmp(value, "0") != 0 && strcmp(value, "2") != 0)
        fail(parser->context, nowhere, "unknown option '%s%s'; the levels are -O0 and -O2",
             option->spelling, value);
    parser->options.request.is_plain = *value == '0';
}

static void set_stage(Parser *parser, const Option *option, const char *value) {
    for (int stage = 0; stage < ADC_STAGE_COUNT; stage++) {
        if (strcmp(value, stage_names[stage]) == 0) {
            parser->options.request.stage = (AdcStage)stage;
            return;
        }
    }
    fail(parser->context, nowhere, "%s is parsed, prepared or grad, not '%s'", option->spelling,
         value);
}

static void add_rows(Context *context, OptionList *table, const Option *rows, int count) {
    for (int i = 0; i < count; i++) {
        PUSH(context, *table, rows[i]);
        for (AdcCommand command = 0; command < ADC_COMMAND_COUNT; command++)
            if (is_word_in(rows[i].spelling, command_help[command].options))
                LAST(*table).commands |= 1U << command;
    }
}

static void add_generating_options(Context *context, OptionList *table, Options *options) {
    AdcRequest *request = &options->request;
    const Option rows[] = {
        {"-o", "FILE", "where to write (default: standard output)",
         .string = &request->output_path},
        {"--header", "FILE", "also write a header", .string = &request->header_path},
        {"--signature", "FILE", "also write, as JSON, how to call the generated functions",
         .string = &request->signature_path},
        {"--depfile", "FILE", "also write, for Make or Ninja, which files the output depends on",
         .string = &options->depfile},
        {"-f", "NAME", "the function; repeatable (default: each external one that fits)",
         .names = &request->functions},
        {"--name", "NAME", "what to call the generated function", .string = &request->name},
        {"--wrt", "A,B", "the inputs: parameters, or members such as p->a",
         .names = &request->inputs},
        {"--out", "Y,Z", "the outputs: parameters, or members such as p[].a",
         .names = &request->outputs},
        {"--size", "X[N*M]", "a pointer's length, as a C expression of the parameters",
         .phrases = &request->sizes},
        {"--scratch", "W", "a work array with a size, whose shadow adc allocates",
         .names = &request->scratch},
        {"--as", "P=TYPE", "the type that a void pointer leads to, for paths and sizes",
         .phrases = &request->types},
        {"--discard", "Y", "an output whose derivative is wanted, but not its value",
         .names = &request->discarded},
        {"--width", "N", "how many directions, or items of a batch, at once",
         .number = &request->width},
        {"--split", NULL, "two passes, with a tape between them", .flag = &request->split},
        {"--keep-arguments", NULL, "promise that what f reads stays unchanged between the passes",
         .flag = &request->keeps_arguments},
        {"--direction", "forward|reverse",
         "the mode of differentiation (default: by a Jacobian's shape or a GPU's tape)",
         .apply = set_direction},
        {"--column-major", NULL, "write the matrix by columns, with a leading dimension",
         .flag = &request->is_column_major},
        {"--sparse", "csr|csc", "write only the entries that may be nonzero, by rows or by columns",
         .apply = set_sparse},
        {"--index-type", "TYPE", "the integer type of a sparse matrix's indices (default: int)",
         .string = &request->index_type},
        {"--checkpoint", "FILE:LINE=N", "reverse the loop on that line with at most N snapshots",
         .phrases = &request->checkpoints},
        {"--tape-budget", "BYTES",
         "about how much a long loop may tape (default: 32M), or a GPU's batch (1G)",
         .apply = set_tape_budget},
        {"--strong-zero", NULL, "keep a zero derivative zero against an infinite or NaN partial",
         .flag = &request->strong_zero},
        {"--const", "NAME", "a function, global or type.member that carries no derivative",
         .names = &request->constants},
        {"--rule", "KIND:G=H",
         "differentiate calls to G with H; KIND: jvp, vjp, split, like, implicit or linear",
         .names = &request->rules},
        {"--runtime-activity", NULL, "let a pointer be its own shadow, to mean constant",
         .flag = &request->runtime_activity},
        {"--uniform", "A,B", "with batch: the parameters that all items share",
         .names = &request->uniform},
        {"--grad", NULL, "batch the gradient of f; or also write that of a model's log likelihood",
         .flag = &request->with_gradient},
        {"--flat", NULL, "with trace: also write the log density and gradient over one array",
         .flag = &request->is_flat},
        {"--fast-math", NULL, "reorder the function's own sums, and use a vector libm",
         .flag = &request->fast_math},
        {"--parallel", NULL, "run independent loops, or a batch's items, on OpenMP's threads",
         .flag = &request->parallel},
        {"--vector-bytes", "N", "write vector code for this size alone: 16, 32 or 64",
         .number = &request->vector_bytes},
        {"--portable", NULL, "write ISO C, with no vector extensions", .flag = &request->portable},
        {"--freestanding", NULL, "write code that needs no heap and no stdio",
         .flag = &request->freestanding},
        {"--embed", NULL, "take in the source, so that the output is compiled in its place",
         .flag = &request->embed},
    };
    add_rows(context, table, rows, COUNT_OF(rows));
}

static void add_target_options(Context *context, OptionList *table, AdcRequest *request) {
    const Option rows[] = {
        {"--target", "c|cuda|hip|opencl", "the dialect to write (default: that of the input)",
         .apply = set_target},
        {"--arch", "NAME", "the GPU, such as sm_90 or gfx942", .string = &request->arch},
        {"--workspace", NULL, "have a device function take memory for its tapes and allocations",
         .flag = &request->takes_workspace},
        {"--bound", "N", "promise that each size that only the GPU knows is at most N",
         .number = &request->bound},
        {"--private", "A,B", "in OpenCL, a device function's pointers to private memory",
         .names = &request->private_parameters},
    };
    add_rows(context, table, rows, COUNT_OF(rows));
}

static void add_precision_options(Context *context, OptionList *table, AdcRequest *request) {
    const Option rows[] = {
        {"--to", "FORMAT", "the narrow format, such as f32, f16, bf16, e4m3fn or e6m9",
         .names = &request->formats},
        {"--from", "FORMAT", "the type to narrow, such as f64 (default: each wider one)",
         .string = &request->from},
        {"--mode", "op|mem", "round each operation (default), or keep values encoded in memory",
         .apply = set_mode},
        {"--saturate", NULL, "clamp finite values that would overflow the narrow format",
         .flag = &request->saturates},
        {"--via-f32", NULL, "round a double to float first, as GPUs and MLIR do",
         .flag = &request->goes_through_f32},
        {"--arrays", NULL, "with truncate: write conversions of packed arrays, and read no file",
         .flag = &request->converts_arrays},
        {"--precision", NULL, "with check: report the error in narrow formats, and its lines",
         .flag = &request->reports_precision},
    };
    add_rows(context, table, rows, COUNT_OF(rows));
}

static void add_other_options(Context *context, OptionList *table, Options *options) {
    AdcRequest *request = &options->request;
    const Option rows[] = {
        {"--set", "X=1,2,3", "with check: an argument's value; other floats are drawn at random",
         .phrases = &request->settings},
        {"--also", "NAMES", "with check: also check jacobian, hessian or hvp",
         .names = &request->also},
        {"--draw", "FILE", "with check: draw the sparse patterns as SVG", .apply = set_picture},
        {"--seed", "N", "with check: where the random numbers start", .apply = set_seed},
        {"--timeout", "SECONDS", "with check: how long one call may take (default: 10)",
         .apply = set_timeout},
        {"--json", NULL, "with check: report as JSON", .flag = &request->json},
        {"-O", "LEVEL", "0 for the plain transform, 2 for everything (default)",
         .apply = set_level},
        {"--explain", NULL, "say what is taped and fused, and why", .flag = &request->explain},
        {"--stage", "parsed|prepared|grad", "with ir: how far to go (default: prepared)",
         .apply = set_stage},
        {"--verify", NULL, "check the IR after every pass", .flag = &request->verify},
        {"-I", "DIR", "search DIR for headers", .apply = pass_to_compiler},
        {"-D", "NAME[=VALUE]", "define a macro", .apply = pass_to_compiler},
        {"-U", "NAME", "undefine a macro", .apply = pass_to_compiler},
        {"-std=", "STANDARD", "the dialect of the input", .apply = pass_to_compiler},
        {"-p", "DIR", "take flags, and files if none are named, from DIR/compile_commands.json",
         .string = &request->build_directory},
        {"--help", NULL, "print this help", .flag = &options->wants_help},
        {"-h", NULL, "the same", .flag = &options->wants_help},
        {"--version", NULL, "print the version", .flag = &options->wants_version},
        {"--describe", "man|bash|zsh", "print the manual page, or a shell's completion script",
         .string = &options->description},
    };
    add_rows(context, table, rows, COUNT_OF(rows));
}

static OptionList option_table(Context *context, Options *options) {
    OptionList table = {0};
    add_generating_options(context, &table, options);
    add_target_options(context, &table, &options->request);
    add_precision_options(context, &table, &options->request);
    add_other_options(context, &table, options);
    return table;
}

// ---- getopt ----

static bool is_long(const Option *option) { return option->spelling[1] == '-'; }

static int code_of(OptionList table, const Option *option) {
    return is_long(option) ? FIRST_LONG_CODE + (int)(option - table.items) : option->spelling[1];
}

static const Option *option_with_code(OptionList table, int code) {
    FOR_EACH (Option, option, table)
        if (code_of(table, option) == code)
            return option;
    return NULL;
}

// The first two characters ask for operands in order, and for silence about errors.
static const char *short_options(Context *context, OptionList table) {
    Text letters = {.context = context};
    text_append(&letters, "-:");
    FOR_EACH (Option, option, table)
        if (!is_long(option))
            text_format(&letters, "%c%s", option->spelling[1], option->value ? ":" : "");
    return text_string(&letters);
}

static const struct option *long_options(Context *context, OptionList table) {
    struct option *rows = NEW_ARRAY(context, struct option, table.count + 1);
    struct option *row = rows;
    FOR_EACH (Option, option, table)
        if (is_long(option))
            *row++ = (struct option){.name = option->spelling + 2,
                                     .has_arg = option->value ? required_argument : no_argument,
                                     .val = code_of(table, option)};
    return rows;
}

// ---- Parsing ----

_Noreturn static void fail_unknown(Context *context, const char *kind, const char *word,
                                   const char *advice) {
    fail(context, nowhere, "unknown %s '%s'%s", kind, word,
         *advice ? advice : "; see 'adc --help'");
}

static const char flag_advice[] = "; a compiler's flags go after '--', see 'adc --help'";

// The guess leaves out a value after `=`, and makes up for a missing dash.
_Noreturn static void fail_unknown_option(Context *context, const char *word) {
    StringList spellings = {0};
    OptionList table = list_options(context, ADC_COMMAND_COUNT);
    FOR_EACH (const Option, option, table)
        PUSH(context, spellings, option->spelling);
    const char *name = format(context, "%.*s", (int)strcspn(word, "="), word);
    const char *advice = did_you_mean(context, name, spellings);
    if (!*advice && word[1] != '-')
        advice = flag_advice;
    fail_unknown(context, "option", word, advice);
}

static void add_names(Context *context, const Option *option, const char *value) {
    for (const char *name = value; name;) {
        const char *comma = strchr(name, ',');
        name += strspn(name, " ");
        int length = (int)strcspn(name, ",");
        while (length > 0 && name[length - 1] == ' ')
            length--;
        if (length == 0)
            fail(context, nowhere, "%s '%s' has an empty name", option->spelling, value);
        append(context, option->names, format(context, "%.*s", length, name));
        name = comma ? comma + 1 : NULL;
    }
}

static void apply_value(Parser *parser, const Option *option, const char *value) {
    if (!*value)
        fail(parser->context, nowhere, "%s needs a value", option->spelling);
    if (option->string && *option->string)
        fail(parser->context, nowhere, "%s is given more than once", option->spelling);
    if (option->string)
        *option->string = value;
    else if (option->names)
        add_names(parser->context, option, value);
    else if (option->phrases)
        append(parser->context, option->phrases, value);
    else if (option->number)
        *option->number = positive_number(parser, option, value);
    else
        option->apply(parser, option, value);
}

// To getopt, `-std=c11` is `-s` with a value that starts with the rest of the spelling.
static void apply_option(Parser *parser, const Option *option, const char *word) {
    const char *rest = is_long(option) ? "" : option->spelling + 2;
    if (option->flag)
        *option->flag = true;
    else if (has_prefix(optarg, rest))
        apply_value(parser, option, optarg + strlen(rest));
    else
        fail_unknown_option(parser->context, word);
}

static void add_operand(Parser *parser, const char *word) {
    if (parser->command)
        append(parser->context, &parser->options.request.files, word);
    else if (strcmp(word, "help") == 0)
        parser->options.wants_help = true;
    else
        parser->command = word;
}

// `option` is the one that getopt had in hand, if any.
_Noreturn static void fail_misused(Context *context, const Option *option, const char *word) {
    if (!option || (!is_long(option) && strcmp(option->spelling, word) != 0))
        fail_unknown_option(context, word);
    fail(context, nowhere, "%s %s value", option->spelling, option->value ? "needs a" : "takes no");
}

// Returns the options that were given.
static OptionList read_words(Parser *parser, int argc, char **argv) {
    Context *context = parser->context;
    OptionList table = option_table(context, &parser->options);
    const char *letters = short_options(context, table);
    const struct option *words = long_options(context, table);
    OptionList given = {0};
    for (;;) {
        const char *word = argv[optind];
        int code = getopt_long(argc, argv, letters, words, NULL);
        const Option *option = option_with_code(table, code);
        if (code == -1)
            return given;
        if (code == OPERAND) {
            add_operand(parser, word);
        } else if (option) {
            apply_option(parser, option, word);
            PUSH(context, given, *option);
        } else {
            fail_misused(context, option_with_code(table, optopt), word);
        }
    }
}

static AdcCommand find_command(Context *context, const char *name) {
    if (!name)
        fail(context, nowhere, "no command; the usage is 'adc COMMAND FILE...', see 'adc --help'");
    StringList names = {0};
    for (AdcCommand command = 0; command < ADC_COMMAND_COUNT; command++) {
        PUSH(context, names, adc_command_name(command));
        if (strcmp(name, LAST(names)) == 0)
            return command;
    }
    fail_unknown(context, "command", name, did_you_mean(context, name, names));
}

static bool applies_to(const Option *option, AdcCommand command) {
    return !option->commands || option->commands & 1U << command;
}

Options parse_options(Context *context, int argc, char **argv) {
    Parser parser = {.context = context};
    Options *options = &parser.options;
    AdcRequest *request = &options->request;
    OptionList given = read_words(&parser, argc, argv);
    bool is_about_adc = options->wants_help || options->wants_version || options->description;
    options->has_command = parser.command || !is_about_adc;
    if (options->has_command)
        request->command = find_command(context, parser.command);
    if (is_about_adc)
        return *options;
    for (int i = optind; i < argc; i++)
        append(context, &request->compiler_flags, argv[i]);
    FOR_EACH (Option, option, given)
        if (!applies_to(option, request->command))
            fail(context, nowhere, "%s does not apply to '%s'%s", option->spelling, parser.command,
                 is_long(option) ? "" : flag_advice);
    return *options;
}

// ---- For those who describe them ----

OptionList list_options(Context *context, AdcCommand command) {
    OptionList table = option_table(context, NEW(context, Options)), listed = {0};
    FOR_EACH (const Option, option, table)
        if (command == ADC_COMMAND_COUNT || applies_to(option, command))
            PUSH(context, listed, *option);
    return listed;
}

const char *option_synopsis(Context *context, const Option *option) {
    if (!option->value)
        return option->spelling;
    const char *gap = strchr(option->spelling, '=') ? "" : " ";
    return format(context, "%s%s%s", option->spelling, gap, option->value);
}
