"""False alarms on changes and overlays that another program makes, and that no training has seen.

usage: python benchmarks/imagemagick.py PHOTOS OUT [BUNDLE]    (needs ImageMagick, with Ghostscript's fonts)
"""

import json
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np

from forensic_cli.imaging.loader import load_picture
from forensic_cli.synthesis.photos import find_photos

FONTS = "Helvetica-Bold", "Times-Italic", "Palatino-Roman", "AvantGarde-Demi", "Bookman-Light", "Courier-Bold"
# The letters in braces are pixels: u is a hundredth of the picture, and x, y, X, Y are a box in it.
STEPS = {
    "equalize": "-equalize",
    "sigmoid": "-sigmoidal-contrast 6x45%",
    "sepia": "-sepia-tone 80%",
    "hue": "-modulate 105,90,115",
    "posterize": "-posterize 12",
    "despeckle": "-despeckle",
    "local contrast": "-unsharp 0x25+0.5+0",
    "lens": "-distort Barrel '0 0 0.05 0.95'",
    "polaroid": "-bordercolor white -background gray40 -polaroid 5 -flatten",
    "watermark": "-gravity center -fill '#ffffff66' -pointsize {u12} -annotate 330x330+0+0 'Northlight Stock'",
    "credit": "-gravity southeast -fill '#ffffffb0' -pointsize {u4} -annotate +{u2}+{u2} '© Harbour Press Agency'",
    "date": "-gravity southeast -fill orange -pointsize {u5} -annotate +{u3}+{u3} '2024/06/17 14:32'",
    "meme": "-gravity north -fill white -stroke black -pointsize {u8} -annotate +0+{u3} 'WHEN IT RAINS'",
    "banner": "-gravity southwest -fill white -undercolor '#b00000' -pointsize {u5} -annotate +0+{u6} ' BREAKING '",
    "logo": r"( logo: -transparent white -resize {u25}x ) -gravity northeast -geometry +{u2}+{u2} -composite",
    "frame": "-fill none -stroke lime -strokewidth {u1} -draw 'roundrectangle {x},{y} {X},{Y} {u2},{u2}'",
    "pen": "-fill none -stroke blue -strokewidth {u1} -draw 'bezier {x},{y} {X},{y} {x},{Y} {X},{Y}'",
    "highlighter": "-fill none -stroke '#ffff0070' -strokewidth {u4} -draw 'line {x},{y} {X},{y}'",
    "redaction": "-fill black -draw 'rectangle {x},{y} {X},{Y}'",
    "mosaic": "( +clone -crop {u20}x{u15}+{x}+{y} +repage -scale 10% -scale 1000% ) -geometry +{x}+{y} -composite",
}


def make(photos: Path, out: Path) -> None:
    for index, photo in enumerate(find_photos(photos)):
        rng = np.random.default_rng(index)
        height, width = load_picture(photo.path).pixels.shape[:2]
        sizes = {f"u{n}": max(1, round(n * (height * width) ** 0.5 / 100)) for n in range(1, 26)}
        x, y = (int(side * rng.uniform(0.1, 0.65)) for side in (width, height))
        sizes |= {"x": x, "y": y, "X": x + sizes["u25"], "Y": y + sizes["u12"]}
        for name, step in STEPS.items():
            (out / name).mkdir(parents=True, exist_ok=True)
            options = ["-auto-orient", "-font", rng.choice(FONTS), *shlex.split(step.format(**sizes)), "-quality", "92"]
            subprocess.run(["convert", photo.path, *options, out / name / f"{index}.jpg"], check=True)


def main(photos: str, out: str, model: str = "cue-net") -> None:
    if not Path(out).exists():
        make(Path(photos), Path(out))
    detect = [sys.executable, "-m", "forensic_cli", "detect", out, "--json", "--model", model]
    records = map(json.loads, subprocess.run(detect, stdout=subprocess.PIPE, check=True).stdout.splitlines())
    counts = Counter((Path(record["path"]).parent.name, record["verdict"]) for record in records)
    print("| Step | Forged | Inconclusive | No evidence |")
    for name in STEPS:
        print(f"| {name} |", *(f"{counts[name, verdict]} |" for verdict in ("forged", "inconclusive", "no-evidence")))


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(*sys.argv[1:])
