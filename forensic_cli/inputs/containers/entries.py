"""What the reader of a format returns."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import IO, Any, Self

from forensic_cli.inputs.item import Cover

MOST_MEMBERS = 100_000  # of one file, at all depths together
TOO_MANY = f"too many members: the limit is {MOST_MEMBERS:,} a file"
# Of a picture that is taken for a logo or an icon, either side is shorter.
ICON_SIDES = 100, 200


class Unreadable(Exception):
    """The message is for the user."""


@dataclass(frozen=True)
class Entry:
    name: str
    open: Callable[[], IO[bytes]]
    size: int  # as declared; 0 where only the limits on pixels apply
    is_part: bool = False  # of the format itself, so not worth a mention unless it is a picture
    shape: tuple[int, int] | None = None  # if it is known to be a picture, and of what size
    cover: Cover | None = None
    skipped: str | None = None  # why, if it is not to be opened

    @classmethod
    def of(cls, name: str, content: bytes, is_part: bool = False) -> Self:
        return cls(name, lambda: io.BytesIO(content), len(content), is_part)

    @classmethod
    def broken(cls, name: str, why: str) -> Self:
        def refuse() -> IO[bytes]:
            raise Unreadable(why)

        return cls(name, refuse, 0)


@dataclass(frozen=True)
class Opened:
    format: str
    entries: Iterator[Entry]  # may raise, after those that could be read
    facts: dict[str, Any] = field(default_factory=dict)


def is_icon(shape: tuple[int, int]) -> bool:
    return min(shape) < ICON_SIDES[0] or max(shape) < ICON_SIDES[1]
