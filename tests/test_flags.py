import csv
import json
from pathlib import Path

import pytest
from helpers import located, provenance, save, xmp
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from forensic_cli.imaging.loader import load_picture
from forensic_cli.imaging.operations import encode
from forensic_cli.provenance.flags import picture_flags

NOON = "2024:05:01 12:00:00"
OWN_TABLES = [[2 + place % 5 for place in range(64)]] * 2


def shot(pixels, main=(), own=(), gps=(), **options):
    exif = Image.Exif()
    exif.update(
        {Base.Make: "Canon", Base.Model: "Canon EOS 80D", Base.Software: "1.0.2", Base.DateTime: NOON} | dict(main)
    )
    sizes = {Base.ExifImageWidth: 240, Base.ExifImageHeight: 160}
    exif.get_ifd(IFD.Exif).update({Base.DateTimeOriginal: NOON, **sizes} | dict(own))
    exif.get_ifd(IFD.GPSInfo).update(gps)
    return encode(pixels, "JPEG", exif=exif, **(options if "quality" in options else options | {"qtables": OWN_TABLES}))


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, []),
        ({"main": {Base.Orientation: 6, Base.DateTime: "2024:05:01 12:00:03"}}, []),
        ({"main": {Base.Make: "Google", Base.Model: "Pixel 8"}, "quality": 95}, []),
        ({"gps": {GPS.GPSDateStamp: "2024:04:30"}, "own": {Base.DateTimeDigitized: "    :  :     :  :  "}}, []),
        ({"main": {Base.Software: "Adobe Photoshop 25.0"}}, ["editor"]),
        ({"comment": "Created with GIMP"}, ["editor"]),
        ({"main": {Base.DateTime: "2024:06:01 09:00:00"}}, ["dates"]),
        ({"gps": {GPS.GPSDateStamp: "2021:01:01"}}, ["dates"]),
        ({"own": {Base.ExifImageWidth: 6000, Base.ExifImageHeight: 4000}}, ["size"]),
        ({"quality": 92}, ["tables"]),
        ({"progressive": True}, ["tables"]),
    ],
)
def test_each_flag_has_its_own_cause(photo, changes, expected):
    content = shot(photo, **changes)
    assert [flag.name for flag in picture_flags(load_picture(content), provenance(content))] == expected


def test_flags_are_listed_and_leave_the_verdict_alone(forensic, photo):
    Path("a.jpg").write_bytes(shot(photo))
    Path("b.jpg").write_bytes(shot(photo, {Base.Software: "GIMP 2.10", Base.DateTime: "2025:01:01 00:00:00"}))
    plain, flagged = forensic("detect", "a.jpg", "b.jpg", "--json", "--csv", "t.csv").records
    assert (plain["verdict"], plain["score"]) == (flagged["verdict"], flagged["score"])
    with open("t.csv", newline="") as file:
        assert [row["flags"] for row in csv.DictReader(file)] == ["", "editor; dates"]


def test_all_metadata_comes_on_request_but_no_position_without_gps(forensic, model, photo):
    exif = located()
    exif[Base.Artist] = "<i>studio"
    packet = xmp('xmlns:d="d" d:GpsLatitude="48.858" xmp:Rating="4"')
    save(Path("a.jpg"), photo, exif=exif, xmp=packet)

    def listed(*options):
        return forensic("detect", "a.jpg", "--json", "--model", model, *options).records[0]["metadata"]

    assert listed() is None
    metadata = listed("--metadata")
    assert (metadata["EXIF"]["Artist"], metadata["XMP"]["Rating"]) == ("<i>studio", "4")
    assert "48." not in json.dumps(metadata)
    assert listed("--metadata", "--gps", "--output", "s.jsonl")["GPS"]["GpsLatitude"] == "48.858"
    forensic("report", "s.jsonl")
    page = Path("s.html").read_text()
    assert ("&lt;i&gt;studio" in page, "GpsLatitude" in page, "GPSLatitude" in page) == (True, False, False)
