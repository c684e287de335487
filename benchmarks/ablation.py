"""What each detector adds: the default bundle's figures without its vote. The thresholds stay.

usage: python benchmarks/ablation.py DATASET...
"""

import sys
from collections import defaultdict
from pathlib import Path

from forensic_cli.datasets.layouts import open_dataset
from forensic_cli.datasets.masks import load_example
from forensic_cli.detectors.interface import NETWORK
from forensic_cli.evaluation.answers import Answer
from forensic_cli.evaluation.scoring import score_image
from forensic_cli.evaluation.summary import summarise
from forensic_cli.models.prediction import to_heatmap
from forensic_cli.pipeline.bundle import Member, open_kit
from forensic_cli.pipeline.conclusion import conclude
from forensic_cli.pipeline.examination import Examiner
from forensic_cli.results import MARKED


def variants(bundle):
    def silencing(names):
        silent = {name: Member(settings=bundle.detectors[name].settings) for name in names}
        return bundle.model_copy(update={"detectors": bundle.detectors | silent})

    others = [name for name, member in bundle.detectors.items() if member.votes and name != NETWORK]
    return {"as shipped": bundle, "network alone": silencing(others)} | {f"without {n}": silencing([n]) for n in others}


def main(paths):
    kit = open_kit()
    examiner, bundles = Examiner(kit, "cpu"), variants(kit.bundle)
    print("| Set | Voters | Pixel F1 | Image AUC | Forgeries called forged | Authentic called forged |")
    for dataset in map(open_dataset, paths):
        rows = defaultdict(list)
        for example in dataset.examples:
            picture, truth, _ = load_example(example)
            seen = examiner.detectors, *examiner.look(picture)
            for variant, bundle in bundles.items():
                verdict, score, marking, _ = conclude(bundle, *seen, example.marks_source)
                heatmap = to_heatmap(marking.logits, picture.pixels.shape[:2])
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
