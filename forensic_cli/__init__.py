"""Says whether a photo was edited, and where."""

from typing import TYPE_CHECKING, Any

from forensic_cli.errors import ForensicError, ImageError

if TYPE_CHECKING:
    from forensic_cli.api import Analyzer

__version__ = "0.3.0.dev0"
__all__ = ["Analyzer", "ForensicError", "ImageError"]


def __getattr__(name: str) -> Any:
    # Analyzer needs torch, which `forensic --help` should not wait for.
    if name == "Analyzer":
        from forensic_cli.api import Analyzer

        return Analyzer
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
