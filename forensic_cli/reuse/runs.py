"""`forensic index` and `forensic search` over many inputs."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TypeVar

from forensic_cli.errors import ImageError
from forensic_cli.inputs.item import Input
from forensic_cli.parallel import AskParent, ParallelMap
from forensic_cli.results import SCHEMA, Record
from forensic_cli.reuse.search import search
from forensic_cli.reuse.sketch import PAGE_AREA, Sketch, sketch_of
from forensic_cli.reuse.store import Name, Store

Answer = TypeVar("Answer")
FEW = 24  # so many are done before workers would have started


class Sketched(NamedTuple):
    name: Name
    sha256: str | None = None
    sketch: Sketch | None = None  # None for bytes that the index has, and on an error
    error: str | None = None

    @staticmethod
    def failed(item: Input, problem: str) -> "Sketched":
        return Sketched(Name.of(item), error=problem)


def index_pictures(items: Iterable[Input], folder: Path, workers: int | None) -> Iterator[tuple[Sketched, bool]]:
    """Each input, and whether it was new."""
    with Store(folder, write=True) as store:
        for done in _mapped(partial(start_sketching, folder), Sketched.failed, items, workers):
            yield done, bool(done.sha256) and store.add(done.name, str(done.sha256), done.sketch)
        store.settle()


def forget_pictures(items: Iterable[Input], folder: Path, workers: int | None) -> Iterator[tuple[Sketched, bool]]:
    """Each input, and whether the index had its bytes."""
    Store(folder).database.close()  # there has to be one
    with Store(folder, write=True) as store:
        for done in _mapped(partial(start_sketching, folder), Sketched.failed, items, workers):
            yield done, bool(done.sha256 and store.remove(done.sha256))
        store.settle()


def search_pictures(items: Iterable[Input], folder: Path, workers: int | None) -> Iterator[Record]:
    Store(folder).database.close()  # a bad index is refused before any work
    return _mapped(partial(_start_searching, folder), _search_record, items, workers)


def start_sketching(folder: Path | None, _: AskParent | None) -> Callable[[Input], Sketched]:
    """Without an index, the sketches are exactly those that an analysis makes of the whole pictures."""
    store, least_area = (None, None) if folder is None else (Store(folder), PAGE_AREA)

    def sketch(item: Input) -> Sketched:
        if store is not None and (sha256 := item.hash()) and store.find(sha256):
            return Sketched(Name.of(item), sha256)
        try:
            found = _sketch(item, least_area)
        except ImageError as error:
            return Sketched.failed(item, str(error))
        return Sketched(Name.of(item), found.sha256, found)

    return sketch


def _start_searching(folder: Path, _: AskParent | None) -> Callable[[Input], Record]:
    store = Store(folder)

    def answer(item: Input) -> Record:
        try:
            sketch = _sketch(item, PAGE_AREA)
        except ImageError as error:
            return _search_record(item, str(error))
        found = {"sha256": sketch.sha256, "width": sketch.size[0], "height": sketch.size[1]}
        return _search_record(item, None) | found | {"matches": [each.as_record() for each in search(store, sketch)]}

    return answer


def _mapped(
    start: Callable[[AskParent | None], Callable[[Input], Answer]],
    died: Callable[[Input, str], Answer],
    items: Iterable[Input],
    workers: int | None,
) -> Iterator[Answer]:
    """The first few need not wait for workers, unless those were asked for."""
    items = iter(items)
    if workers is None:
        yield from map(start(None), islice(items, FEW))
    for first in items:
        with ParallelMap(start, died, None, workers) as work:
            yield from work(chain([first], items))


def _sketch(item: Input, least_area: int | None) -> Sketch:
    return sketch_of(item.load(least_area).intact_part())


def _search_record(item: Input, error: str | None) -> Record:
    unknown = dict.fromkeys(("sha256", "width", "height"))
    return {"schema": SCHEMA, "path": item.name, **unknown, "containers": item.lineage, "matches": [], "error": error}
