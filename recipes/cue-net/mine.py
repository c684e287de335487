"""Copy the honest photos that a model most suspects, so that training meets them more often.

usage: python recipes/cue-net/mine.py MODEL PHOTOS OUT
"""

import shutil
import sys
from pathlib import Path

from forensic_cli.detectors.network import peak_of
from forensic_cli.detectors.network.views import Viewer
from forensic_cli.files import require_new_folder
from forensic_cli.models.checkpoint import load_checkpoint
from forensic_cli.models.config import Preprocessing
from forensic_cli.models.device import choose_device
from forensic_cli.models.engine import Engine
from forensic_cli.synthesis.photos import PhotoLibrary, find_photos

VIEW_SIDE = 224
SHARE, COPIES = 0.08, 3


def main(model: Path, photos: Path, out: Path) -> None:
    require_new_folder(out)
    checkpoint = load_checkpoint(model).describing(preprocessing=Preprocessing(view_side=VIEW_SIDE))
    viewer, engine, library = Viewer(checkpoint), Engine(checkpoint, choose_device()), PhotoLibrary(find_photos(photos))
    scores = {}
    for photo in library.photos:
        if (pixels := library.pixels(photo)) is not None:
            (seen,) = engine([viewer.whole(pixels)])
            scores[photo.path] = seen.image_logit + peak_of(seen.logits)
    hardest = sorted(scores, key=scores.get, reverse=True)[: round(SHARE * len(scores))]
    for copy in range(COPIES):
        for path in hardest:
            target = out / str(copy) / path.relative_to(photos)  # the same name, so a held-out photo stays held out
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, target)
    print(f"{len(hardest)} of {len(scores)} photos, each {COPIES} more times")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
