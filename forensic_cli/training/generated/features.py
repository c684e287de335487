"""One view of each picture, saved alike, and what a judge's frozen encoder makes of it."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from forensic_cli.datasets.collection import Entry
from forensic_cli.imaging.loader import load_whole
from forensic_cli.imaging.operations import resize
from forensic_cli.models.checkpoint import Checkpoint
from forensic_cli.models.config import CENTRED, Description
from forensic_cli.models.device import mixed_precision, to_input
from forensic_cli.models.engine import Engine
from forensic_cli.models.judge import Judge
from forensic_cli.models.siglip import LARGE
from forensic_cli.synthesis.histories import any_square, saved_alike
from forensic_cli.training.generated.material import Workshop

VIEWS = "views"


def viewed(shop: Workshop, entries: Sequence[Entry]) -> list[Entry]:
    """Those that can be read."""
    return shop.stock(VIEWS, _judged_square, entries, "Saving the pictures alike")


def read_view(shop: Workshop, entry: Entry, side: int) -> np.ndarray:
    return resize(np.load(shop.file(VIEWS, entry)), (side, side))


@torch.no_grad()
def read_features(shop: Workshop, shelf: str, judge: Judge, entries: Sequence[Entry], device: torch.device) -> Tensor:
    """A row for each of the `viewed` entries."""
    missing = [entry for entry in entries if not shop.file(shelf, entry).exists()]
    engine = Engine(Checkpoint(judge, Description(architecture=judge.config, preprocessing=CENTRED)), device)
    batches = [missing[start : start + engine.batch_size] for start in range(0, len(missing), engine.batch_size)]
    for batch in shop.track(batches, "Reading the pictures", len(batches)):
        views = np.stack([read_view(shop, entry, judge.config.side) for entry in batch])
        with mixed_precision(device):
            features = engine.network(to_input(views, CENTRED, device)).summary
        for entry, row in zip(batch, features.half().cpu().numpy(), strict=True):
            shop.keep(shelf, entry, row)
    return torch.from_numpy(np.stack([np.load(shop.file(shelf, entry)) for entry in entries], dtype="f4"))


def _judged_square(rng: np.random.Generator, entry: Entry) -> np.ndarray:
    return resize(any_square(rng, saved_alike(rng, load_whole(entry.path))), (LARGE.side,) * 2)
