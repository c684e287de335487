"""Everything that decides the outcome of a training run."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from forensic_cli.models.config import CueNetConfig, Record

Kind = Literal["all", "copy-move", "splice", "inpaint"]


class TrainingSettings(Record):
    architecture: CueNetConfig = CueNetConfig()
    init: str | None = None  # a checkpoint to go on from, whose architecture is then used
    pretrained: bool = True
    encoder_weights: Path | None = None  # a local copy of the pretrained encoder
    adapter_rank: int = Field(default=32, ge=0)  # DINOv2 only; 0 trains all of the encoder

    photos: Path | None = None
    objects: Path | None = None
    data: Path | None = None
    validation_data: Path | None = None  # in place of a held-out share
    held_out: float = Field(default=0.1, gt=0, lt=1)
    kind: Kind = "all"
    crop: int = Field(default=224, ge=64)

    steps: int = Field(ge=1)
    batch_size: int = Field(default=8, ge=2)  # per process
    learning_rate: float = Field(default=2e-3, gt=0)
    encoder_learning_rate: float = Field(default=5e-4, gt=0)
    bce_weight: float = Field(default=0.1, ge=0, le=1)  # the paper's lambda; Dice gets the rest
    averaging: float = Field(
        default=0.995, ge=0, lt=1
    )  # decay of the running average of the weights, which is what is saved
    seed: int = Field(default=0, ge=0)

    validate_every: int = Field(default=500, ge=1)
    validation_samples: int = Field(default=160, ge=1)
    calibration_photos: int = Field(default=500, ge=0)  # at most so many held-out photos set the thresholds at the end

    def portable(self) -> dict[str, Any]:
        """For a checkpoint, which gets shared: paths are cut to their last part."""
        values = self.model_dump(mode="json")
        paths = ("init", "encoder_weights", "photos", "objects", "data", "validation_data")
        return values | {name: Path(values[name]).name for name in paths if values[name]}
