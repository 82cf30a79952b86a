"""What adc says about MPI code, and what it writes for it. tests/mpi runs the derivatives."""
import os

import mpi
import tools
from cli import CliTest

FLAGS = mpi.OPEN_MPI.flags("--cflags")
SHIFT = "MPI_Sendrecv(x, 2, MPI_DOUBLE, 0, 0, y, 2, MPI_DOUBLE, 0, 0, comm, MPI_STATUS_IGNORE);"
SUM = "MPI_Allreduce(x, y, 2, MPI_DOUBLE, MPI_SUM, comm);"
POST = ("MPI_Request r[2]; MPI_Irecv(y, 2, MPI_DOUBLE, 0, 0, comm, r); "
        "MPI_Isend(x, 2, MPI_DOUBLE, 0, 0, comm, r + 1);")

# What comes first, the line that is refused, and the words for it.
REFUSED = [
    ("MPI_Win w;", "MPI_Win_create(y, 16, 8, MPI_INFO_NULL, comm, &w); MPI_Win_fence(0, w);\n"
     "MPI_Put(x, 2, MPI_DOUBLE, 0, 0, 2, MPI_DOUBLE, w); MPI_Win_fence(0, w);", "one-sided"),
    ("extern MPI_Win w; y[0] = x[0];", "MPI_Put(x, 2, MPI_DOUBLE, 0, 0, 2, MPI_DOUBLE, w);",
     "one-sided"),
    ("extern MPI_Win w; double v;", "MPI_Get(&v, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, w);\n"
     "MPI_Win_fence(0, w); y[0] = v * x[0];", "one-sided"),
    ("MPI_Datatype t; MPI_Type_contiguous(2, MPI_DOUBLE, &t); MPI_Type_commit(&t);",
     "MPI_Allgather(x, 1, t, y, 1, t, comm);", "datatype is not known to be MPI_DOUBLE"),
    ("MPI_Send(x, 2, MPI_DOUBLE, 0, 0, comm);",
     "MPI_Recv(y, 16, MPI_BYTE, 0, 0, comm, MPI_STATUS_IGNORE);", "datatype is not known"),
    ("", "MPI_Allreduce(x, y, 2, MPI_INT64_T, MPI_MAX, comm);", "datatype is not known"),
    ("unsigned long a, b; __builtin_memcpy(&a, x, 8);",
     "MPI_Allreduce(&a, &b, 1, MPI_UINT64_T, MPI_BOR, comm);\n"
     "double v; __builtin_memcpy(&v, &b, 8); y[0] = v;", "datatype is not known"),
    ("", "MPI_Allreduce(x, y, 2, MPI_DOUBLE, MPI_PROD, comm);", "operation is not known to be"),
    ("", "MPI_Reduce_scatter_block(x, y, 1, MPI_DOUBLE, MPI_MAX, comm);", "to be MPI_SUM\n"),
    ("", "MPI_Scan(x, y, 2, MPI_DOUBLE, MPI_MAX, comm);", "to be MPI_SUM\n"),
    ("MPI_Request r;", "MPI_Iallreduce(x, y, 2, MPI_DOUBLE, MPI_SUM, comm, &r);",
     "no rule for this part of MPI"),
    ("MPI_Recv(y, 2, MPI_DOUBLE, 0, 0, comm, MPI_STATUS_IGNORE);",
     "MPI_Request r; MPI_Issend(x, 2, MPI_DOUBLE, 0, 0, comm, &r);", "no rule for this part of MPI"),
    ("MPI_Request r; MPI_Recv(y, 2, MPI_DOUBLE, 0, 0, comm, MPI_STATUS_IGNORE);",
     "MPI_Send_init(x, 2, MPI_DOUBLE, 0, 0, comm, &r);", "no rule for this part of MPI"),
    (POST, "MPI_Request_free(r + 1);", "its request may be of a message with derivatives"),
    ("y[0] = x[0];", "MPI_Send(x, 2, MPI_DOUBLE, 0, 0, comm);", "nothing in 'f' receives this"),
    ("", "MPI_Recv(y, 2, MPI_DOUBLE, 0, 0, comm, MPI_STATUS_IGNORE);", "nothing in 'f' sends"),
    ("", SHIFT.replace("0, 0, y", "0, 1, y"), "nothing in 'f' sends this"),
    (SUM, "MPI_Finalize();", "derivatives may still have to pass between ranks"),
    ("extern MPI_Datatype t; y[0] = x[0];", "MPI_Bcast(MPI_BOTTOM, 1, t, 0, comm);",
     "what it moves from MPI_BOTTOM is not known"),
    ("extern MPI_Datatype t; struct { int id; double v; } s = {0, x[0]};",
     "MPI_Bcast(&s.id, 1, t, 0, comm); y[0] = s.v;", "datatype is not known"),
    ("if (x[0] > 0) { MPI_Comm own; MPI_Comm_dup(comm, &own); "
     "MPI_Send(x, 1, MPI_DOUBLE, 0, 0, own);",
     "MPI_Recv(y, 1, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, own, MPI_STATUS_IGNORE); }",
     "cannot tell on which communicator"),
    ("union { double v[2]; const double *p; } u; u.p = x; y[1] = u.p[(int)x[1]];",
     "MPI_Allreduce(x, u.v, 2, MPI_DOUBLE, MPI_SUM, comm); y[0] = u.v[0];",
     "receives into memory that may also hold pointers"),
]


class Messages(CliTest):
    def model(self, first, second=""):
        self.write("f.c", "#include <mpi.h>\nvoid f(const double *x, double *y, MPI_Comm comm) {\n"
                          f"{first}\n{second}\n}}\n")

    def refuses(self, words, command, *options):
        self.fails(1, rf"f\.c:4:\d+: error: .*{words}", command, "f.c", "-f", "f", *FLAGS, *options)

    def run_main(self, body, *words, ranks=1):
        """Builds f's derivative with a main that has this body, and runs it."""
        self.succeeds(*words, "f.c", "-f", "f", "-o", "out.c", "--header", "out.h", *FLAGS)
        self.write("main.c", '#include "out.h"\n#include <stdio.h>\nint main(void) {\n'
                             "double x[4] = {1, 2, 3, 4}, y[4] = {0}, d_x[4] = {0};\n"
                             "double d_y[4] = {5, 6, 7, 8};\n"
                             f"MPI_Init(NULL, NULL);\n{body}\n"
                             "return MPI_Finalize() + 0 * (int)(*d_x + *d_y); }\n")
        sources = ["main.c", "out.c", *([] if "--embed" in words else ["f.c"])]
        return mpi.OPEN_MPI.run(ranks, mpi.link(mpi.OPEN_MPI, [tools.GCC], self.folder, *sources))

    def test_what_derivatives_cannot_pass_through(self):
        for first, second, words in REFUSED:
            with self.subTest(second):
                self.model(first, second)
                self.refuses(words, "grad")

    def test_commands_that_cannot_pass_them(self):
        self.model("", SUM)
        sizes = ["--size", "x[2]", "--size", "y[2]"]
        self.refuses("jacobian, hessian and jvp --split do not support", "jacobian", *sizes)
        self.refuses("jacobian, hessian and jvp --split do not support", "jvp", "--split")
        self.write("g.c", self.read("f.c").replace("void f(", "double f(")[:-2] + "return *y; }")
        self.fails(1, r"g\.c:4:\d+: error: .*hessian", "hessian", "g.c", "-f", "f", "--wrt", "x,y",
                   *sizes, *FLAGS)
        self.refuses("need a heap", "grad", "--freestanding")
        self.refuses("check runs one process without MPI", "check", *sizes)

    def test_expand_cannot_reverse_adjoint_messages(self):
        self.model(SHIFT, "} extern int enzyme_width; void __enzyme_autodiff(void *, ...);"
                   "void g(double *p, MPI_Comm comm) {"
                   "__enzyme_autodiff(f, enzyme_width, 2, p, p, p, p, p, p, comm);")
        self.fails(1, r"f\.c:4:\d+: error: .*cannot be reversed again; use a width of 1",
                   "expand", "f.c", *FLAGS)

    def test_split_outlasts_a_freed_communicator(self):
        self.model(SUM, "MPI_Comm_free(&comm);")
        self.refuses("may still need this communicator", "vjp", "--split")

    def test_the_header_may_be_in_a_folder(self):
        folder = next(flag[2:] for flag in FLAGS if os.path.exists(flag[2:] + "/mpi.h"))
        (self.folder / "vendor").symlink_to(folder)
        self.model(SUM)
        self.write("f.c", self.read("f.c").replace("<mpi.h>", "<vendor/mpi.h>"))
        self.succeeds("vjp", "f.c", "-o", "out.c", "-I.", *FLAGS)
        self.assertIn("mpi_allreduce_reverse", self.read("out.c"))
        tools.must_run(tools.GCC, "-I.", *FLAGS, "-c", "out.c", cwd=self.folder)

    def test_checkpoint_would_repeat_messages(self):
        self.model("", f"for (int i = 0; i < x[2]; i++) {{ {SHIFT} y[0] *= y[1]; }}")
        self.refuses("it calls MPI, and the other ranks", "grad", "--checkpoint", "f.c:4=2")

    def test_probe_would_count_tangents(self):
        self.model("MPI_Status s;", f"MPI_Probe(0, 0, comm, &s); {SHIFT}")
        self.refuses("it would count the tangents", "jvp")
        self.succeeds("grad", "f.c", *FLAGS)

    def test_buffer_without_a_shadow(self):
        self.write("f.c", "#include <mpi.h>\ndouble f(const double *x, double *y, MPI_Comm comm) {"
                          f"\n\n{SHIFT} return y[0]; }}")
        self.refuses("arrives in 'y', which has no shadow", "grad", "--wrt", "x")

    def test_passive_messages_stay_as_they_are(self):
        self.write("f.c", """#include <mpi.h>
            static void share(double *v, MPI_Comm comm) { MPI_Bcast(v, 2, MPI_DOUBLE, 0, comm); }
            double f(double *x, double *mesh, double *halo, MPI_Comm comm) {
                share(x, comm);
                share(mesh, comm);
                MPI_Sendrecv(mesh, 1, MPI_DOUBLE, 0, 1, halo, 1, MPI_DOUBLE, 0, 1, comm, 0);
                MPI_Sendrecv_replace(x, 1, MPI_DOUBLE, 0, 2, 0, 2, comm, 0);
                return x[0] * mesh[0] * halo[0];
            }""")
        body = self.succeeds("grad", "f.c", "--wrt", "x", *FLAGS).split("sum over all ranks")[1]
        self.assertEqual(body.count("mpi_bcast_reverse("), 1)
        self.assertEqual(body.count("mpi_send_reverse("), 1)
        remarks = self.run_adc("grad", "f.c", "--wrt", "x", "--explain", *FLAGS).stderr
        self.assertRegex(remarks, r"f\.c:7:\d+: remark: 'MPI_Sendrecv_replace' passes derivatives")
        self.assertNotIn("'MPI_Sendrecv' passes", remarks)

    def test_output_has_the_names_of_either_implementation(self):
        self.model(f"MPI_Barrier(x[0] ? MPI_COMM_NULL : MPI_COMM_WORLD); {POST}",
                   "MPI_Waitall(2, r, MPI_STATUSES_IGNORE); "
                   "MPI_Allreduce(MPI_IN_PLACE, y, 2, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);")
        for implementation in (mpi.OPEN_MPI, mpi.MPICH):
            output = self.succeeds("grad", "f.c", *implementation.flags("--cflags"))
            for name in ("COMM_NULL", "COMM_WORLD", "IN_PLACE", "MAX", "PROC_NULL", "UNDEFINED"):
                self.assertIn(f"MPI_{name}", output)
            self.assertNotRegex(output, r"ompi_|\b\d{9}\b|\b1\d{9}\b|1UL")

    def test_output_knows_its_implementation(self):
        self.model(SUM)
        self.succeeds("grad", "f.c", "-o", "out.c", *FLAGS)
        result = tools.run(tools.GCC, "-c", "out.c", *mpi.MPICH.flags("--cflags"), cwd=self.folder)
        self.assertIn("the <mpi.h> of another implementation", result.stderr)

    def test_missing_header(self):
        self.model(SUM)
        self.fails(1, "note: give adc the -I flags that 'mpicc -show' prints", "grad", "f.c")

    def test_header_of_an_old_mpi(self):
        self.write("old/mpi.h", "typedef int MPI_Comm;\n#define MPI_DOUBLE 1\n#define MPI_SUM 2\n"
                                "int MPI_Allreduce(const void *, void *, int, int, int, int);\n")
        self.model("", SUM)
        self.fails(1, r"f\.c:4:\d+: error: .*lacks functions that derivatives need", "grad", "f.c",
                   "-f", "f", "-Iold")

    def test_wildcards_from_the_caller(self):
        self.model("extern int source, tag;", SHIFT.replace("0, 0, comm", "source, tag, comm"))
        self.write("f.c", self.read("f.c") + "int source, tag;\n")
        call = ("extern int source, tag; source = %s; tag = MPI_ANY_TAG;"
                "f_grad(x, d_x, y, d_y, MPI_COMM_WORLD); if (d_x[1] != 6) return 1;")
        self.assertEqual(self.run_main(call % "0", "grad").returncode, 0)
        self.assertIn("adc: a receive of any source and any tag could catch an adjoint",
                      self.run_main(call % "MPI_ANY_SOURCE", "grad").stderr)

    def test_request_left_to_the_caller(self):
        self.model(POST, "MPI_Wait(r + 1, MPI_STATUS_IGNORE);")
        result = self.run_main("f_grad(x, d_x, y, d_y, MPI_COMM_WORLD);", "grad")
        self.assertIn("adc: a message with derivatives is still under way", result.stderr)

    def test_tag_that_adjoints_need(self):
        self.model("int *top, is_set; MPI_Comm_get_attr(comm, MPI_TAG_UB, &top, &is_set);",
                   SHIFT.replace("0, 0,", "0, *top,"))
        result = self.run_main("f_grad(x, d_x, y, d_y, MPI_COMM_WORLD);", "grad")
        self.assertIn("a tag that is not below a third of MPI_TAG_UB", result.stderr)

    def test_messages_stay_on_one_thread(self):
        self.model("#pragma omp parallel for\nfor (int i = 0; i < 100000; i++)",
                   SHIFT.replace("x, 2", "x + i, 1").replace("y, 2", "y + i, 1"))
        for words in (["grad"], ["jvp"], ["batch", "--grad"]):
            result = self.run_adc(*words, "f.c", "--parallel", *FLAGS, "--", "-fopenmp")
            after_the_rules = result.stdout.split("static void mpi_flush(")[1]
            self.assertIn("mpi_sendrecv_", after_the_rules)
            self.assertNotIn("ADC_OMP", after_the_rules)

    def test_intercommunicator(self):
        self.model(SUM)
        result = self.run_main("int rank; MPI_Comm both; MPI_Comm_rank(MPI_COMM_WORLD, &rank);"
                               "MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, !rank, 0, "
                               "&both); f_grad(x, d_x, y, d_y, both);", "grad", ranks=2)
        self.assertIn("cannot pass through a collective on an intercommunicator", result.stderr)

    def test_batch_of_gradients(self):
        self.model(SHIFT, "y[0] *= x[1];")
        result = self.run_main("f_grad_batch(2, x, 2, d_x, 2, y, 2, d_y, 2, MPI_COMM_WORLD);"
                                'for (int i = 0; i < 4; i++) printf("%g ", d_x[i]);',
                                "batch", "--grad", "--uniform", "comm")
        self.assertEqual(result.stdout, "10 11 28 29 ", result.stderr)

    def test_embedded_with_macros_that_the_rules_must_not_see(self):
        self.model("static int calls; calls += length;", f"{SHIFT} y[0] *= calls;")
        result = self.run_main('f_grad(x, d_x, y, d_y, MPI_COMM_WORLD); printf("%g", d_x[0]);',
                                "grad", "--embed", "-Dlength=3")
        self.assertEqual(result.stdout, "15", result.stderr)
