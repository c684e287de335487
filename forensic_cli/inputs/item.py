"""One picture to look at, wherever it is kept."""

import hashlib
import io
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from forensic_cli.errors import ImageError
from forensic_cli.files import sha256_of
from forensic_cli.imaging.decoding import likely_pixels
from forensic_cli.imaging.loader import FILE_LIMIT, Picture, load_picture
from forensic_cli.results import Box, Record

STREAM = "-"  # stdin as an input, stdout as an output
INSIDE = "!/"  # between a container's path and its member's
BYTES_PER_PIXEL, COVERED_PIXELS = 16, 8_000_000


@dataclass(frozen=True)
class Container:
    path: str
    sha256: str
    format: str
    facts: dict[str, Any] = field(default_factory=dict)  # what it says about itself


@dataclass(frozen=True)
class Cover:
    """What a PDF draws over a picture that is large enough to be a scan."""

    text: str
    shapes: int  # lines, fills, annotations and other pictures
    boxes: list[Box]  # in the picture's pixels
    page: bytes  # a JPEG of the page as viewers show it


@dataclass(frozen=True)
class Input:
    name: str  # as typed, or the folder as typed plus the relative path
    mirrored: Path = Path()  # its place under an output folder; no two inputs share one
    problem: str | None = None  # known before opening it
    content: bytes | None = None  # of a member, or of stdin or a pipe, which only this process can read, and only once
    typed: bool = False
    containers: tuple[Container, ...] = ()  # outermost first; one that has a problem itself comes last
    page: int | None = None  # counted from 0, if it is a later page of its last container, a TIFF
    cover: Cover | None = None
    earlier: Record | None = None  # what a resumed scan has stored for these very bytes
    kept: bool = False  # that record holds, and only the report needs the file

    @property
    def file(self) -> str:
        return self.containers[0].path if self.containers else self.name

    @property
    def lineage(self) -> list[dict[str, Any]]:
        """A record's `containers`."""
        return list(map(asdict, self.containers))

    def hash(self) -> str | None:
        """Of its bytes, without decoding them. None if it has none of its own, or more than would be read."""
        if self.containers and self.containers[-1].path == self.name:
            return self.containers[-1].sha256
        if self.problem or self.page is not None:
            return None
        return file_hash(self.name) if self.content is None else hashlib.sha256(self.content).hexdigest()

    def working_bytes(self) -> int:
        """Roughly what analysing it takes, beyond what every worker has."""
        with suppress(Exception):  # the loader meets it again, and reports it
            if not self.problem and (self.content or os.path.isfile(self.file)):
                with io.BytesIO(self.content) if self.content else open(self.file, "rb") as file:
                    return BYTES_PER_PIXEL * max(0, likely_pixels(file) - COVERED_PIXELS)
        return 0

    def load(self, least_area: int | None = None) -> Picture:
        if self.problem:
            raise ImageError(self.problem)
        source = Path(self.file) if self.content is None else self.content
        return load_picture(source, page=self.page, least_area=least_area)


@dataclass(frozen=True)
class Skipped:
    name: str
    reason: str
    sha256: str | None = None
    is_icon: bool = False


def take(items: Iterator[Input], most: int, most_bytes: int) -> Iterator[Input]:
    """The next few. The one that passes `most_bytes` of content is the last."""
    for item in islice(items, most):
        yield item
        if (most_bytes := most_bytes - len(item.content or b"")) < 0:
            return


def file_hash(path: str) -> str | None:
    with suppress(OSError):
        if os.path.isfile(path) and os.path.getsize(path) <= FILE_LIMIT:
            return sha256_of(Path(path))
    return None


def file_of(record: Record) -> str:
    """The file on disk that holds a record's picture."""
    return record["containers"][0]["path"] if record.get("containers") else record["path"]


def split_member(name: str) -> str | None:
    """The file that a member's path begins with. A file that really has such a name comes first."""
    place = -1 if os.path.lexists(name) else name.find(INSIDE)
    while place >= 0 and not os.path.isfile(name[:place]):
        place = name.find(INSIDE, place + 1)
    return name[:place] if place >= 0 else None


def path_key(path: str) -> bytes:
    """Short, since a scan keeps one for each file, and the same for every spelling."""
    file, inside, member = path.partition(INSIDE)
    spelt = os.path.normcase(os.path.abspath(file)) + inside + member
    return hashlib.blake2b(spelt.encode(errors="surrogatepass"), digest_size=12).digest()
