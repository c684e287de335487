"""One map from the network's and the cues'."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from forensic_cli.cues.copy_move import Clone
from forensic_cli.imaging.operations import Shape, grow, resize_map, shape_of
from forensic_cli.inference.fusion import mean_within, weights
from forensic_cli.inference.prediction import sigmoid
from forensic_cli.results import Box, Copy

SURE = 2 / 3  # below this chance of having the direction right, marking both regions overlaps the truth more
MARK = 3.0  # the logit of a region that a cue has found
EXPLAINED = 5.0  # how far the network's logits are lowered, at most, once a copy explains its suspicion
TRACE_LIFT = 2.0


class Marking(NamedTuple):
    logits: np.ndarray
    copies: list[Copy]
    cloned: np.ndarray  # bool, like `logits`: the marked copies and sources


def direction_features(clone: Clone, logits: np.ndarray) -> list[float]:
    """Positive where the first region looks more like the copy."""
    first, second = clone.drawn()
    by_network = [mean_within(v, first) - mean_within(v, second) for v in (sigmoid(logits), logits.clip(-8, 8) / 8)]
    return [*by_network, *(float(np.clip(value, -1, 1)) for value in clone.regions.seams.values())]


def mark(
    logits: np.ndarray, clones: Sequence[Clone], patches: Sequence[np.ndarray], shape: Shape, mark_source: bool
) -> Marking:
    """`clones` and `patches` are what the cues found, strongest first; `shape` is the picture's."""
    marked = resize_map(logits, clones[0].regions.shape) if clones else logits
    canvas = shape_of(marked)
    sources, targets, copies = np.zeros(canvas, bool), np.zeros(canvas, bool), []
    for clone in clones:
        first, second = clone.drawn()
        known = sources | targets
        if min(known[first].mean(), known[second].mean()) > 0.6:
            continue  # two copies of one source also match each other
        chance = float(sigmoid(np.dot(weights()["direction"], direction_features(clone, logits))))
        source, target = (second, first) if chance > 0.5 else (first, second)
        directed = max(chance, 1 - chance) > SURE
        copies.append(Copy(_box(source, shape), _box(target, shape), directed))
        sources |= source
        targets |= target if directed else target | source
    if clones:
        marked = _defer_to_copies(marked, sources, targets, min(EXPLAINED, max(0, clones[0].strength - 3)))
    cloned = targets | sources if mark_source else targets
    marked = np.where(cloned, np.maximum(marked, MARK), marked)
    for patch in patches:
        inside = resize_map(patch.astype(np.float32), canvas) > 0.5
        # A patch's outline is coarse. It stands by itself only where nothing sharper is marked.
        floor = -np.inf if (marked[inside] > 0).sum() > 0.25 * inside.sum() else 1
        marked = np.where(inside, np.maximum(marked + TRACE_LIFT, floor), marked)
    return Marking(marked, copies, cloned)


def _defer_to_copies(logits: np.ndarray, sources: np.ndarray, targets: np.ndarray, amount: float) -> np.ndarray:
    """A match has a sharper outline than the network's, and clears the source, which the network often marks too."""
    lowered = logits - amount
    # Where a copy lies over its own source, part of it has nothing left to match.
    if (grow(targets, 3) & sources).any():
        reach = round(math.sqrt(logits.size) / 12) | 1
        near = cv2.dilate((sources | targets).view(np.uint8), np.ones((reach, reach))) > 0
        lowered = np.where(near, logits - 1, lowered)
    return np.where(sources & ~targets, np.minimum(lowered, -MARK), lowered)


def _box(mask: np.ndarray, shape: Shape) -> Box:
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    across, down = shape[1] / mask.shape[1], shape[0] / mask.shape[0]
    return round(left * across), round(top * down), round((left + width) * across), round((top + height) * down)
