import numpy as np
import pytest
import torch

from forensic_cli.errors import ForensicError, UsageError
from forensic_cli.models.checkpoint import load_checkpoint
from forensic_cli.models.device import choose_device
from forensic_cli.models.engine import Engine

BUILD = ["sm_75", "sm_80", "sm_86", "sm_90a", "sm_100"]


@pytest.fixture
def card(monkeypatch):
    def install(capability, build=BUILD):
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: build)
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "GTX 1080")

    return install


@pytest.mark.parametrize(
    ("capability", "build", "chosen"),
    [
        ((6, 1), BUILD, "cpu"),
        ((7, 0), BUILD, "cpu"),
        ((7, 5), BUILD, "cuda"),
        ((8, 9), BUILD, "cuda"),
        ((9, 0), BUILD, "cuda"),
        ((12, 0), BUILD, "cpu"),
        ((12, 0), [*BUILD, "compute_100"], "cuda"),
        ((11, 0), ["gfx90a", "gfx1100"], "cuda"),
    ],
)
def test_auto_takes_only_a_card_with_kernels(card, capability, build, chosen):
    card(capability, build)
    assert choose_device().type == chosen


def test_asking_for_a_card_without_kernels_names_it(card):
    card((6, 1))
    with pytest.raises(UsageError, match="no kernels for the GTX 1080"):
        choose_device("cuda")


@pytest.mark.parametrize(
    ("message", "raised"),
    [
        ("MPS backend out of memory (MPS allocated: 8.9 GB, max allowed: 9.1 GB)", ForensicError),
        ("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`", ForensicError),
        ("shapes cannot be multiplied", RuntimeError),
    ],
)
def test_a_plain_error_is_out_of_memory_only_if_it_says_so(model, message, raised):
    def fail(*_):
        raise RuntimeError(message)

    engine = Engine(load_checkpoint(model), torch.device("cpu"))
    engine.network.register_forward_pre_hook(fail)
    with pytest.raises(raised):
        engine([np.zeros((56, 56, 3), np.uint8)])
