"""Cutting an object out of one photo and placing it in another, at random or where it could belong."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from forensic_cli.imaging.operations import Shape, blur, grow, resize, scaled_shape, shape_of
from forensic_cli.synthesis.chance import log_uniform, pick
from forensic_cli.synthesis.processing import compress, develop, resample
from forensic_cli.synthesis.scene import Edit

MARGIN = 8
MOST_ENLARGEMENT = 1.4  # more, and often, would teach that blur means forgery
POOR_DONORS = 0.08  # the share of cut-outs that come from a much smaller picture all the same


class Box(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    @classmethod
    def around(cls, mask: np.ndarray) -> "Box":
        return cls(*cv2.boundingRect(mask.astype(np.uint8)))


class Placement(NamedTuple):
    scale: float
    foot: tuple[float, float]  # (x, y) where the middle of the object's lower edge goes
    angle: float = 0


def anywhere(rng: np.random.Generator, outline: np.ndarray, shape: Shape, largest: float) -> Placement:
    """Mostly on the ground, at up to the share `largest` of the picture."""
    box = Box.around(outline)
    area = log_uniform(rng, 0.018, largest) * shape[0] * shape[1]
    scale = min(math.sqrt(area / max(1, outline.sum())), rng.uniform(0.9, MOST_ENLARGEMENT))
    x, y = rng.uniform(0.1, 0.9) * shape[1], rng.uniform(0.15, 0.85) * shape[0] + scale * box.height / 2
    if box.top + box.height >= len(outline) - 3 and rng.random() < 0.85:
        return Placement(scale, (x, max(y, shape[0] + 2)))  # the side that its own frame cut off stays out of view
    if rng.random() < 0.5:
        return Placement(scale, (x, max(y, rng.uniform(0.65, 1) * shape[0])))
    return Placement(scale, (x, y), rng.normal(0, 15) if rng.random() < 0.5 else 0)


def beside(rng: np.random.Generator, outline: np.ndarray, subject: np.ndarray) -> Placement:
    """As tall as the host's own object and on the same ground, like one more person in a group."""
    ours, theirs = Box.around(outline), Box.around(subject)
    scale = min(theirs.height / ours.height * rng.uniform(0.75, 1.1), MOST_ENLARGEMENT)
    middle = theirs.left + theirs.width / 2
    step = (theirs.width + scale * ours.width) / 2 * rng.uniform(0.6, 1.3)
    x = middle + (step if middle < subject.shape[1] / 2 else -step)
    return Placement(scale, (x, theirs.top + theirs.height * rng.uniform(1, 1.08)))


def over(rng: np.random.Generator, outline: np.ndarray, subject: np.ndarray) -> Placement:
    """Just covering `subject`."""
    ours, theirs = Box.around(outline), Box.around(subject)
    scale = min(math.sqrt(subject.sum() / max(1, outline.sum())) * rng.uniform(1.08, 1.3), MOST_ENLARGEMENT)
    return Placement(scale, (theirs.left + theirs.width / 2, theirs.top + (theirs.height + scale * ours.height) / 2))


def top_part(rng: np.random.Generator, outline: np.ndarray) -> np.ndarray:
    """A head, more often than not."""
    rows, columns = np.nonzero(outline)
    radius = max(2, int(math.sqrt(len(rows)) * rng.uniform(0.35, 0.65)))
    centre = int(columns[rows <= rows[0] + radius // 3].mean()), int(rows[0]) + radius // 4
    return outline & (cv2.circle(np.zeros(outline.shape, np.uint8), centre, radius, 1, -1) > 0)


def cut_out(
    rng: np.random.Generator, donor: np.ndarray, outline: np.ndarray, shape: Shape, place: Placement, mirror: bool
) -> Edit:
    """A layer of `shape` that shows the object at `place`, with a history of its own, and the object's region."""
    box = Box.around(outline)
    top, left = max(0, box.top - MARGIN), max(0, box.left - MARGIN)
    window = np.s_[top : box.top + box.height + MARGIN, left : box.left + box.width + MARGIN]
    size = scaled_shape(shape_of(donor[window]), place.scale)
    piece = donor[window]
    if rng.random() < POOR_DONORS:
        piece = compress(rng, resize(piece, scaled_shape(size, rng.uniform(0.4, 0.7))), 50)
    piece = develop(rng, resample(rng, piece, size), strength=1.3)
    # Trimming removes the rim of old background, and rounding the corners hides that the outline was a polygon.
    trimmed = grow(outline[window], pick(rng, {-3: 2, -2: 3, -1: 3, 0: 3, 2: 1}))
    coverage = blur(trimmed.astype(np.float32), rng.uniform(0.5, 2))
    coverage = cv2.resize(coverage, size[::-1], interpolation=cv2.INTER_AREA if place.scale < 1 else cv2.INTER_LINEAR)

    turn = cv2.getRotationMatrix2D((0, 0), place.angle, 1)[:, :2] * (-1 if mirror else 1, 1)
    foot = place.scale * np.array([box.left + box.width / 2 - left, box.top + box.height - top])
    move = np.column_stack([turn, np.rint(place.foot - turn @ foot)])
    layer = cv2.warpAffine(piece, move, shape[::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return layer, cv2.warpAffine(coverage, move, shape[::-1]) > 0.5
