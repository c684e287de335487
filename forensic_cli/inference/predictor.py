"""Showing a picture of any size to a network, in bounded memory."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from forensic_cli.imaging.operations import Shape, resize, shape_of
from forensic_cli.inference.prediction import Prediction
from forensic_cli.inference.tiles import join_tiles, tile_windows
from forensic_cli.models.checkpoint import Checkpoint

# As multiples of the view's side: the size from which tiles are used, their scale, and their greatest side.
TILES_FROM, TILE_ZOOM, TILE_SIZE = 2.5, 2, 1.3

RunNetwork = Callable[[Sequence[np.ndarray]], list[Prediction]]  # an Engine, in this process or another


class Predictor:
    def __init__(self, checkpoint: Checkpoint, run: RunNetwork) -> None:
        self.preprocessing = checkpoint.description.preprocessing
        self.multiple = checkpoint.network.multiple
        self.run = run

    def predict(self, pixels: np.ndarray) -> Prediction:
        """`pixels`: H×W×3 uint8 RGB. A large picture gets the mean of the whole-picture pass and the tiles."""
        side = self.preprocessing.view_side
        if not self.preprocessing.tiles or math.prod(shape_of(pixels)) < (TILES_FROM * side) ** 2:
            return self.whole_pass(pixels)
        pixels = self._view(pixels, TILE_ZOOM * side)
        shape = shape_of(pixels)
        windows = tile_windows(shape, round(TILE_SIZE * side))
        tile_shape = shape_of(pixels[windows[0]])
        views = [self._view(pixels[window], math.sqrt(math.prod(tile_shape))) for window in windows]
        whole, *tiles = self.run([self._view(pixels, side), *views])
        maps = (whole.maps(shape) + join_tiles(shape, windows, [tile.maps(tile_shape) for tile in tiles])) / 2
        image_logit = (whole.image_logit + max(tile.image_logit for tile in tiles)) / 2
        return Prediction(maps[..., 0].copy(), maps[..., 1:], image_logit)

    def whole_pass(self, pixels: np.ndarray) -> Prediction:
        return self.run([self._view(pixels, self.preprocessing.view_side)])[0]

    def _view(self, pixels: np.ndarray, side: float) -> np.ndarray:
        return resize(pixels, self._view_shape(shape_of(pixels), side))

    def _view_shape(self, shape: Shape, side: float) -> Shape:
        """The area of a square of `side`, in the picture's proportions unless those are extreme."""
        stretch = math.sqrt(min(max(shape[0] / shape[1], 1 / 16), 16))
        lengths = side * stretch, side / stretch
        rows, columns = (max(1, round(length / self.multiple)) * self.multiple for length in lengths)
        return rows, columns
