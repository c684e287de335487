"""`--report`: one self-contained page. Cards wait in a temporary file, so memory does not grow with the scan."""

import base64
import hashlib
import html
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from markupsafe import Markup

from forensic_cli import __version__
from forensic_cli.files import is_stream, real, write_atomically, write_error
from forensic_cli.outputs.card import plain_card, templates
from forensic_cli.outputs.coverage import Coverage
from forensic_cli.results import Record

SCRIPT = Path(__file__).with_name("templates") / "page.js"
TITLE = b"<title>Image forensics report</title>"
NOT_ANALYSED = "not-analysed"


class ReportFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._cards = tempfile.TemporaryFile(dir=None if is_stream(path) else real(path).parent, buffering=0)  # noqa: SIM115
        self._index: list[tuple[float, str, int, int]] = []  # minus the score, the path, the card's start and length
        self._tally: Counter[str] = Counter()
        self._makers: list[dict[str, Any]] = []  # each tool, model and bundle that gave a result

    def add(self, record: Record, card: str | None) -> None:
        data, start = (card or plain_card(record)).encode(errors="backslashreplace"), self._cards.tell()
        try:
            written = 0
            while written < len(data):
                written += self._cards.write(data[written:])
        except OSError as error:
            raise write_error(self.path, error) from error
        self._index.append((1 if record["score"] is None else -record["score"], record["path"], start, len(data)))
        self._tally[record["verdict"] or NOT_ANALYSED] += 1
        maker = {part: record.get(part) for part in ("model", "bundle")}
        maker |= {key: record["tool"][key] for key in ("version", "command", "mark_source")}
        if maker not in self._makers:
            self._makers.append(maker)

    def write(self, complete: bool) -> None:
        script = SCRIPT.read_text(encoding="utf-8")
        page = templates().get_template("page.html")
        pieces = page.generate(
            cards=self._sorted_cards(),
            count=len(self._index),
            tally=self._tally,
            makers=self._makers,
            complete=complete,
            made=datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC"),
            version=__version__,
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
        write_atomically(self.path, (piece.encode(errors="backslashreplace") for piece in pieces))

    def close(self) -> None:
        self._cards.close()

    def _sorted_cards(self) -> Iterator[Markup]:
        for *_, start, length in sorted(self._index):
            self._cards.seek(start)
            yield Markup(self._cards.read(length).decode())


def report_coverage(path: Path) -> Coverage | None:
    """None unless it is such a page. Users' text is escaped there, so it cannot pass for these tags."""
    coverage, verdict = Coverage(), None
    with path.open("rb") as file:
        if TITLE not in file.read(1 << 10):
            return None
        for line in map(bytes.decode, file):
            if found := re.match(r'<details class="card [^"]*" data-verdict="([^"]*)">', line):
                verdict = found[1]
            elif verdict != NOT_ANALYSED and (found := re.match(r'\s*<span class="name">(.*)</span>', line)):
                coverage.paths.add(html.unescape(found[1]))
            elif verdict is None and (found := re.search(r", SHA-256 <code>(\w+)</code>", line)):
                coverage.models.add(found[1])
    return coverage
