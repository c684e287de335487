"""Recognising image files by their first bytes."""

import io
import re
import struct
from pathlib import Path
from typing import BinaryIO

PILLOW_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF", "BMP", "GIF")
FLOAT_TIFF = "floating-point TIFF is not supported: export it with 8 or 16 bits per channel"

_SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG\r\n",
    "TIFF": rb"II[*+]\x00|MM\x00[*+]",
    "WebP": rb"RIFF....WEBP",
    "AVIF": rb"....ftypavi[fs]",
    "HEIC": rb"....ftyp(hei[cxms]|hev[cxms]|mif1|msf1)",
    "BMP": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\x00\x00\x00",
    "GIF": rb"GIF8[79]a",
}
_SUFFIXES = {
    ".jpg",
    ".jpeg",
    ".jfif",
    ".mpo",
    ".png",
    ".tif",
    ".tiff",
    ".webp",
    ".avif",
    ".heic",
    ".heif",
    ".bmp",
    ".gif",
}
_HEAD_BYTES = 32


def seems_image(path: Path) -> bool:
    """Whether a file in a folder deserves a try. A broken or unreadable picture does, so that it gets reported."""
    if path.name.startswith("._"):  # macOS leaves these beside photos on foreign drives, with the photo's suffix
        return _starts_like_image(path)
    return path.suffix.lower() in _SUFFIXES or _starts_like_image(path)


def why_unidentified(file: BinaryIO) -> str:
    """Name the cause when Pillow opens nothing."""
    file.seek(0)
    head = file.read(_HEAD_BYTES)
    if not head:
        return "the file is empty"
    name = _sniff(head)
    if name is None:
        return f"not an image in a supported format ({', '.join(_SIGNATURES)})"
    if name == "JPEG" and _jpeg_precision(file) == 12:
        return "12-bit JPEG is not supported: export it as 8-bit JPEG or 16-bit PNG"
    if name == "TIFF" and _is_float_tiff(file):
        return FLOAT_TIFF
    return f"damaged, truncated or unsupported {name} file"


def boxes_overrun(file: BinaryIO) -> bool:
    """Whether a HEIC or AVIF file ends before its picture data does. libheif would leave the lost tiles blank."""
    size, start = file.seek(0, io.SEEK_END), 0
    while start + 16 <= size:
        file.seek(start)
        length, name, long_length = struct.unpack(">I4sQ", file.read(16))
        length = long_length if length == 1 else length
        if start + length > size:
            return name == b"mdat"  # other overruns are makers' trailers, not boxes
        if length < 8:
            break
        start += length
    return False


def _starts_like_image(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return _sniff(file.read(_HEAD_BYTES)) is not None
    except OSError:
        return True


def _sniff(head: bytes) -> str | None:
    return next((name for name, pattern in _SIGNATURES.items() if re.match(pattern, head, re.DOTALL)), None)


def _jpeg_precision(file: BinaryIO) -> int | None:
    file.seek(2)
    while len(segment := file.read(5)) == 5 and segment[0] == 0xFF:
        if segment[1] in (0xC0, 0xC1, 0xC2, 0xC3, 0xC9, 0xCA):  # the start-of-frame markers
            return segment[4]
        file.seek(int.from_bytes(segment[2:4]) - 3, 1)
    return None


def _is_float_tiff(file: BinaryIO) -> bool:
    from PIL.TiffImagePlugin import SAMPLEFORMAT, ImageFileDirectory_v2

    file.seek(0)
    tags = ImageFileDirectory_v2(file.read(8))
    file.seek(tags.next or 0)
    tags.load(file)
    return 3 in tags.get(SAMPLEFORMAT, ())
