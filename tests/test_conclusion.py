"""The verdict, the mask and the evidence, from made-up network maps and real cues."""

import numpy as np
import pytest
from helpers import box, cloned, read, save
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage import data

from forensic_cli.detectors.interface import Subject, Trace
from forensic_cli.detectors.jpeg_grid import JpegGrid
from forensic_cli.evaluation.metrics import overlap
from forensic_cli.imaging.loader import Picture
from forensic_cli.imaging.operations import resize_mask
from forensic_cli.pipeline.bundle import open_kit
from forensic_cli.pipeline.conclusion import conclude
from forensic_cli.pipeline.examination import Examiner
from forensic_cli.pipeline.marking import mark
from forensic_cli.results import Evidence, Finding

SCENE = data.chelsea()
SHAPE = SCENE.shape[:2]
SOURCE = box(SHAPE, 70, 120, 90, 90)
FORGERY, TARGET = cloned(SCENE, SOURCE, (203, 85))
PATCH = box(SHAPE, 200, 20, 80, 80)


@pytest.fixture(scope="module")
def examiner():
    return Examiner(open_kit(), "cpu")


def concluded(examiner, by_network, cues):
    return conclude(
        open_kit().bundle, examiner.detectors, Subject(Picture(SCENE)), {"network": by_network} | cues, False
    )


def network(level, region=None):
    logits = np.where(False if region is None else region, level, np.full(SHAPE, -6)).astype(np.float32)
    return Trace(level, logits=logits)


def trace(strength, region=PATCH):
    return Trace(strength, region, region.astype(np.float32)) if strength else Trace()


def test_the_copy_is_marked_and_its_source_only_on_request(forensic, tmp_path):
    image = save(tmp_path / "a.png", FORGERY)
    (record,) = forensic("detect", image, "--mask", "copy.png", "--json").records
    forensic("detect", image, "--mask", "both.png", "--mark-source")
    assert (record["verdict"], record["evidence"]["copy-move"]["status"]) == ("forged", "found")
    assert record["regions"][0]["kind"] == "copy-move"
    assert record["copies"] == [
        {
            "source": pytest.approx([120, 70, 210, 160], abs=5),
            "target": pytest.approx([323, 155, 413, 245], abs=5),
            "directed": True,
        }
    ]
    assert overlap(read("copy.png") > 0, TARGET).f1 > 0.9
    assert overlap(read("both.png") > 0, TARGET | SOURCE).f1 > 0.9


def test_both_regions_are_marked_where_nothing_tells_them_apart(examiner):
    ground = np.random.default_rng(0).integers(100, 156, (*SHAPE, 3), np.uint8)
    found = examiner.examine(Subject(Picture(cloned(ground, SOURCE, (203, 85))[0])), ["copy-move"])
    marking = concluded(examiner, network(-6), found).marking
    assert [copy.directed for copy in marking.copies] == [False]
    assert overlap(marking.logits > 0, SOURCE | TARGET).f1 > 0.9


def test_a_benchmark_marks_the_source_where_its_masks_do(forensic, tmp_path):
    save(tmp_path / "set/a.png", FORGERY)
    save(tmp_path / "set/both.png", SOURCE | TARGET)
    (tmp_path / "set/manifest.csv").write_text("image,mask,kind,marks\na.png,both.png,copy-move,edit+source\n")
    assert forensic("benchmark", "set", "--json").records[0]["datasets"][0]["pixel_f1"] > 0.9


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(level=st.floats(-8, 12), strengths=st.lists(st.floats(0, 5), min_size=4, max_size=4))
def test_verdict_mask_and_evidence_agree(examiner, level, strengths):
    names = "jpeg-grid", "double-jpeg", "demosaicing", "noise"
    cues = {name: trace(strength) for name, strength in zip(names, strengths, strict=True)}
    verdict, score, marking, evidence = concluded(examiner, network(level, TARGET), cues)
    found = {name for name, each in evidence.items() if each.status == "found"}
    assert bool(found) == bool(found - {"noise"}) == (verdict != "no-evidence")
    assert (score >= 0.5) == (verdict == "forged")
    if found - {"network"}:
        assert resize_mask(marking.logits > 0, SHAPE)[PATCH].all()


def test_a_cue_that_does_not_apply_or_has_no_vote_changes_nothing(examiner):
    def score(cues):
        return concluded(examiner, network(4, TARGET), cues).score

    absent = Evidence(Finding.NOT_APPLICABLE, "No.")
    assert score({}) == score({"jpeg-grid": absent}) == score({"jpeg-grid": trace(0)}) == score({"noise": trace(9)})
    assert score({"jpeg-grid": trace(3)}) > score({})


def test_a_failing_cue_is_reported_and_the_others_run(forensic, tmp_path, monkeypatch):
    monkeypatch.setattr(JpegGrid, "finish", lambda *_: 1 / 0)
    outcome = forensic("detect", save(tmp_path / "a.png", FORGERY), "--json")
    evidence = outcome.records[0]["evidence"]
    assert (evidence["jpeg-grid"]["status"], evidence["jpeg-grid"]["error"]) == ("not-applicable", "division by zero")
    assert evidence["copy-move"]["status"] == "found"
    assert "the jpeg-grid check failed" in outcome.err


def test_the_mask_leaves_out_what_the_verdict_does_not_rest_on(examiner):
    faint = network(0.5, TARGET)
    verdict, _, marking, evidence = concluded(examiner, faint, {"double-jpeg": trace(5)})
    assert (verdict, evidence["network"].status) == ("forged", "not-found")
    assert overlap(marking.logits > 0, PATCH).f1 > 0.98
    both = concluded(examiner, network(12, TARGET), {"double-jpeg": trace(5)})
    assert overlap(both.marking.logits > 0, PATCH | TARGET).f1 > 0.98


def test_without_evidence_the_map_shows_the_best_vote_that_has_a_place(examiner):
    seen = {"network": network(1.0), "double-jpeg": trace(0.01)}
    subject = Subject(Picture(SCENE), overlay_logits=np.ones((1, 1), np.float32))  # weakens the patch's vote
    verdict, _, marking, evidence = conclude(open_kit().bundle, examiner.detectors, subject, seen, False)
    assert (verdict, evidence["double-jpeg"].vote < evidence["network"].vote) == ("no-evidence", True)
    assert overlap(marking.logits > 0, PATCH).f1 > 0.98


def test_the_sentence_says_how_strong_the_evidence_is(examiner):
    bundle = open_kit().bundle
    bar, vote = bundle.bars["photo"], bundle.detectors["network"].votes["photo"]
    levels = bar.forged + 0.1, bar.forged - 0.1, bar.inconclusive - 0.1
    for level, sentence in zip(levels, examiner.detectors["network"].sentences, strict=True):
        strength = (level - vote.offset) / vote.slope
        evidence = concluded(examiner, network(strength, TARGET), {}).evidence["network"]
        assert evidence.summary == sentence
        assert (evidence.strength, evidence.vote) == pytest.approx((strength, level), abs=0.001)


def test_a_detector_with_no_map_marks_the_whole_picture(examiner):
    verdict, _, marking, _ = concluded(examiner, network(-6), {"double-jpeg": Trace(6)})
    assert (verdict, (marking.logits > 0).all()) == ("forged", True)


def test_a_mark_on_the_whole_picture_has_no_holes():
    logits = np.full((64, 64), -8, np.float32)
    logits[:, :32] = 4
    traces = {"network": Trace(1, logits=logits), "generated": Trace(5)}
    assert (mark(traces, ["generated"], [], (64, 64), False, True).logits > 0).all()
