"""Samples to tensors. A step's batch depends on its number alone, which is what makes resuming exact."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from forensic_cli.errors import DatasetError
from forensic_cli.kinds import CONTENTS, EDIT_KINDS
from forensic_cli.models.config import Preprocessing
from forensic_cli.models.device import to_input
from forensic_cli.synthesis.synthesiser import Sample

MOST_WORKERS = 16


class Source(Protocol):
    """An endless, seeded sequence of samples of one size."""

    def __getitem__(self, index: int) -> Sample: ...


@dataclass(frozen=True)
class Batch:
    pixels: Tensor  # B×H×W×3, uint8
    pictures: Tensor  # B×3×H×W, normalised
    masks: Tensor  # B×1×H×W, 0.0 or 1.0
    kinds: Tensor  # B, an index into EDIT_KINDS; -1 for authentic or unknown
    contents: Tensor  # B, an index into CONTENTS
    targets: Tensor = field(default_factory=Tensor)  # B×n, the samples' own

    @property
    def forged(self) -> Tensor:
        """B, 0.0 or 1.0."""
        return self.masks.amax((1, 2, 3))


class Packed(NamedTuple):
    """Samples as a few small tensors, which a worker makes and the loader pins."""

    pixels: Tensor
    masks: Tensor
    kinds: Tensor
    contents: Tensor
    targets: Tensor


def pack(samples: Sequence[Sample]) -> Packed:
    return Packed(
        torch.from_numpy(np.stack([sample.pixels for sample in samples])),
        torch.from_numpy(np.stack([sample.mask for sample in samples])),
        torch.tensor([EDIT_KINDS.index(sample.kind) if sample.kind in EDIT_KINDS else -1 for sample in samples]),
        torch.tensor([CONTENTS.index(sample.content) for sample in samples]),
        torch.tensor([sample.targets for sample in samples]),
    )


def to_batch(packed: Packed, preprocessing: Preprocessing, device: torch.device) -> Batch:
    pixels, masks, *labels = (part.to(device, non_blocking=device.type == "cuda") for part in packed)
    return Batch(pixels, to_input(pixels, preprocessing, device), masks[:, None].float(), *labels)


def usual_workers(device: torch.device) -> int:
    cores = (os.cpu_count() or 1) // int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    return 0 if device.type == "cpu" else max(0, min(cores - 1, MOST_WORKERS))


def stream(source: Source, starts: range, size: int, workers: int, pinned: bool = False) -> Iterator[Packed]:
    """`size` samples from each start, but none from `starts.stop` on, made ahead by `workers` processes."""
    loader = DataLoader(
        _Groups(source, size, starts.stop),
        batch_size=None,
        sampler=starts,
        num_workers=workers,
        pin_memory=pinned,
        worker_init_fn=_use_one_thread,
    )
    for samples in loader:
        if isinstance(samples, DatasetError):
            raise samples
        yield samples


class _Groups(Dataset):
    def __init__(self, source: Source, size: int, stop: int) -> None:
        self.source, self.size, self.stop = source, size, stop

    def __getitem__(self, start: int) -> Packed | DatasetError:
        try:
            return pack([self.source[index] for index in range(start, min(start + self.size, self.stop))])
        except DatasetError as error:
            return error  # raised in a worker, it would arrive wrapped in a traceback


def _use_one_thread(_worker: int) -> None:
    cv2.setNumThreads(0)
