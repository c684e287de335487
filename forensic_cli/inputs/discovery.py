"""From the paths that a user gave to the pictures to analyse, found one by one so that a scan starts at once."""

import os
import stat
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from forensic_cli.errors import ImageError, reason
from forensic_cli.files import is_scratch
from forensic_cli.imaging.folders import walk_folder, worth_opening
from forensic_cli.imaging.loader import read_limited
from forensic_cli.inputs.containers.formats import NO_PICTURES, container_format, head_of, why_skipped
from forensic_cli.inputs.item import STREAM, Input, Skipped, path_key, split_member
from forensic_cli.inputs.mirror import Mirror
from forensic_cli.inputs.unpacker import Unpacker

OTHERS, ICONS = "skipped (not images, or earlier outputs)", "skipped as logos or icons"


class Inputs:
    """Each picture once. A typed file is always tried; one that is found or listed, if it seems to be or hold one."""

    def __init__(
        self,
        paths: Sequence[str],
        listed: Iterable[str] | None = None,
        is_output: Callable[[str], bool] = lambda _: False,
        stdin: BinaryIO | None = None,
        is_notable: Callable[[Input], bool] = lambda _: False,
    ) -> None:
        """`is_notable`: whether a PDF without pictures deserves a record all the same."""
        self.paths, self.listed, self.is_output, self.stdin = paths, listed, is_output, stdin
        self.is_notable = is_notable
        self.skipped: Counter[str] = Counter()  # so far
        self.listing: list[Skipped] = []
        self.keeps_listing = False
        self._seen: set[bytes] = set()
        self._entered: set[str] = set()
        files = [split_member(path) or path for path in paths if path != STREAM]
        places = {os.path.abspath(p if os.path.isdir(p) else os.path.dirname(p)) for p in files}
        # A list's names are not all known yet, so their tree starts at the working folder.
        self._mirror = Mirror([Path(place) for place in places] if listed is None else [], Path.cwd())
        self._files = self._find_files()
        self._waiting: deque[Input] = deque()

    def __iter__(self) -> Iterator[Input]:
        with Unpacker() as unpack:
            while self._waiting or self.files_ahead(1):
                yield from self._pictures(self._waiting.popleft(), unpack)

    def files_ahead(self, count: int | None = None) -> list[str]:
        """Look further, by default to the end. Returns the files that are found and not yet opened."""
        self._waiting += islice(self._files, count)
        return [split_member(item.name) or item.name for item in self._waiting]

    def typed(self, path: str) -> Input:
        return Input(path, Path("(stdin)") if path == STREAM else self._mirrored(path), typed=True)

    def count(self) -> int:
        """By a walk of its own. Pipes are counted unread."""
        again = [path for path in self.paths if path != STREAM and (os.path.isdir(path) or os.path.isfile(path))]
        others = Inputs(again, None, self.is_output, is_notable=self.is_notable)
        return len(self.paths) - len(again) + sum(1 for _ in others)

    def _find_files(self) -> Iterator[Input]:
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

    def _pictures(self, item: Input, unpack: Unpacker) -> Iterator[Input]:
        file = split_member(item.name)
        root = Input(file, self._mirrored(file)) if file else item
        missing = bool(file)
        for found in unpack(root, [item.name] if file else None):
            is_unreadable = isinstance(found, Input) and found.problem and item.name.startswith(found.name)
            if file and not found.name.startswith(item.name) and not is_unreadable:
                continue
            missing = False
            if isinstance(found, Skipped):
                self._skip(found)
            elif found.problem == NO_PICTURES and not found.typed and not self.is_notable(found):
                self._skip(Skipped(found.name, NO_PICTURES, found.containers[-1].sha256))
            elif found.name == item.name:
                yield replace(found, typed=item.typed)
            elif self._is_new(found.name):
                yield found
        if missing:
            yield replace(item, problem=f"{file} has no such picture")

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
        if empty and not any(isinstance(e, OSError) or _is_promising(e) for e in walk_folder(folder, set())):
            yield Input(folder, Path(), "no images in this folder")

    def _wanted(self, path: str) -> bool:
        if not _is_promising(path):
            self._skip(Skipped(path, why_skipped(path)))
        elif self.is_output(path):
            self._skip(Skipped(path, "an output of an earlier scan"))
        else:
            return True
        return False

    def _skip(self, skipped: Skipped) -> None:
        self.skipped[ICONS if skipped.is_icon else OTHERS] += 1
        if self.keeps_listing:
            self.listing.append(skipped)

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


def _is_promising(path: str) -> bool:
    return worth_opening(path) or (os.path.isfile(path) and container_format(path, head_of(path)) is not None)
