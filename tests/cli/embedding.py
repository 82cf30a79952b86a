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

    def slope_with_shared_header(self, directives, use, *words, end=""):
        """Two files include a guarded header. The second returns x times `use`, which is 5."""
        self.write("shared.h", "#ifndef SHARED_H\n#define SHARED_H\nstruct pair { double a, b; };\n"
                   f"double scale(double);\n{directives}\n#endif\n{end}")
        self.write("later.h", "#ifndef LATER_H\n#define LATER_H\n"
                   f"static double factor(void) {{ return\n{use}\n; }}\n#endif\n")
        self.write("scale.c", '#define EARLY 1\n#include "shared.h"\n#include "shared.h"\n'
                   '#include "later.h"\ndouble scale(double x) { return factor() * x; }')
        return self.slope('#include "shared.h"\ndouble square(double x) { return scale(x); }',
                          "scale.c", *words)

    def test_macros_of_a_header_that_is_read_once(self):
        self.write("begin.h", "#undef K\n#define K 7\n")
        self.write("end.h", "#undef K\n")
        unless_defined = "#ifdef {}\n1\n#else\n5\n#endif".format
        for directives, use in [
            ("#define K 5\n#ifdef NEVER\n#undef K\n#define K 1\n#endif", "K"),
            ("#define K 1\n#undef K\n#define K 5", "K"),
            ("#undef EARLY", unless_defined("EARLY")),
            ('#include "begin.h"\n#include "end.h"', unless_defined("K")),
            ('#include "begin.h"\n#include "end.h"\n#include "begin.h"', "K - 2"),
            ('#define K 5\n#pragma push_macro("K")\n#include "begin.h"\n#pragma pop_macro("K")', "K"),
        ]:
            with self.subTest(directives):
                self.assertEqual(self.slope_with_shared_header(directives, use), 5)

    def test_header_that_a_flag_includes_in_each_file(self):
        self.assertEqual(
            self.slope_with_shared_header("#define K 5", "K", "--", "-include", "shared.h"), 5)

    def test_header_with_its_implementation_after_its_guard(self):
        end = "#ifdef EARLY\n#undef EARLY\nint five(void) { return K; }\n#endif\n"
        self.assertEqual(self.slope_with_shared_header("#define K 5", "five()", end=end), 5)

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

    def test_each_file_has_its_own_variable_of_a_header(self):
        self.write("once.h", "#pragma once\nstruct tag { int i; };\nstatic int calls;\n")
        self.write("b.c", '#include "once.h"\nint count(void) { return calls += 10; }')
        self.assertEqual(self.slope("""#include "once.h"
            int count(void);
            double square(double x) { calls++; return count() * x; }""", "b.c"), 10)

    def test_header_without_a_guard_within_another(self):
        self.write("inner.h", "struct inner { int i; };\n")
        self.write("outer.h", '#ifndef OUTER\n#define OUTER\n#include "inner.h"\n#endif\n')
        for name in "b", "c":
            self.write(f"{name}.c", f'#include "outer.h"\nstruct inner {name} = {{5}};')
        for header in "inner.h", "outer.h":
            self.assertEqual(self.slope(f"""#include "{header}"
                extern struct inner c;
                double square(double x) {{ return c.i * x; }}""", "b.c", "c.c"), 5)

    def test_header_whose_definitions_a_macro_turns_on(self):
        self.write("single.h", """#ifndef SINGLE_H
            #define SINGLE_H
            typedef struct { double gain; } Filter;
            enum { ORDER = 2 };
            double apply(Filter, double);
            #endif
            #ifdef SINGLE_BODIES
            #define TWICE(x) (ORDER * (x))
            static int uses;
            double apply(Filter f, double x) { return ++uses * TWICE(f.gain * x); }
            #undef TWICE
            #endif""")
        self.write("all.h", '#pragma once\n#include "single.h"\n')
        self.write("bodies.c", '#include "all.h"\n#define SINGLE_BODIES\n#include "single.h"\n')
        self.write("model.c", """#include "all.h"
            double square(double x) { return apply((Filter){3.5}, x); }""")
        for files in ("model.c", "bodies.c"), ("bodies.c", "model.c"):
            self.assertEqual(self.slope_at_three(*files, "--embed", "-f", "square"), 7)

    def test_function_that_is_static_in_some_files(self):
        self.write("box.h", """#ifndef BOX_H
            #define BOX_H
            struct box { double side; };
            #ifdef LINKAGE
            LINKAGE double area(struct box b) { return b.side * b.side; }
            #else
            double area(struct box);
            #endif
            #endif""")
        self.write("extern.c", '#define LINKAGE\n#include "box.h"\n')
        for name in "b", "c":
            self.write(f"{name}.c", f"""#define LINKAGE static inline
                #include "box.h"
                double {name}(double x) {{ return area((struct box){{x}}); }}""")
        self.assertEqual(self.slope("""#include "box.h"
            double b(double), c(double);
            double square(double x) { return area((struct box){x}) + b(x) + c(x); }""",
                                    "b.c", "extern.c", "c.c"), 18)

    def test_headers_of_one_name_in_two_folders(self):
        for name, gain in ("b", 2), ("c", 5):
            self.write(f"{name}/body.h", f"double {name}(double x) {{ return {gain} * x; }}")
            self.write(f"{name}/{name}.c", '#include "body.h"\n')
        self.assertEqual(self.slope("""double b(double), c(double);
            double square(double x) { return b(x) + c(x); }""", "b/b.c", "c/c.c"), 7)

    def test_output_that_would_not_compile(self):
        self.write("a.c", "extern float gain;\n" + KEPT)
        self.write("b.c", "double gain;\n")
        self.refuses(r"b.c:1:8: error: --embed: the output would not compile: redefinition"
                     r"(.|\n)*rename what clashes", "a.c", "b.c")
