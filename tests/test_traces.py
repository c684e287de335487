"""The compression and sensor cues."""

import cv2
import numpy as np
import pytest
from helpers import box, grainy
from PIL import Image, ImageOps
from skimage import data

from forensic_cli.detectors import demosaicing, double_jpeg, jpeg_grid, noise
from forensic_cli.detectors.interface import NotApplicable, Setup, Subject
from forensic_cli.evaluation.metrics import overlap
from forensic_cli.imaging.loader import load_picture
from forensic_cli.imaging.operations import as_stored, as_upright, blur, encode, jpeg_round_trip, resize, resize_mask
from forensic_cli.synthesis.changes import CHANGES

HOST = grainy(data.coffee() * 0.7 + 40, 4)
DONOR = grainy(data.astronaut()[:400, :].repeat(2, 1)[:, :600] * 0.7 + 40, 4, seed=1)
PATCH = box((400, 600), 40, 350, 150, 190)


def pasted(host, donor):
    return np.where(PATCH[..., None], donor, host)


def saved(pixels, quality=None, **options):
    return load_picture(
        encode(pixels, "JPEG", quality=quality, **options) if quality else encode(pixels, "PNG", **options)
    )


def examine(cue, picture, **seen):
    return cue.DETECTOR(Setup()).finish(Subject(picture, **seen), [])


def located(trace, truth=PATCH):
    return trace.strength and overlap(resize_mask(trace.region, truth.shape), truth).f1 > 0.7


def strength(cue, picture):
    try:
        return examine(cue, picture).strength or 0
    except NotApplicable:
        return 0


def through_sensor(pixels):
    mosaic = np.take_along_axis(pixels, (np.indices(pixels.shape[:2]) % 2).sum(0)[..., None], 2)[..., 0]
    return cv2.cvtColor(mosaic, cv2.COLOR_BayerBG2RGB)


def test_a_foreign_grid():
    shifted = np.roll(jpeg_round_trip(DONOR, 70), (3, 5), (0, 1))
    assert located(examine(jpeg_grid, saved(pasted(HOST, shifted))))


def test_a_missing_grid():
    assert located(examine(jpeg_grid, saved(pasted(jpeg_round_trip(HOST, 75), DONOR))))


def test_a_patch_that_was_saved_only_once():
    assert located(examine(double_jpeg, saved(pasted(jpeg_round_trip(HOST, 65), DONOR), 92)))


def test_a_patch_without_the_sensors_pattern():
    assert located(examine(demosaicing, saved(pasted(through_sensor(HOST), DONOR))))


def test_a_noisy_patch():
    calm = blur(HOST, 3)
    assert located(examine(noise, saved(pasted(grainy(calm, 1.5), grainy(calm, 8)))))
    assert examine(noise, saved(grainy(calm, 3))).strength is None


@pytest.mark.parametrize("cue", [jpeg_grid, double_jpeg, demosaicing])
@pytest.mark.parametrize("last_quality", [None, 70, 92, 99])
@pytest.mark.parametrize(
    "change", [lambda pixels: pixels, lambda pixels: pixels[13:, 21:], lambda pixels: resize(pixels, (290, 435))]
)
def test_saving_cropping_and_resizing_are_not_forgery(cue, change, last_quality):
    for first in (through_sensor(HOST), jpeg_round_trip(HOST, 65), jpeg_round_trip(HOST, 90)):
        assert strength(cue, saved(change(first), last_quality)) == 0


@pytest.mark.parametrize(
    ("cue", "quality"),
    [
        (jpeg_grid, 80),
        (jpeg_grid, None),
        (double_jpeg, None),
        (double_jpeg, 90),
        (demosaicing, 95),
        (demosaicing, None),
    ],
)
def test_a_cue_with_nothing_to_read_does_not_apply(cue, quality):
    with pytest.raises(NotApplicable):
        examine(cue, saved(blur(HOST, 0.6), quality))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_traces_are_read_as_stored_and_given_upright(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = pasted(jpeg_round_trip(HOST, 65), DONOR)[:397, :595]  # turning this would shift the grid
    picture = saved(stored, 92, exif=exif)
    assert located(examine(double_jpeg, picture), as_upright(PATCH[:397, :595], orientation))
    assert located(examine(jpeg_grid, saved(stored, exif=exif)), as_upright(PATCH[:397, :595], orientation))
    image = Image.fromarray(stored)
    image.getexif()[0x0112] = orientation
    assert (as_stored(np.asarray(ImageOps.exif_transpose(image)), orientation) == stored).all()


@pytest.mark.parametrize("name", ["gamma", "vignette", "enhance", "filter"])
def test_a_tone_curve_between_two_saves_is_no_patch(name):
    change = CHANGES[name]
    for scene in (data.coffee(), data.astronaut(), data.rocket()):
        for level in np.linspace(*change.usual, 4):
            changed = change.apply(jpeg_round_trip(scene, 75), level, np.random.default_rng(0))
            assert strength(double_jpeg, saved(changed, 94)) < 0.6


@pytest.mark.parametrize(("cue", "quality"), [(double_jpeg, 92), (jpeg_grid, None)])
@pytest.mark.parametrize("orientation", [1, 6])
def test_an_overlay_hides_only_what_is_under_it(cue, quality, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    picture = saved(pasted(jpeg_round_trip(HOST, 65), DONOR), quality, exif=exif)
    patch = as_upright(PATCH, orientation).copy()
    assert examine(cue, picture, overlay=patch).strength is None
    assert located(examine(cue, picture, overlay=patch[::-1, ::-1]), patch)
