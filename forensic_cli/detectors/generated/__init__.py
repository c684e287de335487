"""Pictures that a generator made, redrew or filled, told from their pixels."""

from functools import cached_property

import numpy as np

from forensic_cli.detectors.generated.signs import detailed_share, judged_view, smoothed, take_signs, traced_view
from forensic_cli.detectors.interface import Detector, NotApplicable, Sentences, Setup, Subject, Trace
from forensic_cli.errors import CheckpointError
from forensic_cli.imaging.operations import shape_of
from forensic_cli.kinds import FILLED, GENERATED, ORIGINS, PHOTO
from forensic_cli.models.checkpoint import Checkpoint, load_checkpoint
from forensic_cli.models.device import choose_device
from forensic_cli.models.engine import Engine
from forensic_cli.models.inspector import Inspector
from forensic_cli.models.prediction import sigmoid
from forensic_cli.models.shipped import WeightsFile
from forensic_cli.models.tracer import AUTOENCODER, TRACES

SMALLEST_SIDE = 200
LEAST_DETAILED = 0.3  # 99% of the pictures that the judges learnt from have more, and a bare wall can look drawn
LEAST_LOCATED = -2.3  # the strength that 3% of honest pictures exceed
CONTRAST = 2
JUDGED_FROM = 2  # times its side, so that the middle square of a wide picture is still shrunk
ANYWHERE = np.zeros((1, 1), np.float32)


class GeneratedDetector(Detector):
    name, title = GENERATED, "Generated"
    sentences = Sentences(
        "The marked part, or the whole picture, looks drawn by generative AI. Few honest photos look this way.",
        "The picture looks somewhat like the work of generative AI, as some honest photos do.",
        "Nothing looks drawn by generative AI. Many generated pictures and most AI edits go unseen.",
    )
    contents = (PHOTO,)
    alarm_share = 0.3

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        path = WeightsFile.model_validate(setup.settings).locate(setup.folder)
        checkpoint = load_checkpoint(path)
        if not isinstance(checkpoint.network, Inspector):
            raise CheckpointError(f"{path} does not look for generated pictures: make one with `train-generated`")
        self.inspector, self.description = checkpoint.network, checkpoint.description

    @cached_property
    def engines(self) -> list[Engine]:
        parts, device = (self.inspector.judge, self.inspector.tracer), choose_device(self.setup.device)
        return [Engine(Checkpoint(part, self.description), device) for part in parts if part]

    def prepare(self, subject: Subject) -> list[np.ndarray]:
        if not self.inspector.trusted.any():
            raise NotApplicable("The model for this check did not tell generated pictures from honest ones.")
        if min(shape_of(subject.picture.pixels)) < SMALLEST_SIDE:
            raise NotApplicable(f"This check needs at least {SMALLEST_SIDE} pixels on each side.")
        traced = [traced_view(subject.picture.pixels)] if self.inspector.tracer else []
        side = self.inspector.judge.config.side
        judged = judged_view(traced[0] if traced else subject.picture.reduced(JUDGED_FROM * side), side)
        if detailed_share(judged) < LEAST_DETAILED:
            raise NotApplicable("The middle of the picture is too plain for this check.")
        return [judged, *traced]

    def run(self, views: list[np.ndarray]) -> list[np.ndarray | None]:
        """The judge's logits and the tracer's maps by turns. The tracer rests where it would decide nothing."""
        if not self.inspector.tracer:
            return [judged.kinds.ravel() for judged in self.engines[0](views)]
        judge, tracer = self.engines
        answers: list[np.ndarray | None] = []
        for judged, view in zip(judge(views[::2]), views[1::2], strict=True):
            logits = judged.kinds.ravel()
            needed = self.inspector.weighs_traces or self._is_fill(self.inspector.weigh(logits))
            answers += [logits, tracer([view])[0].kinds if needed else None]
        return answers

    def finish(self, subject: Subject, answers: list[np.ndarray]) -> Trace:
        """Only a fill has a place. A tracer says where an autoencoder's traces are stronger than elsewhere."""
        judged, maps = (*answers, None)[:2]
        assert judged is not None
        if maps is None:
            odds = self.inspector.weigh(judged)
            return Trace(self.inspector.strength(odds), leaning=ANYWHERE if self._is_fill(odds) else None)
        traced = smoothed(np.where(subject.overlaid(shape_of(maps))[..., None], np.median(maps, (0, 1)), maps))
        odds, drawn = self.inspector.weigh(take_signs(judged, traced)), traced[..., TRACES.index(AUTOENCODER)]
        place = CONTRAST * (drawn - drawn.mean()) if self._is_fill(odds) else None
        return Trace(self.inspector.strength(odds), view=sigmoid(drawn), leaning=place)

    def _is_fill(self, odds: np.ndarray) -> bool:
        return ORIGINS[odds.argmax()] == FILLED and self.inspector.strength(odds) > LEAST_LOCATED


DETECTOR = GeneratedDetector
