"""Going through a container and those within it, inside the limits. It runs in a process of its own."""

import hashlib
import importlib
import io
import os
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from forensic_cli.errors import ImageError, reason
from forensic_cli.imaging import tiff
from forensic_cli.imaging.decoding import open_image
from forensic_cli.imaging.formats import is_image, sniff
from forensic_cli.imaging.loader import FILE_LIMIT, over_file_limit, read_limited
from forensic_cli.inputs.containers import formats
from forensic_cli.inputs.containers.entries import MOST_MEMBERS, TOO_MANY, Entry, Opened, Unreadable, is_icon
from forensic_cli.inputs.containers.names import Names
from forensic_cli.inputs.item import INSIDE, Container, Input, Skipped

DEEPEST = 10
# One file may expand to so many bytes, and so many times its own size more.
EXPANDED_BYTES, EXPANDED_TIMES = 500_000_000, 200
MOST_REFUSALS = 10  # for depth or size; then the file is given up
LARGEST_ICON = 1 << 20  # bytes
_READERS = {
    formats.ZIP: ("archive", "open_zip"),
    formats.PDF: ("pdf", "open_pdf"),
    formats.MAIL: ("mail", "open_mail"),
    formats.OLE: ("outlook", "open_compound"),
}


@dataclass(frozen=True)
class Reading:
    """What is to blame if the process dies before the next event."""

    item: Input


Event = Input | Skipped | Reading


class _GivenUp(Exception):
    pass


class Walk:
    def __init__(self, root: Input, wanted: Collection[str] | None, avoided: Collection[str]) -> None:
        """With `wanted`, other members are not opened. Nor are `avoided` ones, which ended an earlier walk."""
        self.root, self.avoided = root, avoided
        self.wanted = None if wanted is None else {part for name in wanted for part in _with_containers(name)}
        self._members = self._refusals = self._room = 0

    def __iter__(self) -> Iterator[Event]:
        root = self.root
        try:
            with open(root.name, "rb") if root.content is None else io.BytesIO(root.content) as file:
                self._room = EXPANDED_BYTES + EXPANDED_TIMES * file.seek(0, os.SEEK_END)
                yield from self._contents(root, file)
        except (_GivenUp, OSError) as error:
            yield replace(root, content=None, problem=reason(error))

    def _contents(self, item: Input, file: IO[bytes]) -> Iterator[Event]:
        file.seek(0)
        head = file.read(formats.HEAD)
        file.seek(0)
        if format_ := formats.container_format(item.name, head):
            yield from self._container(replace(item, content=None), format_, file)
            return
        yield item
        if sniff(head) == "TIFF":
            yield from _later_pages(item, file)

    def _container(self, item: Input, format_: str, file: IO[bytes]) -> Iterator[Event]:
        own = Container(item.name, hashlib.file_digest(file, "sha256").hexdigest(), format_)  # type: ignore[call-overload]
        outer, names, empty = item.containers, Names(), self.wanted is None
        item = replace(item, containers=(*outer, own))
        try:
            if len(outer) >= DEEPEST:
                raise self._refusal(f"nested too deeply: the limit is {DEEPEST} containers")
            if not file.seek(0, os.SEEK_END):
                raise Unreadable("the file is empty")
            file.seek(0)
            opened = _reader(format_)(file)
            item = replace(item, containers=(*outer, replace(own, format=opened.format, facts=opened.facts)))
            for entry in opened.entries:
                self._members += 1
                if self._members > MOST_MEMBERS:
                    raise _GivenUp(TOO_MANY)
                member = names.member(item, entry.name)
                if self.wanted is None or member.name in self.wanted:
                    for event in self._member(replace(member, cover=entry.cover), entry):
                        empty &= not isinstance(event, Input)
                        yield event
                    yield Reading(item)
        except _GivenUp:
            raise
        except Exception as error:  # on damaged data, parsers raise anything
            yield replace(item, problem=_why(error, f"damaged {format_} file"))
            return
        if empty:
            yield _without_pictures(item)

    def _member(self, item: Input, entry: Entry) -> Iterator[Event]:
        if item.name in self.avoided:
            return
        if entry.skipped or (entry.shape and is_icon(entry.shape)):
            yield Skipped(item.name, entry.skipped) if entry.skipped else _icon(item, entry.shape)
            return
        yield Reading(replace(item, cover=None))
        try:
            content = self._read(item.name, entry)
        except _GivenUp:
            raise
        except Exception as error:
            yield replace(item, problem=_why(error, "damaged in its container"))
            return
        if content is None:
            if not entry.is_part:
                yield Skipped(item.name, formats.why_skipped(item.name))
        elif (shape := _small_picture_size(content)) and is_icon(shape):
            yield _icon(item, shape, hashlib.sha256(content).hexdigest())
        else:
            yield from self._contents(replace(item, content=content), io.BytesIO(content))

    def _read(self, name: str, entry: Entry) -> bytes | None:
        """None for what is neither a picture nor a container."""
        if entry.size > min(FILE_LIMIT, self._room):
            if not _is_wanted(name, b"") and formats.why_skipped(name, ""):
                return None
            limit = f"the limit is {EXPANDED_BYTES // 10**6} MB plus {EXPANDED_TIMES} times the file's size"
            raise self._refusal(over_file_limit() if entry.size > FILE_LIMIT else f"expands too far: {limit}")
        with entry.open() as stream:
            head = stream.read(formats.HEAD)
            if not _is_wanted(name, head) and not entry.shape:
                return None
            self._room -= entry.size
            # What has only a picture's suffix is refused by its start.
            return head + read_limited(stream) if sniff(head) or formats.container_format(name, head) else head

    def _refusal(self, why: str) -> Exception:
        self._refusals += 1
        return Unreadable(why) if self._refusals <= MOST_REFUSALS else _GivenUp(f"{why}; the rest was not read")


def _reader(format_: str) -> Callable[[IO[bytes]], Opened]:
    module, function = _READERS[format_]
    return getattr(importlib.import_module(f"{__package__}.{module}"), function)


def _later_pages(item: Input, file: IO[bytes]) -> Iterator[Input]:
    try:
        content = read_limited(file)
        with warnings.catch_warnings(action="ignore"):
            pages = tiff.survey(content).later
    except Exception:  # the first page's record will say why
        return
    own, names = Container(item.name, hashlib.sha256(content).hexdigest(), "TIFF"), Names()
    for page in pages:
        member = names.member(replace(item, containers=(*item.containers, own)), f"page-{page + 1}")
        yield replace(member, content=item.content, page=page)


def _without_pictures(item: Input) -> Input | Skipped:
    """A PDF's history may be worth a record, which is for the scan to say."""
    own = item.containers[-1]
    if item.typed or own.format == formats.PDF:
        return replace(item, problem=formats.NO_PICTURES)
    return Skipped(item.name, formats.why_skipped(item.name, formats.NO_PICTURES), own.sha256)


def _is_wanted(name: str, head: bytes) -> bool:
    return is_image(Path(name), head) or formats.container_format(name, head) is not None


def _small_picture_size(content: bytes) -> tuple[int, int] | None:
    if len(content) < LARGEST_ICON and sniff(content) != "TIFF":  # that may begin with a preview
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            return open_image(content).size
    return None


def _icon(item: Input, shape: tuple[int, int] | None, sha256: str | None = None) -> Skipped:
    return Skipped(item.name, "a logo or an icon, by its size of {}×{}".format(*shape or ()), sha256, is_icon=True)


def _with_containers(name: str) -> Iterator[str]:
    while name:
        yield name
        name = name.rpartition(INSIDE)[0]


def _why(error: Exception, otherwise: str) -> str:
    if isinstance(error, MemoryError):
        return "not enough memory to unpack it"
    return str(error) if isinstance(error, Unreadable | ImageError) else f"{otherwise}: {reason(error)}"
