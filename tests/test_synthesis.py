import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import box, difference, read, save

from forensic_cli.datasets.layouts import open_dataset
from forensic_cli.imaging.operations import grow
from forensic_cli.kinds import EDIT_KINDS
from forensic_cli.synthesis import lettering, shapes, synthesiser
from forensic_cli.synthesis.blending import heal, match_grain
from forensic_cli.synthesis.details import DetailSamples
from forensic_cli.synthesis.drawing import Canvas, font_named, text_ink
from forensic_cli.synthesis.figures import change_figures
from forensic_cli.synthesis.overlays import OVERLAYS, add_overlay
from forensic_cli.synthesis.photos import Outline, Photo, find_photos
from forensic_cli.synthesis.scene import Scene
from forensic_cli.synthesis.synthesiser import Synthesiser


@pytest.fixture
def outlined(photos):
    triangle = Outline("thing", None, (np.array([(0.3, 0.3), (0.7, 0.35), (0.5, 0.8)]),))
    return [Photo(photo.path, (triangle,)) for photo in find_photos(photos)]


@pytest.mark.parametrize("kind", EDIT_KINDS)
def test_masks_are_exact(outlined, kind):
    made = Synthesiser(outlined, (96, 128), post_process=False)
    for index in range(40):
        forged, authentic = made.make(index, kind), made.make(index, "authentic")
        assert (forged.pixels[~forged.mask] == authentic.pixels[~forged.mask]).all()
        assert difference(forged.pixels[forged.mask], authentic.pixels[forged.mask]) > 2
        assert not authentic.mask.any()


def test_only_the_edit_tells_the_classes_apart(outlined, monkeypatch):
    def invisible(rng, scene, library):
        rng.random(7)
        return scene.pixels, box(scene.shape, 10, 10, 20, 20)

    monkeypatch.setitem(synthesiser.EDITS, "splice", invisible)
    monkeypatch.setattr(synthesiser, "VISIBLE_CHANGE", 0)
    made = Synthesiser(outlined, (96, 96))
    for index in range(30):
        assert (made.make(index, "splice").pixels == made.make(index, "authentic").pixels).all()


def test_honest_staging_and_every_splice_work_on_the_smallest_samples(outlined):
    made = Synthesiser(outlined, (64, 64))
    for index in range(400):
        sample = made[index]
        assert (sample.pixels.shape, sample.pixels.dtype) == ((64, 64, 3), np.uint8)
        assert sample.mask.any() == (sample.kind != "authentic")


def test_retyping_replaces_the_word_and_leaves_the_page(photo):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        pixels, word = lettering.page(rng, photo)
        edited, region = lettering.retype(rng, Scene(None, pixels, word, lettering.WORD))
        assert region[word].all()
        assert (edited[~region] == pixels[~region]).all()
        assert not word.any() or difference(edited[word], pixels[word]) > 3


def test_a_horizon_is_found_where_the_picture_has_one():
    pixels = np.full((200, 160, 3), 220, np.uint8)
    pixels[140:] = 40
    ground = np.mean([shapes.beyond_horizon(np.random.default_rng(seed), pixels) for seed in range(20)], 0)
    assert ground[165:].mean() > 0.95
    assert ground[:115].mean() < 0.05


def test_matched_grain_is_the_hosts():
    rng, flat = np.random.default_rng(0), np.full((96, 96, 3), 128, np.uint8)
    host = (flat + rng.normal(0, 5, (96, 96, 1))).round().astype(np.uint8)
    assert match_grain(rng, flat, host, box((96, 96), 20, 20, 40, 40)).std() == pytest.approx(5, rel=0.2)


def test_healing_removes_a_colour_cast(photo):
    host, region = photo // 2, box(photo.shape[:2], 40, 60, 70, 90)
    assert difference(heal(host + 60, host, region), host) < 0.5


def test_the_seed_decides_the_output(forensic, photos):
    def made(folder, seed):
        forensic("synthesize", "--photos", photos, "--out-dir", folder, "--count", 4, "--size", 64, "--seed", seed)
        return [path.read_bytes() for path in sorted(Path(folder).rglob("*.*"))]

    assert made("a", 1) == made("b", 1) != made("c", 2)


def test_the_output_is_a_dataset(dataset):
    examples = open_dataset(dataset).examples
    assert [example.forged for example in examples] == [True, True, True, False] * 3
    for example in filter(lambda example: example.forged, examples):
        assert read(example.mask).shape == read(example.image).shape[:2] == (96, 96)
        assert set(np.unique(read(example.mask))) == {0, 255}


def test_outlines_are_found_beside_the_photos(tmp_path, photo):
    mask = box(photo.shape[:2], 40, 60, 41, 61)
    save(tmp_path / "set/images/a.jpg", photo)
    save(tmp_path / "set/masks/a.png", mask)
    save(tmp_path / "coco/b.jpg", photo)
    images = [{"id": 1, "file_name": "b.jpg", "width": 240, "height": 160}]
    annotations = [{"image_id": 1, "category_id": 3, "segmentation": [[60, 40, 121, 40, 121, 81, 60, 81]]}]
    (tmp_path / "instances_val.json").write_text(json.dumps({"images": images, "annotations": annotations}))
    found = find_photos(tmp_path)
    assert [photo.path.name for photo in found] == ["b.jpg", "a.jpg"]
    assert all((photo.outlines[0].draw(mask.shape) != mask).mean() < 0.005 for photo in found)


def test_unreadable_photos_are_named_and_passed_over(forensic, photos):
    shutil.copytree(photos, "in")
    Path("in/broken.jpg").write_text("no")
    outcome = forensic("synthesize", "--photos", "in", "--out-dir", "out", "--count", 30, "--size", 64)
    assert (outcome.code, outcome.err.count("broken.jpg")) == (0, 1)


@pytest.mark.parametrize(("pixels", "cause"), [(None, "no photos"), (np.zeros((1, 1, 3), np.uint8), "too flat")])
def test_useless_folders_are_explained(forensic, tmp_path, pixels, cause):
    Path("in").mkdir()
    if pixels is not None:
        save(tmp_path / "in/a.png", pixels)
    options = "--count", 2, "--size", 64, "--kind", "copy-move"
    outcome = forensic("synthesize", "--photos", "in", "--out-dir", "out", *options)
    assert outcome.code == 1
    assert cause in outcome.err


def test_an_existing_dataset_is_not_overwritten(forensic, photos, dataset):
    assert forensic("synthesize", "--photos", photos, "--out-dir", dataset, "--count", 1).code == 2


@pytest.mark.parametrize("kind", OVERLAYS)
def test_an_overlay_says_what_it_covers(photo, kind):
    pixels, covered = add_overlay(np.random.default_rng(1), photo, kind)
    changed = np.abs(pixels.astype(int) - photo).max(2) > 45  # more than an antialiased rim
    assert (pixels != photo).any(2)[covered].mean() > 0.5
    assert not (changed & ~grow(covered, 1)).any()


@pytest.mark.parametrize("kind", ["splice", "copy-move", "inpaint"])
def test_changed_figures_lie_within_their_mask(kind):
    page = Canvas.blank((200, 400), (240, 240, 235))
    for row, text in enumerate(["Total 1234.50", "Paid 987.65", "Change 246.85"]):
        page.stamp(text_ink(text, font_named("DejaVuSans", 28)), 20, 20 + 55 * row, (0, 0, 0))
    edited, mask = change_figures(np.random.default_rng(0), page.pixels, kind)
    assert 0 < mask.mean() < 0.05
    assert (edited[~mask] == page.pixels[~mask]).all()
    assert np.abs(edited[mask].astype(int) - page.pixels[mask]).mean() > 10


def test_a_detail_sample_does_not_depend_on_those_drawn_before_it(photos):
    used, fresh = (DetailSamples(Synthesiser(find_photos(photos), (96, 96))) for _ in range(2))
    for index in (3, 35, 1187, 3):  # one slot's turns
        last = used[index]
    assert np.array_equal(last.pixels, fresh[3].pixels)
    assert not np.array_equal(last.pixels, fresh[35].pixels)


def test_a_page_and_its_twin_differ_only_around_the_changed_characters(photos):
    samples = DetailSamples(Synthesiser(find_photos(photos), (96, 96)))
    pairs = [(samples[index], samples[index + 1]) for index in range(0, 48, 2)]
    pages = [(edited, twin) for edited, twin in pairs if edited.content != "photo" and edited.mask.any()]
    assert {edited.kind for edited, _ in pages} == set(EDIT_KINDS)
    for edited, twin in pages:
        changed = (edited.pixels != twin.pixels).any(2)
        assert not twin.mask.any()
        assert changed[edited.mask].any()
        assert not changed[~grow(edited.mask, 40)].any()
