"""The one rule for every output, in every command."""

import os
import shutil
from pathlib import Path

import pytest
from helpers import read, save
from PIL import Image, PngImagePlugin

from forensic_cli.files import SealedKind, claim, claim_new_folder
from forensic_cli.imaging.operations import encode


@pytest.fixture
def detect(forensic, model, tmp_path, photo):
    for number, name in enumerate(("p/a.jpg", "p/b.jpg", "q/c.jpg")):
        save(tmp_path / name, photo[number : number + 70, :90])
    return lambda *arguments, **options: forensic("detect", *arguments, "--model", model, **options)


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refusal(command, *arguments):
    """The message of a run that must change nothing."""
    before, outcome = snapshot(), command(*arguments)
    assert (outcome.code, snapshot() == before) == (2, True), outcome.err
    return outcome.err


def put(name, content=b"the user's own"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content)


@pytest.mark.parametrize("format_", ["PNG", "JPEG"])
def test_a_seal_names_one_kind_and_leaves_the_pixels(tmp_path, photo, format_):
    plain, sealed, mask = tmp_path / "plain", tmp_path / "sealed", SealedKind("mask")
    plain.write_bytes(encode(photo, format_))
    sealed.write_bytes(mask.seal(plain.read_bytes()))
    assert (read(sealed) == read(plain)).all()
    assert (mask.holds(sealed), mask.holds(plain), SealedKind("overlay").holds(sealed)) == (True, False, False)


@pytest.mark.parametrize(
    ("option", "name"), [("--mask", "x.png"), ("--heatmap", "x.png"), ("--overlay", "x.png"), ("--overlay", "x.jpg")]
)
def test_a_picture_replaces_only_its_own_kind(detect, photo, option, name):
    save(Path(name), photo)
    assert "--overwrite" in refusal(detect, option, name, "p/b.jpg")
    assert detect("p/a.jpg", option, name, "--overwrite").code == 0
    shutil.copyfile(name, f"copy-{name}")
    assert detect("p/b.jpg", option, f"copy-{name}").code == 0
    if name == "x.png":
        refusal(detect, "p/b.jpg", "--heatmap" if option == "--mask" else "--mask", name)


def test_a_mask_that_someone_corrected_is_theirs(detect):
    detect("p/a.jpg", "--mask", "m.png")
    image, kept = Image.open("m.png"), PngImagePlugin.PngInfo()
    kept.add_text("Comment", image.info["Comment"])
    image.point(lambda level: 255 - level).save("m.png", pnginfo=kept)
    refusal(detect, "p/a.jpg", "--mask", "m.png")


def test_an_empty_file_and_a_device_take_anything(detect):
    Path("m.png").touch()
    assert detect("p/a.jpg", "--mask", "m.png", "--csv", os.devnull, "--report", os.devnull).code == 0
    assert (read("m.png").shape, Path(os.devnull).is_char_device()) == ((70, 90), True)


def test_a_folder_of_outputs_spares_what_is_not_ours(detect):
    put("out/b.jpg.overlay.png")
    refusal(detect, "p", "--out-dir", "out")
    assert [detect("p", "--out-dir", "out", *options).code for options in (["--overwrite"], [])] == [0, 0]


def test_a_foreign_file_that_is_met_late_costs_only_that_images_pictures(detect):
    put("out/p/b.jpg.mask.png")
    outcome = detect("--files-from", "-", "--out-dir", "out", "--json", "--workers", 1, stdin=b"p\n")
    assert [(bool(each["verdict"]), bool(each["error"])) for each in outcome.records] == [(True, False), (True, True)]
    assert (outcome.code, Path("out/p/b.jpg.mask.png").read_bytes()) == (1, b"the user's own")


@pytest.mark.parametrize("options", [(), ("--overwrite",)])
def test_a_photo_named_like_an_output_is_an_input(detect, photo, options):
    save(Path("p/a.jpg.overlay.png"), photo)
    assert "is an input" in refusal(detect, "p", "--out-dir", "p", *options)


def test_unmarked_outputs_of_an_earlier_release_are_not_scanned_and_go_with_overwrite(detect, photo):
    for view in ("mask", "heatmap", "overlay"):
        save(Path(f"q/c.jpg.{view}.png"), photo)
    refusal(detect, "q", "--out-dir", "q")
    assert len(detect("q", "--out-dir", "q", "--overwrite", "--json").records) == 1


@pytest.mark.parametrize("option", ["--csv", "--report"])
def test_a_resume_rewrites_only_its_own_summaries(detect, option):
    assert detect("q", "--output", "q.jsonl", option, "other").code == 0
    assert detect("p", "--output", "p.jsonl", option, "own").code == 0
    put("thesis")
    resume = "p", "--output", "p.jsonl", "--resume", option
    for name in ("thesis", "other", "q.jsonl"):
        assert "is not this scan's" in refusal(detect, *resume, name)
    assert detect(*resume, "own").code == 0
    put("p.jsonl", Path("p.jsonl").read_bytes()[:-200])
    assert detect(*resume, "own").code == 0
    assert "2 kept" in detect(*resume, "thesis", "--overwrite").err


def test_a_table_with_someones_notes_is_theirs(detect):
    detect("q", "--output", "q.jsonl", "--csv", "q.csv")
    header, row = Path("q.csv").read_text().splitlines()
    Path("q.csv").write_text(f"{header},notes\n{row},ask the claimant\n")
    refusal(detect, "q", "--output", "q.jsonl", "--csv", "q.csv", "--resume")


@pytest.mark.parametrize("option", ["--output", "--csv", "--report", "--mask"])
def test_two_runs_cannot_write_one_file(detect, option):
    Path("link").symlink_to("shared")
    with claim([(Path("shared"), None)]):
        assert "is writing" in refusal(detect, "p/a.jpg", option, "link", "--overwrite")
    assert detect("p/a.jpg", option, "link").code == 0
    assert (sorted(os.listdir()), Path("link").is_symlink()) == (["link", "p", "q", "shared"], True)


def test_replaced_files_keep_their_permissions(detect, photo):
    options = "--output", "s.jsonl", "--csv", "s.csv", "--report", "s.html", "--out-dir", "out", "--resume"
    detect("p", *options)
    modes = {"s.jsonl": 0o600, "s.csv": 0o664, "s.html": 0o640, "out/a.jpg.mask.png": 0o600}
    for name, mode in modes.items():
        os.chmod(name, mode)
    save(Path("p/a.jpg"), photo[:80, :80])
    assert (detect("p", *options).code, read("out/a.jpg.mask.png").shape) == (0, (80, 80))
    assert {name: os.stat(name).st_mode & 0o777 for name in modes} == modes


def test_an_empty_list_leaves_nothing_of_the_last_scan(detect):
    options = "--output", "s.jsonl", "--csv", "s.csv", "--report", "s.html", "--overwrite"
    detect("p", *options)
    assert detect("--files-from", "-", *options).code == 0
    assert (Path("s.jsonl").read_text(), len(Path("s.csv").read_text().splitlines())) == ("", 1)
    assert "a.jpg" not in Path("s.html").read_text()


def test_the_list_of_files_is_an_input(detect):
    put("list", b"p/a.jpg\n")
    assert "is an input" in refusal(detect, "--files-from", "list", "--csv", "list", "--overwrite")


@pytest.mark.parametrize(
    ("command", "names"),
    [
        (["benchmark"], ["benchmark.json", "images.csv", "benchmark.md", "roc.png", "cases-made-small-network.png"]),
        (
            ["attack", "--jpeg=50", "--save-images"],
            [
                *("sweep.json", "sweep.csv", "sweep.png"),
                *(f"attacked/jpeg-50/{name}" for name in ("images/000000.jpg", "masks/000000.png", "manifest.csv")),
            ],
        ),
    ],
)
def test_measurements_spare_the_users_files(forensic, dataset, model, command, names):
    command = *command, dataset, "--model", model, "--network-only", "--out-dir", "out"
    for name in names:
        shutil.rmtree("out", ignore_errors=True)
        put(f"out/{name}", b"image,mask,kind,marks\nmine.png,,authentic,\n")
        assert name in refusal(forensic, *command)
    assert [forensic(*command, *options).code for options in (["--overwrite"], [])] == [0, 0]
    with claim([(Path("out", names[0]), None)], overwrite=True):
        assert "is writing" in refusal(forensic, *command)


@pytest.mark.parametrize("suffix", ["safetensors", "metrics.jsonl", "selection.png", "state"])
def test_training_spares_the_users_files(forensic, photos, model, suffix):
    put(f"mine.{suffix}")
    options = "--photos", photos, "--teacher", model, "--steps", 1, "--out", "mine.safetensors", "--resume"
    assert f"mine.{suffix} exists" in refusal(forensic, "distill", *options)


def test_two_runs_cannot_make_one_model_or_dataset(forensic, photos, model):
    with claim([(Path("m.safetensors"), None)]), claim_new_folder(Path("new/shuffled")):
        for command in (
            ("train-teacher", "--steps", 1, "--out", "m.safetensors"),
            ("calibrate", model, "--out", "m.safetensors"),
            ("synthesize", "--count", 1, "--out-dir", "new/shuffled"),
            ("redraw", "--painter", "shuffled", "--out-dir", "new"),
        ):
            assert "is writing" in refusal(forensic, *command, "--photos", photos)
