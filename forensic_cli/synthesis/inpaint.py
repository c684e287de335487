"""Inpainting: a region is erased and filled from its surroundings."""

import cv2
import numpy as np

from forensic_cli.imaging.operations import blur, grow, resize, resize_map, scaled_shape, shape_of, to_uint8
from forensic_cli.synthesis import blending, shapes
from forensic_cli.synthesis.chance import log_uniform, pick
from forensic_cli.synthesis.photos import PhotoLibrary
from forensic_cli.synthesis.processing import add_grain
from forensic_cli.synthesis.retouch import liquify, paint_over
from forensic_cli.synthesis.scene import Edit, Scene

SEARCH_SIDE = 64  # patches are matched on a thumbnail this large
RETOUCHED_SHARE = 0.25


def inpaint(rng: np.random.Generator, scene: Scene, library: PhotoLibrary) -> Edit:
    if scene.redrawn and scene.edited:
        return blending.paste(rng, scene.pixels, *scene.redrawn), scene.redrawn[1]
    if scene.redrawn:
        return _neural(rng, scene.pixels, *scene.redrawn)
    if rng.random() < RETOUCHED_SHARE:
        return pick(rng, {paint_over: 1, liquify: 1})(rng, scene.pixels)
    if scene.subject is not None and 0.005 < scene.subject.mean() < 0.4 and rng.random() < 0.6:
        hole = grow(scene.subject, int(rng.integers(3, 10)))
    elif rng.random() < 0.5:
        hole = shapes.brush_strokes(rng, scene.shape)
    else:
        hole = shapes.selection(rng, scene.shape, log_uniform(rng, 0.03, 0.45))
    fill = pick(rng, {_diffused: 2, _quilted: 3.5, _reimagined: 4.5})(rng, scene.pixels, hole)
    return blending.paste(rng, scene.pixels, fill, hole), hole


def _neural(rng: np.random.Generator, pixels: np.ndarray, redrawn: np.ndarray, area: np.ndarray) -> Edit:
    """Generative fills are often large, and drawn with a broad brush."""
    shape = shape_of(pixels)
    hole = shapes.selection(rng, shape, log_uniform(rng, 0.08, 0.8))
    if rng.random() < 0.45:
        hole |= shapes.brush_strokes(rng, shape)
    hole = (~hole if rng.random() < 0.25 else hole) & area
    fill = blending.heal(redrawn, pixels, hole) if rng.random() < 0.5 else redrawn
    return blending.paste(rng, pixels, fill, hole), hole


def _diffused(rng: np.random.Generator, pixels: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """Colour flows in from the border, by Telea's or the Navier-Stokes method."""
    shape = shape_of(pixels)
    small = scaled_shape(shape, min(1, 60 / np.sqrt(hole.sum() + 1)))  # the time grows with the hole
    method = pick(rng, {cv2.INPAINT_TELEA: 1, cv2.INPAINT_NS: 1})
    small_hole = (resize(hole.astype(np.float32), small) > 0).astype(np.uint8)
    fill = resize(cv2.inpaint(resize(pixels, small), small_hole, 3, method), shape)
    return add_grain(rng, fill, rng.uniform(0, 3))


def _quilted(rng: np.random.Generator, pixels: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """Exemplar-based: each part of the hole takes the shifted piece of the picture that suits it best."""
    shape = shape_of(pixels)
    smooth = to_uint8(blending.membrane(pixels.astype(np.float32), hole))  # so the erased object cannot come back
    small = scaled_shape(shape, min(1, SEARCH_SIDE / max(shape)))
    target, small_hole = resize(smooth, small).astype(np.float32), resize(hole.astype(np.float32), small)
    shifts = rng.normal(0, (0.35, 0.2), (20, 2))
    reach = rng.uniform(1.5, 4)
    costs = [
        blur(cv2.absdiff(_shifted(target, shift), target).sum(2) + 300 * _shifted(small_hole, shift), reach)
        for shift in shifts
    ]
    choice = np.argmin(costs, 0)
    total, weights = np.zeros(pixels.shape, np.float32), np.full(shape, 1e-6, np.float32)
    for index in np.argsort(-np.bincount(choice[small_hole > 0], minlength=len(shifts)))[:6]:
        weight = resize_map(blur((choice == index).astype(np.float32), 0.6), shape) + np.float32(1e-3)
        total += _shifted(smooth, shifts[index]) * weight[..., None]
        weights += weight
    return blending.heal(to_uint8(total / weights[..., None]), pixels, hole)


def _reimagined(rng: np.random.Generator, pixels: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """Plausible colour with melted structure and weakened texture, the look of a generative fill."""
    shape = shape_of(pixels)
    base = _quilted(rng, pixels, hole) if rng.random() < 0.7 else pixels
    rows, columns = np.indices(shape, np.float32)
    wavelength = log_uniform(rng, 5, 24)
    sway = [shapes.smooth_noise(rng, shape, wavelength) * np.float32(wavelength * rng.uniform(0.12, 0.3)) for _ in "xy"]
    melted = cv2.remap(base, columns + sway[0], rows + sway[1], cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    soft = blur(melted, rng.uniform(0.8, 3))
    texture = rng.uniform(0.3, 1)
    return blending.heal(cv2.addWeighted(melted, texture, soft, 1 - texture, 0), pixels, hole)


def _shifted(values: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """Move by whole pixels; `shift` is (x, y) as a share of the size."""
    size = shape_of(values)[::-1]
    move = np.column_stack([np.eye(2), np.rint(shift * size)])
    return cv2.warpAffine(values, move, size, flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT)
