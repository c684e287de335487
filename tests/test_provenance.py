import numpy as np
import pytest
from helpers import GENERATED, provenance, xmp
from PIL import ExifTags, Image

from forensic_cli.imaging.operations import encode, shrink_to


def camera_exif():
    exif = Image.Exif()
    exif.update(
        {0x010F: "Canon", 0x0110: "Canon EOS 5D\0\0", 0x0131: "Adobe Photoshop 25", 0x0132: "2024:05:06 07:08:09"}
    )
    exif.get_ifd(ExifTags.IFD.Exif)[0x9003] = "2023:01:02 03:04:05"
    exif.get_ifd(ExifTags.IFD.GPSInfo).update({1: "S", 2: (33.0, 51.0, 36.0), 3: "E", 4: (151.0, 12.0, 0.0)})
    return exif


@pytest.mark.parametrize("format_", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
def test_exif_is_read_and_gps_only_on_request(photo, format_):
    content = encode(photo, format_, exif=camera_exif().tobytes())
    found = provenance(content)
    assert (found.camera, found.software) == ("Canon EOS 5D", ["Adobe Photoshop 25"])
    assert (found.taken, found.modified, found.gps) == ("2023-01-02 03:04:05", "2024-05-06 07:08:09", None)
    assert provenance(content, gps=True).gps == (-33.86, 151.2)


def test_an_editors_name_and_a_caption_never_move_the_score(forensic, model, tmp_path, photo):
    (tmp_path / "bare.jpg").write_bytes(encode(photo, "JPEG"))
    caption = xmp('xmp:CreatorTool="Adobe Firefly"', "<dc:description>Made by AI, they say</dc:description>")
    (tmp_path / "tagged.jpg").write_bytes(encode(photo, "JPEG", exif=camera_exif(), xmp=caption))
    bare, tagged = forensic("detect", "bare.jpg", "tagged.jpg", "--json", "--model", model).records
    assert tagged["provenance"]["software"] == ["Adobe Photoshop 25", "Adobe Firefly"]
    assert (bare["score"], bare["evidence"]) == (tagged["score"], tagged["evidence"])


@pytest.mark.parametrize(
    "packet",
    [
        xmp(f'ext:DigitalSourceType="{GENERATED}" xmp:CreatorTool="Firefly"'),
        xmp("", f'<ext:DigitalSourceType rdf:resource="{GENERATED}"/><xmp:CreatorTool>Firefly</xmp:CreatorTool>'),
    ],
)
def test_xmp_is_read_in_both_spellings(photo, packet):
    found = provenance(encode(photo, "JPEG", xmp=packet))
    assert (found.declared_ai, found.software) == ("XMP: made by a generative model", ["Firefly"])


@pytest.mark.parametrize("packet", [b"<x:xmp", b'<!DOCTYPE a [<!ENTITY b SYSTEM "a.txt">]><a>&b;</a>', b"\xff\xfe\x00"])
def test_bad_xmp_costs_only_itself(photo, packet):
    found = provenance(encode(photo, "JPEG", exif=camera_exif(), xmp=packet))
    assert (found.camera, found.metadata_damaged) == ("Canon EOS 5D", True)


def with_thumbnail(pixels, thumbnail):
    small = encode(thumbnail, "JPEG")
    entries = b"".join(
        tag.to_bytes(2) + b"\0\4\0\0\0\1" + value.to_bytes(4) for tag, value in ((0x0201, 44), (0x0202, len(small)))
    )
    return encode(pixels, "JPEG", exif=b"Exif\0\0MM\0*\0\0\0\x08\0\0\0\0\0\x0e\0\2" + entries + bytes(4) + small)


def test_a_stale_thumbnail_is_noticed(photo):
    thumbnail = shrink_to(photo, 120)
    barred = np.pad(thumbnail, ((5, 5), (0, 0), (0, 0)))
    edited = photo.copy()
    edited[20:55, 20:55] = (40, 90, 200)
    cases = (photo, thumbnail), (photo, barred), (edited, thumbnail), (photo[:, 90:], thumbnail)
    assert [provenance(with_thumbnail(*case)).thumbnail for case in cases] == ["matches"] * 2 + ["differs"] * 2
