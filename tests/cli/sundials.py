"""Right-hand sides for CVODE are differentiated as they stand, and run on SUNDIALS's vectors."""
import tools
from cli import CliTest

# Uses only the routines, and does not include the serial vector's header.
BY_ROUTINES = """#include <sundials/sundials_nvector.h>
    typedef struct { double rate; N_Vector source, work; } Model;
    int f(double t, N_Vector y, N_Vector ydot, void *user_data) {
        const Model *model = user_data;
        double *u = N_VGetArrayPointer(y), *du = N_VGetArrayPointer(ydot);
        if (!u || !du) return -1;
        N_VProd(y, y, model->work);
        N_VLinearSum(-model->rate, model->work, t, model->source, ydot);
        for (sunindextype i = 1; i < N_VGetLength(y); i++) du[i] += u[i - 1] * u[i];
        du[0] += N_VDotProd(y, model->source);
        return 0;
    }"""

BY_MACROS = """#include <nvector/nvector_serial.h>
    #include <sundials/sundials_math.h>
    typedef struct { double rate; N_Vector source, work; } Model;
    int f(double t, N_Vector y, N_Vector ydot, void *user_data) {
        const Model *model = user_data;
        const double *u = NV_DATA_S(y);
        for (sunindextype i = 0; i < NV_LENGTH_S(y); i++)
            NV_Ith_S(ydot, i) = t * NV_Ith_S(model->source, i) - model->rate * SUNRpowerI(u[i], 2) +
                                (i ? u[i - 1] * u[i] : 0);
        for (sunindextype i = 0; i < NV_LENGTH_S(y); i++)
            NV_Ith_S(ydot, 0) += NV_Ith_S(y, i) * NV_Ith_S(model->source, i);
        return 0;
    }"""

# Every number is a small integer, so the comparisons are exact.
MAIN = """#include <nvector/nvector_serial.h>
    #include "jvp.h"
    #include "grad.h"
    #include "jacobian.h"
    #include "sparse.h"
    enum { N = 11 };
    static double entry(int i, int j) {
        return (i == j) * (-6 * (j + 1) + j) + (i == j + 1) * (i + 1) + (i == 0) * (2 - j);
    }
    int main(int count, char **words) {
        SUNContext context;
    #if SUNDIALS_VERSION_MAJOR < 7
        SUNContext_Create(NULL, &context);
    #else
        SUNContext_Create(SUN_COMM_NULL, &context);
    #endif
        N_Vector y = N_VNew_Serial(N, context), ydot = N_VClone(y);
        N_Vector d_y = N_VClone(y), d_ydot = N_VClone(y);
        struct { double rate; N_Vector source, work; } model = {3, N_VClone(y), N_VClone(y)};
        for (int i = 0; i < N; i++) NV_Ith_S(y, i) = i + 1, NV_Ith_S(model.source, i) = 2 - i;
        if (count > 1 && *words[1]) y->ops->nvgetarraypointer = NULL;
        double jacobian[N * N];
        int faults = f_jacobian(1, y, ydot, &model, jacobian);
        double values[3 * N];
        struct s_pattern *pattern = s_pattern(1, y, ydot, &model);
        faults += pattern->nonzeros != 3 * N - 2 || s_sparse(1, y, ydot, &model, pattern, values);
        for (int k = 0; k < 3 * N - 2; k++)
            faults += values[k] != entry((int)pattern->row[k], (int)pattern->column[k]);
        for (int k = 0; k < N; k++) {
            N_VConst(0, d_y), N_VConst(0, d_ydot), NV_Ith_S(d_y, k) = 1;
            faults += f_jvp(1, y, d_y, ydot, d_ydot, &model);
            for (int i = 0; i < N; i++)
                faults += NV_Ith_S(d_ydot, i) != entry(i, k) || jacobian[i * N + k] != entry(i, k);
            N_VConst(0, d_y), N_VConst(0, d_ydot), NV_Ith_S(d_ydot, k) = 1;
            faults += f_grad(1, y, d_y, ydot, d_ydot, &model);
            for (int j = 0; j < N; j++) faults += NV_Ith_S(d_y, j) != entry(k, j);
        }
        return faults != 0;
    }"""

NORMS = """#include <sundials/sundials_math.h>
    #include <sundials/sundials_nvector.h>
    double f(N_Vector y, N_Vector w) {
        N_VAbs(y, w);
        N_VLinearCombination(2, (double[]){2, N_VMin(y)}, (N_Vector[]){w, y}, w);
        return N_VL1Norm(w) * N_VMaxNorm(y) + N_VWrmsNorm(y, w) * SUNRpowerR(N_VWL2Norm(w, y), 1.5);
    }"""

NORMS_MAIN = """#include <math.h>
    #include <nvector/nvector_serial.h>
    double f(N_Vector, N_Vector), f_grad(N_Vector, N_Vector, N_Vector, N_Vector);
    int main(void) {
        SUNContext context;
        SUNContext_Create(0, &context);
        N_Vector y = N_VNew_Serial(3, context), w = N_VClone(y), d_y = N_VClone(y), d_w = N_VClone(y);
        NV_Ith_S(y, 0) = 0.5, NV_Ith_S(y, 1) = -1.5, NV_Ith_S(y, 2) = -0.25;
        N_VConst(0, d_y), N_VConst(0, d_w);
        int faults = !(fabs(f_grad(y, d_y, w, d_w) - f(y, w)) < 1e-12);
        for (int i = 0; i < 3; i++) {
            NV_Ith_S(y, i) += 1e-6;
            double above = f(y, w);
            NV_Ith_S(y, i) -= 2e-6;
            faults += !(fabs((above - f(y, w)) / 2e-6 - NV_Ith_S(d_y, i)) < 1e-5);
            NV_Ith_S(y, i) += 1e-6;
        }
        return faults;
    }"""


class SerialVectors(CliTest):
    def build(self, source):
        self.write("f.c", source)
        self.write("main.c", MAIN)
        commands = {name: [name] for name in ("jvp", "grad", "jacobian")}
        commands["sparse"] = ["jacobian", "--sparse", "csc", "--name", "s"]
        for name, words in commands.items():
            self.succeeds(*words, "f.c", "--wrt", "y", "--out", "ydot", "--verify",
                          "-o", f"{name}.c", "--header", f"{name}.h")
        tools.must_run(tools.GCC, *tools.WARNINGS, "main.c", *(f"{name}.c" for name in commands),
                       "-lsundials_cvode", "-lm", "-o", "program", cwd=self.folder)
        return self.folder / "program"

    def test_macros(self):
        tools.must_run(self.build(BY_MACROS))

    def test_norms(self):
        self.write("f.c", NORMS)
        self.write("main.c", NORMS_MAIN)
        self.succeeds("grad", "f.c", "--wrt", "y", "--out", "w", "-o", "grad.c")
        tools.must_run(tools.GCC, "main.c", "f.c", "grad.c", "-lsundials_cvode", "-lm", "-o", "program",
                       cwd=self.folder)
        tools.must_run(self.folder / "program")

    def test_routines(self):
        program = self.build(BY_ROUTINES)
        tools.must_run(program)
        self.assertIn("not a serial one", tools.run(program, "another kind").stderr)
