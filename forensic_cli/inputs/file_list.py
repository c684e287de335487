"""The names that `--files-from` gives, read as they arrive."""

import codecs
import os
from collections.abc import Iterator
from typing import BinaryIO

from forensic_cli.errors import UsageError

CHUNK = 1 << 16
LONGEST_NAME = 1 << 15


def read_names(stream: BinaryIO) -> Iterator[str]:
    """Separated by NUL if the first read has one, and otherwise by lines."""
    pending, separator = b"", b""
    while chunk := stream.read(CHUNK):
        pending += chunk
        if not separator:
            if pending.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                raise UsageError("--files-from: the list is in UTF-16; save it as UTF-8")
            pending = pending.removeprefix(codecs.BOM_UTF8)
            separator = _separator_in(pending)
        if separator:
            *complete, pending = pending.split(separator)
            yield from _decoded(complete, separator)
        if len(pending) > LONGEST_NAME:
            raise UsageError("--files-from needs a list of names, one a line or separated by NUL")
    yield from _decoded([pending], b"\n")


def _separator_in(start: bytes) -> bytes:
    # A CR at the very end may be half of a CRLF.
    return next((each for each in (b"\0", b"\n", b"\r") if each in start.removesuffix(b"\r")), b"")


def _decoded(names: list[bytes], separator: bytes) -> Iterator[str]:
    for name in names:
        if b"\0" in name:
            raise UsageError("--files-from: the list mixes lines and NUL separators")
        if name.strip():
            yield os.fsdecode(name) if separator == b"\0" else _as_meant(os.fsdecode(name))


def _as_meant(line: str) -> str:
    """Editors leave spaces, and Windows copies paths in quotes. A file that really has such a name comes first."""
    exact, trimmed = line.rstrip("\r"), line.strip()
    spellings = exact, line, trimmed, trimmed.removeprefix('"').removesuffix('"')
    return next(filter(os.path.lexists, spellings), exact)
