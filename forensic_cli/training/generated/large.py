"""The large judge: a logistic head for each origin on a frozen encoder."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from forensic_cli.datasets.collection import AS_ORIGINAL, HONEST, Entry, shares
from forensic_cli.kinds import ORIGINS
from forensic_cli.models.bases import SIGLIP
from forensic_cli.models.checkpoint import load_base
from forensic_cli.models.judge import Judge
from forensic_cli.models.optimum import minimise
from forensic_cli.models.siglip import LARGE

PENALTY = 0.1
STEPS = 120


def blank_judge() -> Judge:
    with torch.device("meta"):
        judge = Judge(LARGE)
    judge.to_empty(device="cpu").encoder.load_state_dict(load_base(SIGLIP), assign=True)
    return judge.eval().requires_grad_(False)


def fit_heads(judge: Judge, entries: Sequence[Entry], features: Tensor) -> None:
    """Each head tells its own origin from the honest pictures, with both weighted alike, and ignores the others."""
    centre, spread = features.mean(0), features.std(0) + 1e-4
    features = (features - centre).div_(spread)
    misfit = origin_loss(entries)

    def loss(heads: Tensor, offsets: Tensor) -> Tensor:
        return misfit(features @ heads.float().T + offsets) + PENALTY * heads.square().sum()

    heads, offsets = minimise(loss, [np.zeros(judge.heads.shape), np.zeros(len(ORIGINS))], STEPS)
    judge.centre.copy_(centre)
    judge.heads.copy_(torch.from_numpy(heads) / spread)
    judge.offsets.copy_(torch.from_numpy(offsets))


def origin_loss(entries: Sequence[Entry]) -> Callable[[Tensor], Tensor]:
    """The logistic loss of a logit for each entry and origin."""
    weights = torch.from_numpy(np.stack([class_weights(entries, origin) for origin in ORIGINS], 1))
    sides = torch.tensor([[1.0 if entry.label == HONEST else -1.0] for entry in entries])
    return lambda logits: (weights * F.softplus(sides * logits)).sum()


def class_weights(entries: Sequence[Entry], origin: str) -> np.ndarray:
    """Half for the origin's pictures and half for the honest ones; none at all if either is missing.

    Edits are set against their own originals too, or the photos that people choose to edit would pass for edited.
    """
    own, honest = ([entry for entry in entries if entry.label == label] for label in (origin, HONEST))
    if not own or not honest:
        return np.zeros(len(entries))
    paired = [entry for entry in own if entry.original]
    sources = {entry.source for entry in paired}
    originals = [entry for entry in honest if entry.kind == AS_ORIGINAL and entry.source in sources]
    groups = [paired, paired, honest, originals] if 3 * len(paired) > len(own) else [own, honest]
    weights: dict[Entry, float] = defaultdict(float)
    for group in groups:
        for entry, share in zip(group, shares(group), strict=True):
            weights[entry] += share / len(groups)
    return np.array([weights[entry] for entry in entries])
