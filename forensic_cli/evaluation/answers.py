"""The one shape in which everything that is benchmarked answers."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from forensic_cli.imaging.loader import Picture
from forensic_cli.results import MARKED, Verdict


@dataclass(frozen=True)
class Answer:
    heatmap: np.ndarray  # H×W uint8, of the image's size
    mask: np.ndarray  # H×W bool, as handed to users
    score: float
    verdict: Verdict
    notes: tuple[str, ...] = ()
    content: str | None = None  # what the system took the picture for


class System(Protocol):
    @property
    def identity(self) -> dict[str, str]:
        """Its name, its mode and, for a model, its hash."""

    def answer(self, picture: Picture, image: Path, mark_source: bool = False) -> Answer:
        """`picture` may have been attacked; `image` is the file that it came from."""


def uncalibrated_answer(heatmap: np.ndarray, score: float, notes: tuple[str, ...] = ()) -> Answer:
    """As papers decide: everything at 0.5."""
    return Answer(heatmap, heatmap >= MARKED, score, Verdict.FORGED if score >= 0.5 else Verdict.NO_EVIDENCE, notes)
