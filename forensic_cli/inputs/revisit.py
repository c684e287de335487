"""Finding the pictures of stored records again."""

import os
from collections.abc import Iterable, Iterator
from itertools import groupby

from forensic_cli.errors import ImageError
from forensic_cli.imaging.loader import Picture
from forensic_cli.inputs.item import Input, file_of, split_member
from forensic_cli.inputs.unpacker import Unpacker
from forensic_cli.results import Record


def revisit(records: Iterable[Record]) -> Iterator[tuple[Record, Input | None]]:
    """Every record, with its picture if it has a verdict and its file is still there. The bytes may have changed.

    A container is opened once for records that follow each other, and those come in its order.
    """
    with Unpacker() as unpack:
        for file, group in groupby(records, file_of):
            members: dict[str, list[Record]] = {}
            for record in group:
                if not record["verdict"] or not os.path.isfile(file):
                    yield record, None
                elif record["path"] == file:
                    yield record, Input(file)
                else:
                    members.setdefault(record["path"], []).append(record)
            for item in unpack(Input(file), list(members)) if members else ():
                if isinstance(item, Input) and not item.problem:
                    yield from ((record, item) for record in members.pop(item.name, ()))
            yield from ((record, None) for rest in members.values() for record in rest)


def load_unchanged(item: Input | None, sha256: str) -> Picture | None:
    try:
        picture = item.load() if item else None
    except (ImageError, MemoryError):
        return None
    return picture if picture and picture.sha256 == sha256 else None


def find_again(path: str, sha256: str) -> Picture | None:
    """A file's picture or a member, if it is still there and the same."""
    file = split_member(path)
    if not file:
        return load_unchanged(Input(path), sha256) if os.path.isfile(path) else None
    with Unpacker() as unpack:
        items = (item for item in unpack(Input(file), [path]) if isinstance(item, Input) and item.name == path)
        return load_unchanged(next(items, None), sha256)
