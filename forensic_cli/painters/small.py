"""Training a small generator on the user's photos, and redrawing with it."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from forensic_cli.imaging.operations import Shape, shape_of
from forensic_cli.models.device import mixed_precision
from forensic_cli.painters.generators import Design, Generator, convolve
from forensic_cli.painters.levels import to_levels, to_pixels
from forensic_cli.progress import Track
from forensic_cli.synthesis.photos import PhotoLibrary
from forensic_cli.synthesis.processing import frame
from forensic_cli.synthesis.shapes import smooth_noise

CROP, BATCH = 48, 8
CRITIC_WEIGHT = 0.04


class SmallPainter:
    side = 448

    def __init__(self, design: Design, device: torch.device, seed: int) -> None:
        torch.manual_seed(seed)
        self.generator, self.device = Generator(design).to(device).to(memory_format=torch.channels_last), device

    def learn(self, rng: np.random.Generator, library: PhotoLibrary, steps: int, track: Track) -> None:
        """An L1 loss keeps the structure, and a least-squares critic asks for texture where that would blur."""
        critic = nn.Sequential(convolve(3, 24, 2), convolve(24, 48, 2), convolve(48, 48), nn.Conv2d(48, 1, 1))
        critic.to(self.device)
        painting, judging = (torch.optim.Adam(n.parameters(), 8e-4, (0.5, 0.99)) for n in (self.generator, critic))

        def realism(pictures: Tensor) -> Tensor:
            with mixed_precision(self.device):
                return critic(8 * (pictures - F.avg_pool2d(pictures, 5, 1, 2, count_include_pad=False))).float()

        views = [frame(rng, library.any_photo(rng)[1], (4 * CROP, 4 * CROP))[0] for _ in range(min(steps, 600))]
        for _ in track(range(steps), "Training the painter", steps):
            places = zip(rng.integers(len(views), size=BATCH), *rng.integers(3 * CROP, size=(2, BATCH)), strict=True)
            real = to_levels(np.stack([views[i][y : y + CROP, x : x + CROP] for i, y, x in places]), self.device)
            drawn = self._draw(real, torch.cat([self._holes(rng, (CROP, CROP)) for _ in real]))
            _descend(painting, F.l1_loss(drawn, real) + CRITIC_WEIGHT * (realism(drawn) - 1).square().mean())
            _descend(judging, (realism(real) - 1).square().mean() + realism(drawn.detach()).square().mean())

    @torch.inference_mode()
    def redraw(self, rng: np.random.Generator, pixels: np.ndarray) -> np.ndarray:
        """An inpainter fills half of the picture, and then the other half."""
        pictures, holes = to_levels(pixels[None], self.device), self._holes(rng, shape_of(pixels))
        drawn = self._draw(pictures, holes)
        if self.generator.design.inpaints:
            drawn = torch.lerp(self._draw(pictures, 1 - holes), drawn, holes)
        return to_pixels(drawn)[0]

    def _draw(self, pictures: Tensor, holes: Tensor) -> Tensor:
        with mixed_precision(self.device):
            return self.generator(pictures, holes).float()

    def _holes(self, rng: np.random.Generator, shape: Shape) -> Tensor:
        holes = (smooth_noise(rng, shape, rng.uniform(4, 14)) > 0) & self.generator.design.inpaints
        return torch.from_numpy(holes)[None, None].to(self.device).float()


def _descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
