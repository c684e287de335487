"""Make a dataset of large photos, each as it is and with one small splice, to measure what tiles add.

usage: python benchmarks/small_edits.py PHOTOS DONORS OUT MEGAPIXELS    (smaller photos are left out)
"""

import sys
from pathlib import Path

import numpy as np

from forensic_cli.datasets.writer import DatasetWriter
from forensic_cli.files import require_new_folder
from forensic_cli.imaging.loader import load_picture
from forensic_cli.imaging.operations import encode
from forensic_cli.kinds import AUTHENTIC, SPLICE
from forensic_cli.synthesis.photos import Photo, PhotoLibrary, find_photos
from forensic_cli.synthesis.scene import Scene
from forensic_cli.synthesis.splice import splice

WINDOW = 512  # the edit is made inside a square this large
EDIT_SHARES = 0.0005, 0.01


def with_small_edit(
    rng: np.random.Generator, photo: Photo, pixels: np.ndarray, donors: PhotoLibrary
) -> tuple[np.ndarray, np.ndarray]:
    while True:
        top, left = (rng.integers(side - WINDOW) for side in pixels.shape[:2])
        window = np.s_[top : top + WINDOW, left : left + WINDOW]
        edited, mask = pixels.copy(), np.zeros(pixels.shape[:2], bool)
        edited[window], mask[window] = splice(rng, Scene(photo, edited[window].copy(), None, None), donors)
        inside = mask[window]
        cut_by_window = inside.sum() > inside[1:-1, 1:-1].sum()
        if EDIT_SHARES[0] < mask.mean() < EDIT_SHARES[1] and not cut_by_window:
            return edited, mask


def main(photos: Path, donors: Path, out: Path, megapixels: float) -> None:
    require_new_folder(out)
    library, writer = PhotoLibrary(find_photos(donors)), DatasetWriter(out)
    for index, photo in enumerate(find_photos(photos)):
        pixels = load_picture(photo.path).pixels
        if pixels.size // 3 >= megapixels * 1e6 and min(pixels.shape[:2]) > WINDOW:
            edited, mask = with_small_edit(np.random.default_rng(index), photo, pixels, library)
            writer.add(f"{index}-original.jpg", encode(pixels, "JPEG", quality=90), AUTHENTIC, None)
            writer.add(f"{index}-edited.jpg", encode(edited, "JPEG", quality=90), SPLICE, mask)
    writer.finish()


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:4]), float(sys.argv[4]))
