"""The first look at a picture: what it shows, and what is laid over it."""

from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from forensic_cli.detectors.interface import Subject
from forensic_cli.errors import CheckpointError
from forensic_cli.imaging.loader import Picture
from forensic_cli.imaging.operations import grow, resize
from forensic_cli.kinds import CONTENTS, GRAPHIC, PHOTO
from forensic_cli.models.checkpoint import load_checkpoint
from forensic_cli.models.device import choose_device
from forensic_cli.models.engine import Engine
from forensic_cli.models.prediction import Prediction
from forensic_cli.models.scout import Scout
from forensic_cli.pipeline.votes import GRID

# Logits. An overlay is taken to reach as far as FAINT, if part of it is CLEAR.
CLEAR, FAINT = 1.0, -1.0
FEWEST_CLEAR = 30  # pixels of the view
DRAWN_GROUND = 0.25  # of the picture, in exactly one colour
SURE_PHOTO = 2.5  # the lead in logits that a photo then needs


class Scouting:
    """With the steps of a detector, so that its network is batched as theirs are."""

    def __init__(self, path: Path, device: str) -> None:
        self.checkpoint, self.device = load_checkpoint(path), device
        if not isinstance(self.checkpoint.network, Scout):
            raise CheckpointError(f"{path} is not a scout: train one with --arch scout")

    @cached_property
    def engine(self) -> Engine:
        return Engine(self.checkpoint, choose_device(self.device))

    def prepare(self, picture: Picture) -> list[np.ndarray]:
        side = self.checkpoint.description.preprocessing.view_side
        return [resize(picture.reduced(side), (side, side))]

    def run(self, views: list[np.ndarray]) -> list[Prediction]:
        return self.engine(views)

    def finish(self, picture: Picture, answers: list[Prediction]) -> Subject:
        logits, contents, _ = answers[0]
        content = _content(picture.pixels, contents.ravel())
        count, labels = cv2.connectedComponents((logits > FAINT).view(np.uint8))
        clear = np.bincount(labels[logits > CLEAR], minlength=count) >= FEWEST_CLEAR
        if content == GRAPHIC:
            return Subject(picture, content)
        return Subject(picture, content, grow(clear[labels], 2), resize(logits, GRID))


def _content(pixels: np.ndarray, logits: np.ndarray) -> str:
    """A camera seldom leaves a ground of one colour, and a chart that passes for a photo is accused of its repeats."""
    sample = cv2.resize(pixels, GRID, interpolation=cv2.INTER_NEAREST).reshape(-1, 3)
    is_drawn = np.unique(sample @ (1 << 16, 1 << 8, 1), return_counts=True)[1].max() > DRAWN_GROUND * len(sample)
    return CONTENTS[int((logits - SURE_PHOTO * is_drawn * np.equal(CONTENTS, PHOTO)).argmax())]
