"""From traces to votes, and from those to a verdict.

Each kind of edit leaves its own trace, so the odds of the voters add up: one strong vote is enough, and a detector
that finds nothing or does not apply takes nothing away.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from forensic_cli.detectors.interface import NETWORK, Subject, Trace
from forensic_cli.imaging.operations import resize
from forensic_cli.models.prediction import sigmoid
from forensic_cli.pipeline.bundle import Bar, Bundle
from forensic_cli.results import Verdict

GRID = 96, 96
NO_MAP = np.full(GRID, -8, np.float32)
UNCOVERED = -4.0  # the scout's logit on plain scenery


class Sketch(NamedTuple):
    """All of a trace that its vote and the direction of a copy depend on, small enough to keep for many pictures."""

    strength: float
    parts: np.ndarray  # N×GRID uint8: how much of each place the trace's regions cover
    logits: np.ndarray  # GRID, or empty
    seams: np.ndarray  # of the strongest twins, or empty


class Reading(NamedTuple):
    strength: float
    cover: float  # how much the trace's region looks like an overlay to the scout, from 0 up


def sketch_traces(traces: Mapping[str, Trace]) -> dict[str, Sketch]:
    """Those in which anything stands out."""
    return {
        name: Sketch(
            float(trace.strength),
            coarse(trace.parts()),
            np.zeros(0, np.float32) if trace.logits is None else resize(trace.logits, GRID),
            np.array(trace.twins[0].seams if trace.twins else ()),
        )
        for name, trace in traces.items()
        if trace.strength is not None
    }


def coarse(masks: Sequence[np.ndarray]) -> np.ndarray:
    return np.array([resize(mask * np.uint8(255), GRID) for mask in masks], np.uint8).reshape(-1, *GRID)


def network_logits(sketches: Mapping[str, Sketch]) -> np.ndarray:
    return sketches[NETWORK].logits if NETWORK in sketches else NO_MAP


def means_within(values: np.ndarray, parts: np.ndarray) -> np.ndarray:
    return (values * parts).sum((1, 2)) / parts.sum((1, 2)).clip(1)


def take_readings(subject: Subject, sketches: Mapping[str, Sketch]) -> dict[str, Reading]:
    """A suspicion too faint to report an overlay still says what a trace is likelier to be."""
    suspicion = resize(subject.overlay_logits, GRID).clip(UNCOVERED, 1) - UNCOVERED
    return {
        name: Reading(sketch.strength, float(min(means_within(suspicion, sketch.parts), default=0)))
        for name, sketch in sketches.items()
    }


def direction_features(parts: np.ndarray, seams: Iterable[float], logits: np.ndarray) -> list[float]:
    """Positive where the first of two parts looks more like the copy."""
    by_network = (means_within(values, parts) @ (1, -1) for values in (sigmoid(logits), logits.clip(-8, 8) / 8))
    return [*by_network, *seams]


def cast_votes(bundle: Bundle, content: str, readings: Mapping[str, Reading]) -> dict[str, float]:
    """Log-odds of an edit, from each detector that has a vote on this content."""
    return {
        name: float(vote.slope * reading.strength + vote.cover * reading.cover + vote.offset)
        for name, reading in readings.items()
        if (vote := bundle.detectors[name].votes.get(content))
    }


def fuse(votes: Mapping[str, float]) -> float:
    return float(np.logaddexp.reduce(list(votes.values()))) if votes else -math.inf


def judge(bar: Bar, fused: float) -> tuple[Verdict, float]:
    """The score is 1/11 at the `inconclusive` threshold and 1/2 at `forged`."""
    score = float(sigmoid(bar.log_odds(fused)))
    if fused > bar.forged and bar.may_accuse:
        return Verdict.FORGED, score
    if not bar.may_accuse:
        score /= 2  # keeps the order of the scores, below the level that means forged
    return Verdict.INCONCLUSIVE if fused > bar.inconclusive else Verdict.NO_EVIDENCE, score
