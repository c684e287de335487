"""The networks on one GPU for all workers: what they ask for while it is busy forms its next batches."""

from __future__ import annotations

import threading
from collections import defaultdict, deque
from concurrent.futures import Future
from itertools import islice
from typing import TYPE_CHECKING

from forensic_cli.pipeline.bundle import Kit

if TYPE_CHECKING:  # on a CPU, the parent of the workers never loads torch
    from forensic_cli.pipeline.examination import Answers, RunNetworks, Views


class Batcher:
    def __init__(self, kit: Kit, device: str) -> None:
        self.kit, self.device = kit, device
        self._run: RunNetworks | None = None
        self._waiting: deque[tuple[Views, Future[Answers]]] = deque()
        self._turn = threading.Lock()

    def __call__(self, views: Views) -> Answers:
        """From any thread. Whichever gets the turn serves all that wait."""
        answer: Future[Answers] = Future()
        self._waiting.append((views, answer))
        with self._turn:
            if not answer.done():
                self._serve([self._waiting.popleft() for _ in range(len(self._waiting))])
        return answer.result()

    def _serve(self, requests: list[tuple[Views, Future[Answers]]]) -> None:
        joined: Views = defaultdict(list)
        for views, _ in requests:
            for name, own in views.items():
                joined[name] += own
        try:
            self._run = self._run or self._load()
            answers = self._run(joined)
        except Exception as error:
            for _, answer in requests:
                answer.set_exception(error)
            return
        streams = {name: iter(own) for name, own in answers.items() if isinstance(own, list)}
        for views, answer in requests:
            answer.set_result(
                {
                    name: list(islice(streams[name], len(own))) if name in streams else answers[name]
                    for name, own in views.items()
                }
            )

    def _load(self) -> RunNetworks:
        from forensic_cli.pipeline.examination import Examiner

        return Examiner(self.kit, self.device).run
