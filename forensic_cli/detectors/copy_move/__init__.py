"""The copy-move matcher: propose a move, align it, find its region, then ask whether the grain was copied too."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from forensic_cli.detectors.copy_move.classifier import Classifier, Lesson, fit_classifier
from forensic_cli.detectors.copy_move.search import Candidate, find_candidates
from forensic_cli.detectors.interface import Detector, Sentences, Subject, Trace
from forensic_cli.imaging.operations import resize_mask
from forensic_cli.kinds import PHOTO
from forensic_cli.models.prediction import sigmoid

LEAST_ODDS = -4  # a logit; less likely pairs are plain look-alikes
SHARED_GRAIN = -0.35  # the mismatch of a correlation of 0.3
FURTHER_COPY = 5  # the strength from which more copies are marked beside the strongest


@dataclass(frozen=True)
class Clone:
    strength: float
    regions: Candidate

    @property
    def seams(self) -> list[float]:
        return [float(np.clip(value, -1, 1)) for value in self.regions.seams.values()]

    def drawn(self) -> tuple[np.ndarray, np.ndarray]:
        return self.regions.drawn()


class CopyMove(Detector):
    name, title = "copy-move", "Copy-move"
    sentences = Sentences(
        "Two parts of the picture match down to their grain, as when one is copied from the other.",
        "Two parts of the picture match closely. One may be a copy, but identical things can match this well too.",
        "No part was found to be a copy of another.",
    )

    @cached_property
    def classifier(self) -> Classifier:
        return Classifier(self.setup.settings)

    def finish(self, subject: Subject, answers: list[Any]) -> Trace:
        candidates = find_candidates(subject)
        if subject.content != PHOTO:  # characters and icons recur by nature, so their shapes prove nothing
            candidates = [each for each in candidates if each.likeness["quiet_grain"] < SHARED_GRAIN]
        scored = (Clone(self.classifier.copy_odds(each.likeness) - LEAST_ODDS, each) for each in candidates)
        clones = sorted((clone for clone in scored if clone.strength > 0), key=lambda clone: -clone.strength)
        view = np.zeros(clones[0].regions.shape if clones else (1, 1), np.float32)
        for clone in reversed(clones):
            view[np.logical_or(*clone.drawn())] = sigmoid(clone.strength + LEAST_ODDS)
        if not clones:
            return Trace(view=view)
        further = (clone for clone in clones[1:] if clone.strength > FURTHER_COPY)
        return Trace(clones[0].strength, view=view, twins=(clones[0], *further))

    def study(self, subject: Subject, edited: np.ndarray) -> list[Lesson]:
        """Pairs that only touch the edit could be either, and are left out."""
        candidates = find_candidates(subject)
        truth = resize_mask(edited, candidates[0].shape) if candidates else edited
        shares = [max(truth[region].mean() for region in each.drawn()) for each in candidates]
        pairs = [(each.likeness, share) for each, share in zip(candidates, shares, strict=True)]
        # A copy of one tile matches every other tile too, but its source best.
        best = min((likeness["grain"] for likeness, share in pairs if share > 0.7), default=0)
        return [
            Lesson(likeness, share > 0.7)
            for likeness, share in pairs
            if share < 0.02 or (share > 0.7 and likeness["grain"] < best + 0.7)
        ]

    def learn(self, lessons: list[Lesson]) -> Mapping[str, Any]:
        return fit_classifier(lessons)


DETECTOR = CopyMove
