"""A checkpoint's header. Free of torch, so that a scan can check its model at once."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from safetensors import SafetensorError, safe_open

from forensic_cli.errors import CheckpointError, reason
from forensic_cli.models.config import Description, first_problem

KEY = "forensic_checkpoint"
FORMAT_VERSION = 1


def read_description(path: Path) -> Description:
    with open_tensor_file(path, KEY, "np") as (header, _):
        return parse_header(path, header)[0]


def parse_header(path: Path, header: dict[str, Any]) -> tuple[Description, str | None]:
    """The description, and the checksum of the weights."""
    version, checksum = header.pop("format_version", None), header.pop("weights_sha256", None)
    if version != FORMAT_VERSION:
        raise CheckpointError(f"{path} has format version {version}, and this release reads {FORMAT_VERSION}: upgrade")
    try:
        return Description.model_validate(header), checksum
    except ValidationError as error:
        raise CheckpointError(f"{path} is damaged: {first_problem(error)}") from error


@contextmanager
def open_tensor_file(path: Path, key: str, framework: str) -> Iterator[tuple[dict[str, Any], Any]]:
    """The JSON header under `key`, and the open file."""
    try:
        with safe_open(path, framework) as file:
            header = json.loads((file.metadata() or {}).get(key, "null"))
            if not isinstance(header, dict):
                raise CheckpointError(f"{path} is a safetensors file, but not a {key.replace('_', ' ')}")
            yield header, file
    except OSError as error:
        raise CheckpointError(f"cannot read {path}: {reason(error)}") from error
    except (SafetensorError, ValueError) as error:
        raise CheckpointError(
            f"{path} is damaged, or is not a safetensors file (pickled .pt and .pth files are never opened)"
        ) from error
