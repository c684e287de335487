"""Plain operations on uint8 pictures. Shapes are (height, width)."""

import io
from typing import Any

import cv2
import numpy as np
from PIL import Image

Shape = tuple[int, int]


def shape_of(pixels: np.ndarray) -> Shape:
    return pixels.shape[0], pixels.shape[1]


def scaled_shape(shape: Shape, factor: float) -> Shape:
    return max(1, round(shape[0] * factor)), max(1, round(shape[1] * factor))


def shape_within(shape: Shape, area: int) -> Shape:
    return scaled_shape(shape, min(1, (area / (shape[0] * shape[1])) ** 0.5))


def resize(pixels: np.ndarray, shape: Shape) -> np.ndarray:
    """Area averaging to shrink, bicubic to enlarge."""
    if shape_of(pixels) == shape:
        return pixels
    shrinking = shape[0] * shape[1] < pixels.shape[0] * pixels.shape[1]
    return cv2.resize(pixels, shape[::-1], interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC)


def halve(pixels: np.ndarray) -> np.ndarray:
    """Several times as fast as any other ratio. An odd last row or column is lost."""
    rows, columns = (length // 2 for length in shape_of(pixels))
    return resize(pixels[: 2 * rows, : 2 * columns], (rows, columns))


def resize_map(values: np.ndarray, shape: Shape) -> np.ndarray:
    """Bilinear, which never overshoots."""
    return cv2.resize(values, shape[::-1], interpolation=cv2.INTER_LINEAR)


def resize_mask(mask: np.ndarray, shape: Shape) -> np.ndarray:
    return resize(mask.astype(np.uint8) * 255, shape) > 127


def shrink_to(pixels: np.ndarray, longest_side: int) -> np.ndarray:
    shape = shape_of(pixels)
    return resize(pixels, scaled_shape(shape, min(1, longest_side / max(shape))))


def shrink_to_area(pixels: np.ndarray, area: int) -> np.ndarray:
    return resize(pixels, shape_within(shape_of(pixels), area))


def to_uint8(values: np.ndarray) -> np.ndarray:
    return np.rint(values).clip(0, 255).astype(np.uint8)


def blur(values: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(values, (0, 0), sigma)


def grow(mask: np.ndarray, radius: int) -> np.ndarray:
    """Dilate a boolean mask; a negative radius erodes it."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * abs(radius) + 1,) * 2)
    return (cv2.dilate if radius > 0 else cv2.erode)(mask.astype(np.uint8), disc) > 0


def as_stored(values: np.ndarray, orientation: int) -> np.ndarray:
    """Undo an EXIF orientation."""
    return as_upright(values, {6: 8, 8: 6}.get(orientation, orientation))


def as_upright(values: np.ndarray, orientation: int) -> np.ndarray:
    values = values.swapaxes(0, 1) if orientation > 4 else values
    return values[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]


def encode(pixels: np.ndarray, format_: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, format_, **options)
    return buffer.getvalue()


def encode_png(pixels: np.ndarray) -> bytes:
    """A boolean mask becomes 8-bit 0 and 255."""
    return encode(pixels * np.uint8(255) if pixels.dtype == bool else pixels, "PNG", compress_level=2)


def jpeg_round_trip(pixels: np.ndarray, quality: int, subsampling: str = "4:2:0") -> np.ndarray:
    return np.asarray(Image.open(io.BytesIO(encode(pixels, "JPEG", quality=quality, subsampling=subsampling))))
