"""Which static data output may carry a copy of."""
from cli import CliTest

READER = """#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static double table[2] = {2, 5};
double scaled(double x) { return table[1] * x; }
"""

WRITERS = [
    "void set(void) { table[0] = 1; }",
    "void set(int n) { for (double *p = table; n--; p++) *p = 0; }",
    "void set(double *q, int n) { *(n ? q : table) = 0; }",
    "static void clear(const double *p) { *(double *)p = 0; } void set(void) { clear(table); }",
    "static double *get(void) { return table; } void set(void) { *get() = 0; }",
    "static double *get(void) { return table; } double *(*getter)(void) = get;",
    'static double *get(void) { return table; } void set(void) { __asm__(""); *get() = 0; }',
    "double *get(void) { return table; }",
    "void get(double **out) { *out = table; }",
    "double *const shared = table;",
    "static double *rows[] = {table}; void set(void) { rows[0][0] = 0; }",
    "static double *row; void aim(void) { row = table; } void set(void) { *row = 0; }",
    "struct s { double *p; }; void set(void) { struct s a = {table}, b = a; *b.p = 0; }",
    "void set(void) { double *p = table, **q = &p, ***r = &q; ***r = 0; }",
    "void set(void) { union { double *p; long n; } u = {table}; *(double *)u.n = 0; }",
    "void set(void) { double *p = table; long n; memcpy(&n, &p, 8); *(double *)n = 0; }",
    "long address(void) { return (long)table; }",
    "void set(int by) { (void)__builtin_add_overflow(by, 1, (long *)table); }",
    "void set(void) { memset(table, 0, sizeof table); }",
    "void set(void) { *(char *)memchr(table, 0, 8) = 1; }",
    'int set(void) { return scanf("%lf", table); }',
    "void load(double *); void set(void) { load(table); }",
    "void set(void (*load)(double *)) { load(table); }",
    'void set(void) { __asm__("" : "=m"(table)); }',
    "double poll(void) { return *(volatile double *)table; }",
]


class StaticData(CliTest):
    def needs_embedding(self, *words):
        self.fails(1, "'table' is static and may change", "grad", "table.c", "-f", "scaled", *words)

    def test_notes_name_only_calls_that_were_written(self):
        self.write("m.c", "static double g(double x) { static double t; return x * ++t; }\n"
                   "double f(double x) { return g(x); }")
        notes = self.run_adc("grad", "m.c").stderr.split("note: in the call to ")[1:]
        self.assertEqual([note.split()[0] for note in notes], ["'g'"])

    def test_each_kind_of_write_is_seen(self):
        for writer in WRITERS:
            with self.subTest(writer):
                self.write("table.c", READER + writer)
                self.needs_embedding()

    def test_a_writer_that_only_a_header_has(self):
        self.write("table.c", READER + '#include "writer.h"\n')
        for head in ("", "__attribute__((constructor)) static "):
            self.write("writer.h", head + "void set(void) { table[1] = 0; }\n")
            self.needs_embedding()

    def test_reading_is_not_writing(self):
        self.write("table.c", READER + """
            int same(double *p) { return p == table || !memcmp(p, table, sizeof table); }
            void show(void) { fwrite(table, 8, 2, stdout); printf("%g", *table); }""")
        self.assertEqual(self.slope_at_three("table.c", "-f", "scaled", name="scaled"), 5)

    def test_an_input_is_not_constant(self):
        self.write("table.c", READER)
        self.needs_embedding("--wrt", "table")

    def test_the_reader_may_be_in_another_file(self):
        self.write("table.c", "double line(double, double *);\nstatic double table[] = {2, 5};\n"
                   "double scaled(double x) { return line(x, table); }\n")
        self.write("line.c", "double line(double x, double *c) { return c[0] * x + c[1]; }\n")
        self.assertEqual(self.slope_at_three("table.c", "line.c", "-f", "scaled", name="scaled"), 2)
