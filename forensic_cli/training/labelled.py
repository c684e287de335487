"""Samples from a labelled dataset."""

from collections.abc import Sequence

import numpy as np

from forensic_cli.datasets.examples import Example
from forensic_cli.datasets.masks import load_example
from forensic_cli.errors import DatasetError, ImageError
from forensic_cli.imaging.operations import Shape, jpeg_round_trip, resize, resize_mask
from forensic_cli.synthesis.synthesiser import Sample

VALIDATION_SEED = 1_000_003  # the same for every run, so that runs can be compared


class LabelledSource:
    """Whole pictures resized to `shape`, as both papers train, and shuffled each epoch."""

    def __init__(
        self, examples: Sequence[Example], shape: Shape, seed: int = VALIDATION_SEED, augments: bool = False
    ) -> None:
        self.examples, self.shape, self.seed, self.augments = examples, shape, seed, augments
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
        if self.augments and rng.random() < 0.5:
            pixels = jpeg_round_trip(pixels, int(rng.integers(70, 100)))
        mirror = np.s_[:, :: rng.choice((1, -1)) if self.augments else 1]
        return Sample(resize(pixels, self.shape)[mirror], resize_mask(mask, self.shape)[mirror], example.kind)
