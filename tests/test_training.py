import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from helpers import box, save

from forensic_cli.detectors.network.views import Viewer
from forensic_cli.imaging.loader import Picture
from forensic_cli.models.checkpoint import load_checkpoint
from forensic_cli.models.config import DNetConfig
from forensic_cli.models.engine import Engine
from forensic_cli.models.networks import build_network
from forensic_cli.progress import untracked
from forensic_cli.synthesis.photos import find_photos
from forensic_cli.training.learner import Learner
from forensic_cli.training.loop import Training
from forensic_cli.training.presets import settle
from forensic_cli.training.processes import Processes
from forensic_cli.training.run_files import RunFiles
from forensic_cli.training.settings import DistillationSettings, TrainingSettings
from forensic_cli.training.sources import hold_out
from forensic_cli.training.start import plan_course

QUICK = "--crop", 64, "--batch-size", 4, "--validation-samples", 4, "--device", "cpu"
D_NET = "--arch", "d-net", "--width", 4, *QUICK


def metrics(name):
    return [json.loads(line) for line in Path(f"{name}.metrics.jsonl").read_text().splitlines()]


def test_a_trained_model_serves_detect(forensic, photos):
    options = "--no-pretrained", "--encoder", "convnextv2-atto", "--kind", "splice", "--workers", 1, *QUICK
    outcome = forensic("train-teacher", "--photos", photos, "--steps", 2, "--out", "m.safetensors", *options)
    assert outcome.code == 0
    assert 0 <= metrics("m")[-1]["val_pixel_f1"] <= 1
    assert load_checkpoint("m.safetensors").description.training["photos"] == photos.name  # not where it lies
    verdicts = {
        record["verdict"] for record in forensic("detect", photos, "--model", "m.safetensors", "--json").records
    }
    assert verdicts <= {"inconclusive", "no-evidence"}


@pytest.mark.parametrize(("options", "side"), [((), 128), (("--view-side", 200), 200)])
def test_the_view_is_twice_the_crop_unless_it_is_given(forensic, photos, options, side):
    options = *options, *D_NET, "--calibration-photos", 0
    forensic("train-teacher", "--photos", photos, "--steps", 1, "--out", "m.safetensors", *options)
    assert load_checkpoint("m.safetensors").description.preprocessing.view_side == side


def test_it_learns_an_obvious_edit_from_a_dataset(forensic, tmp_path, photo):
    for index in range(16):
        pixels, mask = photo[index * 5 :, index * 9 :][:64, :64].copy(), box((64, 64), index * 2, 30 - index, 24, 24)
        pixels[mask] = 0, 255, 255
        save(tmp_path / f"set/images/{index}.png", pixels)
        save(tmp_path / f"set/masks/{index}.png", mask)
    save(tmp_path / "set/masks/0.png", box((128, 128), 0, 60, 48, 48))
    Path("set/images/1.png").write_text("no")
    outcome = forensic(
        "train-teacher", "--data", "set", "--epochs", 20, "--learning-rate", 0.01, "--out", "m.safetensors", *D_NET
    )
    assert metrics("m")[-1]["step"] == 20 * 13 // 4
    assert metrics("m")[-1]["val_pixel_f1"] > 0.85
    assert "1 masks of another size" in outcome.err
    assert "1 images that cannot be read" in outcome.err


def test_fine_tuning_moves_only_the_adapted_layers_of_the_encoder(forensic, photos, model):
    forensic("train-teacher", "--photos", photos, "--steps", 2, "--init", model, "--out", "m.safetensors", *QUICK)
    before, after = (load_checkpoint(path).network.encoder.blocks[0] for path in (model, "m.safetensors"))
    assert before.fc1.weight.equal(after.fc1.weight)
    assert not before.qkv.weight.equal(after.qkv.weight)


@pytest.mark.parametrize("encoder", ["dwt", "srm"])
def test_fixed_filters_do_not_learn(forensic, photos, encoder):
    options = "--fixed-encoder", encoder, "--learning-rate", 0.1, *D_NET
    forensic("train-teacher", "--photos", photos, "--steps", 3, "--out", "m.safetensors", *options)
    torch.manual_seed(0)
    fresh, trained = build_network(DNetConfig(width=4, fixed_encoder=encoder)), load_checkpoint("m.safetensors").network
    assert trained.fixed.filters.half().equal(fresh.fixed.filters.half())
    assert (trained.mask_head.weight - fresh.mask_head.weight).abs().max() > 0.01


def test_a_killed_run_resumes_to_the_same_bytes(forensic, photos):
    options = "--schedule", "decay", "--averaging", 0.9, "--validate-every", 5, *D_NET
    command = ["train-teacher", "--photos", photos, "--steps", 40, *options, "--out"]
    forensic(*command, "whole.safetensors")
    with subprocess.Popen([sys.executable, "-m", "forensic_cli", *map(str, command), "cut.safetensors"]) as process:
        while not Path("cut.state").exists() and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert metrics("cut")[-1]["step"] < 40
    assert "add --resume" in forensic(*command, "cut.safetensors").err
    assert "seed was 0" in forensic(*command, "cut.safetensors", "--resume", "--seed", 1).err
    assert "resuming after step" in forensic(*command, "cut.safetensors", "--resume").err
    assert Path("cut.safetensors").read_bytes() == Path("whole.safetensors").read_bytes()
    assert metrics("cut") == metrics("whole")
    assert "already trained" in forensic(*command, "cut.safetensors", "--resume").err


def test_the_last_good_checkpoint_survives_a_non_finite_loss(forensic, photos, monkeypatch):
    learn = Learner.learn
    monkeypatch.setattr(Learner, "learn", lambda self, loss, step: learn(self, loss * (step < 3 or torch.nan), step))
    outcome = forensic(
        "train-teacher", "--photos", photos, "--steps", 9, "--validate-every", 2, "--out", "m.safetensors", *D_NET
    )
    assert outcome.code == 1
    assert "not finite by step 4" in outcome.err
    assert load_checkpoint("m.safetensors").description.training["step"] == 2


@pytest.mark.parametrize("architecture", [{"arch": "d-net"}, {"pretrained": False, "blocks": 4}])
def test_a_step_reads_nothing_back_from_the_device(photos, model, tmp_path, architecture):
    """Tensors on the meta device have no values, so any read fails."""
    given = {"photos": photos, "steps": 9, "crop": 64, "encoder": "dinov2-small", "teacher": [str(model)] * 2}
    settings, processes = DistillationSettings(**given, **architecture), Processes(torch.device("meta"))
    training = Training(plan_course(settings, processes, untracked), settings, RunFiles(tmp_path / "m", {}), processes)
    batch = next(training._batches(training.course.samples, range(0, 8, 8)))
    assert training._step(training.learner.network, batch, 4)["loss"].is_meta


def test_a_model_of_details_sees_native_pixels(forensic, photos, photo):
    options = "--details", "--calibration-photos", 0, *D_NET
    assert forensic("train-teacher", "--photos", photos, "--steps", 4, "--out", "m.safetensors", *options).code == 0
    checkpoint, pixels = load_checkpoint("m.safetensors"), photo[:101, :75]
    viewer = Viewer(checkpoint)
    (view,) = viewer.views(Picture(pixels))
    assert (view[:101, :75] == pixels).all()
    assert viewer.join((101, 75), Engine(checkpoint, torch.device("cpu"))([view])).logits.shape == (101, 75)


def test_held_out_photos_and_their_copies_are_never_trained_on(photos, tmp_path):
    for folder in "ab":
        shutil.copytree(photos, tmp_path / folder)
    kept, held = hold_out(find_photos(tmp_path), 0.25, lambda photo: photo.path)
    assert (len(kept), len(held)) == (12, 4)
    assert not {photo.path.name for photo in kept} & {photo.path.name for photo in held}


@pytest.mark.parametrize(
    ("options", "code", "cause"),
    [
        ((), 2, "either --photos or --data"),
        (("--photos", ".", "--arch", "d-net"), 1, "no photos"),
        (("--photos", ".", "--batch-size", 0), 2, "batch-size"),
        (("--photos", ".", "--depth", 5), 2, "setting of D-Net"),
        (("--photos", ".", "--arch", "d-net", "--spgfe-kernels", "3,4"), 2, "odd"),
        (("--photos", ".", "--init", "cue-net", "--blocks", 12), 2, "own architecture"),
        (("--photos", ".", "--config", "none.toml"), 2, "none.toml"),
    ],
)
def test_mistakes_are_named(forensic, options, code, cause):
    outcome = forensic("train-teacher", "--steps", 1, "--out", "m.safetensors", *options)
    assert outcome.code == code
    assert cause in outcome.err


def test_options_beat_the_file_which_beats_the_preset(tmp_path):
    (tmp_path / "run.toml").write_text('data = "set"\nbatch-size = 4\ncrop = 256\nteacher = ["a", "b"]')
    settings = settle(DistillationSettings, {"crop": 128}, tmp_path / "run.toml", paper=True)
    assert (settings.crop, settings.batch_size, settings.epochs, settings.encoder) == (128, 4, 25, "convnextv2-large")
    assert (settings.reward, settings.omega, settings.policy_state, settings.dice_floor) == (3, 0.05, "paper", 0)
    settings = settle(TrainingSettings, {"arch": "d-net", "data": "set", "steps": 7}, paper=True)
    assert (settings.steps, settings.epochs, settings.learning_rate, settings.batch_size) == (7, None, 3e-4, 16)


def test_a_scout_learns_contents_and_overlays_and_gives_no_verdict(forensic, tmp_path, photos, photo):
    save(tmp_path / "pages/graphic/a.png", photo)
    command = (
        "train-teacher",
        "--arch",
        "scout",
        "--no-pretrained",
        "--photos",
        photos,
        "--pages",
        "pages",
        "--crop",
        128,
    )
    assert (
        forensic(*command, "--steps", 2, "--batch-size", 4, "--validation-samples", 4, "--out", "s.safetensors").code
        == 0
    )
    assert json.loads((tmp_path / "s.metrics.jsonl").read_text()).keys() >= {"overlay", "content"}
    assert (
        "does not look for edits"
        in forensic("fit", "--photos", photos, "--model", "s.safetensors", "--out", "a.json").err
    )


def test_samples_take_the_aspect_that_is_asked_for(dataset):
    options = {"data": dataset, "steps": 1, "arch": "d-net", "width": 4, "crop": 111, "aspect": 4 / 3}
    course = plan_course(settle(TrainingSettings, options), Processes(torch.device("cpu")), untracked)
    assert course.samples[0].mask.shape == course.validation[0].mask.shape == (96, 128)
    assert course.preprocessing.view_side == 111


def test_a_run_in_8_bits_saves_exact_weights(forensic, photos, model, monkeypatch):
    monkeypatch.setattr(torch.nn.Module, "compile", lambda *_, **__: None)  # it takes a minute
    options = "--photos", photos, "--steps", 2, "--init", model, "--calibration-photos", 0, *QUICK
    assert forensic("train-teacher", *options, "--int8", "--out", "m.safetensors").code == 0
    before, after = (load_checkpoint(path).network.encoder.blocks[0] for path in (model, "m.safetensors"))
    assert after.fc1.weight.equal(before.fc1.weight)
    assert not after.qkv.weight.equal(before.qkv.weight)
