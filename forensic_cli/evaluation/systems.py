"""Our own models, as things to benchmark."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from forensic_cli.api import Analyzer
from forensic_cli.detectors.network.views import Viewer
from forensic_cli.evaluation.answers import Answer, System, uncalibrated_answer
from forensic_cli.imaging.loader import Picture
from forensic_cli.imaging.operations import shape_of
from forensic_cli.models.bases import LARGE_MODELS
from forensic_cli.models.checkpoint import load_main_network
from forensic_cli.models.device import choose_device
from forensic_cli.models.engine import Engine
from forensic_cli.models.prediction import sigmoid, to_heatmap
from forensic_cli.models.shipped import identify_model
from forensic_cli.pipeline.bundle import network_file
from forensic_cli.pipeline.examination import Memory


def open_models(models: Sequence[str], device: str, network_only: bool) -> list[System]:
    memory = Memory()
    return [BareNetwork(model, device) if network_only else Pipeline(model, device, memory) for model in models]


class Pipeline:
    """What `forensic detect` makes of the pixels, whatever the file declares."""

    def __init__(self, model: str, device: str, memory: Memory) -> None:
        self.analyzer = Analyzer(model, device, _memory=memory)
        name = model if model in LARGE_MODELS else self.analyzer.model.name  # it may share another's network
        self.identity = asdict(self.analyzer.model) | {"name": name}
        self.identity |= {"mode": "detect", "bundle_sha256": self.analyzer.bundle.sha256}

    def answer(self, picture: Picture, image: Path, mark_source: bool = False) -> Answer:
        result = self.analyzer.detect(picture, mark_source)
        failed = any(evidence.error for evidence in result.evidence.values())
        return Answer(
            result.heatmap, result.mask, result.score, result.verdict, ("cue_failed",) * failed, result.content
        )


class BareNetwork:
    """One whole-picture pass, with the image head as the score. Needs no calibration."""

    def __init__(self, model: str, device: str) -> None:
        path = network_file(model)
        checkpoint = load_main_network(path)
        self.viewer, self.engine = Viewer(checkpoint), Engine(checkpoint, choose_device(device))
        self.identity = asdict(identify_model(path)) | {"mode": "network"}

    def answer(self, picture: Picture, image: Path, mark_source: bool = False) -> Answer:
        (prediction,) = self.engine([self.viewer.whole(picture.pixels)])
        score = float(sigmoid(prediction.image_logit))
        return uncalibrated_answer(to_heatmap(prediction.logits, shape_of(picture.pixels)), score)
