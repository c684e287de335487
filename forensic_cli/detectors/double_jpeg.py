"""Double quantisation, after Lin et al. 2009 and Bianchi and Piva 2012.

A coarse JPEG save followed by a finer one leaves gaps in the values that a coefficient takes. Pixels that were edited
between the two fill those gaps. A change of tone or sharpness fills them too, unevenly, so a patch counts only as far
as the rest of the picture is untouched and the patch has no stretched comb of its own.
"""

from typing import Any, NamedTuple

import numpy as np

from forensic_cli.detectors.blocks import (
    DCT,
    backdrop_doubt,
    luma,
    sample_blocks,
    stored_overlay,
    strongest_patch,
    unclipped,
    weakened,
)
from forensic_cli.detectors.interface import Detector, NotApplicable, Sentences, Subject, Trace
from forensic_cli.imaging.operations import as_stored, grow

MOST_BLOCKS = 60_000
FREQUENCIES = [(row, column) for row in range(5) for column in range(5) if 0 < row + column < 5]
LARGEST_VALUE = 60
ROUNDING = 0.7  # how far rounding the pixels between the saves can move a coefficient
NEAR_ZERO = 2.5  # in smooth areas, rounding alone makes coefficients this large
FEWEST_FREQUENCIES = 3
GAINS = np.exp(np.arange(-0.5, 0.5, 0.02))  # by which a tone curve may have stretched a patch's contrast
# What patches of single edits reach, and how fast the strength falls beyond that.
CHANCE_COMB, COMB_COST = 0.15, 8
STRAY_GAPS, STRAY_COST = 0.07, 2.2


class Comb(NamedTuple):
    """The earlier save, as one frequency shows it."""

    values: np.ndarray  # each block's magnitude, in steps of the last save
    step: int
    earlier_step: int
    gaps: np.ndarray  # by magnitude, whether two saves cannot give it
    evidence: np.ndarray  # by magnitude, the log-likelihood ratio of one save against two


class DoubleJpeg(Detector):
    name, title = "double-jpeg", "Double JPEG"
    sentences = Sentences(
        "The picture was saved as JPEG twice, but one area only once, as when it is edited in between.",
        "The picture was saved as JPEG twice, and one area shows less of the first save than the rest.",
        "The picture was saved as JPEG more than once, with no area standing out. Saving again is not forgery.",
    )

    def finish(self, subject: Subject, answers: list[Any]) -> Trace:
        picture = subject.picture
        if picture.luma_table is None:
            raise NotApplicable("This check reads JPEG files only.")
        blocks = sample_blocks(as_stored(picture.pixels, picture.orientation), 8, 8, MOST_BLOCKS)
        levels, usable = (
            luma(blocks).reshape(*blocks.shape[:2], 64),
            unclipped(blocks, margin=2) & ~stored_overlay(subject, blocks),
        )
        combs = []
        for row, column in FREQUENCIES:
            step = int(picture.luma_table[row, column])
            values = np.rint(np.abs(levels @ np.outer(DCT[row], DCT[column]).ravel()) / step).astype(int) * usable
            values[values > LARGEST_VALUE] = 0
            if comb := _find_comb(values, step):
                combs.append(comb)
        if len(combs) < FEWEST_FREQUENCIES:
            raise NotApplicable("The file shows no earlier, coarser JPEG save to compare its parts by.")
        trace = strongest_patch(np.sum([comb.evidence[comb.values] for comb in combs], 0).clip(-4, 4), 3, least=15)
        if trace.region is not None:
            trace = weakened(trace, _doubt(combs, trace.region) + backdrop_doubt(trace.region, blocks))
        return trace.upright(picture.orientation)


def _doubt(combs: list[Comb], patch: np.ndarray) -> float:
    """How much the patch looks like the worst-hit part of a change to the whole picture."""
    in_gaps = np.sum([comb.gaps[comb.values] for comb in combs], 0)
    counted = np.sum([comb.values * comb.step > NEAR_ZERO for comb in combs], 0)
    inside, outside = ((in_gaps[part].sum() + 1) / (counted[part].sum() + 1) for part in (patch, ~grow(patch, 1)))
    stray = max(0, np.log(outside / inside / STRAY_GAPS))
    return STRAY_COST * stray + COMB_COST * max(0, _stretched_comb(combs, patch) - CHANCE_COMB)


def _stretched_comb(combs: list[Comb], patch: np.ndarray) -> float:
    """Near 1 if the patch's values lie on the earlier save's comb at some gain, and near 0 if on none."""
    total, count = np.zeros(len(GAINS)), np.full(len(GAINS), 30.0)  # so that a few values cannot fit by luck
    for comb in combs:
        spacing = GAINS[:, None] * comb.earlier_step / comb.step
        teeth = np.arange(LARGEST_VALUE + 1) / spacing
        counts = np.bincount(comb.values[patch], minlength=LARGEST_VALUE + 1)
        weights = counts * ((teeth > 0.5) & (teeth < 3.5) & (spacing > 1.6))
        total += (weights * np.cos(2 * np.pi * teeth)).sum(1)
        count += weights.sum(1)
    return float((total / count).max())


def _find_comb(magnitudes: np.ndarray, step: int) -> Comb | None:
    """None if no earlier step explains gaps."""
    counts = np.bincount(magnitudes.ravel(), minlength=LARGEST_VALUE + 1)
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
    evidence = np.where(gaps[best], evidence, evidence.clip(max=0)).clip(-2, 2) * (values * step > NEAR_ZERO)
    return Comb(magnitudes, step, int(earlier[best, 0]), gaps[best], evidence)


DETECTOR = DoubleJpeg
