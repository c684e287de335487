"""What a checkpoint records about its network. Free of torch, so the command line can list the choices."""

import math
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from forensic_cli.kinds import PHOTO

Encoder = Literal[
    "dinov2-small",
    "dinov2-base",
    "convnextv2-atto",
    "convnextv2-femto",
    "convnextv2-pico",
    "convnextv2-nano",
    "convnextv2-tiny",
    "convnextv2-base",
    "convnextv2-large",
]
BaseName = Literal["siglip2-large", "dinov2-small", "dinov2-base"]
Edge = Literal["none", "low", "high", "fused"]
Pooling = Literal["mean", "peak"]
Downsampling = Literal["conv", "max-pool"]
FixedEncoder = Literal["none", "dwt", "srm"]
Fusion = Literal["hierarchical", "simple"]

FORGED_RATE, INCONCLUSIVE_RATE = 0.01, 0.10  # of authentic photos
FITTED_RATES, STUDY_COUNT = (0.0001, 0.25), 2700  # what a fit accepts, and how many pictures it studies
PHOTOS_TO_ACCUSE = 100  # fewer cannot show a rate of 1%


class Record(BaseModel):
    """Immutable settings that are checked when they are read from a file."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    return ": ".join(filter(None, [".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, ")]))


class CueNetConfig(Record):
    arch: Literal["cue-net"] = "cue-net"
    encoder: Encoder = "dinov2-small"
    blocks: int = Field(default=8, ge=4, le=12)  # DINOv2 only: how many of its 12 blocks are kept
    width: int = Field(default=48, ge=8, le=1024)  # decoder channels; the paper's model has 192
    ppm: bool = True  # pyramid pooling on the deepest map
    edge: Edge = "fused"  # what the Edge-Aware Module sees
    pooling: Pooling = "peak"  # of the image head; the paper takes the mean


class DNetConfig(Record):
    arch: Literal["d-net"] = "d-net"
    depth: int = Field(default=4, ge=3, le=6)  # the N of FPN-N
    downsampling: Downsampling = "conv"
    width: int = Field(default=16, ge=4, le=256)  # of the first layer; it doubles three times
    fixed_encoder: FixedEncoder = "dwt"
    fusion: Fusion = "hierarchical"
    spgfe: bool = True
    spgfe_kernels: tuple[int, ...] = Field(default=(3, 5, 7), min_length=1)  # a guess: the paper's text has none
    normalised_bands: bool = False  # as they are, the wavelet's details hold under 0.5% of its variance
    score_window: int = Field(default=16, ge=1, le=256)  # the image score is the map's highest mean in such a square

    @field_validator("spgfe_kernels")
    @classmethod
    def _check_kernels(cls, kernels: tuple[int, ...]) -> tuple[int, ...]:
        if not all(0 < kernel < 32 and kernel % 2 for kernel in kernels):
            raise ValueError("must be odd numbers from 1 to 31")
        return kernels


class ScoutConfig(Record):
    arch: Literal["scout"] = "scout"
    width: int = Field(default=32, ge=8, le=256)  # decoder channels


class JudgeConfig(Record):
    arch: Literal["judge"] = "judge"
    width: int = Field(default=768, ge=64, le=2048, multiple_of=64)  # these three are those of a SigLIP 2
    blocks: int = Field(default=12, ge=1, le=48)
    side: int = Field(default=192, ge=16, le=1024, multiple_of=16)
    pooled: bool = False  # whether it has SigLIP's own summary too


class TracerConfig(Record):
    arch: Literal["tracer"] = "tracer"
    encoder: Literal["dinov2-small"] = "dinov2-small"
    blocks: int = Field(default=4, ge=1, le=12)


class InspectorConfig(Record):
    arch: Literal["inspector"] = "inspector"
    judge: JudgeConfig
    tracer: TracerConfig | None = None


Architecture = CueNetConfig | DNetConfig | ScoutConfig | JudgeConfig | TracerConfig | InspectorConfig


class Preprocessing(Record):
    """How a picture is shown to the network."""

    mean: tuple[float, float, float] = (0.485, 0.456, 0.406)  # RGB, on a 0..1 scale
    std: tuple[float, float, float] = (0.229, 0.224, 0.225)
    view_side: int = Field(default=448, ge=64, le=4096)  # the whole picture is scaled to the area of this square
    tiles: bool = True  # large pictures are also seen in tiles, at twice that scale
    native: bool = False  # a picture within that area keeps its own pixels


# For a judge and a tracer. Every level then has an exact value in half precision.
CENTRED = Preprocessing(mean=(128 / 255,) * 3, std=(128 / 255,) * 3, tiles=False)


class Thresholds(Record):
    inconclusive: float  # 10% of authentic photos score higher
    forged: float  # 1% do

    @property
    def gap(self) -> float:
        return max(self.forged - self.inconclusive, 1e-3)

    def log_odds(self, score: float) -> float:
        """Zero at `forged`, with tenfold odds for a tenth of the alarms."""
        return math.log(INCONCLUSIVE_RATE / FORGED_RATE) * (score - self.forged) / self.gap


class Calibration(Record):
    """Fitted on authentic photos."""

    network: Thresholds  # on the network's raw score
    fused: Thresholds  # on the score that decides the verdict
    photos: int = Field(ge=1)
    pictures: int = Field(ge=1)  # the photos and their re-saved versions
    contents: tuple[str, ...] = (PHOTO,)  # what they showed
    bundle: str | None = None  # the hash of the bundle whose votes `fused` belongs to

    @property
    def may_accuse(self) -> bool:
        return self.photos >= PHOTOS_TO_ACCUSE


class Description(Record):
    """Everything in a checkpoint but its weights."""

    architecture: Architecture = Field(discriminator="arch")
    preprocessing: Preprocessing
    bases: dict[str, BaseName] = Field(default_factory=dict)  # by part of the network: the download that it builds on
    calibration: Calibration | None = None
    training: dict[str, Any] = Field(default_factory=dict)  # the run's settings, for the record
