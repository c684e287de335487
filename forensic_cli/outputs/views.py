"""The report's pictures. None is stretched to its own range, which would make clean photos glow."""

import base64
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from forensic_cli.imaging.operations import encode, jpeg_round_trip, resize_map, shape_of, shrink_to, to_uint8

GLOW = np.array([0, 200, 255], np.float32)  # not a verdict's colour: a view accuses nobody
ERROR_LEVEL_QUALITY, ERROR_LEVEL_GAIN = 90, 20
LARGEST_JPEG_SIDE = 65_500
CLOSE_UP_SIDE, CLOSE_UP_AREA = 1200, 3_000_000  # the most for one, and for those of one picture

Pictures = dict[str, Any]  # for a template: data URLs, SVG paths and sizes


def data_url(pixels: np.ndarray, quality: int) -> str:
    return encoded_url(encode(pixels, "WEBP", quality=quality, method=2), "webp")


def encoded_url(content: bytes, format_: str) -> str:
    return f"data:image/{format_};base64,{base64.b64encode(content).decode()}"


def close_ups(pixels: np.ndarray, boxes: Sequence[Sequence[int]]) -> list[Pictures]:
    """Each box with some of what surrounds it, pixel for pixel unless it is large or they are many."""
    crops, room = [], CLOSE_UP_AREA
    for box in boxes:
        margin = max(24, max(box[2] - box[0], box[3] - box[1]) // 6)
        left, top = (min(max(0, edge - margin), side - 1) for edge, side in zip(box, pixels.shape[1::-1], strict=False))
        part = pixels[top : max(top + 1, box[3] + margin), left : max(left + 1, box[2] + margin)]
        shown = shrink_to(part, CLOSE_UP_SIDE if room > 0 else CLOSE_UP_SIDE // 4)
        (height, width), scale = shape_of(shown), max(shape_of(shown)) / max(shape_of(part))
        room -= height * width
        inner = np.rint(np.subtract(box, (left, top) * 2) * scale).astype(int) + np.array((-3, -3, 3, 3))
        crop: Pictures = {
            "source": data_url(np.ascontiguousarray(shown), 90),
            "outline": boxed([inner.tolist()]),
            "box": box,
        }
        crops.append(crop | {"width": width, "height": height, "scale": scale})
    return crops


def boxed(boxes: Sequence[Sequence[int]]) -> str:
    """An SVG path."""
    return "".join("M{0},{1}H{2}V{3}H{0}Z".format(*box) for box in boxes)


def glowing(pixels: np.ndarray, view: np.ndarray) -> np.ndarray:
    """A 0..1 map on a dim, grey copy of the picture."""
    weight = 0.8 * resize_map(view.astype(np.float32), shape_of(pixels))[..., None]
    return to_uint8(0.6 * cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)[..., None] * (1 - weight) + weight * GLOW)


def error_levels(pixels: np.ndarray, side: int) -> np.ndarray:
    """Error-level analysis (Krawetz 2007): how much each place changes when it is saved once more."""
    pixels = shrink_to(pixels, LARGEST_JPEG_SIDE)
    errors = cv2.absdiff(pixels, jpeg_round_trip(pixels, ERROR_LEVEL_QUALITY, "4:4:4"))
    return shrink_to(cv2.convertScaleAbs(errors, alpha=ERROR_LEVEL_GAIN), side)


def outline(mask: np.ndarray, side: int) -> str:
    """An SVG path, in the mask's own pixels."""
    small = shrink_to(mask * np.uint8(255), side)
    contours, _ = cv2.findContours((small > 63).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    scale = np.divide(mask.shape[::-1], small.shape[::-1])
    polygons = (np.rint((cv2.approxPolyDP(contour, 0.7, True)[:, 0] + 0.5) * scale) for contour in contours)
    return "".join("M" + " ".join(f"{x:.0f},{y:.0f}" for x, y in polygon) + "Z" for polygon in polygons)
