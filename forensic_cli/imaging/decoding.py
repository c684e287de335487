"""Decoding with Pillow, which gives up on damage that viewers pass over."""

import ctypes
import io
import math
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import IO

import pillow_heif
from PIL import Image, PngImagePlugin, UnidentifiedImageError

from forensic_cli.errors import ImageError
from forensic_cli.imaging import jpeg, png, tiff
from forensic_cli.imaging.formats import (
    PILLOW_FORMATS,
    RAW_REFUSAL,
    boxes_overrun,
    sniff,
    why_unidentified,
    without_exif_item,
)
from forensic_cli.imaging.hdr import colour_codes
from forensic_cli.imaging.metadata import read_metadata
from forensic_cli.imaging.stored import PIXEL_LIMIT, Stored, check_size

PIXELS_PER_BYTE = 10  # as HEIC and AVIF compress a photo

pillow_heif.register_heif_opener()
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, PIXEL_LIMIT)  # Pillow's own limit refuses 200 MP phones
PngImagePlugin.MAX_TEXT_CHUNK = max(PngImagePlugin.MAX_TEXT_CHUNK, png.TEXT_LIMIT)
with suppress(AttributeError, OSError):  # libtiff prints what Pillow then raises; not every build lets us stop it
    ctypes.CDLL(Image.core.__file__).TIFFSetErrorHandler(None)


def decode(content: bytes, page: int | None = None, least_area: int | None = None) -> Stored:
    match sniff(content):
        case "JPEG":
            return _decode_jpeg(content, least_area)
        case "PNG":
            return _decode_despite_metadata(content, png.without_bad_metadata)
        case "AVIF":
            return _decode_despite_metadata(content, without_exif_item)
        case "TIFF":
            return _decode_tiff(content, page)
        case "RAW":
            raise ImageError(RAW_REFUSAL)
    return _decode_plainly(content)


def open_image(content: bytes) -> Image.Image:
    """Reads the header only."""
    try:
        image = Image.open(io.BytesIO(content), formats=PILLOW_FORMATS)
    except UnidentifiedImageError:
        raise ImageError(why_unidentified(content)) from None
    check_size(*image.size)
    if image.format in ("HEIF", "AVIF") and boxes_overrun(content):
        raise ImageError("damaged or truncated image: the file ends within its picture data")
    return image


def likely_pixels(file: IO[bytes]) -> int:
    """From a header that Python alone reads, or else from the file's size: no native decoder sees it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return math.prod(Image.open(file, formats=("JPEG", "PNG", "TIFF", "BMP", "GIF")).size)
    except UnidentifiedImageError:
        return min(PIXEL_LIMIT, PIXELS_PER_BYTE * file.seek(0, io.SEEK_END))


def _decode_plainly(content: bytes, damage: str | None = None) -> Stored:
    image = open_image(content)
    frame = image.tell() + 1
    image.load()
    metadata = read_metadata(image, content)
    try:
        frames = getattr(open_image(content) if image.format == "GIF" else image, "n_frames", 1)
    except Exception:  # a GIF is counted by reading it through
        frames, damage = 1, "The file is damaged after its first frame, which is whole."
    colour = colour_codes(image, content)
    return Stored(image, str(image.format), metadata, metadata.orientation, False, colour, frame, frames, damage=damage)


def _decode_despite_metadata(content: bytes, strip: Callable[[bytes], bytes]) -> Stored:
    try:
        return _decode_plainly(content)
    except Exception:  # if the metadata was not the cause, the second try raises again
        if (plain := strip(content)) == content:
            raise
    return _decode_plainly(plain, "Some of the file's metadata is damaged or too large, and was not read.")


def _decode_jpeg(content: bytes, least_area: int | None) -> Stored:
    plain, exif = jpeg.split_exif(content)  # Pillow reads EXIF as it opens a file, and can fail on it
    header = open_image(plain)
    mended = jpeg.mend(plain)
    image = header if mended.content is plain else open_image(mended.content)
    size = image.size
    if least_area and image is header:
        share = math.sqrt(least_area / math.prod(size))
        image.draft(None, (math.ceil(size[0] * share), math.ceil(size[1] * share)))
    image.load()
    rows = jpeg.rows_before_filling(plain, image) if image is header else mended.rows
    if rows and image.size != size:
        return _decode_jpeg(content, None)
    if exif:
        image.info["exif"] = exif
    metadata, damage = read_metadata(image), mended.damage
    if rows:
        damage = (
            f"The file is cut short: only the {rows * 100 // image.height}% of the picture that it holds was analysed."
        )
    frames, table = getattr(image, "n_frames", 1), jpeg.luma_table(image)
    stored = Stored(image, "JPEG", metadata, metadata.orientation, frames=frames, luma_table=table, rows=rows)
    return replace(stored, damage=damage, size=size if image.size != size else None)


def _decode_tiff(content: bytes, page: int | None) -> Stored:
    pages = tiff.survey(content)
    image = open_image(content)
    image.seek(index := pages.main if page is None else page)
    check_size(*image.size)
    sha256 = None if page is None else tiff.page_hash(image.tag_v2, content)  # type: ignore[attr-defined]
    metadata = read_metadata(image)  # first, since loading applies the orientation and drops its tag
    image.load()
    stored = Stored(image, "TIFF", metadata, metadata.orientation, True, colour_codes(image, content), index + 1)
    return replace(stored, frames=pages.total, damage=pages.damage if page is None else None, sha256=sha256)
