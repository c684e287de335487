"""What a careful hand does to seat a cut-out in its new picture: its light, its colour and its shadow."""

import math

import cv2
import numpy as np

from forensic_cli.imaging.operations import blur, grow, shape_of, to_uint8
from forensic_cli.synthesis import blending, shapes
from forensic_cli.synthesis.chance import log_uniform, pick
from forensic_cli.synthesis.cutouts import Box
from forensic_cli.synthesis.scene import Edit

VISIBLE_SHADOW = 0.06  # of the light; a fainter fringe is left out, so that the mask stays exact


def compose(rng: np.random.Generator, host: np.ndarray, layer: np.ndarray, region: np.ndarray, foreign: bool) -> Edit:
    """`foreign`: the layer is from another photo, and so in another light."""
    if not region.any():
        return host, region
    if foreign and (matched := pick(rng, {None: 4.5, "picture": 2.5, "surroundings": 3})):
        near = grow(region, max(3, round(math.sqrt(region.sum()) / 6))) if matched == "surroundings" else None
        layer = blending.match_colour(rng, layer, host, region, near)
    if rng.random() < 0.2:
        layer = _relit(rng, layer, region)
    if rng.random() < 0.25:
        layer = blending.match_grain(rng, layer, host, region)
    shade = _shadow(rng, region) if rng.random() < 0.2 else np.zeros(region.shape, np.float32)
    shaded = to_uint8(host * (1 - shade[..., None]))
    return blending.paste(rng, shaded, layer, region, matte=True), region | (shade > 0)


def _relit(rng: np.random.Generator, layer: np.ndarray, region: np.ndarray) -> np.ndarray:
    """Dodged and burnt with a broad brush."""
    light = shapes.smooth_noise(rng, shape_of(layer), max(8, math.sqrt(region.sum())))
    return to_uint8(layer * np.exp(np.float32(rng.uniform(0.08, 0.25)) * light)[..., None])


def _shadow(rng: np.random.Generator, region: np.ndarray) -> np.ndarray:
    """The share of the light that it takes: dropped behind the object, or laid flat at its foot."""
    box = Box.around(region)
    size, foot = math.sqrt(box.width * box.height), box.top + box.height
    if rng.random() < 0.4:
        move = np.column_stack([np.eye(2), rng.normal(0, 0.03 * size, 2)])
    else:
        slant, squeeze = rng.normal(0, 0.4), log_uniform(rng, 0.06, 0.3)
        move = np.array([[1, slant, -slant * foot], [0, squeeze, foot * (1 - squeeze) + 0.02 * size]])
    cast = cv2.warpAffine(region.astype(np.float32), move, region.shape[::-1])
    shade = np.float32(rng.uniform(0.25, 0.7)) * blur(cast, max(0.7, size * log_uniform(rng, 0.01, 0.04)))
    return (shade - np.float32(VISIBLE_SHADOW)).clip(0)
