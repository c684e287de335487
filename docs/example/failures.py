"""Draw docs/failures.jpg: what `detect` makes of hard cases. Needs the [fills] extra.

The photos ship with scikit-image: the coffee (Rachel Michetti), the cat (Stefan van der Walt) and the brick wall
(CC0Textures) are CC0, and the launch pad (SpaceX) is in the public domain.
"""

from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure
from skimage import data, draw

from forensic_cli import Analyzer
from forensic_cli.imaging.operations import blur, jpeg_round_trip, resize, to_uint8
from forensic_cli.painters.latent import LatentPainter
from forensic_cli.synthesis.blending import heal, membrane


def ellipse(pixels, *place):
    region = np.zeros(pixels.shape[:2], bool)
    region[draw.ellipse(*place, shape=region.shape)] = True
    return region


def cases():
    """Each is a title, a picture and its true mask."""
    rng, painter = np.random.default_rng(0), LatentPainter("stabilityai/sd-vae-ft-mse", torch.device("cpu"), 448)
    cat, coffee, pad = data.chelsea()[:296, :448], data.coffee(), data.rocket()

    redrawn, region = painter.redraw(rng, cat), ellipse(cat, 150, 230, 95, 150)
    yield "A neural fill", np.where(region[..., None], heal(redrawn, cat, region), cat), region
    yield "Wholly redrawn by a network", redrawn, np.ones_like(region)

    region = ellipse(coffee, 143, 287, 47, 85)
    tinted = to_uint8(
        coffee + blur(region.astype(np.float32), 1.5)[..., None] * (coffee[..., [1, 0, 2]] - 1.0 * coffee)
    )
    yield "A change of colour alone", tinted, region

    region = ellipse(pad, 140, 198, 130, 16) | ellipse(pad, 140, 448, 130, 16)
    yield "Two masts cut short", to_uint8(membrane(pad.astype(np.float32), region)), region

    wall = np.tile(resize(np.dstack([data.brick()] * 3), (200, 200)), (2, 3, 1))
    yield "Honest: a tiled pattern", wall, np.zeros(wall.shape[:2], bool)
    yield (
        "Honest: two photos side by side",
        np.hstack([cat[:, 100:330], pad[:296, 210:430]]),
        np.zeros((296, 450), bool),
    )


analyzer, figure = Analyzer(), Figure((12, 6.2), layout="constrained")
for axes, (title, pixels, truth) in zip(figure.subplots(2, 3).flat, cases(), strict=True):
    pixels = jpeg_round_trip(pixels, 80)
    found = analyzer.detect(pixels)
    axes.imshow(pixels)
    for mask, colour in ((truth, "lime"), (found.mask, "red")):
        if mask.any():
            axes.contour(np.pad(mask[2:-2, 2:-2], 2), [0.5], colors=colour, linewidths=1.2)
    axes.set_title(f"{title}: {found.verdict}")
    axes.set_axis_off()
figure.savefig(Path(__file__).parents[1] / "failures.jpg", dpi=90)
