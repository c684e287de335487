import numpy as np
import pytest
from helpers import box

from forensic_cli.imaging.loader import Picture
from forensic_cli.inference.calibration import fit_calibration, honest_versions, judge
from forensic_cli.inference.fusion import Reading, Readings, cast_votes, fuse
from forensic_cli.inference.regions import find_regions
from forensic_cli.models.checkpoint import load_checkpoint


def calibrated_on(scores):
    return fit_calibration({"original": [Readings(score, {}) for score in scores]})


def verdict_of(calibration, readings):
    return judge(calibration, fuse(cast_votes(readings, calibration.network)))


def test_thresholds_give_the_promised_rates_on_new_pictures_with_cues():
    rng = np.random.default_rng(0)

    def honest_pictures():
        for _ in range(20_000):
            look_alike = {"copy-move": Reading(rng.exponential(2), 0.3)} if rng.random() < 0.2 else {}
            yield Readings(rng.gumbel(), look_alike)

    calibration = fit_calibration({"original": list(honest_pictures())})
    verdicts = [verdict_of(calibration, readings)[0] for readings in honest_pictures()]
    assert verdicts.count("forged") / len(verdicts) == pytest.approx(0.01, abs=0.003)
    assert verdicts.count("no-evidence") / len(verdicts) == pytest.approx(0.9, abs=0.01)


def test_the_score_rises_through_its_landmarks():
    calibration = calibrated_on(np.linspace(0, 1, 1001))
    scores = [
        judge(calibration, raw)[1] for raw in (-1e6, calibration.fused.inconclusive, calibration.fused.forged, 1e6)
    ]
    assert scores == pytest.approx([0, 1 / 11, 0.5, 1])


def test_too_few_photos_can_accuse_nobody():
    verdict, score = verdict_of(calibrated_on(np.linspace(0, 1, 99)), Readings(1.1, {}))
    assert verdict == "inconclusive"
    assert score < 0.5


def test_honest_versions_are_re_saved_cropped_and_shrunk(photo):
    versions = dict(honest_versions(np.random.default_rng(0), Picture(photo)))
    assert (versions["original"].pixels == photo).all()
    assert (versions["re-saved"].pixels != photo).any()
    assert versions["re-saved"].luma_table is not None
    assert max(versions["cropped"].pixels.size, versions["messenger"].pixels.size) < photo.size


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
    heatmap = (small * 153 + large * 255).astype(np.uint8)
    assert find_regions(large, heatmap, kinds, cloned=large[::2, ::2])[0].kind == "copy-move"
    first, second = find_regions(small | large, heatmap, kinds, cloned=np.zeros((5, 5), bool))
    assert (first.box, first.area, first.score, first.kind) == ((120, 50, 180, 90), 2400, 1, "inpaint")
    assert (second.box, second.area, second.score, second.kind) == ((10, 5, 30, 15), 200, 0.6, "unknown")
