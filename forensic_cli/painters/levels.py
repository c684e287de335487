"""Painters work on levels from -1 to 1."""

import numpy as np
import torch
from torch import Tensor


def to_levels(pixels: np.ndarray, device: torch.device) -> Tensor:
    """B×H×W×3 uint8 to B×3×H×W."""
    return torch.tensor(pixels, device=device).permute(0, 3, 1, 2) / 127.5 - 1


def to_pixels(levels: Tensor) -> np.ndarray:
    return ((levels.float().permute(0, 2, 3, 1) + 1) * 127.5).round().clamp(0, 255).byte().contiguous().cpu().numpy()
