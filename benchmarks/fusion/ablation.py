"""What each cue adds: the default model's figures without it, or with it if it has no vote. The thresholds stay.

usage: python benchmarks/fusion/ablation.py DATASET...
"""

import sys
from collections import defaultdict
from pathlib import Path

import torch

from forensic_cli.cues.examination import CUES, examine
from forensic_cli.datasets.layouts import open_dataset
from forensic_cli.datasets.masks import load_example
from forensic_cli.evaluation.answers import Answer
from forensic_cli.evaluation.scoring import score_image
from forensic_cli.evaluation.summary import summarise
from forensic_cli.inference.conclusion import conclude
from forensic_cli.inference.engine import Engine
from forensic_cli.inference.fusion import NETWORK, VOTERS
from forensic_cli.inference.prediction import to_heatmap
from forensic_cli.inference.predictor import Predictor
from forensic_cli.models.checkpoint import load_checkpoint
from forensic_cli.models.shipped import DEFAULT_MODEL, locate_model
from forensic_cli.results import MARKED

VARIANTS = {"as shipped": set(VOTERS), "network alone": {NETWORK}}
VARIANTS |= {f"{'without' if cue in VOTERS else 'with'} {cue}": set(VOTERS) ^ {cue} for cue in CUES}


def main(paths):
    checkpoint = load_checkpoint(locate_model(DEFAULT_MODEL))
    predictor = Predictor(checkpoint, Engine(checkpoint, torch.device("cpu")))
    calibration = checkpoint.description.calibration
    print("| Set | Voters | Pixel F1 | Image AUC | Forgeries called forged | Authentic called forged |")
    for dataset in map(open_dataset, paths):
        rows = defaultdict(list)
        for example in dataset.examples:
            picture, truth, _ = load_example(example)
            seen = predictor.predict(picture.pixels), examine(picture), picture.pixels.shape[:2]
            for variant, voters in VARIANTS.items():
                verdict, score, marking, _ = conclude(calibration, *seen, example.marks_source, voters)
                heatmap = to_heatmap(marking.logits, seen[2])
                answer = Answer(heatmap, heatmap >= MARKED, score, verdict)
                rows[variant].append(score_image(example.image.name, example.kind, truth, answer, []))
        for variant, its_rows in rows.items():
            figures = summarise(its_rows, seed=0)
            called = [sum(row.verdict == "forged" for row in its_rows if row.forged == label) for label in (1, 0)]
            cells = dataset.name, variant, *(f"{figures[name]:.3f}" for name in ("pixel_f1", "image_auc")), *called
            print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(list(map(Path, sys.argv[1:])))
