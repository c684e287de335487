"""A foreign or missing JPEG grid, after ZERO (Nikoukhah et al. 2021): on the true grid, most coefficients are zero."""

import numpy as np

from forensic_cli.cues.blocks import DCT, luma, sample_blocks, unclipped
from forensic_cli.cues.trace import NotApplicable, Trace, strongest_patch
from forensic_cli.imaging.loader import Picture
from forensic_cli.imaging.operations import as_stored

MOST_TILES = 20_000
FINEST_STEP = 3  # a last save with coarser steps than this wipes out earlier grids
CHANCE = 1 / 64
NO_VOTE = -1

# Row 8·s + k is frequency k of the block that starts s pixels into a tile of 15.
_SHIFTED_DCT = np.concatenate([np.pad(DCT, ((0, 0), (shift, 7 - shift))) for shift in range(8)])


def examine(picture: Picture) -> Trace:
    if picture.format == "JXL":
        raise NotApplicable("JPEG XL's own blocks of mixed sizes look like a patchy JPEG grid.")
    if picture.luma_table is not None and picture.luma_table[:4, :4].mean() > FINEST_STEP:
        raise NotApplicable("The last JPEG save has overwritten any earlier block grid.")
    votes = _votes(as_stored(picture.pixels, picture.orientation))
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
        traces.append(strongest_patch(np.where(votes == main, -3, 0.6) * cast, 5, least=40))
    nothing = strongest_patch(np.zeros(votes.shape), 1, least=1)
    return max(traces, key=lambda trace: trace.strength, default=nothing).upright(picture.orientation)


def _local_grid(voted: np.ndarray, cast: np.ndarray) -> Trace:
    """A grid counts only if it stays in one patch. Cropping and saving again leaves a second grid everywhere."""
    trace = strongest_patch(np.where(voted, 3, -1) * cast, 3, least=30)
    elsewhere = cast & ~trace.region
    confined = elsewhere.any() and voted[elsewhere].mean() < 2.5 * CHANCE
    return trace if confined else Trace(0.0, np.zeros_like(trace.region), trace.view)


def _votes(pixels: np.ndarray) -> np.ndarray:
    """Per tile, the one of 64 grids (8·row + column) that gives the most zeros."""
    tiles = sample_blocks(pixels, 15, 8, MOST_TILES)
    votes = np.empty(tiles.shape[:2], int)
    for row, levels in enumerate(luma(tiles)):
        zero = np.abs(_SHIFTED_DCT @ levels @ _SHIFTED_DCT.T) < 0.5
        zeros = zero.view(np.uint8).reshape(-1, 8, 8, 64).sum(2, np.uint8).reshape(-1, 64, 8) @ np.ones(8, np.uint8)
        second, best = np.sort(zeros, 1)[:, -2:].T
        votes[row] = np.where((best > second) & (levels.std((1, 2)) > 1), zeros.argmax(1), NO_VOTE)
    return np.where(unclipped(tiles), votes, NO_VOTE)
