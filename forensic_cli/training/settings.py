"""Everything that decides the outcome of a run. Each field is a command-line option and a key of the TOML file."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from forensic_cli.models.config import (
    Architecture,
    CueNetConfig,
    DNetConfig,
    Downsampling,
    Edge,
    Encoder,
    FixedEncoder,
    Fusion,
    Pooling,
    Record,
    ScoutConfig,
)

Kind = Literal["all", "copy-move", "splice", "inpaint"]

DATA, NETWORK, CUE_NET, D_NET, LEARNING, TEACHING = "Data", "Network", "Cue-Net", "D-Net", "Learning", "Distillation"
PATHS = ("photos", "objects", "fills", "pages", "data", "validation_data", "init", "encoder_weights", "teacher")

_CUE_NET, _D_NET = CueNetConfig(), DNetConfig()


def _setting(default: Any, group: str, description: str, **limits: Any) -> Any:
    return Field(default, title=group, description=description, **limits)


class MaterialSettings(Record):
    """What learns, and from what."""

    photos: Path | None = _setting(None, DATA, "A folder of authentic photos, forged on the fly.")
    objects: Path | None = _setting(None, DATA, "Their object outlines, as for synthesize.")
    fills: Path | None = _setting(None, DATA, "A folder from `forensic redraw`, for neural inpainting.")
    pages: Path | None = _setting(None, DATA, "Honest pictures in folders named screenshot, document and graphic.")
    data: Path | None = _setting(None, DATA, "A labelled dataset, in place of --photos.")
    validation_data: Path | None = _setting(None, DATA, "A labelled dataset to validate on.")
    held_out: float = _setting(0.1, DATA, "The share kept back for validation and calibration.", gt=0, lt=1)
    kind: Kind = _setting("all", DATA, "The kind of forgery to learn.")
    details: bool = _setting(False, DATA, "Small edits on pages and photos, for a model that sees native pixels.")
    post_process: bool = _setting(True, DATA, "Filter, compress and resize synthetic samples; mirror a dataset's.")
    crop: int = _setting(224, DATA, "The side of a training sample, in pixels.", ge=64, le=2048)
    final_crop: int | None = _setting(None, DATA, "A larger side for the last tenth of the steps.", ge=64, le=2048)
    view_side: int | None = _setting(None, DATA, "The side at which the model then sees pictures.", ge=64, le=4096)
    aspect: float = _setting(1, DATA, "A sample's width over its height, at the same area.", ge=0.25, le=4)

    arch: Literal["cue-net", "d-net", "scout"] = _setting(
        "cue-net", NETWORK, "d-net brings its paper's optimiser; a scout learns contents and overlays."
    )
    init: str | None = _setting(None, NETWORK, "Fine-tune this model, whose architecture is then used.")
    width: int | None = _setting(None, NETWORK, "Channels of Cue-Net's decoder (48) or D-Net's first layer (16).")

    encoder: Encoder = _setting(_CUE_NET.encoder, CUE_NET, "The encoder.")
    pretrained: bool = _setting(True, CUE_NET, "Start from a pretrained encoder, downloaded once.")
    encoder_weights: Path | None = _setting(None, CUE_NET, "A local copy of that encoder's model.safetensors.")
    blocks: int = _setting(_CUE_NET.blocks, CUE_NET, "How many of DINOv2's 12 blocks to keep.")
    adapter_rank: int = _setting(32, CUE_NET, "The rank of DINOv2's adapters; 0 trains all of it.", ge=0)
    ppm: bool = _setting(_CUE_NET.ppm, CUE_NET, "Pyramid pooling.")
    edge: Edge = _setting(_CUE_NET.edge, CUE_NET, "What the Edge-Aware Module sees.")
    pooling: Pooling = _setting(_CUE_NET.pooling, CUE_NET, "Of the image head; the paper's is mean.")
    bce_weight: float = _setting(0.1, CUE_NET, "Cross-entropy's share of the mask loss, against Dice.", ge=0, le=1)

    depth: int = _setting(_D_NET.depth, D_NET, "How often the picture is halved, from 3 to 6.")
    downsampling: Downsampling = _setting(_D_NET.downsampling, D_NET, "How it is halved.")
    fixed_encoder: FixedEncoder = _setting(_D_NET.fixed_encoder, D_NET, "The second encoder.")
    fusion: Fusion = _setting(_D_NET.fusion, D_NET, "Join the encoders at each level, or once.")
    spgfe: bool = _setting(_D_NET.spgfe, D_NET, "The global-feature module.")
    spgfe_kernels: str = _setting("3,5,7", D_NET, "Its kernel sizes.")
    normalised_bands: bool = _setting(True, D_NET, "Normalise each band of the wavelet.")
    score_window: int = _setting(8, D_NET, "The image score is the map's highest mean in a square of this side.")
    image_weight: float = _setting(0.05, D_NET, "Adds a loss for that score.", ge=0)
    dice_weight: float = _setting(0, D_NET, "Adds Dice to the paper's loss, which is slow on small edits.", ge=0)
    edited_weight: float = _setting(1, D_NET, "How much more an edited pixel counts in that loss.", gt=0)


class LearningSettings(Record):
    steps: int | None = _setting(None, LEARNING, "How many batches to learn from.", ge=1)
    epochs: int | None = _setting(None, LEARNING, "Passes over the photos or the dataset, in place of --steps.", ge=1)
    batch_size: int = _setting(8, LEARNING, "Samples per step and process.", ge=2)
    learning_rate: float = _setting(2e-3, LEARNING, "The peak rate of all but a pretrained encoder.", gt=0)
    encoder_learning_rate: float = _setting(5e-4, LEARNING, "The peak rate of Cue-Net's encoder.", gt=0)
    schedule: Literal["decay", "constant"] = _setting("decay", LEARNING, "decay warms up, holds, then falls.")
    weight_decay: float = _setting(0.02, LEARNING, "AdamW's; 0 makes it Adam.", ge=0)
    averaging: float = _setting(0.995, LEARNING, "Decay of the saved average of the weights; 0 is none.", ge=0, lt=1)
    int8: bool = _setting(False, LEARNING, "On a CPU, compile DINOv2's frozen layers in 8 bits. Needs a C++ compiler.")
    seed: int = _setting(0, LEARNING, "The same seed gives the same model.", ge=0)
    validate_every: int = _setting(500, LEARNING, "Steps between validations and checkpoints.", ge=1)
    validation_samples: int = _setting(160, LEARNING, "At most so many samples per validation.", ge=1)


class TrainingSettings(LearningSettings, MaterialSettings):
    calibration_photos: int = _setting(500, LEARNING, "Calibrate on at most so many held-out photos; 0 skips it.", ge=0)

    @model_validator(mode="after")
    def _check_choices(self) -> Self:
        for first, second in (("photos", "data"), ("steps", "epochs")):
            if (getattr(self, first) is None) == (getattr(self, second) is None):
                raise ValueError(f"give either --{first} or --{second}")
        if (self.fills or self.pages or self.details or self.arch == "scout") and not self.photos:
            raise ValueError("--fills, --pages, --details and --arch scout need --photos")
        return self

    def architecture(self) -> Architecture:
        configs: dict[str, type[Architecture]] = {"cue-net": CueNetConfig, "d-net": DNetConfig, "scout": ScoutConfig}
        config = configs[self.arch]
        values = self.model_dump(include=set(config.model_fields), exclude_none=True)
        if config is DNetConfig:
            values["spgfe_kernels"] = self.spgfe_kernels.split(",")
        return config.model_validate(values)

    def portable(self) -> dict[str, Any]:
        """For a checkpoint, which gets shared: paths are cut to their last part."""
        values = self.model_dump(mode="json")
        for name in filter(values.get, PATHS):
            given = values[name]
            values[name] = [Path(item).name for item in given] if isinstance(given, list) else Path(given).name
        return values


class DistillationSettings(TrainingSettings):
    encoder: Encoder = _setting("convnextv2-atto", CUE_NET, "The encoder.")

    teacher: list[str] = _setting([], TEACHING, "A teacher's name or file. Repeat it for each.")
    strategy: Literal["re-dts", "oracle", "uniform", "none"] = _setting(
        "re-dts", TEACHING, "Learn which teachers to follow, follow that of the true kind, their mean, or none."
    )
    reward: int = _setting(
        4, TEACHING, "Eq. 10: 1 hard loss, 2 also soft loss, 3 also F1 and accuracy; 4 is each teacher's.", ge=1, le=4
    )
    soft_loss: int = _setting(3, TEACHING, "1 the teacher's mask, 2 its image score, 3 both.", ge=1, le=3)
    dice_floor: float = _setting(0.01, TEACHING, "The share of a map under which the soft Dice fades.", ge=0)
    omega: float = _setting(0.7, TEACHING, "The weight of each chosen teacher's soft loss.", ge=0)
    gamma: float = _setting(0.2, TEACHING, "The losses' share of rewards 3 and 4.", ge=0, le=1)
    warm_up: float = _setting(0.02, TEACHING, "The share of the steps, at first, with every teacher.", ge=0, le=1)
    policy_state: Literal["standardised", "paper"] = _setting("standardised", TEACHING, "What the policies see.")
    policy_learning_rate: float = _setting(3e-2, TEACHING, "Adam's, before its cosine decay.", gt=0)
    policy_interval: int | None = _setting(4, TEACHING, "Steps between policy updates.", ge=1)
    policy_floor: float = _setting(0.05, TEACHING, "The least chance of either choice.", gt=0, lt=0.5)

    @model_validator(mode="after")
    def _check_teachers(self) -> Self:
        if bool(self.teacher) == (self.strategy == "none"):
            raise ValueError("give at least one --teacher, or else --strategy none")
        return self
