"""Memory that is reached under two names: the derivative is right, or else it stops."""
import tools
from structs import MemberTest

VECTOR = "typedef struct { int n; double *v, *spare; } V; typedef struct { V *inner; } Outer;"
FILLS = """double f(%s, double x) {
    %s = malloc(2 * sizeof(double));
    double *block = %s;
    block[0] = x * x;
    double y = %s[0] * x;
    free(block);
    return y; }"""
WORK = "typedef struct { int n; double k, *w; } M;"
SUMS = """double s = 0;
    for (int i = 0; i < m->n; i++) m->w[i] = m->k * i;
    for (int i = 0; i < m->n; i++) s += m->w[m->n - 1 - i] * m->k;
    return s; }"""


class Blocks(MemberTest):
    def test_block_in_a_member_of_two_parameters(self):
        self.define(VECTOR, FILLS % ("V *a, V *b", "a->v", "a->v", "b->v"))
        self.build("grad --wrt x", """double d = 0, c = 5;
            V a = {0}, b = {1, &c, NULL};
            f_grad(&a, &b, 2, &d);
            EXPECT(d, 5);
            f_grad(&a, &a, 2, &d);""")
        self.stops("a pointer is stored through a->v and loaded through b->v")

    def test_block_in_a_member_that_lies_deeper(self):
        self.define(VECTOR, FILLS % ("V *a, Outer *b", "a->v", "a->v", "b->inner->v"))
        self.runs("grad", """double d = 0; V a = {0}, d_a = {0};
            f_grad(&a, &d_a, &(Outer){&a}, &(Outer){&d_a}, 2, &d);
            EXPECT(d, 12);""")


class Counts(MemberTest):
    def test_bound_that_is_set_through_another_pointer(self):
        self.define(WORK, "double f(M *m, M *other, int n, double x) { other->n = n;" +
                    SUMS.replace("m->k", "x"))
        self.build("grad --wrt x", """double d = 0, w[9];
            M m = {3, 2, w}, other;
            f_grad(&m, &other, 9, 2, &d);
            f_grad(&m, &m, 3, 2, &d);
            EXPECT(d, 24);
            f_grad(&m, &m, 9, 2, &d);""")
        self.stops(r"the length of m->w rests on m->n, which is changed through other->n")


class Named(MemberTest):
    def test_global_that_leads_to_a_named_member(self):
        self.define(WORK + "extern M *current;",
                    "M *current; double f(M *m) { return m->k * m->w[0] * current->k; }")
        self.build("grad --wrt m->k", """double d = 0, w = 3;
            M m = {1, 2, &w}, other = {1, 5, &w};
            current = &other;
            f_grad(&m, &d);
            EXPECT(d, 15);
            current = &m;
            f_grad(&m, &d);""")
        self.stops("m->k overlaps current")

    def test_links_that_lead_back_to_a_named_node(self):
        self.define("typedef struct N { double *v; struct N *next, *prev; } N;", """
            double f(N *n) { double s = n->v[0];
                while (n->next) n = n->next;
                for (; n; n = n->prev) s *= n->v[0];
                return s; }""")
        self.refuses("'n' may be reached again from linked structs.*add --out n", "grad --wrt n->v")


class Tables(MemberTest):
    def test_output_that_is_loaded_after_a_handle_has_changed(self):
        self.define("typedef struct { double (*apply)(double); } Method; extern const Method *chosen;", """
            static double square(double x) { return x * x; }
            static const Method table = {square};
            const Method *chosen = &table;
            double f(double x) { return chosen->apply(x); }""")
        self.succeeds("grad", "f.c", "-f", "f", "-o", "g.c", "--verify")
        self.write("main.c", """#include <dlfcn.h>
            #include "f.h"
            static double cube(double x) { return x * x * x; }
            static const Method other = {cube};
            int main(int argc, char **argv) {
                if (argc > 2) chosen = *argv[2] == 's' ? &other : &(const Method){cube};
                double d = 0, (*f_grad)(double, double *) = dlsym(dlopen(argv[1], RTLD_NOW), "f_grad");
                return f_grad(3, &d) != 9 || d != 6;
            }""")
        tools.must_run(tools.GCC, "-rdynamic", "-fPIE", "-pie", "main.c", "f.c", "-ldl", cwd=self.folder)
        for name, *more in ("alone",), ("trusting", "-DADC_TRUST_TABLES"):
            tools.must_run(tools.GCC, *tools.WARNINGS, "-shared", "-fPIC", "g.c", "-o", name, *more,
                           cwd=self.folder)
        for table in "static", "local":
            self.stops("'chosen' leads outside this shared library", self.folder / "alone", table)
        for name in "alone", "trusting":
            tools.must_run(self.folder / "a.out", self.folder / name)
        self.write("host.c", """#include <dlfcn.h>
            int main(int argc, char **argv) {
                double d = 0, (*f_grad)(double, double *) = dlsym(dlopen(argv[1], RTLD_NOW), "f_grad");
                return f_grad(3, &d) != 9 || d != 6;
            }""")
        tools.must_run(tools.GCC, "-shared", "-fPIC", "g.c", "f.c", "-o", "both", cwd=self.folder)
        tools.must_run(tools.GCC, "host.c", "-ldl", cwd=self.folder)
        tools.must_run(self.folder / "a.out", self.folder / "both")

        # The table is in a library of its own, which comes with the output or with the program.
        table, needs_table = self.folder / "libf.so", self.folder / "needs_table"
        tools.must_run(tools.GCC, "-shared", "-fPIC", "f.c", "-o", table, cwd=self.folder)
        tools.must_run(tools.GCC, "-shared", "-fPIC", "g.c", table, "-o", needs_table, cwd=self.folder)
        tools.must_run(self.folder / "a.out", needs_table)
        for source, *libraries in ("host.c", table), ("main.c", table, needs_table):
            tools.must_run(tools.GCC, source, "-Wl,--no-as-needed", *libraries, "-ldl", cwd=self.folder)
            tools.must_run(self.folder / "a.out", needs_table)
