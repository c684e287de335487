"""One map from the detectors'. It shows what the verdict rests on."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from forensic_cli.detectors.interface import NETWORK, Trace, Twins
from forensic_cli.imaging.operations import Shape, grow, resize, resize_map, shape_of
from forensic_cli.models.prediction import sigmoid
from forensic_cli.pipeline.votes import GRID, NO_MAP, coarse, direction_features
from forensic_cli.results import Box, Copy

SURE = 2 / 3  # below this chance of having the direction right, marking both regions overlaps the truth more
MARK = 3.0  # the logit of a region that a detector has found
EXPLAINED = 5.0  # how far the network's logits are lowered, at most, once a copy explains its suspicion
TRACE_LIFT = 2.0
UNMARKED = -0.5  # the highest logit of a place on which the verdict does not rest
SMALLEST_CANVAS = 256  # pixels on a side


class Marking(NamedTuple):
    logits: np.ndarray
    copies: list[Copy]
    cloned: np.ndarray  # bool, like `logits`: the marked copies and sources
    by_detector: dict[str, np.ndarray]  # bool, like `logits`: what each of those that carry the verdict marked


def mark(
    traces: Mapping[str, Trace],
    carrying: Sequence[str],
    direction: Sequence[float],
    shape: Shape,
    mark_source: bool,
    suspect: bool,
) -> Marking:
    """`carrying` names the detectors to mark; `shape` is the picture's.

    The network's map sharpens the others' regions. In a `suspect` picture, the rest of it shows only if it carries too.
    """
    chosen = {name: traces[name] for name in carrying if name in traces}
    guide = traces[NETWORK].logits if NETWORK in traces else None
    guide = NO_MAP if guide is None else guide
    dense = {name: trace.logits for name, trace in chosen.items() if trace.logits is not None}
    shapes = [shape_of(part) for trace in chosen.values() for part in trace.parts()]
    canvas = max([shape_of(guide), (SMALLEST_CANVAS,) * 2, *shapes], key=math.prod)
    marked = np.max([resize_map(logits, canvas) for logits in (guide, *dense.values())], 0)
    by_detector = {name: resize_map(logits, canvas) > min(0, logits.max() - 1) for name, logits in dense.items()}
    copies, cloned = [], np.zeros(canvas, bool)
    for name, trace in chosen.items():
        if trace.twins:
            sources, targets, pairs = _sort_twins(trace.twins, resize(guide, GRID), direction, canvas, shape)
            marked = _defer_to_copies(marked, sources, targets, min(EXPLAINED, max(0, trace.twins[0].strength - 3)))
            by_detector[name] = targets | sources if mark_source else targets
            marked = np.where(by_detector[name], np.maximum(marked, MARK), marked)
            copies += pairs
            cloned |= by_detector[name]
    for name, trace in chosen.items():
        if trace.leaning is not None:
            if not any(other.parts() for other in chosen.values()):
                marked = marked - marked.mean() + resize_map(trace.leaning, canvas)
            by_detector[name] = marked > min(0, marked.max() - 1)
            continue
        # A detector that gives no map accuses the whole picture.
        if suspect and not trace.parts():
            by_detector[name], marked = np.ones(canvas, bool), np.maximum(marked + TRACE_LIFT, 1)
        elif trace.region is not None:
            inside = by_detector[name] = _on_canvas(trace.region, canvas)
            # A patch's outline is coarse. It stands by itself only where nothing sharper is marked.
            floor = -np.inf if (marked[inside] > 0).sum() > 0.25 * inside.sum() else 1
            marked = np.where(inside, np.maximum(marked + TRACE_LIFT, floor), marked)
    if suspect and NETWORK not in chosen:
        marked = _confined(marked, np.logical_or.reduce(list(by_detector.values())))
    return Marking(marked, copies, cloned, by_detector)


def _on_canvas(mask: np.ndarray, canvas: Shape) -> np.ndarray:
    return mask if mask.shape == canvas else resize_map(mask.astype(np.float32), canvas) > 0.5


def _sort_twins(
    twins: Sequence[Twins], logits: np.ndarray, direction: Sequence[float], canvas: Shape, shape: Shape
) -> tuple[np.ndarray, np.ndarray, list[Copy]]:
    """All the sources, all the copies, and the pairs."""
    sources, targets, copies = np.zeros(canvas, bool), np.zeros(canvas, bool), []
    for pair in twins:
        first, second = (_on_canvas(part, canvas) for part in pair.drawn())
        known = sources | targets
        if min(known[first].mean(), known[second].mean()) > 0.6:
            continue  # two copies of one source also match each other
        features = direction_features(coarse([first, second]), pair.seams, logits)
        chance = float(sigmoid(sum(weight * value for weight, value in zip(direction, features, strict=False))))
        source, target = (second, first) if chance > 0.5 else (first, second)
        directed = max(chance, 1 - chance) > SURE
        copies.append(Copy(box_of(source, shape), box_of(target, shape), directed))
        sources |= source
        targets |= target if directed else target | source
    return sources, targets, copies


def _defer_to_copies(logits: np.ndarray, sources: np.ndarray, targets: np.ndarray, amount: float) -> np.ndarray:
    """A match has a sharper outline than the network's, and clears the source, which the network often marks too."""
    lowered = logits - amount
    # Where a copy lies over its own source, part of it has nothing left to match.
    if (grow(targets, 3) & sources).any():
        reach = round(math.sqrt(logits.size) / 12) | 1
        near = cv2.dilate((sources | targets).view(np.uint8), np.ones((reach, reach))) > 0
        lowered = np.where(near, logits - 1, lowered)
    return np.where(sources & ~targets, np.minimum(lowered, -MARK), lowered)


def _confined(logits: np.ndarray, found: np.ndarray) -> np.ndarray:
    """Only marks that are in good part what was found stay whole."""
    count, labels = cv2.connectedComponents((logits > 0).view(np.uint8))
    kept = np.bincount(labels[found], minlength=count) > 0.25 * np.bincount(labels.ravel(), minlength=count)
    kept[0] = False
    return np.where(kept[labels] | found, logits, np.minimum(logits, UNMARKED))


def box_of(mask: np.ndarray, shape: Shape) -> Box:
    """Around a mask of any resolution, in the pixels of a picture of `shape`."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    across, down = shape[1] / mask.shape[1], shape[0] / mask.shape[0]
    return round(left * across), round(top * down), round((left + width) * across), round((top + height) * down)
