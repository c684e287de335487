"""The report's pictures. None is stretched to its own range, which would make clean photos glow."""

import base64

import cv2
import numpy as np

from forensic_cli.imaging.operations import encode, jpeg_round_trip, resize_map, shape_of, shrink_to, to_uint8

GLOW = np.array([0, 200, 255], np.float32)  # not a verdict's colour: a view accuses nobody
ERROR_LEVEL_QUALITY, ERROR_LEVEL_GAIN = 90, 20
LARGEST_JPEG_SIDE = 65_500


def data_url(pixels: np.ndarray, quality: int) -> str:
    return "data:image/webp;base64," + base64.b64encode(encode(pixels, "WEBP", quality=quality, method=2)).decode()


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
