"""Copy the honest photos that a model most suspects, so that training meets them more often.

usage: python benchmarks/default_model/mine.py MODEL PHOTOS OUT
"""

import shutil
import sys
from pathlib import Path

from forensic_cli.files import require_new_folder
from forensic_cli.inference.engine import Engine
from forensic_cli.inference.predictor import Predictor
from forensic_cli.models.checkpoint import load_checkpoint
from forensic_cli.models.config import Preprocessing
from forensic_cli.models.device import choose_device
from forensic_cli.synthesis.photos import PhotoLibrary, find_photos

VIEW_SIDE = 224
SHARE, COPIES = 0.08, 3


def main(model: Path, photos: Path, out: Path) -> None:
    require_new_folder(out)
    checkpoint = load_checkpoint(model).describing(preprocessing=Preprocessing(view_side=VIEW_SIDE))
    predictor, library = Predictor(checkpoint, Engine(checkpoint, choose_device())), PhotoLibrary(find_photos(photos))
    scores = {
        photo.path: predictor.whole_pass(pixels).raw_score
        for photo in library.photos
        if (pixels := library.pixels(photo)) is not None
    }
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
