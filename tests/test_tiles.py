import numpy as np
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from forensic_cli.inference.engine import Engine
from forensic_cli.inference.predictor import Predictor
from forensic_cli.inference.tiles import join_tiles, tile_windows
from forensic_cli.models.checkpoint import load_checkpoint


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
    checkpoint = load_checkpoint(model)
    engine = Engine(checkpoint, torch.device("cpu"))
    predictor = Predictor(checkpoint, engine)

    def views(repeats):
        shapes = []
        with engine.network.register_forward_pre_hook(lambda _, inputs: shapes.append(inputs[0].shape)):
            predictor.predict(np.tile(photo, (repeats, repeats, 1)))
        return shapes

    assert len(views(1)) == 1
    assert len(views(2)) > 1
    assert views(12) == views(2)
