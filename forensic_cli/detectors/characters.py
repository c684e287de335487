"""Characters copied on a scan.

No printer and scanner give one letter the same pixels twice. So a pair that is far more alike than the page's other
best pairs was copied after the scan. On a page that a program drew, all pairs are alike, and none stands out.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np

from forensic_cli.detectors.interface import Detector, NotApplicable, Sentences, Subject, Trace
from forensic_cli.imaging.characters import character_boxes
from forensic_cli.imaging.operations import Shape, shape_of, shape_within
from forensic_cli.kinds import DOCUMENT

FEWEST, MOST = 40, 3000  # characters
NEIGHBOURS, SLIP = 3, 2  # pixels, for the second
USUAL_RANK = 8  # the pair that stands for the page; so many can be copies
SMALLEST_AREA, FULL_AREA = 100, 300  # pixels; small characters can be alike by chance
FLAT_INK = 10  # levels
MARGIN = 0.1  # of the page, at its top and its bottom
LEAST_STRENGTH, FURTHER_SHARE = 0.4, 0.7
MAP_AREA = 2_000_000


class Pair(NamedTuple):
    difference: float  # root mean square, in levels, without the finest noise
    first: int
    second: int


@dataclass(frozen=True)
class CopiedCharacter:
    strength: float
    boxes: np.ndarray  # 2×4
    shape: Shape  # the picture's
    seams: tuple[float, ...] = ()

    def drawn(self) -> tuple[np.ndarray, np.ndarray]:
        masks = np.zeros((2, *shape_within(self.shape, MAP_AREA)), bool)
        for mask, (left, top, width, height) in zip(masks, self.boxes * len(masks[0]) / self.shape[0], strict=True):
            mask[max(0, int(top) - 2) : int(top + height) + 3, max(0, int(left) - 2) : int(left + width) + 3] = True
        return masks[0], masks[1]


class Characters(Detector):
    name, title = "characters", "Copied characters"
    contents = (DOCUMENT,)
    sentences = Sentences(
        "Two characters are the same down to the specks of their ink, as when one is copied from the other.",
        "Two characters are more alike than the others on the page. One may be a copy.",
        "No character was found to be a copy of another.",
    )

    def finish(self, subject: Subject, answers: list[Any]) -> Trace:
        grey = cv2.cvtColor(subject.picture.pixels, cv2.COLOR_RGB2GRAY)
        boxes = character_boxes(grey)
        if len(boxes) < FEWEST:
            raise NotApplicable("The page has too few characters to compare.")
        boxes = boxes[np.argsort(-boxes[:, 3], kind="stable")[:MOST]]
        marks = [grey[top : top + height, left : left + width] for left, top, width, height in boxes]
        pairs = sorted(_compared(grey, boxes, _look_alikes(marks, boxes)))
        usual, is_typed = pairs[USUAL_RANK].difference, _typed(marks, boxes, len(grey))
        found = []
        for pair in pairs[:USUAL_RANK]:
            own = boxes[[pair.first, pair.second]]
            area = own[:, 2:].min(0).prod()
            strength = np.log(usual / pair.difference) * min(1, area / FULL_AREA) ** 0.25
            if strength > LEAST_STRENGTH and area >= SMALLEST_AREA and not is_typed(pair):
                found.append(CopiedCharacter(float(strength), own, shape_of(grey)))
        if not found:
            return Trace()
        best = max(found, key=lambda each: each.strength)
        further = (each for each in found if each is not best and each.strength > FURTHER_SHARE * best.strength)
        return Trace(best.strength, twins=(best, *further))


def _look_alikes(marks: list[np.ndarray], boxes: np.ndarray) -> np.ndarray:
    """N×2: each character with its nearest few, by a small copy and its size."""
    small = [cv2.resize(mark, (8, 12), interpolation=cv2.INTER_AREA).ravel() for mark in marks]
    points = np.hstack([small, 25 * boxes[:, 2:]]).astype(np.float32)
    distances = np.square(points).sum(1) - 2 * points @ points.T
    np.fill_diagonal(distances, np.inf)
    nearest = np.argpartition(distances, NEIGHBOURS, axis=1)[:, :NEIGHBOURS]
    return np.unique(np.sort([np.arange(len(marks)).repeat(NEIGHBOURS), nearest.ravel()], 0), axis=1).T


def _compared(grey: np.ndarray, boxes: np.ndarray, pairs: np.ndarray) -> Iterator[Pair]:
    padded, places = np.pad(grey, SLIP, "edge"), boxes.tolist()
    for first, second in pairs.tolist():
        (left, top, width, height), (other_left, other_top, other_width, other_height) = places[first], places[second]
        width, height = min(width, other_width), min(height, other_height)
        mark = grey[top : top + height, left : left + width]
        near = padded[other_top : other_top + other_height + 2 * SLIP, other_left : other_left + other_width + 2 * SLIP]
        x, y = cv2.minMaxLoc(cv2.matchTemplate(near, mark, cv2.TM_SQDIFF))[2]
        residue = cv2.blur(cv2.subtract(mark, near[y : y + height, x : x + width], dtype=cv2.CV_32F), (3, 3))
        # Equal blocks are compressed alike, so a difference under the codec's own says nothing more.
        yield Pair(max(0.6, cv2.norm(residue) / residue.size**0.5), first, second)


def _typed(marks: list[np.ndarray], boxes: np.ndarray, height: int) -> Callable[[Pair], bool]:
    """Scanners and clerks type a line on the scan. Its letters repeat; it lies in a margin, or its ink is flat."""

    def is_flat(mark: np.ndarray) -> bool:
        darkest, dark = np.percentile(mark, [4, 22])
        return bool(dark - darkest < FLAT_INK and darkest < 4 * FLAT_INK)

    def is_typed(pair: Pair) -> bool:
        if (np.abs(boxes[[pair.first, pair.second], 1] / height - 0.5) > 0.5 - MARGIN).all():
            return True
        in_one_line = abs(boxes[pair.first, 1] - boxes[pair.second, 1]) <= 1
        return is_flat(marks[pair.first]) and bool(in_one_line or np.mean(list(map(is_flat, marks[::5]))) < 0.3)

    return is_typed


DETECTOR = Characters
