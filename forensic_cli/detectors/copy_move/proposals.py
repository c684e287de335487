"""From loose matches to the few moves that several neighbours agree on."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from forensic_cli.detectors.copy_move.alignment import quantile
from forensic_cli.detectors.copy_move.matches import Matches

REACH = 64  # pixels, within which matches can vouch for each other
FEWEST = 3
SWEEP = 40  # how many neighbours in sorted order each match is compared with
MOST_PAIRS = 1_000_000
_DRAWS = np.random.default_rng(0).random((2, 48))


class Proposal(NamedTuple):
    move: np.ndarray  # 2×3 affine, from one region's (x, y) to the other's
    points: np.ndarray  # N×2, in the first region

    def scaled(self, factor: float) -> "Proposal":
        """The same in a picture resized by `factor`."""
        linear, offset = self.move[:, :2], np.full(2, (factor - 1) / 2)
        shift = factor * self.move[:, 2] + offset - linear @ offset
        return Proposal(np.column_stack([linear, shift]), factor * self.points + offset)


def propose(matches: Matches, rigid: bool, most: int) -> Iterator[Proposal]:
    """Best supported first. `rigid` matches are plain shifts; the others' turns are rough."""
    first, second = _agreeing_shifts(matches) if rigid else _agreeing_turns(matches)
    free = np.ones(len(matches.here), bool)
    weight = matches.weight.copy()
    for _ in range(most):
        live = free[first] & free[second]
        support = np.bincount(first[live], minlength=1)
        if support.max() < FEWEST - 1:
            return
        seed = (np.bincount(first[live], weight[second[live]]) * (support >= FEWEST - 1)).argmax()
        group = np.append(second[live & (first == seed)], seed)
        mirrored = bool(matches.mirrored[seed])
        here, there = matches.here.conj() if mirrored else matches.here, matches.there
        turn, shift = _consensus(here[group], there[group], rigid)
        misses = np.abs(turn * here + shift - there)
        back_misses = np.abs(turn * (there.conj() if mirrored else there) + shift - matches.here)
        inliers = group[misses[group] < 2.5]
        free[group] = False
        # One tiled roof must not use up all the proposals.
        for end in (matches.here[seed], there[seed]):
            weight[np.minimum(np.abs(matches.here - end), np.abs(there - end)) < REACH] *= 0.6
        free[(matches.mirrored == mirrored) & (np.minimum(misses, back_misses) < 2.5)] = False
        if len(inliers) >= FEWEST and 1 / 3 < abs(turn) < 3:
            side = -1 if mirrored else 1
            move = np.array([[turn.real, -side * turn.imag, shift.real], [turn.imag, side * turn.real, shift.imag]])
            yield Proposal(move, np.stack([matches.here[inliers].real, matches.here[inliers].imag], 1))


def _consensus(here: np.ndarray, there: np.ndarray, rigid: bool) -> tuple[complex, complex]:
    """The turn and shift that most matches follow: the best of those through two matches, refitted to its inliers."""
    if rigid:
        shifts = there - here
        return 1, complex(quantile(shifts.real, 0.5)[0], quantile(shifts.imag, 0.5)[0])
    a, b = (_DRAWS * len(here)).astype(int)
    turns = (there[a] - there[b]) / (here[a] - here[b] + 1e-6)
    agree = np.abs(turns[:, None] * (here - here[a, None]) + there[a, None] - there) < 2
    inliers = agree[agree.sum(1).argmax()]
    (turn, shift), *_ = np.linalg.lstsq(np.stack([here, np.ones_like(here)], 1)[inliers], there[inliers])
    return turn, shift


def _agreeing_turns(matches: Matches) -> tuple[np.ndarray, np.ndarray]:
    """Index pairs of matches that bear each other out. Keypoints are capped, so all pairs can be looked at."""
    x, y, u, v = (part.astype(np.int16) for end in matches[:2] for part in (end.real, end.imag))
    near = np.abs(x[:, None] - x) < REACH
    for values in (y, u, v):
        near &= np.abs(values[:, None] - values) < REACH
    first, second = np.divmod(np.flatnonzero(near)[:: np.count_nonzero(near) // MOST_PAIRS + 1], max(1, len(x)))
    step = matches.here[second] - matches.here[first]
    expected = matches.turn[first] * np.where(matches.mirrored[first], step.conj(), step)
    agree = np.abs(matches.there[second] - matches.there[first] - expected) < 1.5 + 0.2 * np.abs(expected)
    agree &= (matches.mirrored[first] == matches.mirrored[second]) & (np.abs(step) > 2)
    agree &= np.abs(matches.turn[second] / matches.turn[first] - 1) < 0.4
    return first[agree], second[agree]


def _agreeing_shifts(matches: Matches) -> tuple[np.ndarray, np.ndarray]:
    """The same for any number of shifts: sorted by shift, those that agree are neighbours."""
    shifts = matches.there - matches.here
    order = np.lexsort((matches.here.imag, shifts.real // 3, shifts.imag // 3))
    here, shifts = matches.here[order], shifts[order]
    pairs = [np.zeros((2, 0), int)]
    for step in range(1, min(SWEEP, len(order))):
        agree = (np.abs(shifts[step:] - shifts[:-step]) < 1.5) & (np.abs(here[step:] - here[:-step]) < REACH)
        if not agree.any():
            break
        pairs.append(np.stack([order[step:][agree], order[:-step][agree]]))
    first, second = np.concatenate(pairs, 1)
    return np.concatenate([first, second]), np.concatenate([second, first])
