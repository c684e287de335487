"""Retouching by hand: something is painted out, or pushed into another shape."""

import math

import cv2
import numpy as np

from forensic_cli.imaging.operations import grow, shape_of, to_uint8
from forensic_cli.synthesis import blending, shapes
from forensic_cli.synthesis.chance import log_uniform, pick
from forensic_cli.synthesis.scene import Edit


def paint_over(rng: np.random.Generator, pixels: np.ndarray) -> Edit:
    """In one colour, picked from nearby so that it does not catch the eye."""
    shape = shape_of(pixels)
    style = pick(rng, {"label": 2, "selection": 2, "brush": 1})
    if style == "selection":
        region = shapes.selection(rng, shape, log_uniform(rng, 0.006, 0.08))
    else:
        region = (shapes.label if style == "label" else shapes.brush_strokes)(rng, shape)
    near = pixels[grow(region, 4)]
    if not len(near):
        return pixels, region
    colour = pick(rng, {tuple(near.mean(0)): 2, tuple(near[rng.integers(len(near))]): 1})
    return blending.paste(rng, pixels, np.broadcast_to(to_uint8(np.array(colour)), pixels.shape).copy(), region), region


def liquify(rng: np.random.Generator, pixels: np.ndarray) -> Edit:
    """A round brush bloats, pinches, twirls or pushes what is under it."""
    height, width = shape_of(pixels)
    radius = math.sqrt(height * width) * log_uniform(rng, 0.08, 0.3)
    centre = complex(*rng.uniform(0.2, 0.8, 2) * (width, height))
    offsets = (np.arange(width) + 1j * np.arange(height)[:, None] - centre).astype(np.complex64)
    falloff = (1 - np.abs(offsets / radius) ** 2).clip(0) ** 2
    brush = pick(rng, {"bloat": 3, "pinch": 1.5, "twirl": 1, "push": 2})
    pull = radius * np.exp(2j * np.pi * rng.random()) * 0.7 if brush == "push" else offsets
    shift = falloff * pull * {"bloat": -1, "twirl": 2j}.get(brush, 1) * rng.uniform(0.4, 0.75)
    source = (offsets + shift + centre).astype(np.complex64)
    warped = cv2.remap(pixels, source.real.copy(), source.imag.copy(), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    region = falloff > 0.02
    return np.where(region[..., None], warped, pixels), region
