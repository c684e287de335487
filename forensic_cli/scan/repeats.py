"""The copies within one scan. Each picture is looked up among those that were analysed before it."""

import logging
from collections.abc import Callable, Iterable
from functools import partial

from forensic_cli.errors import ForensicError
from forensic_cli.inputs.containers.entries import is_icon
from forensic_cli.inputs.item import path_key
from forensic_cli.inputs.revisit import revisit
from forensic_cli.parallel import ParallelMap
from forensic_cli.results import Record
from forensic_cli.reuse.runs import Sketched, start_sketching
from forensic_cli.reuse.search import search
from forensic_cli.reuse.sketch import Sketch
from forensic_cli.reuse.store import Name, Store

MOST_PICTURES = 100_000  # they take about 3 GB in the temporary folder

log = logging.getLogger(__name__)


class Repeats:
    def __init__(self, stored: Callable[[], Iterable[Record]], workers: int | None) -> None:
        """`stored` gives a resumed scan's records. Their pictures are read again only if a new one comes."""
        self._stored, self._workers = stored, workers
        self._store: Store | None = None
        self._room = MOST_PICTURES

    def __call__(self, path: str, sketch: Sketch) -> list[Record]:
        """A record's `repeats`. Icons have none: they repeat by nature."""
        if is_icon(sketch.size):
            return []
        if not self._store:
            self._store = Store(None, write=True)
            self._add_stored(self._store)
        found = [match.as_record() for match in search(self._store, sketch, _name(path))]
        self._add(self._store, path, sketch)
        return [{key: value for key, value in match.items() if key != "location"} for match in found]

    def close(self) -> None:
        if self._store is not None:
            self._store.database.close()

    def _add_stored(self, store: Store) -> None:
        hashes = {record["path"]: record["sha256"] for record in self._stored() if record["verdict"]}
        items = (item for _, item in revisit(self._stored()) if item and self._room)
        with ParallelMap(partial(start_sketching, None), Sketched.failed, len(hashes), self._workers) as sketch:
            for done in sketch(items):
                if done.sketch and done.sha256 == hashes[done.name.path] and not is_icon(done.sketch.size):
                    self._add(store, done.name.path, done.sketch)

    def _add(self, store: Store, path: str, sketch: Sketch) -> None:
        if not self._room:
            return
        self._room -= 1
        try:
            store.add(_name(path), sketch.sha256, sketch)
        except ForensicError as error:  # a full temporary folder must not cost the verdicts
            self._room = 0
            log.warning("%s", error)
        if not self._room:
            log.warning("pictures after %s are compared with those up to it, but not with each other", path)


def _name(path: str) -> Name:
    return Name(path, path_key(path).hex())
