"""`forensic redraw`"""

from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from forensic_cli.cli.options import Device, Seed
from forensic_cli.cli.terminal import say, track
from forensic_cli.errors import DatasetError
from forensic_cli.files import claim_new_folder


def redraw(
    photos: Annotated[Path, Option(help="A folder of authentic photos.")],
    out_dir: Annotated[Path, Option(help="The folder of fills. Each painter adds a folder of its own to it.")],
    painter: Annotated[
        Literal["latent", "shuffled", "transposed", "inpainter"],
        Option(help="A pretrained latent autoencoder, or one of three small networks, which is trained first."),
    ],
    count: Annotated[int, Option(min=1, help="At most so many photos.")] = 1000,
    steps: Annotated[int, Option(min=1, help="How long a small network is trained.")] = 2500,
    autoencoder: Annotated[
        str, Option(metavar="NAME|DIR", help="The latent painter: a diffusers AutoencoderKL, on the hub or here.")
    ] = "stabilityai/sd-vae-ft-mse",
    window: Annotated[
        int, Option(min=64, max=448, help="The side of the square that the latent painter redraws; match --crop.")
    ] = 336,
    device: Device = "auto",
    seed: Seed = 0,
) -> None:
    """Redraw photos with a neural network, so that --fills can teach generative inpainting."""
    import numpy as np

    from forensic_cli.models.device import choose_device
    from forensic_cli.painters.generators import DESIGNS
    from forensic_cli.painters.latent import LatentPainter
    from forensic_cli.painters.redrawing import Painter, distinct_photos, write_fills
    from forensic_cli.painters.small import SmallPainter
    from forensic_cli.synthesis.photos import PhotoLibrary, find_photos

    folder, library = out_dir / painter, PhotoLibrary(find_photos(photos))
    with claim_new_folder(folder):
        rng = np.random.default_rng([seed, *painter.encode()])
        network: Painter
        if painter in DESIGNS:
            network = SmallPainter(DESIGNS[painter], choose_device(device), seed)
            network.learn(rng, library, steps, track)
        else:
            network = LatentPainter(autoencoder, choose_device(device), window)
        chosen = track(islice(distinct_photos(rng, library), count), "Redrawing", min(count, len(library.photos)))
        written = write_fills(rng, network, chosen, folder)
        if not written:
            raise DatasetError(f"none of the {len(library.photos)} photos can be used")
        say(f"Wrote {written} fills to {folder}")
