import numpy as np
import pytest
from PIL import Image
from skimage import data

from forensic_cli import Analyzer, ImageError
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
@pytest.mark.parametrize("tail", [b"", b"\xff", bytes(500)], ids=["bare", "half", "zeros"])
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
