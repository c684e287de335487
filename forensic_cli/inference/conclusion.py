"""From what the network and the cues saw to a verdict, a map and evidence that agree with each other."""

from collections.abc import Collection
from typing import NamedTuple

from forensic_cli.cues.copy_move import Clone, CloneTrace
from forensic_cli.cues.examination import Examination, traces_in
from forensic_cli.imaging.operations import Shape
from forensic_cli.inference.calibration import judge
from forensic_cli.inference.fusion import NETWORK, VOTERS, cast_votes, fuse, mean_within, take_readings
from forensic_cli.inference.marking import Marking, mark
from forensic_cli.inference.prediction import Prediction
from forensic_cli.inference.sentences import SENTENCES
from forensic_cli.models.config import Calibration
from forensic_cli.results import Evidence, Finding, Verdict

FURTHER_COPY = 5  # the strength from which more copies are marked beside the strongest


class Conclusion(NamedTuple):
    verdict: Verdict
    score: float
    marking: Marking
    evidence: dict[str, Evidence]


def conclude(
    calibration: Calibration,
    prediction: Prediction,
    examination: Examination,
    shape: Shape,
    mark_source: bool = False,
    voters: Collection[str] = VOTERS,
) -> Conclusion:
    """Something is found exactly when the verdict is not `no-evidence`, and what is found is marked."""
    traces = traces_in(examination)
    cast = cast_votes(take_readings(prediction, traces), calibration.network)
    votes = {name: vote for name, vote in cast.items() if name in voters}
    verdict, score = judge(calibration, fuse(votes, voters))
    # The map says where an edit would be, so the best vote is marked even when it is too weak to be found.
    least = min(calibration.fused.inconclusive, max(votes.values()))
    marked = {name for name, vote in votes.items() if vote >= least}
    found = set() if verdict is Verdict.NO_EVIDENCE else set(marked)

    clones: list[Clone] = []
    patches = []
    for trace in (trace for name, trace in traces.items() if name in marked):
        if isinstance(trace, CloneTrace):
            clones = [trace.clones[0], *(clone for clone in trace.clones[1:] if clone.strength > FURTHER_COPY)]
        else:
            patches.append(trace.region)
    marking = mark(prediction.logits, clones, patches, shape, mark_source)
    if not found:
        marking = marking._replace(copies=[])
    # A cue without a vote may only bear out what the others marked.
    bystanders = cast.keys() - votes.keys() if found else set()
    found |= {name for name in bystanders if mean_within(marking.logits > 0, traces[name].region) > 0.6}

    def evidence(name: str) -> Evidence:
        if isinstance(given := examination.get(name), Evidence):
            return given
        if name not in found:
            return Evidence(Finding.NOT_FOUND, SENTENCES[name].nothing)
        strong = verdict is Verdict.FORGED and cast[name] > calibration.fused.forged
        return Evidence(Finding.FOUND, SENTENCES[name].strong if strong else SENTENCES[name].weak)

    return Conclusion(verdict, score, marking, {name: evidence(name) for name in (NETWORK, *examination)})
