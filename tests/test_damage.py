import io
import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image, PngImagePlugin
from skimage import data

from forensic_cli import Analyzer, ImageError
from forensic_cli.imaging import png
from forensic_cli.imaging.loader import load_picture, load_whole
from forensic_cli.imaging.operations import encode

END = b"\xff\xd9"
JPEG_KINDS = [{}, {"subsampling": 0}, {"restart_marker_rows": 1}, {"restart_marker_blocks": 3}]


def turned(orientation):
    exif = Image.Exif()
    exif[274] = orientation
    return exif.tobytes()


@pytest.fixture(scope="module")
def large():
    return data.coffee()[:, :480].copy()


@pytest.mark.parametrize("options", [*JPEG_KINDS, {"progressive": True}])
@pytest.mark.parametrize(
    "tail", [b"", b"\xff", bytes(500), b"\0\xffU\xff\xca\0\4SEFT"], ids=["bare", "half", "zeros", "trailer"]
)
def test_a_jpeg_needs_no_end_marker(photo, options, tail):
    content = encode(photo, "JPEG", **options)
    picture = load_picture(content[:-2] + tail)
    assert (picture.pixels == load_picture(content).pixels).all()
    assert picture.intact is None
    assert "no end marker" in picture.damage


@pytest.mark.parametrize("options", JPEG_KINDS)
@pytest.mark.parametrize("tail", [b"", END, bytes(50_000)], ids=["bare", "closed", "zeros"])
def test_the_intact_part_of_a_cut_jpeg_is_the_originals(large, options, tail):
    content = encode(large, "JPEG", **options)
    whole = load_picture(content).pixels
    at_restart = content.rfind(b"\xff\xd3", 0, -3000) if "restart" in str(options) else len(content) // 2
    for length in [at_restart, at_restart + 2, *range(len(content) // 3, len(content) - 200, 1511)]:
        picture = load_picture(content[:length] + tail)
        part = picture.intact_part().pixels
        assert (part == whole[: len(part)]).all()
        assert len(part) > (picture.pixels != whole).any((1, 2)).argmax() - 40
        assert "cut short" in picture.damage


def test_a_grey_corner_is_no_damage(photo):
    pixels = photo.copy()
    pixels[100:] = 128
    assert load_picture(encode(pixels, "JPEG")).damage is None


def test_a_cut_progressive_jpeg_is_complete_only_above_its_last_pass(large):
    content = encode(large, "JPEG", progressive=True)
    part = load_picture(content[:-2000]).intact_part().pixels
    assert 100 < len(part) < len(large)
    assert (part == load_picture(content).pixels[: len(part)]).all()
    with pytest.raises(ImageError, match="before any part"):
        load_picture(content[: len(content) // 3])


@pytest.mark.parametrize("orientation", range(1, 9))
def test_missing_pixels_are_never_marked(make_model, large, orientation):
    content = encode(large, "JPEG", exif=turned(orientation))
    cut = content[: len(content) // 2]
    missing = (load_picture(cut).pixels != load_picture(content).pixels).any(2)
    result = Analyzer(make_model(mask_bias=50)).localize(cut)
    assert result.mask.mean() > 0.3
    assert not result.heatmap[missing].any()
    assert result.regions[0].box == load_picture(cut).intact
    assert np.mean(result.views["network"] > 0.5) == pytest.approx(result.mask.mean(), abs=0.05)


def test_damage_is_shown_and_recorded(forensic, model, tmp_path, large):
    (tmp_path / "cut.jpg").write_bytes(encode(large, "JPEG")[:15_000])
    assert "damage: The file is cut short" in forensic("detect", "cut.jpg", "--model", model).out
    assert "cut short" in forensic("detect", "cut.jpg", "--model", model, "--json").records[0]["damage"]


def test_a_cut_jpeg_is_not_trained_on(large):
    with pytest.raises(ImageError, match="truncated"):
        load_whole(encode(large, "JPEG")[:15_000])


def exif_of(*entries):
    table = b"".join(struct.pack("<HHI4s", *entry) for entry in entries)
    return b"Exif\0\0II*\0\x08\0\0\0" + struct.pack("<H", len(entries)) + table + bytes(4)


SIDEWAYS = 274, 3, 1, b"\6"


@pytest.mark.parametrize("format_", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize(
    "entries",
    [
        [SIDEWAYS, (282, 2, 3, b"72")],  # a resolution as text
        [SIDEWAYS, (282, 2, 2, b"7"), (296, 3, 1, b"\2")],
        [(271, 2, 40, b"\xff\xff"), SIDEWAYS],  # a maker's name beyond the end
    ],
)
def test_bad_exif_costs_neither_the_picture_nor_its_orientation(photo, format_, entries):
    content = encode(photo, format_, exif=exif_of(*entries))
    picture = load_picture(content)
    assert (picture.pixels == np.rot90(load_picture(encode(photo, format_)).pixels, -1)).all()
    assert "metadata is damaged" in picture.damage


def test_no_change_of_one_exif_byte_is_refused(photo):
    exif = Image.Exif()
    exif.update({271: "Maker", 274: 6, 282: 72.0, 296: 2, 34665: {36867: "2020:01:01 10:00:00", 33434: 0.01}})
    block = exif.tobytes()
    content = encode(photo[:16, :24], "JPEG", exif=block)
    start, orientation = content.index(block), content.index(b"\x01\x12\x00\x03")
    for place in range(start + 16, start + len(block)):
        for value in (0, 1, 2, 5, 7, 12, 255):
            picture = load_picture(content[:place] + bytes([value]) + content[place + 1 :])
            assert picture.pixels.shape[:2] == (24, 16) or orientation <= place < orientation + 12


def with_xmp(photo, size):
    chunks = PngImagePlugin.PngInfo()
    chunks.add_itxt("XML:com.adobe.xmp", f"<x>{' ' * size}</x>", zip=True)
    chunks.add_text("Software", "Editor")
    return encode(photo, "PNG", pnginfo=chunks)


def test_large_xmp_is_read(photo):
    picture = load_picture(with_xmp(photo, 5_000_000))
    assert (len(picture.metadata.xmp), picture.damage) == (5_000_007, None)


def test_xmp_beyond_the_limit_is_left_out(photo):
    picture = load_picture(with_xmp(photo, png.TEXT_LIMIT))
    assert (picture.pixels == photo).all()
    assert (picture.metadata.xmp, picture.metadata.text["Software"]) == (b"", "Editor")
    assert "too large" in picture.damage


def test_png_metadata_with_a_wrong_checksum_is_left_out(photo):
    content = with_xmp(photo, 10).replace(zlib.crc32(b"tEXtSoftware\0Editor").to_bytes(4), bytes(4))
    picture = load_picture(content)
    assert (picture.pixels == photo).all()
    assert "damaged" in picture.damage


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
@pytest.mark.parametrize(("kept", "lost"), [(0.5, 2), (0.9, 3)])
def test_a_tiff_that_lost_later_pages_gives_its_first(photo, compression, kept, lost):
    content = encode(photo, "TIFF", save_all=True, append_images=[Image.fromarray(photo)] * 2, compression=compression)
    picture = load_picture(content[: int(len(content) * kept)])
    assert (picture.pixels == photo).all()
    assert f"from page {lost}" in picture.damage


def test_a_tiff_is_not_judged_by_its_preview(photo):
    with tifffile.TiffWriter(file := io.BytesIO()) as writer:
        writer.write(photo[::2, ::2], subfiletype=1)
        writer.write(photo)
    picture = load_picture(file.getvalue())
    assert (picture.frame, picture.damage) == (2, None)
    assert (picture.pixels == photo).all()


def test_bad_exif_in_avif_costs_neither_the_picture_nor_its_orientation(photo):
    content = encode(photo, "AVIF", exif=exif_of((271, 2, 2, b"M"), SIDEWAYS))
    picture = load_picture(content.replace(struct.pack("<HHI", 271, 2, 2), struct.pack("<HHI", 271, 11, 1)))
    assert (picture.pixels == load_picture(content).pixels).all()
    assert "damaged" in picture.damage
