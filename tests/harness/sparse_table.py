"""The table of sparse matrices: the quadrotor of tests/sparse/blocks against CasADi's generated C.

CasADi gets the same model twice. For the whole problem it is an MX graph that calls one SX function
for each stage, as its manual advises for multiple shooting; expanded to SX, 200 stages would be more
than a C compiler can take. For one stage it is SX, and a loop calls that code and assembles nothing.
"""
import pathlib
import tempfile

import tools

MODEL = tools.ROOT / "tests" / "sparse" / "blocks" / "quadrotor.c"
TIMER = MODEL.with_name("time_sparse.c")
STAGES = 200
STATES, CONTROLS = 12, 4
MOST_OF_WHOLE, MOST_OF_STAGES, MOST_GROWTH = 0.5, 1, 12


def dynamics(casadi, x, u):
    mass, gravity, arm, yaw_drag, inertia = 0.8, 9.81, 0.2, 0.02, [0.011, 0.012, 0.021]
    sr, sp, sy = (casadi.sin(x[i]) for i in (3, 4, 5))
    cr, cp, cy = (casadi.cos(x[i]) for i in (3, 4, 5))
    p, q, r = x[9], x[10], x[11]
    lift = (u[0] + u[1] + u[2] + u[3]) / mass
    turn = q * sr + r * cr
    return casadi.vertcat(
        x[6:9], p + turn * sp / cp, q * cr - r * sr, turn / cp,
        lift * (cy * sp * cr + sy * sr), lift * (sy * sp * cr - cy * sr), lift * cp * cr - gravity,
        (arm * (u[1] - u[3]) + (inertia[1] - inertia[2]) * q * r) / inertia[0],
        (arm * (u[2] - u[0]) + (inertia[2] - inertia[0]) * p * r) / inertia[1],
        (yaw_drag * (u[0] - u[1] + u[2] - u[3]) + (inertia[0] - inertia[1]) * p * q) / inertia[2])


def stage_function(casadi):
    """From the step and a stage's state and controls, to its next state and its cost."""
    h, z = casadi.SX.sym("h"), casadi.SX.sym("z", STATES + CONTROLS)
    x, u = z[:STATES], z[STATES:]
    k1 = dynamics(casadi, x, u)
    k2 = dynamics(casadi, x + 0.5 * h * k1, u)
    k3 = dynamics(casadi, x + 0.5 * h * k2, u)
    k4 = dynamics(casadi, x + h * k3, u)
    end = x + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
    return casadi.Function("stage", [h, z], [end, casadi.sumsqr(x) + 0.1 * casadi.sumsqr(u)])


def derivatives(casadi, name, kind, length, problem):
    """The Jacobian, and the Lagrangian's Hessian, of what `problem` makes of the step and `w`."""
    h, w = kind.sym("h"), kind.sym("w", length)
    g, cost = problem(h, w)
    scale, weights = kind.sym("scale"), kind.sym("weights", g.numel())
    hessian = casadi.tril(casadi.hessian(scale * cost + casadi.dot(weights, g), w)[0])
    options = {"cse": True} if kind is casadi.SX else {}
    return [casadi.Function(f"{name}_jacobian", [h, w], [casadi.jacobian(g, w), g], options),
            casadi.Function(f"{name}_hessian", [h, w, scale, weights], [hessian], options)]


def write_rival(scratch):
    try:
        import casadi
    except ImportError:
        raise tools.Failure("the table of sparse matrices needs the Python package casadi") from None
    stage, width = stage_function(casadi), STATES + CONTROLS

    def whole(h, w):
        stages = casadi.reshape(w[:STAGES * width], width, STAGES)
        ends, costs = stage.map(STAGES)(h, stages)
        starts = casadi.horzcat(stages[:STATES, 1:], w[STAGES * width:])
        return casadi.vec(ends - starts), casadi.sum2(costs)

    generator = casadi.CodeGenerator("rival.c", {"with_header": True})
    for function in (derivatives(casadi, "whole", casadi.MX, STAGES * width + STATES, whole) +
                     derivatives(casadi, "stage", casadi.SX, width, stage)):
        generator.add(function)
    generator.generate(f"{scratch}/")
    return casadi.__version__


def write_ours(adc, adc_flags, scratch):
    for command, entry in ("jacobian", "gaps"), ("hessian", "flight"):
        tools.must_run(adc, command, MODEL, "-f", entry, "--sparse", "csc", "--wrt", "w", "--out", "g",
                       "--size", "w[16*stages+12]", "--size", "g[12*stages]", *adc_flags,
                       "-o", scratch / f"{command}.c", "--header", scratch / f"{command}.h")


def print_rows(compiler, report):
    """Each line of the report is a matrix's name and the figures that the timer lists."""
    for line in report.splitlines():
        name, *figures = line.split()
        ours, whole, stages, entries, their_entries, values_growth, pattern_growth = map(float, figures)
        misses = (ours / whole > MOST_OF_WHOLE or ours / stages > MOST_OF_STAGES or
                  entries > their_entries or max(values_growth, pattern_growth) > MOST_GROWTH)
        print(f"{name:10}{pathlib.Path(compiler).name:10}{1e6 * ours:8.0f}{ours / whole:10.2f}"
              f"{ours / stages:10.2f}{entries:9.0f}{their_entries:9.0f}{values_growth:9.1f}"
              f"{pattern_growth:9.1f}{'  misses its target' if misses else ''}", flush=True)


def print_table(adc, adc_flags, compilers, flags):
    with tempfile.TemporaryDirectory() as temporary:
        scratch = pathlib.Path(temporary)
        version = write_rival(scratch)
        write_ours(adc, adc_flags, scratch)
        print(f"Sparse matrices of a quadrotor with {STAGES} stages, against CasADi {version}")
        print(f"{'':20}{'':8}{'time over CasADi':>20}{'entries':>18}{'10 times longer':>18}")
        print(f"{'':20}{'us':>8}{'whole':>10}{'stages':>10}{'adc':>9}{'CasADi':>9}{'values':>9}"
              f"{'pattern':>9}")
        sources = [TIMER, *(scratch / name for name in ("jacobian.c", "hessian.c", "rival.c"))]
        for compiler in compilers:
            tools.must_run(compiler, *flags, f"-DSTAGES={STAGES}", f"-I{scratch}", *sources, "-lm",
                           "-o", scratch / "time")
            print_rows(compiler, tools.must_run(scratch / "time").stdout)
