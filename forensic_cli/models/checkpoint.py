"""A trained model as one file: weights, architecture, preprocessing and calibration."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from forensic_cli.errors import CheckpointError
from forensic_cli.models import bases, storage
from forensic_cli.models.adapters import merge_adapters
from forensic_cli.models.config import Description
from forensic_cli.models.description import FORMAT_VERSION, KEY, parse_header, read_description
from forensic_cli.models.networks import Network, build_network
from forensic_cli.models.siglip import SiglipEncoder
from forensic_cli.models.tensor_file import digest_tensors, read_tensor_file, write_tensor_file

LARGE_LAYER = 1 << 15  # weights; smaller layers cost little, and the first ones need their precision


@dataclass(frozen=True)
class Checkpoint:
    network: Network
    description: Description

    def describing(self, **changes: object) -> "Checkpoint":
        """The same network, with parts of its description replaced."""
        return Checkpoint(self.network, self.description.model_copy(update=changes))


def save_checkpoint(path: Path, checkpoint: Checkpoint, compact: bool = False) -> None:
    """Adapters are merged, and matrices are float16, or rounded in a judge. What a base holds is left out.

    `compact` stores large layers in 8 bits.
    """
    network = copy.deepcopy(checkpoint.network).cpu()
    merge_adapters(network)
    if not all(
        (tensor.half() if tensor.ndim > 1 else tensor).isfinite().all() for tensor in network.state_dict().values()
    ):
        raise CheckpointError(f"the weights are no longer finite, so {path} is left as it was")
    tensors = _stored(network, _base_weights(network, checkpoint.description), compact)
    header = {
        "format_version": FORMAT_VERSION,
        "weights_sha256": digest_tensors(tensors),
        **checkpoint.description.model_dump(mode="json"),
    }
    write_tensor_file(path, KEY, header, tensors)


def load_checkpoint(path: Path) -> Checkpoint:
    """The network comes on the CPU, in eval mode and, but for a judge's encoder, in float32."""
    header, tensors = read_tensor_file(path, KEY)
    description, checksum = parse_header(path, header)
    if checksum != digest_tensors(tensors):
        raise CheckpointError(f"{path} is damaged: its weights do not match their checksum")
    with torch.device("meta"):  # no random weights, so none can outlive a failed load
        network = build_network(description.architecture)
    try:
        network.load_state_dict(storage.unpacked(tensors, _base_weights(network, description)), assign=True)
    except (RuntimeError, KeyError, IndexError) as error:
        raise CheckpointError(f"{path} is damaged: its weights do not fit its architecture") from error
    return Checkpoint(network.eval(), description)


def load_main_network(path: Path) -> Checkpoint:
    """A Cue-Net or a D-Net."""
    arch = read_description(path).architecture.arch
    if arch == "scout":
        raise CheckpointError("a scout does not look for edits: give it to `forensic fit` with --scout")
    if arch not in ("cue-net", "d-net"):
        raise CheckpointError(f"{path} looks for generated pictures: give it to `forensic fit` with --generated-model")
    return load_checkpoint(path)


def load_base(base: bases.Base) -> dict[str, Tensor]:
    header, tensors = read_tensor_file(base.locate(), bases.KEY)
    if header.get("weights_sha256") != digest_tensors(tensors):
        raise CheckpointError(f"{base.path} is damaged: run `forensic models download {base.model}` again")
    return tensors


def has_base(base: bases.Base) -> bool:
    try:
        return bool(load_base(base))
    except CheckpointError:
        return False


def _base_weights(network: Network, description: Description) -> dict[str, Tensor]:
    own = network.state_dict()
    return {
        f"{part}.{name}": tensor
        for part, base in description.bases.items()
        for name, tensor in load_base(bases.BASES[base]).items()
        if f"{part}.{name}" in own
    }


def _stored(network: Network, given: Mapping[str, Tensor], compact: bool) -> dict[str, Tensor]:
    coarse = tuple(f"{name}.blocks." for name, module in network.named_modules() if isinstance(module, SiglipEncoder))
    tensors: dict[str, Tensor] = {}
    for name, tensor in network.state_dict().items():
        if name in given and torch.allclose(tensor.float(), given[name].float(), rtol=1e-3, atol=1e-7):
            continue
        if name in given and tensor.ndim == 2:
            parts = storage.difference(tensor, given[name])
        elif name.startswith(coarse) and tensor.ndim == 2:
            parts = storage.rounded(tensor)
        elif compact and name.endswith(".weight") and tensor.numel() >= LARGE_LAYER:
            parts = storage.in_bytes(tensor)
        else:
            parts = {"": tensor.half() if tensor.ndim > 1 else tensor}
        tensors |= {name + suffix: part for suffix, part in parts.items()}
    return tensors
