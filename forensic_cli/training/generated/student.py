"""The small judge: heads on a smaller, rounded encoder, fitted to give the large one's answers."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from forensic_cli.datasets.collection import Entry, shares
from forensic_cli.models.checkpoint import Checkpoint, load_checkpoint, save_checkpoint
from forensic_cli.models.config import CENTRED, Description, JudgeConfig
from forensic_cli.models.device import to_input
from forensic_cli.models.judge import Judge
from forensic_cli.models.pretrained import load_pretrained_encoder
from forensic_cli.training.generated.features import read_view
from forensic_cli.training.generated.material import Workshop
from forensic_cli.training.generated.rounding import round_encoder

SMALL = JudgeConfig()
ROUNDING_PICTURES = 128
PENALTY = 0.4


def blank_student(shop: Workshop, file: Path, entries: Sequence[Entry], encoder_weights: Path | None) -> Judge:
    """It is kept in `file`, since the features on the shelf are those of this very rounding."""
    if not file.exists():
        judge = Judge(SMALL)
        load_pretrained_encoder(judge, encoder_weights)
        shown = entries[:: len(entries) // ROUNDING_PICTURES + 1]
        views = np.stack([read_view(shop, entry, SMALL.side) for entry in shown])
        batches = to_input(views, CENTRED, torch.device("cpu")).split(16)
        round_encoder(judge.encoder, shop.track(batches, "Rounding the small encoder", len(batches)))
        save_checkpoint(file, Checkpoint(judge, Description(architecture=SMALL, preprocessing=CENTRED)))
    student = load_checkpoint(file).network
    assert isinstance(student, Judge)
    return student.requires_grad_(False)


def imitate(student: Judge, entries: Sequence[Entry], features: Tensor, logits: Tensor) -> None:
    """Ridge regression on the teacher's `logits`. Training the encoder as well finds no more in unseen sources."""
    weights = torch.from_numpy(shares(entries)).float()
    centre, spread, usual = weights @ features, features.std(0) + 1e-4, weights @ logits
    rows = (features - centre).div_(spread).mul_(weights.sqrt()[:, None])
    normal = rows.T @ rows
    normal.diagonal().add_(PENALTY)
    heads = torch.linalg.solve(normal, rows.T @ ((logits - usual) * weights.sqrt()[:, None]))
    student.centre.copy_(centre)
    student.heads.copy_(heads.T / spread)
    student.offsets.copy_(usual)
