"""Every fitted number of the pipeline, as one JSON file. Free of torch, so that a scan can check it at once."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError, field_validator

from forensic_cli.detectors.interface import DETAIL, NETWORK
from forensic_cli.errors import CheckpointError, reason
from forensic_cli.kinds import CONTENTS, GENERATED, PHOTO
from forensic_cli.models.bases import BASES, LARGE_MODELS, bases_of
from forensic_cli.models.config import Calibration, Record, Thresholds, first_problem
from forensic_cli.models.description import read_description
from forensic_cli.models.shipped import DEFAULT_MODEL, SCOUT, WEIGHTS, WeightsFile, locate_model
from forensic_cli.results import ModelIdentity

SUFFIX = ".bundle.json"
LARGEST = 1 << 26  # bytes
WITH_WEIGHTS = (NETWORK, GENERATED, DETAIL)  # the detectors whose settings name a checkpoint


class Vote(Record):
    """The log-likelihood ratio of an edit, as a straight line."""

    slope: float  # by the detector's strength
    cover: float = 0  # by how much its region looks like an overlay
    offset: float


class Member(Record):
    settings: dict[str, Any] = Field(default_factory=dict)  # the detector's own
    votes: dict[str, Vote] = Field(default_factory=dict)  # by content; none where it does not help


class Bar(Thresholds):
    """What the fused votes must exceed."""

    may_accuse: bool  # false where too few honest pictures stand behind it to show the promised rate


class Bundle(Record):
    forensic_bundle: Literal[1] = 1  # the format's version
    name: str
    false_alarm_rate: float = Field(gt=0, lt=1)
    bars: dict[str, Bar]  # by content
    network_scale: Thresholds  # of its strength on honest photos, by which another network can take its place
    direction: list[float]  # the weights that tell a copy from its source
    scout: WeightsFile
    detectors: dict[str, Member]

    @field_validator("bars")
    @classmethod
    def _check_bars(cls, bars: dict[str, Bar]) -> dict[str, Bar]:
        if set(bars) != set(CONTENTS):
            raise ValueError(f"must be given for {', '.join(CONTENTS)}")
        return bars

    @field_validator("detectors")
    @classmethod
    def _check_detectors(cls, detectors: dict[str, Member]) -> dict[str, Member]:
        for name in {NETWORK, *detectors} & set(WITH_WEIGHTS):
            WeightsFile.model_validate(detectors.get(name, Member()).settings)
        return detectors

    def to_bytes(self) -> bytes:
        """A line for each key and detector, so that two bundles can be compared."""
        values = self.model_dump(mode="json")
        members = ",\n".join(
            f"  {json.dumps(name)}: {json.dumps(part)}" for name, part in values.pop("detectors").items()
        )
        lines = [
            *(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in values.items()),
            f'"detectors": {{\n{members}\n}}',
        ]
        return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


@dataclass(frozen=True)
class Kit:
    """A bundle, and where its files are."""

    bundle: Bundle
    identity: ModelIdentity
    folder: Path
    file: Path  # the bundle's, or that of the one which it was derived from

    @property
    def network(self) -> WeightsFile:
        return WeightsFile.model_validate(self.bundle.detectors[NETWORK].settings)

    @property
    def model(self) -> ModelIdentity:
        return ModelIdentity(Path(self.network.file).stem, self.network.sha256)

    @property
    def weights(self) -> dict[str, WeightsFile]:
        """By the name of the detector, or SCOUT."""
        members = self.bundle.detectors
        own = {name: WeightsFile.model_validate(members[name].settings) for name in WITH_WEIGHTS if name in members}
        return own | {SCOUT: self.bundle.scout}

    @property
    def extra_bytes(self) -> int:
        """The memory of its downloaded encoders, which are loaded in two precisions for a while."""
        bases = {name for file in self.files[1:] if file.is_file() for name in read_description(file).bases.values()}
        return sum(BASES[name].locate().stat().st_size * 3 // 2 for name in bases)

    @property
    def files(self) -> list[Path]:
        return [self.file, *(weights.path(self.folder) for weights in self.weights.values())]


def is_bundle(model: str | Path) -> bool:
    return model in LARGE_MODELS or Path(model).suffix == ".json"


def open_kit(model: str | Path = DEFAULT_MODEL) -> Kit:
    """`model`: a shipped name, a bundle, or a calibrated checkpoint, which takes the default network's place."""
    if isinstance(model, str) and model in LARGE_MODELS:
        for base in bases_of(model):
            base.locate()
        return shipped_bundle(model)
    if is_bundle(model):
        return _read(Path(model))
    path = locate_model(model)
    if kit := shipped_kit(path):
        return kit
    calibration = read_description(path).calibration
    if calibration is None:
        raise CheckpointError(
            f"{path} is not calibrated, so it can give no verdict: "
            "run `forensic calibrate` on it with a folder of authentic photos"
        )
    return with_network(default_kit(), path, calibration)


def default_kit() -> Kit:
    return shipped_bundle(DEFAULT_MODEL)


def shipped_bundle(name: str) -> Kit:
    return _read(WEIGHTS / f"{name}{SUFFIX}")


def network_file(model: str | Path) -> Path:
    if not is_bundle(model):
        return locate_model(model)
    kit = open_kit(model)
    return kit.network.locate(kit.folder)


def shipped_kit(checkpoint: Path) -> Kit | None:
    """The one that was fitted with these weights, under whatever name they come."""
    weights = WeightsFile.of(checkpoint, WEIGHTS)
    kits = (_read(file) for file in sorted(WEIGHTS.glob(f"*{SUFFIX}")))
    return next((kit for kit in kits if kit.network.sha256 == weights.sha256), None)


def with_network(base: Kit, checkpoint: Path, calibration: Calibration) -> Kit:
    """The network votes where it was calibrated, and as the bundle's own does at the same rate of alarms."""
    bundle, ours, theirs = base.bundle, base.bundle.network_scale, calibration.network
    usual = bundle.detectors[NETWORK].votes[PHOTO]
    slope = usual.slope * ours.gap / theirs.gap
    vote = Vote(slope=slope, cover=usual.cover, offset=usual.offset + usual.slope * ours.forged - slope * theirs.forged)
    weights = WeightsFile.of(checkpoint, base.folder)
    member = Member(settings=weights.model_dump(), votes=dict.fromkeys(calibration.contents, vote))
    bars = dict(bundle.bars)
    for content in calibration.contents:
        # Thresholds that were set on another bundle's votes mean nothing on these.
        levels = calibration.fused if calibration.bundle == base.identity.sha256 else bars[PHOTO]
        bars[content] = Bar(inconclusive=levels.inconclusive, forged=levels.forged, may_accuse=calibration.may_accuse)
    name = f"{bundle.name}+{checkpoint.stem}"
    changes = {"name": name, "bars": bars, "network_scale": theirs, "detectors": bundle.detectors | {NETWORK: member}}
    digest = hashlib.sha256(f"{base.identity.sha256} {weights.sha256}".encode()).hexdigest()
    return Kit(bundle.model_copy(update=changes), ModelIdentity(name, digest), base.folder, base.file)


def _read(file: Path) -> Kit:
    try:
        with file.open("rb") as stream:
            bundle = Bundle.model_validate(json.loads(stream.read(LARGEST)))
    except OSError as error:
        raise CheckpointError(f"cannot read {file}: {reason(error)}") from error
    except (ValueError, RecursionError) as error:
        problem = first_problem(error) if isinstance(error, ValidationError) else reason(error)
        raise CheckpointError(f"{file} is not a bundle that this release reads: {problem}") from error
    return Kit(bundle, ModelIdentity(bundle.name, hashlib.sha256(bundle.to_bytes()).hexdigest()), file.parent, file)
