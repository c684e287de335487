"""Says whether a photo was edited, and where."""

import importlib
from typing import TYPE_CHECKING, Any

from forensic_cli.errors import ForensicError, ImageError, UnrelatedError

if TYPE_CHECKING:
    from forensic_cli.api import Analyzer
    from forensic_cli.comparison.compare import compare
    from forensic_cli.evaluation.run import benchmark
    from forensic_cli.pipeline.fitting.run import fit
    from forensic_cli.reuse.index import Index

__version__ = "0.3.0.dev0"
__all__ = ["Analyzer", "ForensicError", "ImageError", "Index", "UnrelatedError", "benchmark", "compare", "fit"]
# These need torch or OpenCV, which `forensic --help` should not wait for.
_LAZY = {
    "Analyzer": "api",
    "compare": "comparison.compare",
    "Index": "reuse.index",
    "benchmark": "evaluation.run",
    "fit": "pipeline.fitting.run",
}


def __getattr__(name: str) -> Any:
    if name in _LAZY:
        return getattr(importlib.import_module(f"{__name__}.{_LAZY[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
