"""Setting the verdict's thresholds by how authentic photos score."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from forensic_cli.cues.examination import examine, traces_in
from forensic_cli.errors import DatasetError, ImageError
from forensic_cli.imaging.content import why_unjudgeable
from forensic_cli.imaging.loader import Picture, load_whole
from forensic_cli.imaging.operations import encode, shape_of, shrink_to
from forensic_cli.inference.fusion import Readings, cast_votes, fuse, take_readings
from forensic_cli.inference.prediction import sigmoid
from forensic_cli.inference.predictor import Predictor
from forensic_cli.models.config import FORGED_RATE, INCONCLUSIVE_RATE, Calibration, Thresholds
from forensic_cli.results import Verdict

log = logging.getLogger(__name__)

PHOTOS_TO_ACCUSE = 100  # fewer cannot show a rate of 1%
MESSENGER_SIDES = (800, 1280, 1600, 2048)


def judge(calibration: Calibration, fused: float) -> tuple[Verdict, float]:
    """The score is 1/11 at the `inconclusive` threshold and 1/2 at `forged`."""
    thresholds = calibration.fused
    score = float(sigmoid(thresholds.log_odds(fused)))
    if fused > thresholds.forged and calibration.photos >= PHOTOS_TO_ACCUSE:
        return Verdict.FORGED, score
    if calibration.photos < PHOTOS_TO_ACCUSE:
        score /= 2  # keeps the order of the scores, below the level that means forged
    return Verdict.INCONCLUSIVE if fused > thresholds.inconclusive else Verdict.NO_EVIDENCE, score


def read_authentic(predictor: Predictor, photos: Iterable[Path], seed: int = 0) -> dict[str, list[Readings]]:
    """By version: each photo as it is, and as people pass it on."""
    readings = defaultdict(list)
    for index, path in enumerate(photos):
        try:
            picture = load_whole(path)
        except ImageError as error:
            log.warning("skipping %s: %s", path, error)
            continue
        for name, version in honest_versions(np.random.default_rng([seed, index]), picture):
            if not why_unjudgeable(version.pixels):
                readings[name].append(take_readings(predictor.predict(version.pixels), traces_in(examine(version))))
    return dict(readings)


def fit_calibration(readings: dict[str, list[Readings]]) -> Calibration:
    if "original" not in readings:
        raise DatasetError("cannot calibrate: no authentic photo is readable and large enough to judge")
    pooled = [each for version in readings.values() for each in version]
    network = fit_thresholds([each.network for each in pooled])
    fused = fit_thresholds([fuse(cast_votes(each, network)) for each in pooled])
    photos = len(readings["original"])
    if photos < PHOTOS_TO_ACCUSE:
        log.warning("calibrated on %d photos: with under %d, the model never says forged", photos, PHOTOS_TO_ACCUSE)
    return Calibration(network=network, fused=fused, photos=photos, pictures=len(pooled))


def fit_thresholds(scores: Sequence[float]) -> Thresholds:
    inconclusive, forged = np.quantile(scores, [1 - INCONCLUSIVE_RATE, 1 - FORGED_RATE], method="higher").tolist()
    return Thresholds(inconclusive=inconclusive, forged=forged)


def honest_versions(rng: np.random.Generator, picture: Picture) -> Iterator[tuple[str, Picture]]:
    def saved(pixels: np.ndarray, lowest: int, highest: int) -> Picture:
        return load_whole(encode(pixels, "JPEG", quality=int(rng.integers(lowest, highest + 1))))

    pixels = picture.pixels
    yield "original", picture
    yield "re-saved", saved(pixels, 60, 95)

    height, width = shape_of(pixels)
    rows, columns = (max(1, int(side * rng.uniform(0.5, 0.95))) for side in (height, width))
    top, left = rng.integers(height - rows + 1), rng.integers(width - columns + 1)
    yield "cropped", saved(pixels[top : top + rows, left : left + columns], 80, 95)

    longest = min(int(rng.choice(MESSENGER_SIDES)), max(1, int(max(height, width) * rng.uniform(0.5, 0.9))))
    yield "messenger", saved(shrink_to(pixels, longest), 65, 87)
