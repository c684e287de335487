"""Running every cue on a picture. One that fails costs only its own answer."""

from collections.abc import Callable

from forensic_cli.cues import copy_move, demosaicing, double_jpeg, jpeg_grid, noise
from forensic_cli.cues.trace import NotApplicable, Trace
from forensic_cli.errors import reason
from forensic_cli.imaging.loader import Picture
from forensic_cli.results import Evidence, Finding

CUES: dict[str, Callable[[Picture], Trace]] = {
    "copy-move": copy_move.examine,
    "jpeg-grid": jpeg_grid.examine,
    "double-jpeg": double_jpeg.examine,
    "demosaicing": demosaicing.examine,
    "noise": noise.examine,
}

Examination = dict[str, Trace | Evidence]  # by cue: what it measured, or why it could not


def examine(picture: Picture) -> Examination:
    return {name: _run(cue, picture) for name, cue in CUES.items()}


def traces_in(examination: Examination) -> dict[str, Trace]:
    return {name: outcome for name, outcome in examination.items() if isinstance(outcome, Trace)}


def _run(cue: Callable[[Picture], Trace], picture: Picture) -> Trace | Evidence:
    try:
        return cue(picture)
    except NotApplicable as why:
        return Evidence(Finding.NOT_APPLICABLE, str(why))
    except Exception as error:
        return Evidence(Finding.NOT_APPLICABLE, "This check failed on this file.", reason(error))
