// The frontend: the shape of what it makes, how it links files, and what it refuses.
#include "files.h"

#include "frontend/clang/compile_commands.h"
#include "ir/verify.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// `second` and `flag` may be null.
static SourceInputList inputs_of(Context *context, const char *first, const char *second,
                                 const char *flag) {
    const char *folder = new_folder(context);
    write_file(
        context, folder, "model.h",
        "#include <stdlib.h>\ntypedef struct model Model;\nstruct pair { double a; div_t b; };\n");
    StringList flags = {0};
    if (flag)
        PUSH(context, flags, flag);
    SourceInputList inputs = {0};
    PUSH(context, inputs,
         ((SourceInput){write_file(context, folder, "a.c", first), .flags = flags}));
    if (second)
        PUSH(context, inputs,
             ((SourceInput){write_file(context, folder, "b.c", second), .flags = flags}));
    return inputs;
}

// ---- Reading ----

static Module *read_verified(Context *context, SourceInputList inputs) {
    Module *module = read_program(context, inputs, &(Directives){0});
    FOR_EACH (Function *, function, module->functions)
        ir_verify(module, *function, "the frontend");
    return module;
}

static Module *read_source(Context *context, const char *source) {
    return read_verified(context, inputs_of(context, source, NULL, NULL));
}

static const Function *function_named(const Module *module, const char *name) {
    int i = 0;
    while (i < module->functions.count - 1 && strcmp(module->functions.items[i]->name, name) != 0)
        i++;
    assert_string_equal(module->functions.items[i]->name, name);
    return module->functions.items[i];
}

typedef struct {
    Context *context;
    SourceInputList inputs;
    const char *database; // The folder to take the inputs from instead, or null.
    StringList paths;
} Attempt;

static void attempt_reading(void *state) {
    const Attempt *attempt = state;
    read_program(attempt->context,
                 attempt->database ? read_compile_commands(
                                         attempt->context, attempt->database, attempt->paths,
                                         flag_filter_new(attempt->context, (StringList){0}, false))
                                   : attempt->inputs,
                 &(Directives){0});
}

static void assert_fails(Attempt attempt, const char *message) {
    assert_false(context_try(attempt.context, attempt_reading, &attempt));
    assert_contains(render_diagnostics(attempt.context), message);
}

// ---- Structure ----

// The nesting of loops and branches, with the name of each callee.
static void add_outline(Text *text, const Region *region) {
    FOR_EACH_OP (op, region) {
        if (op->code == OP_CALL)
            text_append(text, op_callee(op)->name);
        const char *opening = op->code == OP_IF ? "if(" : "loop(";
        for (int i = 0; i < op->region_count; i++) {
            text_append(text, i ? "|" : opening);
            add_outline(text, op->regions[i]);
        }
        text_append(text, op->region_count ? ")" : "");
    }
}

static void assert_outline(Context *context, const char *body, const char *outline) {
    const char *source = format(
        context, "int A(void), B(void), C(void), D(void);\nvoid f(int p, int q) { %s }", body);
    Text text = {.context = context};
    add_outline(&text, function_named(read_source(context, source), "f")->body);
    assert_string_equal(text_string(&text), outline);
}

static void plain_statements_need_no_flags(Context *context) {
    assert_outline(context, "if (p) A(); else B(); C();", "if(A|B)C");
    assert_outline(context, "for (A(); B(); C()) D();", "Aloop(Bif(DC|))");
    assert_outline(context, "do A(); while (0); B();", "AB");
    assert_outline(context, "switch (p) { case 1: case 2: A(); break; default: B(); } C();",
                   "if(A|B)C");
}

static void simple_jumps_become_else_branches(Context *context) {
    assert_outline(context, "if (p) return; A();", "if(|A)");
    assert_outline(context, "for (; p; B()) { if (q) continue; A(); }", "loop(if(if(|A)B|))");
    assert_outline(context, "while (p) { if (q) { A(); break; } B(); } C();",
                   "loop(if(if(A|B)|))C");
    assert_outline(context, "if (p) goto out; A(); if (q) goto out; B(); out: C();",
                   "if(|Aif(|B))C");
}

static void no_code_is_duplicated(Context *context) {
    assert_outline(context, "if (p) { if (q) return; A(); } B();", "if(if(|A)|)if(B|)");
    assert_outline(context, "if (q) goto in; for (;;) { A(); in: if (B()) break; }",
                   "if(|)loop(if(A|)Bif(|))");
}

// ---- Calls ----

static int count_ops(const Function *function, Opcode code, unsigned flags) {
    int count = 0;
    FOR_EACH_NESTED_OP (op, function->body)
        count += op->code == code && op->flags == flags;
    return count;
}

static void own_function_wins_over_libm(Context *context) {
    const char *user = "#include <math.h>\ndouble f(double x) { return j0(x) + j1(x); }";
    Module *module =
        read_verified(context, inputs_of(context, user, "double j0(double x) { return x; }", NULL));
    assert_int_equal(count_ops(function_named(module, "f"), OP_CALL, 0), 1);
    assert_int_equal(count_ops(function_named(module, "f"), OP_J1, 0), 1);
    assert_null(function_named(module, "j0")->linking.header);
}

static void only_reading_errno_pins_libm(Context *context) {
    const char *start = "#include <errno.h>\n#include <math.h>\ndouble f(double x) { errno = 0; ";
    Module *writes = read_source(context, format(context, "%s return exp(x); }", start));
    Module *reads = read_source(context, format(context, "%s return exp(x) + errno; }", start));
    assert_int_equal(count_ops(function_named(writes, "f"), OP_EXP, 0), 1);
    assert_int_equal(count_ops(function_named(reads, "f"), OP_EXP, OP_VOLATILE), 1);
    assert_int_equal(count_ops(function_named(reads, "f"), OP_STORE, OP_VOLATILE), 1);
}

static void openmp_loops_are_visible(Context *context) {
    const char *source = "#include <omp.h>\nvoid f(double *x) {\n#pragma omp parallel for\n"
                         "for (int i = 0; i < _OPENMP; i++) x[i] = omp_get_thread_num(); }";
    Module *module = read_verified(context, inputs_of(context, source, NULL, "-fopenmp"));
    // Thread 0 has one, and the other threads have the second.
    assert_int_equal(count_ops(function_named(module, "f"), OP_LOOP, OP_WORKSHARED), 2);
}

static void array_parameters_keep_restrict(Context *context) {
    Module *module =
        read_source(context, "void f(int n, double a[const restrict], double b[restrict n][n],"
                             "       double *restrict c[], double d[n]) {}");
    TypeList parameters = function_named(module, "f")->signature->parameters;
    for (int i = 1; i < parameters.count; i++)
        assert_int_equal(parameters.items[i]->qualifiers & QUALIFIER_RESTRICT,
                         i <= 2 ? QUALIFIER_RESTRICT : 0);
}

// ---- Linking ----

static void files_share_records_but_not_statics(Context *context) {
    Module *module = read_verified(
        context,
        inputs_of(context,
                  "#define _GNU_SOURCE 1\n#include \"model.h\"\nstruct own { int n; };\nstatic "
                  "void h(void) {}\n"
                  "void f(Model *m, struct pair *p, struct own *o) { h(); }\nint main(void) {}",
                  "#include \"model.h\"\nstruct model { double w; };\nstruct own { double n; "
                  "};\nstatic void h(void) {}\n"
                  "void g(Model *m, struct pair *p, struct own *o) { h(); }\nint main(void) {}",
                  NULL));
    const Type **first = function_named(module, "f")->signature->plain->parameters.items;
    const Type **second = function_named(module, "g")->signature->plain->parameters.items;
    assert_ptr_equal(first[0], second[0]);
    assert_true(first[0]->element->record->is_complete);
    assert_ptr_equal(first[1], second[1]);
    assert_ptr_not_equal(first[2], second[2]);

    const Record *pair = first[1]->element->record;
    assert_string_equal(pair->header->include, "\"model.h\"");
    assert_string_equal(pair->fields.items[1]->declared->header->include, "<stdlib.h>");
    assert_int_equal(module->feature_macros.count, 1);
    assert_string_equal(module->feature_macros.items[0], "_GNU_SOURCE 1");
}

static void two_definitions_are_an_error(Context *context) {
    assert_fails(
        (Attempt){.context = context,
                  .inputs = inputs_of(context, "void f(void) {}", "\nvoid f(void) {}", NULL)},
        "b.c:2:6: error: 'f' is defined in more than one file");
}

static void database_gives_each_file_its_flags(Context *context) {
    const char *folder = new_folder(context);
    assert_fails((Attempt){.context = context, .database = folder},
                 "compile_commands.json': No such file");
    write_file(context, folder, "config.h", "#define NAME from_header\n");
    write_file(context, folder, "a.c", "#include <config.h>\nvoid NAME(void) {}");
    write_file(context, folder, "b.c", "void NAME(void) {}");
    write_file(
        context, folder, "compile_commands.json",
        format(context,
               "[{\"directory\": \"%s\", \"file\": \"a.c\", \"command\": \"cc -I. -fipa-pta -MD "
               "-MF a.d -c a.c\"},"
               " {\"directory\": \"%s\", \"file\": \"b.c\", \"command\": \"cc -D NAME=from_flag -c "
               "b.c\"},"
               " {\"directory\": \"%s\", \"file\": \"c.cpp\", \"command\": \"c++ -c c.cpp\"}]",
               folder, folder, folder));
    Module *module = read_verified(
        context, read_compile_commands(context, folder, (StringList){0},
                                       flag_filter_new(context, (StringList){0}, false)));
    assert_non_null(function_named(module, "from_header")->body);
    assert_non_null(function_named(module, "from_flag")->body);
    assert_int_not_equal(access(format(context, "%s/a.d", folder), F_OK), 0);

    Attempt unlisted = {.context = context, .database = folder};
    PUSH(context, unlisted.paths, write_file(context, folder, "d.c", ""));
    assert_fails(unlisted, "has no command for");
}

// ---- Refusing ----

static void refusal_spares_other_functions(Context *context) {
    Module *module =
        read_source(context, "static int count; _Atomic int shared;\n"
                             "void f(void) {\nshared++;\ncount++; }\nvoid g(void) { f(); }");
    const Refusal *refusal = function_named(module, "f")->refusal;
    assert_contains(refusal->message, "_Atomic(int)");
    assert_int_equal(refusal->location.line, 3);
    assert_string_equal(LAST(refusal->mentions)->global->name, "count");
    assert_non_null(function_named(module, "g")->body);
}

static void targets_of_16_bits_are_an_error(Context *context) {
    assert_fails(
        (Attempt){.context = context,
                  .inputs = inputs_of(context, "#include <stdio.h>", NULL, "--target=msp430")},
        "is not supported");
}

static void long_expressions_are_read(Context *context) {
    enum { TERMS = 40000 };
    Text source = {.context = context};
    text_append(&source, "double f(double x) { return x");
    for (int i = 0; i < TERMS; i++)
        text_append(&source, " + x");
    text_append(&source, "; }");
    assert_int_equal(
        count_ops(function_named(read_source(context, text_string(&source)), "f"), OP_ADD, 0),
        TERMS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(plain_statements_need_no_flags), TEST(simple_jumps_become_else_branches),
        TEST(no_code_is_duplicated),          TEST(own_function_wins_over_libm),
        TEST(only_reading_errno_pins_libm),   TEST(openmp_loops_are_visible),
        TEST(array_parameters_keep_restrict), TEST(files_share_records_but_not_statics),
        TEST(two_definitions_are_an_error),   TEST(database_gives_each_file_its_flags),
        TEST(refusal_spares_other_functions), TEST(targets_of_16_bits_are_an_error),
        TEST(long_expressions_are_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
