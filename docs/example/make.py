"""Make the bundled example with the synthesiser's cut and paste: an espresso in front of a cat.

Both photos ship with scikit-image under CC0: the coffee is by Rachel Michetti, the cat by Stefan van der Walt.
"""

from pathlib import Path

import numpy as np
from skimage import data, draw

from forensic_cli.files import write_atomically
from forensic_cli.imaging.operations import encode, encode_png, shape_of
from forensic_cli.synthesis.blending import paste
from forensic_cli.synthesis.cutouts import Placement, cut_out

here = Path(__file__).parent
rng = np.random.default_rng(0)
coffee, cat = data.coffee(), data.chelsea()
cup = np.zeros(shape_of(coffee), bool)
cup[draw.ellipse(228, 278, 160, 202)] = cup[draw.ellipse(112, 290, 95, 116)] = True  # the saucer and the rim
layer, mask = cut_out(rng, coffee, cup, shape_of(cat), Placement(scale=0.36, foot=(90, 295)), mirror=False)

write_atomically(here / "original.jpg", encode(cat, "JPEG", quality=90))
write_atomically(here / "edited.jpg", encode(paste(rng, cat, layer, mask), "JPEG", quality=90))
write_atomically(here / "true-mask.png", encode_png(mask))
