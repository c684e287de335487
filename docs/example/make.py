"""Make the bundled example with the synthesiser's cut and paste: a cat's eye in an espresso.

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
eye = np.zeros(shape_of(cat), bool)
eye[draw.ellipse(114, 170, 36, 46, rotation=-0.45)] = True
layer, mask = cut_out(rng, cat, eye, shape_of(coffee), Placement(scale=1.1, foot=(288, 184)), mirror=False)

write_atomically(here / "original.jpg", encode(coffee, "JPEG", quality=90))
write_atomically(here / "edited.jpg", encode(paste(rng, coffee, layer, mask), "JPEG", quality=90))
write_atomically(here / "true-mask.png", encode_png(mask))
