"""The `generated` detector in the pipeline, with small networks whose answers are set."""

import numpy as np
import pytest
import torch
from helpers import grainy
from skimage import data

from forensic_cli import Analyzer
from forensic_cli.detectors.generated.signs import judged_view, traced_view
from forensic_cli.detectors.interface import NETWORK, Subject, Trace
from forensic_cli.imaging.loader import Picture
from forensic_cli.kinds import ORIGINS
from forensic_cli.models.checkpoint import Checkpoint, save_checkpoint
from forensic_cli.models.config import CENTRED, Description, InspectorConfig, JudgeConfig, TracerConfig
from forensic_cli.models.inspector import Inspector
from forensic_cli.models.shipped import WeightsFile
from forensic_cli.models.tracer import Tracer
from forensic_cli.pipeline.bundle import Member, Vote, open_kit, shipped_bundle
from forensic_cli.pipeline.conclusion import conclude
from forensic_cli.pipeline.examination import Examiner
from forensic_cli.pipeline.fitting.fit import fit_bundle, fused_votes
from forensic_cli.pipeline.fitting.looking import Observation
from forensic_cli.pipeline.votes import Reading, judge

CAT = data.chelsea()
TRACER = TracerConfig(blocks=1)


@pytest.fixture
def bundle_of(tmp_path):
    """A bundle whose judge always answers `origin`, with about the given strength."""

    def make(origin, strength, trusted=1, tracer=TRACER):
        torch.manual_seed(0)
        inspector = Inspector(InspectorConfig(judge=JudgeConfig(width=64, blocks=1), tracer=tracer))
        if tracer:
            torch.nn.init.normal_(inspector.tracer.head.weight)
        inspector.offsets[:] = torch.tensor([strength / 2.3 if each == origin else -20 for each in ORIGINS])
        inspector.trusted[:] = trusted
        description = Description(architecture=inspector.config, preprocessing=CENTRED)
        save_checkpoint(file := tmp_path / "g.safetensors", Checkpoint(inspector, description))
        base = open_kit("cue-net-fast").bundle
        vote = Vote(slope=1, offset=base.bars["photo"].forged)
        member = Member(settings=WeightsFile.of(file, tmp_path).model_dump(), votes={"photo": vote})
        bundle = base.model_copy(update={"detectors": base.detectors | {"generated": member}})
        (tmp_path / "b.json").write_bytes(bundle.to_bytes())
        return tmp_path / "b.json"

    return make


@pytest.mark.parametrize("origin", ["generated", "redrawn"])
def test_a_generated_picture_is_marked_whole(bundle_of, origin):
    result = Analyzer(bundle_of(origin, 6), "cpu").detect(CAT)
    assert (result.verdict, result.evidence["generated"].status) == ("forged", "found")
    assert result.mask.all()
    assert [(region.kind, region.found_by) for region in result.regions] == [("generated", ["generated"])]


@pytest.mark.parametrize("tracer", [TRACER, None])
def test_a_fill_is_marked_in_part(bundle_of, tracer):
    result = Analyzer(bundle_of("filled", 6, tracer=tracer), "cpu").detect(CAT)
    assert (result.verdict, result.regions[0].found_by) == ("forged", ["generated"])
    assert 0.1 < result.mask.mean() < 0.9
    assert ("generated" in result.views) == bool(tracer)


def test_a_suspected_fill_does_not_blur_what_the_network_has_found(bundle_of):
    kit, logits = open_kit(bundle_of("filled", 0)), np.full((100, 100), -3, np.float32)
    logits[:30, :30] = 5
    leaning = np.random.default_rng(0).normal(0, 5, (9, 9)).astype(np.float32)
    seen = {NETWORK: Trace(60, logits=logits), "generated": Trace(50, leaning=leaning)}
    marking = conclude(kit.bundle, Examiner(kit, "cpu").detectors, Subject(Picture(CAT)), seen, False).marking
    assert (marking.logits > 0).mean() == pytest.approx(0.09, abs=0.01)


def test_a_faint_suspicion_of_a_fill_leaves_the_heatmap_alone(bundle_of):
    plain, beside = (Analyzer(bundle_of("filled", -2.2, trusted), "cpu").localize(CAT) for trusted in (0, 1))
    assert beside.verdict == "no-evidence"
    assert np.abs(beside.heatmap.astype(int) - plain.heatmap).max() <= 1


@pytest.mark.parametrize(("pixels", "trusted"), [(CAT, 0), (CAT[:150], 1)])
def test_a_model_at_chance_and_a_small_picture_give_no_vote(bundle_of, pixels, trusted):
    evidence = Analyzer(bundle_of("generated", 6, trusted), "cpu").detect(pixels).evidence["generated"]
    assert (evidence.status, evidence.vote, evidence.error) == ("not-applicable", None, None)


def test_a_bare_wall_is_not_judged(bundle_of):
    wall = grainy(np.full_like(CAT, 190))
    wall[:, :110] = CAT[:, :110]
    result = Analyzer(bundle_of("generated", 6), "cpu").detect(wall)
    assert (result.evidence["generated"].status, result.evidence["generated"].vote) == ("not-applicable", None)
    assert "too plain" in result.evidence["generated"].summary


def test_a_weak_vote_on_the_whole_picture_does_not_hide_a_splice(bundle_of):
    kit = open_kit(bundle_of("generated", 0))
    vote, logits = kit.bundle.detectors[NETWORK].votes["photo"], np.full((100, 100), -6, np.float32)
    logits[:30, :30] = 5
    seen = {NETWORK: Trace((kit.bundle.bars["photo"].forged + 0.2 - vote.offset) / vote.slope, logits=logits)}
    detectors = Examiner(kit, "cpu").detectors
    marked = [
        (
            conclude(kit.bundle, detectors, Subject(Picture(CAT)), seen | {"generated": Trace(s)}, False).marking.logits
            > 0
        ).mean()
        for s in (-0.5, 2)
    ]
    assert marked == pytest.approx([0.09, 1], abs=0.01)


def test_a_fit_keeps_the_promised_rate_where_honest_photos_look_more_generated_than_usual():
    def observations(seed):
        rng = np.random.default_rng(seed)
        for forged in rng.random(12000) < 0.2:
            readings = {NETWORK: Reading(rng.normal(2.5 * forged), 0), "generated": Reading(rng.normal(0, 2), 0)}
            yield Observation("forged" if forged else "original", "photo", readings)

    bundle = fit_bundle(shipped_bundle("generated-large").bundle, list(observations(0)), "test", 0.01)
    accused = {False: [], True: []}
    for each in observations(1):
        accused[each.forged].append(judge(bundle.bars["photo"], fused_votes(bundle, each))[0] == "forged")
    assert np.mean(accused[False]) < 0.014
    assert np.mean(accused[True]) > 0.3
    assert list(bundle.detectors["generated"].votes) == ["photo"]


@pytest.mark.parametrize("shape", [(200, 200), (200, 9000), (333, 517), (3000, 4000)])
def test_any_shape_is_traced_whole_and_judged_as_a_square(shape):
    view = traced_view(np.zeros((*shape, 3), np.uint8))
    assert view.shape[:2] == shape if shape[0] * shape[1] < 1 << 20 else view.size / 3 < 1.06e6
    assert judged_view(view, 224).shape == (224, 224, 3)
    with torch.device("meta"):
        maps = Tracer(TracerConfig(blocks=1))(torch.zeros(1, 3, *view.shape[:2])).kind
    assert maps.shape[2:] == tuple(side // 14 for side in view.shape[:2])


def test_a_window_of_the_tracer_keeps_its_place():
    tracer, pictures = Tracer(TracerConfig(blocks=1)).eval(), torch.zeros(2, 3, 252, 378)
    torch.nn.init.normal_(tracer.head.weight)
    pictures[1, :, 150:230, 150:230] = torch.randn(3, 80, 80)
    before, after = tracer(pictures).mask[:, 0]
    changed = torch.nonzero((after - before).abs() > 1e-4)
    assert (changed.amin(0).tolist(), changed.amax(0).tolist()) == ([9, 9], [17, 17])
