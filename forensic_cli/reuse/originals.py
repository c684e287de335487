"""A picture's matches in an index, each compared with it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from forensic_cli.comparison.compare import Comparison, compare_placed
from forensic_cli.errors import UnrelatedError
from forensic_cli.imaging.loader import Picture, load_picture
from forensic_cli.inputs.revisit import find_again
from forensic_cli.results import Record
from forensic_cli.reuse.search import Match, search
from forensic_cli.reuse.sketch import Sketch
from forensic_cli.reuse.store import Name, Store


class Compared(NamedTuple):
    record: Record  # an entry of `matches`
    original: Picture
    comparison: Comparison | None


def compared_matches(store: Store, picture: Picture, sketch: Sketch, own: Name) -> Iterator[Compared]:
    """One at a time, since each holds a decoded original."""
    for match in search(store, sketch, own):
        file = picture if match.identical else find_again(match.name.location, match.known.sha256)
        original, record, comparison = file or _preview(match), match.as_record() | {"comparison": None}, None
        with suppress(UnrelatedError):
            comparison = compare_placed(original, picture, match.placement)
            found = comparison.as_record() | {"against": "file" if file else "preview"}
            record |= {"overlap": found.pop("overlap"), "comparison": found}
        yield Compared(record, original, comparison)


def _preview(match: Match) -> Picture:
    return replace(load_picture(match.known.preview), full_size=match.known.size)
