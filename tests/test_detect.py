import io
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import read, save
from PIL import Image

from forensic_cli import Analyzer, ImageError
from forensic_cli.errors import OutputError
from forensic_cli.files import write_atomically
from forensic_cli.imaging.operations import encode


@pytest.fixture
def image(tmp_path, photo):
    return save(tmp_path / "a.jpg", photo).name


def test_one_image_gives_three_pictures_and_a_record(forensic, model, image):
    outputs = "--mask", "m.png", "--heatmap", "h.png", "--overlay", "o.jpg"
    outcome = forensic("detect", f"./{image}", *outputs, "--json", "--model", model)
    (record,) = outcome.records
    assert outcome.code == 0
    assert (record["schema"], record["path"], record["width"], record["height"]) == (1, "./a.jpg", 240, 160)
    assert record["files"] == {"mask": "m.png", "heatmap": "h.png", "overlay": "o.jpg"}
    assert read("m.png").shape == read("h.png").shape == read("o.jpg").shape[:2] == (160, 240)
    assert set(np.unique(read("m.png"))) <= {0, 255}
    assert Image.open("o.jpg").format == "JPEG"


@pytest.mark.parametrize("mask_bias", [-4.0, 4.0])
@pytest.mark.parametrize(
    ("thresholds", "verdict"), [((50, 60), "no-evidence"), ((-50, 50), "inconclusive"), ((-60, -50), "forged")]
)
def test_only_detects_mask_follows_the_verdict(make_model, photo, thresholds, verdict, mask_bias):
    analyzer = Analyzer(make_model(*thresholds, mask_bias))
    detected, localized = analyzer.detect(photo), analyzer.localize(photo)
    assert detected.verdict == localized.verdict == verdict
    assert (detected.score >= 0.5) == (verdict == "forged")
    assert detected.mask.any() == bool(detected.regions) == (verdict != "no-evidence")
    assert (localized.mask == (mask_bias > 0)).all()
    assert abs(detected.heatmap.mean() / 255 - (mask_bias > 0)) < 0.1  # not stretched


@pytest.mark.parametrize("shape", [(1, 1), (3, 5000), (63, 200)])
def test_tiny_pictures_are_never_accused(make_model, shape):
    noise = np.random.default_rng(0).integers(256, size=(*shape, 3), dtype=np.uint8)
    result = Analyzer(make_model(-60, -50)).detect(noise)
    assert (result.verdict, result.evidence["network"].status) == ("no-evidence", "not-applicable")
    assert result.mask.shape == shape


def test_flat_pictures_are_never_accused(make_model):
    result = Analyzer(make_model(-60, -50)).detect(np.full((300, 400, 3), (200, 30, 30), np.uint8))
    assert (result.verdict, result.score, result.mask.any()) == ("no-evidence", 0, False)


def test_a_long_strip_is_analysed(model, photo):
    assert Analyzer(model).detect(np.tile(photo[:64], (1, 60, 1))).mask.shape == (64, 14400)


def test_the_api_names_a_wrong_array(model, photo):
    with pytest.raises(ImageError, match="uint8 RGB"):
        Analyzer(model).detect(photo / 255)


def test_a_batch_goes_on_past_bad_files(forensic, model, tmp_path, photo):
    save(tmp_path / "in/a.jpg", photo)
    save(tmp_path / "in/a.png", photo)
    save(tmp_path / "in/sub/no-suffix", photo, format="WEBP")
    (tmp_path / "in/0-empty.jpg").touch()
    (tmp_path / "in/notes.txt").write_text("BMW parked outside")
    (tmp_path / "in/._a.jpg").write_bytes(b"\x00\x05\x16\x07")
    (tmp_path / "in/sub/loop").symlink_to(tmp_path / "in")
    os.mkfifo(tmp_path / "in/pipe.jpg")
    outcome = forensic("detect", "in", "--out-dir", "out", "--json", "--model", model)
    records = {record["path"]: record for record in outcome.records}
    assert outcome.code == 1
    assert list(records) == ["in/0-empty.jpg", "in/a.jpg", "in/a.png", "in/sub/no-suffix"]
    assert records["in/0-empty.jpg"]["error"] == "the file is empty"
    assert records["in/0-empty.jpg"].keys() == records["in/a.jpg"].keys()
    assert records["in/sub/no-suffix"]["files"]["mask"] == "out/sub/no-suffix.mask.png"
    assert len(list(Path("out").rglob("*.png"))) == 9
    assert "3 skipped" in outcome.err


def test_namesakes_in_two_folders_get_their_own_outputs(forensic, model, tmp_path, photo):
    paths = [save(tmp_path / folder / "a.jpg", photo) for folder in ("x", "y")]
    records = forensic("detect", *paths, "x", "--out-dir", "out", "--json", "--model", model).records
    assert [record["files"]["mask"] for record in records] == ["out/x/a.jpg.mask.png", "out/y/a.jpg.mask.png"]


def test_earlier_outputs_are_not_scanned(forensic, model, image):
    for _ in range(2):
        assert len(forensic("detect", ".", "--out-dir", "out", "--json", "--model", model).records) == 1


def test_an_earlier_output_given_as_input_is_not_overwritten(forensic, model, tmp_path, photo):
    save(tmp_path / "in/a.jpg", photo)
    before = save(tmp_path / "out/in/a.jpg.mask.png", photo).read_bytes()
    assert forensic("detect", "in", "out/in/a.jpg.mask.png", "--out-dir", "out", "--model", model).code == 2
    assert Path("out/in/a.jpg.mask.png").read_bytes() == before


@pytest.mark.parametrize("missing", ["nothing.jpg", "empty"])
def test_nothing_to_read_is_an_error(forensic, model, missing):
    Path("empty").mkdir()
    outcome = forensic("detect", missing, "--json", "--model", model)
    assert outcome.code == 1
    assert outcome.records[0]["error"] in outcome.err


def test_stdin_to_stdout(forensic, model, photo):
    outcome = forensic("localize", "-", "--heatmap", "-", "--model", model, stdin=encode(photo, "PNG"))
    assert (read(io.BytesIO(outcome.raw)) == Analyzer(model).localize(photo).heatmap).all()
    assert "inconclusive" in outcome.err


@pytest.mark.parametrize("target", ["a.png", "new/../a.png", "soft.png", "hard.png"])
def test_an_input_is_never_overwritten(forensic, model, tmp_path, photo, target):
    before = save(tmp_path / "a.png", photo).read_bytes()
    Path("soft.png").symlink_to("a.png")
    Path("hard.png").hardlink_to("a.png")
    outcome = forensic("detect", "a.png", "--mask", target, "--model", model)
    assert (outcome.code, Path("a.png").read_bytes()) == (2, before)
    assert "is an input" in outcome.err


@pytest.mark.parametrize(
    "options",
    [
        ("b.jpg", "--mask", "m.png"),
        ("--mask", "m.png", "--heatmap", "./m.png"),
        ("--mask", "-", "--json"),
        ("--mask", "other-photo.jpg"),
        ("--model", "nothing"),
    ],
)
def test_usage_errors_write_nothing(forensic, model, image, options):
    outcome = forensic("detect", "--model", model, image, *options)
    assert (outcome.code, outcome.out, os.listdir()) == (2, "", [image])


def test_an_unwritable_output_keeps_the_verdict(forensic, model, image):
    outcome = forensic("detect", image, "--mask", f"{image}/m.png", "--json", "--model", model)
    assert (outcome.code, outcome.records[0]["verdict"]) == (1, "inconclusive")
    assert "cannot write" in outcome.records[0]["error"]


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    write_atomically(tmp_path / "a", b"old")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OutputError, match="no space"):
        write_atomically(tmp_path / "a", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_fail_on_forged(forensic, make_model, model, image):
    accuser = make_model(-60, -50)
    assert forensic("detect", image, "--model", accuser).code == 0
    assert forensic("detect", image, "--model", accuser, "--fail-on-forged").code == 3
    assert forensic("detect", image, "--model", model, "--fail-on-forged").code == 0


def test_an_uncalibrated_model_gives_no_verdict(forensic, make_model, image):
    outcome = forensic("detect", image, "--model", make_model(calibrated=False))
    assert (outcome.code, outcome.out) == (1, "")
    assert "forensic calibrate" in outcome.err


def test_file_names_stay_text(forensic, model, tmp_path, photo):
    name = save(tmp_path / "[bold]:smile:\x1b[2J.png", photo).name
    assert "[bold]:smile:\\x1b[2J.png" in forensic("detect", name, "--model", model).out
    assert forensic("detect", name, "--json", "--model", model).records[0]["path"] == name


def test_the_frame_is_reported(forensic, model, tmp_path, photo):
    save(tmp_path / "a.gif", photo, save_all=True, append_images=[Image.fromarray(255 - photo)])
    assert "frame 1 of 2" in forensic("detect", "a.gif", "--model", model).out


def test_analysis_opens_no_socket(forensic, model, image, monkeypatch):
    monkeypatch.setattr(socket.socket, "__init__", lambda *_, **__: pytest.fail("opened a socket"))
    assert forensic("detect", image, "--model", model).code == 0


def test_help_does_not_import_torch():
    command = [sys.executable, "-X", "importtime", "-m", "forensic_cli", "detect", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert "torch" not in imported
