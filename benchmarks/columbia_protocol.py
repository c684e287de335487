"""D-Net's experiment on Columbia, on one seeded split of the splices, at the paper's 512×384.

usage: python benchmarks/columbia_protocol.py COLUMBIA OUT [TRAINING OPTION...]
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np

from forensic_cli.datasets.layouts import open_dataset
from forensic_cli.datasets.masks import load_example
from forensic_cli.files import write_atomically, write_json
from forensic_cli.imaging.operations import encode, encode_png, resize, resize_mask

SPLIT = {"train": 125, "validation": 10, "test": 45}
SHAPE = 384, 512


def forensic(*arguments: object) -> str:
    command = [sys.executable, "-m", "forensic_cli", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def write_resized(example, folder: Path) -> list[str]:
    picture, mask, _ = load_example(example)
    names = [f"images/{example.image.stem}.bmp", f"masks/{example.image.stem}.png"]
    write_atomically(folder / names[0], encode(resize(picture.pixels, SHAPE), "BMP"))
    write_atomically(folder / names[1], encode_png(resize_mask(mask, SHAPE)))
    return names


def main(columbia: Path, out: Path, options: list[str]) -> None:
    splices = [example for example in open_dataset(columbia).examples if example.forged]
    order = iter(np.random.default_rng(0).permutation(len(splices)))
    for part, count in SPLIT.items():
        write_json(out / f"{part}.json", [write_resized(splices[next(order)], out) for _ in range(count)])
    model = out / "model.safetensors"
    data = "--data", out / "train.json", "--validation-data", out / "validation.json"
    network = () if "--init" in options else ("--arch", "d-net")
    forensic("train-teacher", *network, "--crop", 443, "--aspect", 4 / 3, *data, *options, "--out", model, "--resume")
    report = json.loads(forensic("benchmark", out / "test.json", "--model", model, "--network-only", "--json"))
    result = report["datasets"][0]
    precision, recall = result["precision"], result["recall"]
    low, high = result["intervals"]["pixel_f1"]
    print(
        f"precision {precision:.3f}, recall {recall:.3f}, "
        f"their harmonic mean {2 * precision * recall / (precision + recall or 1):.3f}, "
        f"mean F1 {result['pixel_f1']:.3f} [{low:.3f}, {high:.3f}], trivial {result['baselines']['pixel_f1']:.3f}"
    )


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
