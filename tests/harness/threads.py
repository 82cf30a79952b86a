#!/usr/bin/env python3
"""Runs the grad, jvp and hvp of kernels on a simulated GPU, under ThreadSanitizer.

PoCL runs a block's threads one after another, and so would hide a missing atomic. Each kernel takes
`(int n, double a, const double *x, double *y)`, and has comment lines such as these before it:

  // launch: 2,2 4,3 64   the grid, the block, and perhaps the bytes of shared memory; `;` adds more
  // atomics: 1           at -O2, its gradient has so many atomic additions, but for a block sum's own
  // barriers: 2          and so many barriers
  // undone: 1            and undoes so many stores
  // tapes: 0             and tapes so many values
  // restaged: 1          and loads so many tiles again
  // gathered: 2          and gathers so many derivatives in place of atomic additions
  // unshared: 1          and needs no atomic for so many more, given the block's shape
  // serial: softmax      its gradient is that of this function on the CPU, from STEM_serial.c

A file of HIP runs in warps of 64.

With $ADC_GPU_KIT, it packs the same checks for a real GPU instead; see gpu_kit.py.
"""
import re
import shutil
import sys

import gpus
import tools
from tools import Failure

COMMANDS = ("grad", "jvp", "hvp")
REMARKS = {"undone": "store undone", "restaged": "tile loaded again", "gathered": "is gathered",
           "unshared": "added by one thread", "tapes": "is taped"}
KERNEL = re.compile(r"((?:^// \w+: .*\n)+)__global__ void (\w+)", re.M)

# Each pattern, and what the simulator needs in its place.
REWRITES = [
    (r"extern __shared__ (?:__attribute__\S* )?([\w ]+) (\w+)\[\];",
     r"\1 *\2 = (\1 *)own_block->dynamic;"),
    (r"__shared__ ([\w ]+) (\w+)([\[\d\]]*);", r"auto &\2 = *(\1 (*)\3)shared_array(__COUNTER__);"),
    (r'extern "C" __device__ .* __nv_.*|#include <cuda.*', ""),
    (r"__nv_", ""),
    (r"(?s)#ifndef (__HIP_DEVICE_COMPILE__\n#include|__global__).*?#endif", ""),
    (r'extern "C" __device__ .* __ocml_.*|__ocml_(\w+)_f64', r"\1"),
    (r"(adc_\w+<64>\()([^,)]+)", r"\1among(\2)"),
    (r"\bhip(?=[A-Z])", "cuda"),
    (r"(cudaLaunchKernel|adc_launch_with_shared)\(\(const void \*\)", "cudaLaunchKernel("),
    (r"(?s)inline cudaError_t adc_launch_with_shared.*?\n}|__launch_bounds__\(\d+\)", ""),
]


def for_simulator(text, attribute=""):
    for pattern, replacement in REWRITES:
        text = re.sub(pattern, replacement, text)
    return re.sub(r"__global__|__device__", attribute, text)


def build_simulated(source, *c_sources):
    """Gives the program, which watches for races, for a file of C++ that includes the simulator."""
    program = source.with_suffix("")
    tools.must_run(tools.GXX, "-std=c++17", "-g1", "-w", "-fsanitize=thread", f"-I{tools.HARNESS}",
                   source, *(word for name in c_sources for word in ("-xc", name)), "-o", program,
                   cwd=source.parent)
    return program


def kernels_of(path):
    """The comment lines of each kernel, by its name."""
    return {name: dict(re.findall(r"// (\w+): (.*)", lines))
            for lines, name in KERNEL.findall(path.read_text())}


def check_counts(path, kernels, output, remarks):
    lines = path.read_text().splitlines()
    remarked = {key: [kernel for line in re.findall(rf":(\d+):\d+: remark: .*{words}", remarks)
                      for kernel in re.findall(r"__global__ void (\w+)",
                                               "\n".join(lines[:int(line)]))[-1:]]
                for key, words in REMARKS.items()}
    for name, claims in kernels.items():
        body = re.search(rf"void {name}_grad\([^;{{]*\{{.*?^\}}", output, re.S | re.M)[0]
        counts = {"atomics": len(re.findall(r"atomicAdd\((?!&shares)", body)),
                  "barriers": body.count("__syncthreads("),
                  **{key: names.count(name) for key, names in remarked.items()}}
        for key, count in counts.items():
            if int(claims.get(key, count)) != count:
                raise Failure(f"{name}: {key} is {count}, not {claims[key]}\n{body}")


def launch_of(text):
    grid, block, shared_bytes = [*text.split(), "0"][:3]
    sizes = ["{" + ", ".join([*size.split(","), "1", "1"][:3]) + "}" for size in (grid, block)]
    return ", ".join([*sizes, shared_bytes])


def driver_for(kernels):
    serial = {name: claims["serial"] + "_grad" for name, claims in kernels.items()
              if "serial" in claims}
    return ['#include "threads_driver.hpp"',
            *(f'extern "C" SerialGradient {name};' for name in serial.values()), "int main() {",
            *(f"CHECK_KERNEL({name}, {launch_of(launch)}, {serial.get(name, 'nullptr')});"
              for name, claims in kernels.items() for launch in claims["launch"].split(";")), "}"]


def serial_sources(path, options, folder):
    """Writes the gradients for the CPU, if the file has any."""
    source = path.with_name(path.stem + "_serial.c")
    if not source.exists():
        return []
    tools.must_run(options.adc, "grad", source, "--portable", "-o", folder / "serial.c")
    return ["serial.c"]


def pack_level(path, kernels, options, level, folder):
    generated = [gpus.generate(options.adc, "cuda", level, [command, str(path), "-o", command], folder)
                 for command in COMMANDS]
    headers = [f'#include "{command}.h"' for command in COMMANDS]
    (folder / "main.cu").write_text("\n".join(["#include <cassert>", "#include <cstdio>", path.read_text(),
                                               *headers, *driver_for(kernels)]))
    shutil.copy(tools.HARNESS / "threads_driver.hpp", folder)
    gpus.pack(gpus.Program(f"threads_{path.stem}{level}", "cuda", serial_sources(path, options, folder),
                           ["main.cu", *generated]), folder)


def check_level(path, kernels, options, level, folder):
    # The sources may race in ways that do no harm, which their derivatives must not.
    parts = [f'#include "simulated_{"hip" if path.suffix == ".hip" else "gpu"}.hpp"',
             for_simulator(path.read_text(), "UNWATCHED")]
    for command in COMMANDS:
        result = tools.must_run(options.adc, command, path, level, "--verify", "--explain",
                                *options.option)
        if "warning: " in result.stderr:
            raise Failure(result.stderr)
        if (command, level, options.option) == ("grad", "-O2", []):
            check_counts(path, kernels, result.stdout, result.stderr)
        parts.append(f"namespace {command} {{\n{for_simulator(result.stdout)}}}\n"
                     f"using namespace {command};")
    parts += driver_for(kernels)
    source = folder / f"program{level}.cpp"
    source.write_text("\n".join(parts))
    tools.must_run(build_simulated(source, *serial_sources(path, options, folder)))


def check(path, options, folder):
    kernels = kernels_of(path)
    if len(kernels) != path.read_text().count("__global__"):
        raise Failure("a kernel has no launch")
    for level in tools.LEVELS:
        (pack_level if gpus.KIT else check_level)(path, kernels, options, level, folder)


def main():
    parser = tools.test_parser(__doc__)
    parser.add_argument("--option", action="append", default=[], help="as in --option=--strong-zero")
    options = parser.parse_intermixed_args()
    tests = options.tests or sorted((tools.ROOT / "tests" / "threads").glob("*.cu"))
    return tools.check_each(tests, lambda path, folder: check(path, options, folder), options.keep)


if __name__ == "__main__":
    sys.exit(main())
