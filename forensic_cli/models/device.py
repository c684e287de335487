"""Where a network runs, and in what precision."""

import numpy as np
import torch
from torch import Tensor

from forensic_cli.errors import UsageError
from forensic_cli.models.config import Preprocessing


def choose_device(name: str = "auto") -> torch.device:
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if name == "auto":
        name = next(kind for kind, present in available.items() if present)
    if not available.get(name):
        raise UsageError(f"PyTorch finds no {name} device here: use --device cpu or --device auto")
    return torch.device(name)


def mixed_precision(device: torch.device) -> torch.autocast:
    """Half precision on CUDA and on CPUs with bfloat16 instructions; elsewhere float32 is faster."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.autocast("cuda", torch.bfloat16 if native else torch.float16)
    enabled = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast("cpu", torch.bfloat16, enabled=enabled)


def to_input(pixels: np.ndarray | Tensor, preprocessing: Preprocessing, device: torch.device) -> Tensor:
    """B×H×W×3 uint8 RGB to the B×3×H×W normalised tensor that networks take."""
    mean, std = torch.tensor([preprocessing.mean, preprocessing.std], device=device)
    normalised = (torch.as_tensor(pixels).to(device) / 255 - mean) / std
    # MPS lacks some channels-last kernels; elsewhere that layout is the faster one.
    return normalised.permute(0, 3, 1, 2).contiguous() if device.type == "mps" else normalised.permute(0, 3, 1, 2)
