"""One network on the GPU for all workers: what they ask for while it is busy forms its next batch."""

import threading
from collections import deque
from concurrent.futures import Future
from typing import TYPE_CHECKING

import numpy as np

from forensic_cli.inference.prediction import Prediction
from forensic_cli.models.shipped import locate_model

if TYPE_CHECKING:
    from forensic_cli.inference.predictor import RunNetwork


class Batcher:
    def __init__(self, model: str, device: str) -> None:
        self.model, self.device = model, device
        self._engine: RunNetwork | None = None
        self._waiting: deque[tuple[list[np.ndarray], Future[list[Prediction]]]] = deque()
        self._turn = threading.Lock()

    def __call__(self, views: list[np.ndarray]) -> list[Prediction]:
        """From any thread. Whichever gets the turn serves all that wait."""
        answer: Future[list[Prediction]] = Future()
        self._waiting.append((views, answer))
        with self._turn:
            if not answer.done():
                self._serve([self._waiting.popleft() for _ in range(len(self._waiting))])
        return answer.result()

    def _serve(self, requests: list[tuple[list[np.ndarray], Future[list[Prediction]]]]) -> None:
        try:
            self._engine = self._engine or self._load()
            predictions = iter(self._engine([view for views, _ in requests for view in views]))
        except Exception as error:
            for _, answer in requests:
                answer.set_exception(error)
        else:
            for views, answer in requests:
                answer.set_result([next(predictions) for _ in views])

    def _load(self) -> "RunNetwork":
        from forensic_cli.inference.engine import Engine
        from forensic_cli.models.checkpoint import load_checkpoint
        from forensic_cli.models.device import choose_device

        return Engine(load_checkpoint(locate_model(self.model)), choose_device(self.device))
