"""The Python interface: load a model once, analyse many pictures."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from forensic_cli.errors import CheckpointError, ImageError
from forensic_cli.files import sha256_of
from forensic_cli.imaging.content import why_unjudgeable
from forensic_cli.imaging.loader import Picture, load_picture
from forensic_cli.imaging.operations import shape_of
from forensic_cli.inference.calibration import judge
from forensic_cli.inference.predictor import Predictor
from forensic_cli.inference.regions import find_regions, suspect_mask
from forensic_cli.models.checkpoint import load_checkpoint
from forensic_cli.models.device import choose_device
from forensic_cli.models.shipped import DEFAULT_MODEL, locate_model
from forensic_cli.results import MARKED, Evidence, Finding, ModelIdentity, Result, Verdict

# A path, a file's bytes, or an H×W×3 uint8 RGB array.
ImageSource = str | os.PathLike[str] | bytes | np.ndarray | Picture

_EVIDENCE = {
    Verdict.FORGED: Evidence(
        Finding.FOUND,
        "Part of the picture looks pasted in or retouched. About 1 honest photo in 100 looks this suspect.",
    ),
    Verdict.INCONCLUSIVE: Evidence(
        Finding.FOUND,
        "Part of the picture looks unusual, but so does about 1 honest photo in 10. This alone shows nothing.",
    ),
    Verdict.NO_EVIDENCE: Evidence(
        Finding.NOT_FOUND, "Nothing stands out more than in honest photos. A careful edit can still go unseen."
    ),
}


class Analyzer:
    """`model` is the name of a shipped model or a checkpoint's path; `device` is auto, cpu, cuda or mps."""

    def __init__(self, model: str | Path = DEFAULT_MODEL, device: str = "auto") -> None:
        self.model_path = locate_model(model)
        checkpoint = load_checkpoint(self.model_path)
        if checkpoint.description.calibration is None:
            raise CheckpointError(
                f"{self.model_path} is not calibrated, so it can give no verdict: "
                "run `forensic calibrate` on it with a folder of authentic photos"
            )
        self.calibration = checkpoint.description.calibration
        self.model = identify_model(self.model_path)
        self._predictor = Predictor(checkpoint, choose_device(device))

    def detect(self, image: ImageSource) -> Result:
        """The verdict, with a mask that is empty exactly when the verdict is `no-evidence`."""
        return self._analyse(_as_picture(image), follow_verdict=True)

    def localize(self, image: ImageSource) -> Result:
        """Where the edit would be, whatever the verdict: the mask is the heatmap at 0.5."""
        return self._analyse(_as_picture(image), follow_verdict=False)

    def _analyse(self, picture: Picture, follow_verdict: bool) -> Result:
        shape = shape_of(picture.pixels)
        blank = Result(
            verdict=Verdict.NO_EVIDENCE,
            score=0.0,
            heatmap=np.zeros(shape, np.uint8),
            mask=np.zeros(shape, bool),
            regions=[],
            evidence={},
            model=self.model,
            sha256=picture.sha256,
            frame=picture.frame,
            frames=picture.frames,
        )
        if why := why_unjudgeable(picture.pixels):
            return replace(blank, evidence={"network": Evidence(Finding.NOT_APPLICABLE, why)})
        prediction = self._predictor.predict(picture.pixels)
        verdict, score = judge(self.calibration, prediction.raw_score)
        heatmap = prediction.heatmap(shape)
        if not follow_verdict:
            mask = heatmap >= MARKED
        else:
            mask = blank.mask if verdict is Verdict.NO_EVIDENCE else suspect_mask(heatmap)
        regions = find_regions(mask, heatmap, prediction.kinds)
        evidence = {"network": _EVIDENCE[verdict]}
        return replace(
            blank, verdict=verdict, score=score, heatmap=heatmap, mask=mask, regions=regions, evidence=evidence
        )


def identify_model(path: Path) -> ModelIdentity:
    return ModelIdentity(path.stem, sha256_of(path))


def _as_picture(image: ImageSource) -> Picture:
    if isinstance(image, Picture):
        return image
    if not isinstance(image, np.ndarray):
        return load_picture(image if isinstance(image, bytes) else Path(image))
    if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or not image.size:
        raise ImageError(f"an array must be H×W×3 uint8 RGB, not {image.shape} {image.dtype}")
    return Picture(np.ascontiguousarray(image))
