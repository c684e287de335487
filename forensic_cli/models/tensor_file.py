"""A safetensors file with one JSON header: the container of checkpoints and of training state."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from forensic_cli.errors import CheckpointError, reason
from forensic_cli.files import write_atomically


def write_tensor_file(path: Path, key: str, header: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> None:
    stored = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    # One sorted key keeps the bytes reproducible.
    write_atomically(path, save(stored, {key: json.dumps(header, sort_keys=True)}))


def read_tensor_file(path: Path, key: str) -> tuple[dict[str, Any], dict[str, Tensor]]:
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {}).get(key, "null"))
            if not isinstance(header, dict):
                raise CheckpointError(f"{path} is a safetensors file, but not a {key.replace('_', ' ')}")
            return header, {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
    except OSError as error:
        raise CheckpointError(f"cannot read {path}: {reason(error)}") from error
    except (SafetensorError, ValueError) as error:
        raise CheckpointError(
            f"{path} is damaged, or is not a safetensors file (pickled .pt and .pth files are never opened)"
        ) from error
