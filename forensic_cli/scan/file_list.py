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
            separator = b"\0" if b"\0" in pending else b"\n" if b"\n" in pending else b""
        if separator:
            *complete, pending = pending.split(separator)
            yield from _decoded(complete, separator)
        if len(pending) > LONGEST_NAME:
            raise UsageError("--files-from needs a list of names, one a line or separated by NUL")
    yield from _decoded([pending], b"\n")


def _decoded(names: list[bytes], separator: bytes) -> Iterator[str]:
    for name in names:
        if b"\0" in name:
            raise UsageError("--files-from: the list mixes lines and NUL separators")
        name = name.rstrip(b"\r\n") if separator == b"\n" else name
        if name.strip():
            yield os.fsdecode(name)
