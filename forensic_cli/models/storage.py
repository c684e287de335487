"""Matrices in few bytes: in 8 bits, rounded to nine levels, or as their small difference from a pretrained base."""

from collections.abc import Mapping
from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor

# A rounded matrix has whole numbers from -TOP to TOP, which each GROUP of a row multiplies by a step of its own.
TOP, GROUP = 4, 64
LEVELS, PER_CODE = 2 * TOP + 1, 5  # 9**5 fits in 16 bits
STEP_UNIT = 2**-8  # brings the steps into the range of float8
RANK = 64  # of a difference; adapters that are merged leave no more

CODES, STEPS = ".codes", ".steps"
BYTES, ROW_STEPS = ".bytes", ".row_steps"
UP, DOWN, SCALES = ".up", ".down", ".scales"


def as_step(values: Tensor) -> Tensor:
    """The nearest that can be stored. Its multiples are exact in bfloat16."""
    return (values / STEP_UNIT).clamp(2**-6, 448).to(torch.float8_e4m3fn).float() * STEP_UNIT


def rounded(matrix: Tensor) -> dict[str, Tensor]:
    """By suffix. A matrix that already lies on such levels is kept exactly."""
    groups = matrix.float().unflatten(1, (-1, GROUP))
    tried = torch.stack([as_step(groups.abs().amax(2, keepdim=True) / top) for top in range(1, TOP + 1)])
    errors = torch.stack([((groups / step).round().clamp(-TOP, TOP) * step - groups).norm(dim=2) for step in tried])
    steps = tried.take_along_dim(errors.argmin(0)[None, ..., None], 0)[0]
    digits = ((groups / steps).round().clamp(-TOP, TOP) + TOP).flatten()
    codes = (F.pad(digits, (0, -len(digits) % PER_CODE)).view(-1, PER_CODE) * _places()).sum(1)
    return {CODES: codes.int().to(torch.uint16), STEPS: (steps / STEP_UNIT).to(torch.float8_e4m3fn)}


def whole_rows(values: Tensor, top: int = 127) -> tuple[Tensor, Tensor]:
    """Whole numbers up to `top` in int8, and the step of each row or filter."""
    steps = values.abs().amax(tuple(range(1, values.ndim)), keepdim=True).clamp(min=1e-20) / top
    return (values * steps.reciprocal()).round().to(torch.int8), steps


def in_bytes(weight: Tensor) -> dict[str, Tensor]:
    """By suffix."""
    return dict(zip((BYTES, ROW_STEPS), whole_rows(weight.float()), strict=True))


def difference(matrix: Tensor, base: Tensor) -> dict[str, Tensor]:
    """By suffix: two int8 factors, and a scale for each of their shared columns."""
    up, strengths, down = torch.linalg.svd(matrix.float() - base.float(), full_matrices=False)
    (up, up_steps), (down, down_steps) = whole_rows(up.T[:RANK]), whole_rows(down[:RANK])
    return {UP: up.T, DOWN: down.T, SCALES: strengths[:RANK] * (up_steps * down_steps)[:, 0]}


def unpacked(stored: Mapping[str, Tensor], bases: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Rounded matrices come in bfloat16, and all else that is stored in float32."""
    tensors = dict(bases)
    for key, tensor in stored.items():
        name = key.rpartition(".")[0]
        if key.endswith(CODES):
            steps = stored[name + STEPS].bfloat16() * STEP_UNIT
            looked_up = _digits().view(torch.int16).numpy().take(tensor.numpy(), 0)  # in under half of torch's time
            levels = torch.from_numpy(looked_up).view(torch.bfloat16).flatten()[: steps.numel() * GROUP]
            tensors[name] = levels.view(len(steps), -1, GROUP).mul_(steps).flatten(1)
        elif key.endswith(BYTES):
            tensors[name] = tensor.float().mul_(stored[name + ROW_STEPS])
        elif key.endswith(UP):
            tensors[name] = bases[name] + (tensor * stored[name + SCALES]) @ stored[name + DOWN].float().T
        elif not key.endswith((STEPS, ROW_STEPS, DOWN, SCALES)):
            tensors[key] = tensor.float() if tensor.is_floating_point() else tensor
    return tensors


@cache
def _digits() -> Tensor:
    """Of each code."""
    return (torch.arange(LEVELS**PER_CODE)[:, None] // _places() % LEVELS - TOP).bfloat16()


def _places() -> Tensor:
    return LEVELS ** torch.arange(PER_CODE)
