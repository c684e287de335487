"""A network on its device, taking batches."""

import copy
from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import torch
from torch import nn

from forensic_cli.errors import CheckpointError, ForensicError
from forensic_cli.models.checkpoint import Checkpoint
from forensic_cli.models.device import cpu_precision, is_out_of_memory, mixed_precision, to_input
from forensic_cli.models.integer_layers import use_integers
from forensic_cli.models.prediction import Prediction

GPU_BATCH = 32
Module = TypeVar("Module", bound=nn.Module)


class Engine:
    def __init__(self, checkpoint: Checkpoint, device: torch.device) -> None:
        self.network = _shell(checkpoint.network).to(device).eval()
        self.preprocessing = checkpoint.description.preprocessing
        self.device = device
        self.batch_size = 1 if device.type == "cpu" else GPU_BATCH  # on a CPU, a batch only spills out of the cache
        precision = mixed_precision(device)
        if precision._enabled:  # the same numbers as autocast's own conversion, without repeating it each time
            for layer in self.network.modules():
                if isinstance(layer, nn.Linear | nn.Conv2d):
                    layer.to(precision.fast_dtype)
        else:
            if device.type == "cpu" and cpu_precision() == "int8":
                use_integers(self.network)
            self.network.float()

    def __call__(self, views: Sequence[np.ndarray]) -> list[Prediction]:
        """`views`: h×w×3 uint8 RGB, with sides that the network takes. Those of one size share batches."""
        predictions: dict[int, Prediction] = {}
        for shape in {view.shape for view in views}:
            waiting = [index for index, view in enumerate(views) if view.shape == shape]
            while batch := waiting[: self.batch_size]:
                try:
                    predictions.update(zip(batch, self._run(np.stack([views[i] for i in batch])), strict=True))
                    waiting = waiting[len(batch) :]
                except (RuntimeError, MemoryError) as error:
                    if not is_out_of_memory(error):
                        raise
                    if len(batch) == 1:
                        raise ForensicError(
                            f"the {self.device.type} device is out of memory: try --device cpu"
                        ) from error
                    self.batch_size = len(batch) // 2
        return [predictions[index] for index in range(len(views))]

    @torch.inference_mode()
    def _run(self, pixels: np.ndarray) -> list[Prediction]:
        with mixed_precision(self.device):
            output = self.network(to_input(pixels, self.preprocessing, self.device))
        if not (output.mask.isfinite().all() and output.image.isfinite().all()):
            raise CheckpointError("the model's output is not finite: its weights are unusable")
        masks, kinds = output.mask[:, 0].cpu().numpy(), output.kind.permute(0, 2, 3, 1).contiguous().cpu().numpy()
        return list(map(Prediction, masks, kinds, output.image.tolist()))


def _shell(module: Module) -> Module:
    """New modules and parameters, so that the checkpoint stays as it is, but no copy of the numbers."""
    shell = copy.copy(module)
    vars(shell).update(
        _modules={name: part if part is None else _shell(part) for name, part in module._modules.items()},
        _parameters={name: p if p is None else nn.Parameter(p.data, False) for name, p in module._parameters.items()},
        _buffers=dict(module._buffers),
    )
    return shell
