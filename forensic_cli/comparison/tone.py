"""Giving the original the suspect's overall colour, contrast and sharpness, with too few numbers to hide an edit."""

import cv2
import numpy as np

from forensic_cli.imaging.operations import blur

KNOTS = np.linspace(0, 255, 9)[1:-1]
SAMPLES, ROUNDS = 12_000, 6
_LEVELS = np.arange(256, dtype=np.float32)
_RAMPS = np.maximum(0, _LEVELS[:, None] - KNOTS).astype(np.float32)  # a curve is a sum of these
_SHARPNESS = 0.7, 1.5, 3.5  # the blurs between which detail may have been raised or lost


def matched(original: np.ndarray, suspect: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """H×W×3 uint8 in, float32 out. `trust`, H×W in 0..1, says which places are likely to be unedited."""
    rng = np.random.default_rng(0)
    places = np.flatnonzero(trust)
    places = places[rng.integers(len(places), size=SAMPLES)]
    toned = _toned(original, suspect, places, trust.ravel()[places])
    return _sharpened(toned, suspect, places, trust.ravel()[places])


def _toned(original: np.ndarray, suspect: np.ndarray, places: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """Each channel is a mix of all three, plus a curve of itself, one of the brightness, and a vignette."""
    grey = cv2.cvtColor(original, cv2.COLOR_RGB2GRAY)
    ys, xs = (np.linspace(-1, 1, side, dtype=np.float32) ** 2 for side in grey.shape)
    rim = (ys[:, None] + xs) * grey
    source, target = (cv2.blur(pixels, (5, 5)).reshape(-1, 3)[places] for pixels in (original, suspect))
    bright = cv2.blur(grey, (5, 5)).ravel()[places]
    common = np.column_stack([source, np.full(len(places), 64), rim.ravel()[places], _RAMPS[bright]])
    toned = np.empty(original.shape, np.float32)
    for channel in range(3):
        inputs = np.column_stack([common, _RAMPS[source[:, channel]]])
        weights = _robust_fit(inputs, target[:, channel].astype(np.float32) - source[:, channel], trust)
        mix, offset, vignette, by_grey, by_own = np.split(weights, [3, 4, 5, 5 + len(KNOTS)])
        value = cv2.LUT(grey, _RAMPS @ by_grey + 64 * offset) + vignette * rim
        for other in range(3):
            curve = _LEVELS * mix[other] + (_LEVELS + _RAMPS @ by_own) * (other == channel)
            value += cv2.LUT(cv2.extractChannel(original, other), curve)
        toned[..., channel] = value
    return toned


def _sharpened(toned: np.ndarray, suspect: np.ndarray, places: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """Brightness and colour apart, since JPEG blurs colour more."""
    toned = toned.clip(0, 255)
    first, second = (
        cv2.cvtColor(each.astype(np.float32, copy=False), cv2.COLOR_RGB2YCrCb) for each in (toned, suspect)
    )
    for channel in range(3):
        values = cv2.extractChannel(first, channel)
        details = [values - blur(values, sigma) for sigma in _SHARPNESS]
        inputs = np.column_stack([detail.ravel()[places] for detail in details])
        weights = _robust_fit(inputs, (second[..., channel] - values).ravel()[places], trust)
        first[..., channel] = values + sum(map(np.multiply, weights, details))
    return cv2.cvtColor(first, cv2.COLOR_YCrCb2RGB).clip(0, 255)


def _robust_fit(inputs: np.ndarray, targets: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """Least squares, again and again with less say for what fits badly. It leans towards no change."""
    inputs, say = inputs.astype(np.float64), trust.astype(np.float64)
    for _ in range(ROUNDS):
        weighted = inputs.T * say
        weights = np.linalg.solve(weighted @ inputs + 0.05 * say.sum() * np.eye(len(weighted)), weighted @ targets)
        errors = np.abs(inputs @ weights - targets)
        say = trust / (1 + (errors / (1 + 3 * np.median(errors[trust >= np.median(trust)]))) ** 2) ** 2
    return weights.astype(np.float32)
