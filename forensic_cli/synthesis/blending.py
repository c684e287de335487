"""Putting a region of one picture into another, from crudely to with care."""

import math

import cv2
import numpy as np

from forensic_cli.imaging.operations import blur, resize_map, shape_of, to_uint8
from forensic_cli.synthesis.chance import log_uniform, pick
from forensic_cli.synthesis.processing import add_grain


def paste(
    rng: np.random.Generator, host: np.ndarray, layer: np.ndarray, region: np.ndarray, matte: bool = False
) -> np.ndarray:
    """`host` with `layer` showing inside `region`. No pixel outside it changes. `matte` suits an object's outline."""
    style = pick(rng, {"hard": 3, "smooth": 3, "feather": 2.5, "matte": 4 if matte else 0})
    if rng.random() < 0.15:
        layer = _blend_bands(layer, host, region, log_uniform(rng, 2, 8))
    if style == "hard":
        alpha = region.astype(np.float32)
    elif style == "matte":
        alpha = _follow_edges(layer, _inward_ramp(region, rng.uniform(1, 2.5))) * region
    else:
        alpha = _inward_ramp(
            region, rng.uniform(0.4, 0.9) if style == "smooth" else log_uniform(rng, 0.8, 2 if matte else 4)
        )
    return to_uint8(host + alpha[..., None] * (layer.astype(np.float32) - host))


def match_colour(
    rng: np.random.Generator, layer: np.ndarray, host: np.ndarray, region: np.ndarray, near: np.ndarray | None = None
) -> np.ndarray:
    """Move the region's brightness, contrast and cast part of the way to the host's, or to those of its part `near`."""
    own_mean, own_spread = (values.ravel() for values in cv2.meanStdDev(layer, mask=region.astype(np.uint8)))
    mean, spread = (
        values.ravel() for values in cv2.meanStdDev(host, mask=None if near is None else near.view(np.uint8))
    )
    amount = rng.uniform(0.2, 0.8)
    gain = np.clip((spread.mean() + 5) / (own_spread.mean() + 5), 0.6, 1.4) ** amount
    return cv2.LUT(
        layer, to_uint8((np.arange(256)[:, None] - own_mean) * gain + own_mean + amount * (mean - own_mean))[None]
    )


def match_grain(rng: np.random.Generator, layer: np.ndarray, host: np.ndarray, region: np.ndarray) -> np.ndarray:
    """Add grain to a layer that has less than the host, or soften one that has more."""
    if not region.any():
        return layer
    own, wanted = _grain(layer, region), _grain(host, np.ones_like(region))
    return add_grain(rng, layer, math.sqrt(wanted**2 - own**2)) if own < wanted else blur(layer, rng.uniform(0.4, 0.7))


def heal(layer: np.ndarray, host: np.ndarray, region: np.ndarray) -> np.ndarray:
    """Poisson blending: keep the layer's gradients, and spread its mismatch at the border smoothly inwards."""
    return to_uint8(layer + membrane(host.astype(np.float32) - layer, region))


def membrane(values: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """Fill `hole` in an H×W×3 float32 array with a nearly harmonic surface, solved from coarse to fine."""
    if not hole.any() or hole.all():
        return values
    height, width = shape_of(values)
    half = (width + 1) // 2, (height + 1) // 2
    known = (~hole).astype(np.float32)
    weight = cv2.resize(known, half, interpolation=cv2.INTER_AREA)
    coarse = (
        cv2.resize(values * known[..., None], half, interpolation=cv2.INTER_AREA) / np.maximum(weight, 1e-6)[..., None]
    )
    guess = resize_map(membrane(coarse, weight < 1e-3), (height, width))
    inside = hole.astype(np.uint8)
    filled = cv2.copyTo(guess, inside, values.copy())
    for _ in range(3):
        filled = cv2.copyTo(cv2.blur(filled, (3, 3)), inside, filled)
    return filled


def _grain(pixels: np.ndarray, region: np.ndarray) -> float:
    """The noise's deviation, from the quietest quarter of the region."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    return float(np.quantile(cv2.blur(np.abs(grey - cv2.blur(grey, (3, 3))), (5, 5))[region], 0.25)) * 1.4


def _blend_bands(layer: np.ndarray, host: np.ndarray, region: np.ndarray, sigma: float) -> np.ndarray:
    """Multi-band blending (Burt and Adelson 1983) with two bands: near the seam, the coarse one is the host's."""
    fading = 1 - _inward_ramp(region, sigma)
    return to_uint8(layer + fading[..., None] * blur(host.astype(np.float32) - layer, sigma))


def _inward_ramp(region: np.ndarray, sigma: float) -> np.ndarray:
    return (2 * blur(region.astype(np.float32), sigma) - 1).clip(0.15, 1) * region


def _follow_edges(guide: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """A guided filter (He et al. 2013), which moves the matte's edge on to the object's."""
    grey = cv2.cvtColor(guide, cv2.COLOR_RGB2GRAY).astype(np.float32) / 255

    def local(values: np.ndarray) -> np.ndarray:
        return cv2.blur(values, (7, 7))

    mean, mean_alpha = local(grey), local(alpha)
    slope = (local(grey * alpha) - mean * mean_alpha) / (local(grey * grey) - mean * mean + 1e-3)
    matte = local(slope) * grey + local(mean_alpha - slope * mean)
    return (2.2 * matte - 0.75).clip(0, 1)
