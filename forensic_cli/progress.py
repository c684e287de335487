"""How long jobs show their progress without printing anything themselves."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

Item = TypeVar("Item")


class Track(Protocol):
    def __call__(self, items: Iterable[Item], description: str, total: int, done: int = 0) -> Iterable[Item]: ...


def untracked(items: Iterable[Item], description: str, total: int, done: int = 0) -> Iterable[Item]:
    return items
