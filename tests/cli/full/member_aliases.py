"""Structs that are reached in two ways, or that a wrapper cannot follow to their end."""
from structs import MemberTest


class TwoWays(MemberTest):
    def test_pointer_stored_through_one_parameter_and_loaded_through_another(self):
        self.define("typedef struct { const double *p; } System; typedef struct { System *s; } Solver;", """
            double f(System *system, Solver *solver, const double *x) {
                double local[2] = {x[0] * x[0], x[1]};
                system->p = local;
                double y = solver->s->p[0] * solver->s->p[1];
                system->p = NULL;
                return y; }""")
        start = "double x[2] = {2, 3}, d[2] = {0}; System a = {0}; Solver s = {&a};"
        self.runs("grad", start + """System d_a = {0};
            f_grad(&a, &d_a, &s, &(Solver){&d_a}, x, d);
            EXPECT_SLOPE(d[0], f(&a, &s, x), x[0]);""")
        self.build("grad --wrt x", start + "f_grad(&a, &s, x, d);")
        self.stops("system overlaps solver->s")

    def test_work_that_is_read_through_a_back_pointer(self):
        self.define("typedef struct M { double t, c; struct Part { struct M *owner; } *part; } M;",
                    "double f(M *m, double x) { m->t = x * x; return m->part->owner->t * x; }")
        body = "double d = 0; M m = {0, 5, &(struct Part){&m}}; f_grad(&m, 2, &d); EXPECT(d, 12);"
        self.build("grad --wrt x", body)
        self.stops("m overlaps m->part->owner.*name the whole of m with --out")
        self.runs("grad --wrt x --out m",
                  body.replace("f_grad(&m,", "M d_m = {0, 0, &(struct Part){&d_m}}; f_grad(&m, &d_m,"))
        self.write("f.c", self.read("f.c").replace("owner->t", "owner->c * m->t"))
        self.runs("grad --wrt x", body.replace("12", "60"))

    def test_pointers_to_the_structs_within_and_around(self):
        self.define("""typedef struct Base { double k; struct Base *base; struct Whole *whole; } Base;
            typedef struct Whole { double r; Base own; } Whole;""",
                    "double f(Whole *w, Base *b) { return w->own.k * w->own.base->k + b->k * b->whole->own.k; }")
        start = "double d = 0; Whole w = {1, {2, &w.own, &w}}, v = {1, {2, &v.own, &v}};"
        self.build("grad --wrt w->own.k", start + "f_grad(&w, &d, &v.own);")
        self.stops("w->own.k overlaps w->own.base")
        self.build("grad --wrt b->k", start + "f_grad(&w, &v.own, &d);")
        self.stops("b->k overlaps b->whole")

    def test_work_that_is_read_through_a_global(self):
        self.define("typedef struct { double t; } M; extern M *current;",
                    "double f(M *m, double x) { m->t = x; return current->t * x; }")
        self.write("f.c", self.read("f.c") + "M *current;\n")
        self.build("grad --wrt x", "double d = 0; M m; current = &m; f_grad(&m, 2, &d);")
        self.stops("m overlaps current")

    def test_pointers_into_an_array_whose_length_the_loops_show(self):
        self.define("typedef struct { double x, mass; } Body; typedef struct { int n; Body *b, *held; } W;", """
            double f(const W *w) { double s = 0;
                for (int i = 0; i < w->n; i++) s += w->b[i].x;
                return s * w->held->x; }""")
        self.runs("grad --wrt w->b[].x", """double d[2] = {0};
            Body b[2] = {{2, 1}, {3, 1}};
            W w = {2, b, b + 1};
            f_grad(&w, d);
            EXPECT_SLOPE(d[1], f(&w), b[1].x);""")


class Unfollowed(MemberTest):
    def warns(self, message, *options):
        result = self.run_adc("grad", "f.c", "-f", "f", "-o", "g.c", *options)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(result.stderr, f"warning: {message}")

    def test_list_whose_nodes_lead_back(self):
        self.define("""typedef struct W { double g, h; struct Body *first; } W;
            typedef struct Body { const W *w; double m; struct Body *next; } Body;""", """
            double f(const W *w) { double s = w->h;
                for (Body *b = w->first; b; b = b->next) s += b->m * b->w->g;
                return s; }""")
        self.refuses("'w' may be reached again from linked structs.*add --wrt w", "grad --wrt w->g")
        start = "W w = {2, 1, NULL}; Body b[3] = {{&w, 1, b + 1}, {&w, 2, b + 2}, {&w, 4, NULL}}; w.first = b;"
        self.runs("grad --wrt w", start + """W d = {0};
            Body d_b[3] = {{&d, 0, d_b + 1}, {&d, 0, d_b + 2}, {&d, 0, NULL}};
            d.first = d_b;
            f_grad(&w, &d);
            EXPECT(d.g, 7);""")
        self.runs("grad --wrt w->h", start + "double d = 0; f_grad(&w, &d); EXPECT(d, 1);")

    def test_views_in_a_list_and_in_a_union(self):
        self.define("""typedef struct Node { double *v; struct Node *next; } Node;
            typedef struct { double *p; Node *first; union { double *q; long i; } u; } W;""", """
            double f(W *w) { double s = w->p[0] * w->u.q[1];
                for (Node *n = w->first; n; n = n->next) s *= *n->v;
                return s; }""")
        for message in "in the later nodes of a list, 'w->first.*->v'", "'w->u'":
            self.warns(f"{message} is taken not to lead into 'w->p'", "--wrt", "w->p", "--size", "w->p[2]")

    def test_struct_that_is_valid_only_under_a_flag(self):
        self.define("typedef struct { double t, *c; } Extra; typedef struct { double k; int has; Extra *e; } M;", """
            double f(M *m) {
                if (!m->has) return m->k * m->k;
                for (int i = 0; i < m->has; i++) m->e->t += m->k * m->e->c[i];
                return m->e->t * m->k; }""")
        self.runs("grad --wrt m->k", """double d = 0, c = 3;
            Extra *e = malloc(sizeof *e);
            *e = (Extra){0, &c};
            M m = {2, 1, e};
            f_grad(&m, &d);
            EXPECT(d, 12);
            free(e);
            m.has = 0, d = 0;
            f_grad(&m, &d);
            EXPECT(d, 4);""")

    def test_flag_that_is_set_through_another_pointer(self):
        self.define("typedef struct { double t, *c; } Extra; typedef struct { int has; Extra *e; } M;", """
            double f(M *m, M *same, int has, double k) {
                same->has = has;
                if (!m->has) return k;
                for (int i = 0; i < has; i++) m->e->t += k * m->e->c[i];
                return m->e->t * k; }""")
        self.runs("grad --wrt k", """double d = 0, c = 3;
            M m = {0, &(Extra){0, &c}};
            f_grad(&m, &m, 1, 2, &d);
            EXPECT(d, 12);
            EXPECT(m.e->t, 6);""")

    def test_last_array_of_one_element(self):
        self.define("typedef struct { int n; double k, w[1]; } B;", """
            double f(B *b) { double s = 0;
                for (int i = 0; i < b->n; i++) b->w[i] = b->k * i;
                for (int i = 0; i < b->n; i++) s += b->w[b->n - 1 - i] * b->k;
                return s; }""")
        self.refuses("ends in the flexible array 'w'", "grad --wrt b->k")

    def test_data_after_a_header(self):
        self.define("typedef struct { long n; double k; } B;",
                    "double f(B *b) { return ((double *)(b + 1))[b->n] * b->k; }")
        for options in "--wrt b->k", "--wrt b[].k --size b[1]":
            self.refuses("the data that follow 'b'; name the whole", f"grad {options}")
        self.runs("grad --wrt b", """struct { B b; double data[2]; } x = {{1, 2}, {3, 4}}, d = {0};
            f_grad(&x.b, &d.b);
            EXPECT(d.b.k, 4);""")


class Hidden(MemberTest):
    def test_union_of_a_float_and_a_pointer(self):
        self.define("typedef struct { double k; int tag; union { double c, *p; } u; } M;", """
            double f(M *m) {
                if (m->tag == 2) m->u.c = m->k;
                return m->k * (m->tag == 1 ? *m->u.p : m->u.c); }""")
        for command, call in ("jvp", "f_jvp(&m, 1, &d)"), ("grad", "f_grad(&m, &d)"):
            self.runs(f"{command} --wrt m->k", f"""for (int tag = 0; tag < 3; tag++) {{
                    double d = 0, c = 5;
                    M m = {{2, tag, {{c}}}};
                    if (tag == 1) m.u.p = &c;
                    {call};
                    EXPECT(d, tag == 2 ? 4 : 5);
                    EXPECT(c, 5);
                }}""")

    def test_work_array_that_grows(self):
        self.define("typedef struct { int room; double *v; } S;", """
            double f(S *s, int n, const double *x) { double sum = 0;
                if (n > s->room) free(s->v), s->v = malloc(n * sizeof(double)), s->room = n;
                for (int i = 0; i < n; i++) s->v[i] = x[i] * x[i];
                for (int i = 0; i < n; i++) sum += s->v[n - 1 - i] * x[i];
                return sum; }""")
        for command, call in ("grad", "f_grad(&s, 2, x, d)"), ("jvp", "f_jvp(&s, 2, x, (double[]){1, 0}, d)"):
            self.runs(f"{command} --wrt x --scratch s->v --size s->v[s->room]", f"""
                S s = {{1, malloc(sizeof(double))}};
                for (int call = 0; call < 2; call++) {{
                    double x[2] = {{2, 3}}, d[2] = {{0}};
                    {call};
                    EXPECT(d[0], 21);
                }}
                free(s.v);""")

    def test_new_block_in_place_of_a_work_array(self):
        self.define("typedef struct { int room; double *v; } S;", """
            double f(S *s, int n, const double *x) {
                double sum = 0, *w = n > s->room ? malloc(n * sizeof(double)) : s->v;
                for (int i = 0; i < n; i++) w[i] = x[i] * x[i];
                for (int i = 0; i < n; i++) sum += w[n - 1 - i] * x[i];
                if (w != s->v) free(w);
                return sum; }""")
        self.runs("jvp --wrt x --scratch s->v --size s->v[s->room]", """double d, v;
            f_jvp(&(S){1, &v}, 2, (double[]){2, 3}, (double[]){1, 0}, &d);
            EXPECT(d, 21);""")


class Spelling(MemberTest):
    def test_paths_in_options_and_messages(self):
        self.define("typedef struct { double k; union { double *p; int *i; } u; } S;",
                    "double f(S s, void *t, int i) { s.u.p[i] = s.k * ((S *)t)->k; return s.u.p[0]; }")
        self.refuses("passes through 's.u'", "grad --as t=S --wrt ' s.k , t -> k'")
        self.refuses(r"leave out the '\*'", "grad --as 't=S *' --wrt t->k")


class Budget(MemberTest):
    """Each of many variables has so many pointers that the points-to analysis gives up on members."""

    def test_coarser_grain(self):
        links, variables = range(400), range(150)
        self.define(f"""typedef struct Node {{ double v; {"".join(f"struct Node *m{k};" for k in links)} }} Node;
            typedef struct {{ double *x; }} In;""", f"""
            static void turn(Node *p, int times) {{
                if (times <= 0) return;
                turn(p, times - 1);
                {"".join(f"p->m{k} = p->m{k + 1};" for k in links[:-1])}
            }}
            double f(const In *in, int k) {{
                {"".join(f"Node n{i} = {{0}};" for i in variables)}
                Node *all[] = {{{",".join(f"&n{i}" for i in variables)}}};
                n1.v = in->x[0] * in->x[1];
                n2.m2 = &n1;
                turn(all[k], k);
                return all[k]->m0->v * in->x[0];
            }}""")
        self.refuses("too large for adc to tell 'in->x' from other members.*add --wrt in", "grad --wrt in->x")
        self.runs("grad --wrt in", """double x[2] = {2, 3}, d[2] = {0};
            f_grad(&(In){x}, &(In){d}, 2);
            EXPECT(d[0], 12);
            EXPECT(d[1], 4);""")
