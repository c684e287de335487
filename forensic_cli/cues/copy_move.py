"""The copy-move cue: matching regions, each with the odds that one is a copy of the other."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from forensic_cli.cues.clones.search import Candidate, find_candidates
from forensic_cli.cues.trace import Trace
from forensic_cli.imaging.loader import Picture

CLASSIFIER = Path(__file__).with_name("copy_move.json")  # written by benchmarks/fusion/fit.py
LEAST_ODDS = -4  # a logit; less likely pairs are plain look-alikes


@dataclass(frozen=True)
class Clone:
    strength: float
    regions: Candidate

    def drawn(self) -> tuple[np.ndarray, np.ndarray]:
        return self.regions.first.drawn(self.regions.shape), self.regions.second.drawn(self.regions.shape)


@dataclass(frozen=True)
class CloneTrace(Trace):
    clones: tuple[Clone, ...] = ()  # strongest first


def examine(picture: Picture) -> CloneTrace:
    candidates = find_candidates(picture.pixels)
    scored = [Clone(copy_odds(candidate.likeness) - LEAST_ODDS, candidate) for candidate in candidates]
    clones = sorted((clone for clone in scored if clone.strength > 0), key=lambda clone: -clone.strength)
    if not clones:
        return CloneTrace(0.0, np.zeros((1, 1), bool), np.zeros((1, 1), np.float32))
    view = np.zeros(clones[0].regions.shape, np.float32)
    for clone in reversed(clones):
        view[np.logical_or(*clone.drawn())] = 1 / (1 + np.exp(-LEAST_ODDS - clone.strength))
    return CloneTrace(clones[0].strength, np.logical_or(*clones[0].drawn()), view, tuple(clones))


def copy_odds(likeness: dict[str, float]) -> float:
    """A logit, from a network of one hidden layer."""
    fitted = _classifier()
    values = np.array([likeness[name] for name in fitted["inputs"]]).clip(fitted["lowest"], fitted["highest"])
    return float(np.tanh(values @ fitted["hidden"] + fitted["hidden_bias"]) @ fitted["output"] + fitted["output_bias"])


@cache
def _classifier() -> dict[str, np.ndarray]:
    return {name: np.array(values) for name, values in json.loads(CLASSIFIER.read_bytes()).items()}
