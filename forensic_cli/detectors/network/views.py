"""Showing a picture of any size to a network, in bounded memory."""

import math
from collections.abc import Sequence

import numpy as np

from forensic_cli.detectors.network.tiles import Window, join_tiles, tile_windows
from forensic_cli.imaging.loader import Picture
from forensic_cli.imaging.operations import Shape, resize, resize_map, shape_of, shape_within, shrink_to_area
from forensic_cli.models.checkpoint import Checkpoint
from forensic_cli.models.prediction import Prediction

# As multiples of the view's side: the size from which tiles are used, their scale, and their greatest side.
TILES_FROM, TILE_ZOOM, TILE_SIZE = 2.5, 2, 1.3


class Viewer:
    def __init__(self, checkpoint: Checkpoint) -> None:
        preprocessing = checkpoint.description.preprocessing
        self.side, self.tiles, self.native = preprocessing.view_side, preprocessing.tiles, preprocessing.native
        self.multiple = checkpoint.network.multiple

    def whole(self, pixels: np.ndarray) -> np.ndarray:
        if not self.native:
            return self._view(pixels, self.side)
        pixels = shrink_to_area(pixels, self.side**2)
        below, right = (-length % self.multiple for length in shape_of(pixels))
        return np.pad(pixels, ((0, below), (0, right), (0, 0)), "edge")

    def views(self, picture: Picture) -> list[np.ndarray]:
        """The whole picture, and then its tiles if it is large."""
        if not self.tiles or math.prod(shape_of(picture.pixels)) < (TILES_FROM * self.side) ** 2:
            return [self.whole(picture.pixels if self.native else picture.reduced(self.side))]
        shape, windows = self._tiling(shape_of(picture.pixels))
        pixels = resize(picture.reduced(TILE_ZOOM * self.side), shape)
        tiles = (pixels[window] for window in windows)
        return [self.whole(pixels), *(self._view(tile, math.sqrt(tile.size / 3)) for tile in tiles)]

    def join(self, picture_shape: Shape, predictions: Sequence[Prediction]) -> Prediction:
        """The mean of the whole-picture pass and the tiles."""
        whole, *tiles = predictions
        if self.native:
            rows, columns = shape_within(picture_shape, self.side**2)
            return whole._replace(logits=whole.logits[:rows, :columns].copy())
        if not tiles:
            return whole
        shape, windows = self._tiling(picture_shape)
        rows, columns = (span.stop - span.start for span in windows[0])
        maps = (_maps(whole, shape) + join_tiles(shape, windows, [_maps(tile, (rows, columns)) for tile in tiles])) / 2
        image_logit = (whole.image_logit + max(tile.image_logit for tile in tiles)) / 2
        return Prediction(maps[..., 0].copy(), maps[..., 1:], image_logit)

    def _tiling(self, picture_shape: Shape) -> tuple[Shape, list[Window]]:
        shape = self._view_shape(picture_shape, TILE_ZOOM * self.side)
        return shape, tile_windows(shape, round(TILE_SIZE * self.side))

    def _view(self, pixels: np.ndarray, side: float) -> np.ndarray:
        return resize(pixels, self._view_shape(shape_of(pixels), side))

    def _view_shape(self, shape: Shape, side: float) -> Shape:
        """The area of a square of `side`, in the picture's proportions unless those are extreme."""
        stretch = math.sqrt(min(max(shape[0] / shape[1], 1 / 16), 16))
        lengths = side * stretch, side / stretch
        rows, columns = (max(1, round(length / self.multiple)) * self.multiple for length in lengths)
        return rows, columns


def _maps(prediction: Prediction, shape: Shape) -> np.ndarray:
    """The logits and the kinds, as the channels of one array of `shape`."""
    return np.dstack([resize_map(prediction.logits, shape), resize_map(prediction.kinds, shape)])
