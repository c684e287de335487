"""`forensic train-teacher`"""

import logging
import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import ValidationError
from typer import Option

from forensic_cli.cli.options import Device, Objects, Seed
from forensic_cli.cli.terminal import say, track
from forensic_cli.errors import UsageError
from forensic_cli.models.config import CueNetConfig, Encoder, first_problem
from forensic_cli.progress import untracked
from forensic_cli.training.settings import Kind, TrainingSettings

DEFAULT = TrainingSettings(steps=1)
SHAPE = DEFAULT.architecture


def _data(text: str) -> Any:
    return Option(help=text, rich_help_panel="Data")


def _network(text: str) -> Any:
    return Option(help=text, rich_help_panel="Network")


def _learning(text: str) -> Any:
    return Option(help=text, rich_help_panel="Learning")


def train_teacher(
    out: Annotated[Path, Option(dir_okay=False, help="The checkpoint to write, ending in .safetensors.")],
    steps: Annotated[int, Option(help="How many batches to learn from.")],
    resume: Annotated[bool, Option("--resume", help="Go on from where this same command stopped.")] = False,
    photos: Annotated[Path | None, _data("A folder of authentic photos, forged on the fly.")] = None,
    objects: Objects = None,
    data: Annotated[Path | None, _data("A labelled dataset, in place of --photos.")] = None,
    validation_data: Annotated[Path | None, _data("A labelled dataset to validate on.")] = None,
    held_out: Annotated[float, _data("The share kept back for validation and calibration.")] = DEFAULT.held_out,
    kind: Annotated[Kind, _data("The kind of forgery to learn.")] = DEFAULT.kind,
    crop: Annotated[int, _data("The side of a training sample, in pixels.")] = DEFAULT.crop,
    arch: Annotated[Literal["cue-net"], _network("The architecture.")] = SHAPE.arch,
    encoder: Annotated[Encoder, _network("Cue-Net's encoder.")] = SHAPE.encoder,
    blocks: Annotated[int, _network("How many of DINOv2's 12 blocks to keep.")] = SHAPE.blocks,
    width: Annotated[int, _network("The decoder's channels.")] = SHAPE.width,
    pooling: Annotated[Literal["mean", "peak"], _network("Of the image head; the paper's is mean.")] = SHAPE.pooling,
    adapter_rank: Annotated[int, _network("Of DINOv2's adapters; 0 trains all of it.")] = DEFAULT.adapter_rank,
    pretrained: Annotated[bool, _network("Start from a pretrained encoder, downloaded once.")] = DEFAULT.pretrained,
    encoder_weights: Annotated[Path | None, _network("A local copy of that encoder's model.safetensors.")] = None,
    init: Annotated[str | None, _network("Fine-tune this model, whose architecture is then used.")] = None,
    batch_size: Annotated[int, _learning("Samples per step and process.")] = DEFAULT.batch_size,
    learning_rate: Annotated[float, _learning("The peak rate of the decoder and heads.")] = DEFAULT.learning_rate,
    encoder_learning_rate: Annotated[float, _learning("The encoder's peak rate.")] = DEFAULT.encoder_learning_rate,
    bce_weight: Annotated[float, _learning("Cross-entropy's share of the mask loss.")] = DEFAULT.bce_weight,
    validate_every: Annotated[int, _learning("Steps between validations and checkpoints.")] = DEFAULT.validate_every,
    validation_samples: Annotated[int, _learning("Samples per validation.")] = DEFAULT.validation_samples,
    calibration_photos: Annotated[
        int, _learning("Calibrate at the end on at most so many held-out photos; 0 skips it.")
    ] = DEFAULT.calibration_photos,
    seed: Seed = DEFAULT.seed,
    device: Device = "auto",
    workers: Annotated[
        int | None, Option(min=0, help="Processes that make samples.", show_default="none on a CPU, else one a core")
    ] = None,
) -> None:
    """Train a model, from ordinary photos or from a labelled dataset."""
    given = dict(locals())
    if (photos is None) == (data is None):
        raise UsageError("give either --photos or --data")
    if out.suffix != ".safetensors":
        raise UsageError(f"--out {out}: the name must end in .safetensors")
    given["architecture"] = {name: given[name] for name in CueNetConfig.model_fields if name in given}
    try:
        settings = TrainingSettings(**{name: given[name] for name in TrainingSettings.model_fields if name in given})
    except ValidationError as error:
        raise UsageError("--" + first_problem(error).removeprefix("architecture.").replace("_", "-")) from error

    from forensic_cli.models.device import choose_device
    from forensic_cli.training.loop import Training
    from forensic_cli.training.processes import join_processes

    with join_processes(choose_device(device)) as processes:
        if workers is None:
            cores = (os.cpu_count() or 1) // int(os.environ.get("LOCAL_WORLD_SIZE", 1))
            workers = 0 if processes.device.type == "cpu" else min(cores - 1, 16)
        if not processes.leads:
            logging.disable(logging.INFO)
        Training(settings, out, processes, resume, max(workers, 0), track if processes.leads else untracked).run()
        if processes.leads:
            say(f"The model is in {out}")
