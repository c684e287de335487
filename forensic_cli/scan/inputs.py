"""From the paths that a user gave to the pictures to analyse, found one by one so that a scan starts at once."""

import hashlib
import os
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from forensic_cli.errors import ImageError, reason
from forensic_cli.files import is_scratch
from forensic_cli.imaging.folders import walk_folder, worth_opening
from forensic_cli.imaging.loader import read_limited
from forensic_cli.results import Record
from forensic_cli.scan.mirror import Mirror

STREAM = "-"  # stdin as an input, stdout as an output


@dataclass(frozen=True)
class Input:
    name: str  # as typed, or the folder as typed plus the relative path
    mirrored: Path  # its place under an output folder; no two inputs share one
    problem: str | None = None  # known before opening it
    content: bytes | None = None  # of stdin or a pipe, which only this process can read, and only once
    earlier: Record | None = None  # what a resumed scan has stored for these very bytes
    card_only: bool = False  # that record is kept, and only the report needs the file


class Inputs:
    """Each picture once. A typed file is always tried; one that is found or listed, if it seems to be an image."""

    def __init__(
        self,
        paths: Sequence[str],
        listed: Iterable[str] | None,
        is_output: Callable[[str], bool],
        stdin: BinaryIO | None = None,
    ) -> None:
        self.paths, self.listed, self.is_output, self.stdin = paths, listed, is_output, stdin
        self.skipped = 0  # so far
        self._seen: set[bytes] = set()
        self._entered: set[str] = set()
        places = {os.path.abspath(p if os.path.isdir(p) else os.path.dirname(p)) for p in paths if p != STREAM}
        # A list's names are not all known yet, so their tree starts at the working folder.
        self._mirror = Mirror([Path(place) for place in places] if listed is None else [], Path.cwd())

    def __iter__(self) -> Iterator[Input]:
        for path in self.paths:
            if path != STREAM and os.path.isdir(path):
                yield from self._folder(path, typed=True)
            elif self._is_new(path):
                yield self._with_content(self.typed(path))
        for path in self.listed or ():
            if os.path.isdir(path):
                yield from self._folder(path, typed=False)
            elif self._is_new(path) and (not os.path.lexists(path) or self._wanted(path)):
                yield Input(path, self._mirrored(path))

    def typed(self, path: str) -> Input:
        return Input(path, Path("(stdin)") if path == STREAM else self._mirrored(path))

    def count(self) -> int:
        """By a walk of its own. Pipes are counted unread."""
        folders = [path for path in self.paths if os.path.isdir(path)]
        return len(self.paths) - len(folders) + sum(1 for _ in Inputs(folders, None, self.is_output))

    def _folder(self, folder: str, typed: bool) -> Iterator[Input]:
        empty = typed
        for entry in walk_folder(folder, self._entered):
            if isinstance(entry, OSError):
                name, problem = entry.filename, f"cannot list the folder: {reason(entry)}"
            else:
                name, problem = entry, None
            if not is_scratch(name) and self._is_new(name) and (problem or self._wanted(name)):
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

    def _with_content(self, item: Input) -> Input:
        try:
            if item.name == STREAM and self.stdin:
                return replace(item, content=read_limited(self.stdin))
            with suppress(OSError):  # the loader meets it again, and reports it
                if stat.S_ISFIFO(os.stat(item.name).st_mode):
                    with open(item.name, "rb") as pipe:
                        return replace(item, content=read_limited(pipe))
        except ImageError as error:
            return replace(item, problem=str(error))
        return item

    def _mirrored(self, path: str) -> Path:
        return Path(*self._mirror.place(Path(os.path.abspath(path))))


def path_key(path: str) -> bytes:
    """Short, since a scan keeps one for each file, and the same for every spelling."""
    return hashlib.blake2b(
        os.path.normcase(os.path.abspath(path)).encode(errors="surrogatepass"), digest_size=12
    ).digest()
