"""Sharing memory among workers."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_CONTAINER_LIMITS = "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"


def free_memory() -> int:
    """In bytes, and within a container's limit."""
    import psutil

    amounts = [psutil.virtual_memory().available]
    for limit in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            amounts.append(int(Path(limit).read_text()))
    return min(amounts)


class Allowance:
    def __init__(self, total: int) -> None:
        self._total, self._taken = total, 0
        self._queue, self._returned = threading.Lock(), threading.Condition()

    @contextmanager
    def taken(self, amount: int) -> Iterator[None]:
        """Waits for its turn, so small ones cannot starve a large one. More than there is goes alone."""
        if amount:
            with self._queue, self._returned:
                self._returned.wait_for(lambda: not self._taken or self._taken + amount <= self._total)
                self._taken += amount
        try:
            yield
        finally:
            with self._returned:
                self._taken -= amount
                self._returned.notify_all()
