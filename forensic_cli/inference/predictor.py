"""Running a network over a picture of any size, in bounded memory."""

import math
from dataclasses import dataclass

import numpy as np
import torch

from forensic_cli.errors import CheckpointError
from forensic_cli.imaging.operations import Shape, blur, resize, resize_map, shape_of
from forensic_cli.inference.tiles import map_by_tiles
from forensic_cli.models.checkpoint import Checkpoint
from forensic_cli.models.device import mixed_precision, to_input

# As multiples of the view's side: the size from which tiles are used, their scale, and their greatest side.
TILES_FROM, TILE_ZOOM, TILE_SIZE = 2.5, 2, 1.3
PEAK_SMOOTHING = 0.012  # of the map's side, so that a speck cannot decide the score


def sigmoid(logits: np.ndarray | float) -> np.ndarray:
    """Through tanh, which cannot overflow."""
    return 0.5 + 0.5 * np.tanh(logits / 2)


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

    def maps(self, shape: Shape) -> np.ndarray:
        """The logits and the kinds, as the channels of one array of `shape`."""
        return np.dstack([resize_map(self.logits, shape), resize_map(self.kinds, shape)])

    def heatmap(self, shape: Shape) -> np.ndarray:
        return resize_map(np.rint(255 * sigmoid(self.logits)).astype(np.uint8), shape)


class Predictor:
    def __init__(self, checkpoint: Checkpoint, device: torch.device) -> None:
        self.network = checkpoint.network.to(device).eval()
        self.preprocessing = checkpoint.description.preprocessing
        self.device = device

    def predict(self, pixels: np.ndarray) -> Prediction:
        """`pixels`: H×W×3 uint8 RGB. A large picture gets the mean of the whole-picture pass and the tiles."""
        side = self.preprocessing.view_side
        if not self.preprocessing.tiles or math.prod(shape_of(pixels)) < (TILES_FROM * side) ** 2:
            return self.whole_pass(pixels)
        pixels = resize(pixels, self._view_shape(shape_of(pixels), TILE_ZOOM * side))
        image_logits = []

        def tile_maps(tile: np.ndarray) -> np.ndarray:
            prediction = self._run(tile, math.sqrt(math.prod(shape_of(tile))))
            image_logits.append(prediction.image_logit)
            return prediction.maps(shape_of(tile))

        whole = self.whole_pass(pixels)
        maps = (whole.maps(shape_of(pixels)) + map_by_tiles(pixels, round(TILE_SIZE * side), tile_maps)) / 2
        return Prediction(maps[..., 0].copy(), maps[..., 1:], (whole.image_logit + max(image_logits)) / 2)

    def whole_pass(self, pixels: np.ndarray) -> Prediction:
        return self._run(pixels, self.preprocessing.view_side)

    def _view_shape(self, shape: Shape, side: float) -> Shape:
        """The area of a square of `side`, in the picture's proportions unless those are extreme."""
        stretch = math.sqrt(min(max(shape[0] / shape[1], 1 / 16), 16))
        multiple = self.network.multiple
        rows, columns = (max(1, round(length / multiple)) * multiple for length in (side * stretch, side / stretch))
        return rows, columns

    @torch.inference_mode()
    def _run(self, pixels: np.ndarray, side: float) -> Prediction:
        pixels = resize(pixels, self._view_shape(shape_of(pixels), side))
        with mixed_precision(self.device):
            output = self.network(to_input(pixels[None].copy(), self.preprocessing, self.device))
        if not (output.mask.isfinite().all() and output.image.isfinite().all()):
            raise CheckpointError("the model's output is not finite: its weights are unusable")
        kinds = output.kind[0].permute(1, 2, 0).contiguous()
        return Prediction(output.mask[0, 0].cpu().numpy(), kinds.cpu().numpy(), output.image.item())
