"""More ways to reach memory under two names; see ../aliases.py."""
import pathlib
import runpy

import tools
from structs import MemberTest

SHARED = runpy.run_path(str(pathlib.Path(__file__).parent.parent / "aliases.py"))
FILLS, SUMS, VECTOR, WORK = (SHARED[name] for name in ("FILLS", "SUMS", "VECTOR", "WORK"))


class Pointers(MemberTest):
    def test_pointer_to_a_member(self):
        self.define(VECTOR, FILLS % ("double **slot, V *b", "*slot", "*slot", "b->v"))
        self.build("jvp", """double d, c = 5, d_c = 0;
            V b = {1, &c, NULL}, d_b = {1, &d_c, NULL};
            f_jvp(&b.spare, &d_b.spare, &b, &d_b, 2, 1, &d);
            EXPECT(d, 5);
            f_jvp(&b.v, &d_b.v, &b, &d_b, 2, 1, &d);""")
        self.stops("a pointer is stored through slot and loaded through b->v")

    def test_elements_at_other_subscripts(self):
        self.define(VECTOR, FILLS % ("V *a, V *b, int i", "a[i].v", "a[i].v", "b[i - 1].v"))
        self.runs("grad", """double d = 0; V a[2] = {0}, d_a[2] = {0};
            f_grad(a, d_a, a + 1, d_a + 1, 1, 2, &d);
            EXPECT(d, 12);""")

    def test_row_of_a_table(self):
        self.define("typedef struct { double **rows; } T;",
                    FILLS % ("T *a, T *b, int i", "a->rows[i]", "a->rows[i]", "b->rows[i]"))
        self.build("grad", """double d = 0, *rows[2] = {0}, *d_rows[2] = {0};
            f_grad(&(T){rows}, &(T){d_rows}, &(T){rows}, &(T){d_rows}, 1, 2, &d);""")
        self.stops("a pointer is stored through a->rows and loaded through b->rows")

    def test_global_and_parameter(self):
        self.define(VECTOR + "extern V all;", "V all;" + FILLS % ("V *b", "all.v", "all.v", "b->v"))
        self.build("grad --wrt x", "double d = 0; f_grad(&all, 2, &d);")
        self.stops("a pointer is stored through all.v and loaded through b->v")

    def test_struct_that_is_assigned_whole(self):
        self.define(VECTOR, """double f(V *a, V *b, double x) {
            V made = {1, malloc(sizeof(double)), NULL};
            made.v[0] = x * x;
            *a = made;
            return b->v[0] * x; }""")
        self.build("grad --wrt x", "double d = 0; V a = {0}; f_grad(&a, &a, 2, &d);")
        self.stops("a pointer is stored through a.* and loaded through b->v")

    def test_callers_array_that_is_moved(self):
        self.define(VECTOR, "double f(V *a, V *b) { a->v = a->spare; return b->v[0] * a->spare[0]; }")
        self.build("grad --wrt a->spare",
                   "double d = 0, c = 1, x = 3; V a = {1, &c, &x}; f_grad(&a, &d, &a);")
        self.stops("a pointer is stored through a->v and loaded through b->v")

    def test_block_that_is_stored_last_may_replace_the_input(self):
        self.define(VECTOR, """void f(V *out, const V *in) {
            double *block = malloc(sizeof(double));
            block[0] = in->v[0] * in->v[0];
            out->v = block; }""")
        self.runs("jvp", """double x = 3, d_x = 1; V a = {1, &x, NULL}, d_a = {1, &d_x, NULL};
            f_jvp(&a, &d_a, &a, &d_a);
            EXPECT(d_a.v[0], 6);
            free(a.v), free(d_a.v);""")


class Counts(MemberTest):
    def test_pointer_to_the_bound(self):
        self.define(WORK, "double f(M *m, int *count) { *count += 6;" + SUMS)
        self.build("grad --wrt m->k", """double d = 0, w[9]; M m = {3, 2, w};
            f_grad(&m, &d, &(int){0});
            EXPECT(d, 12);
            f_grad(&m, &d, &m.n);""")
        self.stops(r"the length of m->w rests on m->n.*add --size 'm->w\[LENGTH\]'")
        self.runs("grad --wrt m->k --size m->w[9]", """double d = 0, w[9]; M m = {3, 2, w};
            f_grad(&m, &d, &m.n);
            EXPECT(d, 144);""")

    def test_bound_that_any_of_many_pointers_may_change(self):
        self.define(WORK, "double f(M *m, M **all, int n) { while (n--) all[n]->n++;" + SUMS)
        self.runs(self.hint("grad --wrt m->k", 4), """double d = 0, w[4]; M m = {3, 2, w}, other = {0};
            f_grad(&m, &d, (M *[]){&m, &other}, 2);
            EXPECT(d, 24);""")

    def test_bound_of_an_array_in_snapshots(self):
        self.define("", """double f(double *u, const int *n, int *count) {
            *count = 4;
            for (int t = 0; t < 20; t++)
                for (int i = 0; i < *n; i++) u[i] = sin(u[i]);
            return u[0]; }""")
        self.build("grad --checkpoint f.c:4=3", """double u[4] = {1, 2, 3, 4}, d[4] = {0}; int n = 2;
            f_grad(u, d, &n, &n);""")
        self.stops("the length of u rests on n")


class Named(MemberTest):
    def test_global_that_leads_into_a_named_array(self):
        self.define(WORK + "extern double *table;", """double *table;
            double f(M *m) { double s = 0;
                for (int i = 0; i < m->n; i++) s += m->w[i] * table[i];
                return s; }""")
        self.build("grad --wrt m->w", """double d[2] = {0}, w[4] = {1, 2, 3, 4}; M m = {2, 0, w};
            table = w + 2;
            f_grad(&m, d);
            EXPECT(d[1], 4);
            table = w + 1;
            f_grad(&m, d);""")
        self.stops("m->w overlaps table")

    def test_global_struct_that_is_passed_too(self):
        self.define(WORK + "extern M model;", "M model; double f(M *m) { return m->k * model.k; }")
        self.build("grad --wrt m->k", "double d = 0; f_grad(&model, &d);")
        self.stops("m->k overlaps model")

    def test_ring_of_nodes(self):
        self.define("typedef struct N { double k; struct N *next; } N;", """
            double f(N *n, int steps) { double s = 1;
                for (; steps--; n = n->next) s *= n->k;
                return s; }""")
        self.refuses("'n' may be reached again from linked structs", "grad --wrt n->k")

    def test_nodes_that_each_lead_to_the_first(self):
        self.define("typedef struct N { double k; struct N *next, *head; } N;", """
            double f(N *n) { double s = 1;
                for (; n; n = n->next) s *= n->head->k;
                return s; }""")
        self.refuses("'n' may be reached again from linked structs", "grad --wrt n->k")


class Overlaps(MemberTest):
    def test_shifted_arrays_with_separate_shadows(self):
        self.define("", """void f(int n, const double *x, double *y) {
            for (int i = 0; i < n; i++) y[i] = x[i] * x[i]; }""")
        self.build("vjp", """double x[3] = {2, 0, 0}, d[3] = {0, 0, 1}, other[2] = {0, 1};
            f_vjp(2, x, d, x + 1, d + 1);
            EXPECT(d[0], 32);
            f_vjp(2, x, d, x + 1, other);""")
        self.stops("y overlaps x, but their shadows do not overlap alike")

    def test_work_array_that_is_allocated_on_the_first_call(self):
        self.define(VECTOR, """double f(V *a, double x) {
            if (!a->n) a->n = 1, a->v = malloc(sizeof x);
            a->v[0] = x * x;
            return a->v[0] * a->spare[0]; }""")
        self.build("grad --wrt x", """double d = 0, c = 3;
            V a = {0, &c, &c};
            f_grad(&a, 2, &d);
            EXPECT(d, 12);
            free(a.v);
            puts("renewed"), fflush(stdout);
            a.v = &c;
            f_grad(&a, 2, &d);""")
        self.stops("a->v overlaps a->spare")
        self.assertIn("renewed", tools.run(self.folder / "a.out").stdout)

    def test_last_of_many_arrays(self):
        names = [f"c{i}" for i in range(40)]
        self.define("", f"""double f({"".join(f"const double *{c}, " for c in names)} double *w, double x) {{
            double s = {" + ".join(f"*{c}" for c in names[:-1])};
            *w = x * x;
            return s * x * *{names[-1]}; }}""")
        self.build("grad --wrt x", f"double d = 0, c = 1, w = 0; f_grad({'&c, ' * 39}&w, &w, 2, &d);")
        self.stops("w overlaps c39")


class Libraries(MemberTest):
    def test_method_that_its_table_casts(self):
        self.define("""typedef struct Shape { double (*area)(struct Shape *); double turn; } Shape;
            typedef struct { Shape shape; double side; } Square;""", """
            double area(Square *s) { return s->side * s->side; }
            const Shape square = {(double (*)(Shape *))(void (*)(void))area, 0};
            double f(Shape *s) { return s->area(s); }""")
        self.runs("grad --wrt s", "Square s = {square, 3}, d = {0}; f_grad(&s.shape, &d.shape); EXPECT(d.side, 6);")

    def test_no_shadow_struct_is_offered_that_would_be_refused(self):
        self.define("""typedef struct W { double g, *log; struct B *first; } W;
            typedef struct B { W *w; struct B *next; } B;""", """
            double f(W *w) { double s = 1;
                for (B *b = w->first; b; b = b->next) s *= b->w->g;
                w->log = realloc(w->log, sizeof s);
                *w->log = s;
                return s * w->log[w->first != NULL]; }""")
        said = self.run_adc("grad", "f.c", "-f", "f", "--wrt", "w->g", "--scratch", "w->log",
                            "--size", "w->log[2]").stderr
        self.assertRegex(said, "linked structs.*; differentiate a function of your own")
        self.assertNotIn("--out w", said)
