"""Changes to a whole picture. None of them is a forgery."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from forensic_cli.imaging.operations import blur, grow, resize, resize_map, scaled_shape, shape_of, to_uint8
from forensic_cli.synthesis.chance import log_uniform, pick
from forensic_cli.synthesis.pages.screens import screenshot_of
from forensic_cli.synthesis.scene import Edit

Apply = Callable[[np.ndarray, float, np.random.Generator], np.ndarray]


@dataclass(frozen=True)
class Change:
    label: str  # what its level means
    apply: Apply
    usual: tuple[float, float]  # the levels that people choose
    limits: tuple[float, float]
    moves: bool = False  # whether things end up elsewhere in the frame

    def at_random(self, rng: np.random.Generator, pixels: np.ndarray, mask: np.ndarray) -> Edit:
        level = log_uniform(rng, *self.usual) if self.usual[0] > 0 else rng.uniform(*self.usual)
        mask = moved_mask(self.apply, mask, level, rng) if self.moves else mask
        return self.apply(pixels, level, rng), mask


def moved_mask(apply: Apply, mask: np.ndarray, level: float, rng: np.random.Generator) -> np.ndarray:
    """Where `apply` will take the mask: all that differs between its results for the mask and for a black picture."""
    lit = np.dstack([mask * np.uint8(255)] * 3)
    with_mask, without = (apply(pixels, level, copy.deepcopy(rng)) for pixels in (lit, np.zeros_like(lit)))
    return cv2.absdiff(with_mask, without)[..., 1] > 127


def _curve(shape: Callable[[np.ndarray, float], np.ndarray]) -> Apply:
    return lambda pixels, level, _: cv2.LUT(pixels, to_uint8(255 * shape(np.linspace(0, 1, 256), level)))


def saturate(pixels: np.ndarray, factor: float) -> np.ndarray:
    grey = cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    return cv2.addWeighted(pixels, factor, grey, 1 - factor, 0)


def sharpen(pixels: np.ndarray, amount: float, rng: np.random.Generator) -> np.ndarray:
    return cv2.addWeighted(pixels, 1 + amount, blur(pixels, rng.uniform(0.6, 2)), -amount, 0)


def _filter(pixels: np.ndarray, strength: float, rng: np.random.Generator) -> np.ndarray:
    """A photo app's look: mixed channels, a curve for each, and faded blacks."""
    sepia = np.array([[0.39, 0.77, 0.19], [0.35, 0.69, 0.17], [0.27, 0.53, 0.13]])
    mix = sepia if rng.random() < 0.2 else np.eye(3) + rng.normal(0, 0.08, (3, 3))
    levels = np.linspace(0, 1, 256)[:, None] ** np.exp(rng.normal(0, 0.15, 3))
    levels = levels - rng.uniform(-0.03, 0.1) * np.sin(2 * np.pi * levels)
    levels = (fade := rng.uniform(0, 0.12)) + (1 - fade) * levels
    filtered = cv2.LUT(cv2.transform(pixels, mix), to_uint8(255 * levels)[None])
    return cv2.addWeighted(filtered, strength, pixels, 1 - strength, 0)


def _vignette(pixels: np.ndarray, depth: float, rng: np.random.Generator) -> np.ndarray:
    distance = np.hypot(*np.meshgrid(*[np.linspace(-1, 1, 64, dtype=np.float32)] * 2)) / math.sqrt(2)
    gain = resize_map(1 - depth * distance ** rng.uniform(2, 4), shape_of(pixels))
    return to_uint8(pixels * gain[..., None])


def _local_contrast(pixels: np.ndarray, limit: float, _: np.random.Generator) -> np.ndarray:
    """As "auto enhance" and HDR effects do."""
    planes = cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb)
    planes[..., 0] = cv2.createCLAHE(limit, (6, 6)).apply(planes[..., 0].copy())
    return cv2.cvtColor(planes, cv2.COLOR_YCrCb2RGB)


def _turn(pixels: np.ndarray, degrees: float, _: np.random.Generator) -> np.ndarray:
    """Quarter turns are exact. What is left is straightened as editors do, cropping to hide the corners."""
    quarters = round(degrees / 90)
    pixels, rest = np.ascontiguousarray(np.rot90(pixels, quarters)), degrees - 90 * quarters
    if not rest:
        return pixels
    height, width = shape_of(pixels)
    zoom = math.cos(math.radians(rest)) + abs(math.sin(math.radians(rest))) * max(width / height, height / width)
    move = cv2.getRotationMatrix2D((width / 2, height / 2), rest, zoom)
    return cv2.warpAffine(pixels, move, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


def defocus_behind(pixels: np.ndarray, subject: np.ndarray, sigma: float, feather: float = 1.5) -> np.ndarray:
    """As a wide aperture or a phone's portrait mode does."""
    behind = (~grow(subject, 2)).astype(np.float32)
    small = scaled_shape(shape_of(pixels), min(1, 3 / sigma))  # a wide blur is as good, and quicker, at a small size
    sigma *= small[0] / len(pixels)
    weight = np.maximum(blur(resize(behind, small), sigma), 1e-6)[..., None]
    soft = resize_map(blur(resize(pixels * behind[..., None], small), sigma) / weight, shape_of(pixels))
    share = (2 * blur(behind, feather) - 1).clip(0, 1)[..., None]
    return to_uint8(pixels + share * (soft - pixels))


def _portrait(pixels: np.ndarray, percent: float, rng: np.random.Generator) -> np.ndarray:
    """The subject is whatever lies in an oval near the middle."""
    size = np.array(shape_of(pixels)[::-1])
    oval = (size * rng.uniform(0.42, 0.58, 2)).tolist(), (size * rng.uniform(0.35, 0.8, 2)).tolist(), 0
    subject = cv2.ellipse(np.zeros(size[::-1], np.uint8), oval, 1, -1) > 0
    unit = math.sqrt(size.prod()) / 100
    return defocus_behind(pixels, subject, percent * unit, max(1, unit * log_uniform(rng, 0.3, 3)))


CHANGES = {
    "brightness": Change("Brightness factor", _curve(lambda x, level: x * level), (0.65, 1.45), (0.05, 10)),
    "contrast": Change("Contrast factor", _curve(lambda x, level: (x - 0.5) * level + 0.5), (0.7, 1.5), (0.05, 10)),
    "gamma": Change("Gamma", _curve(lambda x, level: x**level), (0.6, 1.6), (0.1, 10)),
    "saturation": Change("Saturation factor", lambda pixels, level, _: saturate(pixels, level), (0, 2), (0, 10)),
    "filter": Change("Colour filter's strength", _filter, (0.3, 1), (0, 1)),
    "vignette": Change("Vignette's depth", _vignette, (0.2, 0.8), (0, 1)),
    "enhance": Change("Local contrast limit", _local_contrast, (1, 3), (0.1, 40)),
    "sharpen": Change("Unsharp mask's amount", sharpen, (0.3, 2), (0, 10)),
    "denoise": Change(
        "Bilateral filter's range",
        lambda pixels, level, _: cv2.bilateralFilter(pixels, 7, level, 3),
        (10, 60),
        (1, 255),
    ),
    "turn": Change("Turn in degrees", _turn, (-10, 10), (-360, 360), moves=True),
    "portrait": Change("Background blur, in percent of the side", _portrait, (0.3, 1.5), (0.05, 10)),
    "screenshot": Change("Scale on the screen", screenshot_of, (0.6, 1.3), (0.1, 4), moves=True),
}


def any_change(rng: np.random.Generator, pixels: np.ndarray, mask: np.ndarray, moving: bool = True) -> Edit:
    return pick(rng, {change: moving or not change.moves for change in CHANGES.values()}).at_random(rng, pixels, mask)
