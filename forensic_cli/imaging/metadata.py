"""What a file says about itself, lifted out undigested."""

from dataclasses import dataclass, field
from typing import Any

from PIL import ExifTags, Image

_EXIF_PREFIX = b"Exif\x00\x00"


@dataclass(frozen=True)
class Metadata:
    tags: dict[int, Any] = field(default_factory=dict)  # EXIF, main and photo directories together
    gps: dict[int, Any] = field(default_factory=dict)
    thumbnail: bytes = b""  # a JPEG
    xmp: bytes = b""
    text: dict[str, str] = field(default_factory=dict)  # PNG's keyword chunks
    damaged: bool = False


def read_metadata(image: Image.Image) -> Metadata:
    xmp = image.info.get("xmp") or b""
    text = {str(key): value for key, value in image.info.items() if isinstance(value, str)}
    try:
        exif = image.getexif()
        tags = dict(exif) | exif.get_ifd(ExifTags.IFD.Exif)
        preview = exif.get_ifd(ExifTags.IFD.IFD1)
        start, length = (preview.get(tag, 0) for tag in (ExifTags.Base.JpegIFOffset, ExifTags.Base.JpegIFByteCount))
        thumbnail = (image.info.get("exif") or b"").removeprefix(_EXIF_PREFIX)[start : start + length]
        return Metadata(tags, dict(exif.get_ifd(ExifTags.IFD.GPSInfo)), thumbnail, xmp, text)
    except Exception:  # broken directories raise all sorts, and must not cost the picture
        return Metadata(xmp=xmp, text=text, damaged=True)
