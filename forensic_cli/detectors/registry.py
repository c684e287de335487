"""Finding a detector by its name: in this package, or among other packages' entry points."""

import importlib
import pkgutil
from importlib.metadata import entry_points

from forensic_cli import detectors
from forensic_cli.detectors.interface import Detector
from forensic_cli.errors import UsageError, reason
from forensic_cli.results import DECLARED_AI

ENTRY_POINTS = "forensic.detectors"


def detector_names() -> list[str]:
    own = [name for name in _modules() if _own(name)]
    return [*own, *sorted(entry_points(group=ENTRY_POINTS).names - {*own, DECLARED_AI})]


def find_detector(name: str) -> type[Detector]:
    """A bundle gives names only, so it can run no code that was not installed as a detector."""
    if name == DECLARED_AI:
        raise UsageError(f"{name} always runs and has nothing to fit, so a bundle does not list it: leave it out")
    if name in _modules() and (own := _own(name)):
        return own
    for entry in entry_points(group=ENTRY_POINTS, name=name):
        try:
            return entry.load()
        except Exception as error:  # another package's import can raise anything
            raise UsageError(f"cannot load the detector {name} from {entry.value}: {reason(error)}") from error
    raise UsageError(f"no detector {name} is installed: there are {', '.join(detector_names())}")


def _modules() -> list[str]:
    return [module.name.replace("_", "-") for module in pkgutil.iter_modules(detectors.__path__)]


def _own(name: str) -> type[Detector] | None:
    return getattr(importlib.import_module(f"{detectors.__name__}.{name.replace('-', '_')}"), "DETECTOR", None)
