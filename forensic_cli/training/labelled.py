"""Samples from a labelled dataset."""

import math
from collections.abc import Sequence

import numpy as np

from forensic_cli.datasets.examples import Example
from forensic_cli.datasets.masks import load_example
from forensic_cli.errors import DatasetError, ImageError
from forensic_cli.imaging.operations import Shape, as_upright, jpeg_round_trip, resize, resize_mask, scaled_shape
from forensic_cli.kinds import AUTHENTIC
from forensic_cli.synthesis.synthesiser import Sample

VALIDATION_SEED = 1_000_003  # the same for every run, so that runs can be compared


class LabelledSource:
    """Whole pictures resized to `shape`, as both papers train. With a seed: shuffled each epoch, and augmented.

    With a `view_side`, a picture is scaled to the area of that square, and a window of `shape` is cut from it.
    """

    def __init__(
        self,
        examples: Sequence[Example],
        shape: Shape,
        seed: int | None = None,
        view_side: int | None = None,
        compress: bool = True,
    ) -> None:
        self.examples, self.shape, self.view_side = examples, shape, view_side
        self.seed, self.augments, self.compress = VALIDATION_SEED if seed is None else seed, seed is not None, compress
        self._order = -1, np.empty(0, int)

    def __getitem__(self, index: int) -> Sample:
        epoch, place = divmod(index, len(self.examples))
        if self._order[0] != epoch:
            self._order = epoch, np.random.default_rng([self.seed, epoch]).permutation(len(self.examples))
        example = self.examples[self._order[1][place]]
        try:
            picture, mask, _ = load_example(example)
        except ImageError as error:
            raise DatasetError(f"{example.image} can no longer be read: {error}") from error
        pixels, rng = picture.pixels, np.random.default_rng([self.seed, epoch, place])
        mask = np.zeros(pixels.shape[:2], bool) if mask is None else mask
        # This blunts the file format, which gives the label away in some datasets.
        if self.augments and self.compress and rng.random() < 0.5:
            pixels = jpeg_round_trip(pixels, int(rng.integers(70, 100)))
        if self.view_side:
            pixels, mask = self._window(rng, pixels, mask, self.view_side)
            return Sample(pixels, mask, example.kind if mask.any() else AUTHENTIC)
        mirror = np.s_[:, :: rng.choice((1, -1)) if self.augments else 1]
        return Sample(resize(pixels, self.shape)[mirror], resize_mask(mask, self.shape)[mirror], example.kind)

    def _window(self, rng: np.random.Generator, pixels: np.ndarray, mask: np.ndarray, side: int) -> list[np.ndarray]:
        scale = max(side / math.sqrt(mask.size), *np.divide(self.shape, mask.shape))
        shape = scaled_shape(mask.shape, scale)
        top, left = rng.integers(np.subtract(shape, self.shape) + 1)
        window, turn = np.s_[top : top + self.shape[0], left : left + self.shape[1]], int(rng.integers(1, 9))
        return [as_upright(each[window], turn) for each in (resize(pixels, shape), resize_mask(mask, shape))]
