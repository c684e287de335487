"""JPEG XL, through imagecodecs' libjxl."""

from bisect import bisect_left
from contextlib import suppress
from dataclasses import replace

import imagecodecs
import numpy as np
from PIL import Image

from forensic_cli.errors import ImageError
from forensic_cli.imaging.formats import boxes
from forensic_cli.imaging.hdr import srgb_levels
from forensic_cli.imaging.jpeg_xl_header import Header, read_header, with_12_bits
from forensic_cli.imaging.metadata import read_metadata
from forensic_cli.imaging.png import TEXT_LIMIT
from forensic_cli.imaging.stored import Stored, check_size

MOST_FRAMES = 4096
_BARE = b"\xff\x0a"  # a codestream with no container


def recompressed_jpeg(content: bytes) -> bytes | None:
    """The very JPEG that the file was made from, if it was, with all of its compression traces."""
    if any(name == b"jbrd" for name, _ in _boxes(content)):
        _checked_header(_codestream(content))
        with suppress(ValueError, imagecodecs.JpegxlError):  # editing the metadata breaks the way back
            return bytes(imagecodecs.jpegxl_decode_jpeg(content, numthreads=1))
    return None


def decode(content: bytes) -> Stored:
    codestream = _codestream(content)
    header = _checked_header(codestream)
    if header.cmyk:
        raise ImageError("CMYK JPEG XL is not supported: export it as RGB")
    if header.comes_linear and header.lossy and header.depth == 8:  # 8 linear bits would leave shadows in bands
        codestream = with_12_bits(codestream, header)
        header = read_header(codestream)
    first = _frame(codestream, 0)
    image = Image.fromarray(_to_8_bits(first, header))
    whole = _attach_metadata(image, content)
    metadata = read_metadata(image)
    metadata = metadata if whole else replace(metadata, damaged=True)
    frames = _count_frames(codestream, first) if header.animated else 1
    # The codestream's orientation overrides EXIF's.
    return Stored(image, "JXL", metadata, header.orientation, colour=header.colour, frames=frames)


def _boxes(content: bytes) -> list[tuple[bytes, memoryview]]:
    if content.startswith(_BARE):
        return [(b"jxlc", memoryview(content))]
    return [(name, memoryview(content)[start:end]) for name, start, end in boxes(content)]


def _codestream(content: bytes) -> bytes:
    parts = (body[4:] if name == b"jxlp" else body for name, body in _boxes(content) if name in (b"jxlc", b"jxlp"))
    return b"".join(parts)


def _checked_header(codestream: bytes) -> Header:
    header = read_header(codestream)
    check_size(header.width, header.height)
    return header


def _frame(codestream: bytes, index: int, out: np.ndarray | None = None) -> np.ndarray:
    return imagecodecs.jpegxl_decode(codestream, index=index, keeporientation=True, numthreads=1, out=out)


def _count_frames(codestream: bytes, first: np.ndarray) -> int:
    """One frame in memory at a time. Past the last, the decoder leaves its output untouched."""
    noise = np.resize(np.random.default_rng(0).integers(0, 256, 4099).astype(first.dtype), first.shape)

    def is_missing(index: int) -> bool:
        try:
            return np.array_equal(_frame(codestream, index, noise.copy()), noise)
        except (IndexError, RuntimeError, ValueError):
            return True

    return bisect_left(range(MOST_FRAMES), True, lo=1, key=is_missing)


def _to_8_bits(values: np.ndarray, header: Header) -> np.ndarray:
    if values.shape[:2] != (header.height, header.width):  # grey with further channels comes plane by plane
        values = values[0]
    if values.ndim == 3 and not header.alpha:
        values = values[..., :3]
    white = 1 if values.dtype.kind == "f" else 2**header.depth - 1
    if white == 255 and not header.comes_linear:
        return values
    levels = np.empty(values.shape, np.uint8)
    for row, narrow in zip(values, levels, strict=True):
        shares = np.nan_to_num(row / np.float32(white)).clip(0, 1)
        narrow[:] = srgb_levels(shares) if header.comes_linear else np.rint(255 * shares)
        if header.alpha:
            narrow[:, -1] = np.rint(255 * shares[:, -1])
    return levels


def _attach_metadata(image: Image.Image, content: bytes) -> bool:
    """Whether all of it could be unpacked."""
    whole = True
    for name, body in _boxes(content):
        if name == b"brob" and (name := bytes(body[:4])) in (b"Exif", b"xml "):
            try:
                body = memoryview(imagecodecs.brotli_decode(bytes(body[4:]), out=TEXT_LIMIT))
            except imagecodecs.BrotliError:
                whole = False
                continue
        if name == b"Exif":
            image.info["exif"] = bytes(body[4 + int.from_bytes(body[:4]) :])
        elif name == b"xml ":
            image.info["xmp"] = bytes(body[:TEXT_LIMIT])
    return whole
