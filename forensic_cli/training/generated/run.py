"""The parts of a run, in order. Each leaves its result in the work folder, where the next one finds it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from forensic_cli.datasets.collection import HELD_OUT, HONEST, TRAIN, Entry, find_entries
from forensic_cli.errors import DatasetError
from forensic_cli.files import sha256_of
from forensic_cli.models.bases import DINO_SMALL, SIGLIP
from forensic_cli.models.checkpoint import Checkpoint, load_checkpoint
from forensic_cli.models.config import CENTRED, Description
from forensic_cli.models.engine import Engine
from forensic_cli.models.inspector import Inspector
from forensic_cli.models.judge import Judge
from forensic_cli.models.tracer import Tracer
from forensic_cli.synthesis.fills import find_fills
from forensic_cli.training.generated import large, student, tracer
from forensic_cli.training.generated.features import read_features, viewed
from forensic_cli.training.generated.material import Workshop
from forensic_cli.training.generated.weighing import join, sign_table, trace_entries, weighed
from forensic_cli.training.loop import Training
from forensic_cli.training.processes import Processes
from forensic_cli.training.run_files import RunFiles

SMALL_ENCODER, TRACER = "small-encoder.safetensors", "tracer.safetensors"  # in the work folder


class Made(NamedTuple):
    checkpoint: Checkpoint
    signs: np.ndarray  # of each held-out picture


@dataclass
class GeneratedRun:
    pictures: Path
    shop: Workshop
    device: torch.device
    tracer_steps: int
    fills: Path | None = None
    encoder_weights: Path | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        self.entries, self.unseen = (_both_classes(self.pictures / part) for part in (TRAIN, HELD_OUT))
        if shared := {entry.source for entry in self.entries} & {entry.source for entry in self.unseen}:
            raise DatasetError(
                f"{min(shared)} is a source in both {TRAIN} and {HELD_OUT}, which would flatter the model: "
                "keep each source whole on one side, as LABEL/KIND/SOURCE/FILE"
            )

    def train_judges(self) -> tuple[list[Entry], list[tuple[Judge, np.ndarray]]]:
        """The held-out pictures; and the small judge and the large one, each with its logits on those."""
        teacher = large.blank_judge()
        taught, unseen = (viewed(self.shop, each) for each in (self.entries, self.unseen))
        file = self.shop.folder / SMALL_ENCODER
        small = student.blank_student(self.shop, file, taught, self.encoder_weights)
        shelves = {small: f"features-{sha256_of(file)[:8]}", teacher: "features"}

        def features(judge: Judge, entries: Sequence[Entry]) -> Tensor:
            return read_features(self.shop, shelves[judge], judge, entries, self.device)

        def logits(judge: Judge, rows: Tensor) -> Tensor:
            return torch.cat([judge.logits(part) for part in rows.split(256)])

        large.fit_heads(teacher, taught, rows := features(teacher, taught))
        student.imitate(small, taught, features(small, taught), logits(teacher, rows))
        return unseen, [(judge, logits(judge, features(judge, unseen)).numpy()) for judge in shelves]

    def train_tracer(self) -> Checkpoint:
        settings = tracer.LEARNING.model_copy(update={"steps": self.tracer_steps, "seed": self.seed})
        fills = find_fills(self.fills) if self.fills else []
        course = tracer.tracer_course(self.shop, self.entries, self.unseen, fills, settings)
        identity = settings.model_dump(mode="json") | {"pictures": len(self.entries), "fills": len(fills)}
        files = RunFiles(self.shop.folder / TRACER, identity)
        Training(course, settings, files, Processes(self.device), self.shop.loaders, self.shop.track).run()
        return load_checkpoint(files.out)

    def finish(self) -> tuple[Sequence[Entry], Made, Made]:
        """The held-out pictures, the small model and the large one. A tracer would triple the small one's time."""
        entries, ((small, small_signs), (large_judge, logits)) = self.train_judges()
        tracing = self.train_tracer()
        assert isinstance(tracing.network, Tracer)
        signs = sign_table(logits, trace_entries(self.shop, Engine(tracing, self.device), entries))
        record = {"pictures": len(self.entries), "held_out": len(entries)}

        def made(inspector: Inspector, signs: np.ndarray, **more: Any) -> Made:
            description = Description(architecture=inspector.config, preprocessing=CENTRED, **more)
            return Made(Checkpoint(inspector, description), signs)

        return (
            entries,
            made(weighed(small, None, entries, small_signs.astype(float)), small_signs, training=record),
            made(
                join(large_judge, tracing.network, entries, signs),
                signs,
                bases={"judge.encoder": SIGLIP.name, "tracer.encoder": DINO_SMALL.name},
                training=record | {"tracer": tracing.description.training},
            ),
        )


def _both_classes(folder: Path) -> list[Entry]:
    entries = find_entries(folder)
    if len({entry.label == HONEST for entry in entries}) < 2:
        raise DatasetError(f"{folder} needs both honest pictures and generated or edited ones")
    return entries
