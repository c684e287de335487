"""`--report`: one self-contained page. Cards wait in a temporary file, so memory does not grow with the scan."""

import base64
import hashlib
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from markupsafe import Markup

from forensic_cli.errors import OutputError
from forensic_cli.files import write_atomically, write_error
from forensic_cli.report.card import plain_card, templates

SCRIPT = Path(__file__).with_name("templates") / "page.js"


class ReportFile:
    def __init__(self, path: Path, about: dict[str, Any], gps: bool) -> None:
        self.path, self.about, self.gps = path, about, gps
        self._index: list[tuple[float, int, int]] = []  # minus the score, and the card's start and length
        self._tally: Counter[str] = Counter()

    def __enter__(self) -> Self:
        self._cards = tempfile.TemporaryFile(dir=self.path.parent, buffering=0)
        return self

    def __exit__(self, stopped_by: type | None, *_: object) -> None:
        with self._cards:
            if not stopped_by:
                write_atomically(self.path, self._page(complete=True))
            elif self._index:
                with suppress(OutputError):  # what stopped the scan is the thing to report
                    write_atomically(self.path, self._page(complete=False))

    def add(self, record: dict[str, Any], card: str | None) -> None:
        if record["provenance"] and not self.gps:  # a kept record may have it
            record = record | {"provenance": record["provenance"] | {"gps": None}}
        data, start = (card or plain_card(record)).encode(), self._cards.tell()
        try:
            written = 0
            while written < len(data):
                written += self._cards.write(data[written:])
        except OSError as error:
            raise write_error(self.path, error) from error
        self._index.append((1 if record["score"] is None else -record["score"], start, len(data)))
        self._tally[record["verdict"] or "not-analysed"] += 1

    def _page(self, complete: bool) -> Iterator[bytes]:
        script = SCRIPT.read_text()
        page = templates().get_template("page.html")
        pieces = page.generate(
            cards=self._sorted_cards(),
            count=len(self._index),
            tally=self._tally,
            complete=complete,
            made=datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC"),
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            **self.about,
        )
        return (piece.encode() for piece in pieces)

    def _sorted_cards(self) -> Iterator[Markup]:
        for _, start, length in sorted(self._index):
            self._cards.seek(start)
            yield Markup(self._cards.read(length).decode())
