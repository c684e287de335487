"""Each judge on the pictures of a generator, when none of them is left in its training.

usage: python benchmarks/unseen_generators.py PICTURES WORK KIND[,KIND]...    (those of a finished `train-generated`)
"""

import sys
from pathlib import Path

import numpy as np

from forensic_cli.datasets.collection import HONEST
from forensic_cli.evaluation.origins import separation
from forensic_cli.kinds import GENERATED, ORIGINS
from forensic_cli.models.device import choose_device
from forensic_cli.training.generated.material import Workshop
from forensic_cli.training.generated.run import GeneratedRun


def main(pictures, work, *families):
    run = GeneratedRun(Path(pictures), Workshop(Path(work)), choose_device(), 1)
    taught, unseen = run.entries, run.unseen
    print("| Left out | Pictures | Small: AUC / above 98% of honest | Large |")
    for family in families:
        own = {
            entry
            for entry in taught + unseen
            if entry.label != HONEST and entry.kind.startswith(tuple(family.split(",")))
        }
        run.entries = [entry for entry in taught if entry not in own]
        run.unseen = [entry for entry in taught + unseen if entry in own and entry.label == GENERATED]
        run.unseen += [entry for entry in unseen if entry.label == HONEST]
        entries, judges = run.train_judges()
        honest = np.array([entry.label == HONEST for entry in entries])
        scores = [logits[:, ORIGINS.index(GENERATED)] for _, logits in judges]
        print(
            "|",
            family,
            "|",
            (~honest).sum(),
            "|",
            *(f"{separation(s[~honest], s[honest])} |" for s in scores),
            flush=True,
        )


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
