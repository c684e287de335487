"""Settling a run's settings. Options beat the TOML file, which beats the preset, which beats the defaults."""

import tomllib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from forensic_cli.errors import UsageError, reason
from forensic_cli.models.config import first_problem
from forensic_cli.training.settings import CUE_NET, D_NET, DistillationSettings, TrainingSettings

Settings = TypeVar("Settings", bound=TrainingSettings)

_PLAIN_OPTIMISER = {"schedule": "constant", "averaging": 0}
D_NET_DEFAULTS = _PLAIN_OPTIMISER | {"learning_rate": 3e-4, "weight_decay": 0, "batch_size": 16}
PAPER: dict[str, dict[str, Any]] = {
    "cue-net": _PLAIN_OPTIMISER
    | {"encoder": "convnextv2-large", "width": 192, "pooling": "mean", "crop": 512, "batch_size": 24, "epochs": 50}
    | {"learning_rate": 1e-4, "encoder_learning_rate": 1e-4, "weight_decay": 0.01},
    "d-net": {"crop": 512, "epochs": 50, "normalised_bands": False, "score_window": 16, "image_weight": 0},
}
PAPER_DISTILLATION: dict[str, Any] = {"epochs": 25, "reward": 3, "dice_floor": 0, "omega": 0.05, "warm_up": 0.05}
PAPER_DISTILLATION |= {"policy_state": "paper", "policy_learning_rate": 3e-4, "policy_interval": None}
ALTERNATIVES = {"steps": "epochs", "epochs": "steps", "photos": "data", "data": "photos"}
D_NET_LOSS = ("dice_weight", "edited_weight", "image_weight")
SHAPING = ("arch", "width", "encoder", "blocks", "ppm", "edge", "pooling")


def settle(kind: type[Settings], options: dict[str, Any], config: Path | None = None, paper: bool = False) -> Settings:
    chosen = _override(_read_toml(config) if config else {}, options)
    arch = "d-net" if chosen.get("arch") == "d-net" else "cue-net"
    values = dict(D_NET_DEFAULTS) if arch == "d-net" else {}
    if paper:
        values |= PAPER[arch] | (PAPER_DISTILLATION if kind is DistillationSettings else {})
    try:
        settings = kind.model_validate(_override(values, chosen))
        settings.architecture()
    except ValidationError as error:
        raise UsageError(first_problem(error).replace("_", "-")) from error
    for name in chosen:
        group, option = kind.model_fields[name].title, f"--{name.replace('_', '-')}"
        if settings.init and name in D_NET_LOSS:
            continue  # checked once the network is known
        if settings.init and (name in SHAPING or group == D_NET):
            raise UsageError(f"{option} cannot be used with --init, which brings its own architecture")
        if group == (CUE_NET if arch == "d-net" else D_NET):
            raise UsageError(f"{option} is a setting of {group}, not of --arch {arch}")
    return settings


def _override(weaker: dict[str, Any], stronger: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in weaker.items() if ALTERNATIVES.get(name) not in stronger} | stronger


def _read_toml(file: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot read {file}: {reason(error)}") from error
    return {name.replace("-", "_"): value for name, value in values.items()}
