"""Where a network runs, and in what precision."""

import os
import re
import warnings

import numpy as np
import torch
from torch import Tensor

from forensic_cli.errors import UsageError
from forensic_cli.models.config import Preprocessing

PRECISIONS = ("bfloat16", "int8", "float32")  # a CPU that has one has those after it
_OUT_OF_MEMORY = re.compile("out of memory|Invalid buffer size|ALLOC(ATION)?_FAILED|can't allocate memory")


def choose_device(name: str = "auto") -> torch.device:
    if name == "auto":
        usable = torch.cuda.is_available() and _has_kernels()
        return torch.device("cuda" if usable else "mps" if torch.backends.mps.is_available() else "cpu")
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if not available.get(name):
        raise UsageError(f"PyTorch finds no {name} device here: use --device cpu or --device auto")
    if name == "cuda" and not _has_kernels():
        raise UsageError(
            f"PyTorch {torch.__version__} has no kernels for the {torch.cuda.get_device_name()}: "
            "install a build that supports this card, or use --device cpu"
        )
    return torch.device(name)


def is_out_of_memory(error: BaseException) -> bool:
    """MPS, cuBLAS, cuDNN and the CPU's allocator report it as a plain RuntimeError."""
    said = isinstance(error, RuntimeError) and _OUT_OF_MEMORY.search(str(error))
    return bool(said) or isinstance(error, torch.OutOfMemoryError | MemoryError)


def mixed_precision(device: torch.device) -> torch.autocast:
    """Half precision on CUDA and on CPUs with bfloat16 instructions; elsewhere float32 is faster."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.autocast("cuda", torch.bfloat16 if native else torch.float16)
    return torch.autocast("cpu", torch.bfloat16, enabled=device.type == "cpu" and cpu_precision() == "bfloat16")


def cpu_precision() -> str:
    """The fastest that this CPU has instructions for, unless FORENSIC_PRECISION names another."""
    has = torch.cpu.get_capabilities()
    fastest = "bfloat16" if has.get("avx512_bf16") else "int8" if has.get("avx2") else "float32"
    usable = PRECISIONS[PRECISIONS.index(fastest) :]
    chosen = os.environ.get("FORENSIC_PRECISION") or fastest
    if chosen not in usable:
        raise UsageError(f"FORENSIC_PRECISION is {chosen}: this CPU has {', '.join(usable)}")
    return chosen


def to_input(pixels: np.ndarray | Tensor, preprocessing: Preprocessing, device: torch.device) -> Tensor:
    """B×H×W×3 uint8 RGB to the B×3×H×W normalised tensor that networks take."""
    # Repeated along the row, since broadcasting over three channels is several times slower.
    levels = torch.tensor([preprocessing.mean, preprocessing.std]).to(device, non_blocking=device.type == "cuda")
    mean, std = levels.repeat(1, pixels.shape[2])
    rows = torch.as_tensor(pixels).to(device).flatten(2).float()
    normalised = rows.div_(255).sub_(mean).div_(std).unflatten(2, (-1, 3))
    # MPS lacks some channels-last kernels; elsewhere that layout is the faster one.
    return normalised.permute(0, 3, 1, 2).contiguous() if device.type == "mps" else normalised.permute(0, 3, 1, 2)


def _has_kernels() -> bool:
    """By the build's list: a trial run would cost each worker process a CUDA context."""
    builds = re.findall(r"(sm|compute)_(\d+)(\d)(a?)", " ".join(torch.cuda.get_arch_list()))
    if not builds:  # ROCm names its targets otherwise
        return True
    with warnings.catch_warnings(action="ignore"):  # PyTorch's own page-long warning about the same thing
        card = torch.cuda.get_device_capability()
    for kind, major, minor, specific in builds:
        target = int(major), int(minor)
        # Machine code runs on later cards of its generation; PTX is compiled for any later card.
        if target == card or (not specific and target < card and (kind == "compute" or target[0] == card[0])):
            return True
    return False
