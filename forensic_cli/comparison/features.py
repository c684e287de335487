"""Landmarks that survive cropping, scaling, turning and saving again.

Each is a SIFT keypoint with the signs of its upright patch's lowest DCT coefficients. Unlike SIFT's own descriptor
that needs no vocabulary to be indexed, and a mirror only flips known bits. Indexes store these codes, so a change
here is a new index format.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from forensic_cli.imaging.operations import shrink_to_area

PATCH, REACH = 16, 3.2  # samples a side; half a side, in keypoint diameters
BITS = 64
SMALLEST_SIDE = 16

_ORDER = sorted(np.ndindex(PATCH, PATCH), key=lambda each: (math.hypot(*each), each))
# The first are nearly the same for every keypoint, since it is a blob that was turned to face its gradient.
_FREQUENCIES: np.ndarray = np.array(
    [each for each in _ORDER if each not in {(0, 0), (0, 1), (0, 2), (2, 2), (0, 3)}][:BITS]
)
_STEPS = (np.arange(PATCH) + 0.5) / PATCH
_WAVES = np.cos(np.pi * np.arange(PATCH)[:, None] * _STEPS)
_BASIS = np.stack([np.outer(_WAVES[y], _WAVES[x]).ravel() for y, x in _FREQUENCIES], 1).astype(np.float32)
_MIRROR = np.where(_FREQUENCIES[:, 0] % 2, -1, 1).astype(np.float32)
_GRID = (2 * _STEPS - 1) + 1j * (2 * _STEPS - 1)[:, None]
_NEAR = np.exp(-8 * np.abs(_GRID.ravel() - _GRID.reshape(-1, 1)) ** 2).astype(np.float32)
_NEAR /= _NEAR.sum(0)


@dataclass(frozen=True)
class Features:
    """The most lasting first."""

    places: np.ndarray  # N×2 float32: x and y, as shares of the width and the height
    codes: np.ndarray  # N uint64; the lowest frequencies are the highest bits
    coefficients: np.ndarray | None = None  # N×64 float32; an index does not keep them

    def first(self, count: int) -> "Features":
        return Features(self.places[:count], self.codes[:count])

    def mirrored(self) -> "Features":
        """The codes that the mirror image has at the same landmarks."""
        coefficients = None if self.coefficients is None else self.coefficients * _MIRROR
        return Features(self.places, self.codes ^ to_codes(-_MIRROR[None]), coefficients)


def find_features(pixels: np.ndarray, area: int, most: int) -> Features:
    """`area`: how many pixels to look at."""
    grey = cv2.cvtColor(shrink_to_area(pixels, area), cv2.COLOR_RGB2GRAY)
    grey = cv2.normalize(grey, None, 0, 255, cv2.NORM_MINMAX) if np.ptp(grey) > 8 else grey
    sift = cv2.SIFT_create(contrastThreshold=0.01, edgeThreshold=12, enable_precise_upscale=True)
    found = sift.detect(grey) if min(grey.shape) >= SMALLEST_SIDE else ()
    x, y, size, angle, response = np.reshape([(*k.pt, k.size, k.angle, k.response) for k in found], (-1, 5)).T
    margin = np.minimum(np.minimum(x, grey.shape[1] - x), np.minimum(y, grey.shape[0] - y))
    worth = np.where(margin > 0.7 * REACH * size, response * np.minimum(size, 8), 0)
    places = (np.column_stack([x, y]) + 0.5) / grey.shape[::-1]
    chosen = _spread(places, worth)[:most]
    axes = (REACH * size * np.exp(1j * np.radians(angle)))[chosen]
    coefficients = _evened(_patches(grey, (x + 1j * y)[chosen], axes)) @ _BASIS
    return Features(places[chosen].astype(np.float32), to_codes(coefficients), coefficients)


def to_codes(coefficients: np.ndarray) -> np.ndarray:
    return np.packbits(coefficients > 0, axis=1).view(">u8")[:, 0].astype(np.uint64)


def _spread(places: np.ndarray, worth: np.ndarray) -> np.ndarray:
    """An order in which any part of the picture has its share, so that a crop keeps some of the first."""
    order = np.argsort(-worth, kind="stable")[: np.count_nonzero(worth)]
    cells = (places[order] * 4).astype(int) @ (1, 4)
    earlier = np.cumsum(cells[:, None] == np.arange(16), axis=0)[np.arange(len(cells)), cells.clip(0, 15)]
    return order[np.argsort(earlier / np.sqrt(worth[order]), kind="stable")]


def _evened(patches: np.ndarray) -> np.ndarray:
    """Or one strong edge would set most signs, and unrelated patches would share them."""
    detail = patches - patches @ _NEAR
    return detail / np.sqrt(detail**2 @ _NEAR + 9)


def _patches(grey: np.ndarray, centres: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """Each is sampled from a copy that is small enough not to alias."""
    patches = np.zeros((len(centres), PATCH * PATCH), np.float32)
    levels = np.log2(np.maximum(1, 2.8 * np.abs(axes) / PATCH)).astype(int)
    level_image = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 0.6)
    for level in range(levels.max(initial=-1) + 1):
        if (own := levels == level).any():
            at = ((centres[own, None] + axes[own, None] * _GRID.ravel()) / 2**level).astype(np.complex64)
            patches[own] = cv2.remap(level_image, at.real, at.imag, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
        level_image = cv2.pyrDown(level_image)
    return patches
