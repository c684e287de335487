"""The one training loop."""

import logging
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from forensic_cli.errors import TrainingError
from forensic_cli.models.checkpoint import Checkpoint, save_checkpoint
from forensic_cli.models.config import Description, Preprocessing
from forensic_cli.models.description import read_description
from forensic_cli.models.device import mixed_precision
from forensic_cli.models.networks import Network
from forensic_cli.progress import Track, untracked
from forensic_cli.training.batches import Batch, Source, stream, to_batch
from forensic_cli.training.learner import Learner
from forensic_cli.training.losses import Terms
from forensic_cli.training.objective import Objective
from forensic_cli.training.processes import Processes
from forensic_cli.training.run_files import RunFiles
from forensic_cli.training.settings import LearningSettings

log = logging.getLogger(__name__)

LOG_EVERY = 25
SAVE_EVERY_SECONDS = 60


@dataclass(frozen=True)
class Course:
    """What a run teaches to which network."""

    network: Network
    objective: Objective
    preprocessing: Preprocessing
    steps: int
    samples: Source
    validation: Source
    validation_size: int
    finish: Callable[[Path], None] = lambda _: None  # given the checkpoint, before the run counts as done


class Training:
    """One run, which ends in a checkpoint at `files.out`."""

    def __init__(
        self,
        course: Course,
        settings: LearningSettings,
        files: RunFiles,
        processes: Processes,
        workers: int = 0,
        track: Track = untracked,
    ) -> None:
        self.course, self.settings, self.files, self.processes = course, settings, files, processes
        self.workers, self.track = workers, track
        self.out, self.steps, self.objective = files.out, course.steps, course.objective
        self.stride = settings.batch_size * processes.count
        self.learner = Learner(course.network, settings, self.steps, processes.device)
        self._saved_at = time.monotonic()

    def run(self) -> None:
        if self.settings.int8 and self.processes.device.type == "cpu":  # before restoring, so that every start is alike
            typical = next(self._batches(self.course.validation, range(self.settings.batch_size)))
            self.learner.use_int8(typical.pictures)
            self.objective.use_int8(typical)
        done = self._restore()
        if done is None:
            log.info("%s is already trained", self.out)
            return
        size = self.settings.batch_size
        starts = range(done * self.stride + self.processes.rank * size, self.steps * self.stride, self.stride)
        shared = self.processes.share_gradients(self.learner.network)
        recent: list[Terms] = []
        batches = self.track(self._batches(self.course.samples, starts), "Training", self.steps, done)
        for step, batch in enumerate(batches, done + 1):
            recent.append(self._step(shared, batch, step))
            validating = step % self.settings.validate_every == 0 or step == self.steps
            if validating or step % LOG_EVERY == 0:
                metrics, recent = self._checked(recent, step) | self.objective.take_metrics(), []
                if self.processes.leads:
                    self._report(step, metrics, validating)
        if self.processes.leads:
            self.course.finish(self.out)
            self.files.state_file.unlink()

    def _batches(self, source: Source, starts: range) -> Iterator[Batch]:
        device = self.processes.device
        for packed in stream(source, starts, self.settings.batch_size, self.workers, device.type == "cuda"):
            yield to_batch(packed, self.course.preprocessing, device)

    def _restore(self) -> int | None:
        """How many steps are done; None if the whole run is."""
        if not self.files.state_file.exists():
            if not self.out.exists():
                return 0
            self.files.require_same(read_description(self.out).training)
            return None
        done, state = self.files.load_state()
        self.learner.restore(state)
        self.objective.restore(state)
        log.info("resuming after step %d", done)
        if done == self.steps and self.processes.leads:
            self._save_checkpoint(done)
        return done

    def _step(self, shared: torch.nn.Module, batch: Batch, step: int) -> Terms:
        """Nothing here reads a number back, so the CPU runs ahead of a GPU."""
        with mixed_precision(self.processes.device):
            output = shared(batch.pictures)
        terms = {name: values.mean() for name, values in self.objective.terms(output, batch, step).items()}
        self.learner.learn(terms["loss"] + self.objective.aside(output, batch), step)
        self.objective.after_update(batch, step)
        return {name: value.detach() for name, value in terms.items()}

    def _checked(self, recent: list[Terms], step: int) -> dict[str, float]:
        """The mean of each term. Every save comes after this, so none holds what is not finite."""
        means = self.processes.mean(torch.stack([torch.stack(list(terms.values())) for terms in recent]).mean(0))
        if not (means.isfinite().all() and self.learner.is_finite()):
            kept = f"{self.out} is the last good checkpoint" if self.out.exists() else "no checkpoint was written yet"
            raise TrainingError(
                f"the loss or its gradient is not finite by step {step} ({kept}): try lower learning rates"
            )
        return dict(zip(recent[0], means.tolist(), strict=True))

    def _report(self, step: int, metrics: dict[str, Any], validating: bool) -> None:
        if validating:
            starts = range(0, self.course.validation_size, self.settings.batch_size)
            metrics |= self.objective.validate(self.learner.average, self._batches(self.course.validation, starts))
            shown = (f"{name} {value:.3f}" for name, value in metrics.items() if isinstance(value, float))
            log.info("step %d: %s", step, ", ".join(shown))
        self.files.record({"step": step, "crops": step * self.stride, **metrics})
        if validating or time.monotonic() - self._saved_at > SAVE_EVERY_SECONDS:
            # The state goes first: a checkpoint without one means that the run is finished.
            self.files.save_state(step, self.learner.state() | self.objective.state())
            self._saved_at = time.monotonic()
        if validating:
            self._save_checkpoint(step)
            if "selection" in metrics:
                self.files.plot_selection()

    def _save_checkpoint(self, step: int) -> None:
        description = Description(
            architecture=self.learner.network.config,
            preprocessing=self.course.preprocessing,
            training=self.files.identity | {"step": step},
        )
        save_checkpoint(self.out, Checkpoint(self.learner.average, description))
