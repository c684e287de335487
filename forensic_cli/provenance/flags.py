"""What an analyst should see in the metadata. Honest files raise these too, so none bears on the verdict."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import combinations

from PIL.ExifTags import GPS, Base

from forensic_cli.imaging.loader import Picture
from forensic_cli.inputs.item import Input
from forensic_cli.provenance.encoders import why_no_camera
from forensic_cli.provenance.values import clean
from forensic_cli.provenance.wording import describe_cover
from forensic_cli.results import Flag, Provenance, ThumbnailStatus

_EDITORS = re.compile(
    r"photoshop|lightroom|camera raw|illustrator|adobe (express|firefly)|gimp|inkscape|krita|paint\.net|paintshop|corel"
    r"|affinity|pixelmator|photopea|pixlr|\bcanva\b|picsart|snapseed|facetune|faceapp|meitu|\bvsco|\bfotor|photoscape"
    r"|photoroom|luminar|capture one|darktable|rawtherapee|\bdxo|acdsee|picasa|photo editor|photodirector|figma|\bon1\b"
    r"|ilovepdf|smallpdf|sejda|pdfescape|pdffiller|dochub|pdfelement|pdf-xchange editor|pdf editor|phantompdf|nitro",
    re.IGNORECASE,
)
_SHAPES = 1, 5 / 4, 4 / 3, 3 / 2, 16 / 10, 5 / 3, 16 / 9  # of cameras' frames; wider ones are screens and panoramas
_UNSET = "2002:12:08 12:00:00"  # what many Android phones write in place of a time
SAVING_TIME, PDF_SAVING_TIME, ZONES = timedelta(minutes=1), timedelta(minutes=10), timedelta(hours=26)


def picture_flags(picture: Picture, provenance: Provenance) -> list[Flag]:
    flags = _editor([*provenance.software, clean(picture.metadata.text.get("comment"))], "The file")
    summaries = {"dates": next(_date_conflicts(picture, provenance), None)}
    if provenance.camera:
        summaries["size"] = _size_conflict(picture)
        if why := why_no_camera(picture, provenance.camera):
            summaries["tables"] = f"It names a camera, but {why}: another program saved it."
    if provenance.thumbnail is ThumbnailStatus.DIFFERS:
        summaries["thumbnail"] = "Its embedded thumbnail differs from the picture, as after an edit or a mere crop."
    return flags + [Flag(name, summary) for name, summary in summaries.items() if summary]


def container_flags(item: Input) -> list[Flag]:
    """From the innermost PDF that holds it."""
    flags = (
        [Flag("pdf-overlay", describe_cover(item.cover.text, item.cover.shapes), item.cover.boxes)]
        if item.cover
        else []
    )
    facts = next((each.facts for each in item.containers[::-1] if "producer" in each.facts), None)
    if not facts:
        return flags
    flags += _editor([facts["producer"], facts["creator"]], "The PDF")
    created, modified = _moment(facts["created"]), _moment(facts["modified"])
    if created and modified and _apart(created, modified) > PDF_SAVING_TIME:
        flags.append(Flag("dates", f"The PDF was created on {facts['created']} and modified on {facts['modified']}."))
    if later := facts["later_revisions"]:
        summary = f"The PDF was added to {'once' if later == 1 else f'{later} times'} after it was first saved."
        signed = f" It has {facts['signatures']} signature(s), and signing adds to a file." * bool(facts["signatures"])
        flags.append(Flag("pdf-revised", summary + signed))
    return flags


def _editor(programs: list[str | None], holder: str) -> list[Flag]:
    named = dict.fromkeys(program for program in programs if program and _EDITORS.search(program))
    return [Flag("editor", f"{holder} names an editing program: {'; '.join(named)}.")] if named else []


def _date_conflicts(picture: Picture, provenance: Provenance) -> Iterator[str]:
    """By the clock's face, since few files say in which zone."""
    digitised = clean(picture.metadata.tags.get(Base.DateTimeDigitized)).replace(_UNSET, "")
    told = {"taken": provenance.taken, "modified": provenance.modified, "digitised": digitised}
    dates = {event: moment.replace(tzinfo=None) for event, text in told.items() if (moment := _moment(text))}
    for (first, one), (second, other) in combinations(dates.items(), 2):
        if abs(one - other) > SAVING_TIME:
            yield f"Its dates disagree: {first} {one}, {second} {other}."
    by_satellite = _moment(clean(picture.metadata.gps.get(GPS.GPSDateStamp)) + " 12:00:00")
    if by_satellite and by_satellite.year > 1980 and "taken" in dates and abs(by_satellite - dates["taken"]) > ZONES:
        yield f"Its dates disagree: taken {dates['taken']}, but {by_satellite.date()} by GPS."


def _size_conflict(picture: Picture) -> str | None:
    width, height = picture.size
    told = [picture.metadata.tags.get(tag) for tag in (Base.ExifImageWidth, Base.ExifImageHeight)]
    sides = [side for side in told if isinstance(side, int) and side > 0]
    if len(sides) == 2 and sorted(sides) != sorted(picture.size):
        return f"The camera recorded {sides[0]}×{sides[1]} pixels, but the picture has {width}×{height}."
    shape = max(width, height) / min(width, height)
    if shape < 1.9 and all(abs(shape / known - 1) > 0.02 for known in _SHAPES):
        return f"Its shape, {width}×{height}, is not one that cameras make: it was probably cropped."
    return None


def _moment(text: str | None) -> datetime | None:
    """None for a bare date, which agrees with any time."""
    if text and len(text) > len("2000-01-01 00"):
        with suppress(ValueError):
            return datetime.fromisoformat(re.sub(r"^(\d{4}):(\d\d):", r"\1-\2-", text)).replace(microsecond=0)
    return None


def _apart(first: datetime, second: datetime) -> timedelta:
    if not (first.tzinfo and second.tzinfo):
        first, second = first.replace(tzinfo=None), second.replace(tzinfo=None)
    return abs(first - second)
