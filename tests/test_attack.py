import csv
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import box, read, save

from forensic_cli.datasets.layouts import open_dataset
from forensic_cli.evaluation.answers import uncalibrated_answer
from forensic_cli.evaluation.attacks import Attack, plan_attacks
from forensic_cli.evaluation.metrics import overlap
from forensic_cli.evaluation.summary import METRICS
from forensic_cli.evaluation.sweep import DatasetSweep, ImageSweep
from forensic_cli.imaging.loader import load_picture
from forensic_cli.synthesis.changes import CHANGES
from forensic_cli.synthesis.overlays import OVERLAYS


def sweep(folder="out"):
    return list(csv.DictReader(Path(folder, "sweep.csv").read_text().splitlines()))


def test_the_defaults_span_d_nets_ranges():
    levels = {}
    for attack in plan_attacks({}, [])[1:]:
        levels.setdefault(attack.name, []).append(float(attack.level))
    spans = {name: (min(values), max(values)) for name, values in levels.items()}
    assert spans == {"jpeg": (50, 90), "noise": (0.002, 0.01), "resize": (0.5, 0.9), "blur": (0.5, 2), "median": (3, 7)}


def test_noise_has_its_variance_and_follows_the_seed():
    grey, attack = np.full((200, 200, 3), 128, np.uint8), Attack((("noise", 0.004),))
    noisy = attack.apply(grey, 0, "a")
    assert (noisy / 255).var() == pytest.approx(0.004, rel=0.02)
    assert (noisy == attack.apply(grey, 0, "a")).all()
    assert (noisy != attack.apply(grey, 1, "a")).any()
    assert (noisy != attack.apply(grey, 0, "b")).any()


@pytest.mark.parametrize("chain", ["messenger", "noise:0.01+jpeg:60", "jpeg:60+resize:0.5", "blur:1", "median:3"])
def test_saved_files_decode_to_what_was_scored(photo, chain):
    attack = plan_attacks({}, [chain])[1]
    attacked = attack.apply(photo, 3, "a")
    assert not np.array_equal(attacked, photo)
    assert np.array_equal(load_picture(attack.as_file(photo, 3, "a")[1]).pixels, attacked)


@pytest.mark.parametrize(
    "option",
    [
        "--jpeg=0",
        "--jpeg=101",
        "--jpeg=50.5",
        "--jpeg=50,x",
        "--noise=-1",
        "--noise=nan",
        "--resize=0",
        "--blur=0",
        "--median=4",
        "--chain=jpeg",
        "--chain=resize:0.5+jpeg:200",
    ],
)
def test_a_bad_level_is_a_usage_error(forensic, dataset, option):
    assert forensic("attack", dataset, option, "--out-dir", "out").code == 2
    assert not Path("out").exists()


def test_a_sweep_agrees_with_the_benchmark_of_its_saved_images(forensic, dataset, model):
    options = "--jpeg", "50", "--chain", "resize:0.75+jpeg:70", "--save-images", "--model", model
    assert forensic("attack", dataset, *options, "--out-dir", "out").code == 0
    rows = sweep()
    assert [(row["attack"], row["level"]) for row in rows] == [
        ("none", ""),
        ("jpeg", "50"),
        ("chain", "resize:0.75+jpeg:70"),
    ]
    assert read("out/sweep.png").std() > 10
    saved = Path("out/attacked/resize-0.75_jpeg-70")
    assert read(open_dataset(saved).examples[0].mask).shape == (72, 72)
    results = forensic("benchmark", dataset, saved, "--json", "--model", model).records[0]["datasets"]
    for row, result in zip(rows[::2], results, strict=True):
        assert {name: float(row[name]) for name in METRICS} == {name: result[name] for name in METRICS}


def test_an_interrupted_sweep_keeps_its_levels(forensic, dataset, model, monkeypatch):
    measure, asked = DatasetSweep.measure, []

    def interrupt_the_third(self, attack):
        asked.append(attack.level)
        if len(asked) == 3:
            raise KeyboardInterrupt
        return measure(self, attack)

    monkeypatch.setattr(DatasetSweep, "measure", interrupt_the_third)
    command = "attack", dataset, "--jpeg", "90,50", "--model", model, "--out-dir", "out"
    assert forensic(*command).code == 130
    assert [row["level"] for row in sweep()] == ["", "90"]
    assert forensic(*command).code == 0
    assert [row["level"] for row in sweep()] == ["", "90", "50"]
    assert asked == ["", "90", "50", "50"]


def test_one_image_is_compared_with_its_clean_self(forensic, tmp_path, photo, model):
    save(tmp_path / "a.png", photo)
    forensic("attack", "a.png", "--resize", "1,0.1", "--model", model, "--out-dir", "out")
    clean, same, tiny = sweep()
    assert (same["score"], same["mask_iou"]) == (clean["score"], "1.0")
    assert (clean["verdict"], tiny["verdict"]) == ("inconclusive", "no-evidence")


def test_sweeps_of_different_things_are_not_mixed(forensic, tmp_path, photo, model):
    command = "attack", "a.png", "--jpeg", "50", "--model", model, "--out-dir", "out"
    save(tmp_path / "a.png", photo)
    forensic(*command)
    before = sweep()
    assert "differs in seed" in forensic(*command, "--seed", 1).err
    save(tmp_path / "a.png", photo[::-1])
    assert "differs in data" in forensic(*command).err
    assert sweep() == before


@pytest.mark.parametrize("whole_dataset", [True, False])
def test_every_model_is_run_and_reported(forensic, dataset, make_model, whole_dataset):
    target = dataset if whole_dataset else dataset / "images/000000.png"
    options = "--jpeg", "50", "--model", make_model(-60, -50), "--model", make_model(50, 60), "--out-dir", "out"
    outcome = forensic("attack", target, *options)
    assert (outcome.out.count("small #1"), outcome.out.count("small #2")) == (2, 2)
    column, expected = ("detection_rate", ["1.0", "0.0"]) if whole_dataset else ("verdict", ["forged", "no-evidence"])
    assert [(row["model"], row[column]) for row in sweep()] == [
        *zip(["small #1", "small #2"], expected, strict=True)
    ] * 2
    assert "Keeping 2 finished levels" in forensic("attack", target, *options).err


def test_workers_give_the_same_sweep(forensic, dataset, model):
    options = "--noise", "0.01", "--resize", "0.8", "--model", model
    forensic("attack", dataset, *options, "--out-dir", "alone")
    forensic("attack", dataset, *options, "--out-dir", "shared", "--workers", 2)
    assert len(sweep("alone")) == 3
    assert sweep("alone") == sweep("shared")


@pytest.mark.parametrize("chain", ["turn:90", "turn:7+jpeg:90", "noise:0.0001+screenshot:0.8+resize:0.5"])
def test_the_mask_goes_where_the_picture_does(chain):
    mask = box((160, 240), 20, 30, 50, 70)
    pixels = np.where(mask[..., None], np.uint8([0, 255, 0]), np.uint8([90, 0, 90]))
    attack = plan_attacks({}, [chain])[1]
    attacked = attack.apply(pixels, 3, "a")
    green = (attacked[..., 1] > 215) & (attacked[..., ::2].max(2) < 40)
    assert overlap(attack.on_mask(mask, pixels, 3, "a", attacked.shape[:2]), green).f1 > 0.85


def test_honest_stands_for_every_change_and_overlay(photo):
    attacks = plan_attacks({}, ["honest"])[1:]
    assert {attack.steps[0][0] for attack in attacks} >= {*CHANGES, *OVERLAYS}
    assert len({attack.apply(photo, 0, "a").tobytes() for attack in attacks}) == len(attacks)


def test_one_image_s_mask_is_compared_with_its_clean_one(tmp_path, photo):
    masks = iter([box((160, 240), 0, 0, 40, 40), box((160, 240), 0, 20, 40, 40)])
    system = SimpleNamespace(answer=lambda *_: uncalibrated_answer(next(masks) * np.uint8(255), 1.0))
    one = ImageSweep(save(tmp_path / "a.png", photo), SimpleNamespace(systems=[system]), 0)
    assert one.measure(Attack())[0]["mask_iou"] == pytest.approx(1 / 3)
