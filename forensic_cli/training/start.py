"""The course of `train-teacher` and `distill`: the network, the objective and the samples that they ask for."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch

from forensic_cli.errors import UsageError
from forensic_cli.imaging.operations import Shape
from forensic_cli.models.checkpoint import load_checkpoint, save_checkpoint
from forensic_cli.models.config import CENTRED, Preprocessing
from forensic_cli.models.cue_net import CueNet
from forensic_cli.models.d_net import DNet
from forensic_cli.models.description import read_description
from forensic_cli.models.dino import DinoEncoder
from forensic_cli.models.networks import Network, build_network
from forensic_cli.models.pretrained import load_pretrained_encoder
from forensic_cli.models.scout import Scout
from forensic_cli.models.shipped import locate_model
from forensic_cli.pipeline.bundle import default_kit
from forensic_cli.pipeline.fitting.calibration import fit_calibration, observe_authentic
from forensic_cli.pipeline.fitting.looking import Looking
from forensic_cli.progress import Track
from forensic_cli.synthesis.photos import Photo
from forensic_cli.training.distillation import OracleDistillation, UniformDistillation
from forensic_cli.training.loop import Course
from forensic_cli.training.objective import Supervision
from forensic_cli.training.presets import D_NET_LOSS
from forensic_cli.training.processes import Processes
from forensic_cli.training.re_dts import ReDts
from forensic_cli.training.settings import DistillationSettings, TrainingSettings
from forensic_cli.training.sources import Enlarging, open_sources
from forensic_cli.training.teachers import Teacher

log = logging.getLogger(__name__)

FINAL_CROP_FROM = 0.9


def plan_course(settings: TrainingSettings, processes: Processes, track: Track, cache: Path | None = None) -> Course:
    network = starting_network(settings)
    shape, final_shape = (
        _sample_shape(side, settings.aspect, network.multiple)
        for side in (settings.crop, settings.final_crop or settings.crop)
    )
    sources = open_sources(settings, shape, track, isinstance(network, Scout), cache)
    stride = settings.batch_size * processes.count
    steps = settings.steps or math.ceil((settings.epochs or 1) * sources.epoch_size / stride)
    course = Course(
        network,
        starting_objective(settings, network, steps, processes, cache),
        Preprocessing(
            **_levels(settings).model_dump(include={"mean", "std"}),
            view_side=settings.view_side or max(sources.view_side, round(math.sqrt(math.prod(final_shape)))),
            tiles=bool(settings.photos) and not settings.details,
            native=settings.details,
        ),
        steps,
        Enlarging(sources.training, int(FINAL_CROP_FROM * steps) * stride, final_shape),
        sources.validation,
        sources.validation_size,
    )
    if isinstance(network, Scout):  # it gives no verdict
        return course
    photos = sources.authentic[: settings.calibration_photos]
    return replace(course, finish=partial(_calibrate, photos, processes.device, track))


def starting_network(settings: TrainingSettings) -> Network:
    torch.manual_seed(settings.seed)
    network = (
        load_checkpoint(locate_model(settings.init)).network
        if settings.init
        else build_network(settings.architecture())
    )
    if not isinstance(network, CueNet | DNet | Scout):
        raise UsageError(f"{settings.init} looks for generated pictures: train one with `forensic train-generated`")
    if isinstance(network, DNet) or not (settings.init or settings.pretrained):
        return network  # freezing an encoder that knows nothing would leave it so
    if not settings.init:
        load_pretrained_encoder(network, settings.encoder_weights)
    if isinstance(network.encoder, DinoEncoder) and settings.adapter_rank:
        network.encoder.add_adapters(settings.adapter_rank)
    return network


def _sample_shape(side: int, aspect: float, multiple: int) -> Shape:
    rows, columns = (max(1, round(side * aspect**power / multiple)) * multiple for power in (-0.5, 0.5))
    return rows, columns


def _levels(settings: TrainingSettings) -> Preprocessing:
    if settings.init:
        return read_description(locate_model(settings.init)).preprocessing
    return CENTRED if settings.details else Preprocessing()


def starting_objective(
    settings: TrainingSettings, network: Network, steps: int, processes: Processes, cache: Path | None
) -> Supervision:
    if isinstance(network, CueNet) and (given := sorted(settings.model_fields_set & set(D_NET_LOSS))):
        raise UsageError(f"--{given[0].replace('_', '-')} is a setting of D-Net, and {settings.init} is a Cue-Net")
    if not isinstance(settings, DistillationSettings) or not settings.teacher:
        return Supervision(network, settings)
    teachers = [Teacher(model, processes.device, cache) for model in settings.teacher]
    if settings.strategy == "re-dts":
        return ReDts(network, teachers, settings, steps, processes)
    return {"uniform": UniformDistillation, "oracle": OracleDistillation}[settings.strategy](
        network, teachers, settings
    )


def _calibrate(photos: Sequence[Path], device: torch.device, track: Track, out: Path) -> None:
    if not photos:
        log.warning("%s is not calibrated: run `forensic calibrate` on it before `forensic detect`", out)
        return
    # The file is used, since its weights are in half precision.
    looking = Looking([Photo(path) for path in photos], 0, device.type, workers=0, track=track)
    calibration = fit_calibration(default_kit(), out, observe_authentic(out, looking))
    save_checkpoint(out, load_checkpoint(out).describing(calibration=calibration))
