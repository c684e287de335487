"""An original against a suspect: how they overlap, and what was changed."""

from dataclasses import asdict, dataclass, field
from functools import cache

import cv2
import numpy as np

from forensic_cli.comparison.agreement import Agreement
from forensic_cli.comparison.alignment import lay, overlap, place, refine
from forensic_cli.comparison.differences import changed, surprise
from forensic_cli.comparison.features import find_features
from forensic_cli.comparison.padding import unpadded
from forensic_cli.errors import UnrelatedError
from forensic_cli.imaging.loader import ImageSource, Picture, as_picture
from forensic_cli.imaging.operations import grow, resize_mask, shape_of
from forensic_cli.results import Box, Overlap, Record

# The areas at which the original and the suspect are searched for landmarks. The later ones find small crops.
SEARCHES = (100_000, 100_000), (900_000, 100_000), (100_000, 900_000), (900_000, 900_000)
AREA_FOR_LANDMARK = 200
ROUGH_AREA, FINE_AREA, LARGEST_AREA = 160_000, 1_000_000, 3_000_000
LEAST_SHARE, LEAST_PIXELS = 0.1, 400
# By the share that agrees. A flat part of another shot lines up too, so a small share has to do so exactly.
MOST_DRIFT = (0.3, 0.8), (0.11, 0.24)
MOST_CHANGES = 20
UNRELATED = "the two pictures are unrelated: no part of one lines up with the other"
OTHER_SHOT = (
    "the two pictures show much the same, but neither is a copy of the other: "
    "their detail does not line up, as with two shots or two scans"
)


@dataclass(frozen=True)
class Change:
    box: Box  # in the suspect's pixels
    area: int


@dataclass(frozen=True)
class Comparison:
    mask: np.ndarray = field(repr=False)  # H×W bool, in the suspect's frame: what was changed
    regions: list[Change]  # of the mask, largest first
    overlap: Overlap
    placement: np.ndarray = field(repr=False)  # 3×3, from the original to the suspect, in shares of their sides

    @property
    def changed(self) -> bool:
        return bool(self.regions)

    def as_record(self) -> Record:
        share = round(np.count_nonzero(self.mask) / self.mask.size, 5)
        regions = list(map(asdict, self.regions))
        return {"changed": self.changed, "changed_share": share, "regions": regions, "overlap": asdict(self.overlap)}


def compare(original: ImageSource, suspect: ImageSource) -> Comparison:
    """Each is a path, a file's bytes or an RGB array. Raises UnrelatedError unless one is a copy of the other."""
    first, second = as_picture(original), as_picture(suspect)
    if np.array_equal(first.pixels, second.pixels):
        return compare_placed(first, second, np.eye(3))
    return compare_placed(first, second, _placement(first, second))


def compare_placed(original: Picture, suspect: Picture, placement: np.ndarray) -> Comparison:
    """`placement` is right to about a pixel."""
    shape, sizes = shape_of(suspect.pixels), (original.size, suspect.size)
    if np.array_equal(original.pixels, suspect.pixels):
        return Comparison(np.zeros(shape, bool), [], overlap(np.eye(3), *sizes), np.eye(3))
    greys = _greys(original, suspect)
    if (finer := refine(greys[0], greys[1], placement, FINE_AREA)) is not None:
        placement = finer
    laid = lay(original.pixels, suspect.pixels, placement, LARGEST_AREA)
    shared = unpadded(laid, overlap(placement, *sizes).turn) & _held(original, suspect, placement, laid.shared)
    if np.count_nonzero(grow(shared, -3)) < LEAST_PIXELS:
        raise UnrelatedError(UNRELATED)
    agreeing = resize_mask(Agreement(lay(greys[0], greys[1], placement, ROUGH_AREA)).places, shape_of(shared))
    mask = resize_mask(changed(surprise(laid._replace(shared=shared), agreeing)) & shared, shape)
    return Comparison(mask, _regions(mask), overlap(placement, *sizes, shared), placement)


def _placement(original: Picture, suspect: Picture) -> np.ndarray:
    greys, problem = _greys(original, suspect), UNRELATED
    find = cache(
        lambda which, area: find_features((original, suspect)[which].pixels, area, 500 + area // AREA_FOR_LANDMARK)
    )
    for areas in SEARCHES:
        rough = place(find(0, areas[0]), find(1, areas[1]), original.size, suspect.size)
        for guess in [*rough, np.eye(3)] if areas == SEARCHES[0] else rough:
            if (placement := refine(greys[0], greys[1], guess, ROUGH_AREA)) is None:
                continue
            agreed = Agreement(lay(greys[0], greys[1], placement, ROUGH_AREA))
            if agreed.pixels > LEAST_PIXELS and agreed.share > LEAST_SHARE:
                if agreed.drift() < np.interp(agreed.share, *MOST_DRIFT):
                    return placement
                problem = OTHER_SHOT
    raise UnrelatedError(problem)


def _greys(*pictures: Picture) -> list[np.ndarray]:
    return [cv2.cvtColor(picture.pixels, cv2.COLOR_RGB2GRAY) for picture in pictures]


def _held(original: Picture, suspect: Picture, placement: np.ndarray, shared: np.ndarray) -> np.ndarray:
    """Without the rows that a file which is cut short has lost."""
    if not original.intact and not suspect.intact:
        return shared
    masks = [np.zeros(shape_of(picture.pixels), np.uint8) for picture in (original, suspect)]
    for mask, picture in zip(masks, (original, suspect), strict=True):
        left, top, right, bottom = picture.intact or (0, 0, *picture.size)
        mask[top:bottom, left:right] = 255
    laid = lay(masks[0], masks[1], placement, LARGEST_AREA)
    return np.minimum(laid.original, laid.suspect) > 250


def _regions(mask: np.ndarray) -> list[Change]:
    parts = cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:].tolist() if mask.any() else []
    largest = sorted(parts, key=lambda part: -part[4])[:MOST_CHANGES]
    return [Change((left, top, left + width, top + height), area) for left, top, width, height, area in largest]
