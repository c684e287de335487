"""The one loader: any supported file to upright 8-bit RGB."""

import hashlib
import io
import math
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageOps

from forensic_cli.errors import ImageError, reason
from forensic_cli.imaging.colour import to_rgb
from forensic_cli.imaging.decoding import decode, open_image
from forensic_cli.imaging.formats import sniff
from forensic_cli.imaging.jpeg import split_exif
from forensic_cli.imaging.metadata import Metadata
from forensic_cli.imaging.operations import halve
from forensic_cli.imaging.stored import OVER_PIXEL_LIMIT, Stored, check_size
from forensic_cli.results import Box

FILE_LIMIT = 1_000_000_000  # bytes
_CHUNK = 1 << 22
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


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
    content: bytes = field(default=b"", repr=False)  # the file itself, or the JPEG that a JPEG XL holds
    damage: str | None = None  # a sentence on what is wrong with the file
    intact: Box | None = None  # the upright part that the file really holds, if not all
    full_size: tuple[int, int] | None = None  # its upright width and height, if `pixels` is a smaller copy

    @property
    def size(self) -> tuple[int, int]:
        return self.full_size or (self.pixels.shape[1], self.pixels.shape[0])

    def reduced(self, side: float) -> np.ndarray:
        """The pixels, halved while they stay well above the area of this square. Detectors shrink on from there."""
        halves = vars(self).setdefault("_halves", {0: self.pixels})
        count = max(0, int(math.log2(min(math.sqrt(self.pixels.size / 3) / (1.5 * side), *self.pixels.shape[:2]))))
        for level in range(len(halves), count + 1):
            halves[level] = halve(halves[level - 1])
        return halves[count]

    def part(self, box: Box) -> "Picture":
        left, top, right, bottom = box
        return replace(self, pixels=np.ascontiguousarray(self.pixels[top:bottom, left:right]), intact=None)

    def intact_part(self) -> "Picture":
        """It starts at the first stored row, so JPEG's block grid stays in place."""
        return self.part(self.intact) if self.intact else self


# A path, a file's bytes, a Pillow image, or an H×W×3 uint8 RGB array.
ImageSource = str | os.PathLike[str] | bytes | Image.Image | np.ndarray | Picture


def as_picture(image: ImageSource, least_area: int | None = None) -> Picture:
    if isinstance(image, Picture):
        return image
    if isinstance(image, Image.Image):  # it may have been changed since it was opened, so its file is not read
        with _plain_errors():
            check_size(*image.size)
            return Picture(to_rgb(ImageOps.exif_transpose(image), 255, None, False))
    if not isinstance(image, np.ndarray):
        return load_picture(image if isinstance(image, bytes) else Path(image), least_area=least_area)
    if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or not image.size:
        raise ImageError(f"an array must be H×W×3 uint8 RGB, not {image.shape} {image.dtype}")
    return Picture(np.ascontiguousarray(image))


def over_file_limit() -> str:
    return f"too large: the limit is {FILE_LIMIT / 10**9:g} GB a file"


def read_limited(file: IO[bytes]) -> bytes:
    """The rest of a file or stream. Raises ImageError past FILE_LIMIT, at once where the size is known."""
    too_large = ImageError(over_file_limit())
    with suppress(OSError):  # a stream in memory has no descriptor
        if os.fstat(file.fileno()).st_size > FILE_LIMIT:
            raise too_large
    content = io.BytesIO()
    while chunk := file.read(_CHUNK):
        if content.tell() + len(chunk) > FILE_LIMIT:
            raise too_large
        content.write(chunk)
    return content.getvalue()


def load_picture(
    source: Path | bytes,
    background: int = 255,
    full_scale: bool = False,
    page: int | None = None,
    least_area: int | None = None,
) -> Picture:
    """Decode a file, recognised by its content. Raises ImageError with a one-line cause.

    `full_scale`: in 16-bit grey, white is 65,535 however dark the picture is.
    `page`: a later page of a TIFF, counted from 0.
    `least_area`: so many pixels will do, where a smaller picture is quicker to decode.
    """
    with _plain_errors():
        file = _read(source)
        content = _unwrapped(file)
        stored = _decode(content, page, least_area)
        turn = None if stored.turned else _TURNS.get(stored.orientation)
        if turn is not None:
            stored = replace(stored, image=stored.image.transpose(turn))
        pixels = to_rgb(stored.image, background, stored.colour, full_scale)
    return Picture(
        pixels,
        stored.sha256 or hashlib.sha256(file).hexdigest(),
        stored.format,
        stored.frame,
        stored.frames,
        stored.orientation,
        stored.luma_table,
        stored.metadata,
        content,
        damage=stored.damage or ("Some of the file's metadata is damaged." if stored.metadata.damaged else None),
        intact=_upright_box(stored.rows, pixels, stored.orientation) if stored.rows else None,
        full_size=stored.size and (stored.size[::-1] if stored.orientation > 4 else stored.size),
    )


def load_whole(source: Path | bytes, background: int = 255, full_scale: bool = False) -> Picture:
    """For training and scoring, where a part of a picture will not do."""
    picture = load_picture(source, background, full_scale)
    if picture.intact:
        raise ImageError("truncated image: the file ends within its picture data")
    return picture


def load_map(path: Path) -> np.ndarray:
    """A mask as H×W×3. In those, transparent means unmarked."""
    return load_whole(path, background=0).pixels


def describe_encoding(path: Path) -> str:
    """How a file was saved: the format and, for JPEG, a tag of its quantisation tables."""
    with _plain_errors():
        content = _unwrapped(_read(path))
        if (name := sniff(content)) != "JPEG":
            return str(name)
        tables = getattr(open_image(split_exif(content)[0]), "quantization", {})
        return f"JPEG {hashlib.sha256(repr(sorted(tables.items())).encode()).hexdigest()[:8]}"


def _unwrapped(content: bytes) -> bytes:
    if sniff(content) != "JPEG XL":
        return content
    from forensic_cli.imaging import jpeg_xl

    return jpeg_xl.recompressed_jpeg(content) or content


def _decode(content: bytes, page: int | None, least_area: int | None) -> Stored:
    if sniff(content) != "JPEG XL":
        return decode(content, page, least_area)
    from forensic_cli.imaging import jpeg_xl

    return jpeg_xl.decode(content)


def _upright_box(rows: int, pixels: np.ndarray, orientation: int) -> Box:
    """Where the first stored rows lie in the upright picture."""
    height, width = pixels.shape[:2]
    if orientation <= 4:
        return (0, 0, width, rows) if orientation <= 2 else (0, height - rows, width, height)
    return (0, 0, rows, height) if orientation in (5, 8) else (width - rows, 0, width, height)


def _read(source: Path | bytes) -> bytes:
    with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
        return source if isinstance(source, bytes) and len(source) <= FILE_LIMIT else read_limited(file)


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Pillow warns of odd metadata, which does not alter the pixels
            yield
    except ImageError:
        raise
    except Image.DecompressionBombError as error:
        raise ImageError(f"too large: {OVER_PIXEL_LIMIT}") from error
    except MemoryError as error:
        raise ImageError("not enough memory to decode it") from error
    except Exception as error:  # on damaged data, decoders raise anything from SyntaxError to struct.error
        from_system = isinstance(error, OSError) and error.errno
        raise ImageError(reason(error) if from_system else f"damaged or truncated image: {reason(error)}") from error
