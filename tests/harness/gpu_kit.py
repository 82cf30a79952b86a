#!/usr/bin/env python3
"""Runs the GPU tests and the benchmark on an NVIDIA GPU, on a machine that may have no adc.

`generate` runs the tests as far as adc goes, and packs each program that they would build into a
folder of the *kit*. `run` builds and runs all of those, and needs only nvcc, GCC and Python. It
takes the programs for OpenCL too, if the machine has a platform and the headers for it.
"""
import argparse
import os
import re
import shutil
import subprocess
import sys

import gpu_table
import gpus
import tools

TESTS = tools.ROOT / "tests"
PROGRAMS = sorted([*TESTS.glob("gpu/*_main.c"), *gpus.EXAMPLES.glob("*_main.c")])


def packing_commands():
    cases = sorted(TESTS.glob("cases/*.c"))
    yield ["gpus.py", *sorted(TESTS.glob("gpu/*.py"))]
    yield ["gpus.py", "--target", "cuda", "--allow-refusals", *PROGRAMS, *cases]
    yield ["gpus.py", "--target", "opencl", *PROGRAMS]
    yield ["threads.py"]


def generate(options):
    shutil.rmtree(options.kit, ignore_errors=True)
    environment = {**os.environ, "ADC": str(options.adc), "ADC_GPU_KIT": str(options.kit)}
    for script, *words in packing_commands():
        command = [sys.executable, "-B", tools.HARNESS / script, *words]
        result = subprocess.run(command, env=environment, text=True, check=False,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        if result.returncode not in (0, gpus.SKIPPED):
            shutil.rmtree(options.kit, ignore_errors=True)
            raise tools.Failure(result.stdout)
    print(f"{options.kit} holds {len(list(options.kit.iterdir()))} programs")
    return 0


def check_packed(packed, folder):
    program = gpus.unpack(packed, folder)
    if not gpus.build_and_run(program, folder):
        raise tools.Failure("it found no device")


def run(options):
    if not options.kit.is_dir():
        raise tools.Failure(f"there is no {options.kit}; run './dev gpu --generate' on a machine "
                            "that builds adc, and copy the checkout here with that folder")
    if not gpus.has_gpu():
        raise tools.Failure("running the programs needs nvcc and an NVIDIA GPU")
    targets = ["cuda", "opencl"]
    if missing := gpus.missing_tool("opencl"):
        print(f"The programs for OpenCL are left out, as they need {missing}.")
        targets.remove("opencl")
    chosen = [path for target in targets for path in sorted(options.kit.glob(f"{target}-*"))
              if re.search(options.only, path.name)]
    status = tools.check_each(chosen, check_packed, None)
    missed = gpu_table.print_table(
        lambda example, folder: gpus.unpack(options.kit / f"cuda-{example.stem}", folder))
    for target in missed:
        print(f"missed: {target}")
    return status


def main():
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=["generate", "run"])
    parser.add_argument("--adc", type=tools.absolute_path, default=tools.ADC)
    parser.add_argument("--kit", type=tools.absolute_path, default=tools.ROOT / "build" / "gpu")
    parser.add_argument("--only", default="", metavar="PATTERN", help="run the programs that match")
    options = parser.parse_args()
    try:
        return generate(options) if options.step == "generate" else run(options)
    except tools.Failure as failure:
        sys.exit(f"error: {failure}")


if __name__ == "__main__":
    sys.exit(main())
