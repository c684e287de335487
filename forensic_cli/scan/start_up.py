"""Starting quickly."""

import gc
import importlib
import sys


def import_torch() -> None:
    """A third of the usual time goes on searching its objects for garbage, at import and again at exit."""
    if "torch" not in sys.modules:
        gc.disable()
        try:
            importlib.import_module("torch")
        finally:
            gc.freeze()
            gc.enable()
