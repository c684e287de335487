import numpy as np
import pytest
from helpers import box

from forensic_cli.inference.calibration import fit_calibration, honest_versions, judge
from forensic_cli.inference.regions import find_regions
from forensic_cli.models.checkpoint import load_checkpoint


def test_thresholds_give_the_promised_rates_on_new_scores():
    rng = np.random.default_rng(0)
    calibration = fit_calibration({"original": list(rng.gumbel(size=20_000))})
    verdicts = [judge(calibration, score)[0] for score in rng.gumbel(size=20_000)]
    assert verdicts.count("forged") / len(verdicts) == pytest.approx(0.01, abs=0.003)
    assert verdicts.count("no-evidence") / len(verdicts) == pytest.approx(0.9, abs=0.01)


def test_the_score_rises_through_its_landmarks():
    calibration = fit_calibration({"original": list(np.linspace(0, 1, 1001))})
    scores = [judge(calibration, raw)[1] for raw in (-1e6, calibration.inconclusive, calibration.forged, 1e6)]
    assert scores == pytest.approx([0, 1 / 11, 0.5, 1])


def test_too_few_photos_can_accuse_nobody():
    calibration = fit_calibration({"original": list(np.linspace(0, 1, 99)), "cropped": list(np.linspace(0, 1, 99))})
    verdict, score = judge(calibration, 1.1)
    assert verdict == "inconclusive"
    assert score < 0.5


def test_honest_versions_are_re_saved_cropped_and_shrunk(photo):
    versions = dict(honest_versions(np.random.default_rng(0), photo))
    assert (versions["original"] == photo).all()
    assert (versions["re-saved"] != photo).any()
    assert max(versions["cropped"].size, versions["messenger"].size) < photo.size


def test_calibrate_changes_thresholds_not_weights(forensic, make_model, photos):
    source = make_model(calibrated=False)
    outcome = forensic("calibrate", source, "--photos", photos, "--view-side", 70, "--out", "new.safetensors")
    before, after = load_checkpoint(source), load_checkpoint("new.safetensors")
    assert (after.description.calibration.photos, after.description.calibration.pictures) == (8, 32)
    assert all(tensor.equal(before.network.state_dict()[name]) for name, tensor in after.network.state_dict().items())
    assert after.description.preprocessing.view_side == 70
    assert "never says forged" in outcome.err
    assert forensic("calibrate", source, "--photos", photos, "--out", source).code == 2


def test_regions_have_box_area_score_and_kind():
    small, large = box((100, 200), 5, 10, 10, 20), box((100, 200), 50, 120, 40, 60)
    kinds = np.zeros((10, 20, 3), np.float32)
    kinds[:, 10:, 2] = 3
    first, second = find_regions(small | large, (small * 153 + large * 255).astype(np.uint8), kinds)
    assert (first.box, first.area, first.score, first.kind) == ((120, 50, 180, 90), 2400, 1, "inpaint")
    assert (second.box, second.area, second.score, second.kind) == ((10, 5, 30, 15), 200, 0.6, "unknown")
