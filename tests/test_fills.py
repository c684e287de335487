from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import difference, read

from forensic_cli.imaging.operations import grow
from forensic_cli.painters.generators import DESIGNS
from forensic_cli.painters.redrawing import distinct_photos, write_fills
from forensic_cli.painters.small import SmallPainter
from forensic_cli.progress import untracked
from forensic_cli.synthesis.fills import find_fills
from forensic_cli.synthesis.photos import PhotoLibrary, find_photos
from forensic_cli.synthesis.synthesiser import Synthesiser
from forensic_cli.training.settings import TrainingSettings
from forensic_cli.training.sources import open_sources


class Inverter:
    side = 96

    def redraw(self, rng, pixels):
        return 255 - pixels


@pytest.fixture
def fills(photos, tmp_path):
    rng = np.random.default_rng(0)
    write_fills(rng, Inverter(), distinct_photos(rng, PhotoLibrary(find_photos(photos))), tmp_path / "fills/inverter")
    return tmp_path / "fills"


@pytest.mark.parametrize("shape", [(64, 80), (160, 160), (400, 300)])
def test_a_fill_lines_up_with_its_photo(fills, shape):
    for seed, fill in enumerate(find_fills(fills)):
        scene = fill.scene(np.random.default_rng(seed), shape)
        redrawn, area = scene.redrawn
        assert scene.shape == area.shape == shape
        assert area.sum() >= min(96, shape[0]) * min(96, shape[1])
        inside, outside = grow(area, -4), ~grow(area, 4)
        assert np.corrcoef(redrawn[inside][:, 1], scene.pixels[inside][:, 1])[0, 1] < -0.8
        assert (redrawn[outside] == scene.pixels[outside]).all()


def test_the_fills_photos_do_not_give_the_label_away(photos, fills):
    made = Synthesiser(find_photos(photos), (64, 64), ["inpaint"], post_process=False, fills=find_fills(fills))
    shown = [index for index in range(200) if made._shows_fill(index)]
    assert np.mean([made[index].kind == "authentic" for index in shown]) == pytest.approx(0.25, abs=0.06)
    for index in shown[:20]:
        forged, authentic = made.make(index, "inpaint"), made.make(index, "authentic")
        assert (forged.pixels[~forged.mask] == authentic.pixels[~forged.mask]).all()
        assert difference(forged.pixels[forged.mask], authentic.pixels[forged.mask]) > 1


def test_fills_of_held_out_photos_are_not_trained_on(photos, fills):
    sources = open_sources(TrainingSettings(photos=photos, fills=fills, steps=1), (64, 64), untracked)
    rng = np.random.default_rng(0)
    learnt = {sources.training.fills.any_fill(rng).name for _ in range(200)}
    assert learnt == {path.stem for path in photos.iterdir()} - {path.stem for path in sources.authentic}


def test_a_small_painter_learns(photos, photo):
    rng, painter = np.random.default_rng(0), SmallPainter(DESIGNS["shuffled"], torch.device("cpu"), 0)
    before = difference(painter.redraw(rng, photo), photo)
    painter.learn(rng, PhotoLibrary(find_photos(photos)), 150, untracked)
    assert difference(painter.redraw(rng, photo), photo) < 0.8 * before


@pytest.mark.parametrize("painter", [*DESIGNS, "latent"])
def test_each_painter_makes_fills_to_synthesise_from(forensic, photos, painter):
    if painter == "latent":
        from diffusers import AutoencoderKL

        AutoencoderKL(block_out_channels=(4,), norm_num_groups=2, mid_block_add_attention=False).save_pretrained("vae")
    options = "--photos", photos, "--out-dir", "fills", "--painter", painter, "--autoencoder", "vae"
    assert forensic("redraw", *options, "--count", 2, "--steps", 2, "--window", 100).code == 0
    layers = [read(path) for path in Path("fills", painter, "redrawn").iterdir()]
    assert [layer.shape[2] for layer in layers] == [4, 4]
    assert all((np.count_nonzero(layer[..., 3]) == 96 * 96) == (painter == "latent") for layer in layers)
    assert forensic("redraw", *options).code == 2  # it would replace them

    made = []
    for extra in (["--fills", "fills"], []):
        folder = Path(f"made{len(made)}")
        forensic("synthesize", "--photos", photos, "--kind", "inpaint", "--count", 6, "--out-dir", folder, *extra)
        made.append([path.read_bytes() for path in sorted(folder.glob("images/*"))])
    assert len(made[0]) == 6
    assert made[0] != made[1]


def test_bad_fills_are_explained(forensic, photos, fills):
    options = "synthesize", "--photos", photos, "--kind", "inpaint", "--count", 8, "--size", 64
    assert "no fills in" in forensic(*options, "--out-dir", "a", "--fills", photos).err
    for path in fills.glob("*/photos/*"):
        path.write_text("no")
    assert "cannot read the fill" in forensic(*options, "--out-dir", "b", "--fills", fills).err


def test_a_folder_without_an_autoencoder_is_explained(forensic, photos):
    outcome = forensic("redraw", "--photos", photos, "--out-dir", "a", "--painter", "latent", "--autoencoder", photos)
    assert outcome.code == 1
    assert "cannot load the autoencoder" in outcome.err
