"""Which proposals are worth outlining and measuring, since that takes most of the matcher's time."""

from collections.abc import Iterable

import cv2
import numpy as np

from forensic_cli.detectors.copy_move.alignment import apply
from forensic_cli.detectors.copy_move.proposals import Proposal
from forensic_cli.imaging.operations import blur

# A logistic fit, on 3,793 proposals from synthetic clones and honest photos, of which ones end as copies.
BY_MISMATCH, BY_POINTS, BY_RANK, BY_DISTANCE, OFFSET = -0.53, 0.24, -1.25, 1.0, -8.35
LEAST_ODDS = -4.2  # a logit
PATCH, MOST_PATCHES = np.mgrid[-6:7:2, -6:7:2].reshape(2, -1).T, 16


def promising(grey: np.ndarray, *kinds: Iterable[Proposal]) -> list[Proposal]:
    """Likeliest first, and always the first. Each of `kinds` comes in the order of its support."""
    levels = grey.astype(np.float32)
    grain = levels - blur(levels, 1.5)
    weighed = [(_odds(grain, each, rank), each) for proposals in kinds for rank, each in enumerate(proposals, 1)]
    weighed.sort(key=lambda pair: -pair[0])
    return [proposal for place, (odds, proposal) in enumerate(weighed) if odds > LEAST_ODDS or not place]


def _odds(grain: np.ndarray, proposal: Proposal, rank: int) -> float:
    move, points = proposal
    patches = np.rint(points[:: len(points) // MOST_PATCHES + 1])[:, None] + PATCH
    ours, theirs = (
        cv2.remap(grain, places.astype(np.float32), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        for places in (patches, apply(move, patches))
    )
    energy = ours**2 + theirs**2
    weights = 1 / (energy + 0.3 * energy.mean(1, keepdims=True) + 0.05)  # edges agree in look-alikes too
    both, own, other = ((weights * product).sum(1) for product in (ours * theirs, ours**2, theirs**2))
    shared = both / np.sqrt(own * other + 1e-3)
    mismatch = (1.02 - shared.mean()) * (1.02 - shared.max())
    distance = np.hypot(*(apply(move, points) - points).mean(0)) + 1
    signs = np.log([mismatch, len(points), rank, distance])
    return float(signs @ (BY_MISMATCH, BY_POINTS, BY_RANK, BY_DISTANCE) + OFFSET)
