"""D-Net's experiment on Columbia: the full network against plain FPN-4-C, on one seeded split of the splices.

usage: python benchmarks/columbia_protocol.py COLUMBIA OUT [SIDE [TRAINING OPTION...]]
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np

from forensic_cli.datasets.layouts import open_dataset
from forensic_cli.files import write_json

SPLIT = {"train": 125, "validation": 10, "test": 45}
NETWORKS = {"d-net": [], "fpn-4-c": ["--fixed-encoder", "none", "--no-spgfe"]}


def forensic(*arguments: object) -> str:
    command = [sys.executable, "-m", "forensic_cli", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def main(columbia: Path, out: Path, side: int, extra: list[str]) -> None:
    splices = [example for example in open_dataset(columbia.resolve()).examples if example.forged]
    order = iter(np.random.default_rng(0).permutation(len(splices)))
    for part, count in SPLIT.items():
        chosen = [splices[next(order)] for _ in range(count)]
        write_json(out / f"{part}.json", [[str(example.image), str(example.mask)] for example in chosen])
    for name, options in NETWORKS.items():
        model = out / f"{name}.safetensors"
        data = "--data", out / "train.json", "--validation-data", out / "validation.json"
        forensic(
            "train-teacher",
            "--arch",
            "d-net",
            "--preset",
            "paper",
            "--crop",
            side,
            *data,
            *options,
            *extra,
            "--out",
            model,
            "--resume",
        )
        result = json.loads(forensic("benchmark", out / "test.json", "--model", model, "--network-only", "--json"))[
            "datasets"
        ][0]
        precision, recall = result["precision"], result["recall"]
        low, high = result["intervals"]["pixel_f1"]
        print(
            f"{name}: precision {precision:.3f}, recall {recall:.3f}, "
            f"their harmonic mean {2 * precision * recall / (precision + recall or 1):.3f}, "
            f"mean F1 {result['pixel_f1']:.3f} [{low:.3f}, {high:.3f}], trivial {result['baselines']['pixel_f1']:.3f}"
        )


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]) if sys.argv[3:] else 512, sys.argv[4:])
