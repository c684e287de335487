"""JPEG's segments, and in a file that ends early, which rows are its own and which the decoder made up."""

import io
import re
from collections.abc import Iterator
from itertools import product, takewhile
from typing import NamedTuple

import numpy as np
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from forensic_cli.errors import ImageError

END = b"\xff\xd9"
_START_OF_SCAN, _END_OF_IMAGE, _PROGRESSIVE = 0xDA, 0xD9, (0xC2, 0xCA)
_RESTART_INTERVAL, _APP1, _EXIF = 0xDD, 0xE1, b"Exif\x00\x00"
_START_OF_FRAME = (0xC0, 0xC1, 0xC3, 0xC9, *_PROGRESSIVE)
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")  # not the stuffing and restarts within a scan
_FILLER = bytes(range(254, 0, -7)) * 64
_MISSING_LEVELS = (127, 128)  # what libjpeg leaves where it had no data; CMYK is stored inverted
_TALLEST_BLOCK = 32


class Segment(NamedTuple):
    marker: int
    start: int
    body: bytes


class Mended(NamedTuple):
    content: bytes  # decodes without an error
    rows: int | None = None  # the stored rows that are the file's own, if not all
    damage: str | None = None


def mend(content: bytes) -> Mended:
    """Close a file whose picture no end marker follows. Raises ImageError if no row of it is complete."""
    segments = list(_segments(content))
    closed = bool(segments) and segments[-1].marker == _END_OF_IMAGE
    end = _end_of_picture(content, segments)
    if closed and end in (None, segments[-1].start):
        return Mended(content)
    if end is None:
        raise ImageError("truncated JPEG: the file ends before any part of its picture is complete")
    data = content[:end].rstrip(b"\x00").rstrip(b"\xff")  # a broken download is often padded with zeros
    if rows := _own_rows(data):
        return Mended(data + END, rows)
    return Mended(data + END, damage=None if closed else "The file has no end marker, but all of its picture is there.")


def rows_before_filling(content: bytes, image: Image.Image) -> int | None:
    """For a decoded file that was cut and then closed, as recovery tools do: libjpeg fills it up without a word."""
    if not np.isin(image.getpixel((image.width - 1, image.height - 1)), _MISSING_LEVELS).all():  # type: ignore[arg-type]
        return None
    segments = list(_segments(content))
    return _own_rows(content[: _end_of_picture(content, segments) or segments[-1].start])


def split_exif(content: bytes) -> tuple[bytes, bytes]:
    """The file with its EXIF hidden from decoders, every byte in its place, and that EXIF."""
    header = takewhile(lambda segment: segment.marker != _START_OF_SCAN, _segments(content))
    found = [segment for segment in header if segment.marker == _APP1 and segment.body.startswith(_EXIF)]
    if not found:
        return content, b""
    hidden = bytearray(content)
    for segment in found:
        hidden[segment.start + 4] = 0
    return bytes(hidden), _EXIF + b"".join(segment.body.removeprefix(_EXIF) for segment in found)


def luma_table(image: Image.Image) -> np.ndarray | None:
    if not isinstance(image, JpegImageFile) or image.mode == "CMYK":
        return None
    table = image.quantization.get(image.layer[0][3])
    return None if table is None else np.reshape(table, (8, 8)).clip(1)


def sample_bits(content: bytes) -> int | None:
    return next((s.body[0] for s in _segments(content) if s.marker in _START_OF_FRAME and s.body), None)


def _segments(content: bytes) -> Iterator[Segment]:
    place = 2
    while found := _MARKER.search(content, place):
        marker, body = found[0][1], found.end() + 2
        if marker == _END_OF_IMAGE:
            yield Segment(marker, found.start(), b"")
            return
        place = found.end() + int.from_bytes(content[found.end() : body])
        if max(place, body) > len(content):
            return
        yield Segment(marker, found.start(), content[body:place])


def _end_of_picture(content: bytes, segments: list[Segment]) -> int | None:
    """Where the data of the last scan stops. Some phones' panoramas go on with a trailer, and no end marker."""
    if (scan := _last_scan(segments)) is None:
        return None
    restarts = any(s.marker == _RESTART_INTERVAL and any(s.body) for s in segments if s.start < scan.start)
    marker = re.compile(rb"\xff[^\x00\xff\xd0-\xd7]" if restarts else rb"\xff[^\x00\xff]")
    found = marker.search(content, scan.start + 4 + len(scan.body))
    return found.start() if found else len(content)


def _last_scan(segments: list[Segment]) -> Segment | None:
    """A progressive file covers the picture several times, and no row is complete before the last pass."""
    frame = next((segment for segment in segments if segment.marker in _START_OF_FRAME), None)
    if frame is None:
        return None
    waiting = {(component, frequency) for component in frame.body[6::3] for frequency in range(64)}
    for scan in (segment for segment in segments if segment.marker == _START_OF_SCAN):
        first, last, bits = scan.body[-3:] if frame.marker in _PROGRESSIVE else (0, 63, 0)
        if not bits & 0x0F:
            waiting -= set(product(scan.body[1:-3:2], range(first, last + 1)))
        if not waiting:
            return scan
    return None


def _own_rows(data: bytes) -> int | None:
    """The rows that come out the same however the data goes on; None if all do."""
    closed = _decode(data + END)
    unsure = np.zeros(len(closed), bool)
    restarts = re.findall(rb"\xff([\xd0-\xd7])", data[-(1 << 17) :])
    next_restart = bytes([0xFF, 0xD0 + (restarts[-1][0] + 1) % 8 if restarts else 0xD0])
    # After a complete restart interval, a decoder skips all that comes before the next restart marker.
    for tail in (_FILLER, next_restart + _FILLER):
        unsure |= (closed != _decode(data + tail + END)).reshape(len(closed), -1).any(1)
    if not unsure.any():
        return None
    # Blocks in this row may be wrong yet alike in both, and colour is interpolated into the row above.
    rows = (int(unsure.argmax()) - 2) // _TALLEST_BLOCK * _TALLEST_BLOCK
    if rows <= 0:
        raise ImageError("truncated JPEG: the file ends within the first rows of its picture")
    return rows


def _decode(content: bytes) -> np.ndarray:
    return np.asarray(Image.open(io.BytesIO(content), formats=["JPEG"]))
