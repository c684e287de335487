import numpy as np
import pytest
import torch

from forensic_cli.errors import ForensicError
from forensic_cli.models.checkpoint import load_checkpoint
from forensic_cli.models.engine import Engine
from forensic_cli.models.shipped import locate_model


@pytest.fixture
def views(photo):
    return [photo[top : top + 56, : 84 if top % 3 else 70].copy() for top in range(0, 100, 10)]


def engine_with_room_for(model, pictures):
    engine, batches = Engine(load_checkpoint(model), torch.device("cpu")), []
    engine.batch_size = 32

    def allocate(_, inputs):
        if len(inputs[0]) > pictures:
            raise torch.OutOfMemoryError
        batches.append(len(inputs[0]))

    engine.network.register_forward_pre_hook(allocate)
    return engine, batches


def test_batches_shrink_when_memory_runs_out_and_keep_their_order(model, views):
    singly = Engine(load_checkpoint(model), torch.device("cpu"))(views)
    engine, batches = engine_with_room_for(model, 3)
    together = engine(views)
    assert (sum(batches), max(batches) > 1) == (len(views), True)
    for prediction, expected in zip(together, singly, strict=True):
        distances = [
            np.abs(prediction.logits - o.logits).mean() for o in singly if o.logits.shape == expected.logits.shape
        ]
        assert np.abs(prediction.logits - expected.logits).mean() == min(distances)


def test_no_room_for_one_picture_is_a_clear_error(model, views):
    with pytest.raises(ForensicError, match="out of memory"):
        engine_with_room_for(model, 0)[0](views)


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_cuda_without_a_gpu_is_a_clear_error(forensic, photos, model):
    outcome = forensic("detect", photos, "--device", "cuda", "--model", model)
    assert (outcome.code, outcome.out) == (2, "")
    assert "no cuda device" in outcome.err


@pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx2"), reason="needs an x86 CPU")
def test_integers_give_nearly_the_answer_of_float32(monkeypatch, photo):
    checkpoint, view, logits = load_checkpoint(locate_model("cue-net")), photo[:154, :224].copy(), {}
    for precision in ("int8", "float32"):  # in this order, since the checkpoint has to stay as it was
        monkeypatch.setenv("FORENSIC_PRECISION", precision)
        logits[precision] = Engine(checkpoint, torch.device("cpu"))([view])[0].logits
    assert 0 < np.abs(logits["int8"] - logits["float32"]).mean() < 0.4


def test_an_unknown_precision_is_a_clear_error(forensic, photos, model, monkeypatch):
    monkeypatch.setenv("FORENSIC_PRECISION", "half")
    outcome = forensic("detect", photos, "--model", model, "--device", "cpu")
    assert (outcome.code, "this CPU has" in outcome.err) == (2, True)
