"""One score from the network and the cues.

Each kind of edit leaves its own trace, so the odds of the voters add up: one strong vote is enough, and a cue that
finds nothing or does not apply takes nothing away.
"""

import json
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from forensic_cli.cues.copy_move import CloneTrace
from forensic_cli.cues.trace import Trace
from forensic_cli.imaging.operations import resize, shape_of
from forensic_cli.inference.prediction import Prediction, sigmoid
from forensic_cli.models.config import Thresholds

WEIGHTS = Path(__file__).with_name("fusion.json")  # written by benchmarks/fusion/fit.py
NETWORK = "network"
VOTERS = (NETWORK, "copy-move", "jpeg-grid", "double-jpeg", "demosaicing")
STRONGEST = 16  # nothing in the fitting data is stronger


class Reading(NamedTuple):
    strength: float
    agreement: float  # the network's mean probability in the cue's region


class Readings(NamedTuple):
    """All that the score needs of a picture."""

    network: float  # its raw score
    cues: dict[str, Reading]  # those that found anything


def take_readings(prediction: Prediction, traces: dict[str, Trace]) -> Readings:
    chances = sigmoid(prediction.logits)
    cues = {}
    for name, trace in traces.items():
        if trace.strength > 0:
            regions = trace.clones[0].drawn() if isinstance(trace, CloneTrace) else [trace.region]
            cues[name] = Reading(min(trace.strength, STRONGEST), max(mean_within(chances, part) for part in regions))
    return Readings(prediction.raw_score, cues)


def mean_within(values: np.ndarray, region: np.ndarray) -> float:
    """Both cover the picture, each at its own resolution."""
    weights = resize(region * np.uint8(255), shape_of(values))
    return float((values * weights).sum() / max(1, int(weights.sum())))


def cast_votes(readings: Readings, network: Thresholds) -> dict[str, float]:
    """Log-odds of an edit, by cue. The network's thresholds put every model's score on one scale."""
    slope, offset = weights()[NETWORK]
    votes = {NETWORK: slope * network.log_odds(readings.network) + offset}
    return votes | {name: cue_vote(name, reading) for name, reading in readings.cues.items()}


def cue_vote(name: str, reading: Reading) -> float:
    return float(np.dot(weights()[name], [*reading, 1]))


def fuse(votes: dict[str, float], voters: Collection[str] = VOTERS) -> float:
    return float(np.logaddexp.reduce([vote for name, vote in votes.items() if name in voters]))


@cache
def weights() -> dict[str, list[float]]:
    return json.loads(WEIGHTS.read_bytes())
