"""The tracer's course."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F

from forensic_cli.datasets.collection import HONEST, LABELS, Entry, shares
from forensic_cli.kinds import FILLED, GENERATED, REDRAWN
from forensic_cli.models.bases import DINO_SMALL
from forensic_cli.models.checkpoint import load_base
from forensic_cli.models.config import CENTRED, TracerConfig
from forensic_cli.models.layers import Output, average_to
from forensic_cli.models.tracer import AUTOENCODER, GENERATOR, INPAINTER, TRACES, WINDOW, Tracer
from forensic_cli.synthesis.fills import LATENT, Fill
from forensic_cli.synthesis.traces import Shelf, TraceSamples, entry_patches, fill_patches
from forensic_cli.training.batches import Batch
from forensic_cli.training.generated.material import Workshop
from forensic_cli.training.loop import Course
from forensic_cli.training.losses import Terms
from forensic_cli.training.objective import Objective
from forensic_cli.training.settings import LearningSettings
from forensic_cli.training.sources import VALIDATION_SEED

CROP = WINDOW * Tracer.multiple
ADAPTER_RANK = 48
PATCHES, PAINTED = "patches", "painted"
SHELVES = {  # the head that each teaches, and its odds
    LATENT: (AUTOENCODER, 52),
    PAINTED: (INPAINTER, 6),
    FILLED: (INPAINTER, 16),
    REDRAWN: (GENERATOR, 12),
    GENERATED: (GENERATOR, 14),
}
LEARNING = LearningSettings(batch_size=32, learning_rate=1e-3, encoder_learning_rate=4e-4, validate_every=1000)
VALIDATION_SAMPLES = 1200


class Tracing(Objective):
    def terms(self, output: Output, batch: Batch, step: int) -> Terms:
        heads = torch.tensor([TRACES.index(head) for head, _ in SHELVES.values()], device=batch.targets.device)
        logits = output.kind.take_along_dim(heads[batch.targets][..., None, None], 1)
        drawn = average_to(batch.masks, *logits.shape[2:])
        return {"loss": F.binary_cross_entropy_with_logits(logits, drawn, reduction="none").mean((1, 2, 3))}


def tracer_course(
    shop: Workshop,
    entries: Sequence[Entry],
    held_out: Sequence[Entry],
    fills: Sequence[Fill],
    settings: LearningSettings,
) -> Course:
    torch.manual_seed(settings.seed)
    network = Tracer(TracerConfig())
    network.encoder.load_state_dict(load_base(DINO_SMALL), strict=False)  # it has only the first blocks
    network.encoder.add_adapters(ADAPTER_RANK)
    samples, unseen = _samples(shop, entries, fills, settings.seed), _samples(shop, held_out, (), VALIDATION_SEED)
    checked = min(VALIDATION_SAMPLES, 2 * len(held_out))
    return Course(network, Tracing(), CENTRED, settings.steps or 1, samples, unseen, checked)


def _samples(shop: Workshop, entries: Sequence[Entry], fills: Sequence[Fill], seed: int) -> TraceSamples:
    used = [entry for entry in entries if entry.label in (HONEST, *SHELVES)]
    entries = shop.stock(PATCHES, entry_patches, used, "Cutting patches")
    fills = shop.stock(PATCHES, fill_patches, fills, "Cutting patches of fills")
    shelves: dict[str, Shelf] = {}
    for label in LABELS:
        if own := [entry for entry in entries if entry.label == label]:
            shelves[label] = [shop.file(PATCHES, entry) for entry in own], shares(own)
    for name in (LATENT, PAINTED):
        if files := [shop.file(PATCHES, fill) for fill in fills if fill.is_latent == (name == LATENT)]:
            shelves[name] = files, np.full(len(files), 1 / len(files))
    return TraceSamples(
        shelves, {name: odds * (name in shelves) for name, (_, odds) in SHELVES.items()}, (CROP, CROP), seed
    )
