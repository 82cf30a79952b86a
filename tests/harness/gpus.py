#!/usr/bin/env python3
"""Builds programs that launch generated kernels, and runs them where there is a device.

A program is as for programs.py, with more commands, to each of which the runner adds a --target,
an extension for the output, and a --header of the same stem:

  // gpu: batch pricer.c --grad -o pricer_batch

It reaches the device through examples/gpu/device.h. OpenCL runs on the first platform, such as
PoCL. CUDA is linked, and runs if there is a GPU. HIP's device code is linked for one chipset, and
its launchers are compiled if HIP's headers are there. Without the target's tools, the status is 77.

A file of tests/cases serves too: its batched gradient must be the CPU's, unless it is refused for
using what a GPU lacks. So does a unittest module of GpuTests.
"""
import glob
import os
import pathlib
import re
import shlex
import shutil
import sys
import tempfile

import cases
import cli
import programs
import tools

SKIPPED = 77
BENCH_SIZE = 1 << 18
GREATEST_RATIO = 3
EXAMPLES = tools.ROOT / "examples" / "gpu"
EXTENSIONS = {"opencl": ".cl", "cuda": ".cu", "hip": ".hip"}
INCLUDES = [f"-I{tools.HARNESS}", f"-I{EXAMPLES}", f"-I{tools.ROOT / 'include'}", "-I."]
HOST = ["-std=gnu11", "-ffp-contract=off", *INCLUDES]

NVCC = shutil.which(os.environ.get("ADC_NVCC", "nvcc"))
# Clang 19 does not know gfx950.
HIP_CLANG = tools.find_program("ADC_HIP_CLANG", *(f"clang-{n}" for n in range(30, 18, -1)
                                                  if shutil.which(f"ld.lld-{n}")), "clang")
ROCM_ROOTS = [os.environ.get("ADC_ROCM"), tools.ROOT / "build" / "rocm", "/opt/rocm", "/usr/lib"]
ROCM_LIBRARIES = next((path.parent for root in filter(None, ROCM_ROOTS) for depth in ("", "*/")
                       for path in pathlib.Path(root).glob(
                           depth + "amdgcn/bitcode/oclc_isa_version_942.bc")), None)


def missing_tool(target):
    """What the target needs and this machine lacks, or None."""
    if target == "cuda":
        return None if NVCC else "nvcc"
    if target == "hip":
        has_compiler = HIP_CLANG != "clang"
        return None if ROCM_LIBRARIES and has_compiler else "Clang, LLD and ROCm's device libraries"
    has_platform = glob.glob(os.environ.get("OCL_ICD_VENDORS", "/etc/OpenCL/vendors") + "*/*.icd")
    return None if has_platform else "an OpenCL platform"


class GpuTest(cli.CliTest):
    def require(self, target):
        if missing := missing_tool(target):
            self.skipTest(f"{target} needs {missing}")


def cuda_path(part):
    return pathlib.Path(NVCC).resolve().parent.parent / part


def nvcc(*words, arch="sm_90", **options):
    haste = [] if has_gpu() else ["-Xptxas=-O0", "-Xcicc=-O0"]  # It will not be run.
    return tools.must_run(NVCC, f"-arch={arch}", "--Werror=all-warnings", *haste, *words, **options)


def hip_command(arch):
    return [HIP_CLANG, "-x", "hip", f"--offload-arch={arch}", "-nogpuinc", *tools.WARNINGS,
            "--cuda-device-only", "--no-gpu-bundle-output",
            f"--rocm-device-lib-path={ROCM_LIBRARIES}"]


def build_hip(source, folder):
    tools.must_run(*hip_command("gfx942"), "-O0", "-c", source, "-o", source + ".co", cwd=folder)
    if pathlib.Path("/usr/include/hip/hip_runtime_api.h").exists():
        tools.must_run(HIP_CLANG, "-x", "hip", "--cuda-host-only", "-nogpuinc", "-nogpulib",
                       "-fhip-new-launch-api", *tools.WARNINGS, "-fsyntax-only", source, cwd=folder)


def link(target, sources, generated, folder, flags=(), arch="sm_90"):
    """Builds `program` from C sources and the output for a GPU."""
    if target == "opencl":
        tools.must_run(tools.GCC, *HOST, *tools.WARNINGS, "-c", "-x", "c", *generated, cwd=folder)
        objects = [pathlib.Path(name).with_suffix(".o") for name in generated]
        tools.must_run(tools.GCC, *HOST, *flags, *sources, *objects, "-lOpenCL", "-lm",
                       "-o", "program", cwd=folder)
        return
    tools.must_run(tools.GCC, *HOST, *flags, "-DWITH_CUDA", "-isystem", cuda_path("include"), "-c",
                   *sources, cwd=folder)
    objects = [pathlib.Path(name).with_suffix(".o").name for name in sources]
    nvcc(*generated, *objects, f"-L{cuda_path('lib')}", "-o", "program", arch=arch, cwd=folder)


def run(folder, *words):
    """Gives what the program prints, or None if it finds no device."""
    environment = {**os.environ, "POCL_CACHE_DIR": str(folder / "cache"),
                   "POCL_WORK_GROUP_METHOD": "loops"}  # It compiles sooner.
    result = tools.run(folder / "program", *words, cwd=folder, env=environment)
    if result.returncode not in (0, SKIPPED):
        raise tools.Failure(tools.describe(result) + result.stdout)
    return result.stdout if result.returncode == 0 else None


def generate(adc, target, level, words, folder):
    stem = programs.value_of("-o", words)
    source = stem + EXTENSIONS[target]
    words = [source if before == "-o" else word for before, word in zip(["", *words], words)]
    programs.generate(adc, level, ["--target", target, "--header", stem + ".h", *words], folder)
    return source


def build_and_run(target, sources, generated, folder, flags=(), words=()):
    if target == "hip":
        for source in generated:
            build_hip(source, folder)
        return
    link(target, sources, generated, folder, flags)
    if run(folder, *words) is None and target == "opencl":
        raise tools.Failure("OpenCL has no device")


def prepare_program(test, adc, target, level, folder):
    """Runs its commands, and gives its C sources and the output for the GPU."""
    commands = [(key, shlex.split(text)) for key, text in tools.directives(test)
                if key in ("adc", "gpu")]
    programs.copy_program(test, [words for _, words in commands], folder)
    generated = []
    for key, words in commands:
        for word in words:
            if word.endswith(tuple(EXTENSIONS.values())) and (test.parent / word).is_file():
                shutil.copy(test.parent / word, folder)
        if key == "gpu":
            generated.append(generate(adc, target, level, words, folder))
        elif target != "hip":
            programs.generate(adc, level, words, folder)
    return sorted(path.name for path in folder.glob("*.c")), generated


BOUND = 300
BEYOND_BOUND = {"loop_extreme_counters"}
LACKING = re.compile(r"GPU code|(CUDA|HIP|OpenCL) (has no|cannot|kernel)|--embed|may change")


def check_case(path, options, folder):
    case = cases.Case(path)
    if case.refused_line or "--wrt" in case.flags or path.stem in BEYOND_BOUND:
        return
    words = ["batch", str(path), "-f", "f", "--grad", f"-I{path.parent}", *case.flags]
    try:
        source = generate(options.adc, options.target, options.level,
                          ["--bound", BOUND, "--name", "on_device", "-o", "kernel", *words], folder)
    except tools.Failure as failure:
        if options.allow_refusals and LACKING.search(str(failure).split("\n", 1)[1]):
            print(f"refused {path.name}:", re.search("error: (.*)", str(failure))[1], flush=True)
            return
        raise
    if options.target == "cuda":
        nvcc("-cubin", source, cwd=folder)
        return
    programs.generate(options.adc, options.level, ["--portable", "-o", "host.c", *words], folder)
    points = [point.coordinates for point in case.points
              if len(point.coordinates) == len(case.points[0].coordinates)]
    macros = [flag for flag in case.flags if flag.startswith(("-D", "-U", "-I"))]
    build_and_run(options.target, [tools.HARNESS / "gpu_driver.c", "host.c", path], [source],
                  folder,
                  ["-w", *macros], [case.tolerance, len(points[0]), *sum(points, [])])


def check(test, options, folder):
    if test.parent.name == "cases":
        check_case(test, options, folder)
        return
    sources, generated = prepare_program(test, options.adc, options.target, options.level, folder)
    build_and_run(options.target, sources, generated, folder, tools.WARNINGS)


def has_gpu():
    return NVCC and shutil.which("nvidia-smi") and "GPU" in tools.run("nvidia-smi", "-L").stdout


def print_table(adc):
    """For ./dev bench. Given a size, each example checks its gradient and then times it."""
    if not has_gpu():
        print("gpu: skipped, as it needs nvcc and an NVIDIA GPU")
        return
    print(tools.must_run("nvidia-smi", "--query-gpu=name", "--format=csv,noheader").stdout, end="")
    print(f"{'kernel':16}{'primal ms':>12}{'gradient ms':>12}{'ratio':>8}")
    slow = []
    for example in sorted(EXAMPLES.glob("*_main.c")):
        for name, primal, gradient in time_example(example, adc, "cuda"):
            print(f"{name:16}{primal * 1e3:12.3f}{gradient * 1e3:12.3f}{gradient / primal:8.2f}")
            slow += [name] if gradient > GREATEST_RATIO * primal else []
    if slow:
        raise tools.Failure(f"over {GREATEST_RATIO} times the primal: {', '.join(slow)}")


def time_example(example, adc, target, size=BENCH_SIZE):
    with tempfile.TemporaryDirectory() as scratch:
        folder = pathlib.Path(scratch)
        sources, generated = prepare_program(example, adc, target, "-O2", folder)
        link(target, sources, generated, folder, ["-O2"], arch="native")
        times = re.findall(r"^time (\S+) (\S+) (\S+)$", run(folder, size) or "", re.M)
    if not times:
        raise tools.Failure(f"{example.name} found no device, or timed nothing")
    return [(name, float(primal), float(gradient)) for name, primal, gradient in times]


def main():
    parser = tools.test_parser(__doc__)
    parser.add_argument("--target", choices=EXTENSIONS, default="opencl")
    parser.add_argument("--level", default="-O2", help="as in --level=-O0")
    parser.add_argument("--allow-refusals", action="store_true")
    options = parser.parse_intermixed_args()
    if options.tests and options.tests[0].suffix == ".py":
        return cli.run_modules(options.tests, SKIPPED)
    if missing := missing_tool(options.target):
        print(f"skipped: {options.target} needs {missing}")
        return SKIPPED
    tests = options.tests or sorted([*(tools.ROOT / "tests" / "gpu").glob("*_main.c"),
                                     *EXAMPLES.glob("*_main.c")])
    return tools.check_each(tests, lambda test, folder: check(test, options, folder), options.keep)


if __name__ == "__main__":
    sys.exit(main())
