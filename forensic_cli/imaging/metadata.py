"""What a file says about itself, lifted out undigested."""

import struct
from dataclasses import dataclass, field
from typing import Any

from PIL import ExifTags, Image, TiffTags

from forensic_cli.imaging.packets import xmp_packets
from forensic_cli.imaging.stealth import hidden_text

_EXIF_PREFIX = b"Exif\x00\x00"
_NUMBERS = (TiffTags.SHORT, TiffTags.LONG, TiffTags.RATIONAL)


@dataclass(frozen=True)
class Metadata:
    tags: dict[int, Any] = field(default_factory=dict)  # EXIF, main and photo directories together
    gps: dict[int, Any] = field(default_factory=dict)
    thumbnail: bytes = b""  # a JPEG
    xmp: bytes = b""
    text: dict[str, str] = field(default_factory=dict)  # PNG's keyword chunks, a comment, and text in the alpha channel
    damaged: bool = False
    more_xmp: tuple[bytes, ...] = ()  # further packets

    @property
    def orientation(self) -> int:
        code = self.tags.get(ExifTags.Base.Orientation)
        return next((known for known in range(1, 9) if known == code), 1)


def read_metadata(image: Image.Image, content: bytes = b"") -> Metadata:
    text = {str(key): value for key, value in image.info.items() if isinstance(value, str)}
    if isinstance(comment := image.info.get("comment"), bytes):
        text["comment"] = comment.decode(errors="replace")
    if hidden := hidden_text(image):
        text["alpha channel"] = hidden
    block = stored.removeprefix(_EXIF_PREFIX) if isinstance(stored := image.info.get("exif"), bytes) else b""
    tags, damaged = _survey(block)
    gps: dict[int, Any] = {}
    thumbnail = b""
    try:
        exif = image.getexif()
        tags = dict(exif) | tags
        tags = exif.get_ifd(ExifTags.IFD.Exif) | tags
        gps = dict(exif.get_ifd(ExifTags.IFD.GPSInfo))
        preview = exif.get_ifd(ExifTags.IFD.IFD1)
        start, length = (preview.get(tag, 0) for tag in (ExifTags.Base.JpegIFOffset, ExifTags.Base.JpegIFByteCount))
        thumbnail = block[start : start + length]
    except Exception:  # broken directories raise all sorts, and must not cost the picture
        damaged = True
    xmp, *more_xmp = xmp_packets(image, tags, content) or [b""]
    return Metadata(tags, gps, thumbnail, xmp, text, damaged, tuple(more_xmp))


def _survey(block: bytes) -> tuple[dict[int, Any], bool]:
    """The orientation tag, and whether the main directory is damaged. Pillow stops, unheard, at its first bad entry."""
    order = {b"II": "<", b"MM": ">"}.get(block[:2])
    found: dict[int, Any] = {}
    if order is None:
        return found, bool(block)
    damaged = False
    try:
        (start,) = struct.unpack_from(order + "I", block, 4)
        for index in range(struct.unpack_from(order + "H", block, start)[0]):
            entry = start + 2 + 12 * index
            tag, kind, count, place = struct.unpack_from(order + "HHII", block, entry)
            if (tag, kind, count) == (ExifTags.Base.Orientation, TiffTags.SHORT, 1):
                found[tag] = struct.unpack_from(order + "H", block, entry + 8)[0]
            mistyped = kind == TiffTags.ASCII and TiffTags.lookup(tag).type in _NUMBERS
            damaged |= mistyped or kind not in TiffTags.TYPES or (count > 4 and place + count > len(block))
    except struct.error:
        damaged = True
    return found, damaged
