"""Regions as an editor would select them: boolean masks."""

import math

import cv2
import numpy as np

from forensic_cli.imaging.operations import Shape, blur, grow, resize
from forensic_cli.synthesis.chance import log_uniform, pick


def selection(rng: np.random.Generator, shape: Shape, share: float) -> np.ndarray:
    """A marquee, ellipse, polygon or lasso that covers about `share` of the picture."""
    style = pick(rng, {"box": 2, "ellipse": 1.5, "polygon": 2.5, "lasso": 4})
    if style == "box":
        corners = np.array([(-1.0, -1), (1, -1), (1, 1), (-1, 1)])
    else:
        count = rng.integers(3, 10) if style == "polygon" else 96
        angles = (np.arange(count) + rng.uniform(-0.35, 0.35, count) * (style == "polygon")) * 2 * math.pi / count
        radii = np.ones(count)
        if style == "polygon":
            radii = rng.uniform(0.6, 1.3, count)
        elif style == "lasso":
            decay = rng.uniform(1, 1.8)
            radii = np.exp(
                sum(rng.normal(0, 0.55) / k**decay * np.cos(k * angles + rng.uniform(0, 7)) for k in range(2, 16))
            )
        corners = np.stack([np.cos(angles), np.sin(angles)], 1) * radii[:, None]
    corners[:, 0] *= log_uniform(rng, 0.45, 2.2)
    if style != "box" or rng.random() < 0.25:
        corners = corners @ cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), 1)[:, :2]
    corners *= math.sqrt(share * shape[0] * shape[1] / cv2.contourArea(corners.astype(np.float32)))
    corners += rng.uniform(0.1, 0.9, 2) * shape[::-1]
    return cv2.fillPoly(np.zeros(shape, np.uint8), [corners.astype(np.int32)], 1) > 0


def brush_strokes(rng: np.random.Generator, shape: Shape) -> np.ndarray:
    mask = np.zeros(shape, np.uint8)
    side = min(shape)
    for _ in range(rng.integers(1, 4)):
        path = rng.uniform(0.15, 0.85, 2) * shape[::-1] + rng.normal(0, side / 7, (rng.integers(2, 7), 2)).cumsum(0)
        cv2.polylines(mask, [path.astype(np.int32)], False, 1, max(2, int(side * rng.uniform(0.05, 0.22))))
    return mask > 0


def label(rng: np.random.Generator, shape: Shape) -> np.ndarray:
    """A box in the proportions of a word or two."""
    height = int(log_uniform(rng, 10, min(shape) / 3))
    width = min(int(height * rng.uniform(1.5, 6)), shape[1] - 1)
    top, left = rng.integers(shape[0] - height), rng.integers(shape[1] - width)
    mask = np.zeros(shape, bool)
    mask[top : top + height, left : left + width] = True
    return mask


def beyond_horizon(rng: np.random.Generator, pixels: np.ndarray) -> np.ndarray:
    """The sky or the ground: the smaller side of an uneven line along the picture's clearest level edge."""
    height, width = pixels.shape[:2]
    change = np.abs(np.diff(blur(pixels, 2).mean(1), axis=0)).sum(1)
    row = height // 6 + change[height // 6 : -height // 6].argmax()
    line = row + sum(log_uniform(rng, 0.02, 0.2) * size * smooth_noise(rng, (1, width), size) for size in (5, 20, 80))
    above = np.arange(height)[:, None] < line
    return above if above.mean() < 0.5 else ~above


def magic_wand(rng: np.random.Generator, pixels: np.ndarray) -> np.ndarray:
    """The even surface, often sky, around a point near the top. Its border follows the picture's own contours."""
    height, width = pixels.shape[:2]
    seed = int(rng.integers(width)), int(rng.integers(max(1, height // 5)))
    filled = np.zeros((height + 2, width + 2), np.uint8)
    tolerance = (int(rng.integers(15, 45)),) * 3
    flags = 4 | cv2.FLOODFILL_MASK_ONLY | cv2.FLOODFILL_FIXED_RANGE
    cv2.floodFill(blur(pixels, 0.8), filled, seed, 0, tolerance, tolerance, flags)
    return grow(grow(filled[1:-1, 1:-1] > 0, 2), -1)


def smooth_noise(rng: np.random.Generator, shape: Shape, wavelength: float) -> np.ndarray:
    """A float32 field of about unit variance that changes over `wavelength` pixels."""
    coarse = [int(side / wavelength) + 2 for side in shape]
    return resize(rng.standard_normal(coarse, np.float32), shape)
