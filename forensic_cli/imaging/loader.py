"""The one loader: any supported file to upright 8-bit RGB."""

import ctypes
import hashlib
import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError
from PIL.JpegImagePlugin import JpegImageFile

from forensic_cli.errors import ImageError, reason
from forensic_cli.imaging.colour import to_rgb
from forensic_cli.imaging.cut_jpeg import Mended, mend_jpeg, rows_before_filling
from forensic_cli.imaging.formats import PILLOW_FORMATS, boxes_overrun, why_unidentified
from forensic_cli.imaging.hdr import is_pq, tone_map
from forensic_cli.imaging.metadata import Metadata, read_metadata
from forensic_cli.results import Box

PIXEL_LIMIT = 250_000_000
FILE_LIMIT = 1_000_000_000  # bytes
_PIXEL_LIMIT_TEXT = f"the limit is {PIXEL_LIMIT // 10**6} megapixels"
_CHUNK = 1 << 22

pillow_heif.register_heif_opener()
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, PIXEL_LIMIT)  # Pillow's own limit refuses 200 MP phones
with suppress(AttributeError, OSError):  # libtiff prints what Pillow then raises; not every build lets us stop it
    ctypes.CDLL(Image.core.__file__).TIFFSetErrorHandler(None)


@dataclass(frozen=True)
class Picture:
    pixels: np.ndarray  # H×W×3, uint8, RGB, upright
    sha256: str | None = None  # of the file
    format: str | None = None
    frame: int = 1  # the one that was read, counted from 1
    frames: int = 1
    orientation: int = 1  # the EXIF code that was applied; compression traces lie in the stored direction
    luma_table: np.ndarray | None = None  # 8×8, a JPEG's quantisation steps
    metadata: Metadata = field(default_factory=Metadata, repr=False)
    content: bytes = field(default=b"", repr=False)  # the file itself
    damage: str | None = None  # a sentence on what is wrong with the file
    intact: Box | None = None  # the upright part that the file really holds, if not all

    def intact_part(self) -> "Picture":
        """It starts at the first stored row, so JPEG's block grid stays in place."""
        if self.intact is None:
            return self
        left, top, right, bottom = self.intact
        return replace(self, pixels=np.ascontiguousarray(self.pixels[top:bottom, left:right]), intact=None)


def read_limited(file: BinaryIO) -> bytes:
    """The rest of a file or stream. Raises ImageError past FILE_LIMIT, at once where the size is known."""
    too_large = ImageError(f"too large: the limit is {FILE_LIMIT / 10**9:g} GB a file")
    with suppress(OSError):  # a stream in memory has no descriptor
        if os.fstat(file.fileno()).st_size > FILE_LIMIT:
            raise too_large
    content = io.BytesIO()
    while chunk := file.read(_CHUNK):
        if content.tell() + len(chunk) > FILE_LIMIT:
            raise too_large
        content.write(chunk)
    return content.getvalue()


def load_picture(source: Path | bytes, background: int = 255) -> Picture:
    """Decode a file, recognised by its content. Raises ImageError with a one-line cause."""
    with _plain_errors():
        content = _read(source)
        image = _open(content)
        is_jpeg = isinstance(image, JpegImageFile)
        mended = mend_jpeg(content) if is_jpeg else Mended(content)
        if mended.content is not content:
            image = _open(mended.content)
        format_, frame, height = "JPEG" if is_jpeg else image.format, image.tell() + 1, image.height
        image.load()
        rows = rows_before_filling(content, image) if is_jpeg and mended.content is content else mended.rows
        metadata, table = read_metadata(image), _luma_table(image)
        ImageOps.exif_transpose(image, in_place=True)
        pixels = to_rgb(image, background)
        if is_pq(image, io.BytesIO(content)):
            pixels = tone_map(pixels)
        frames = getattr(image, "n_frames", 1)
    orientation = metadata.tags.get(ExifTags.Base.Orientation, 1)
    orientation = int(orientation) if orientation in range(1, 9) else 1
    cut = rows and f"The file is cut short: only the {rows * 100 // height}% of the picture that it holds was analysed."
    return Picture(
        pixels,
        hashlib.sha256(content).hexdigest(),
        format_,
        frame,
        frames,
        orientation,
        table,
        metadata,
        content,
        damage=cut or mended.damage,
        intact=_upright_box(rows, pixels, orientation) if rows else None,
    )


def load_whole(source: Path | bytes, background: int = 255) -> Picture:
    """For training and scoring, where a part of a picture will not do."""
    picture = load_picture(source, background)
    if picture.intact:
        raise ImageError("truncated image: the file ends within its picture data")
    return picture


def load_map(path: Path) -> np.ndarray:
    """A mask or heatmap as H×W×3. In those, transparent means unmarked."""
    return load_whole(path, background=0).pixels


def describe_encoding(path: Path) -> str:
    """How a file was saved, from its header alone: the format and, for JPEG, a tag of its quantisation tables."""
    with _plain_errors():
        image = _open(_read(path))
        tables = getattr(image, "quantization", None)
        if not tables:
            return str(image.format)
        return f"JPEG {hashlib.sha256(repr(sorted(tables.items())).encode()).hexdigest()[:8]}"


def _luma_table(image: Image.Image) -> np.ndarray | None:
    if not isinstance(image, JpegImageFile) or image.mode == "CMYK":
        return None
    table = image.quantization.get(image.layer[0][3])
    return None if table is None else np.reshape(table, (8, 8)).clip(1)


def _upright_box(rows: int, pixels: np.ndarray, orientation: int) -> Box:
    """Where the first stored rows lie in the upright picture."""
    height, width = pixels.shape[:2]
    if orientation <= 4:
        return (0, 0, width, rows) if orientation <= 2 else (0, height - rows, width, height)
    return (0, 0, rows, height) if orientation in (5, 8) else (width - rows, 0, width, height)


def _read(source: Path | bytes) -> bytes:
    with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
        return source if isinstance(source, bytes) and len(source) <= FILE_LIMIT else read_limited(file)


def _open(content: bytes) -> Image.Image:
    try:
        image = Image.open(io.BytesIO(content), formats=PILLOW_FORMATS)
    except UnidentifiedImageError:
        raise ImageError(why_unidentified(io.BytesIO(content))) from None
    if image.width * image.height >= PIXEL_LIMIT:
        raise ImageError(f"too large at {image.width}×{image.height}: {_PIXEL_LIMIT_TEXT}")
    if image.format in ("HEIF", "AVIF") and boxes_overrun(io.BytesIO(content)):
        raise ImageError("damaged or truncated image: the file ends within its picture data")
    return image


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Pillow warns of odd metadata, which does not alter the pixels
            yield
    except ImageError:
        raise
    except Image.DecompressionBombError as error:
        raise ImageError(f"too large: {_PIXEL_LIMIT_TEXT}") from error
    except MemoryError as error:
        raise ImageError("not enough memory to decode it") from error
    except Exception as error:  # on damaged data, decoders raise anything from SyntaxError to struct.error
        from_system = isinstance(error, OSError) and error.errno
        raise ImageError(reason(error) if from_system else f"damaged or truncated image: {reason(error)}") from error
