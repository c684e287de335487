"""`--report`: one self-contained page. Cards wait in a temporary file, so memory hardly grows with the scan."""

import html
import pickle
import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from forensic_cli.files import is_stream, real, write_atomically, write_error
from forensic_cli.inputs.item import Skipped, file_hash, path_key
from forensic_cli.models.shipped import catalogue
from forensic_cli.outputs.coverage import Coverage
from forensic_cli.outputs.filing import Filing
from forensic_cli.outputs.rendering import render_page
from forensic_cli.outputs.views import Pictures
from forensic_cli.results import DECLARED_AI, Finding, Record, Verdict

TITLE = b"<title>Image forensics report</title>"
NOT_ANALYSED = "not-analysed"
NOT_JUDGED, REUSED = "not-judged", "reused"
# What a file can be counted and filtered by, beside its verdict. All but the first three are flags.
TAGS = {
    DECLARED_AI: "declares AI",
    REUSED: "reused",
    NOT_JUDGED: "too small or flat to judge",
    "editor": "editor named",
    "dates": "dates disagree",
    "size": "not the camera's size",
    "tables": "not the camera's JPEG",
    "thumbnail": "thumbnail differs",
    "pdf-revised": "PDF revised",
    "pdf-overlay": "drawn over in its PDF",
}
USUAL_RATE = 0.01  # of false alarms, in the releases whose records do not give it
MOST_THUMBNAILS = 200


@dataclass(eq=False)
class Card:
    """Where a record and its pictures wait."""

    number: int
    start: int
    order: tuple[float, bool, str]
    verdict: str
    tags: list[str]
    is_notable: bool  # suspect, or found in an index
    leader: "Card | None" = None  # an earlier copy
    group: int | None = None  # of copies, counted from 1


class ReportFile:
    def __init__(self, path: Path, filing: Filing) -> None:
        self.path, self.filing = path, filing
        self._waiting = tempfile.TemporaryFile(dir=None if is_stream(path) else real(path).parent, buffering=0)  # noqa: SIM115
        self._end = 0
        self._cards: list[Card] = []
        self._named: dict[tuple[bytes, str], Card] = {}
        self._repeats: list[tuple[Card, tuple[bytes, str]]] = []
        self._makers: list[dict[str, Any]] = []  # each tool, model and bundle that gave a result

    def add(self, record: Record, pictures: Pictures | None) -> None:
        data, written = pickle.dumps((record, pictures)), 0
        try:
            self._waiting.seek(self._end)
            while written < len(data):
                written += self._waiting.write(data[written:])
        except OSError as error:
            raise write_error(self.path, error) from error
        tags, verdict = _tags(record), record["verdict"] or NOT_ANALYSED
        score = -record["score"] if verdict in (Verdict.FORGED, Verdict.INCONCLUSIVE) else verdict == NOT_ANALYSED
        order = score, REUSED not in tags, record["path"]
        card = Card(len(self._cards) + 1, self._end, order, verdict, tags, score < 0 or bool(record["matches"]))
        self._end += len(data)
        self._cards.append(card)
        self._named[_key(record)] = card
        self._repeats += [(card, _key(match)) for match in record["repeats"]]
        maker = {part: record.get(part) for part in ("model", "bundle")}
        maker |= {key: record["tool"][key] for key in ("version", "command", "mark_source")}
        maker["rate"] = record["tool"].get("false_alarm_rate") or USUAL_RATE
        if maker not in self._makers:
            self._makers.append(maker)

    def write(self, complete: bool, skipped: list[Skipped] | None) -> None:
        """`skipped` is None where that is not known."""
        groups, cards = self._groups(), sorted(self._cards, key=lambda card: card.order)
        notable = [card for card in cards if card.is_notable]
        tags = Counter(tag for card in cards for tag in card.tags)
        page = render_page(
            "page.html",
            self.filing,
            cards=self._opened(cards),
            overview=self._opened(notable[:MOST_THUMBNAILS]),
            notable=len(notable),
            most_thumbnails=MOST_THUMBNAILS,
            groups=[self._opened(group) for group in groups],
            failures=self._opened(card for card in cards if card.verdict == NOT_ANALYSED),
            skipped=skipped and (replace(each, sha256=each.sha256 or file_hash(each.name)) for each in skipped),
            skipped_count=len(skipped or ()),
            count=len(cards),
            tally=Counter(card.verdict for card in cards),
            tags={tag: tags[tag] for tag in [*TAGS, *tags] if tags[tag]},
            titles=TAGS,
            partner=self._partner,
            makers=self._makers,
            rate=max((maker["rate"] for maker in self._makers), default=USUAL_RATE),
            figures=_figures(self._makers),
            complete=complete,
        )
        write_atomically(self.path, page)

    def close(self) -> None:
        self._waiting.close()

    def _opened(self, cards: Iterable[Card]) -> Iterator[tuple[Card, Record, Pictures | None]]:
        for card in cards:
            with open(self._waiting.fileno(), "rb", closefd=False) as file:
                file.seek(card.start)
                record, pictures = pickle.load(file)
            yield card, record, pictures

    def _partner(self, match: Record) -> tuple[Card, Record, Pictures | None] | None:
        card = self._named.get(_key(match))
        return next(self._opened([card])) if card else None

    def _groups(self) -> list[list[Card]]:
        """Copies of copies belong together too. The first of each gets its tag here."""

        def first(card: Card) -> Card:
            while card.leader:
                card.leader, card = card.leader.leader or card.leader, card.leader
            return card

        for card, key in self._repeats:
            if key in self._named:
                one, other = sorted((first(card), first(self._named[key])), key=lambda each: each.number)
                other.leader = one if one is not other else None
        groups: dict[Card, list[Card]] = {}
        for card in self._cards:
            if card.leader:
                groups.setdefault(first(card), [first(card)]).append(card)
        for number, group in enumerate(groups.values(), 1):
            for card in group:
                card.group, card.tags = number, list(dict.fromkeys([REUSED, *card.tags]))
                card.order = card.order[0], False, card.order[2]
        return list(groups.values())


def report_coverage(path: Path) -> Coverage | None:
    """None unless it is such a page. Users' text is escaped there, so it cannot pass for these tags."""
    coverage, verdict = Coverage(), None
    with path.open("rb") as file:
        if TITLE not in file.read(1 << 10):
            return None
        for line in map(bytes.decode, file):
            if found := re.match(r'<details class="card [^"]*" data-verdict="([^"]*)"', line):
                verdict = found[1]
            elif verdict != NOT_ANALYSED and (found := re.match(r'\s*<span class="name">(.*)</span>', line)):
                coverage.paths.add(html.unescape(found[1]))
            elif verdict is None and (found := re.search(r", SHA-256 <code>(\w+)</code>", line)):
                coverage.models.add(found[1])
            elif verdict is None and (found := re.match(r'\s*<(dd|p) id="(case|examiner|notes)"', line)):
                coverage.filed.add(found[2])
    return coverage


def _tags(record: Record) -> list[str]:
    own = {
        DECLARED_AI: record["evidence"].get(DECLARED_AI, {}).get("status") == Finding.FOUND,
        REUSED: record["matches"] or record["repeats"],
        NOT_JUDGED: record["verdict"] and record.get("judged") is False,
    }
    return list(dict.fromkeys([*filter(own.get, own), *(flag["name"] for flag in record["flags"])]))


def _key(record: Record) -> tuple[bytes, str]:
    return path_key(record["path"]), record["sha256"]


def _figures(makers: list[dict[str, Any]]) -> dict[str, dict[str, float]]:
    """What was measured, if one shipped bundle gave every result."""
    bundles = {(maker["bundle"] or {}).get("sha256") for maker in makers}
    return next((each["figures"] for each in catalogue().values() if {each["measured_bundle_sha256"]} == bundles), {})
