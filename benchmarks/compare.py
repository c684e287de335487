"""Measure `forensic compare` on synthetic edits and on unedited copies, each cropped, shrunk and saved at JPEG 70.

usage: python benchmarks/compare.py PHOTOS DONORS [COUNT]
"""

import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from copies import as_jpeg, toned
from PIL import Image, ImageOps

from forensic_cli.imaging.loader import load_picture
from forensic_cli.imaging.operations import shrink_to
from forensic_cli.synthesis.photos import PhotoLibrary, find_photos
from forensic_cli.synthesis.scene import Scene
from forensic_cli.synthesis.synthesiser import EDITS, LARGEST_EDIT, SMALLEST_EDIT, VISIBLE_CHANGE

SIDE = 1024


def passed_on(rng, pixels, mask, also):
    """Cropped to 50-95% of the area, and shrunk to 50-90% of the sides."""
    height, width = (round(side * rng.uniform(0.5, 0.95) ** 0.5) for side in mask.shape)
    top, left = rng.integers(mask.shape[0] - height + 1), rng.integers(mask.shape[1] - width + 1)
    factor, angle = rng.uniform(0.5, 0.9), rng.uniform(-20, 20)
    images = []
    for values in (pixels, mask * np.uint8(255)):
        image = Image.fromarray(values[top : top + height, left : left + width])
        image = ImageOps.mirror(image).rotate(angle, Image.Resampling.BICUBIC) if also == "turned" else image
        images.append(image.resize((round(width * factor), round(height * factor)), Image.Resampling.LANCZOS))
    return as_jpeg(toned(images[0], rng) if also == "toned" else images[0], 70), np.asarray(images[1]) > 127


def cases(photos: Path, donors: Path, count: int):
    """Each: the original's pixels, the suspect's file, its true mask, the kind of edit and what else was done."""
    library, found = PhotoLibrary(find_photos(donors)), find_photos(photos)
    for index, place in enumerate(np.random.default_rng(0).permutation(len(found))[:count]):
        rng, kind = np.random.default_rng(index), list(EDITS)[index % 3]
        also = ("plain", "plain", "toned", "turned")[index % 4]
        original = shrink_to(load_picture(found[place].path).pixels, SIDE)
        yield original, *passed_on(rng, original, np.zeros(original.shape[:2], bool), also), "unedited", also
        for _ in range(10):
            edited, mask = EDITS[kind](rng, Scene(found[place], original.copy(), None, None), library)
            if mask.any() and np.abs(edited[mask].astype(int) - original[mask]).mean() >= VISIBLE_CHANGE:
                suspect, truth = passed_on(rng, edited, mask, also)
                if SMALLEST_EDIT < truth.mean() < LARGEST_EDIT:
                    yield original, suspect, truth, kind, also
                    break


def main(photos: Path, donors: Path, count: int) -> None:
    from forensic_cli import ForensicError, compare

    scores, seconds, unaligned = defaultdict(list), [], 0
    for original, suspect, truth, kind, also in cases(photos, donors, count):
        start = time.process_time()
        try:
            mask = compare(original, suspect).mask
        except ForensicError:
            mask, unaligned = ~truth, unaligned + 1
        seconds.append(time.process_time() - start)
        score = 2 * (mask & truth).sum() / (mask.sum() + truth.sum()) if truth.any() else not mask.any()
        measure = "pixel F1" if truth.any() else "empty mask"
        for part in ("all", also, *[kind] * truth.any().item()):
            scores[measure, part].append(score)
    for (measure, part), values in sorted(scores.items()):
        print(f"{measure:12}{part:12}{np.mean(values):.3f} of {len(values)}")
    print(f"not aligned, and counted as wrong: {unaligned}; median {np.median(seconds):.2f} s")


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]) if sys.argv[3:] else 300)
