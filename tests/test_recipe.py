"""The whole recipe, at one step a stage."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import timm
import tiny_hub
from helpers import box, grainy, save
from safetensors.torch import save_file
from skimage import data

from forensic_cli.models.description import read_description

HERE = Path(__file__).parent
BUNDLES = "cue-net", "cue-net-fast", "cue-net-large", "d-net", "generated-large"
TOY = "SHRINK=100000", "STUDY=90", "TRAINING=--crop 64 --final-crop 64 --batch-size 2 --validation-samples 2 --no-int8"

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="needs GNU make")


def publish(hub):
    hub.mkdir()
    tiny_hub.publish_siglip(hub / "siglip.safetensors")
    tiny_hub.publish_dinov2(hub / "dinov2.safetensors")
    save_file(timm.create_model("resnet18").state_dict(), hub / "resnet.safetensors")


def lay_out(folder, photos):
    for part, pattern in (("train/photos/old", "*-left.jpg"), ("train/photos/modern", "*-right.png")):
        shutil.copytree(photos, folder / part, ignore=lambda _, names, kept=pattern: others(names, kept))
    for number in range(2):
        save(folder / f"calibration/photos/{number}.jpg", data.coffee()[:208, 250 * number :][:, :208])
    for part in ("train", "calibration"):
        save(folder / part / "pages/document/page.png", np.dstack([data.page()] * 3))
    for number in range(8):
        side, label = ("train", "held-out")[number % 2], ("honest", "generated")[number // 2 % 2]
        save(folder / f"pictures/{side}/{label}/kind/{side}/{number}.jpg", grainy(data.chelsea(), seed=number))
    edit, original = folder / "pictures/train/filled/kind/train/a.png", data.chelsea()
    save(edit.with_suffix(".original.png"), original)
    save(edit, np.where(box(original.shape[:2], 60, 90, 100, 80)[..., None], original[::-1], original))


def others(names, pattern):
    return [name for name in names if not Path(name).match(pattern)]


def test_the_recipe_makes_every_model_and_does_nothing_twice(tmp_path, photos):
    publish(tmp_path / "hub")
    lay_out(tmp_path / "data", photos)
    toy = {"PYTHONPATH": HERE / "toy", "TOY_HUB": tmp_path / "hub", "FORENSIC_HOME": tmp_path / "home"}
    environment = os.environ | {"HF_HUB_OFFLINE": "1"} | {name: str(path) for name, path in toy.items()}

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-3000:]
        return done.stdout

    make = "make", "-f", HERE.parent / "recipes/Makefile", "DATA=data", "WORK=work", f"PYTHON={sys.executable}", *TOY
    run(*make, "-j2", "teacher-1.done", "d-net-1.done")  # the rest goes on from these, as after a stop
    run(*make, "-j2")

    assert "Nothing to be done" in run(*make)
    weights = (tmp_path / "work/weights").rename(tmp_path / "moved")
    shutil.rmtree(tmp_path / "work")
    assert {file.name.removesuffix(".bundle.json") for file in weights.glob("*.json")} == set(BUNDLES)
    assert {file.name for file in (HERE.parent / "weights").glob("*.safetensors")} <= set(os.listdir(weights))
    assert read_description(weights / "cue-net-large.safetensors").bases == {"encoder": "dinov2-base"}
    assert len(read_description(weights / "cue-net-fast.safetensors").training["teacher"]) == 3
    bundle, page = weights / "cue-net-large.bundle.json", "data/train/pages/document/page.png"
    assert '"detail"' in run(sys.executable, "-m", "forensic_cli", "detect", page, "--json", "--model", bundle)
