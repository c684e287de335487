import cv2
import numpy as np
import pytest
from helpers import box, cloned, grainy
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont
from skimage import data

from forensic_cli.detectors.copy_move import CopyMove
from forensic_cli.detectors.copy_move.classifier import Classifier, Lesson, fit_classifier
from forensic_cli.detectors.interface import Setup, Subject
from forensic_cli.evaluation.metrics import overlap
from forensic_cli.imaging.loader import Picture
from forensic_cli.imaging.operations import blur, jpeg_round_trip, resize, resize_mask
from forensic_cli.pipeline.bundle import open_kit

SCENE = data.chelsea()
SOURCE = box(SCENE.shape[:2], 70, 120, 90, 90)


def examine(pixels, content="photo"):
    matcher = CopyMove(Setup(open_kit().bundle.detectors["copy-move"].settings))
    return matcher.finish(Subject(Picture(pixels), content), [])


def matched(pixels, content="photo"):
    """All regions that are likelier than not to be a copy or its source."""
    return resize_mask(examine(pixels, content).view > 0.5, pixels.shape[:2])


@pytest.mark.parametrize("quality", [None, 75])
@pytest.mark.parametrize(
    "change",
    [{}, {"angle": 25}, {"angle": 180}, {"scale": 0.7}, {"scale": 1.3}, {"mirror": True, "angle": 70}],
    ids=str,
)
def test_a_copy_is_outlined(change, quality):
    pixels, target = cloned(SCENE, SOURCE, (203, 85), **change)
    assert overlap(matched(jpeg_round_trip(pixels, quality) if quality else pixels), SOURCE | target).f1 > 0.85


def test_several_copies_are_all_found():
    source = box(SCENE.shape[:2], 90, 140, 55, 65)
    pixels, truth = SCENE, source
    for shift in ((-110, 130), (215, -70), (60, 135)):
        pixels, target = cloned(pixels, source, shift)
        truth = truth | target
    assert overlap(matched(pixels), truth).f1 > 0.85


def test_a_patch_of_sky_is_found_by_its_grain():
    sky = grainy(np.linspace((90, 140, 220), (110, 160, 230), 300)[:, None].repeat(400, 1), 4)
    source = box((300, 400), 100, 30, 70, 90)
    pixels, target = cloned(sky, source, (211, 3))
    assert overlap(matched(jpeg_round_trip(pixels, 95)), source | target).f1 > 0.8
    assert not matched(jpeg_round_trip(sky, 95)).any()


def test_a_small_copy_is_found_in_12_megapixels():
    rng = np.random.default_rng(0)
    ground = sum(resize(rng.normal(0, 14, (3000 // side, 4000 // side)), (3000, 4000)) for side in (4, 12, 40))
    pixels = cv2.cvtColor((ground + 128).clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2RGB)
    source = box((3000, 4000), 500, 700, 200, 200)
    pixels, target = cloned(pixels, source, (2113, 1507))
    assert overlap(matched(pixels), source | target).f1 > 0.8


def windows():
    cell = np.full((60, 48, 3), (170, 110, 90), np.uint8)
    cell[10:48, 10:38] = (60, 80, 110)
    cell[28:30, 10:38] = cell[10:48, 23:25] = 230
    return grainy(blur(np.tile(cell, (6, 9, 1)), 0.7))


def page():
    sheet = Image.new("RGB", (520, 360), (245, 245, 240))
    for line in range(9):
        ImageDraw.Draw(sheet).text(
            (12, 8 + 39 * line), "Amount due 100.00, paid 100.00", "black", ImageFont.load_default(30)
        )
    return np.asarray(sheet)


def twins():
    thing = blur(data.coffee()[::2, 130:470:2], 0.8)
    rows, columns = np.indices(thing.shape[:2], np.float32)
    other_side = cv2.remap(thing, columns + 2 * np.sin(rows / 25), rows + np.sin(columns / 20), cv2.INTER_CUBIC)
    return grainy(np.hstack([thing, other_side]))


@pytest.mark.parametrize("quality", [None, 80])
@pytest.mark.parametrize("make", [windows, page, lambda: grainy(page()), twins, data.chelsea, data.astronaut])
def test_honest_repetition_is_no_copy(make, quality):
    assert not matched(jpeg_round_trip(make(), quality) if quality else make()).any()


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(height=st.integers(64, 150), width=st.integers(64, 300), period=st.integers(2, 70), levels=st.integers(2, 256))
def test_no_pattern_breaks_the_matcher(height, width, period, levels):
    tile = np.random.default_rng(period).integers(levels, size=(period, period, 3)) * (255 // (levels - 1))
    trace = examine(np.tile(tile.astype(np.uint8), (80, 160, 1))[:height, :width].copy())
    assert np.isfinite(trace.strength or 0)
    assert bool(trace.strength) == any(part.any() for part in trace.parts())


def test_a_copy_teaches_the_classifier_and_an_honest_picture_no_copy():
    pixels, target = cloned(SCENE, SOURCE, (203, 85))
    lessons = CopyMove(Setup()).study(Subject(Picture(pixels)), target)
    assert sum(lesson.is_copy for lesson in lessons) == 1
    assert not any(lesson.is_copy for lesson in CopyMove(Setup()).study(Subject(Picture(pixels)), target & False))


def test_the_classifier_learns_a_rule_that_is_no_straight_line():
    values = np.random.default_rng(0).normal(50, 10, (1200, 2))
    lessons = [Lesson({"a": a, "b": b}, (a - 50) * (b - 50) > 0) for a, b in values]
    classifier = Classifier(fit_classifier(lessons[:800]))
    assert np.mean([(classifier.copy_odds(each.likeness) > 0) == each.is_copy for each in lessons[800:]]) > 0.9
