import numpy as np
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from forensic_cli.inference.predictor import Predictor
from forensic_cli.inference.tiles import map_by_tiles
from forensic_cli.models.checkpoint import load_checkpoint


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(height=st.integers(1, 400), width=st.integers(1, 400), side=st.integers(83, 300))
def test_tiles_cover_the_picture_in_place(height, width, side):
    pixels = np.random.default_rng(0).random((height, width, 3), np.float32)

    def unchanged(tile):
        assert max(tile.shape[:2]) <= side
        return tile

    np.testing.assert_allclose(map_by_tiles(pixels, side, unchanged), pixels, atol=1e-5)


def test_tiles_that_disagree_leave_no_seam():
    levels = iter([0, 1])
    joined = map_by_tiles(np.zeros((10, 300, 1)), 200, lambda tile: tile + next(levels))[5, :, 0]
    assert (joined[0], joined[-1]) == (0, 1)
    assert np.diff(joined).max() < 0.05


def test_the_networks_work_does_not_grow_with_the_picture(model, photo):
    predictor = Predictor(load_checkpoint(model), torch.device("cpu"))

    def views(repeats):
        shapes = []
        with predictor.network.register_forward_pre_hook(lambda _, inputs: shapes.append(inputs[0].shape)):
            predictor.predict(np.tile(photo, (repeats, repeats, 1)))
        return shapes

    assert len(views(1)) == 1
    assert len(views(2)) > 1
    assert views(12) == views(2)
