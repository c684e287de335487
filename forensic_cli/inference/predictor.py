"""Running a network over a picture of any size, in bounded memory."""

import math
from dataclasses import dataclass

import numpy as np
import torch

from forensic_cli.errors import CheckpointError
from forensic_cli.imaging.operations import Shape, blur, resize, resize_map, shape_of
from forensic_cli.models.checkpoint import Checkpoint
from forensic_cli.models.device import mixed_precision, to_input

PEAK_SMOOTHING = 0.012  # of the map's side, so that a speck cannot decide the score


@dataclass(frozen=True)
class Prediction:
    """Maps cover the whole picture, at a resolution of their own."""

    logits: np.ndarray  # h×w float32, that a place is edited
    kinds: np.ndarray  # h'×w'×3 float32 logits, in the order of EDIT_KINDS
    image_logit: float  # the image head's

    @property
    def raw_score(self) -> float:
        """What calibration turns into a verdict: the image head and the map's peak, with equal votes."""
        peak = blur(self.logits, PEAK_SMOOTHING * math.sqrt(self.logits.size)).max()
        return (self.image_logit + float(peak)) / 2

    def heatmap(self, shape: Shape) -> np.ndarray:
        probability = 0.5 + 0.5 * np.tanh(self.logits / 2)
        return resize_map(np.rint(255 * probability).astype(np.uint8), shape)


class Predictor:
    def __init__(self, checkpoint: Checkpoint, device: torch.device) -> None:
        self.network = checkpoint.network.to(device).eval()
        self.preprocessing = checkpoint.description.preprocessing
        self.device = device

    def predict(self, pixels: np.ndarray) -> Prediction:
        """`pixels`: H×W×3 uint8 RGB."""
        views = [self.single_pass(pixels, side) for side in self.preprocessing.view_sides]
        finest = max((view.logits for view in views), key=np.size).shape
        return Prediction(
            np.mean([resize_map(view.logits, finest) for view in views], 0),
            views[0].kinds,
            float(np.mean([view.image_logit for view in views])),
        )

    def single_pass(self, pixels: np.ndarray, side: int) -> Prediction:
        return self._run(resize(pixels, self._view_shape(shape_of(pixels), side)))

    def _view_shape(self, shape: Shape, side: int) -> Shape:
        """The area of a square of `side`, in the picture's proportions unless those are extreme."""
        stretch = math.sqrt(min(max(shape[0] / shape[1], 1 / 16), 16))
        multiple = self.network.multiple
        rows, columns = (max(1, round(length / multiple)) * multiple for length in (side * stretch, side / stretch))
        return rows, columns

    @torch.inference_mode()
    def _run(self, pixels: np.ndarray) -> Prediction:
        with mixed_precision(self.device):
            output = self.network(to_input(pixels[None].copy(), self.preprocessing, self.device))
        if not (output.mask.isfinite().all() and output.image.isfinite().all()):
            raise CheckpointError("the model's output is not finite: its weights are unusable")
        kinds = output.kind[0].permute(1, 2, 0).contiguous()
        return Prediction(output.mask[0, 0].cpu().numpy(), kinds.cpu().numpy(), output.image.item())
