import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forensic_cli.detectors.network.tiles import join_tiles, tile_windows
from forensic_cli.detectors.network.views import Viewer
from forensic_cli.imaging.loader import Picture
from forensic_cli.models.checkpoint import load_checkpoint
from forensic_cli.models.prediction import Prediction


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(height=st.integers(1, 400), width=st.integers(1, 400), side=st.integers(83, 300))
def test_tiles_cover_the_picture_in_place(height, width, side):
    pixels = np.random.default_rng(0).random((height, width, 3), np.float32)
    windows = tile_windows((height, width), side)
    tiles = [pixels[window] for window in windows]
    assert max(max(tile.shape[:2]) for tile in tiles) <= side
    np.testing.assert_allclose(join_tiles((height, width), windows, tiles), pixels, atol=1e-5)


def test_tiles_that_disagree_leave_no_seam():
    windows = tile_windows((10, 300), 200)
    tiles = [np.full((10, 300, 1), level, np.float32)[window] for level, window in enumerate(windows)]
    joined = join_tiles((10, 300), windows, tiles)[5, :, 0]
    assert (joined[0], joined[-1]) == (0, 1)
    assert np.diff(joined).max() < 0.05


def test_the_networks_work_does_not_grow_with_the_picture(model, photo):
    def views(repeats):
        return [
            view.shape for view in Viewer(load_checkpoint(model)).views(Picture(np.tile(photo, (repeats, repeats, 1))))
        ]

    assert len(views(1)) == 1
    assert len(views(2)) > 1
    assert views(12) == views(2)


def test_what_only_the_tiles_see_is_in_the_map(model):
    pixels, viewer = np.zeros((600, 900, 3), np.uint8), Viewer(load_checkpoint(model))
    pixels[300:, 600:] = 8
    whole, *tiles = viewer.views(Picture(pixels))
    maps = [np.zeros(whole.shape[:2], np.float32), *(tile[..., 0].astype(np.float32) for tile in tiles)]
    joined = viewer.join((600, 900), [Prediction(each, np.zeros((2, 2, 3), np.float32), each.max()) for each in maps])
    assert (joined.logits[0, 0], joined.logits[-1, -1], joined.image_logit) == pytest.approx((0, 4, 4), abs=0.5)


def test_a_reduced_picture_is_the_smallest_half_that_is_still_ample(photo):
    picture = Picture(np.tile(photo, (5, 5, 1)))
    assert [picture.reduced(side).shape[:2] for side in (100, 700, 300)] == [(200, 300), (800, 1200), (400, 600)]
    assert picture.reduced(300)[:80, :120].mean() == pytest.approx(photo.mean(), abs=0.3)
    assert Picture(np.zeros((3, 90_000, 3), np.uint8)).reduced(16).size
