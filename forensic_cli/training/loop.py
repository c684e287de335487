"""The one training loop."""

import logging
import math
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch

from forensic_cli.errors import TrainingError, UsageError
from forensic_cli.models.checkpoint import Checkpoint, load_checkpoint, save_checkpoint
from forensic_cli.models.config import Description, Preprocessing
from forensic_cli.models.device import mixed_precision
from forensic_cli.models.scout import Scout
from forensic_cli.pipeline.bundle import default_kit
from forensic_cli.pipeline.fitting.calibration import fit_calibration, observe_authentic
from forensic_cli.pipeline.fitting.looking import Looking
from forensic_cli.progress import Track, untracked
from forensic_cli.synthesis.photos import Photo
from forensic_cli.training.batches import Batch, Source, stream, to_batch
from forensic_cli.training.learner import Learner
from forensic_cli.training.losses import kind_loss
from forensic_cli.training.processes import Processes
from forensic_cli.training.run_files import RunFiles
from forensic_cli.training.settings import TrainingSettings
from forensic_cli.training.sources import Enlarging, open_sources
from forensic_cli.training.start import starting_network, starting_objective
from forensic_cli.training.validation import validate

log = logging.getLogger(__name__)

LOG_EVERY = 25
SAVE_EVERY_SECONDS = 60
FINAL_CROP_FROM = 0.9
KIND_WEIGHT = 0.05


class Training:
    """One run, which ends in a checkpoint at `out`."""

    def __init__(
        self,
        settings: TrainingSettings,
        out: Path,
        processes: Processes,
        resume: bool = False,
        workers: int = 0,
        track: Track = untracked,
    ) -> None:
        self.settings, self.out, self.processes = settings, out, processes
        self.workers, self.track = workers, track
        self.files = RunFiles(out, settings.portable() | {"processes": processes.count})
        for earlier in (self.files.state_file, out):
            if earlier.exists() and not resume:
                raise UsageError(f"{earlier} exists: add --resume to go on with that run, or choose another --out")
        network = starting_network(settings)
        crop, self.final_crop = (
            max(1, round(side / network.multiple)) * network.multiple
            for side in (settings.crop, settings.final_crop or settings.crop)
        )
        self.sources = open_sources(settings, crop, track, for_scout=isinstance(network, Scout))
        self.preprocessing = Preprocessing(
            view_side=settings.view_side or max(self.sources.view_side, self.final_crop), tiles=bool(settings.photos)
        )
        self.stride = settings.batch_size * processes.count
        self.steps = settings.steps or math.ceil((settings.epochs or 1) * self.sources.epoch_size / self.stride)
        self.learner = Learner(network, settings, self.steps, processes.device)
        self.objective = starting_objective(settings, network, self.steps, processes)
        self._saved_at = time.monotonic()

    def run(self) -> None:
        done = self._restore()
        if done is None:
            log.info("%s is already trained", self.out)
            return
        size = self.settings.batch_size
        starts = range(done * self.stride + self.processes.rank * size, self.steps * self.stride, self.stride)
        shared = self.processes.share_gradients(self.learner.network)
        recent: list[dict[str, float]] = []
        source = Enlarging(
            self.sources.training, int(FINAL_CROP_FROM * self.steps) * self.stride, (self.final_crop,) * 2
        )
        batches = self.track(self._batches(source, starts), "Training", self.steps, done)
        for step, batch in enumerate(batches, done + 1):
            recent.append(self._step(shared, batch, step))
            validating = step % self.settings.validate_every == 0 or step == self.steps
            if validating or step % LOG_EVERY == 0:
                losses = {name: sum(terms[name] for terms in recent) / len(recent) for name in recent[0]}
                metrics, recent = losses | self.objective.take_metrics(), []
                if self.processes.leads:
                    self._report(step, metrics, validating)
        if self.processes.leads:
            if not isinstance(self.learner.network, Scout):  # it gives no verdict
                self._calibrate()
            self.files.state_file.unlink()

    def _batches(self, source: Source, starts: range) -> Iterator[Batch]:
        for samples in stream(source, starts, self.settings.batch_size, self.workers):
            yield to_batch(samples, self.preprocessing, self.processes.device)

    def _restore(self) -> int | None:
        """How many steps are done; None if the whole run is."""
        if not self.files.state_file.exists():
            if not self.out.exists():
                return 0
            self.files.require_same(load_checkpoint(self.out).description.training)
            return None
        done, state = self.files.load_state()
        self.learner.restore(state)
        self.objective.restore(state)
        log.info("resuming after step %d", done)
        if done == self.steps and self.processes.leads:
            self._save_checkpoint(done)
        return done

    def _step(self, shared: torch.nn.Module, batch: Batch, step: int) -> dict[str, float]:
        with mixed_precision(self.processes.device):
            output = shared(batch.pictures)
        terms = {name: values.mean() for name, values in self.objective.terms(output, batch, step).items()}
        means = self.processes.mean(torch.stack(list(terms.values())))
        loss = terms["loss"] + KIND_WEIGHT * kind_loss(output, batch).mean()
        if not (means.isfinite().all() and self.learner.learn(loss, step)):
            kept = f"{self.out} is the last good checkpoint" if self.out.exists() else "no checkpoint was written yet"
            raise TrainingError(
                f"the loss or its gradient is not finite at step {step} ({kept}): try lower learning rates"
            )
        self.objective.after_update(batch, step)
        return dict(zip(terms, means.tolist(), strict=True))

    def _report(self, step: int, metrics: dict[str, Any], validating: bool) -> None:
        if validating:
            starts = range(0, self.sources.validation_size, self.settings.batch_size)
            metrics |= validate(self.learner.average, self._batches(self.sources.validation, starts))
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
            preprocessing=self.preprocessing,
            training=self.files.identity | {"step": step},
        )
        save_checkpoint(self.out, Checkpoint(self.learner.average, description))

    def _calibrate(self) -> None:
        photos = self.sources.authentic[: self.settings.calibration_photos]
        if not photos:
            log.warning("%s is not calibrated: run `forensic calibrate` on it before `forensic detect`", self.out)
            return
        # The file is used, since its weights are in half precision.
        looking = Looking([Photo(path) for path in photos], 0, self.processes.device.type, workers=0, track=self.track)
        calibration = fit_calibration(default_kit(), self.out, observe_authentic(self.out, looking))
        save_checkpoint(self.out, load_checkpoint(self.out).describing(calibration=calibration))
