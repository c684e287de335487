"""Our own models, as things to benchmark."""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from forensic_cli.api import Analyzer, identify_model
from forensic_cli.evaluation.answers import Answer, System, uncalibrated_answer
from forensic_cli.imaging.operations import shape_of
from forensic_cli.inference.predictor import Predictor, sigmoid
from forensic_cli.models.checkpoint import load_checkpoint
from forensic_cli.models.device import choose_device
from forensic_cli.models.shipped import locate_model


def open_model(model: str, device: str, network_only: bool) -> System:
    return (BareNetwork if network_only else Pipeline)(model, device)


class Pipeline:
    """Exactly what `forensic detect` gives."""

    def __init__(self, model: str, device: str) -> None:
        self.analyzer = Analyzer(model, device)
        self.identity = asdict(self.analyzer.model) | {"mode": "detect"}

    def answer(self, pixels: np.ndarray, image: Path) -> Answer:
        result = self.analyzer.detect(pixels)
        return Answer(result.heatmap, result.mask, result.score, result.verdict)


class BareNetwork:
    """One whole-picture pass, with the image head as the score. Needs no calibration."""

    def __init__(self, model: str, device: str) -> None:
        path = locate_model(model)
        self.predictor = Predictor(load_checkpoint(path), choose_device(device))
        self.identity = asdict(identify_model(path)) | {"mode": "network"}

    def answer(self, pixels: np.ndarray, image: Path) -> Answer:
        prediction = self.predictor.whole_pass(pixels)
        score = float(sigmoid(prediction.image_logit))
        return uncalibrated_answer(prediction.heatmap(shape_of(pixels)), score)
