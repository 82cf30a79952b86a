"""A failure in C raises adc.Error on any thread, and leaves no memory behind."""

import concurrent.futures
import ctypes
import threading
import time

import cffi
import numpy

from loaded import LoadedTest, adc


def bytes_in_use():
    class Totals(ctypes.Structure):
        _fields_ = [("all", ctypes.c_size_t * 10)]

    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = Totals
    totals = mallinfo().all
    return totals[4] + totals[7]  # In blocks of their own, and on the heap.


class Failures(LoadedTest):
    def test_nothing_leaks_on_any_thread(self):
        source = """#include <assert.h>
            #include <math.h>
            #include <stdlib.h>
            double f(double x, int how) {
                double *rows[40], s = x;
                for (int i = 0; i < 40; i++) {
                    rows[i] = malloc(500 * sizeof(double));
                    for (int j = 0; j < 500; j++) rows[i][j] = s = sin(s) + x;
                }
                for (int i = 0; i < 40; i += 2) s *= rows[i][7], free(rows[i]);
                assert(how != 1);
                if (how == 2) abort();
                if (how == 3) exit(7);
                for (int i = 1; i < 40; i += 2) s *= rows[i][7], free(rows[i]);
                return s; }"""
        f = self.load(source, "f")
        right = f.value_and_grad(0.5, 0)

        def fail_often(_):
            for how, message in [(1, "how != 1"), (2, "abort"), (3, r"exit\(7\)")] * 20:
                self.raises(adc.Error, message, f.value_and_grad, 0.5, how)
                self.assertEqual(f.value_and_grad(0.5, 0), right)

        before = bytes_in_use()
        with concurrent.futures.ThreadPoolExecutor(3) as pool:
            list(pool.map(fail_often, range(3)))
        self.assertLess(bytes_in_use() - before, 300_000)  # One call has more.

    def test_adc_fail_and_a_block_that_a_global_keeps(self):
        source = """#include <stdlib.h>
            double *table;
            double same(double x) { return x; }
            double (*chosen)(double) = same;
            double f(double x, double (*g)(double)) {
                if (!table) table = malloc(64), table[0] = 3;
                return table[0] * (g ? g : chosen)(x); }"""
        f, ffi = self.load(source, "f", sizes={"g": None}), cffi.FFI()
        unknown = ffi.callback("double (double)", abs)
        self.assertEqual(f(-2, unknown), 6)
        self.raises(adc.Error, "model.c:7: ", f.value_and_grad, 2, unknown)
        self.assertEqual(f.value_and_grad(2, None), (6, 3))

    def test_sparse_patterns_that_go_out_of_date(self):
        source = """#include <assert.h>
            void f(int n, const double *x, const int *at, double *y) {
                for (int i = 0; i < n; i++) { assert(at[i] >= 0); y[i] = x[at[i]] * x[i]; } }"""
        f = self.load(source, "f", sizes=dict.fromkeys(["x", "at", "y"], "n"))
        x, table = numpy.ones(2000), numpy.arange(2000)
        f.jacobian(x, table, sparse=True)
        before = bytes_in_use()
        for shift in range(1, 20):
            for _ in range(2):  # With a pattern, and then while one is being made.
                self.raises(adc.Error, "model.c:3: ", f.jacobian, x, table - 1, sparse=True)
            for other in shift, shift + 100:
                self.assertEqual(f.jacobian(x, numpy.roll(table, other), sparse=True)[other, 0], 1)
        self.assertLess(bytes_in_use() - before, 300_000)

    def test_within_a_parallel_region(self):
        source = """#include <assert.h>
            double start;
            void set_start(double value) { start = value; }
            double f(int n, const double *x) {
                double sum = start;
                assert(n > 0);
                #pragma omp parallel for reduction(+ : sum) num_threads(2)
                for (int i = 0; i < n; i++) { assert(x[i] > 0); sum += x[i] * x[i]; }
                return sum; }"""
        f = self.load(source, "f", sizes={"x": "n"}, flags=["-fopenmp"])
        self.load(source, "set_start", flags=["-fopenmp"])(10)
        for wrong in [], [1, -2], [-1, 2], [-1, -2]:
            self.raises(adc.Error, "assertion failed", f.value_and_grad, wrong)
            self.close(numpy.hstack(f.value_and_grad([1, 2])), [15, 2, 4])

    def test_python_runs_meanwhile(self):
        source = """double spin(volatile int flags[2], double x) {
            flags[0] = 1;
            for (long i = 0; !flags[1] && i < 20000000000; i++) continue;
            return x * flags[1]; }"""
        spin = self.load(source, "spin", out="flags")
        flags = numpy.zeros(2, numpy.intc)

        def answer():
            while not flags[0]:
                time.sleep(0.001)
            flags[1] = 5

        threading.Thread(target=answer, daemon=True).start()
        self.assertEqual(spin(flags, 2)[0], 10)
