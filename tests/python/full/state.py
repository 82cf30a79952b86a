"""All that is loaded from the same files has one set of variables, and C leaves Python's alone."""

import copy
import gc
import pickle
import sys
import weakref

import numpy

import tools
from loaded import LoadedTest, adc

RATE = """%s double rate = 1;
    void set_rate(double r) { rate = r; }
    double model(double x) { return rate * x * x; }"""


class State(LoadedTest):
    def load_each(self, source, *functions, **options):
        path = self.write("model.c", source)
        return [adc.load(path, name, flags=tools.QUICKLY, **options) for name in functions]

    def test_a_setter(self):
        for storage in "", "static":
            set_rate, model = self.load_each(RATE % storage, "set_rate", "model")
            self.assertEqual(model(3), 9)
            for rate in 2, 1, 5:
                set_rate(rate)
                self.assertEqual((model(3), model.grad(3)), (9 * rate, 6 * rate))

    def test_static_variables_of_callees(self):
        source = """int tick(void) { static int count; return ++count; }
            int tock(void) { static int count = 10; return ++count; }
            double f(double x) { return (100 * tick() + tock()) * x; }"""
        (f,) = self.load_each(source, "f")
        self.assertEqual([f(1), f.grad(1), f(1), f.grad(1)], [111, 212, 313, 414])
        (f,) = self.load_each(source, "f", isolated=True)
        self.assertEqual([f(1), f.grad(1), f(1)], [111, 111, 212])

    def test_a_block_and_an_argument_that_the_program_keeps(self):
        source = """#include <stdlib.h>
            static struct { double *table; const double *data; } m;
            void init(const double data[2]) { m.table = malloc(8), *m.table = 3, m.data = data; }
            double f(double x) { return *m.table * m.data[1] * x; }
            void end(void) { free((void *)m.data); }"""
        init, f, end = self.load_each(source, "init", "f", "end")
        data = numpy.array([1.0, 2])
        first = weakref.ref(data)
        init(data)
        del data
        gc.collect()
        self.assertIsNotNone(first())
        self.assertEqual(f.value_and_grad(2), (12, 6))
        init([1, 5])
        self.assertEqual((f(1), first()), (15, None))
        self.raises(adc.Error, "frees.*an argument of an earlier call", end)
        self.raises(adc.Error, "cannot pickle.*'m' holds an address", pickle.dumps, f)

    def test_a_pattern_that_the_state_decides(self):
        source = """static int shift;
            void move(void) { shift++; }
            void f(const double x[3], double y[3]) {
                for (int i = 0; i < 3; i++) y[i] = 2 * x[(i + shift) % 3]; }"""
        move, f = self.load_each(source, "move", "f")
        for shift in range(3):
            expected = 2 * numpy.roll(numpy.eye(3), shift, 1)
            self.close(f.jacobian([1, 2, 3], sparse=True).toarray(), expected)
            move()

    def test_what_cannot_be_shared(self):
        source = """#include <stdlib.h>
            double a = 1, b = 2, *chosen = &a, **block;
            _Thread_local double own;
            void choose(void) { chosen = &b; }
            void hide(void) { block = malloc(sizeof *block), *block = &b; }
            void set_own(void) { own = 1; }
            double f(void) { return *chosen; }
            double g(void) { return **block; }
            double h(void) { return own; }"""
        for setter, reader, cause in (
            ("choose", "f", "'chosen'.*lead to"),
            ("hide", "g", "'block'.*lead to"),
            ("set_own", "h", "'own'.*thread-local"),
        ):
            write, read = self.load_each(source, setter, reader)
            write()
            self.raises(adc.Error, cause, read)

    def test_the_data_of_a_linked_object(self):
        self.write(
            "k.c", "static int k = 1; void put(int v) { k = v; } int get(void) { return k; }"
        )
        tools.must_run(tools.GCC, "-c", "-fPIC", "k.c", cwd=self.folder)
        source = """void put(int); int get(void);
            void set(int v) { put(v); }
            double f(double x) { return get() * x; }"""
        path = self.write("f.c", source)
        set_k, f = (adc.load(path, name, flags=[self.folder / "k.o"]) for name in ("set", "f"))
        set_k(7)
        self.assertEqual(f(2), 14)

    def test_pickles(self):
        set_rate, model = self.load_each(RATE % "static", "set_rate", "model")
        at_first = pickle.dumps(model)
        set_rate(4)
        self.assertEqual((copy.deepcopy(model)(1), model(1)), (4, 4))
        (self.folder / "pickle").write_bytes(pickle.dumps(model))
        script = "import pickle, sys; assert pickle.load(open(sys.argv[1], 'rb'))(1) == 4"
        tools.must_run(sys.executable, "-c", script, self.folder / "pickle")
        self.assertEqual(pickle.loads(at_first)(1), 4)  # A worker keeps what it has set itself.
        self.write("model.c", RATE.replace("* x * x", "* x") % "static")
        self.raises(adc.Error, "'model' have changed", pickle.loads, at_first)
        self.raises(adc.Error, "'model' have changed", pickle.loads, pickle.dumps(model))

    def test_an_argument_that_is_freed(self):
        source = """#include <stdlib.h>
            typedef struct { double *v; } Box;
            static void drop(void *p) { free(p); }
            void frees(double x[1]) { drop(x); }
            void grows(Box *box) { box->v = realloc(box->v, 80); }
            double own(double x) { double *p = malloc(8), y = *p = x; drop(p); return y; }"""
        self.raises(adc.Error, "free or reallocate 'x'", self.load, source, "frees")
        self.raises(
            adc.Error, "reallocate 'box->v'", self.load, source, "grows", sizes={"box->v": 1}
        )
        self.assertEqual(self.load(source, "own")(2), 2)
