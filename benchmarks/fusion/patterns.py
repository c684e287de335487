"""Honest pictures that repeat themselves, which ordinary photo sets have too few of."""

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from forensic_cli.imaging.operations import blur, resize, scaled_shape, to_uint8
from forensic_cli.synthesis import shapes
from forensic_cli.synthesis.chance import log_uniform, pick
from forensic_cli.synthesis.photos import PhotoLibrary
from forensic_cli.synthesis.processing import add_grain, frame

WORDS = [
    "total",
    "invoice",
    "amount",
    "the",
    "of",
    "and",
    "account",
    "2024",
    "0.00",
    "100",
    "payment",
    "date",
    "number",
    "to",
    "SALE",
    "price",
    "item",
    "due",
]


def look_alikes(rng: np.random.Generator, library: PhotoLibrary) -> np.ndarray:
    """Two of the same thing, side by side: one is seen from elsewhere, and each has its own light and noise."""
    shape = int(rng.integers(260, 440)), int(rng.integers(180, 280))
    thing = frame(rng, library.any_photo(rng)[1], shape)[0]
    rows, columns = np.indices(shape, np.float32)
    depth = log_uniform(rng, 0.5, 3) * shapes.smooth_noise(rng, shape, rng.uniform(30, 90))
    other = cv2.remap(thing, columns + depth, rows + 0.4 * depth, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    return _photographed(rng, np.hstack([thing, other]), least_noise=1)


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


def printed_text(rng: np.random.Generator, library: PhotoLibrary) -> np.ndarray:
    """A page, a screen or a caption, whose words recur."""
    shape = int(rng.integers(280, 520)), int(rng.integers(380, 620))
    ground, ink = (rng.uniform(200, 270), rng.uniform(0, 70))[:: pick(rng, {1: 4, -1: 1})]
    page = Image.fromarray(to_uint8(np.full((*shape, 3), ground)))
    if on_photo := rng.random() < 0.25:
        page = Image.fromarray(frame(rng, library.any_photo(rng)[1], shape)[0])
    size = int(log_uniform(rng, 10, 48))
    words = rng.choice(WORDS, rng.integers(2, 16))
    same_line = " ".join(rng.choice(words, 14)) if rng.random() < 0.3 else None
    for top in range(4, shape[0], int(size * rng.uniform(1.1, 4 if on_photo else 2.2))):
        line = same_line or " ".join(rng.choice(words, rng.integers(2, 14)))
        ImageDraw.Draw(page).text((10, top), line, (int(min(ink, 255)),) * 3, ImageFont.load_default(size))
    return np.asarray(page) if on_photo else _photographed(rng, np.asarray(page), least_noise=0)


def _photographed(rng: np.random.Generator, pixels: np.ndarray, least_noise: float) -> np.ndarray:
    if not least_noise and rng.random() < 0.35:
        return pixels  # a screenshot
    shape = pixels.shape[:2]
    if rng.random() < 0.5:
        corners = np.float32([(0, 0), (1, 0), (1, 1), (0, 1)]) * np.float32(shape[::-1])
        tilt = cv2.getPerspectiveTransform(corners, corners + rng.normal(0, 8, (4, 2)).astype(np.float32))
        pixels = cv2.warpPerspective(pixels, tilt, shape[::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP)
    light = 1 + pick(rng, {0: 1, rng.uniform(0.01, 0.08): 3}) * shapes.smooth_noise(rng, shape, rng.uniform(50, 200))
    pixels = to_uint8(blur(pixels, rng.uniform(0.2, 0.9)) * light[..., None])
    pixels = add_grain(rng, pixels, log_uniform(rng, max(least_noise, 0.7), 7))
    return resize(pixels, scaled_shape(shape, pick(rng, {1: 2, rng.uniform(0.7, 1.2): 1})))
