"""Blobs of every size, each described so that turning it changes nothing and mirroring it only changes some signs."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

FINEST, PER_OCTAVE = 0.8, 3  # the least blur, in pixels, and how many levels double it
SMALLEST_SIDE = 24  # of a level
SURROUNDINGS = 21  # pixels of a level. A blob counts against these, or one hedge would take all keypoints.
FAINTEST = 0.3  # grey levels
RINGS, SPOKES, HARMONICS = np.array([1.5, 3, 4.7, 6.6]), 16, 6  # radii as multiples of a blob's blur
_AROUND = np.exp(2j * np.pi * np.arange(SPOKES) / SPOKES)
_PATTERN = np.outer(RINGS, _AROUND).ravel().astype(np.complex64)
_FOURIER = (_AROUND.conj()[:, None] ** np.arange(HARMONICS)).astype(np.complex64)


class Keypoints(NamedTuple):
    places: np.ndarray  # x + iy
    frames: np.ndarray  # size × exp(i × direction)
    even: np.ndarray  # N×E. With `odd`, a unit vector.
    odd: np.ndarray  # N×O: the part that mirroring negates


class _Blobs(NamedTuple):
    """Of one level, and in its pixels."""

    level: np.ndarray
    stride: int
    places: np.ndarray
    sizes: np.ndarray
    strengths: np.ndarray


def find_keypoints(grey: np.ndarray, most: int) -> Keypoints | None:
    """Extremes of a difference of Gaussians (Lowe 2004), with circular harmonics in place of SIFT's histograms."""
    found = list(_blobs(grey))
    strengths = np.concatenate([np.zeros(0), *(each.strengths for each in found)])
    if len(strengths) < 4:
        return None
    is_kept = np.zeros(len(strengths), bool)
    is_kept[np.argsort(-strengths, kind="stable")[:most]] = True
    places, sizes, rings = [], [], []
    for each, kept in zip(found, np.split(is_kept, np.cumsum([len(each.sizes) for each in found])), strict=False):
        if kept.any():
            around = (each.places[kept, None] + each.sizes[kept, None] * _PATTERN).astype(np.complex64)
            where = around[..., None].view(np.float32)
            rings.append(cv2.remap(each.level, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT))
            places.append(each.stride * each.places[kept])
            sizes.append(each.stride * each.sizes[kept])
    directions, even, odd = _described(np.concatenate(rings))
    return Keypoints(np.concatenate(places), np.concatenate(sizes) * directions, even, odd)


def round_peaks(band: np.ndarray, rows: np.ndarray, columns: np.ndarray, reach: int) -> tuple[np.ndarray, np.ndarray]:
    """Which of these extremes lie on no ridge, which would match all along itself; and the way to their exact tops."""
    flat, middle, width = band.ravel(), rows * band.shape[1] + columns, band.shape[1]

    def at(down: int, right: int) -> np.ndarray:
        return flat.take(middle + reach * (down * width + right))

    twice, east, west, south, north = 2 * at(0, 0), at(0, 1), at(0, -1), at(1, 0), at(-1, 0)
    xx, yy, xy = east + west - twice, south + north - twice, (at(1, 1) + at(-1, -1) - at(1, -1) - at(-1, 1)) / 4
    determinant, x, y = xx * yy - xy**2, (east - west) / 2, (south - north) / 2
    is_round = determinant > 0.08 * (xx + yy) ** 2
    return is_round, reach * ((xy * y - yy * x) + 1j * (xy * x - xx * y))[is_round] / determinant[is_round]


def _blobs(grey: np.ndarray) -> Iterator[_Blobs]:
    blurs = FINEST * 2 ** (np.arange(PER_OCTAVE + 3) / PER_OCTAVE)
    levels, stride = [_blurred(grey.astype(np.float32), np.sqrt(FINEST**2 - 0.25))], 1
    while min(levels[0].shape) >= SMALLEST_SIDE:
        for step in np.sqrt(np.diff(blurs**2)):
            levels.append(_blurred(levels[-1], step))
        bands = [cv2.absdiff(*pair) for pair in pairwise(levels)]
        busy = cv2.blur(bands[2], (SURROUNDINGS,) * 2) + FAINTEST
        for number in range(1, PER_OCTAVE + 1):
            finer, band, coarser = bands[number - 1 : number + 2]
            highest = cv2.dilate(cv2.max(cv2.max(finer, coarser), band), None)
            peaks = (band >= highest) & (band > FAINTEST)
            peaks[:3] = peaks[-3:] = peaks[:, :3] = peaks[:, -3:] = False
            rows, columns = np.divmod(np.flatnonzero(peaks), peaks.shape[1])
            is_round, nudges = round_peaks(band, rows, columns, 1)
            rows, columns = rows[is_round], columns[is_round]
            below, top, above = (each[rows, columns] for each in (finer, band, coarser))
            growth = (above - below) / (4 * top - 2 * (above + below) + 1e-6)
            places = columns + 1j * rows + nudges / np.maximum(1, np.abs(nudges))
            sizes = blurs[number] * 2 ** (growth / PER_OCTAVE)
            yield _Blobs(levels[number], stride, places, sizes, top / busy[rows, columns] ** 0.7)
        levels, stride = [np.ascontiguousarray(levels[PER_OCTAVE][::2, ::2])], 2 * stride


def _blurred(values: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(values, (2 * round(3 * sigma) + 1,) * 2, sigma)


def _described(rings: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rings = rings - rings.mean(1, keepdims=True)
    rings /= np.linalg.norm(rings, axis=1, keepdims=True) + 1e-6
    harmonics = (rings.reshape(-1, SPOKES) @ _FOURIER).reshape(len(rings), len(RINGS), HARMONICS)
    slopes = harmonics[..., 1].sum(1).conj() + 1e-9
    directions = slopes / np.abs(slopes)
    upright = harmonics * (directions[:, None] ** np.arange(HARMONICS, dtype=np.float32))[:, None]
    even, odd = upright.real.reshape(len(rings), -1), upright.imag[..., 1:].reshape(len(rings), -1)
    # Neighbouring rings say much the same. Whitened, what sets a blob apart counts more.
    even, odd = _whitened(even - even.mean(0)), _whitened(odd)
    lengths = np.sqrt(np.square(even).sum(1) + np.square(odd).sum(1))[:, None] + 1e-6
    return directions, even / lengths, odd / lengths


def _whitened(values: np.ndarray) -> np.ndarray:
    powers, axes = np.linalg.eigh(values.T @ values / len(values))
    return values @ (axes / np.sqrt(powers.clip(0) + 0.02)).astype(np.float32)
