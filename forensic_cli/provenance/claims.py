"""Camera, dates, software and declared AI use, from EXIF, XMP and PNG text. Anyone can write or strip these."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import ParseError

from defusedxml import ElementTree
from PIL.ExifTags import GPS, Base

from forensic_cli.imaging.metadata import Metadata

LONGEST_TEXT = 200
MOST_PROGRAMS = 10
# IPTC's digital source types, which XMP and C2PA share.
AI_SOURCES = {
    "trainedAlgorithmicMedia": "made by a generative model",
    "compositeWithTrainedAlgorithmicMedia": "edited with a generative model",
    "compositeSynthetic": "partly made by a generative model",
}
GENERATOR_SETTINGS = re.compile(r'Steps: \d+, Sampler: |"class_type":\s*"KSampler')


def xmp_values(packet: bytes) -> dict[str, list[str]] | None:
    """By property name, whether written as an element or an attribute. None if the packet is not XML."""
    values = defaultdict(list)
    if not packet:
        return {}
    try:
        root = ElementTree.fromstring(packet.strip(b"\0 \r\n\t"))
    except (ParseError, ValueError, LookupError, TypeError, AttributeError):
        return None
    for element in root.iter():
        links = [value for name, value in element.attrib.items() if name.endswith("}resource")]
        for name, value in [*element.attrib.items(), (element.tag, element.text or "".join(links))]:
            if text := clean(value):
                values[name.rpartition("}")[2]].append(text)
    return dict(values)


def clean(value: Any) -> str:
    return value.partition("\0")[0].strip()[:LONGEST_TEXT] if isinstance(value, str) else ""


def ai_source(source_type: str) -> str | None:
    return AI_SOURCES.get(source_type.rpartition("/")[2])


@dataclass(frozen=True)
class Fields:
    metadata: Metadata
    xmp: dict[str, list[str]]

    def camera(self) -> str | None:
        make, model = self._first(Base.Make, "Make"), self._first(Base.Model, "Model")
        repeats_make = model.casefold().startswith(make.casefold().partition(" ")[0])
        return (model if repeats_make else f"{make} {model}".strip()) or None

    def taken(self) -> str | None:
        return _date(self._first(Base.DateTimeOriginal, "DateTimeOriginal", "DateCreated", "CreateDate"))

    def modified(self) -> str | None:
        return _date(self._first(Base.DateTime, "ModifyDate"))

    def software(self) -> list[str]:
        named = [self._first(Base.Software), clean(self.metadata.text.get("Software"))]
        named += [*self.xmp.get("CreatorTool", []), *self.xmp.get("softwareAgent", [])]
        return list(dict.fromkeys(filter(None, named)))[:MOST_PROGRAMS]

    def declared_ai(self) -> str | None:
        for source in filter(None, map(ai_source, self.xmp.get("DigitalSourceType", []))):
            return f"XMP: {source}"
        comment = self.metadata.tags.get(Base.UserComment)
        # Generators write the comment in UTF-16 of either order; without its zeros, the settings are ASCII.
        notes = [comment.replace(b"\0", b"").decode("latin-1")] if isinstance(comment, bytes) else []
        if any(map(GENERATOR_SETTINGS.search, [*notes, *self.metadata.text.values()])):
            return "The file holds an image generator's settings"
        return None

    def position(self) -> tuple[float, float] | None:
        """Latitude and longitude, in degrees north and east."""
        gps = self.metadata.gps
        try:
            north, east = (
                sum(float(part) / 60**place for place, part in enumerate(gps[tag]))
                * (-1 if gps.get(side) in ("S", "W") else 1)
                for tag, side in ((GPS.GPSLatitude, GPS.GPSLatitudeRef), (GPS.GPSLongitude, GPS.GPSLongitudeRef))
            )
        except (KeyError, TypeError, ValueError, ZeroDivisionError):
            return None
        return (round(north, 6), round(east, 6)) if abs(north) <= 90 and abs(east) <= 180 else None

    def _first(self, tag: int, *properties: str) -> str:
        from_xmp = (value for name in properties for value in self.xmp.get(name, []))
        return clean(self.metadata.tags.get(tag)) or next(from_xmp, "")


def _date(text: str) -> str | None:
    """EXIF's 2020:01:31 as 2020-01-31. Cameras with no clock write zeros or blanks."""
    return re.sub(r"^(\d{4}):(\d\d):(\d\d)", r"\1-\2-\3", text).replace("T", " ") if text.strip("0: ") else None
