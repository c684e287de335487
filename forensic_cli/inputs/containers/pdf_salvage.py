"""The JPEGs of a PDF that no viewer opens."""

import re
from collections.abc import Iterator

from forensic_cli.inputs.containers.entries import Entry, Unreadable

_JPEG_STREAM = re.compile(rb"stream\r?\n(?=\xff\xd8\xff)")


def salvaged_jpegs(content: bytes) -> Iterator[Entry]:
    """Their pages are unknown."""
    number, end = 0, 0
    while found := _JPEG_STREAM.search(content, end):
        number, end = number + 1, content.find(b"endstream", found.end())
        end = len(content) if end < 0 else end
        yield Entry.of(f"recovered/image-{number}", content[found.end() : end].rstrip(b"\r\n"))
    raise Unreadable("damaged PDF: its pages cannot be read" + "; only its JPEGs were recovered" * bool(number))
