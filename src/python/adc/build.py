"""Runs adc and the C compiler, to make a shared library with one command's functions."""

from __future__ import annotations

import contextlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

from . import cache, thunks
from .errors import BuildWarning, Error
from .library import Library
from .state import State

PACKAGE = Path(__file__).absolute().parent
SIGNATURE_VERSION = 1
COMPILE_FLAGS = ["-O3", "-fPIC", "-fvisibility=hidden", "-ffunction-sections", "-fdata-sections"]
# guard.c stands in for these.
WRAPPED = [
    "malloc",
    "calloc",
    "realloc",
    "aligned_alloc",
    "posix_memalign",
    "free",
    "abort",
    "exit",
    "__assert_fail",
]
# What the function does not reach is dropped, and so need not link. The user's names come before
# those of the process, which has a `step` and an `error` of its own.
LINK_FLAGS = [
    "-shared",
    "-pthread",
    "-Wl,--gc-sections,-z,defs,-Bsymbolic,--trace",
    *(f"-Wl,--wrap={name}" for name in WRAPPED),
]
# These come last. Else -ffast-math would link code that makes the whole process flush subnormals.
NO_FLUSHING = ["-O3", "-fno-fast-math", "-fno-unsafe-math-optimizations"]
SEARCH_VARIABLES = ["CPATH", "C_INCLUDE_PATH", "LIBRARY_PATH", "LD_RUN_PATH"]
# In the linker's map: a section that can be written, its address, its size and its object.
DATA_SECTION = r"^ (\.t?bss\S*|\.t?data(?!\.rel\.ro)\S*|COMMON)\s+0x(\w+) +0x0*([1-9a-f]\w*) (.+)$"
COMPILERS_OBJECT = r"S?crt\w*\.o|lib(gcc|c_nonshared|clang_rt)"

# By files and flags, each version of a program that has been loaded: its first build, and its state.
_states: dict[tuple[str, ...], list[tuple[cache.Entry, State]]] = {}


def _installed(name: str) -> str | None:
    """What the wheel's build has added. An editable install keeps that apart from the modules."""
    paths = (os.path.join(folder, name) for folder in sys.modules["adc"].__path__)
    return next(filter(os.path.exists, paths), None)


def find_adc() -> str:
    """A checkout's package holds no program, and takes $ADC."""
    program = _installed("bin/adc") or os.environ.get("ADC")
    if not program:
        raise Error("this package holds no adc program; install it with pip, or set $ADC")
    return os.path.abspath(program)


def _find_compiler() -> list[str]:
    name, *rest = shlex.split(os.environ.get("CC", "")) or ["cc"]
    program = shutil.which(name)
    if not program:
        raise Error(f"there is no C compiler named '{name}'; install one, or set $CC")
    return [os.path.abspath(program), *rest]


def _split_flags(flags: Sequence[str]) -> tuple[list[str], list[str]]:
    """Gives those that a source is read with, and those for the linker alone."""
    reading: list[str] = []
    linking: list[str] = []
    for previous, flag in zip(["", *flags], flags):
        links = previous in ("-l", "-L") or re.match(r"-l|-L|-Wl,|[^-].*\.(o|a|so[.\d]*)$", flag)
        (linking if links else reading).append(flag)
    return reading, linking


def _with_run_paths(link_flags: Sequence[str]) -> list[str]:
    """The loader has to find a shared library where the linker has found it."""
    words, folders = [], []
    for previous, flag in zip(["", *link_flags], link_flags):
        if previous == "-L" or flag.startswith("-L") and flag != "-L":
            folders.append(os.path.abspath(flag.removeprefix("-L")))
        elif re.match(r"[^-].*\.so[.\d]*$", flag):
            flag = os.path.abspath(flag)
            folders.append(os.path.dirname(flag))
        words.append(flag)
    return words + [word for folder in folders for word in ("-Xlinker", f"-rpath={folder}")]


def _prerequisites(depfile: Path) -> list[str]:
    """Of its first rule."""
    rule = os.fsdecode(depfile.read_bytes()).replace("\\\n", " ").split("\n")[0]
    words = re.findall(r"(?:\\.|[^\s\\])+", rule.partition(": ")[2])
    return [re.sub(r"\\([ \t#:])", r"\1", word).replace("$$", "$") for word in words]


def _linked_data(link_map: Path, folders: Sequence[Path]) -> list[tuple[str, int | None, int]]:
    """The sections of objects that lie outside the folders. Thread-local ones have no offset."""
    text = os.fsdecode(link_map.read_bytes()).rpartition("emory map")[2]
    return [
        (
            f"{section} of {os.path.basename(file)}",
            None if section.startswith(".t") else int(address, 16),
            int(size, 16),
        )
        for section, address, size, file in re.findall(DATA_SECTION, text, re.MULTILINE)
        if Path(file).parent not in folders
        and not re.match(COMPILERS_OBJECT, os.path.basename(file))
    ]


class Program:
    """C files, and the tools and flags to build them with as those were when they were loaded.
    The paths are absolute."""

    def __init__(
        self,
        files: Sequence[str],
        flags: Sequence[str],
        options: Sequence[str],
        is_isolated: bool = False,
    ) -> None:
        self._files = list(files)
        self._flags, link_flags = _split_flags(flags)
        self._link_flags = _with_run_paths(link_flags)
        self._options = list(options)
        self._adc, self._compiler = find_adc(), _find_compiler()
        self._folder, self._environment = os.getcwd(), dict(os.environ)
        self._has_flags = bool(flags or self._compiler[1:])  # They may hold relative paths.
        self._first: cache.Entry | None = None
        self._is_isolated = is_isolated
        self._identity = (
            *sorted(map(os.path.realpath, files)),
            *(flag for flag in flags if flag != "-fopenmp"),
        )
        self.state: State | None = None
        self.digest = ""  # Of the user's files.

    def _find_state(self, entry: cache.Entry) -> State:
        versions = _states.setdefault(self._identity, [])
        if not any(first == entry or first.is_current() for first, _ in versions):
            versions.append((entry, State()))
        return next(state for first, state in versions if first == entry or first.is_current())

    def library(self, command: str, options: Sequence[str] = ()) -> Library:
        words = [command, *self._files, *self._options, *options]
        recipe = self._recipe([self._adc, *words, "--", *self._flags, *self._link_flags])
        recipe += " isolated" * self._is_isolated
        entry = cache.find_or_build(recipe, lambda draft: self._build(words, draft))
        if self._first and not self._first.is_current():
            raise Error("the C files or the tools have changed since adc.load; load them again")
        try:
            if not self._first:
                self._first, self.digest = entry, (entry.folder / "digest.txt").read_text()
                self.state = None if self._is_isolated else self._find_state(entry)
            if messages := (entry.folder / "messages.txt").read_text("utf-8"):
                warnings.warn(messages.rstrip(), BuildWarning, stacklevel=2)
            signature = json.loads((entry.folder / "signature.json").read_bytes())
            sections = json.loads((entry.folder / "sections.json").read_bytes())
            return Library(entry.folder / "library.so", signature, sections, self.state)
        except (OSError, ValueError) as error:
            raise Error(f"cannot load what was built in {entry.folder}: {error}") from None

    def signature(self, options: Sequence[str]) -> thunks.Json:
        """That of the plain function with these options too. Nothing is compiled."""
        words = ["lower", *self._files, *self._options, *options]

        def describe(draft: Path) -> list[str]:
            self._generate(words, draft)
            return [self._adc, *self._outside(_prerequisites(draft / "output.d"), draft)]

        recipe = self._recipe([self._adc, *words, "--signature", "--", *self._flags])
        folder = cache.find_or_build(recipe, describe).folder
        return json.loads((folder / "signature.json").read_bytes())

    def _recipe(self, words: Sequence[str]) -> str:
        flags = [*self._compiler[1:], *words]
        searched = [self._environment.get(name) for name in SEARCH_VARIABLES]
        machine = os.uname()  # Several may share one cache.
        return json.dumps(
            [
                self._compiler,
                words,
                searched,
                str(PACKAGE),
                machine.machine,
                self._folder if self._has_flags or any(searched) else None,
                machine.nodename if any("native" in flag for flag in flags) else None,
            ]
        )

    def _run(self, *words: str | Path) -> subprocess.CompletedProcess[bytes]:
        try:
            result = subprocess.run(
                words,
                cwd=self._folder,
                env=self._environment,
                check=False,
                stdin=subprocess.DEVNULL,
                capture_output=True,
            )
        except OSError as error:
            raise Error(f"cannot run {words[0]}: {error}") from None
        if result.returncode != 0:
            messages = result.stderr.decode(errors="replace").rstrip()
            raise Error(messages or f"{words[0]} has ended with status {result.returncode}")
        return result

    def _generate(self, words: Sequence[str], draft: Path) -> bool:
        """Runs adc, and tells whether the source has been embedded."""
        files = {"-o": "output.c", "--signature": "signature.json", "--depfile": "output.d"}
        outputs = [word for option, name in files.items() for word in (option, str(draft / name))]
        try:
            messages = self._run(self._adc, *words, *outputs, "--", *self._flags).stderr
        except Error as error:
            if "--embed" in words or "use --embed" not in str(error):
                raise
            return self._generate([*words, "--embed"], draft)
        (draft / "messages.txt").write_text(messages.decode(errors="replace"), "utf-8")
        return "--embed" in words

    def _build(self, words: Sequence[str], draft: Path) -> list[str]:
        """Gives the paths of the files that it has read."""
        is_embedded = self._generate(words, draft)
        signature = json.loads((draft / "signature.json").read_bytes())
        if signature["version"] != SIGNATURE_VERSION:
            raise Error(f"{self._adc} is of another version than this package")
        if not (is_embedded or self._is_isolated or all(v["symbol"] for v in signature["state"])):
            with contextlib.suppress(Error):  # The static variables then stay out of reach.
                is_embedded = self._generate([*words, "--embed"], draft)
                signature = json.loads((draft / "signature.json").read_bytes())
        (draft / "thunks.c").write_text(thunks.source(signature), "utf-8")
        keeps_memory = any(source["keeps_memory"] for source in signature["sources"].values())
        folders = [word for file in self._files for word in ("-iquote", os.path.dirname(file))]
        read = self._compile([str(draft / "thunks.c"), *folders, *self._flags, "-w"], draft)
        threads = [flag for flag in self._flags if flag.startswith("-fopenmp")]
        parts = [
            self._object([str(PACKAGE / "guard.c"), f"-DKEEPS_MEMORY={keeps_memory:d}", *threads])
        ]
        if not is_embedded:
            parts += [self._object([file, *self._flags]) for file in self._files]
        built = [draft, *(part.folder for part in parts)]
        linked = self._link(draft, [folder / "object.o" for folder in built])
        others = self._outside([*linked, *_prerequisites(draft / "output.d")], *built)
        (draft / "sections.json").write_text(json.dumps(_linked_data(draft / "map.txt", built)))
        (draft / "map.txt").unlink()
        own = (path for path in others if not re.match(COMPILERS_OBJECT, os.path.basename(path)))
        (draft / "digest.txt").write_text(cache.digest("", sorted(set(own))))
        return [
            *read,
            *(path for part in parts for path in part.paths),
            self._adc,
            thunks.__file__,
            *others,
        ]

    def _outside(self, paths: Sequence[str], *folders: Path) -> list[str]:
        whole = (os.path.join(self._folder, path) for path in paths)
        return [path for path in whole if Path(path).parent not in folders]

    def _object(self, words: Sequence[str]) -> cache.Entry:
        """All the libraries of a program share it."""
        return cache.find_or_build(self._recipe(words), lambda draft: self._compile(words, draft))

    def _compile(self, words: Sequence[str], draft: Path) -> list[str]:
        """Gives the paths of the files that it has read."""
        headers = _installed("include") or str(PACKAGE.parents[2] / "include")
        self._run(
            *self._compiler,
            *COMPILE_FLAGS,
            *words,
            "-I",
            headers,
            "-c",
            "-o",
            draft / "object.o",
            "-MD",
            "-MT",
            "object",
            "-MF",
            draft / "object.d",
        )
        return self._outside(
            [
                *_prerequisites(draft / "object.d"),
                __file__,
                *filter(None, map(shutil.which, self._compiler)),
                *(word[1:] for word in words if word.startswith("@")),
            ],
            draft,
        )

    def _link(self, draft: Path, objects: Sequence[Path]) -> list[str]:
        """Gives the objects and archives that went into the library."""
        trace = self._run(
            *self._compiler,
            *LINK_FLAGS,
            "-Xlinker",
            f"-Map={draft / 'map.txt'}",
            *objects,
            *self._flags,
            *self._link_flags,
            *NO_FLUSHING,
            "-lm",
            "-o",
            draft / "library.so",
        ).stdout
        paths = (re.sub(r"\([^/]*\)$", "", line) for line in os.fsdecode(trace).splitlines())
        return [
            path
            for path in paths
            if path.endswith((".o", ".a")) and os.path.isfile(os.path.join(self._folder, path))
        ]
