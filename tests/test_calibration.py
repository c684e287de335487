import numpy as np
import pytest
from helpers import box, read

from forensic_cli.models.checkpoint import load_checkpoint
from forensic_cli.pipeline.bundle import Bar, open_kit, with_network
from forensic_cli.pipeline.fitting.calibration import fit_calibration
from forensic_cli.pipeline.fitting.fit import fused_votes
from forensic_cli.pipeline.fitting.looking import Observation
from forensic_cli.pipeline.marking import Marking
from forensic_cli.pipeline.regions import find_regions
from forensic_cli.pipeline.votes import Reading, judge
from forensic_cli.synthesis.cases import HONEST_VERSIONS, Case, CaseMaker
from forensic_cli.synthesis.photos import find_photos


def honest(score, **readings):
    return Observation("original", "photo", {"network": Reading(score, 0)} | readings)


def calibrated_on(model, observations):
    return with_network(open_kit(), model, fit_calibration(open_kit(), model, observations)).bundle


def verdict_of(bundle, observation):
    return judge(bundle.bars["photo"], fused_votes(bundle, observation))


def test_thresholds_give_the_promised_rates_on_new_pictures_with_cues(model):
    rng = np.random.default_rng(0)

    def honest_pictures():
        for _ in range(20_000):
            look_alike = {"copy-move": Reading(rng.exponential(2), 0.3)} if rng.random() < 0.2 else {}
            yield honest(rng.gumbel(), **look_alike)

    bundle = calibrated_on(model, list(honest_pictures()))
    verdicts = [verdict_of(bundle, each)[0] for each in honest_pictures()]
    assert verdicts.count("forged") / len(verdicts) == pytest.approx(0.01, abs=0.003)
    assert verdicts.count("no-evidence") / len(verdicts) == pytest.approx(0.9, abs=0.01)


def test_the_score_rises_through_its_landmarks():
    scores = [judge(Bar(inconclusive=-1, forged=2, may_accuse=True), fused)[1] for fused in (-np.inf, -1, 2, 1e6)]
    assert scores == pytest.approx([0, 1 / 11, 0.5, 1])


def test_too_few_photos_can_accuse_nobody(model):
    verdict, score = verdict_of(calibrated_on(model, list(map(honest, np.linspace(0, 1, 99)))), honest(1.1))
    assert verdict == "inconclusive"
    assert score < 0.5


def test_honest_versions_are_re_saved_cropped_and_shrunk(photos):
    found = find_photos(photos)
    made = {version: CaseMaker(found, 0)(Case(found[1], "photo", version, 0)) for version in HONEST_VERSIONS}
    versions, photo = {version: picture for version, (picture, _) in made.items()}, read(found[1].path)
    assert not any(mask.any() for _, mask in made.values())
    assert len({picture.sha256 for picture in versions.values()}) == len(HONEST_VERSIONS)
    assert (versions["original"].pixels == photo).all()
    assert (versions["re-saved"].pixels != photo).any()
    assert versions["re-saved"].luma_table is not None
    assert max(versions["cropped"].pixels.size, versions["messenger"].pixels.size) < photo.size


def test_calibrate_changes_thresholds_not_weights(forensic, make_model, photos):
    source = make_model(calibrated=False)
    outcome = forensic("calibrate", source, "--photos", photos, "--view-side", 70, "--out", "new.safetensors")
    before, after = load_checkpoint(source), load_checkpoint("new.safetensors")
    assert after.description.calibration.photos == 8
    assert 40 < after.description.calibration.pictures <= 48  # one shown on a screen is no longer a photo
    assert all(tensor.equal(before.network.state_dict()[name]) for name, tensor in after.network.state_dict().items())
    assert after.description.preprocessing.view_side == 70
    assert "never says forged" in outcome.err
    assert forensic("calibrate", source, "--photos", photos, "--out", source).code == 2


def test_regions_have_box_area_score_and_kind():
    small, large = box((100, 200), 5, 10, 10, 20), box((100, 200), 50, 120, 40, 60)
    kinds = np.zeros((10, 20, 3), np.float32)
    kinds[:, 10:, 2] = 3
    heatmap = (small * 153 + large * 255).astype(np.uint8)
    assert find_regions(large, heatmap, kinds, Marking(None, [], large[::2, ::2], {}))[0].kind == "copy-move"
    marking = Marking(None, [], large & False, {"one": large, "both": large | small})
    first, second = find_regions(small | large, heatmap, kinds, marking)
    assert (first.found_by, second.found_by) == (["one", "both"], ["both"])
    assert (first.box, first.area, first.score, first.kind) == ((120, 50, 180, 90), 2400, 1, "inpaint")
    assert (second.box, second.area, second.score, second.kind) == ((10, 5, 30, 15), 200, 0.6, "unknown")
