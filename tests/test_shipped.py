"""The weights that users get."""

from pathlib import Path

import pytest
import torch
from helpers import read

from forensic_cli import Analyzer
from forensic_cli.evaluation.metrics import overlap
from forensic_cli.imaging.operations import jpeg_round_trip, resize, resize_mask
from forensic_cli.models.shipped import shipped_models
from forensic_cli.pipeline.bundle import open_kit

EXAMPLE = Path(__file__).parents[1] / "docs/example"


@pytest.fixture(scope="module")
def analyzer():
    return Analyzer(device="cpu")


def test_the_edit_is_found(forensic):
    outcome = forensic("detect", EXAMPLE / "edited.jpg", "--mask", "out.png", "--json")
    assert outcome.records[0]["verdict"] == "forged"
    assert overlap(read("out.png") > 0, read(EXAMPLE / "true-mask.png") > 0).f1 > 0.8


def test_its_original_is_cleared(forensic):
    outcome = forensic("detect", EXAMPLE / "original.jpg", "--mask", "out.png", "--json")
    assert outcome.records[0]["verdict"] == "no-evidence"
    assert not read("out.png").any()


@pytest.mark.parametrize("shape", [(210, 316), (1200, 1804)])
def test_both_hold_after_resizing_and_jpeg(analyzer, shape):
    edited, original = (
        analyzer.detect(jpeg_round_trip(resize(read(EXAMPLE / name), shape), 75))
        for name in ("edited.jpg", "original.jpg")
    )
    assert overlap(edited.mask, resize_mask(read(EXAMPLE / "true-mask.png") > 0, shape)).f1 > 0.7
    assert original.verdict != "forged"


def test_enough_pictures_of_each_content_stand_behind_the_thresholds():
    assert all(bar.may_accuse for bar in open_kit().bundle.bars.values())


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_a_gpu_agrees_with_the_cpu(analyzer):
    on_cpu, on_gpu = (each.detect(EXAMPLE / "edited.jpg") for each in (analyzer, Analyzer(device="cuda")))
    assert on_gpu.score == pytest.approx(on_cpu.score, abs=0.05)
    assert overlap(on_gpu.mask, on_cpu.mask).iou > 0.95


def test_every_shipped_model_is_listed_with_figures_of_that_very_file(forensic):
    entries = forensic("models", "--json").records
    assert [entry["name"] for entry in entries] == list(shipped_models()) == ["cue-net", "cue-net-fast", "d-net"]
    assert all(entry["sha256"] == entry["measured_sha256"] for entry in entries)
    assert all(open_kit(entry["name"]).identity.sha256 == entry["measured_bundle_sha256"] for entry in entries)
    assert f"{entries[0]['figures']['Columbia']['pixel_f1']:.2f}" in forensic("models").out


@pytest.mark.parametrize("name", ["cue-net-fast", "d-net"])
def test_the_other_models_are_calibrated_and_accuse_no_original(name):
    other = Analyzer(name, "cpu")
    assert open_kit(name).bundle.bars["photo"].may_accuse
    assert other.detect(EXAMPLE / "original.jpg").verdict != "forged"
