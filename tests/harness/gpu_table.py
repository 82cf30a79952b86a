"""The table of the GPU examples: what nvcc makes of each gradient and, given a GPU, its time.

An example's program prints a line for each of its kernels, when given one of two words:

  sizes   NAME WORKSPACE ARGUMENTS   bytes at n = 4,096; this needs no device
  time    NAME PRIMAL GRADIENT       seconds, at a size that fills a large GPU
"""
import pathlib
import re
import tempfile
import typing

import gpus
import tools

GREATEST_RATIO = 3
GREATEST_WORKSPACE = 4  # Times the arguments.


class Resources(typing.NamedTuple):
    registers: int
    spilled_bytes: int
    atomics_in_loops: int


def successors_in(lines):
    """For each line of a function's PTX, the lines that may run next."""
    labels = {line[:-1]: i for i, line in enumerate(lines) if line.endswith(":")}
    for i, line in enumerate(lines):
        jump = re.search(r"\bbra(?:\.uni)?\s+(\S+);", line)
        goes_on = i + 1 < len(lines) and not re.match(r"bra\b|ret;|trap;|exit;", line)
        yield [i + 1] * goes_on + ([labels[jump[1]]] if jump else [])


def count_atomics_in_loops(body):
    lines = [line.strip() for line in body.splitlines()]
    successors = list(successors_in(lines))

    def reaches_itself(start):
        seen, front = set(), set(successors[start])
        while front:
            seen |= front
            front = {after for i in front for after in successors[i]} - seen
        return start in seen

    return sum(reaches_itself(i) for i, line in enumerate(lines)
               if re.match(r"(@\S+ )?(atom|red)\.", line))


def resources_of(source, folder):
    """Those of each kernel of the file, by its name."""
    gpus.nvcc("-ptx", source, "-o", "kernels.ptx", is_timed=True, cwd=folder)
    report = gpus.nvcc("-cubin", "-Xptxas=-v", "kernels.ptx", is_timed=True, cwd=folder).stderr
    text = (folder / "kernels.ptx").read_text()
    bodies = dict(re.findall(r"\.entry (\w+)\((.*?)(?=\.entry|\.func|\Z)", text, re.DOTALL))
    return {name: Resources(int(registers), int(spilled), count_atomics_in_loops(bodies[name]))
            for name, spilled, registers in re.findall(
                r"entry function '(\w+)'.*?(\d+) bytes spill stores.*?Used (\d+) registers",
                report, re.DOTALL)}


def figures(folder, word):
    lines = (gpus.run(folder, word) or "").splitlines()
    return {name: (float(first), float(second)) for name, first, second in map(str.split, lines)}


def print_row(name, resources, sizes, times):
    """Gives the targets that the gradient misses."""
    workspace, arguments = sizes
    row = (f"{name:12}{resources.registers:10}{resources.spilled_bytes:8}"
           f"{resources.atomics_in_loops:18}{workspace / arguments:21.2f}")
    missed = [f"{name} spills"] if resources.spilled_bytes else []
    if workspace > GREATEST_WORKSPACE * arguments:
        missed.append(f"{name}'s workspace is over {GREATEST_WORKSPACE} times its arguments")
    if times:
        primal, gradient = times
        row += f"{primal * 1e3:11.3f}{gradient * 1e3:13.3f}{gradient / primal:7.2f}"
        if gradient > GREATEST_RATIO * primal:
            missed.append(f"{name} takes over {GREATEST_RATIO} times its primal")
    print(row, flush=True)
    return missed


def print_example(program, folder):
    kernels = {name: resources for source in program.generated
               for name, resources in resources_of(source, folder).items()}
    gpus.link(program._replace(flags=["-O2"]), folder)
    times = figures(folder, "time") if gpus.has_gpu() else None
    missed = []
    for name, sizes in figures(folder, "sizes").items():
        resources = kernels.get(f"{name}_grad") or kernels[f"{name}_grad_batch_kernel"]
        missed += print_row(name, resources, sizes, None if times is None else times[name])
    return missed


def print_table(prepare):
    """Gives the targets that are missed. prepare(example, folder) puts the example's files there,
    and gives its Program."""
    if not gpus.NVCC:
        print("gpu: skipped, as it needs nvcc")
        return []
    heading = "gradient     registers  spills  atomics in loops  workspace/arguments"
    if gpus.has_gpu():
        print(tools.must_run("nvidia-smi", "--query-gpu=name", "--format=csv,noheader").stdout,
              end="")
        heading += "  primal ms  gradient ms  ratio"
    print(heading)
    missed = []
    for example in sorted(gpus.EXAMPLES.glob("*_main.c")):
        with tempfile.TemporaryDirectory() as scratch:
            folder = pathlib.Path(scratch)
            missed += print_example(prepare(example, folder), folder)
    return missed


def print_for_bench(adc):
    missed = print_table(
        lambda example, folder: gpus.prepare_program(example, adc, "cuda", "-O2", folder))
    if missed:
        raise tools.Failure("; ".join(missed))
