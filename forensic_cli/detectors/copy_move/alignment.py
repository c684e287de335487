"""Refining a move to a fraction of a pixel, without which two copies' grain cannot be compared."""

import cv2
import numpy as np

from forensic_cli.imaging.operations import blur
from forensic_cli.results import Box

MOST_SAMPLES = 1000
STEPS = 6
SNAP = 0.3  # pixels


def apply(move: np.ndarray, points: np.ndarray) -> np.ndarray:
    return points @ move[:, :2].T + move[:, 2]


def corners_of(box: Box) -> np.ndarray:
    left, top, right, bottom = box
    return np.array([(left, top), (right, top), (left, bottom), (right, bottom)], float)


def box_around(points: np.ndarray, margin: float, shape: tuple[int, ...]) -> Box:
    """Within a picture of `shape`, and never empty."""
    axes = list(zip(np.sort(points.T), shape[1::-1], strict=True))
    left, top = (int(min(max(values[0] - margin, 0), size - 1)) for values, size in axes)
    right, bottom = (int(min(max(values[-1] + margin + 1, 1), size)) for values, size in axes)
    return left, top, right, bottom


def cut(picture: np.ndarray, box: Box) -> np.ndarray:
    return picture[box[1] : box[3], box[0] : box[2]]


def counterpart(picture: np.ndarray, move: np.ndarray, box: Box, method: int = cv2.INTER_CUBIC) -> np.ndarray:
    """What lies where `move` takes each pixel of `box`, as float32."""
    there = box_around(apply(move, corners_of(box)), 4, picture.shape)
    local = np.column_stack([move[:, :2], apply(move, np.array(box[:2])) - there[:2]])
    flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_NEAREST if is_whole(move) else method)
    size = box[2] - box[0], box[3] - box[1]
    source = cut(picture, there).astype(np.float32)
    return cv2.warpAffine(source, local, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def quantile(values: np.ndarray, *shares: float) -> np.ndarray:
    """By rank, in a tenth of NumPy's time."""
    return np.sort(values, None)[[int(share * values.size) for share in shares]]


def is_whole(move: np.ndarray) -> bool:
    """Whether it takes pixels to pixels."""
    return bool((move == np.rint(move)).all())


def align(grey: np.ndarray, move: np.ndarray, box: Box, support: np.ndarray, sigma: float = 0.8) -> np.ndarray:
    """Gauss-Newton on the pixels of `support`, a mask of `box`, with brightness and contrast left free."""
    here = blur(cut(grey, box).astype(np.float32), sigma)
    rows, columns = np.nonzero(support)
    if len(rows) < 30:
        return move
    stride = len(rows) // MOST_SAMPLES + 1
    rows, columns = rows[::stride], columns[::stride]
    points = np.stack([columns + box[0], rows + box[1]], 1).astype(float)
    other = box_around(apply(move, points), 10, grey.shape)
    there = blur(cut(grey, other).astype(np.float32), sigma * np.sqrt(abs(np.linalg.det(move[:, :2]))))
    layers = cv2.merge([there, *(cv2.Sobel(there, -1, x, 1 - x, ksize=1, scale=0.5) for x in (1, 0))])
    centre, wanted = points.mean(0), here[rows, columns]
    # A row for each unknown: six of the move, then contrast and a slope of light.
    terms = np.ones((10, len(points)))
    terms[6], terms[7:9] = wanted - wanted.mean(), (points - centre).T
    offsets = terms[7:]
    refined, weights = move, np.ones(len(points))
    for _ in range(STEPS):
        places = (apply(refined, points) - other[:2]).astype(np.float32)[None]
        found, dx, dy = cv2.remap(layers, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[0].T
        terms[:3], terms[3:6] = dx * offsets, dy * offsets
        weighted = terms * weights
        solution = np.linalg.solve(weighted @ terms.T + 1e-2 * np.eye(10), weighted @ (wanted - found))
        errors = np.abs(wanted - found - solution @ terms)
        usual = quantile(errors, 0.5)
        weights = 1 / (1 + (errors / (2.5 * usual + 0.1)) ** 2) ** 2  # pixels beyond the copy drop out
        change = solution[:6].reshape(2, 3)
        refined = refined + np.column_stack([change[:, :2], change[:, 2] - change[:, :2] @ centre])
        if np.abs(change @ offsets).max() < 0.03:
            break
    stretches = np.linalg.svd(refined[:, :2], compute_uv=False)
    return _snapped(refined, points) if 0.25 < stretches[1] <= stretches[0] < 4 else move


def _snapped(move: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Most copies are moved by whole pixels. Saying so exactly spares them the blur of interpolation."""
    linear = np.rint(move[:, :2])
    whole = np.column_stack([linear, np.rint((apply(move, points) - points @ linear.T).mean(0))])
    close = np.sqrt(np.square(apply(whole, points) - apply(move, points)).sum(1).mean()) < SNAP
    return whole if close and abs(np.linalg.det(linear)) > 0.5 else move
