"""The table of a reaction-diffusion system's sparse Jacobian, against coloured finite differences."""
import pathlib
import tempfile

import tools

MODEL = tools.ROOT / "tests" / "sparse" / "colours" / "brusselator.c"
TIMER = MODEL.with_name("time_differences.c")
SIDE = 64
METHODS = {"chosen": [], "colouring": ["--width", "8"]}


def print_table(adc, adc_flags, compilers, flags):
    print(f"The sparse Jacobian of a Brusselator on {SIDE} by {SIDE} cells, as time over the function's")
    print(f"{'':22}{'adc':>8}{'differences':>13}{'colours':>9}{'gain':>7}")
    with tempfile.TemporaryDirectory() as temporary:
        scratch = pathlib.Path(temporary)
        for method, options in METHODS.items():
            tools.must_run(adc, "jacobian", MODEL, "--sparse", "csc", "--size", "y[2*n*n]",
                           "--size", "f[2*n*n]", *options, *adc_flags,
                           "-o", scratch / "jacobian.c", "--header", scratch / "jacobian.h")
            for compiler in compilers:
                tools.must_run(compiler, *flags, f"-DSIDE={SIDE}", f"-I{scratch}", TIMER, MODEL,
                               scratch / "jacobian.c", "-lm", "-o", scratch / "time")
                colours, function, ours, theirs = map(float, tools.must_run(scratch / "time").stdout.split())
                print(f"{method:12}{pathlib.Path(compiler).name:10}{ours / function:8.1f}"
                      f"{theirs / function:13.1f}{colours:9.0f}{theirs / ours:7.1f}", flush=True)
