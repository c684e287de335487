"""What differs between two laid pictures, beyond what tone, resampling and compression explain."""

import cv2
import numpy as np

from forensic_cli.comparison.alignment import Laid
from forensic_cli.comparison.tone import matched
from forensic_cli.imaging.operations import blur, grow

# In times the usual error. A change reaches as far as FAINT, if part of it is CLEAR.
FAINT, CLEAR = 2.0, 5.5
FEWEST_CLEAR = 12  # pixels
BUSYNESS = np.array([0, 0.5, 1, 2, 3, 5, 8, 12, 18, 27, 40, 60], np.float32)  # grey levels of local detail
# For fine and coarse brightness and the two colours: the least usual error, and how far honest errors stray from it.
FLOORS, SPREADS = (0.8, 0.8, 1.2, 1.2), (1.4, 1, 1.7, 1.7)
RETONED = 0.1  # of the change of tone may be unexplained, since rare colours are matched less well
GAP, RIM = 7, 2  # pixels
EDGE = 0.35  # of the nearby peak; what is less has only bled from it


def surprise(laid: Laid, agreeing: np.ndarray) -> np.ndarray:
    """H×W float32: how many times its usual error each place is off. `agreeing` marks places known to be unedited."""
    inner = grow(laid.shared, -RIM)
    expected = matched(laid.original, laid.suspect, inner * np.where(agreeing, 1, np.float32(0.1)))
    first, second = (cv2.cvtColor(x.astype(np.float32), cv2.COLOR_RGB2YCrCb) for x in (expected, laid.suspect))
    luma, *chroma = cv2.split(cv2.multiply(second - first, np.dstack([inner.astype(np.float32)] * 3)))
    busy = [np.sqrt(blur((values - blur(values, 2)) ** 2, 2)) for values in cv2.split(first)]
    coarse = blur(luma, 1.2)
    errors = [np.sqrt(blur((luma - coarse) ** 2, 1.5)), np.sqrt(blur(coarse**2, 1))]
    errors += [np.abs(blur(values, 1.5)) for values in chroma]
    colourful = busy[0] / 4 + np.hypot(busy[1], busy[2]) * 2
    shift = np.maximum.reduce(cv2.split(cv2.absdiff(expected, laid.original.astype(np.float32))))
    retoned = RETONED * np.maximum(blur(shift, 2), np.percentile(shift[inner][::17], 90).astype(np.float32))
    ratios = [
        error / (spread * cv2.magnitude(_usual(error, level, inner, agreeing, floor), retoned))
        for error, level, floor, spread in zip(errors, [busy[0]] * 2 + [colourful] * 2, FLOORS, SPREADS, strict=True)
    ]
    return np.maximum.reduce(ratios)


def changed(surprises: np.ndarray) -> np.ndarray:
    """Gaps and small holes are closed: parts of an edit match what they cover by chance."""
    count, labels = cv2.connectedComponents((surprises > FAINT).view(np.uint8))
    mask = (np.bincount(labels[surprises > CLEAR], minlength=count) >= FEWEST_CLEAR)[labels]
    if not mask.any():
        return mask
    mask = grow(grow(mask & (surprises > EDGE * cv2.dilate(surprises, np.ones((7, 7)))), GAP), -GAP)
    contours, links = cv2.findContours(mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    areas = [cv2.contourArea(contour) for contour in contours]
    holes = [n for n, (*_, outer) in enumerate(links[0]) if outer >= 0 and areas[n] < areas[outer] / 3]
    return cv2.drawContours(mask.astype(np.uint8), [contours[n] for n in holes], -1, 1, cv2.FILLED) > 0


def _usual(error: np.ndarray, busy: np.ndarray, inner: np.ndarray, agreeing: np.ndarray, floor: float) -> np.ndarray:
    """Compression errs more where a picture is busy. By how much is read from the picture itself."""
    step = max(1, round((error.size / 40_000) ** 0.5))
    sample, levels, sure = (values[::step, ::step][inner[::step, ::step]] for values in (error, busy, agreeing))
    bins = np.searchsorted(BUSYNESS, levels)
    known = []
    for number in np.unique(bins):
        own = bins == number
        own &= sure if np.count_nonzero(own & sure) > 0.1 * np.count_nonzero(own) else True
        if np.count_nonzero(own) >= 20:
            known.append((np.median(levels[own]), np.median(sample[own])))
    at, usual = np.array(known or [(0, floor)]).T
    usual = np.minimum.accumulate(usual[::-1])[::-1]  # a flat part that is all edit must not excuse itself
    table = np.interp(np.arange(256) / 3, [*at, 256], [*usual, usual[-1] * 256 / max(at[-1], 8)])
    return cv2.LUT(cv2.convertScaleAbs(busy, alpha=3), np.hypot(table, floor).astype(np.float32))
