"""The Python interface: load a model once, analyse many pictures."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from forensic_cli.cues.examination import CUES, Examination, examine, traces_in
from forensic_cli.errors import CheckpointError, ImageError
from forensic_cli.imaging.content import why_unjudgeable
from forensic_cli.imaging.loader import Picture, load_picture
from forensic_cli.imaging.operations import shape_of
from forensic_cli.inference.conclusion import conclude
from forensic_cli.inference.engine import Engine
from forensic_cli.inference.fusion import NETWORK
from forensic_cli.inference.padding import pad_result
from forensic_cli.inference.prediction import Prediction, sigmoid, to_heatmap
from forensic_cli.inference.predictor import Predictor, RunNetwork
from forensic_cli.inference.regions import find_regions, suspect_mask
from forensic_cli.models.checkpoint import load_checkpoint
from forensic_cli.models.device import choose_device
from forensic_cli.models.shipped import DEFAULT_MODEL, identify_model, locate_model
from forensic_cli.provenance.reader import read_provenance
from forensic_cli.results import MARKED, Evidence, Finding, Provenance, Result, Verdict

# A path, a file's bytes, or an H×W×3 uint8 RGB array.
ImageSource = str | os.PathLike[str] | bytes | np.ndarray | Picture


class Analyzer:
    """`model` is the name of a shipped model or a checkpoint's path; `device` is auto, cpu, cuda or mps."""

    def __init__(
        self, model: str | Path = DEFAULT_MODEL, device: str = "auto", *, _shared_gpu: RunNetwork | None = None
    ) -> None:
        self.model_path = locate_model(model)
        checkpoint = load_checkpoint(self.model_path)
        if checkpoint.description.calibration is None:
            raise CheckpointError(
                f"{self.model_path} is not calibrated, so it can give no verdict: "
                "run `forensic calibrate` on it with a folder of authentic photos"
            )
        self.calibration = checkpoint.description.calibration
        self.model = identify_model(self.model_path)
        chosen = choose_device(device)
        self._overlap = chosen.type != "cpu" or _shared_gpu is not None
        self._predictor = Predictor(checkpoint, _shared_gpu or Engine(checkpoint, chosen))

    def detect(self, image: ImageSource, mark_source: bool = False, gps: bool = False) -> Result:
        """The verdict, with a mask that is empty exactly when the verdict is `no-evidence`.

        `mark_source` marks a copy's source too, and `gps` adds the photo's position to its provenance.
        """
        return self._analyse(_as_picture(image), mark_source, gps, follow_verdict=True)

    def localize(self, image: ImageSource, mark_source: bool = False, gps: bool = False) -> Result:
        """Where the edit would be, whatever the verdict: the mask is the heatmap at 0.5."""
        return self._analyse(_as_picture(image), mark_source, gps, follow_verdict=False)

    def _analyse(self, picture: Picture, mark_source: bool, gps: bool, follow_verdict: bool) -> Result:
        result = self._judge(picture.intact_part(), read_provenance(picture, gps), mark_source, follow_verdict)
        return pad_result(result, picture.intact, shape_of(picture.pixels)) if picture.intact else result

    def _judge(self, picture: Picture, provenance: Provenance, mark_source: bool, follow_verdict: bool) -> Result:
        shape = shape_of(picture.pixels)
        blank = Result(
            verdict=Verdict.NO_EVIDENCE,
            score=0.0,
            heatmap=np.zeros(shape, np.uint8),
            mask=np.zeros(shape, bool),
            regions=[],
            copies=[],
            evidence={},
            views={},
            provenance=provenance,
            model=self.model,
            sha256=picture.sha256,
            frame=picture.frame,
            frames=picture.frames,
            damage=picture.damage,
        )
        if why := why_unjudgeable(picture.pixels):
            return replace(blank, evidence=dict.fromkeys((NETWORK, *CUES), Evidence(Finding.NOT_APPLICABLE, why)))
        prediction, examination = self._look(picture)
        verdict, score, marking, evidence = conclude(self.calibration, prediction, examination, shape, mark_source)
        heatmap = to_heatmap(marking.logits, shape)
        if not follow_verdict:
            mask = heatmap >= MARKED
        else:
            mask = blank.mask if verdict is Verdict.NO_EVIDENCE else suspect_mask(heatmap)
        return replace(
            blank,
            verdict=verdict,
            score=score,
            heatmap=heatmap,
            mask=mask,
            regions=find_regions(mask, heatmap, prediction.kinds, marking.cloned),
            copies=marking.copies,
            evidence=evidence,
            views={NETWORK: sigmoid(prediction.logits)} | {n: t.view for n, t in traces_in(examination).items()},
        )

    def _look(self, picture: Picture) -> tuple[Prediction, Examination]:
        if not self._overlap:
            return self._predictor.predict(picture.pixels), examine(picture)
        with ThreadPoolExecutor(1) as beside:  # the cues use the CPU while the network uses the GPU
            examination = beside.submit(examine, picture)
            return self._predictor.predict(picture.pixels), examination.result()


def _as_picture(image: ImageSource) -> Picture:
    if isinstance(image, Picture):
        return image
    if not isinstance(image, np.ndarray):
        return load_picture(image if isinstance(image, bytes) else Path(image))
    if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or not image.size:
        raise ImageError(f"an array must be H×W×3 uint8 RGB, not {image.shape} {image.dtype}")
    return Picture(np.ascontiguousarray(image))
