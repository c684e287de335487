"""Starting points for training, from the Hugging Face hub. Analysis never comes here."""

from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from forensic_cli.errors import CheckpointError, reason
from forensic_cli.models.bases import from_hub
from forensic_cli.models.cue_net import CueNet
from forensic_cli.models.dino import PRETRAINED_GRID, Dino
from forensic_cli.models.judge import Judge
from forensic_cli.models.scout import Scout
from forensic_cli.models.siglip import SiglipEncoder

# All Apache-2.0. ConvNeXt V2's own weights are non-commercial, so V2 starts from V1's, which it contains.
HUB_NAMES = {
    "dinov2-small": "facebook/dinov2-small",
    "dinov2-base": "facebook/dinov2-base",
    "convnextv2-atto": "timm/convnext_atto.d2_in1k",
    "convnextv2-femto": "timm/convnext_femto.d1_in1k",
    "convnextv2-pico": "timm/convnext_pico.d1_in1k",
    "convnextv2-nano": "timm/convnext_nano.in12k_ft_in1k",
    "convnextv2-tiny": "timm/convnext_tiny.fb_in22k_ft_in1k",
    "convnextv2-base": "timm/convnext_base.fb_in22k_ft_in1k",
    "convnextv2-large": "timm/convnext_large.fb_in22k_ft_in1k",
}
SCOUT_HUB_NAME, JUDGE_HUB_NAME = "timm/resnet18.a1_in1k", "google/siglip2-base-patch16-224"


def load_pretrained_encoder(network: CueNet | Scout | Judge, file: Path | None = None) -> None:
    """Fill the encoder from `file`, a copy of the hub's model.safetensors, or else from the hub."""
    if isinstance(network, CueNet):
        name, way_round = HUB_NAMES[network.config.encoder], ", start from a model with --init, or use --no-pretrained"
    else:
        name, way_round = SCOUT_HUB_NAME if isinstance(network, Scout) else JUDGE_HUB_NAME, ""
    encoder = network.encoder
    try:
        published = load_file(file or from_hub(name, f"--encoder-weights{way_round}"))
        if isinstance(encoder, SiglipEncoder):
            return encoder.adopt(published)
        if isinstance(encoder, Dino):
            weights = from_dinov2(published, len(encoder.blocks))
        elif isinstance(network, Scout):
            weights = {name: published[name] for name in encoder.state_dict()}
        else:
            weights = _from_convnext(published, encoder.state_dict())
        encoder.load_state_dict(encoder.state_dict() | weights)
    except (OSError, SafetensorError, KeyError, RuntimeError) as error:
        raise CheckpointError(f"{file or name} does not hold the weights of {name}: {reason(error)[:200]}") from error


def from_dinov2(published: dict[str, Tensor], blocks: int = 12) -> dict[str, Tensor]:
    positions = published["embeddings.position_embeddings"]
    weights = {
        "class_token": published["embeddings.cls_token"] + positions[:, :1],
        "positions": positions[:, 1:].mT.unflatten(2, (PRETRAINED_GRID, PRETRAINED_GRID)),
    }
    for part in ("weight", "bias"):
        weights[f"patches.{part}"] = published[f"embeddings.patch_embeddings.projection.{part}"]
        for index in range(blocks):
            theirs, ours = f"encoder.layer.{index}", f"blocks.{index}"
            weights[f"{ours}.qkv.{part}"] = torch.cat(
                [published[f"{theirs}.attention.attention.{role}.{part}"] for role in ("query", "key", "value")]
            )
            for new, old in (("norm1", "norm1"), ("norm2", "norm2"), ("fc1", "mlp.fc1")):
                weights[f"{ours}.{new}.{part}"] = published[f"{theirs}.{old}.{part}"]
            for new, old, scale in (("proj", "attention.output.dense", 1), ("fc2", "mlp.fc2", 2)):
                weights[f"{ours}.{new}.{part}"] = _scale_outputs(
                    published[f"{theirs}.{old}.{part}"], published[f"{theirs}.layer_scale{scale}.lambda1"]
                )
    return weights


def _from_convnext(published: dict[str, Tensor], wanted: dict[str, Tensor]) -> dict[str, Tensor]:
    """V2 with its GRN layers at zero is V1 with each block's layer scale folded into fc2."""
    weights = {}
    for name, tensor in wanted.items():
        block, is_fc2, _ = name.partition(".mlp.fc2.")
        if ".grn." in name:
            weights[name] = published.get(name, torch.zeros_like(tensor))
        elif is_fc2 and f"{block}.gamma" in published:
            weights[name] = _scale_outputs(published[name], published[f"{block}.gamma"])
        else:
            weights[name] = published[name]
    return weights


def _scale_outputs(parameter: Tensor, scale: Tensor) -> Tensor:
    return parameter * scale.reshape(-1, *[1] * (parameter.ndim - 1))
