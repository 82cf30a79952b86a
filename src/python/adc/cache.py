"""Keeps what a build makes, in a folder that is named after all that went into it.

A *recipe* is what is known beforehand, such as the commands. Which files a build reads is known
only afterwards, so the cache notes those for each recipe:

    RECIPE.json   the paths that the last build with this recipe read
    DIGEST/       its results; the digest is of the recipe and of what those files hold
    DIGEST/seal   digests of the results, which show if a crash or a cleaner has damaged them

They appear by a rename and never change, so processes need no lock. Two may do the same work.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from .errors import Error

LARGEST_HASHED = 1 << 21  # In bytes. A larger file, such as a compiler, is known by its times.
ATTEMPTS = 3


def cache_folder() -> Path:
    if chosen := os.environ.get("ADC_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "adc").absolute()


def _fingerprint(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        status = os.fstat(file.fileno())
        if status.st_size <= LARGEST_HASHED:
            return hashlib.sha256(file.read()).digest()
    return repr((status.st_size, status.st_mtime_ns, status.st_ctime_ns)).encode()


def digest(recipe: str, paths: Iterable[str]) -> str:
    whole = hashlib.sha256(recipe.encode())
    for path in paths:
        whole.update(os.fsencode(path) + b"\0" + _fingerprint(path))
    return whole.hexdigest()[:40]


def _seal(folder: Path) -> bytes:
    names = sorted(set(os.listdir(folder)) - {"seal"})
    return b"".join(os.fsencode(name) + _fingerprint(str(folder / name)) for name in names)


def _is_intact(folder: Path) -> bool:
    try:
        return (folder / "seal").read_bytes() == _seal(folder)
    except OSError:
        return False


class Entry(NamedTuple):
    folder: Path
    recipe: str
    paths: Sequence[str]

    def is_current(self) -> bool:
        """Whether the files still hold what it was built from."""
        try:
            return digest(self.recipe, self.paths) == self.folder.name
        except OSError:
            return False


def _look_up(listing: Path, recipe: str) -> Entry | None:
    try:
        paths = json.loads(listing.read_bytes())
        folder = listing.parent / digest(recipe, paths)
    except (OSError, ValueError):
        return None
    return Entry(folder, recipe, paths) if _is_intact(folder) else None


def _add(listing: Path, recipe: str, build: Callable[[Path], Iterable[str]]) -> Entry | None:
    """Gives None if a file has changed meanwhile, since the build may have read either text."""
    with tempfile.TemporaryDirectory(dir=listing.parent, prefix="draft-") as scratch:
        draft = Path(scratch, "results")
        draft.mkdir()
        start = draft.stat().st_ctime_ns
        paths = sorted(set(build(draft)))
        folder = listing.parent / digest(recipe, paths)
        Path(scratch, "listing").write_text(json.dumps(paths))
        end = Path(scratch, "listing").stat().st_ctime_ns
        if any(start < os.stat(path).st_ctime_ns <= end for path in paths):
            return None
        (draft / "seal").write_bytes(_seal(draft))
        with contextlib.suppress(OSError):  # Another process may have been quicker.
            if folder.exists() and not _is_intact(folder):
                folder.rename(Path(scratch, "damaged"))
            draft.rename(folder)
        Path(scratch, "listing").replace(listing)
    return Entry(folder, recipe, paths)


def find_or_build(recipe: str, build: Callable[[Path], Iterable[str]]) -> Entry:
    """`build` fills a folder, and gives the paths of all that it has read outside that."""
    listing = cache_folder() / f"{digest(recipe, [])}.json"
    try:
        for _ in range(ATTEMPTS):
            listing.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if entry := _look_up(listing, recipe) or _add(listing, recipe, build):
                return entry
    except OSError as error:
        raise Error(
            f"cannot build in {listing.parent}, which $ADC_CACHE can move: {error}"
        ) from None
    raise Error("the source files keep changing while they are compiled")
