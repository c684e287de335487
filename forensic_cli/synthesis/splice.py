"""Splicing: part of another photo is pasted in."""

import math

import cv2
import numpy as np

from forensic_cli.imaging.operations import Shape, blur, grow, scaled_shape, shape_of
from forensic_cli.synthesis import blending, shapes
from forensic_cli.synthesis.chance import log_uniform, pick
from forensic_cli.synthesis.photos import PhotoLibrary
from forensic_cli.synthesis.processing import develop, frame, resample
from forensic_cli.synthesis.scene import Edit, Scene


def splice(rng: np.random.Generator, scene: Scene, library: PhotoLibrary) -> Edit:
    style = pick(rng, {"object": 70, "selection": 24, "surface": 6})
    if style == "object" and (found := library.any_object(rng)) and found[0] is not scene.photo:
        return _paste_object(rng, scene, *found[1:])
    if style == "surface":
        region = shapes.magic_wand(rng, scene.pixels)
    else:
        region = shapes.selection(
            rng, scene.shape, log_uniform(rng, 0.02, 0.25) if rng.random() < 0.5 else rng.uniform(0.2, 0.6)
        )
    layer = develop(rng, _fitting_view(rng, scene, library, region))
    finish = pick(rng, {"none": 6, "colour": 2.5, "heal": 1.5})
    if finish == "colour":
        layer = blending.match_colour(rng, layer, scene.pixels, region)
    elif finish == "heal":
        layer = blending.heal(layer, scene.pixels, region)
    return blending.paste(rng, scene.pixels, layer, region), region


def _fitting_view(rng: np.random.Generator, scene: Scene, library: PhotoLibrary, region: np.ndarray) -> np.ndarray:
    """Of a few views of another photo, the one whose colour best suits the region."""
    _, donor = library.any_photo(rng, unlike=scene.photo)
    inside = region.astype(np.uint8)
    wanted = np.array(cv2.mean(scene.pixels, inside))
    views = [frame(rng, donor, scene.shape)[0] for _ in range(rng.integers(1, 4))]
    return min(views, key=lambda view: np.abs(cv2.mean(view, inside) - wanted).sum())


def _paste_object(rng: np.random.Generator, scene: Scene, donor: np.ndarray, outline: np.ndarray) -> Edit:
    only_top = rng.random() < 0.12  # a head, more often than not
    if only_top:
        outline = _top_part(rng, outline)
    layer, region = _cut_out(rng, donor, outline, scene.shape, log_uniform(rng, 0.025, 0.2 if only_top else 0.55))
    if scene.subject is not None and rng.random() < 0.25:
        region &= ~scene.subject  # tucked behind the host's own object
    if rng.random() < 0.45:
        layer = blending.match_colour(rng, layer, scene.pixels, region)
    return blending.paste(rng, scene.pixels, layer, region, matte=True), region


def _top_part(rng: np.random.Generator, outline: np.ndarray) -> np.ndarray:
    rows, columns = np.nonzero(outline)
    radius = max(2, int(math.sqrt(len(rows)) * rng.uniform(0.4, 0.8)))
    disc = cv2.circle(np.zeros(outline.shape, np.uint8), (int(columns[0]), int(rows[0]) + radius // 4), radius, 1, -1)
    return outline & (disc > 0)


def _cut_out(rng: np.random.Generator, donor: np.ndarray, outline: np.ndarray, shape: Shape, share: float) -> Edit:
    """A layer of `shape` that shows the object somewhere, at about `share` of the area, and the object's region."""
    x, y, width, height = cv2.boundingRect(outline.astype(np.uint8))
    stands_on_frame = y + height >= len(outline) - 3
    window = np.s_[max(0, y - 8) : y + height + 8, max(0, x - 8) : x + width + 8]
    # Much enlargement would teach that blur means forgery.
    scale = min(math.sqrt(share * shape[0] * shape[1] / outline.sum()), rng.uniform(0.9, 1.4))
    size = scaled_shape(shape_of(donor[window]), scale)
    piece = develop(rng, resample(rng, donor[window], size))
    # Rounding the corners hides that the outline was a polygon.
    coverage = blur(outline[window].astype(np.float32), rng.uniform(0.5, 2.5))
    coverage = cv2.resize(coverage, size[::-1], interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
    if rng.random() < 0.5:
        piece, coverage = cv2.flip(piece, 1), cv2.flip(coverage, 1)

    angle = rng.normal(0, 15) if rng.random() < 0.25 and not stands_on_frame else 0
    move = cv2.getRotationMatrix2D((size[1] / 2, size[0] / 2), angle, 1)
    offset = rng.uniform(0.12, 0.88, 2) * shape[::-1] - np.array(size[::-1]) / 2
    if stands_on_frame and rng.random() < 0.8:
        offset[1] = max(offset[1], shape[0] - size[0] + 2)  # its cut-off side stays out of view
    move[:, 2] += np.rint(offset)
    layer = cv2.warpAffine(piece, move, shape[::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    region = cv2.warpAffine(coverage, move, shape[::-1]) > 0.5
    trim = pick(rng, {-2: 1, -1: 3, 0: 5, 1: 1})
    return layer, grow(region, trim)
