"""Time the commands for casework, as whole processes and through the API.

usage: python benchmarks/speed/casework.py WEB_PHOTOS LARGE_PHOTO INDEX
"""

import itertools
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from timing import seconds

from forensic_cli import compare
from forensic_cli.inputs.discovery import Inputs

MEMBERS, PAGES = 2000, 200


def command(*arguments) -> None:
    subprocess.run([sys.executable, "-m", "forensic_cli", *map(str, arguments)], check=True, capture_output=True)


def suspect_of(photo: Path, folder: Path) -> Path:
    image = ImageOps.exif_transpose(Image.open(photo)).convert("RGB")
    side = min(image.size) // 10
    image.paste(image.crop((0, 0, side, side)), (4 * side, 4 * side))
    image.crop((side, side, *image.size)).save(path := folder / f"suspect-{image.width}.jpg", quality=80)
    return path


def main(photos: Path, large: Path, index: Path, scratch: Path) -> None:
    web, numbers = sorted(photos.glob("*.jpg")), itertools.count()
    with zipfile.ZipFile(scratch / "a.zip", "w") as archive:
        for number, photo in zip(range(MEMBERS), itertools.cycle(web)):
            archive.write(photo, f"{number}.jpg")
    pages = [Image.fromarray(np.roll(Image.open(web[0]).convert("RGB"), number, 0)) for number in range(PAGES)]
    pages[0].save(scratch / "a.pdf", save_all=True, append_images=pages[1:])
    tasks = {
        f"unpack a ZIP of {MEMBERS} photos": lambda: sum(1 for _ in Inputs([str(scratch / "a.zip")])),
        f"unpack a PDF of {PAGES} scans": lambda: sum(1 for _ in Inputs([str(scratch / "a.pdf")])),
        f"index, {len(web)} photos": lambda: command("index", photos, "--index", scratch / str(next(numbers))),
    }
    for photo in (web[0], large):
        size, suspect = "{}×{}".format(*Image.open(photo).size), suspect_of(photo, scratch)
        tasks |= {
            f"index, {size}": lambda photo=photo: command("index", photo, "--index", scratch / str(next(numbers))),
            f"search, {size}": lambda suspect=suspect: command("search", suspect, "--index", index),
            f"compare, {size}": lambda pair=(photo, suspect): command("compare", *pair, "--mask", scratch / "m.png"),
            f"compare in Python, {size}": lambda pair=(photo, suspect): compare(*pair),
        }
    for name, task in tasks.items():
        print(f"{name}: {seconds(task, 3):.2f} s", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        main(*map(Path, sys.argv[1:]), Path(folder))
