"""A foreign or missing JPEG grid, after ZERO (Nikoukhah et al. 2021): on the true grid, most coefficients are zero."""

from typing import Any

import numpy as np

from forensic_cli.detectors.blocks import (
    DCT,
    backdrop_doubt,
    luma,
    sample_blocks,
    stored_overlay,
    strongest,
    strongest_patch,
    unclipped,
    weakened,
)
from forensic_cli.detectors.interface import Detector, NotApplicable, Sentences, Subject, Trace
from forensic_cli.imaging.operations import as_stored
from forensic_cli.kinds import DOCUMENT, PHOTO

MOST_TILES, TILES_AT_ONCE = 20_000, 48
FINEST_STEP = 3  # a last save with coarser steps than this wipes out earlier grids
OTHER_CODECS = ("JXL", "WEBP", "AVIF", "HEIF")
CHANCE = 1 / 64
NO_VOTE = -1

# Row 8·k + s is frequency k of the block that starts s pixels into a tile of 15.
_SHIFTED_DCT = np.stack([np.pad(DCT, ((0, 0), (shift, 7 - shift))) for shift in range(8)], 1).reshape(64, 15)


class JpegGrid(Detector):
    name, title = "jpeg-grid", "JPEG grid"
    sentences = Sentences(
        "In one area, JPEG's block grid is missing or out of line with the rest, as after pasting or painting.",
        "In one area, JPEG's block grid seems to be missing or out of line with the rest.",
        "No area has a JPEG block grid of its own, or lacks the picture's.",
    )
    contents = (PHOTO, DOCUMENT)  # on a screen or a poster, each photo brings its own grid

    def finish(self, subject: Subject, answers: list[Any]) -> Trace:
        picture = subject.picture
        if picture.format in OTHER_CODECS:
            raise NotApplicable("This format's own blocks look like a patchy JPEG grid.")
        if picture.luma_table is not None and picture.luma_table[:4, :4].mean() > FINEST_STEP:
            raise NotApplicable("The last JPEG save has overwritten any earlier block grid.")
        tiles = sample_blocks(as_stored(picture.pixels, picture.orientation), 15, 8, MOST_TILES)
        votes = np.where(stored_overlay(subject, tiles), NO_VOTE, _votes(tiles))
        cast = votes != NO_VOTE
        counts = np.bincount(votes[cast], minlength=64)
        shares = counts / max(1, counts.sum())
        main = int(counts.argmax())
        present = counts > CHANCE * counts.sum() + 6 * np.sqrt(CHANCE * counts.sum()) + 6
        if not present.any():
            raise NotApplicable("The picture shows no JPEG block grid to compare its parts by.")
        # A grid that shares a row or a column with the main one echoes it. So does the file's own.
        foreign = present & (np.arange(64) // 8 != main // 8) & (np.arange(64) % 8 != main % 8)
        foreign[0] &= picture.luma_table is None
        if shares[main] < 0.3:
            foreign[main] = main > 0 or picture.luma_table is None
        traces = [_local_grid(votes == grid, cast) for grid in np.flatnonzero(foreign)]
        if shares[main] >= 0.5:
            missing = strongest_patch(np.where(votes == main, -3, 0.6) * cast, 5, least=40)
            traces.append(
                missing if missing.region is None else weakened(missing, backdrop_doubt(missing.region, tiles))
            )
        return strongest(traces).upright(picture.orientation)


def _local_grid(voted: np.ndarray, cast: np.ndarray) -> Trace:
    """A grid counts only if it stays in one patch. Cropping and saving again leaves a second grid everywhere."""
    trace = strongest_patch(np.where(voted, 3, -1) * cast, 3, least=30)
    if trace.region is None:
        return trace
    elsewhere = cast & ~trace.region
    confined = elsewhere.any() and voted[elsewhere].mean() < 2.5 * CHANCE
    return trace if confined else Trace(view=trace.view)


def _votes(tiles: np.ndarray) -> np.ndarray:
    """Per tile, the one of 64 grids (8·row + column) that gives the most zeros."""
    levels = luma(tiles).reshape(-1, 15, 15)
    zeros = np.empty((64, len(levels)), np.uint8)
    for start in range(0, len(levels), TILES_AT_ONCE):
        # With the tiles along the last axis, two products transform them all, and each sum is over whole rows.
        part = np.s_[start : start + TILES_AT_ONCE]
        across = _SHIFTED_DCT @ np.ascontiguousarray(levels[part].transpose(1, 2, 0))
        both = _SHIFTED_DCT @ across.reshape(15, -1)
        is_zero = (np.abs(both, both) < 0.5).view(np.uint8)
        by_column = is_zero.reshape(8, -1).sum(0, np.uint8).reshape(8, 8, -1)
        zeros[:, part] = by_column.sum(1, np.uint8).reshape(64, -1)
    is_clear = ((zeros == zeros.max(0)).sum(0) == 1) & (levels.std((1, 2)) > 1)
    votes = np.where(is_clear, zeros.argmax(0), NO_VOTE).reshape(tiles.shape[:2])
    return np.where(unclipped(tiles), votes, NO_VOTE)


DETECTOR = JpegGrid
