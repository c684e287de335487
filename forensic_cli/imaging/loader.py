"""The one loader: any supported file to upright 8-bit RGB."""

import ctypes
import hashlib
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError
from PIL.JpegImagePlugin import JpegImageFile

from forensic_cli.errors import ImageError, reason
from forensic_cli.imaging.colour import to_rgb
from forensic_cli.imaging.formats import PILLOW_FORMATS, boxes_overrun, why_unidentified
from forensic_cli.imaging.hdr import is_pq, tone_map
from forensic_cli.imaging.metadata import Metadata, read_metadata

PIXEL_LIMIT = 250_000_000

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


def load_picture(source: Path | bytes, background: int = 255) -> Picture:
    """Decode a file, recognised by its content. Raises ImageError with a one-line cause."""
    with _opened(source) as (file, image):
        format_, frame = image.format, image.tell() + 1
        image.load()
        metadata, table = read_metadata(image), _luma_table(image)
        ImageOps.exif_transpose(image, in_place=True)
        pixels = to_rgb(image, background)
        if is_pq(image, file):
            pixels = tone_map(pixels)
        frames = getattr(image, "n_frames", 1)
        file.seek(0)
        content = file.read()
    orientation = metadata.tags.get(ExifTags.Base.Orientation, 1)
    return Picture(
        pixels,
        hashlib.sha256(content).hexdigest(),
        "JPEG" if format_ == "MPO" else format_,
        frame,
        frames,
        int(orientation) if orientation in range(1, 9) else 1,
        table,
        metadata,
        content,
    )


def load_map(path: Path) -> np.ndarray:
    """A mask or heatmap as H×W×3. In those, transparent means unmarked."""
    return load_picture(path, background=0).pixels


def describe_encoding(path: Path) -> str:
    """How a file was saved, from its header alone: the format and, for JPEG, a tag of its quantisation tables."""
    with _opened(path) as (_, image):
        tables = getattr(image, "quantization", None)
        if not tables:
            return str(image.format)
        return f"JPEG {hashlib.sha256(repr(sorted(tables.items())).encode()).hexdigest()[:8]}"


def _luma_table(image: Image.Image) -> np.ndarray | None:
    if not isinstance(image, JpegImageFile) or image.mode == "CMYK":
        return None
    table = image.quantization.get(image.layer[0][3])
    return None if table is None else np.reshape(table, (8, 8)).clip(1)


@contextmanager
def _opened(source: Path | bytes) -> Iterator[tuple[BinaryIO, Image.Image]]:
    limit = f"the limit is {PIXEL_LIMIT // 10**6} megapixels"
    try:
        with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as raw, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Pillow warns of odd metadata, which does not alter the pixels
            file = raw if raw.seekable() else io.BytesIO(raw.read())
            try:
                image = Image.open(file, formats=PILLOW_FORMATS)
            except UnidentifiedImageError:
                raise ImageError(why_unidentified(file)) from None
            if image.width * image.height >= PIXEL_LIMIT:
                raise ImageError(f"too large at {image.width}×{image.height}: {limit}")
            if image.format in ("HEIF", "AVIF") and boxes_overrun(file):
                raise ImageError("damaged or truncated image: the file ends within its picture data")
            yield file, image
    except ImageError:
        raise
    except Image.DecompressionBombError as error:
        raise ImageError(f"too large: {limit}") from error
    except MemoryError as error:
        raise ImageError("not enough memory to decode it") from error
    except Exception as error:  # on damaged data, decoders raise anything from SyntaxError to struct.error
        from_system = isinstance(error, OSError) and error.errno
        raise ImageError(reason(error) if from_system else f"damaged or truncated image: {reason(error)}") from error
