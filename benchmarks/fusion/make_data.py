"""Make the dataset that the fusion is fitted on: whole photos, edited or not, and honest repeating patterns.

usage: python benchmarks/fusion/make_data.py PHOTOS OUT
"""

import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from clones import varied_clones
from patterns import look_alikes, printed_text, tiles

from forensic_cli.datasets.writer import DatasetWriter
from forensic_cli.files import require_new_folder
from forensic_cli.imaging.loader import load_picture
from forensic_cli.imaging.operations import encode, encode_png, jpeg_round_trip, resize, resize_mask, scaled_shape
from forensic_cli.kinds import AUTHENTIC, COPY_MOVE, INPAINT, SPLICE
from forensic_cli.synthesis.chance import log_uniform, pick
from forensic_cli.synthesis.photos import PhotoLibrary, find_photos
from forensic_cli.synthesis.processing import add_grain, develop
from forensic_cli.synthesis.scene import Scene
from forensic_cli.synthesis.synthesiser import EDITS

COUNT, SENSOR_COUNT, CLONE_COUNT = 2400, 120, 480
ODDS = {COPY_MOVE: 36, SPLICE: 9, INPAINT: 3, AUTHENTIC: 38, look_alikes: 6, tiles: 4, printed_text: 4}
LARGE_SHARE = 0.05
LARGE_FILE_BYTES = 500_000


def host(rng: np.random.Generator, library: PhotoLibrary, large: PhotoLibrary) -> Scene:
    """A photo with its own JPEG grid or sensor pattern, or else resized as the web's pictures are."""
    if rng.random() < LARGE_SHARE:
        photo = large.any_photo(rng)[0]
        return Scene(photo, load_picture(photo.path).pixels[:2000, :2400], None, None)
    found = library.any_object(rng) if rng.random() < 0.5 else None
    photo, pixels, subject, category = found or (*library.any_photo(rng), None, None)
    if rng.random() < 0.55 or max(pixels.shape) > 800:
        shape = scaled_shape(pixels.shape[:2], min(1, rng.uniform(340, 560) / max(pixels.shape)))
        pixels, subject = develop(rng, resize(pixels, shape)), None if subject is None else resize_mask(subject, shape)
    return Scene(photo, pixels, subject, category)


def from_sensor(rng: np.random.Generator, scene: Scene) -> Scene:
    """As if never compressed: sampled through a Bayer filter, and interpolated again."""
    pixels = add_grain(rng, scene.pixels, log_uniform(rng, 0.5, 4))
    channel = (np.indices(scene.shape) % 2).sum(0)
    mosaic = np.take_along_axis(pixels, channel[..., None], 2)[..., 0]
    method = pick(rng, {cv2.COLOR_BayerBG2RGB: 1, cv2.COLOR_BayerBG2RGB_EA: 1, cv2.COLOR_BayerBG2RGB_VNG: 1})
    return replace(scene, pixels=cv2.cvtColor(mosaic, method))


def edited(rng: np.random.Generator, scene: Scene, library: PhotoLibrary, kind: str) -> tuple[np.ndarray, np.ndarray]:
    """Half of the edits stay within a window, which makes them small."""
    pixels, mask = scene.pixels.copy(), np.zeros(scene.shape, bool)
    window = np.s_[:, :]
    if scene.subject is None and rng.random() < 0.6:
        share = rng.uniform(0.3, 0.8)
        window = tuple(slice(at := rng.integers(side * (1 - share)), at + int(side * share)) for side in scene.shape)
    part = Scene(scene.photo, pixels[window].copy(), scene.subject, scene.category)
    pixels[window], mask[window] = EDITS[kind](rng, part, library)
    return pixels, mask


def saved(rng: np.random.Generator, pixels: np.ndarray) -> tuple[str, bytes, tuple[int, int]]:
    step = pick(rng, {"none": 7, "resized": 2, "saved twice": 1})
    if step == "resized":
        pixels = resize(pixels, scaled_shape(pixels.shape[:2], log_uniform(rng, 0.55, 1.2)))
    elif step == "saved twice":
        pixels = jpeg_round_trip(pixels, int(rng.integers(65, 95)))
    if rng.random() < 0.25:
        return ".png", encode_png(pixels), pixels.shape[:2]
    options = {"quality": int(rng.triangular(50, 92, 101)), "subsampling": pick(rng, {"4:2:0": 3, "4:4:4": 1})}
    return ".jpg", encode(pixels, "JPEG", **options), pixels.shape[:2]


def main(photos: Path, out: Path) -> None:
    require_new_folder(out)
    found = find_photos(photos)
    library, writer = PhotoLibrary(found), DatasetWriter(out)
    large = PhotoLibrary([photo for photo in found if photo.path.stat().st_size > LARGE_FILE_BYTES] or found)
    for index in range(COUNT + SENSOR_COUNT + CLONE_COUNT):
        rng = np.random.default_rng([5, index])
        scene, choice = host(rng, library, large), pick(rng, ODDS)
        if min(scene.shape) < 128:
            continue
        sensor, varied = COUNT <= index < COUNT + SENSOR_COUNT, index >= COUNT + SENSOR_COUNT
        choice = COPY_MOVE if varied else choice
        if sensor:
            scene, choice = from_sensor(rng, scene), pick(rng, {SPLICE: 1, AUTHENTIC: 1})
        pixels, mask = scene.pixels, None
        if choice in EDITS:
            pixels, mask = varied_clones(rng, scene) if varied else edited(rng, scene, library, choice)
            if not 0.001 < mask.mean() < 0.6 or np.abs(pixels[mask].astype(int) - scene.pixels[mask]).mean() < 1:
                continue
        elif choice != AUTHENTIC:
            pixels = choice(rng, library)
        suffix, content, shape = (".png", encode_png(pixels), scene.shape) if sensor else saved(rng, pixels)
        name = f"{index:04}-{getattr(choice, '__name__', choice)}{suffix}"
        writer.add(name, content, *((AUTHENTIC, None) if mask is None else (choice, resize_mask(mask, shape))))
    writer.finish()


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
