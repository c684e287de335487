"""The votes, the thresholds and the direction of copies, from what was observed."""

import math
from collections.abc import Collection, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from forensic_cli.detectors.interface import NETWORK
from forensic_cli.kinds import CONTENTS
from forensic_cli.models.config import FORGED_RATE, INCONCLUSIVE_RATE, Thresholds
from forensic_cli.models.optimum import minimise
from forensic_cli.pipeline.bundle import Bar, Vote
from forensic_cli.pipeline.fitting.looking import Observation
from forensic_cli.synthesis.cases import ORIGINAL, OVERLAID

# However rare a trace is in honest pictures, it accuses only if it is this much likelier in forged ones.
LEAST_FORGED, LEAST_INCONCLUSIVE = math.log(3), math.log(0.3)
OVERLAID_ALLOWANCE = 3  # times the rate: an overlay that the scout misses is a local edit like any other
FAINT_COST = 2
FEWEST_CATCHES = 5  # a detector votes on a content if it catches so many forgeries there, and few honest pictures
CONTENT_SPREAD = 1.0  # of a vote's offset between contents, before the pictures are seen
FEWEST_COPIES = 30
SILENT = -60.0  # the vote of a detector that saw nothing

Votes = dict[str, dict[str, Vote]]  # by detector and content


def fit_thresholds(scores: Sequence[float], rate: float = FORGED_RATE) -> Thresholds:
    """`rate` of the scores lie above `forged`, and ten times as many, up to half, above `inconclusive`."""
    shares = [1 - min(0.5, rate * INCONCLUSIVE_RATE / FORGED_RATE), 1 - rate]
    inconclusive, forged = np.quantile(np.maximum(scores, SILENT), shares, method="higher").tolist()
    return Thresholds(inconclusive=inconclusive, forged=forged)


def fit_bar(honest: Sequence[Observation], fused: Sequence[float], rate: float) -> Bar:
    plain, overlaid = (
        [score for each, score in zip(honest, fused, strict=True) if (each.version == OVERLAID) == wanted] or [SILENT]
        for wanted in (False, True)
    )
    found = fit_thresholds(plain, rate)
    forged = max(found.forged, fit_thresholds(overlaid, OVERLAID_ALLOWANCE * rate).forged, LEAST_FORGED)
    inconclusive = min(max(found.inconclusive, LEAST_INCONCLUSIVE), forged - 0.5)
    sources = sum(each.version == ORIGINAL for each in honest)
    return Bar(inconclusive=inconclusive, forged=forged, may_accuse=sources * rate >= 1)


def fit_votes(observations: Sequence[Observation], voters: Sequence[str]) -> Votes:
    """By maximum likelihood of the label, with the odds added up as `fuse` does and the two classes weighted alike."""
    observations = [*observations, *_unseen_by_network(observations)]
    table = np.array([[each.readings.get(name, (np.nan, 0)) for name in voters] for each in observations])
    saw, (strength, cover) = torch.tensor(~np.isnan(table[..., 0])), torch.tensor(np.nan_to_num(table)).unbind(2)
    forged = torch.tensor([each.forged for each in observations])
    content = torch.tensor([CONTENTS.index(each.content) for each in observations])
    counts = torch.bincount(2 * content + forged, minlength=2 * len(CONTENTS)).reshape(-1, 2).double()
    weights = (counts.amin(1, keepdim=True) / counts.clamp(min=1))[content, forged.long()]

    faintest = strength.where(saw, math.inf).amin(0).nan_to_num(posinf=0)

    def loss(slopes: Tensor, covers: Tensor, offsets: Tensor, by_content: Tensor, traceless: Tensor) -> Tensor:
        votes = F.softplus(slopes) * strength - F.softplus(covers) * cover + offsets + by_content[content]
        # Some forgeries leave no trace at all, which must not flatten the votes.
        odds = torch.column_stack([votes.where(saw, SILENT), traceless[content]]).logsumexp(1)
        misfit = weights @ F.softplus(odds.where(~forged, -odds))
        tame = sum(values.square().sum() for values in (F.softplus(slopes), F.softplus(covers), offsets, traceless))
        # A trace that hardly stands out is hardly evidence, even if the few honest pictures here show none.
        faint = F.relu(F.softplus(slopes) * faintest + offsets + by_content).square().sum()
        return misfit + FAINT_COST * faint + 0.03 * tame + (by_content / CONTENT_SPREAD).square().sum() / 2

    shapes = len(voters), len(voters), len(voters), (len(CONTENTS), len(voters)), len(CONTENTS)
    slopes, covers, offsets, by_content, _ = minimise(loss, [np.zeros(shape) for shape in shapes])
    slopes, covers = np.logaddexp(0, slopes), np.logaddexp(0, covers)
    return {
        name: {
            content: Vote(
                slope=round(slopes[column], 3),
                cover=-round(covers[column], 3),
                offset=round(offsets[column] + by_content[row, column], 3),
            )
            for row, content in enumerate(CONTENTS)
        }
        for column, name in enumerate(voters)
    }


def helps(votes: Sequence[float], forged: Sequence[bool], bar: Bar) -> bool:
    """`votes`: one detector's, on the pictures of one content."""
    accused, truth = np.array(votes) > bar.forged, np.array(forged, bool)
    return accused[truth].sum() >= FEWEST_CATCHES and accused[truth].mean() > 3 * accused[~truth].sum() / max(
        1, (~truth).sum()
    )


def fit_direction(observations: Collection[Observation]) -> list[float] | None:
    """None if too few copies were found."""
    features = torch.tensor([each.direction for each in observations if each.direction], dtype=torch.float64)
    if len(features) < FEWEST_COPIES:
        return None
    (weights,) = minimise(lambda w: F.softplus(-features @ w).sum() + w @ w / 4, [np.zeros(features.shape[1])])
    return weights.round(3).tolist()


def _unseen_by_network(observations: Sequence[Observation]) -> list[Observation]:
    """The network knows our synthetic seams better than real ones. So each forgery counts again, unseen by it."""
    rng, again = np.random.default_rng(0), []
    for content in CONTENTS:
        own = [each for each in observations if each.content == content and NETWORK in each.readings]
        honest = [each.readings[NETWORK] for each in own if not each.forged]
        for each in (each for each in own if each.forged and honest):
            again.append(each._replace(readings=each.readings | {NETWORK: honest[int(rng.integers(len(honest)))]}))
    return again
