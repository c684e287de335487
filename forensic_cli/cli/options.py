"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

Device = Annotated[Literal["auto", "cpu", "cuda", "mps"], Option(help="Where the network runs; auto prefers a GPU.")]
Model = Annotated[str, Option(metavar="NAME|FILE", help="A shipped model, or a .safetensors checkpoint.")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same output.")]
Objects = Annotated[
    Path | None,
    Option(
        exists=True,
        help="Object outlines: a COCO JSON file, or a folder of masks named like the photos. "
        "An *instances*.json among the photos, or masks/ beside images/, is found by itself.",
    ),
]
NetworkOnly = Annotated[
    bool,
    Option("--network-only", help="Score one bare pass of the network, with its image head at 0.5, as papers do."),
]
