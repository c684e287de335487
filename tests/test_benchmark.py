import csv
import shutil
import tracemalloc
from pathlib import Path
from types import MappingProxyType

import numpy as np
import pytest
from helpers import box, read, save

from forensic_cli.datasets.examples import Dataset, Example
from forensic_cli.datasets.layouts import open_dataset
from forensic_cli.evaluation import scorer
from forensic_cli.evaluation.answers import uncalibrated_answer
from forensic_cli.evaluation.benchmark import evaluate
from forensic_cli.evaluation.scorer import Scorer
from forensic_cli.evaluation.summary import PIXEL_METRICS


def results(outcome):
    return outcome.records[0]["datasets"]


def table(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


@pytest.fixture
def perfect(tmp_path, dataset):
    for example in open_dataset(dataset).examples:
        heatmap = read(example.mask) if example.mask else np.zeros((96, 96), np.uint8)
        save(tmp_path / "perfect" / example.image.name, heatmap)
    return tmp_path / "perfect"


def test_the_truth_scores_one(forensic, dataset, perfect):
    (result,) = results(forensic("benchmark", dataset, "--predictions", perfect, "--json"))
    assert {result[name] for name in (*PIXEL_METRICS, "image_auc", "image_accuracy", "image_f1")} == {1}
    assert (result["false_alarm_rate"], result["forged"], result["authentic"], result["notes"]) == (0, 9, 3, {})
    assert sum(kind["forged"] for kind in result["by_kind"].values()) == 9


def test_it_scores_what_detect_gives(forensic, dataset, model):
    records = forensic("detect", dataset / "images", "--out-dir", "maps", "--json", "--model", model).records
    options = "--model", model, "--predictions", "maps", "--out-dir", "out", "--json"
    own, saved = results(forensic("benchmark", dataset, *options))
    assert all(own[name] == saved[name] for name in PIXEL_METRICS if name != "mask_f1")
    assert [float(row["score"]) for row in table("out/images.csv")[:12]] == [record["score"] for record in records]


def test_models_go_side_by_side_in_every_output(forensic, dataset, make_model):
    white, black = make_model(-60, -50, mask_bias=9.0), make_model(50, 60, mask_bias=-9.0)
    outcome = forensic("benchmark", dataset, "--model", white, "--model", black, "--out-dir", "out")
    assert "small #2" in outcome.out
    assert (
        "| Detection rate | 1.000 [0.701, 1.000] | 0.000 [0.000, 0.299] | -1.000 [-1.000, -1.000] | 1.000 |"
        in Path("out/benchmark.md").read_text()
    )
    assert len(table("out/images.csv")) == 24
    assert sorted(path.name for path in Path("out").glob("*.png") if read(path).std() > 10) == [
        "cases-made-small-1.png",
        "cases-made-small-2.png",
        "roc.png",
    ]


def test_the_network_alone_needs_no_calibration(forensic, dataset, make_model):
    options = "--model", make_model(mask_bias=9.0, calibrated=False), "--network-only", "--json"
    (result,) = results(forensic("benchmark", dataset, *options))
    assert result["model"]["mode"] == "network"
    assert result["pixel_f1"] == pytest.approx(result["baselines"]["pixel_f1"])


def test_irregular_files_are_counted(forensic, dataset, perfect):
    shutil.copytree(dataset, "set")
    Path("set/masks/000000.png").unlink()
    Path("set/images/000001.png").write_text("no")
    (perfect / "000002.png").unlink()
    save(perfect / "000004.png", read(perfect / "000004.png").repeat(2, 0))
    outcome = forensic("benchmark", "set", "--predictions", perfect, "--json")
    (result,) = results(outcome)
    assert outcome.code == 1
    assert result["notes"] == dict.fromkeys(
        ["mask_missing", "image_unreadable", "prediction_missing", "prediction_resized"], 1
    )
    assert (result["forged"], result["with_mask"], result["pixel_f1"]) == (8, 7, pytest.approx(6 / 7))
    assert "1 forgeries with no mask" in outcome.err


def test_scores_can_come_from_a_file(forensic, dataset, perfect):
    rows = [f"{example.image.name};{'0,1' if example.forged else '0,9'}" for example in open_dataset(dataset).examples]
    (perfect / "scores.csv").write_text("\n".join(["Image;Score", *rows]))
    assert results(forensic("benchmark", dataset, "--predictions", perfect, "--json"))[0]["image_auc"] == 0
    (perfect / "scores.csv").write_text("\n".join(["Image;Score", *rows[1:]]))
    assert "no row for" in forensic("benchmark", dataset, "--predictions", perfect).err


def test_namesakes_are_matched_by_their_folders(forensic, tmp_path, photo):
    mask = box(photo.shape[:2], 9, 9, 50, 50)
    for folder, heatmap in (("=real", mask & False), ("fake", mask)):
        save(tmp_path / folder / "a.png", photo)
        save(tmp_path / "maps" / folder / "a.png", heatmap)
    save(tmp_path / "m.png", mask)
    Path("manifest.csv").write_text("image,mask\n=real/a.png,\nfake/a.png,m.png\n")
    assert (
        results(forensic("benchmark", ".", "--predictions", "maps", "--json", "--out-dir", "out"))[0]["image_auc"] == 1
    )
    assert table("out/images.csv")[0]["image"] == "'=real/a.png"  # not a formula
    assert "2 files of one name" in forensic("benchmark", ".", "--predictions", "maps/fake").err


def test_colour_heatmaps_are_refused(forensic, dataset):
    outcome = forensic("benchmark", dataset, "--predictions", dataset / "images")
    assert (outcome.code, "in colour" in outcome.err) == (1, True)


def test_a_telling_format_is_warned_of(forensic, dataset, perfect):
    shutil.copytree(dataset, "set")
    for example in open_dataset(Path("set")).examples:
        save(example.image, read(example.image), format="TIFF" if example.forged else "JPEG")
    assert "file format alone" in forensic("benchmark", "set", "--predictions", perfect).err


def test_memory_does_not_grow_with_the_dataset(tmp_path, photo):
    class Red:
        identity = MappingProxyType({"name": "red", "mode": "predictions"})

        def answer(self, picture, image, mark_source):
            return uncalibrated_answer(picture.pixels[..., 0].copy(), 0.5)

    large = np.tile(photo, (5, 4, 1))
    example = Example(save(tmp_path / "a.jpg", large), "splice", save(tmp_path / "m.png", large[..., 1] > 99))

    def peak(count):
        tracemalloc.start()
        evaluate(Dataset(tmp_path, "test", [example] * count), Scorer(lambda: [Red()]))
        highest = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return highest

    assert peak(30) - peak(8) < large.nbytes


def test_workers_write_the_same_files(forensic, dataset, model, perfect):
    options = "--model", model, "--predictions", perfect
    forensic("benchmark", dataset, *options, "--out-dir", "alone")
    forensic("benchmark", dataset, *options, "--out-dir", "shared", "--workers", 2)
    alone, shared = ({path.name: path.read_bytes() for path in Path(out).iterdir()} for out in ("alone", "shared"))
    assert len(alone) == 7
    assert alone == shared


def test_a_stopped_benchmark_goes_on_and_writes_the_same_files(forensic, dataset, model, monkeypatch):
    scored, score = [], scorer._score

    def stopping(systems, case):
        scored.append(case.name)
        if len(scored) == 9:
            raise KeyboardInterrupt
        return score(systems, case)

    arguments = "benchmark", dataset, "--model", model, "--network-only", "--out-dir"
    assert forensic(*arguments, "whole").code == 0
    monkeypatch.setattr(scorer, "_score", stopping)
    assert forensic(*arguments, "stopped").code != 0
    with open("stopped/unfinished.jsonl", "a") as file:
        file.write('{"scored": "torn')
    assert "going on after 8 images" in forensic(*arguments, "stopped").err
    assert scored[9:13] == [f"images/{number:06}.png" for number in range(8, 12)]
    whole, stopped = ({path.name: path.read_bytes() for path in Path(name).iterdir()} for name in ("whole", "stopped"))
    assert stopped == whole
    assert rb"Metric {[}95\% interval] & small (network) & Trivial \\" in whole["benchmark.tex"]


def test_generated_pictures_are_read_from_folders_that_name_their_origin(tmp_path, photo):
    for name in ("sd/0_real/a.png", "sd/1_fake/a.png", "filled/b.png", "filled/b.mask.png", "other/c.png"):
        save(tmp_path / name, photo)
    found = open_dataset(tmp_path)
    assert [(e.kind, e.mask and e.mask.name) for e in found.examples] == [
        ("filled", "b.mask.png"),
        ("authentic", None),
        ("generated", None),
    ]
    assert found.notes["image_unlabelled"] == 1
