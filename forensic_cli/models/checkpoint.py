"""A trained model as one file: weights, architecture, preprocessing and calibration."""

import copy
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from forensic_cli.errors import CheckpointError
from forensic_cli.models.adapters import merge_adapters
from forensic_cli.models.config import Description, Record
from forensic_cli.models.description import FORMAT_VERSION, KEY, parse_header
from forensic_cli.models.networks import Network, build_network
from forensic_cli.models.tensor_file import read_tensor_file, write_tensor_file


@dataclass(frozen=True)
class Checkpoint:
    network: Network
    description: Description

    def describing(self, **changes: Record) -> "Checkpoint":
        """The same network, with parts of its description replaced."""
        return Checkpoint(self.network, self.description.model_copy(update=changes))


def save_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    """Adapters are merged, and matrices stored as float16."""
    network = copy.deepcopy(checkpoint.network).cpu()
    merge_adapters(network)
    tensors = {name: tensor.half() if tensor.ndim > 1 else tensor for name, tensor in network.state_dict().items()}
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise CheckpointError(f"the weights are no longer finite, so {path} is left as it was")
    header = {
        "format_version": FORMAT_VERSION,
        "weights_sha256": _digest(tensors),
        **checkpoint.description.model_dump(mode="json"),
    }
    write_tensor_file(path, KEY, header, tensors)


def load_checkpoint(path: Path) -> Checkpoint:
    """The network comes on the CPU, in float32 and in eval mode."""
    header, tensors = read_tensor_file(path, KEY)
    description, checksum = parse_header(path, header)
    if checksum != _digest(tensors):
        raise CheckpointError(f"{path} is damaged: its weights do not match their checksum")
    with torch.device("meta"):  # no random weights, so none can outlive a failed load
        network = build_network(description.architecture)
    try:
        network.load_state_dict(tensors, assign=True)
    except RuntimeError as error:
        raise CheckpointError(f"{path} is damaged: its weights do not fit its architecture") from error
    return Checkpoint(network.float().eval(), description)


def _digest(tensors: Mapping[str, Tensor]) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(tensors[name].contiguous().flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()
