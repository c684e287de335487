"""Laying one picture on another, through crop, scale, turn and mirror.

A placement is a 3×3 matrix from the original to the suspect, each in shares of its width and height. So it holds
for copies of either at any resolution.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from forensic_cli.comparison.features import Features
from forensic_cli.imaging.operations import Shape, blur, resize, scaled_shape, shape_of
from forensic_cli.results import Overlap

Size = tuple[int, int]  # width, height

FARTHEST_CODE = 14  # bits
FEWEST_MATCHES = 4
SLACK = 0.012  # of the suspect's mean side
LARGEST_SCALE = 40
TRACKED = 300
_CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)


class Laid(NamedTuple):
    """Both in the suspect's frame, at the resolution of the coarser."""

    original: np.ndarray
    suspect: np.ndarray
    shared: np.ndarray  # bool: where the original has pixels


def place(original: Features, suspect: Features, original_size: Size, suspect_size: Size) -> list[np.ndarray]:
    """Rough placements, the best supported first."""
    found = []
    for flip, codes in ((1, suspect.codes), (-1, suspect.mirrored().codes)):
        first, second = _matches(original.codes, codes)
        if len(first) < FEWEST_MATCHES:
            continue
        source = original.places[first] * original_size * (flip, 1)
        target = suspect.places[second] * suspect_size
        slack = SLACK * math.sqrt(math.prod(suspect_size))
        matrix, inliers = cv2.estimateAffinePartial2D(source, target, ransacReprojThreshold=slack, maxIters=3000)
        if matrix is not None and (support := len(np.unique(target[inliers[:, 0] > 0], axis=0))) >= FEWEST_MATCHES:
            to_pixels = np.diag([original_size[0] * flip, original_size[1], 1])
            placement = np.diag([*np.divide(1, suspect_size), 1]) @ _square(matrix) @ to_pixels
            if _is_plausible(placement):
                found.append((support, placement))
    return [placement for _, placement in sorted(found, key=lambda each: -each[0])]


def refine(original: np.ndarray, suspect: np.ndarray, placement: np.ndarray, area: int) -> np.ndarray | None:
    """To a fraction of a pixel, by following small patches of two grey pictures. It may stretch, as exports do."""
    laid = lay(original, suspect, placement, area)
    first, second = (even_contrast(grey) for grey in laid[:2])
    inner = cv2.erode(laid.shared.view(np.uint8), np.ones((9, 9)))
    distance = max(4, math.sqrt(inner.sum() / TRACKED) / 1.5)
    points = cv2.goodFeaturesToTrack(second, TRACKED, 0.01, distance, mask=inner)
    if points is None or len(points) < 2 * FEWEST_MATCHES:
        return None
    moved, tracked, _ = cv2.calcOpticalFlowPyrLK(second, first, points, None, winSize=(15, 15), maxLevel=2)
    source, target = moved[tracked > 0], points[tracked > 0]
    if len(source) < 2 * FEWEST_MATCHES:
        return None
    correction, _ = cv2.estimateAffine2D(source, target, ransacReprojThreshold=0.7)
    if correction is None:
        return None
    to_pixels = _to_pixels(shape_of(second))
    placement = np.linalg.inv(to_pixels) @ _square(correction) @ to_pixels @ placement
    return placement if _is_plausible(placement) else None


def lay(original: np.ndarray, suspect: np.ndarray, placement: np.ndarray, area: float) -> Laid:
    """`area`: the most pixels that the result may have."""
    # How many of the original's pixels would cover the suspect's frame.
    available = math.prod(shape_of(original)) / abs(np.linalg.det(placement))
    own = math.prod(shape_of(suspect))
    suspect = resize(suspect, scaled_shape(shape_of(suspect), min(1, math.sqrt(min(area, available) / own))))
    factor = math.sqrt(math.prod(shape_of(suspect)) / available)
    if factor < 0.9:  # a warp alone would alias
        original = resize(original, scaled_shape(shape_of(original), factor))
    matrix = (_to_pixels(shape_of(suspect)) @ placement @ np.linalg.inv(_to_pixels(shape_of(original))))[:2]
    size = shape_of(suspect)[::-1]
    warped = cv2.warpAffine(original, matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    shared = cv2.warpAffine(np.ones(shape_of(original), np.uint8), matrix, size, flags=cv2.INTER_NEAREST)
    return Laid(warped, suspect, shared > 0)


def overlap(
    placement: np.ndarray, original_size: Size, suspect_size: Size, shared: np.ndarray | None = None
) -> Overlap:
    """`shared`: the part of the suspect's frame that counts, if not all that the original covers."""
    if shared is None:
        polygon = _within_frame(cv2.transform(_CORNERS[None], placement[:2])[0])
    else:
        polygon = cv2.convexHull(cv2.findNonZero(shared.view(np.uint8))) / np.subtract(shared.shape[::-1], 1).clip(1)
    in_suspect = cv2.approxPolyDP(polygon.astype(np.float32), 0.004, True).reshape(-1, 2).clip(0, 1)
    in_original = cv2.transform(in_suspect[None], np.linalg.inv(placement)[:2])[0].clip(0, 1)
    linear = np.diag(suspect_size) @ placement[:2, :2] / original_size
    mirrored = bool(np.linalg.det(linear) < 0)
    turn = round(math.degrees(math.atan2(-linear[0, 1], linear[1, 1])), 1)
    return Overlap(
        round(cv2.contourArea(in_original), 3),
        round(cv2.contourArea(in_suspect), 3),
        round(math.sqrt(abs(np.linalg.det(linear))), 3),
        180.0 if turn == -180 else turn + 0.0,
        mirrored,
        np.rint(in_original * original_size).astype(int).tolist(),
        np.rint(in_suspect * suspect_size).astype(int).tolist(),
    )


def even_contrast(grey: np.ndarray) -> np.ndarray:
    """So that tracking is blind to tone."""
    detail = blur(values := grey.astype(np.float32), 0.8) - cv2.blur(values, (11, 11))
    return cv2.convertScaleAbs(detail / np.sqrt(cv2.blur(detail**2, (15, 15)) + 16), alpha=36, beta=128)


def _matches(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The indices of codes that are each other's nearest."""
    if not len(first) or not len(second):
        return np.zeros(0, int), np.zeros(0, int)
    distances = np.bitwise_count(first[:, None] ^ second)
    nearest, own = distances.argmin(1), np.arange(len(first))
    kept = (distances.argmin(0)[nearest] == own) & (distances[own, nearest] <= FARTHEST_CODE)
    return own[kept], nearest[kept]


def _within_frame(polygon: np.ndarray) -> np.ndarray:
    """Clipped side by side (Sutherland and Hodgman). OpenCV's intersection fails where edges nearly coincide."""
    for axis, edge, inwards in ((0, 0, 1), (0, 1, -1), (1, 0, 1), (1, 1, -1)):
        kept = []
        for start, end in zip(polygon, np.roll(polygon, -1, 0), strict=True):
            before, after = inwards * (start[axis] - edge), inwards * (end[axis] - edge)
            if before >= 0:
                kept.append(start)
            if before * after < 0:
                kept.append(start + (end - start) * before / (before - after))
        polygon = np.array(kept or [(0, 0)])
    return polygon


def _is_plausible(placement: np.ndarray) -> bool:
    return bool(LARGEST_SCALE**-2 < abs(np.linalg.det(placement)) < LARGEST_SCALE**2)


def _to_pixels(shape: Shape) -> np.ndarray:
    return np.array([[shape[1], 0, -0.5], [0, shape[0], -0.5], [0, 0, 1]])


def _square(matrix: np.ndarray) -> np.ndarray:
    return np.vstack([matrix, (0, 0, 1)])
