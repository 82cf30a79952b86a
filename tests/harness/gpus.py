#!/usr/bin/env python3
"""Builds programs that launch generated kernels, and runs them where there is a device.

A program is as for programs.py, with more commands, to each of which the runner adds a --target,
an extension for the output, and a --header of the same stem:

  // gpu: batch pricer.c --grad -o pricer_batch
  // not_opencl: the reason why that target is skipped, if it is

It reaches the device through examples/gpu/device.h. OpenCL runs on the first platform, such as
PoCL. CUDA is linked, and runs if there is a GPU. HIP's device code is linked for one chipset, and
its launchers are compiled if HIP's headers are there. Without the target's tools, the status is 77.

A file of tests/cases serves too: its batched gradient must be the CPU's, unless it is refused for
using what a GPU lacks. So does a unittest module of GpuTests.

If $ADC_GPU_KIT names a folder, programs are packed there instead of being run; see gpu_kit.py.
"""
import functools
import glob
import json
import os
import pathlib
import re
import shlex
import shutil
import sys
import typing

import cases
import cli
import programs
import tools

SKIPPED = 77
KIT = os.environ.get("ADC_GPU_KIT")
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


class Program(typing.NamedTuple):
    name: str
    target: str
    sources: list  # Of C.
    generated: list  # The output for the GPU.
    flags: list = []
    words: list = []  # Its arguments.


def missing_tool(target):
    """What the target needs and this machine lacks, or None."""
    if target == "cuda":
        return None if NVCC else "nvcc"
    if target == "hip":
        has_compiler = HIP_CLANG != "clang"
        return None if ROCM_LIBRARIES and has_compiler else "Clang, LLD and ROCm's device libraries"
    has_platform = glob.glob(os.environ.get("OCL_ICD_VENDORS", "/etc/OpenCL/vendors") + "*/*.icd")
    if not has_platform:
        return "an OpenCL platform"
    has_headers = tools.run(tools.GCC, "-E", "-include", "CL/cl.h", "-x", "c", os.devnull).returncode == 0
    return None if has_headers else "OpenCL's headers"


class GpuTest(cli.CliTest):
    def require(self, target):
        """For a test of what the target's compiler makes of the output."""
        if missing := "no kit to be made" if KIT else missing_tool(target):
            self.skipTest(f"{target} needs {missing}")

    def run_on(self, target, sources, generated, *words):
        """Builds a program, which must exit with 0 if there is a device."""
        if not KIT:
            self.require(target)
        name = "_".join([self.id().split(".test_")[1], *map(str, words)])
        build_and_run(Program(name, target, sources, generated, words=words), self.folder)


def cuda_path(part):
    return pathlib.Path(NVCC).resolve().parent.parent / part


@functools.lru_cache(maxsize=None)
def has_gpu():
    return NVCC and shutil.which("nvidia-smi") and "GPU" in tools.run("nvidia-smi", "-L").stdout


@functools.lru_cache(maxsize=None)
def cuda_arch():
    if not has_gpu():
        return "sm_90"
    query = tools.must_run("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader")
    return "sm_" + query.stdout.split()[0].replace(".", "")


def nvcc(*words, is_timed=False, **options):
    haste = [] if has_gpu() or is_timed else ["-Xptxas=-O0", "-Xcicc=-O0"]  # It will not be run.
    # Warning 39 is of a division by zero, which has a value for floats.
    return tools.must_run(NVCC, f"-arch={cuda_arch()}", "--Werror=all-warnings", "-diag-suppress=39",
                          *haste, *words, **options)


def hip_command(arch):
    return [HIP_CLANG, "-x", "hip", f"--offload-arch={arch}", "-nogpuinc", *tools.WARNINGS,
            "--cuda-device-only", "--no-gpu-bundle-output",
            f"--rocm-device-lib-path={ROCM_LIBRARIES}"]


def build_hip(source, folder):
    tools.must_run(*hip_command("gfx942"), "-O0", "-c", source, "-o", source + ".co", cwd=folder)
    if pathlib.Path("/usr/include/hip/hip_runtime_api.h").exists():
        tools.must_run(HIP_CLANG, "-x", "hip", "--cuda-host-only", "-nogpuinc", "-nogpulib",
                       "-fhip-new-launch-api", *tools.WARNINGS, "-fsyntax-only", source, cwd=folder)


def link(program, folder):
    """Builds the file `program`."""
    _, target, sources, generated, flags, _ = program
    if target == "opencl":
        tools.must_run(tools.GCC, *HOST, *tools.WARNINGS, "-c", "-x", "c", *generated, cwd=folder)
        objects = [pathlib.Path(name).with_suffix(".o") for name in generated]
        tools.must_run(tools.GCC, *HOST, *flags, *sources, *objects, "-lOpenCL", "-lm",
                       "-o", "program", cwd=folder)
        return
    for source in sources:
        tools.must_run(tools.GCC, *HOST, *flags, "-DWITH_CUDA", "-isystem", cuda_path("include"),
                       "-c", source, cwd=folder)
    objects = [pathlib.Path(name).with_suffix(".o").name for name in sources]
    nvcc(*generated, *objects, f"-L{cuda_path('lib')}", "-o", "program", cwd=folder)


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


def pack(program, folder):
    """The kit may move with the checkout, so it names no absolute path."""
    packed = pathlib.Path(KIT) / f"{program.target}-{program.name}"
    shutil.copytree(folder, packed)
    text = json.dumps(program._asdict(), default=str)
    (packed / "program.json").write_text(text.replace(json.dumps(str(tools.ROOT))[1:-1], "$ROOT"))


def unpack(packed, folder):
    shutil.copytree(packed, folder, dirs_exist_ok=True)
    text = (packed / "program.json").read_text()
    return Program(**json.loads(text.replace("$ROOT", json.dumps(str(tools.ROOT))[1:-1])))


def build_and_run(program, folder):
    """Says whether it ran."""
    if KIT:
        pack(program, folder)
        return False
    if program.target == "hip":
        for source in program.generated:
            build_hip(source, folder)
        return False
    link(program, folder)
    has_run = run(folder, *program.words) is not None
    if not has_run and program.target == "opencl":
        raise tools.Failure("OpenCL has no device")
    return has_run


def prepare_program(test, adc, target, level, folder):
    """Runs its commands, and gives the Program."""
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
    sources = sorted(path.name for path in folder.glob("*.c"))
    return Program(test.stem, target, sources, generated, tools.WARNINGS)


BOUND = 300
LOWER_BOUNDS = {"flow_goto_tangle": 40}  # Its tape is sized for three loops within one another.
BEYOND_BOUND = {"loop_extreme_counters"}
LACKING = re.compile(r"GPU code|(CUDA|HIP|OpenCL) (has no|cannot|kernel)|--embed|may change")


def check_case(path, options, folder):
    case = cases.Case(path)
    if case.refused_line or "--wrt" in case.flags or path.stem in BEYOND_BOUND:
        return
    words = ["batch", str(path), "-f", "f", "--grad", f"-I{path.parent}", *case.flags]
    try:
        source = generate(options.adc, options.target, options.level,
                          ["--bound", LOWER_BOUNDS.get(path.stem, BOUND), "--name", "on_device",
                           "-o", "kernel", *words], folder)
    except tools.Failure as failure:
        if options.allow_refusals and LACKING.search(str(failure).split("\n", 1)[1]):
            print(f"refused {path.name}:", re.search("error: (.*)", str(failure))[1], flush=True)
            return
        raise
    programs.generate(options.adc, options.level, ["--portable", "-o", "host.c", *words], folder)
    points = [point.coordinates for point in case.points
              if len(point.coordinates) == len(case.points[0].coordinates)]
    macros = [flag for flag in case.flags if flag.startswith(("-D", "-U", "-I"))]
    sources = [tools.HARNESS / "gpu_driver.c", "host.c", path]
    build_and_run(Program(path.stem, options.target, sources, [source], ["-w", *macros],
                          [case.tolerance, len(points[0]), *sum(points, [])]), folder)


def check(test, options, folder):
    if test.parent.name == "cases":
        check_case(test, options, folder)
        return
    if reason := dict(tools.directives(test)).get(f"not_{options.target}"):
        print(f"skipped {test.name}: {reason}", flush=True)
        return
    build_and_run(prepare_program(test, options.adc, options.target, options.level, folder), folder)


def main():
    parser = tools.test_parser(__doc__)
    parser.add_argument("--target", choices=EXTENSIONS, default="opencl")
    parser.add_argument("--level", default="-O2", help="as in --level=-O0")
    parser.add_argument("--allow-refusals", action="store_true")
    options = parser.parse_intermixed_args()
    if options.tests and options.tests[0].suffix == ".py":
        return cli.run_modules(options.tests, SKIPPED)
    if missing := not KIT and missing_tool(options.target):
        print(f"skipped: {options.target} needs {missing}")
        return SKIPPED
    tests = options.tests or sorted([*(tools.ROOT / "tests" / "gpu").glob("*_main.c"),
                                     *EXAMPLES.glob("*_main.c")])
    return tools.check_each(tests, lambda test, folder: check(test, options, folder), options.keep)


if __name__ == "__main__":
    sys.exit(main())
