"""Frozen teachers, of any architecture."""

import hashlib
import io
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from forensic_cli.errors import CheckpointError
from forensic_cli.files import sha256_of, write_atomically
from forensic_cli.models.checkpoint import load_main_network
from forensic_cli.models.device import mixed_precision, to_input
from forensic_cli.models.engine import Engine
from forensic_cli.models.layers import Output
from forensic_cli.models.shipped import locate_model
from forensic_cli.training.batches import Batch
from forensic_cli.training.int8 import compile_in_int8

LEVELS = 255


class Advice(NamedTuple):
    """A teacher's probabilities for a batch."""

    mask: Tensor  # B×1×H×W
    image: Tensor  # B
    edge_peak: Tensor  # B; zero from a teacher that predicts no edges

    def summary(self) -> Tensor:
        """Eq. 7: B×3."""
        return torch.stack([self.mask.amax((1, 2, 3)), self.image, self.edge_peak], 1)

    def as_output(self) -> Output:
        empty = self.image.new_zeros(0)
        return Output(self.mask.logit(1 / LEVELS), self.image.logit(1e-4), None, empty, empty)


class Teacher:
    def __init__(self, model: str, device: torch.device, cache: Path | None = None) -> None:
        """A GPU answers faster than a `cache` does, so only a CPU uses it."""
        path = locate_model(model)
        try:
            checkpoint = load_main_network(path)
        except CheckpointError as error:
            raise CheckpointError(f"a teacher will not load: {error}") from error
        self.name, self.kind = path.stem, checkpoint.description.training.get("kind")
        self.network, self.preprocessing = Engine(checkpoint, device).network, checkpoint.description.preprocessing
        self.folder = cache / "advice" / sha256_of(path)[:16] if cache and device.type == "cpu" else None

    def use_int8(self, typical: Batch) -> None:
        if compile_in_int8(self.network, lambda: self._answer(typical)) and self.folder:
            self.folder = self.folder.with_suffix(".int8")  # its answers differ a little

    @torch.no_grad()
    def advise(self, batch: Batch) -> Advice:
        levels, image, edge_peak = self._remembered(batch, self.folder) if self.folder else self._answer(batch)
        return Advice(levels / LEVELS, image, edge_peak)

    def _remembered(self, batch: Batch, folder: Path) -> Sequence[Tensor]:
        file = folder / f"{hashlib.sha256(batch.pixels.numpy().data).hexdigest()[:32]}.npz"
        if not file.exists():
            np.savez_compressed(buffer := io.BytesIO(), *self._answer(batch))
            write_atomically(file, buffer.getvalue())
        with np.load(file) as arrays:
            return [torch.from_numpy(array) for array in arrays.values()]

    def _answer(self, batch: Batch) -> Sequence[Tensor]:
        """The mask is in 8 bits whether it is kept or not, so that a cache changes no run."""
        pictures = to_input(batch.pixels, self.preprocessing, batch.pixels.device)
        multiple = self.network.multiple
        rows, columns = pictures.shape[2:]
        # Padded, not resized, which would disturb the traces.
        padded = F.pad(pictures, (0, -columns % multiple, 0, -rows % multiple), "replicate")
        with mixed_precision(pictures.device):
            output = self.network(padded)
        image = output.image.sigmoid()
        edge_peak = torch.zeros_like(image) if output.edge is None else output.edge.amax((1, 2, 3)).sigmoid()
        return (LEVELS * output.mask[..., :rows, :columns].sigmoid()).round().byte(), image, edge_peak
