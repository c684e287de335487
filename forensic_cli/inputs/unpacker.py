"""Opening containers in a process of their own, so that one which crashes, hangs or swells costs only itself."""

import faulthandler
import os
import sys
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from typing import Any, Self

from forensic_cli.imaging import tiff
from forensic_cli.imaging.formats import sniff
from forensic_cli.inputs.containers.formats import HEAD, container_format, head_of
from forensic_cli.inputs.containers.walk import Event, Reading, Walk
from forensic_cli.inputs.item import Input, Skipped
from forensic_cli.parallel.worker import Worker, WorkerDied

MOST_SECONDS = 60  # for one member, and as much again for each gigabyte of the file
MOST_MEMORY = 4 << 30
MOST_DEATHS = 3  # on one file
DIED = f"it crashed its reader, or needs over {MOST_MEMORY >> 30} GiB or {MOST_SECONDS} seconds to unpack"


class Unpacker:
    """Use it in a `with`. The process starts at the first container."""

    def __init__(self) -> None:
        self._worker: Worker | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._worker:
            self._worker.end()
            self._worker = None

    def __call__(self, item: Input, wanted: Collection[str] | None = None) -> Iterator[Input | Skipped]:
        """The pictures in a file, which may be just the file. `wanted` names members, to spare opening the others."""
        if item.problem or not _holds_several(item):
            yield item
            return
        given: set[tuple[str, type]] = set()
        avoided: list[str] = []
        while True:
            culprit = replace(item, content=None)
            try:
                for event in self._events(Walk(item, wanted, avoided)):
                    if isinstance(event, Reading):
                        culprit = event.item
                    elif (key := (event.name, type(event))) not in given:
                        given.add(key)
                        yield event
                return
            except WorkerDied:
                self.__exit__()
            if len(avoided) == MOST_DEATHS:
                culprit = replace(item, content=None)
            if (culprit.name, Input) not in given:
                given.add((culprit.name, Input))
                yield replace(culprit, problem=DIED)
            if culprit.name == item.name:
                return
            avoided.append(culprit.name)

    def _events(self, walk: Walk) -> Iterator[Event]:
        if not self._worker:
            self._worker = Worker(threads=1, serve=None)
            self._worker.ask((_start, False))
        event = self._worker.ask(walk)
        while event:
            yield event
            event = self._worker.ask(None)


def _holds_several(item: Input) -> bool:
    if item.content is not None:
        return sniff(item.content) == "TIFF" or container_format(item.name, item.content[:HEAD]) is not None
    if not os.path.isfile(item.name):
        return False
    head = head_of(item.name)
    return tiff.goes_on(item.name) if sniff(head) == "TIFF" else container_format(item.name, head) is not None


def _start(_: object) -> Callable[[Walk | None], Event | None]:
    """The function takes a walk to begin, or None to go on."""
    if sys.platform == "linux":
        import resource

        limits = [limit for limit in resource.getrlimit(resource.RLIMIT_AS) if limit != resource.RLIM_INFINITY]
        resource.setrlimit(resource.RLIMIT_AS, (min([MOST_MEMORY, *limits]),) * 2)
    state: dict[str, Any] = {}
    unheard = os.open(os.devnull, os.O_WRONLY)
    os.dup2(unheard, 2)  # parsers grumble, and a crash is reported as a record

    def step(walk: Walk | None) -> Event | None:
        if walk:
            size = os.path.getsize(walk.root.name) if os.path.isfile(walk.root.name) else 0
            state.update(events=iter(walk), seconds=MOST_SECONDS * (1 + size / 1e9))
        faulthandler.dump_traceback_later(state["seconds"], exit=True, file=unheard)
        event = next(state["events"], None)
        faulthandler.cancel_dump_traceback_later()
        return event

    return step
