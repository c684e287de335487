"""Every pair of matching regions in a picture, with its measurements."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from forensic_cli.detectors.copy_move.alignment import apply, cut
from forensic_cli.detectors.copy_move.extent import Pair, find_extent
from forensic_cli.detectors.copy_move.likeness import measure_likeness
from forensic_cli.detectors.copy_move.matches import keypoint_matches, spot_matches
from forensic_cli.detectors.copy_move.promise import promising
from forensic_cli.detectors.copy_move.proposals import Proposal, propose
from forensic_cli.detectors.copy_move.seams import measure_seams
from forensic_cli.detectors.interface import Subject
from forensic_cli.imaging.operations import Shape, shape_of, shrink_to_area
from forensic_cli.kinds import DOCUMENT, GRAPHIC, SCREENSHOT

WORKING_PIXELS, KEYPOINT_PIXELS = 1_200_000, 600_000
MOST_PROPOSALS = 8  # of each kind
EFFORT = 1.5  # searching stops once the regions tried add up to so many pictures


@dataclass(frozen=True)
class Candidate:
    first: Pair
    second: Pair  # the same, seen from the other region
    pixels: np.ndarray  # the shrunk picture in which both lie
    likeness: dict[str, float]

    @property
    def shape(self) -> Shape:
        return shape_of(self.pixels)

    @cached_property
    def seams(self) -> dict[str, float]:
        """Each changes its sign if the regions change places. Only the few pairs that are marked need them."""
        return measure_seams(self.pixels, self.first, self.second)

    def drawn(self) -> tuple[np.ndarray, np.ndarray]:
        return self.first.drawn(self.shape), self.second.drawn(self.shape)


def find_candidates(subject: Subject) -> list[Candidate]:
    pixels = shrink_to_area(subject.picture.reduced(WORKING_PIXELS**0.5), WORKING_PIXELS)
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    small = shrink_to_area(grey, KEYPOINT_PIXELS)
    overlaid = subject.overlaid(shape_of(grey))
    turned = propose(
        keypoint_matches(small).discounted(subject.overlaid(shape_of(small))), rigid=False, most=MOST_PROPOSALS
    )
    shifted = propose(spot_matches(grey).discounted(overlaid), rigid=True, most=MOST_PROPOSALS)
    turned = (proposal.scaled(grey.shape[1] / small.shape[1]) for proposal in turned)
    candidates: list[Candidate] = []
    for proposal in promising(grey, turned, shifted):
        if sum(found.first.mask.size for found in candidates) > EFFORT * grey.size:
            break
        if any(_explains(pair, proposal) for found in candidates for pair in (found.first, found.second)):
            continue
        first = find_extent(pixels, grey, proposal)
        if first and (second := first.reversed(grey.shape)).mask.any():
            # The smaller region holds the detail that both have, whichever was made from which.
            smaller = first if abs(np.linalg.det(first.move[:, :2])) >= 1 else second
            likeness = measure_likeness(pixels, grey, smaller) | {
                "overlaid": min(cut(overlaid, pair.box)[pair.mask].mean() for pair in (first, second)),
                "on_document": subject.content == DOCUMENT,
                "drawn": subject.content in (SCREENSHOT, GRAPHIC),
            }
            candidates.append(Candidate(first, second, pixels, likeness))
    return candidates


def _explains(pair: Pair, proposal: Proposal) -> bool:
    if np.abs(apply(pair.move, proposal.points) - apply(proposal.move, proposal.points)).max(1).mean() > 3:
        return False
    columns, rows = (proposal.points - pair.box[:2]).astype(int).T
    height, width = pair.mask.shape
    within = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    return bool(pair.mask[rows[within], columns[within]].sum() >= len(rows) / 3)
