"""--embed: the text that it keeps, and the text that it refuses."""
import tools
from cli import CliTest

KEPT = "double square(double x) {\n    static double kept;\n    kept = x;\n    return kept * x;\n}"


class Embedding(CliTest):
    def slope(self, source, *words):
        self.write("model.c", source)
        return self.slope_at_three("model.c", "--embed", "-f", "square", *words)

    def builds_and_runs(self, command):
        self.succeeds(command, "model.c", "--embed", "-o", "out.c")
        tools.must_run(tools.GCC, *tools.WARNINGS, "out.c", "-o", "out", cwd=self.folder)
        tools.must_run(self.folder / "out")

    def refuses(self, message, *files):
        self.fails(1, message, "grad", *files, "--embed", "-f", "square", "-o", "out.c")

    def test_text_is_kept_without_its_path(self):
        source = "/* Mine. */\n#pragma GCC diagnostic ignored \"-Wshadow\"\n" + self.read("square.c")
        output = self.succeeds("grad", self.write("deep/model.c", source), "--embed")
        self.assertIn('#line 1 "model.c"\n' + source, output)
        self.assertNotIn(str(self.folder), output)

    def test_however_it_is_saved(self):
        self.assertEqual(self.slope(KEPT + "\n"), 6)
        clean = self.read("slope_grad.c")
        for saved in (KEPT, "\ufeff" + KEPT, KEPT.replace("\n", "\r\n"), KEPT.replace("\n", "\r")):
            self.assertEqual(self.slope(saved), 6)
            self.assertEqual(self.read("slope_grad.c"), clean)
        for end in (b"\n#define TAIL \\", b"\n#define TAIL \\\n", b"\n// caf\xe9"):
            self.assertEqual(self.slope(KEPT.encode() + end), 6)

    def test_odd_file_name(self):
        self.write('a "b" ??\\é*.c', KEPT)
        self.assertEqual(self.slope_at_three('a "b" ??\\é*.c', "--embed"), 6)

    def test_flags_need_not_be_repeated(self):
        self.write("forced.h", "#define ONE 1\n")
        source = "#ifndef GONE\n" + KEPT.replace("kept * x", "kept * x * K(ONE)") + "\n#endif\n"
        self.assertEqual(
            self.slope(source, "-DK(v)=5*v", "-DGONE", "-UGONE", "--", "-include", "forced.h"), 30)

    def test_source_may_define_the_hooks(self):
        self.write("model.c", """#include <stdlib.h>
            static int blocks;
            #define COUNTED(call) (blocks++, call)
            #define ADC_MALLOC(size) COUNTED(malloc(size))
            double grow(double x) { while (x < 1e9) x *= x; return x; }
            double grow_grad(double, double *);
            int main(void) { double d = 0; grow_grad(1.1, &d); return blocks == 0; }""")
        self.builds_and_runs("grad")

    def test_own_prototype_and_header(self):
        use = "\ndouble use(void) { double d = 0; return square_grad(1, &d); }\n"
        self.assertEqual(self.slope("double square_grad(double, double *);\n" + KEPT + use), 6)
        for _ in ("without the header", "with it"):
            self.assertEqual(self.slope('#include "own.h"\n' + KEPT + use, "--header", "own.h"), 6)

    def test_a_call_that_awaits_its_prototype(self):
        self.write("model.c", """#include "own.h"
            #define CALL(name, d) name##_grad(1, d)
            double f(double x) { double d = 0; return x * h_grad(1, &d); }
            double g(double x) { double d = 0; return x * CALL(h, &d); }""")
        for name, line in (("f", 3), ("g", 4)):
            self.fails(1, rf"model.c:{line}:\d+: error: call to undeclared function 'h_grad'"
                       r"\n.*\n.*\n.*note: declare it", "grad", "model.c", "-f", name, "--header",
                       "own.h")

    def test_lowered_code_shares_statics(self):
        self.write("model.c", """int next(void) { static int count; return ++count; }
            int next_lower(void);
            int main(void) { next(); next_lower(); return next() != 3; }""")
        self.builds_and_runs("lower")

    def test_table_that_is_included_in_several_ways(self):
        self.write("rows.def", "ROW(ONE, 1) ROW(FIVE, 5)\n")
        self.write("rows.h", """#ifndef ADC_ROWS_H
            #define ADC_ROWS_H
            #define ROW(name, value) name,
            enum row {
            #include "rows.def"
            };
            #undef ROW
            extern int values[];
            #endif""")
        self.write("values.c", """#include "rows.h"
            #define ROW(name, value) [name] = value,
            int values[] = {
            #include "rows.def"
            };""")
        source = '#include "rows.h"\ndouble square(double x) { return values[FIVE] * x; }'
        self.assertEqual(self.slope(source, "values.c"), 5)

    def test_not_with_ir(self):
        self.fails(2, "--embed", "ir", "square.c", "--embed")

    def test_static_in_a_header(self):
        self.write("kept.h", "static " + KEPT.replace("square", "keep"))
        self.write("model.c", '#include "kept.h"\ndouble square(double x) { return keep(x); }')
        self.refuses(r"kept.h:2:19: error: --embed cannot share the static 'kept': its function "
                     r"is in an included file(.|\n)*note: declare it outside 'keep'", "model.c")

    def test_static_among_a_macros_statements(self):
        self.write("model.c", "#define KEEP(x) do { static double k; k += x; x = k; } while (0)\n"
                   "double square(double x) {\nKEEP(x);\nreturn x; }")
        self.refuses(r"model.c:3:1: error: .* 'k': a macro declares it along with", "model.c")

    def test_static_sized_by_a_local(self):
        self.write("model.c", "double square(double x) {\nstatic double k[sizeof x];\n"
                   "return k[0] += x; }")
        self.refuses(r"model.c:2:15: error: .* depends on the local 'x'", "model.c")

    def test_const_bit_field(self):
        self.write("model.c", "struct s { const int bits : 3; };\nint use(const struct s *);\n"
                   "int f(int n) { struct s v = {n}; return use(&v); }")
        self.fails(1, r"model.c:3:\d+: error: .* bit-field 'bits', which is const", "lower",
                   "model.c", "--embed")

    def test_data_without_a_name(self):
        self.write("model.c", "static double *const cell = (double[]){0};\n"
                   "double square(double x) { return *cell += x; }")
        self.refuses(r"model.c:2:35: error: .* has no name for(.|\n)*model.c:1:29: note: make it a "
                     r"variable", "model.c")

    def test_variable_in_a_header_that_is_read_once(self):
        self.write("once.h", "#pragma once\nstatic int calls;\n")
        self.write("a.c", '#include "once.h"\n' + KEPT)
        self.write("b.c", '#include "once.h"\n')
        self.refuses(r"once.h:2:12: error: --embed: each file .* 'calls' of its own", "a.c", "b.c")

    def test_output_that_would_not_compile(self):
        self.write("inner.h", "struct inner { int i; };\n")
        self.write("outer.h", '#include "inner.h"\n')
        self.write("a.c", '#include "inner.h"\n' + KEPT)
        self.write("b.c", '#include "outer.h"\n')
        self.refuses(r"inner.h:1:8: error: --embed: the output would not compile: redefinition"
                     r"(.|\n)*give shared headers include guards", "a.c", "b.c")

    def test_copies_of_a_header(self):
        for guard, end in (("", ""), ("#ifndef PAIR\n#define PAIR\n", "#endif\n")):
            header = guard + "typedef struct { double a, b; } pair;\ndouble sum(pair *);\n" + end
            self.write("pair.h", header)
            self.write("other/pair.h", header)
            self.write("a.c", '#include "pair.h"\ndouble square(double x) {\n'
                       "static pair p; p.a = x * x; return sum(&p); }\n")
            self.write("other/b.c", '#include "pair.h"\ndouble sum(pair *p) { return p->a + p->b; }')
            self.assertEqual(self.slope_at_three("a.c", "other/b.c", "--embed", "-f", "square"), 6)

    def test_code_that_would_change_its_meaning(self):
        self.write("once.h", "#pragma once\nstatic inline int size(void) {\nreturn N; }\n")
        self.write("a.c", '#define N 1\n#include "once.h"\n' + KEPT)
        self.write("b.c", '#define N 2\n#include "once.h"\n')
        self.refuses(r"once.h:3:8: error: --embed: this part of 'size' would mean something else",
                     "a.c", "b.c")
