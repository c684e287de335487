from pathlib import Path

import numpy as np
import pytest
from containers import zipped
from helpers import box, read, save
from PIL import Image, ImageEnhance, ImageFilter, ImageOps
from skimage import data

from forensic_cli import UnrelatedError, compare
from forensic_cli.imaging.operations import encode

ORIGINAL = data.astronaut()
TRUTH = box((512, 512), 300, 150, 70, 110)
EDITED = np.where(TRUTH[..., None], np.pad(data.coffee()[:, :512], ((0, 112), (0, 0), (0, 0))), ORIGINAL)
MOVES = {
    "cropped and shrunk": lambda image: image.crop((60, 90, 480, 500)).resize((294, 287), Image.Resampling.LANCZOS),
    "mirrored and turned": lambda image: ImageOps.mirror(image).rotate(90),
    "askew": lambda image: image.crop((40, 40, 440, 480)).rotate(12, Image.Resampling.BICUBIC),
    "between bars": lambda image: ImageOps.expand(image.crop((0, 150, 512, 420)), (0, 60)),
    "enlarged": lambda image: image.crop((100, 220, 330, 420)).resize((690, 600), Image.Resampling.BICUBIC),
}


def passed_on(pixels, move):
    return encode(np.asarray(move(Image.fromarray(pixels))), "JPEG", quality=70)


@pytest.mark.parametrize("name", MOVES)
def test_an_edit_is_marked_in_the_suspect_s_frame_and_a_mere_copy_is_not(name):
    truth = np.asarray(MOVES[name](Image.fromarray(TRUTH * np.uint8(255)))) > 127
    mask = compare(ORIGINAL, passed_on(EDITED, MOVES[name])).mask
    assert 2 * (mask & truth).sum() / (mask.sum() + truth.sum()) > 0.9
    assert not compare(ORIGINAL, passed_on(ORIGINAL, MOVES[name])).mask.any()


@pytest.mark.parametrize(
    "change",
    [
        lambda image: ImageEnhance.Contrast(ImageEnhance.Color(image).enhance(1.3)).enhance(0.8),
        lambda image: image.point(lambda level: 255 * (level / 255) ** 0.7),
        lambda image: image.convert("L").convert("RGB"),
        lambda image: image.filter(ImageFilter.UnsharpMask(2, 80, 0)),
    ],
)
def test_a_change_to_the_whole_picture_is_no_edit(change):
    assert not compare(ORIGINAL, passed_on(ORIGINAL, change)).changed


def test_a_change_of_colour_alone_is_found():
    recoloured = np.where(TRUTH[..., None], ORIGINAL[..., ::-1], ORIGINAL)
    assert compare(ORIGINAL, encode(recoloured, "JPEG", quality=70)).mask[TRUTH].mean() > 0.8


def test_other_pictures_and_other_shots_are_refused():
    with pytest.raises(UnrelatedError, match="unrelated"):
        compare(ORIGINAL, data.coffee())
    with pytest.raises(UnrelatedError, match="two shots"):
        compare(*data.stereo_motorcycle()[:2])
    with pytest.raises(UnrelatedError):
        compare(ORIGINAL, np.zeros((1, 1, 3), np.uint8))


def test_the_rows_that_a_cut_file_lacks_are_no_change():
    content = encode(ORIGINAL, "JPEG", quality=90)
    found = compare(ORIGINAL, content[: len(content) // 2])
    assert not found.changed
    assert 0.3 < found.overlap.of_original < 0.7


def test_the_command_writes_what_changed_and_what_was_cropped_away(forensic):
    save(Path("original.png"), ORIGINAL)
    Path("claim.zip").write_bytes(zipped({"a.jpg": passed_on(EDITED, MOVES["cropped and shrunk"])}))
    files = "--mask", "m.png", "--overlay", "o.jpg", "--report", "r.html", "--case", "<b>7"
    (record,) = forensic("compare", "original.png", "claim.zip!/a.jpg", *files, "--json").records
    assert record["regions"][0]["box"] == pytest.approx([63, 147, 140, 196], abs=8)
    assert np.ravel(sorted(record["overlap"]["in_original"], key=sum)[::3]) == pytest.approx([60, 90, 480, 500], abs=2)
    assert (read(Path("m.png")) > 0).mean() == pytest.approx(record["changed_share"], abs=1e-4)
    assert read(Path("o.jpg")).shape == (287, 294, 3)
    page = Path("r.html").read_text()
    assert all(text in page for text in ("was cropped away", "&lt;b&gt;7", record["suspect"]["sha256"], "Before"))
    assert "cropped to 66% of its area, scaled to 70%" in forensic("compare", "original.png", "claim.zip").out


def test_the_command_refuses_without_writing(forensic):
    save(Path("a.png"), ORIGINAL)
    save(Path("b.png"), data.coffee())
    outcome = forensic("compare", "a.png", "b.png", "--mask", "m.png")
    assert (outcome.code, "unrelated" in outcome.err, Path("m.png").exists()) == (1, True, False)
    assert forensic("compare", "a.png", "b.png", "--mask", "a.png", "--overwrite").code == 2
    assert "missing.png: no such file" in forensic("compare", "a.png", "missing.png").err
    assert forensic("compare", "a.png", "a.png").out.startswith("unchanged")
