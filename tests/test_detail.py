import numpy as np
import pytest
from helpers import box

from forensic_cli.detectors.detail import DetailDetector
from forensic_cli.detectors.interface import Setup, Subject
from forensic_cli.errors import CheckpointError
from forensic_cli.imaging.loader import Picture
from forensic_cli.models.checkpoint import load_checkpoint, save_checkpoint
from forensic_cli.models.config import Preprocessing
from forensic_cli.models.prediction import Prediction
from forensic_cli.models.shipped import WeightsFile

SHAPE = 200, 300
CHARACTER, FAINTER = box(SHAPE, 50, 60, 20, 14), box(SHAPE, 120, 200, 20, 14)


def detector(path):
    return DetailDetector(Setup(WeightsFile.of(path, path.parent).model_dump(), path.parent))


@pytest.mark.parametrize(
    ("overlay", "expected"), [(np.zeros(SHAPE, bool), CHARACTER), (box(SHAPE, 40, 50, 40, 34), FAINTER)]
)
def test_only_the_oddest_character_outside_overlays_is_marked(model, tmp_path, overlay, expected):
    native = load_checkpoint(model).describing(preprocessing=Preprocessing(view_side=400, tiles=False, native=True))
    save_checkpoint(tmp_path / "m.safetensors", native)
    logits = np.select([CHARACTER, FAINTER], [5, 0.5], -5).astype(np.float32)
    subject = Subject(Picture(np.zeros((*SHAPE, 3), np.uint8)), "document", overlay)
    trace = detector(tmp_path / "m.safetensors").finish(subject, [Prediction(logits, np.zeros((1, 1, 3)), 0)])
    assert trace.strength == pytest.approx(logits[expected].max(), abs=0.2)
    assert trace.region[expected].mean() > 0.7 < expected[trace.region].mean()


def test_a_network_that_sees_shrunk_pictures_is_refused(model):
    with pytest.raises(CheckpointError, match="--details"):
        detector(model)
