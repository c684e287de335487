"""XMP's properties, read within a bounded time."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from xml.parsers import expat

MOST_BYTES = 4 << 20
MOST_ELEMENTS = 50_000
_SYNTAX = {"li", "Bag", "Seq", "Alt", "Description", "resource", "value"}  # RDF's own names
_PARTS = {"Pantry", "Ingredients", "ImageRegion"}  # what is said within these is not said of the whole picture
_ANCESTORS = b"photoshop:DocumentAncestors>"

Properties = dict[str, list[str]]  # by name, without its namespace


@dataclass
class Xmp:
    own: Properties = field(default_factory=lambda: defaultdict(list))
    of_parts: Properties = field(default_factory=lambda: defaultdict(list))  # of regions, and of what was placed in it
    damaged: bool = False


def read_xmp(packets: Iterable[bytes]) -> Xmp:
    """What comes before a packet's fault is kept."""
    reader, room = _Reader(), MOST_BYTES
    for packet in filter(None, map(_trimmed, packets)):
        try:
            reader.read(packet[:room])
        except (expat.ExpatError, ValueError, LookupError):
            reader.xmp.damaged = True
        if (room := room - len(packet)) < 0:
            reader.xmp.damaged = True
            break
    return reader.xmp


def _trimmed(packet: bytes) -> bytes:
    """Without padding, and without Photoshop's list of a document's ancestors, which runs to megabytes."""
    start, end = packet.find(b"<" + _ANCESTORS), packet.find(b"</" + _ANCESTORS)
    if 0 <= start < end:
        packet = packet[:start] + packet[end + len(_ANCESTORS) + 2 :]
    if re.match(rb"\xff\xfe|\xfe\xff|<\0|\0<", packet):  # in UTF-16, zeros are no padding
        return packet
    return packet[: packet.rfind(b">") + 1 or None].strip(b"\0 \r\n\t")


class _Reader:
    """Prefixes are not resolved, since some writers forget to declare them."""

    def __init__(self) -> None:
        self.xmp = Xmp()
        self._count = 0
        self._open: list[tuple[str, Properties, list[str]]] = []  # each element's property, its place and its text

    def read(self, packet: bytes) -> None:
        self._open = [("", self.xmp.own, [])]
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartDoctypeDeclHandler = self._refuse
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = lambda text: self._open[-1][2].append(text)
        parser.Parse(packet, True)

    def _refuse(self, *_: object) -> None:
        raise ValueError("XMP has no document type, and so no entities")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._count += 1 + len(attributes)
        if self._count > MOST_ELEMENTS:
            raise ValueError("too many elements")
        outer, place, _ = self._open[-1]
        name = _property(tag, outer)
        place = self.xmp.of_parts if name in _PARTS else place
        self._open.append((name, place, []))
        for key, value in attributes.items():
            if value.strip() and not key.startswith("xml"):
                place[_property(key, name)].append(value.strip())

    def _end(self, _: str) -> None:
        name, place, pieces = self._open.pop()
        if text := "".join(pieces).strip():
            place[name].append(text)


def _property(tag: str, outer: str) -> str:
    name = tag.rpartition(":")[2]
    return outer if name in _SYNTAX else name
