"""Small encoders, saved under the names that the hub's files have."""

import torch
from safetensors.torch import save_file
from timm.models.vision_transformer import VisionTransformer

from forensic_cli.models.config import JudgeConfig

WIDTH, BLOCKS = 64, 6
JUDGE = JudgeConfig(width=WIDTH, blocks=BLOCKS, side=256, pooled=True)
NAMES = {
    "patch_embed.proj": "embeddings.patch_embedding", "blocks": "encoder.layers", "attn_pool.norm": "head.layernorm",
    "attn_pool.proj": "head.attention.out_proj", "attn_pool.latent": "head.probe", "attn_pool": "head",
    "attn.proj": "self_attn.out_proj", ".norm1": ".layer_norm1", ".norm2": ".layer_norm2",
}  # fmt: skip


def publish_siglip(file):
    torch.manual_seed(0)
    reference = VisionTransformer(
        256, 16, 3, 0, "map", WIDTH, BLOCKS, 1, class_token=False, act_layer="gelu_tanh"
    ).requires_grad_(False)
    for parameter in reference.parameters():
        parameter += 0.1 * torch.randn_like(parameter)
    theirs = reference.state_dict()
    weights = {"embeddings.position_embedding.weight": theirs.pop("pos_embed")[0]}
    for part in ("weight", "bias"):
        weights[f"post_layernorm.{part}"] = theirs.pop(f"norm.{part}")
        weights[f"head.attention.in_proj_{part}"] = torch.cat(
            [theirs.pop(f"attn_pool.{n}.{part}") for n in ("q", "kv")]
        )
        for block in range(BLOCKS):
            for role, tensor in zip("qkv", theirs.pop(f"blocks.{block}.attn.qkv.{part}").chunk(3), strict=True):
                weights[f"encoder.layers.{block}.self_attn.{role}_proj.{part}"] = tensor.clone()
    for name, tensor in theirs.items():
        for old, new in NAMES.items():
            name = name.replace(old, new)
        weights[name] = tensor
    save_file({f"vision_model.{name}": t for name, t in weights.items()} | {"text_model.bias": torch.ones(1)}, file)
    return reference.eval()


def publish_dinov2(file):
    layers = {f"attention.{name}": (WIDTH, WIDTH) for name in ("attention.query", "attention.key", "attention.value")}
    layers |= {"attention.output.dense": (WIDTH, WIDTH), "mlp.fc1": (4 * WIDTH, WIDTH), "mlp.fc2": (WIDTH, 4 * WIDTH)}
    layers |= {"norm1": (WIDTH,), "norm2": (WIDTH,)}
    layers = {f"encoder.layer.{block}.{name}": shape for block in range(12) for name, shape in layers.items()}
    layers["embeddings.patch_embeddings.projection"] = WIDTH, 3, 14, 14
    shapes = {f"{name}.weight": shape for name, shape in layers.items()}
    shapes |= {f"{name}.bias": shape[:1] for name, shape in layers.items()}
    shapes |= {f"encoder.layer.{block}.layer_scale{n}.lambda1": (WIDTH,) for block in range(12) for n in (1, 2)}
    shapes |= {"embeddings.cls_token": (1, 1, WIDTH), "embeddings.position_embeddings": (1, 1 + 37**2, WIDTH)}
    save_file({name: 0.1 * torch.randn(shape) for name, shape in shapes.items()}, file)
