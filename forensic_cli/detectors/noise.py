"""Inconsistent noise, after Mahdian and Saic 2009: the finest diagonal wavelet detail of each block estimates it."""

from typing import Any

import numpy as np

from forensic_cli.detectors.blocks import luma, sample_blocks, strongest, strongest_patch, unclipped
from forensic_cli.detectors.interface import Detector, NotApplicable, Sentences, Subject, Trace
from forensic_cli.imaging.operations import shape_of
from forensic_cli.kinds import DOCUMENT, PHOTO

SIDE = 16
MOST_BLOCKS = 12_000
FAINTEST = 0.4  # grey levels; rounding alone gives 0.3
TEXTURED = 2.5  # noise is as strong at half size as at full size, and texture is this many times stronger
USUAL_SPREAD = 0.55  # of the level's logarithm, within one honest photo


class Noise(Detector):
    name, title = "noise", "Noise"
    sentences = Sentences(
        "The marked area is noisier or smoother than the rest. That is common in honest photos, so it has no vote.",
        "The marked area is noisier or smoother than the rest. That is common in honest photos, so it has no vote.",
        "Noise points to no edit. It varies in honest photos too, so it has no vote.",
    )
    contents = (PHOTO, DOCUMENT)
    may_vote = False

    def finish(self, subject: Subject, answers: list[Any]) -> Trace:
        picture = subject.picture
        blocks = sample_blocks(picture.pixels, SIDE, SIDE, MOST_BLOCKS)
        levels = luma(blocks)
        noise, halved = _diagonal_detail(levels)
        plain = unclipped(blocks) & (_diagonal_detail(halved)[0] < TEXTURED * noise + FAINTEST)
        plain &= ~subject.overlaid(shape_of(plain))
        if plain.sum() < 30 or np.median(noise[plain]) < FAINTEST:
            raise NotApplicable("Too little sensor noise is left in the picture to compare its parts by.")
        # Noise depends on brightness in every camera.
        brightness, level = levels.mean((2, 3)) / 255, np.log(noise + FAINTEST / 2)
        excess = level - np.polyval(np.linalg.lstsq(np.vander(brightness[plain], 3), level[plain], 1e-2)[0], brightness)
        excess -= np.median(excess[plain])
        traces = [strongest_patch((3 * (sign * excess - USUAL_SPREAD)).clip(-2, 2) * plain, 3, 15) for sign in (1, -1)]
        best = strongest(traces)
        return Trace(best.strength, best.region, np.max([np.asarray(trace.view) for trace in traces], 0))


def _diagonal_detail(levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One Haar step: each block's robust deviation of the diagonal detail, and the blocks at half size."""
    a, b, c, d = (levels[..., row::2, column::2] for row in (0, 1) for column in (0, 1))
    detail = np.abs(a - b - c + d).reshape(*levels.shape[:2], -1) / 2
    return _middle(np.sort(detail)) / 0.6745, (a + b + c + d) / 2


def _middle(ordered: np.ndarray) -> np.ndarray:
    """The median of an even count. Sorting is several times as fast as NumPy's own."""
    half = ordered.shape[-1] // 2
    return (ordered[..., half - 1] + ordered[..., half]) / 2


DETECTOR = Noise
