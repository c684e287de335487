"""Demosaicing traces, after Ferrara et al. 2012.

A sensor measures green at half of the pixels, in a chequerboard, and the rest are interpolated. Those are easier to
predict from their neighbours, unless the picture was edited there.
"""

from typing import Any

import numpy as np

from forensic_cli.detectors.blocks import sample_blocks, strongest_patch, unclipped
from forensic_cli.detectors.interface import Detector, NotApplicable, Sentences, Subject, Trace
from forensic_cli.imaging.operations import shape_of
from forensic_cli.kinds import DOCUMENT, PHOTO

LOSSLESS = (None, "PNG", "TIFF", "BMP")
SIDE = 16
MOST_BLOCKS = 20_000
CLEAR_TRACE = 1.5  # the usual block's contrast, in units of the blocks' spread


class Demosaicing(Detector):
    name, title = "demosaicing", "Sensor pattern"
    sentences = Sentences(
        "One area lacks the pattern that the camera's sensor left in the rest of the picture.",
        "One area shows less of the camera sensor's pattern than the rest.",
        "No area stands out as lacking the camera sensor's pattern.",
    )
    contents = (PHOTO, DOCUMENT)

    def finish(self, subject: Subject, answers: list[Any]) -> Trace:
        picture = subject.picture
        if picture.format not in LOSSLESS:
            raise NotApplicable("Compression has erased the sensor's colour pattern.")
        blocks = sample_blocks(picture.pixels, SIDE + 2, SIDE, MOST_BLOCKS)
        green = blocks[..., 1].astype(np.float32)
        around = green[..., :-2, 1:-1] + green[..., 2:, 1:-1] + green[..., 1:-1, :-2] + green[..., 1:-1, 2:]
        errors = np.log(np.abs(green[..., 1:-1, 1:-1] - around / 4) + 0.5).reshape(*green.shape[:2], -1)
        chequer = (np.indices((SIDE, SIDE)).sum(0) % 2 * 2 - 1).ravel().astype(np.float32)
        contrast = errors @ chequer / len(chequer)
        usable = unclipped(blocks) & (errors.mean(2) > 0) & ~subject.overlaid(shape_of(contrast))
        usual = np.median(contrast[usable]) if usable.sum() >= 30 else 0
        spread = 1.48 * np.median(np.abs(contrast[usable] - usual)) + 0.01 if usual else 1
        if abs(usual) < CLEAR_TRACE * spread:
            raise NotApplicable(
                "The picture does not show a sensor's colour pattern; resizing or compression erases it."
            )
        # Nearer to no pattern, or to the opposite one, than to the picture's own.
        return strongest_patch((usual * (0.35 * usual - contrast) / spread**2).clip(-2, 2) * usable, 3, least=100)


DETECTOR = Demosaicing
