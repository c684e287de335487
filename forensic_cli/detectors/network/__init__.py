"""A Cue-Net or D-Net checkpoint as a detector."""

import math
from functools import cached_property

import numpy as np

from forensic_cli.detectors.interface import NETWORK, Detector, Sentences, Setup, Subject, Trace
from forensic_cli.detectors.network.views import Viewer
from forensic_cli.imaging.operations import blur, shape_of
from forensic_cli.models.checkpoint import load_main_network
from forensic_cli.models.device import choose_device
from forensic_cli.models.engine import Engine
from forensic_cli.models.prediction import Prediction, sigmoid
from forensic_cli.models.shipped import WeightsFile

PEAK_SMOOTHING = 0.012  # of the map's side, so that a speck cannot decide the strength
UNDER_OVERLAY = -2.0  # the highest logit there


class NetworkDetector(Detector):
    name, title = NETWORK, "Network"
    sentences = Sentences(
        "Part of the picture looks pasted in or retouched. Few honest pictures look this suspect.",
        "Part of the picture looks unusual to the network, as it does in some honest pictures.",
        "Nothing stands out more than in honest pictures. A careful edit can still go unseen.",
    )

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.checkpoint = load_main_network(WeightsFile.model_validate(setup.settings).locate(setup.folder))
        self.viewer = Viewer(self.checkpoint)

    @cached_property
    def engine(self) -> Engine:
        return Engine(self.checkpoint, choose_device(self.setup.device))

    def prepare(self, subject: Subject) -> list[np.ndarray]:
        return self.viewer.views(subject.picture)

    def run(self, views: list[np.ndarray]) -> list[Prediction]:
        return self.engine(views)

    def finish(self, subject: Subject, answers: list[Prediction]) -> Trace:
        """The strength is the mean of two logits: the image head's and the map's peak."""
        logits, kinds, image_logit = self.viewer.join(shape_of(subject.picture.pixels), answers)
        peak = peak_of(logits)
        if subject.overlay.any():
            logits = np.where(subject.overlaid(shape_of(logits)), np.minimum(logits, UNDER_OVERLAY), logits)
            lowered = peak_of(logits)
            image_logit, peak = image_logit + lowered - peak, lowered  # the head was alarmed by the same place
        return Trace((image_logit + peak) / 2, view=sigmoid(logits), logits=logits, kinds=kinds)


def peak_of(logits: np.ndarray) -> float:
    return float(blur(logits, PEAK_SMOOTHING * math.sqrt(logits.size)).max())


DETECTOR = NetworkDetector
