"""How far a copy reaches."""

from typing import NamedTuple

import cv2
import numpy as np

from forensic_cli.detectors.copy_move.alignment import align, apply, box_around, corners_of, counterpart, cut, quantile
from forensic_cli.detectors.copy_move.matches import NEAREST
from forensic_cli.detectors.copy_move.proposals import Proposal
from forensic_cli.imaging.operations import blur, grow
from forensic_cli.results import Box

SMALLEST_AREA = 150  # pixels
SEED_RADIUS = 7
WINDOW = 7
FLAT = 0.005  # squared grey levels; areas with less detail, such as burnt-out sky, match anything
LOOSEST = 0.3  # the mismatch above which places are never taken to be copies


class Pair(NamedTuple):
    """Two regions that match. Which is the copy is not known yet."""

    move: np.ndarray  # from the first to the second
    box: Box  # around the first
    mask: np.ndarray  # the first, within its box

    def reversed(self, shape: tuple[int, ...]) -> "Pair":
        box = box_around(apply(self.move, corners_of(self.box)), 1, shape)
        local = np.column_stack([self.move[:, :2], apply(self.move, np.array(self.box[:2])) - box[:2]])
        mask = cv2.warpAffine(self.mask * np.uint8(255), local, (box[2] - box[0], box[3] - box[1])) > 127
        return Pair(cv2.invertAffineTransform(self.move), box, mask)

    def drawn(self, shape: tuple[int, ...]) -> np.ndarray:
        mask = np.zeros(shape[:2], bool)
        cut(mask, self.box)[:] = self.mask
        return mask


def find_extent(pixels: np.ndarray, grey: np.ndarray, proposal: Proposal) -> Pair | None:
    """Grow the region outwards from the matched points, aligning it anew each time it has grown."""
    move, points = proposal
    box = box_around(points, 3 * SEED_RADIUS, grey.shape)
    move = align(grey, move, box, _discs(points, box, SEED_RADIUS), sigma=1)
    for round_ in range(5):
        mask = _matching(pixels, move, box, _discs(points, box, 3))
        if mask.sum() < SMALLEST_AREA:
            return None
        left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
        reached = corners_of((left, top, left + width, top + height)) + box[:2]
        needed = box_around(reached, 5, grey.shape)
        enclosed = needed[0] >= box[0] and needed[1] >= box[1] and needed[2] <= box[2] and needed[3] <= box[3]
        if (enclosed and round_) or round_ == 4:
            break
        move = align(grey, move, box, grow(mask, -2))
        box = box_around(reached, 16 if enclosed else 16 + max(width, height) / 2, grey.shape)
    tight = box_around(reached, 8, grey.shape)
    return Pair(move, tight, cut(Pair(move, box, mask).drawn(grey.shape), tight).copy())


def _discs(points: np.ndarray, box: Box, radius: int) -> np.ndarray:
    discs = np.zeros((box[3] - box[1], box[2] - box[0]), np.uint8)
    for centre in np.rint(points - box[:2]).astype(int).tolist():
        cv2.circle(discs, centre, radius, 1, -1)
    return discs > 0


def _local(values: np.ndarray, side: int = WINDOW) -> np.ndarray:
    return cv2.blur(values, (side, side))


def _summed(values: np.ndarray) -> np.ndarray:
    return cv2.transform(values, np.full((1, 3), 1 / 3))


def _matching(pixels: np.ndarray, move: np.ndarray, box: Box, seeds: np.ndarray) -> np.ndarray:
    """The parts of `box`, joined to the seeds, that match their counterpart about as well as the seeds do."""
    here, there = blur(cut(pixels, box).astype(np.float32), 0.6), blur(counterpart(pixels, move, box), 0.6)
    there = _relit(there, here, grow(seeds, 3))
    difference = here - there
    ours, theirs = (_summed(values) for values in (here, there))
    ours, theirs = ours - blur(ours, 2), theirs - blur(theirs, 2)
    detail_error, detail = _local((ours - theirs) ** 2), _local(ours**2 + theirs**2)
    colour_error = _local(_summed(difference * difference), 3)
    # What saving the file has done to the copy shows at the seeds.
    noise, colour_noise = (float(quantile(errors[seeds], 0.5)[0]) for errors in (detail_error, colour_error))
    mismatch = (detail_error + FLAT) / (detail + FLAT)
    usual = float(quantile(mismatch[seeds], 0.4)[0])
    if usual > LOOSEST:
        return np.zeros_like(seeds)
    allowed = _usable(move, box, pixels.shape, seeds)
    same_colour = allowed & (colour_error < 6 * colour_noise + 0.15 * detail + 2)
    proven = grow(grow(same_colour & (mismatch < np.clip(4 * usual + 0.07, 0, max(LOOSEST, 1.4 * usual))), -1), 1)
    # Where there is no detail to compare, agreeing in colour must do, but only between proven parts.
    possible = same_colour & (detail_error < 3 * noise + 0.3 * detail + 0.05)
    region = _joined(_closed(proven, 3), seeds)
    region = _joined(region | (_closed(proven & _joined(possible | region, seeds), 12) & possible), seeds)
    region = _filled(region | (grow(region, WINDOW // 2) & same_colour))
    return (blur(region.astype(np.float32), 1.5) > 0.5) & allowed


def _relit(there: np.ndarray, here: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """Undo a change of brightness, contrast or tint."""
    (mean, spread), (own_mean, own_spread) = (cv2.meanStdDev(v, mask=seeds.view(np.uint8)) for v in (here, there))
    gain = ((spread + 3) / (own_spread + 3)).clip(0.5, 2)
    return cv2.transform(there, np.column_stack([np.diag(gain.ravel()), mean - gain * own_mean]))


def _usable(move: np.ndarray, box: Box, shape: tuple[int, ...], seeds: np.ndarray) -> np.ndarray:
    """Places whose counterpart is in the picture and some way off, on the seeds' side of a mirror or pivot."""
    x, y = np.arange(box[0], box[2], dtype=np.float32), np.arange(box[1], box[3], dtype=np.float32)[:, None]
    u, v = (a * x + (b * y + c) for a, b, c in move.tolist())
    inside = (u > -0.5) & (u < shape[1] - 0.5) & (v > -0.5) & (v < shape[0] - 0.5)
    u, v = u - x, v - y
    return inside & (u * u + v * v > NEAREST**2 / 2) & (u * u[seeds].mean() + v * v[seeds].mean() > 0)


def _closed(mask: np.ndarray, radius: int) -> np.ndarray:
    square = np.ones((2 * radius + 1,) * 2, np.uint8)
    padded = cv2.copyMakeBorder(mask.view(np.uint8), *[radius] * 4, cv2.BORDER_CONSTANT)
    return cv2.morphologyEx(padded, cv2.MORPH_CLOSE, square)[radius:-radius, radius:-radius] > 0


def _joined(mask: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    count, labels = cv2.connectedComponents(mask.view(np.uint8))
    seeded = np.bincount(labels[seeds], minlength=count) > 0
    seeded[0] = False
    return seeded.take(labels)


def _filled(mask: np.ndarray) -> np.ndarray:
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.drawContours(np.zeros(mask.shape, np.uint8), contours, -1, 1, -1) > 0
