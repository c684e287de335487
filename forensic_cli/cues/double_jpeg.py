"""Double quantisation, after Lin et al. 2009 and Bianchi and Piva 2012.

A coarse JPEG save followed by a finer one leaves gaps in the values that a coefficient takes. Pixels that were edited
between the two fill those gaps.
"""

import numpy as np

from forensic_cli.cues.blocks import DCT, luma, sample_blocks, unclipped
from forensic_cli.cues.trace import NotApplicable, Trace, strongest_patch
from forensic_cli.imaging.loader import Picture
from forensic_cli.imaging.operations import as_stored

MOST_BLOCKS = 60_000
FREQUENCIES = [(row, column) for row in range(5) for column in range(5) if 0 < row + column < 5]
LARGEST_VALUE = 60
ROUNDING = 0.7  # how far rounding the pixels between the saves can move a coefficient
NEAR_ZERO = 2.5  # in smooth areas, rounding alone makes coefficients this large
FEWEST_FREQUENCIES = 3


def examine(picture: Picture) -> Trace:
    if picture.luma_table is None:
        raise NotApplicable("This check reads JPEG files only.")
    blocks = sample_blocks(as_stored(picture.pixels, picture.orientation), 8, 8, MOST_BLOCKS)
    levels, usable = luma(blocks).reshape(*blocks.shape[:2], 64), unclipped(blocks)
    ratios = []
    for row, column in FREQUENCIES:
        step = int(picture.luma_table[row, column])
        values = np.rint(np.abs(levels @ np.outer(DCT[row], DCT[column]).ravel()) / step).astype(int) * usable
        values[values > LARGEST_VALUE] = 0
        table = _evidence_by_value(np.bincount(values.ravel(), minlength=LARGEST_VALUE + 1), step)
        if table is not None:
            ratios.append(table[values])
    if len(ratios) < FEWEST_FREQUENCIES:
        raise NotApplicable("The file shows no earlier, coarser JPEG save to compare its parts by.")
    return strongest_patch(np.sum(ratios, 0).clip(-4, 4), 3, least=40).upright(picture.orientation)


def _evidence_by_value(counts: np.ndarray, step: int) -> np.ndarray | None:
    """For each magnitude, the log-likelihood ratio of one save against two; None if no earlier step explains gaps."""
    values = np.arange(len(counts))
    earlier = np.arange(step + 1, 12 * step + 20)[:, None]
    gaps = np.abs(np.rint(values * step / earlier) * earlier - values * step) > step / 2 + ROUNDING
    gaps &= values * step > NEAR_ZERO
    # After one save, counts fall as the magnitude grows. So a true gap holds less than the next peak above it.
    above = np.minimum.accumulate(np.where(gaps, LARGEST_VALUE, values)[:, ::-1], 1)[:, ::-1]
    inside, peaks = (counts * gaps).sum(1), (counts[above] * gaps).sum(1)
    significance = (peaks - 2 * inside) / np.sqrt(peaks + inside + 1) / np.sqrt(earlier[:, 0] / step)
    best = significance.argmax()
    if significance[best] < 4:
        return None
    # What one save would give is the same counts, spread evenly over the earlier step.
    reach = np.abs(values - values[:, None]) / (earlier[best, 0] / step)
    weights = (1 - reach).clip(0) * (values * step > NEAR_ZERO)
    once = weights @ counts / (weights.sum(1) + 1e-6)
    evidence = np.log((once + 2) / (counts + 2))
    return np.where(gaps[best], evidence, evidence.clip(max=0)).clip(-2, 2) * (values * step > NEAR_ZERO)
