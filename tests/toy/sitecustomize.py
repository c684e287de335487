"""Python loads this first in each process of the toy recipe, so that tiny networks stand in for the hub's."""

import os
import sys
from dataclasses import replace
from pathlib import Path

import huggingface_hub

from forensic_cli.files import sha256_of
from forensic_cli.models import bases, dino
from forensic_cli.models.config import JudgeConfig
from forensic_cli.parallel import pool
from forensic_cli.pipeline import scouting
from forensic_cli.training.generated import large, student

HUB = Path(os.environ["TOY_HUB"])


def hub_file(name, *_, **__):
    return str(HUB / f"{next(part for part in ('dinov2', 'siglip', 'resnet') if part in name)}.safetensors")


huggingface_hub.try_to_load_from_cache = hub_file
for name, base in bases.BASES.items():
    bases.BASES[name] = replace(base, sha256=sha256_of(Path(hub_file(base.hub_name))))
dino.WIDTHS.update(dict.fromkeys(dino.WIDTHS, 64))
large.LARGE = JudgeConfig(width=64, blocks=6, side=256, pooled=True)
student.SMALL = JudgeConfig(width=64, blocks=2, side=64)
pool.WORKERS_FROM = 10_000
# A scout of three steps knows no content, and a fit needs photos.
scouting._content = lambda pixels, _: "document" if (pixels == pixels[..., :1]).mean() > 0.9 else "photo"

if "latent" in sys.orig_argv:
    from diffusers import AutoencoderKL

    AutoencoderKL.from_pretrained = lambda *_, **__: AutoencoderKL(
        down_block_types=["DownEncoderBlock2D"] * 4,
        up_block_types=["UpDecoderBlock2D"] * 4,
        block_out_channels=[8] * 4,
        norm_num_groups=4,
    )
