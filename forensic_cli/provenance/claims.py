"""Camera, dates, software and position, from EXIF, XMP and PNG text. Anyone can write or strip these."""

import re
from dataclasses import dataclass

from PIL.ExifTags import GPS, Base

from forensic_cli.imaging.metadata import Metadata
from forensic_cli.provenance.notes import KEYED
from forensic_cli.provenance.values import clean
from forensic_cli.provenance.xmp import Properties

MOST_PROGRAMS = 10


@dataclass(frozen=True)
class Fields:
    metadata: Metadata
    xmp: Properties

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
        named += map(clean, [*self.xmp.get("CreatorTool", []), *self.xmp.get("softwareAgent", [])])
        return list(dict.fromkeys(filter(None, named)))[:MOST_PROGRAMS]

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
        texts = map(clean, [self.metadata.tags.get(tag), *from_xmp])
        return next((text for text in texts if text and not KEYED.match(text)), "")


def _date(text: str) -> str | None:
    """EXIF's 2020:01:31 as 2020-01-31. Cameras with no clock write zeros or blanks."""
    return re.sub(r"^(\d{4}):(\d\d):(\d\d)", r"\1-\2-\3", text).replace("T", " ") if text.strip("0: ") else None
