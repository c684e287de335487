"""From what the detectors saw to a verdict, a map and evidence that agree with each other."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from forensic_cli.detectors.interface import NETWORK, Detector, Subject
from forensic_cli.imaging.operations import shape_of
from forensic_cli.pipeline.bundle import Bundle
from forensic_cli.pipeline.examination import Examination, traces_in
from forensic_cli.pipeline.marking import Marking, mark
from forensic_cli.pipeline.votes import cast_votes, coarse, fuse, judge, means_within, sketch_traces, take_readings
from forensic_cli.results import Evidence, Finding, Verdict

WITHIN = math.log(10)  # a vote with under a tenth of the best one's odds hardly bears on the verdict
BORNE_OUT = 0.6  # the share of its own region that must be marked
NEARLY_ALL = 0.9


class Conclusion(NamedTuple):
    verdict: Verdict
    score: float
    marking: Marking
    evidence: dict[str, Evidence]


def conclude(
    bundle: Bundle, detectors: Mapping[str, Detector], subject: Subject, examination: Examination, mark_source: bool
) -> Conclusion:
    """Something is found exactly when the verdict is not `no-evidence`, and what is found is marked."""
    traces, bar = traces_in(examination), bundle.bars[subject.content]
    sketches = sketch_traces(traces)
    votes = cast_votes(bundle, subject.content, take_readings(subject, sketches))
    verdict, score = judge(bar, fuse(votes))
    suspect = verdict is not Verdict.NO_EVIDENCE
    # The map says where an edit would be, so the best vote with a place is marked even when it is too weak to be found.
    best = max((vote for name, vote in votes.items() if suspect or sketches[name].parts.any()), default=0)
    least = min(best, bar.forged, max(bar.inconclusive, best - WITHIN))
    # A vote on the whole picture would hide the others' marks, so it takes more.
    needed = {name: least if sketches[name].parts.size else max(least, min(best, bar.forged)) for name in votes}
    carrying = [name for name, vote in votes.items() if vote >= needed[name]] or [NETWORK]
    marking = mark(traces, carrying, bundle.direction, shape_of(subject.picture.pixels), mark_source, suspect)
    found = set(carrying) if suspect else set()
    # The others may only bear out what those marked, and any region at all would fit a mark on nearly everything.
    if suspect and (marking.logits > 0).mean() < NEARLY_ALL:
        marked = coarse([marking.logits > 0])[0] / np.float32(255)
        weak = (name for name in sketches if votes.get(name, math.inf) > bar.inconclusive)
        found |= {name for name in weak if means_within(marked, sketches[name].parts).max(initial=0) > BORNE_OUT}

    def evidence(name: str) -> Evidence:
        detector, outcome = detectors[name], examination[name]
        if isinstance(outcome, Evidence):
            return replace(outcome, title=detector.title)
        strong, weak, nothing = detector.sentences
        is_strong = verdict is Verdict.FORGED and votes.get(name, -math.inf) > bar.forged
        return Evidence(
            Finding.FOUND if name in found else Finding.NOT_FOUND,
            nothing if name not in found else strong if is_strong else weak,
            title=detector.title,
            strength=None if outcome.strength is None else round(float(outcome.strength), 3),
            vote=round(votes[name], 3) if name in votes else None,
        )

    marking = marking._replace(copies=marking.copies if suspect else [])
    return Conclusion(verdict, score, marking, {name: evidence(name) for name in examination})
