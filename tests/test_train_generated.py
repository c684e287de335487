"""Training the `generated` detector: its folders, its samples, and one whole run."""

import numpy as np
import pytest
from helpers import box, difference, grainy, save
from skimage import data

from forensic_cli.datasets.collection import Entry, find_entries, shares
from forensic_cli.errors import DatasetError, ImageError
from forensic_cli.evaluation.metrics import overlap
from forensic_cli.imaging.operations import jpeg_round_trip
from forensic_cli.models.checkpoint import load_checkpoint
from forensic_cli.models.config import JudgeConfig, TracerConfig
from forensic_cli.models.judge import Judge
from forensic_cli.models.tracer import Tracer
from forensic_cli.parallel import pool
from forensic_cli.synthesis.pairs import changed_region
from forensic_cli.synthesis.traces import TraceSamples, entry_patches
from forensic_cli.training.generated import student, weighing

TINY = JudgeConfig(width=64, blocks=2, side=64)
CAT = data.chelsea()[:256, 100:356]
HOLE = box(CAT.shape[:2], 60, 90, 100, 80)
FILLED = np.where(HOLE[..., None], data.coffee()[:256, :256], CAT)


def test_an_original_is_one_honest_picture_however_many_edits_it_has(tmp_path):
    for name in ("a", "b.2"):
        save(tmp_path / f"filled/lama/page/{name}.png", FILLED)
        save(tmp_path / f"filled/lama/page/{name}.original.jpg", CAT)
    save(tmp_path / "filled/lama/page/a.mask.png", HOLE)
    found = [(e.label, e.kind, e.source, bool(e.original), bool(e.mask)) for e in find_entries(tmp_path)]
    assert found == [
        ("filled", "lama", "page", True, True),
        ("filled", "lama", "page", True, False),
        ("honest", "original", "page", False, False),
    ]


def test_a_picture_without_a_label_is_refused(tmp_path):
    save(tmp_path / "fake/a.png", CAT)
    with pytest.raises(DatasetError, match="honest, early, generated"):
        find_entries(tmp_path)


def test_a_large_source_counts_more_but_not_in_proportion():
    weights = shares([Entry(None, "generated", "flux", source) for source in ["small"] * 50 + ["large"] * 1000])
    assert 2 < weights[50:].sum() / weights[:50].sum() < 5


def test_a_fill_is_located_through_compression_and_a_redrawn_scene_is_not():
    assert overlap(changed_region(CAT, jpeg_round_trip(FILLED, 75)), HOLE).f1 > 0.9
    assert changed_region(CAT, CAT[::-1].copy()) is None


def test_a_fill_of_unknown_place_teaches_the_tracer_nothing(tmp_path):
    with pytest.raises(ImageError, match="give its mask"):
        entry_patches(np.random.default_rng(0), Entry(save(tmp_path / "a.png", FILLED), "filled", "", ""))


def test_twins_differ_only_where_the_mask_says(tmp_path):
    entry = Entry(save(tmp_path / "a.png", FILLED), "filled", "", "", save(tmp_path / "a.original.png", CAT))
    np.save(tmp_path / "patches.npy", entry_patches(np.random.default_rng(0), entry))
    samples = TraceSamples({"filled": ([tmp_path / "patches.npy"], np.ones(1))}, {"filled": 1}, (128, 128), 0)
    inside, outside = [], []
    for index in range(0, 40, 2):
        drawn, honest = samples[index], samples[index + 1]
        assert not honest.mask.any()
        inside.append(difference(drawn.pixels[drawn.mask], honest.pixels[drawn.mask]))
        outside.append(np.median(np.abs(drawn.pixels.astype(int) - honest.pixels)[~drawn.mask]))
    assert min(inside) > 10
    assert np.median(outside) <= 1


def test_only_an_origin_that_is_told_from_honest_pictures_is_trusted():
    labels = np.repeat(["honest", "generated", "redrawn", "filled"], [400, 100, 100, 5])
    signs = np.random.default_rng(0).normal(size=(len(labels), 10))
    signs[labels == "generated", 1] += 3
    signs[labels == "filled", 5] += 9  # but on too few pictures
    entries = [Entry(None, label, "", "") for label in labels]
    inspector = weighing.join(Judge(TINY), Tracer(TracerConfig(blocks=1)), entries, signs)
    assert inspector.trusted.tolist() == [0, 1, 0, 0]
    assert not inspector.weighs_traces
    strengths = np.array([inspector.strength(ratios) for ratios in inspector.weigh(signs)])
    assert (strengths[labels == "honest"] > 0.01).sum() <= 2
    assert (strengths[labels == "generated"] > 0).mean() > 0.4


def test_a_head_that_finds_the_originals_of_edits_as_well_is_not_trusted():
    kinds = [("honest", "photo", None)] * 3000 + [
        ("honest", "original", None),
        ("filled", "", "a"),
        ("redrawn", "", "a"),
    ] * 200
    entries = [Entry(None, label, kind, "source", original) for label, kind, original in kinds]
    signs = np.random.default_rng(0).normal(size=(len(entries), 4))
    signs[3000::3, 3] += 3
    signs[3001::3, 3] += 3
    signs[3002::3, 2] += 3
    assert weighing.weighed(Judge(TINY), None, entries, signs).trusted.tolist() == [0, 0, 1, 0]


@pytest.fixture
def pictures(tmp_path):
    """The generated ones are blue."""
    for number in range(48):
        side, label = ("train", "held-out")[number % 2], ("honest", "generated")[number // 2 % 2]
        pixels = grainy(data.coffee()[number : number + 200, 4 * number : 4 * number + 210], seed=number)
        save(
            tmp_path / f"pictures/{side}/{label}/kind/{side}/{number}.jpg",
            pixels[..., :: 1 if label == "honest" else -1],
        )
    (tmp_path / "pictures/train/honest/kind/train/broken.jpg").write_bytes(b"\xff\xd8\xff")
    return tmp_path / "pictures"


def test_a_run_makes_two_models_that_a_bundle_can_use(forensic, published, pictures, photos, monkeypatch):
    monkeypatch.setattr(student, "SMALL", TINY)
    monkeypatch.setattr(weighing, "FEWEST_PICTURES", 10)
    monkeypatch.setattr(pool, "WORKERS_FROM", 1000)
    command = (
        "train-generated",
        pictures,
        "--work",
        "work",
        "--out",
        "m.safetensors",
        "--encoder-weights",
        published[0] / "siglip2-large.safetensors",
        "--tracer-steps",
        2,
    )
    assert "models download" in forensic(*command).err
    forensic("models", "download", "generated-large", "--from", published[0])
    assert forensic(*command, "--only", "tracer").code == 0

    outcome = forensic(*command)

    assert outcome.code == 0
    assert "tracer.safetensors is already trained" in outcome.err
    assert "broken.jpg" in outcome.err
    assert "m-large.safetensors gives no vote for early, redrawn, filled" in outcome.err
    for name in ("m", "m-large"):
        assert load_checkpoint(f"{name}.safetensors").network.trusted.tolist() == [0, 1, 0, 0]
    assert forensic(*command).code == 2  # the models are not replaced unasked
    fit = "fit", "--photos", photos, "--detector", "generated", "--model", "cue-net-fast", "--out", "b.json"
    assert forensic(*fit, "--generated-model", "m.safetensors").code == 0
    pair = (pictures / f"held-out/{name}.jpg" for name in ("honest/kind/held-out/1", "generated/kind/held-out/3"))
    honest, generated = forensic("detect", *pair, "--model", "b.json", "--json").records
    assert generated["evidence"]["generated"]["strength"] > honest["evidence"]["generated"]["strength"]
    assert (
        "--generated-model" in forensic("calibrate", "m.safetensors", "--photos", photos, "--out", "c.safetensors").err
    )


def test_a_source_on_both_sides_is_refused(forensic, pictures):
    save(pictures / "held-out/honest/kind/train/a.png", CAT)
    outcome = forensic("train-generated", pictures, "--work", "work", "--out", "m.safetensors")
    assert outcome.code == 1
    assert "train is a source in both" in outcome.err
