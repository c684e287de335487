"""Setting the verdict's thresholds by how authentic photos score."""

import logging
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from forensic_cli.errors import DatasetError, ImageError
from forensic_cli.imaging.content import why_unjudgeable
from forensic_cli.imaging.loader import load_picture
from forensic_cli.imaging.operations import jpeg_round_trip, shape_of, shrink_to
from forensic_cli.inference.predictor import Predictor, sigmoid
from forensic_cli.models.config import Calibration
from forensic_cli.results import Verdict

log = logging.getLogger(__name__)

FORGED_RATE, INCONCLUSIVE_RATE = 0.01, 0.10
PHOTOS_TO_ACCUSE = 100  # fewer cannot show a rate of 1%
MESSENGER_SIDES = (800, 1280, 1600, 2048)


def judge(calibration: Calibration, raw_score: float) -> tuple[Verdict, float]:
    """The score is 1/11 at the `inconclusive` threshold and 1/2 at `forged`: tenfold odds for a tenth of the alarms."""
    gap = max(calibration.forged - calibration.inconclusive, 1e-3)
    log_odds = math.log(INCONCLUSIVE_RATE / FORGED_RATE) * (raw_score - calibration.forged) / gap
    score = float(sigmoid(log_odds))
    if raw_score > calibration.forged and calibration.photos >= PHOTOS_TO_ACCUSE:
        return Verdict.FORGED, score
    if calibration.photos < PHOTOS_TO_ACCUSE:
        score /= 2  # keeps the order of the scores, below the level that means forged
    return Verdict.INCONCLUSIVE if raw_score > calibration.inconclusive else Verdict.NO_EVIDENCE, score


def score_authentic(predictor: Predictor, photos: Iterable[Path], seed: int = 0) -> dict[str, list[float]]:
    """Raw scores by version: each photo as it is, and as people pass it on."""
    scores = defaultdict(list)
    for index, path in enumerate(photos):
        try:
            pixels = load_picture(path).pixels
        except ImageError as error:
            log.warning("skipping %s: %s", path, error)
            continue
        for name, version in honest_versions(np.random.default_rng([seed, index]), pixels):
            if not why_unjudgeable(version):
                scores[name].append(predictor.predict(version).raw_score)
    return dict(scores)


def fit_calibration(scores: dict[str, list[float]]) -> Calibration:
    if "original" not in scores:
        raise DatasetError("cannot calibrate: no authentic photo is readable and large enough to judge")
    pooled = np.concatenate(list(scores.values()))
    inconclusive, forged = np.quantile(pooled, [1 - INCONCLUSIVE_RATE, 1 - FORGED_RATE], method="higher").tolist()
    photos = len(scores["original"])
    if photos < PHOTOS_TO_ACCUSE:
        log.warning("calibrated on %d photos: with under %d, the model never says forged", photos, PHOTOS_TO_ACCUSE)
    return Calibration(inconclusive=inconclusive, forged=forged, photos=photos, pictures=len(pooled))


def honest_versions(rng: np.random.Generator, pixels: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    yield "original", pixels
    yield "re-saved", jpeg_round_trip(pixels, int(rng.integers(60, 96)))

    height, width = shape_of(pixels)
    rows, columns = (max(1, int(side * rng.uniform(0.5, 0.95))) for side in (height, width))
    top, left = rng.integers(height - rows + 1), rng.integers(width - columns + 1)
    yield "cropped", jpeg_round_trip(pixels[top : top + rows, left : left + columns], int(rng.integers(80, 96)))

    longest = min(int(rng.choice(MESSENGER_SIDES)), max(1, int(max(height, width) * rng.uniform(0.5, 0.9))))
    yield "messenger", jpeg_round_trip(shrink_to(pixels, longest), int(rng.integers(65, 88)))
