"""Outline the main object of each photo that has one, so that it can be cut out as a donor.

usage: python recipes/outline.py PHOTOS OUT    (writes OUT/images/ and OUT/masks/; run it again to go on)
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors.torch import load_file

from forensic_cli.files import write_atomically
from forensic_cli.imaging.operations import blur, encode_png, grow, resize, resize_map, shape_of
from forensic_cli.models.bases import from_hub
from forensic_cli.models.config import CENTRED
from forensic_cli.models.device import mixed_precision, to_input
from forensic_cli.models.dino import PATCH, Dino, from_centred
from forensic_cli.models.pretrained import HUB_NAMES, from_dinov2
from forensic_cli.synthesis.photos import PhotoLibrary, find_photos

ENCODER, GRID, CUT_SIDE = "dinov2-small", 18, 400
AGREEMENT = 0.75  # IoU of the encoder's guess and the cut along colours; below it, neither is trusted
CPU = torch.device("cpu")


@torch.inference_mode()
def unlike_border(encoder: Dino, pixels: np.ndarray) -> np.ndarray:
    """GRID×GRID: how little each place resembles anything along the picture's edge."""
    pictures = from_centred(to_input(resize(pixels, (GRID * PATCH,) * 2)[None].copy(), CENTRED, CPU))
    with mixed_precision(CPU):
        tokens = encoder.tokens(encoder.patches(pictures))
        for block in encoder.blocks:
            tokens = block(tokens)
    places = tokens[0, 1:].float()
    places = torch.nn.functional.normalize(places - places.mean(0)).reshape(GRID, GRID, -1)
    border = torch.cat([places[0], places[-1], places[:, 0], places[:, -1]])
    return 1 - (places @ border.T).topk(6).values.mean(2).numpy()


def main_object(pixels: np.ndarray, unlike: np.ndarray) -> np.ndarray | None:
    guess = resize_map(unlike, shape_of(pixels)) > (unlike.min() + np.quantile(unlike, 0.97)) / 2 + 0.08
    count, labels, sizes, _ = cv2.connectedComponentsWithStats(guess.view(np.uint8))
    guess = labels == 1 + sizes[1:, cv2.CC_STAT_AREA].argmax() if count > 1 else guess
    if not 0.03 < guess.mean() < 0.5 or not (core := grow(guess, -14)).any():
        return None
    classes = np.select([core, guess, grow(guess, 16)], [cv2.GC_FGD, cv2.GC_PR_FGD, cv2.GC_PR_BGD], cv2.GC_BGD)
    cv2.setRNGSeed(0)
    classes = cv2.grabCut(pixels, classes.astype(np.uint8), None, None, None, 2, cv2.GC_INIT_WITH_MASK)[0]
    cut = blur(np.isin(classes, (cv2.GC_FGD, cv2.GC_PR_FGD)).astype(np.float32), 1.2) > 0.5
    return cut if (cut & guess).sum() > AGREEMENT * (cut | guess).sum() else None


def main(photos: Path, out: Path) -> None:
    encoder = Dino(ENCODER, 12)
    encoder.load_state_dict(from_dinov2(load_file(from_hub(HUB_NAMES[ENCODER], "HF_HOME"))))
    library = PhotoLibrary(find_photos(photos), longest=CUT_SIDE)
    (out / "images").mkdir(parents=True, exist_ok=True)
    for photo in library.photos:
        link = out / "images" / "-".join(photo.path.relative_to(photos).parts)
        if not link.exists() and (pixels := library.pixels(photo)) is not None:
            if (mask := main_object(pixels, unlike_border(encoder, pixels))) is not None:
                write_atomically(out / "masks" / f"{link.stem}.png", encode_png(mask))
            link.symlink_to(photo.path.resolve())


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
