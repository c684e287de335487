"""Write real AI edits as a folder of fills: each original, and the part of it that the editor changed.

usage: python recipes/edits.py PICTURES OUT    (PICTURES is laid out as LABEL/KIND/SOURCE/FILE)
"""

import sys
from pathlib import Path

import numpy as np

from forensic_cli.datasets.collection import find_entries
from forensic_cli.imaging.loader import load_whole
from forensic_cli.imaging.operations import shrink_to
from forensic_cli.synthesis.chance import log_uniform
from forensic_cli.synthesis.fills import Fill
from forensic_cli.synthesis.pairs import load_pair


def main(pictures: Path, out: Path) -> None:
    rng = np.random.default_rng(0)
    for entry in (entry for entry in find_entries(pictures) if entry.original):
        edited = shrink_to(load_whole(entry.path).pixels, round(log_uniform(rng, 380, 640)))
        original, changed, aligned = load_pair(entry, edited)
        if aligned and 0.005 < changed.mean() < 0.6:
            Fill(out, f"{entry.source}-{entry.path.stem}").write(original, np.dstack([edited, changed * np.uint8(255)]))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
