"""Pairs of places that look alike: by keypoints for any turn, scale or mirroring, and by hashed grain where smooth."""

from typing import NamedTuple

import cv2
import numpy as np

from forensic_cli.detectors.copy_move.keypoints import Keypoints, find_keypoints, round_peaks
from forensic_cli.imaging.operations import blur

NEAREST = 12  # pixels; closer places resemble each other anyway
MOST_KEYPOINTS, MOST_SPOTS = 2000, 60_000
MOST_KEYPOINT_MATCHES, MOST_SPOT_MATCHES = 1500, 60_000  # a regular pattern matches itself without end
DISTINCT, IDENTICAL = 0.8, 0.2  # a match's distance against the third best's, or by itself
ROWS_AT_ONCE = 64  # so that their correlations stay in the cache
SPOT_GRID = np.arange(-6, 7, 3)
HASH_TABLES = 5
SPOT_LIKENESS = 0.8
OVERLAID_WEIGHT = 0.05


class Matches(NamedTuple):
    """Places are complex numbers x + iy. Near `here`, a step z corresponds to `turn`·z, or `turn`·z̄ if mirrored."""

    here: np.ndarray
    there: np.ndarray
    turn: np.ndarray
    mirrored: np.ndarray
    weight: np.ndarray  # a copy's matches are closer than those of a repeating pattern, which are more

    def select(self, chosen: np.ndarray) -> "Matches":
        return Matches(*(values[chosen] for values in self))

    def discounted(self, overlaid: np.ndarray) -> "Matches":
        """A tiled watermark must not use up the proposals. But what the scout takes for one can be a copied sign."""
        here, there = (overlaid[end.imag.astype(int), end.real.astype(int)] for end in (self.here, self.there))
        return self._replace(weight=self.weight * np.where(here & there, OVERLAID_WEIGHT, 1))

    def closest(self, most: int) -> "Matches":
        return self if len(self.weight) <= most else self.select(np.argsort(-self.weight, kind="stable")[:most])

    def both_ways(self) -> "Matches":
        turn = 1 / np.where(self.mirrored, self.turn.conj(), self.turn)
        back = self._replace(here=self.there, there=self.here, turn=turn)
        both = Matches(*map(np.concatenate, zip(self, back, strict=True)))
        ends = np.rint(np.stack([both.here.real, both.here.imag, both.there.real, both.there.imag], 1) / 2)
        return both.select(np.unique(ends.astype(np.int64) @ 4096 ** np.arange(4), return_index=True)[1])


NO_MATCHES = Matches(*(np.zeros(0, kind) for kind in (complex, complex, complex, bool, float)))


def keypoint_matches(grey: np.ndarray) -> Matches:
    """After Amerini et al. 2011."""
    if not (keypoints := find_keypoints(grey, MOST_KEYPOINTS)):
        return NO_MATCHES
    places, frames, _, odd = keypoints
    best, closeness = _nearest(keypoints)
    distances = np.sqrt(np.maximum(2 - 2 * closeness, 0))
    rank, first = np.nonzero(distances[:2] < np.maximum(DISTINCT * distances[2], IDENTICAL))
    second = best[rank, first]
    mirrored = (odd[first] * odd[second]).sum(1) < 0
    turn = frames[second] / np.where(mirrored, frames[first].conj(), frames[first])
    matches = Matches(places[first], places[second], turn, mirrored, 1 / (distances[rank, first] ** 2 + 0.005))
    return matches.select(np.abs(np.log(np.abs(turn))) < np.log(3)).closest(MOST_KEYPOINT_MATCHES).both_ways()


def _nearest(keypoints: Keypoints) -> tuple[np.ndarray, np.ndarray]:
    """3×N: each keypoint's best matches some way off, mirrored or not, and their correlations."""
    places, _, even, odd = keypoints
    x, y = places.real.astype(np.int16), places.imag.astype(np.int16)
    even_columns, odd_columns = even.T.copy(), odd.T.copy()
    best, closeness = np.zeros((3, len(x)), int), np.zeros((3, len(x)), np.float32)
    for start in range(0, len(x), ROWS_AT_ONCE):
        rows = np.s_[start : start + ROWS_AT_ONCE]
        likeness = odd[rows] @ odd_columns
        np.add(np.abs(likeness, likeness), even[rows] @ even_columns, likeness)
        is_near = np.maximum(np.abs(x[rows, None] - x), np.abs(y[rows, None] - y)) < NEAREST
        likeness.put(np.flatnonzero(is_near), 0)
        for rank in range(3):
            best[rank, rows] = likeness.argmax(1)
            chosen = np.arange(len(likeness)), best[rank, rows]
            closeness[rank, rows], likeness[chosen] = likeness[chosen], 0
    return best, closeness


def spot_matches(grey: np.ndarray) -> Matches:
    """Shifts only. Every faint spot is hashed by the signs around it, so the cost is that of a sort."""
    levels = grey.astype(np.float32)
    band = blur(levels, 1) - blur(levels, 2.5)
    rows, columns = (places[_thinned(len(places), MOST_SPOTS)] for places in _spots(band))
    if len(rows) < 4:
        return NO_MATCHES
    patches = band[rows[:, None, None] + SPOT_GRID[:, None], columns[:, None, None] + SPOT_GRID].reshape(len(rows), -1)
    patches = np.delete(patches, patches.shape[1] // 2, 1)  # the middle is a peak in all of them
    patches /= np.linalg.norm(patches, axis=1, keepdims=True) + 1e-6
    bits = min(int(np.log2(len(rows))) + 1, patches.shape[1])
    rng = np.random.default_rng(0)
    pairs, likenesses = [], []
    for _ in range(HASH_TABLES):
        order = np.argsort((patches[:, rng.permutation(patches.shape[1])[:bits]] > 0) @ (1 << np.arange(bits)))
        ordered = patches[order]
        for step in (1, 2, 3):
            likeness = np.einsum("ij,ij->i", ordered[:-step], ordered[step:])
            alike = likeness > SPOT_LIKENESS
            pairs.append(np.stack([order[:-step][alike], order[step:][alike]]))
            likenesses.append(likeness[alike])
    here, there = (columns + 1j * rows)[np.concatenate(pairs, 1)]
    weight = 1 / (1.01 - np.concatenate(likenesses))
    matches = Matches(here, there, np.ones_like(here), np.zeros(len(here), bool), weight)
    return matches.select(np.abs(here - there) > NEAREST).closest(MOST_SPOT_MATCHES).both_ways()


def _thinned(count: int, most: int) -> np.ndarray:
    """Indices, evenly spread."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def _spots(band: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Round local extremes, however faint. They move with the pixels, so a copy has the same ones as its source."""
    strength = np.abs(band)
    peaks = (strength >= cv2.dilate(strength, np.ones((5, 5)))) & (strength > 0.03)
    margin = SPOT_GRID[-1]
    peaks[:margin] = peaks[-margin:] = peaks[:, :margin] = peaks[:, -margin:] = False
    rows, columns = np.divmod(np.flatnonzero(peaks), peaks.shape[1])
    is_round = round_peaks(band, rows, columns, 2)[0]
    return rows[is_round], columns[is_round]
