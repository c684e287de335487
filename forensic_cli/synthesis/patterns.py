"""Honest pictures that repeat themselves, which ordinary photo sets have too few of."""

import cv2
import numpy as np

from forensic_cli.imaging.operations import blur, resize, scaled_shape, to_uint8
from forensic_cli.synthesis import shapes
from forensic_cli.synthesis.chance import log_uniform, pick
from forensic_cli.synthesis.drawing import Canvas, box_ink
from forensic_cli.synthesis.pages.graphics import any_graphic
from forensic_cli.synthesis.photos import PhotoLibrary
from forensic_cli.synthesis.processing import add_grain, frame


def look_alikes(rng: np.random.Generator, library: PhotoLibrary) -> np.ndarray:
    """Two of the same thing, side by side: one is seen from elsewhere, and each has its own light and noise."""
    shape = int(rng.integers(260, 440)), int(rng.integers(180, 280))
    thing = frame(rng, library.any_photo(rng)[1], shape)[0]
    rows, columns = np.indices(shape, np.float32)
    depth = log_uniform(rng, 0.5, 3) * shapes.smooth_noise(rng, shape, rng.uniform(30, 90))
    other = cv2.remap(thing, columns + depth, rows + 0.4 * depth, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    return _photographed(rng, np.hstack([thing, other]), least_noise=1)


def prints(rng: np.random.Generator, library: PhotoLibrary) -> np.ndarray:
    """Packets or tins on a shelf: one printed design, a few times, each at its own angle and in its own light."""
    shape = int(rng.integers(600, 900)), int(rng.integers(800, 1100))
    canvas = Canvas(frame(rng, library.any_photo(rng)[1], shape)[0])
    design = any_graphic(rng, lambda size: frame(rng, canvas.pixels, size)[0])
    design = design if rng.random() < 0.6 else library.any_photo(rng)[1]
    columns, rows = int(rng.integers(2, 5)), int(rng.integers(1, 3))
    height, width = (int(side * rng.uniform(0.65, 0.95)) for side in (shape[0] / rows, shape[1] / columns))
    packet, skew = blur(frame(rng, design, (height, width))[0], rng.uniform(0.4, 1.2)), log_uniform(rng, 0.004, 0.04)
    corners = (np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * (width, height)).astype(np.float32)
    for row, column in np.ndindex(rows, columns):
        tilt = cv2.getPerspectiveTransform(corners, corners + rng.normal(0, skew * width, (4, 2)).astype(np.float32))
        seen, ink = (cv2.warpPerspective(part, tilt, (width, height)) for part in (packet, box_ink((height, width))))
        light = rng.uniform(0.75, 0.95) + log_uniform(rng, 0.005, 0.06) * shapes.smooth_noise(rng, (height, width), 150)
        canvas.stamp(ink, column * shape[1] / columns + 5, row * shape[0] / rows + 5, to_uint8(seen * light[..., None]))
    taken = add_grain(rng, blur(canvas.pixels, rng.uniform(0.5, 1.2)), log_uniform(rng, 1, 6))
    return resize(taken, scaled_shape(shape, rng.uniform(0.4, 0.8)))


def tiles(rng: np.random.Generator, library: PhotoLibrary) -> np.ndarray:
    """A wall of tiles or windows, drawn or patterned."""
    shape = tuple(rng.integers(24, 130, 2).tolist())
    drawn = rng.random() < 0.6
    if drawn:
        tile = np.full((*shape, 3), rng.uniform(30, 225, 3), np.uint8)
        for _ in range(rng.integers(1, 6)):
            corners = (rng.random((2, 2)) * shape[::-1]).astype(int).tolist()
            colour, thickness = rng.uniform(10, 245, 3).tolist(), pick(rng, {-1: 1, 2: 1})
            if rng.random() < 0.7:
                cv2.rectangle(tile, *corners, colour, thickness)
            else:
                cv2.circle(tile, corners[0], int(rng.integers(4, 20)), colour, thickness, cv2.LINE_AA)
    else:
        tile = blur(frame(rng, library.any_photo(rng)[1], shape)[0], rng.uniform(0.3, 1.2))
    wall = np.tile(tile, (20, 24, 1))[: rng.integers(280, 480), : rng.integers(360, 560)]
    return _photographed(rng, wall, least_noise=0 if drawn else 1.5)


def _photographed(rng: np.random.Generator, pixels: np.ndarray, least_noise: float) -> np.ndarray:
    if not least_noise and rng.random() < 0.35:
        return pixels  # a screenshot
    shape = pixels.shape[:2]
    if rng.random() < 0.5:
        corners = (np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * shape[::-1]).astype(np.float32)
        tilt = cv2.getPerspectiveTransform(corners, corners + rng.normal(0, 8, (4, 2)).astype(np.float32))
        pixels = cv2.warpPerspective(pixels, tilt, shape[::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP)
    light = 1 + pick(rng, {0: 1, rng.uniform(0.01, 0.08): 3}) * shapes.smooth_noise(rng, shape, rng.uniform(50, 200))
    pixels = to_uint8(blur(pixels, rng.uniform(0.2, 0.9)) * light[..., None])
    pixels = add_grain(rng, pixels, log_uniform(rng, max(least_noise, 0.7), 7))
    return resize(pixels, scaled_shape(shape, pick(rng, {1: 2, rng.uniform(0.7, 1.2): 1})))
