"""From the paths that a user gave to the pictures to analyse, found one by one so that a scan starts at once."""

import hashlib
import os
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from forensic_cli.errors import reason
from forensic_cli.imaging.folders import walk_folder, worth_opening

STREAM = "-"  # stdin as an input, stdout as an output


@dataclass(frozen=True)
class Input:
    name: str  # as typed, or the folder as typed plus the relative path
    mirrored: Path  # its place under an output folder; no two inputs share one
    problem: str | None = None  # known before opening it
    content: bytes | None = None  # of stdin or a pipe, which only this process can read, and only once


class Inputs:
    """Each picture once. A typed file is always tried; one that is found or listed, if it seems to be an image."""

    def __init__(
        self,
        paths: Sequence[str],
        listed: Iterable[str] | None,
        is_output: Callable[[str], bool],
        read_stdin: Callable[[], bytes],
    ) -> None:
        self.paths, self.listed, self.is_output, self.read_stdin = paths, listed, is_output, read_stdin
        self.skipped = 0  # so far
        self._seen: set[bytes] = set()
        self._entered: set[str] = set()
        places = [os.path.abspath(p if os.path.isdir(p) else os.path.dirname(p)) for p in paths if p != STREAM]
        self._root = os.path.commonpath(places) if places and listed is None else None

    def __iter__(self) -> Iterator[Input]:
        for path in self.paths:
            if path != STREAM and os.path.isdir(path):
                yield from self._folder(path, typed=True)
            elif self._is_new(path):
                yield self.typed(path, self._piped(path))
        for path in self.listed or ():
            if os.path.isdir(path):
                yield from self._folder(path, typed=False)
            elif self._is_new(path) and (not os.path.lexists(path) or self._wanted(path)):
                yield Input(path, self._mirrored(path))

    def typed(self, path: str, content: bytes | None = None) -> Input:
        return Input(path, Path("(stdin)") if path == STREAM else self._mirrored(path), content=content)

    def count(self) -> int:
        """By a walk of its own. Pipes are counted unread."""
        folders = [path for path in self.paths if os.path.isdir(path)]
        return len(self.paths) - len(folders) + sum(1 for _ in Inputs(folders, None, self.is_output, bytes))

    def _folder(self, folder: str, typed: bool) -> Iterator[Input]:
        empty = typed
        for entry in walk_folder(folder, self._entered):
            if isinstance(entry, OSError):
                name, problem = entry.filename, f"cannot list the folder: {reason(entry)}"
            else:
                name, problem = entry, None
            if self._is_new(name) and (problem or self._wanted(name)):
                empty = False
                yield Input(name, self._mirrored(name), problem)
        # Its images may all have come under an earlier path.
        if empty and not any(isinstance(e, OSError) or worth_opening(e) for e in walk_folder(folder, set())):
            yield Input(folder, Path(), "no images in this folder")

    def _wanted(self, path: str) -> bool:
        wanted = worth_opening(path) and not self.is_output(path)
        self.skipped += not wanted
        return wanted

    def _is_new(self, path: str) -> bool:
        key, known = path_key(path), len(self._seen)
        self._seen.add(key)
        return len(self._seen) > known

    def _piped(self, path: str) -> bytes | None:
        if path == STREAM:
            return self.read_stdin()
        with suppress(OSError):  # the loader meets it again, and reports it
            if stat.S_ISFIFO(os.stat(path).st_mode):
                return Path(path).read_bytes()
        return None

    def _mirrored(self, path: str) -> Path:
        if self._root:
            return Path(os.path.relpath(path or ".", self._root))
        # A list's names are not all known yet, so their tree starts at the working folder.
        place = Path(os.path.abspath(path))
        return place.relative_to(Path.cwd()) if place.is_relative_to(Path.cwd()) else Path("(root)", *place.parts[1:])


def path_key(path: str) -> bytes:
    """Short, since a scan keeps one for each file, and the same for every spelling."""
    return hashlib.blake2b(os.fsencode(os.path.abspath(path)), digest_size=12).digest()
