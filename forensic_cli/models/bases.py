"""Pretrained encoders that are too large to ship. `forensic models download` fetches them; analysis only reads them."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_path

from forensic_cli.errors import CheckpointError, UsageError, reason
from forensic_cli.files import sha256_of
from forensic_cli.models.config import BaseName

HUB_FILE = "model.safetensors"
KEY = "forensic_base"


@dataclass(frozen=True)
class Base:
    name: BaseName
    model: str  # the shipped model that needs it
    hub_name: str
    revision: str
    sha256: str  # of the hub's file
    size: int  # of the same, in bytes

    @property
    def path(self) -> Path:
        return Path(os.environ.get("FORENSIC_HOME") or user_data_path("forensic", False)) / f"{self.name}.safetensors"

    def locate(self) -> Path:
        if not self.path.is_file():
            raise CheckpointError(
                f"the model needs the {self.name} encoder: run `forensic models download {self.model}`"
            )
        return self.path


SIGLIP = Base(
    "siglip2-large",
    "generated-large",
    "google/siglip2-large-patch16-256",
    "787800c8990e6f058423089178e718139608408c",
    "fa34f822f016dbb167d8d0e3a8af99b5e199aa28573360d4295252b9ec418e2a",
    3526204360,
)
DINO_SMALL = Base(
    "dinov2-small",
    "generated-large",
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    88249960,
)
DINO_BASE = Base(
    "dinov2-base",
    "cue-net-large",
    "facebook/dinov2-base",
    "f9e44c814b77203eaa57a6bdbbd535f21ede1415",
    "d73036b56966966d07975d696bde331762f37297e2f095de8cea0040c3aa0841",
    346345912,
)
BASES = {base.name: base for base in (SIGLIP, DINO_SMALL, DINO_BASE)}
LARGE_MODELS = {"generated-large": "cue-net with a larger and slower judge of generated pictures and AI edits."}


def bases_of(model: str) -> list[Base]:
    return [base for base in BASES.values() if base.model == model]


def install(base: Base, local: Path | None = None) -> None:
    """Keep the part of the hub's file that is used. `local` is a copy of that file, or a folder that holds one."""
    from safetensors.torch import load_file

    from forensic_cli.models.pretrained import from_dinov2
    from forensic_cli.models.siglip import from_published
    from forensic_cli.models.tensor_file import digest_tensors, write_tensor_file

    unfinished = base.path.with_suffix(".download")  # it stays after a stop, so that the next try goes on
    file = _copy_in(local, base) if local else from_hub(base.hub_name, "--from", base.revision, unfinished)
    try:
        if sha256_of(file) != base.sha256:
            raise CheckpointError(f"{file} is not {base.hub_name}'s {HUB_FILE}, or is damaged: its SHA-256 differs")
        tensors = from_published(load_file(file)) if base.name == SIGLIP.name else from_dinov2(load_file(file))
        write_tensor_file(base.path, KEY, {"weights_sha256": digest_tensors(tensors)}, tensors)
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)


def from_hub(name: str, option: str, revision: str | None = None, folder: Path | None = None) -> Path:
    """The file in the hub's cache, or else downloaded to `folder`. `option` takes a copy where there is no network."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(name, HUB_FILE, revision=revision)
    if isinstance(cached, str):
        return Path(cached)
    try:
        return Path(hf_hub_download(name, HUB_FILE, revision=revision, local_dir=folder))
    except Exception as error:  # the hub client passes on its HTTP library's own exceptions
        raise CheckpointError(
            f"cannot download {name} from huggingface.co ({reason(error)[:120]}): "
            f"try again, or give a copy of its {HUB_FILE} with {option}"
        ) from error


def _copy_in(local: Path, base: Base) -> Path:
    """Every model's file has one name on the hub, so a copy is known by its size."""
    files = sorted(local.rglob("*.safetensors")) if local.is_dir() else [local]
    for file in files:
        if file.is_file() and file.stat().st_size == base.size:
            return file
    raise UsageError(f"{local} holds no copy of huggingface.co/{base.hub_name}'s {HUB_FILE}, of {base.size:,} bytes")
