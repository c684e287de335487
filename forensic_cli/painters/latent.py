"""Redrawing with the autoencoder of a latent diffusion model, whose decoder draws all of that model's fills."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from forensic_cli.errors import CheckpointError, UsageError, reason
from forensic_cli.models.device import mixed_precision
from forensic_cli.painters.levels import to_levels, to_pixels

MOST_NOISE = 0.45  # beyond this share of the latent's detail, objects fall apart


class LatentPainter:
    def __init__(self, source: str, device: torch.device, side: int) -> None:
        self.side = side
        try:
            from diffusers import AutoencoderKL
        except ImportError as error:
            raise UsageError("the latent painter needs diffusers: install forensic with the [fills] extra") from error
        try:
            network = AutoencoderKL.from_pretrained(source, use_safetensors=True, low_cpu_mem_usage=False)
        except Exception as error:  # the hub client passes on its HTTP library's own exceptions
            raise CheckpointError(f"cannot load the autoencoder {source}: {reason(error)[:200]}") from error
        self.network, self.device = network.to(device, memory_format=torch.channels_last).eval(), device

    @torch.inference_mode()
    def redraw(self, rng: np.random.Generator, pixels: np.ndarray) -> np.ndarray:
        with mixed_precision(self.device):
            latent = self.network.encode(to_levels(pixels[None], self.device)).latent_dist.mean.float()
            return to_pixels(self.network.decode(_misremembered(rng, latent)).sample)[0]


def _misremembered(rng: np.random.Generator, latent: Tensor) -> Tensor:
    """Part of the detail is swapped for noise as strong, which the decoder turns into invented structure."""

    def local(values: Tensor) -> Tensor:
        return F.avg_pool2d(values, 3, 1, 1, count_include_pad=False)

    detail, share = latent - local(latent), rng.uniform(0.05, MOST_NOISE)
    noise = torch.from_numpy(rng.standard_normal(latent.shape, np.float32)).to(latent.device)
    return local(latent) + (1 - share**2) ** 0.5 * detail + share * local(detail.square()).sqrt() * noise
