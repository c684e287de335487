import io
import json
import sys
from dataclasses import dataclass, replace

import pytest
import torch
from PIL import Image
from skimage import data

from forensic_cli.cli.main import run
from forensic_cli.files import sha256_of
from forensic_cli.kinds import CONTENTS
from forensic_cli.models import dino
from forensic_cli.models.bases import BASES, DINO_SMALL, SIGLIP
from forensic_cli.models.checkpoint import Checkpoint, save_checkpoint
from forensic_cli.models.config import Calibration, CueNetConfig, Description, Preprocessing, Thresholds
from forensic_cli.models.cue_net import CueNet
from forensic_cli.parallel import pool
from forensic_cli.pipeline.bundle import open_kit
from forensic_cli.training.generated import large


@dataclass
class Outcome:
    code: int
    raw: bytes
    err: str

    @property
    def out(self):
        return self.raw.decode()

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def forensic(monkeypatch, capsysbinary, tmp_path):
    """Runs the command in this process, in a scratch folder. A traceback fails the test."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pool, "WORKERS_FROM", 16)  # so that the small datasets here do not wait for workers to start

    def call(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["forensic", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with pytest.raises(SystemExit) as stop:
            run()
        out, err = capsysbinary.readouterr()
        return Outcome(stop.value.code or 0, out, err.decode())

    return call


@pytest.fixture(scope="session")
def photo():
    return data.coffee()[40:360:2, 60:540:2].copy()


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for name in ("astronaut", "chelsea", "coffee", "rocket"):
        pixels = getattr(data, name)()
        Image.fromarray(pixels[:280, :280]).save(folder / f"{name}-left.jpg", quality=92)
        Image.fromarray(pixels[-280:, -280:]).save(folder / f"{name}-right.png")
    return folder


@pytest.fixture(scope="session")
def make_model(tmp_path_factory):
    """A small untrained model with set thresholds, for tests of plumbing."""

    def make(inconclusive=-1e3, forged=1e3, mask_bias=0.0, calibrated=True):
        torch.manual_seed(0)
        network = CueNet(CueNetConfig(blocks=4, width=8)).eval()
        torch.nn.init.constant_(network.mask_head.bias, mask_bias)
        fused = Thresholds(inconclusive=inconclusive, forged=forged)
        calibration = Calibration(
            network=Thresholds(inconclusive=3, forged=5),
            fused=fused,
            photos=500,
            pictures=2000,
            contents=CONTENTS,
            bundle=open_kit().identity.sha256,
        )
        description = Description(
            architecture=network.config,
            preprocessing=Preprocessing(view_side=84),
            calibration=calibration if calibrated else None,
        )
        path = tmp_path_factory.mktemp("model") / "small.safetensors"
        save_checkpoint(path, Checkpoint(network, description))
        return path

    return make


@pytest.fixture(scope="session")
def model(make_model):
    return make_model()


@pytest.fixture(scope="session")
def dataset(tmp_path_factory, photos):
    """Nine forgeries and three authentic images, with a manifest."""
    from forensic_cli.cli.synthesize import synthesize

    folder = tmp_path_factory.mktemp("data") / "made"
    synthesize(photos=photos, out_dir=folder, count=12, size=96)
    return folder


@pytest.fixture
def published(monkeypatch, tmp_path_factory):
    """A folder with tiny stand-ins for the large model's encoders, and timm's network of the judge's weights."""
    import huggingface_hub
    import tiny_hub

    folder = tmp_path_factory.mktemp("hub")
    reference = tiny_hub.publish_siglip(folder / f"{SIGLIP.name}.safetensors")
    tiny_hub.publish_dinov2(folder / f"{DINO_SMALL.name}.safetensors")
    monkeypatch.setenv("FORENSIC_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr(large, "LARGE", tiny_hub.JUDGE)
    monkeypatch.setitem(dino.WIDTHS, DINO_SMALL.name, tiny_hub.WIDTH)
    for base in (SIGLIP, DINO_SMALL):
        file = folder / f"{base.name}.safetensors"
        monkeypatch.setitem(BASES, base.name, replace(base, sha256=sha256_of(file), size=file.stat().st_size))
    return folder, reference
