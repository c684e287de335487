"""The shipped bundle on honest pictures that look unusual, and on edits among them."""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import box, cloned, grainy, read, save
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageEnhance, ImageFont
from skimage import data

from forensic_cli import Analyzer
from forensic_cli.detectors.copy_move.search import find_candidates
from forensic_cli.detectors.interface import Subject
from forensic_cli.evaluation.metrics import overlap
from forensic_cli.imaging.loader import Picture
from forensic_cli.imaging.operations import blur, encode, jpeg_round_trip

EXAMPLE = Path(__file__).parents[1] / "docs/example"
PHOTO = jpeg_round_trip(data.coffee(), 75)


@pytest.fixture(scope="module")
def analyzer():
    return Analyzer(device="cpu")


def jpeg(image, quality=92):
    return encode(np.asarray(image), "JPEG", quality=quality)


def drawn_on(pixels, draw):
    image = Image.fromarray(pixels)
    draw(ImageDraw.Draw(image, "RGBA"))
    return np.asarray(image)


def font(size):
    return ImageFont.load_default(size)


def date_stamp(pen):
    pen.text((12, 10), "2024/06/17 14:02", (255, 150, 20), font(24))


def receipt():
    page = Image.new("RGB", (600, 900), (232, 230, 224))
    pen = ImageDraw.Draw(page)
    for row, price in enumerate(["10.00", "31.70", "10.00", "26.93", "35.34", "10.00", "", "123.97"]):
        pen.text((50, 120 + 60 * row), "TOTAL" if row == 7 else f"Spare part {row}" * bool(price), (30,) * 3, font(32))
        pen.text((540, 120 + 60 * row), price, (30,) * 3, font(32), anchor="ra")
    return grainy(blur(np.asarray(page.rotate(0.7, Image.BICUBIC, fillcolor=(232, 230, 224))), 0.7), 4)


def test_saving_twice_is_no_forgery(analyzer):
    result = analyzer.detect(jpeg(jpeg_round_trip(data.chelsea(), 75), 90))
    assert result.verdict != "forged"
    assert {name for name, evidence in result.evidence.items() if evidence.status == "found"} <= {"generated"}


@pytest.mark.parametrize(
    "change",
    [
        lambda image: image.point(lambda level: 255 * (level / 255) ** 0.8),
        lambda image: image.point(lambda level: 255 * (level / 255) ** 1.2),
        lambda image: ImageEnhance.Brightness(image).enhance(1.15),
        lambda image: ImageEnhance.Color(image).enhance(1.4),
        lambda image: ImageEnhance.Sharpness(image).enhance(2),
    ],
)
def test_a_change_to_the_whole_picture_is_no_forgery(analyzer, change):
    assert analyzer.detect(jpeg(change(Image.fromarray(PHOTO)))).verdict != "forged"


@pytest.mark.parametrize(
    "draw",
    [
        date_stamp,
        lambda pen: pen.text((90, 170), "© Sample Agency", (255, 255, 255, 150), font(56)),
        lambda pen: pen.rectangle((200, 120, 400, 160), "black"),
        lambda pen: pen.ellipse((300, 180, 480, 340), outline="yellow", width=6),
    ],
)
def test_an_overlay_is_reported_and_accuses_nobody(analyzer, draw):
    marked = drawn_on(PHOTO, draw)
    result = analyzer.detect(jpeg(marked))
    left, top, right, bottom = result.overlays[0]
    assert (result.content, result.verdict != "forged") == ("photo", True)
    assert (marked != PHOTO).any(2)[top:bottom, left:right].sum() > 0.5 * (marked != PHOTO).any(2).sum()


def test_an_edit_is_found_beside_an_overlay(analyzer):
    result = analyzer.detect(jpeg(drawn_on(read(EXAMPLE / "edited.jpg"), date_stamp)))
    assert result.verdict == "forged"
    assert overlap(result.mask, read(EXAMPLE / "true-mask.png") > 0).f1 > 0.8


def test_a_copy_is_still_proposed_where_the_scout_sees_overlays():
    picture = Picture(cloned(grainy(data.coffee()), box((400, 600), 60, 60, 80, 80), (200, 350))[0])
    assert any(
        each.likeness["overlaid"] == 1 for each in find_candidates(Subject(picture, overlay=np.ones((1, 1), bool)))
    )


def test_a_chart_with_a_heat_map_is_no_photo(analyzer):
    figure, rng = Figure((8, 5), dpi=90), np.random.default_rng(0)
    cells, *others = figure.subplots(2, 2).flat
    cells.imshow(rng.random((9, 12)))
    for panel in others:
        panel.scatter(*rng.normal(size=(2, 90)))
    figure.savefig(file := io.BytesIO(), format="png")
    result = analyzer.detect(file.getvalue())
    assert result.content != "photo" and result.verdict != "forged"


def test_recurring_figures_are_no_clones(analyzer):
    result = analyzer.detect(jpeg(receipt()))
    assert (result.content, result.verdict) == ("document", "no-evidence")


def test_figures_that_were_copied_with_their_grain_are(analyzer):
    page = receipt()
    page[535:580, 445:545] = page[355:400, 445:545]
    result = analyzer.detect(jpeg(page, 95), mark_source=True)
    assert result.evidence["copy-move"].status == "found"
    assert result.mask[545:570, 465:535].mean() > 0.7


def test_a_figure_that_was_added_is_all_that_is_marked(analyzer):
    page = drawn_on(jpeg_round_trip(receipt(), 75), lambda pen: pen.text((395, 541), "47", (30,) * 3, font(32)))
    result = analyzer.detect(jpeg(page))
    assert result.evidence["double-jpeg"].status == "found"
    assert result.mask[box(result.mask.shape, 525, 375, 70, 80)].sum() > 0.9 * result.mask.sum()


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak of memory from /proc")
def test_graph_paper_is_judged_in_bounded_memory(tmp_path):
    lines = np.minimum(*(np.indices((768, 768)) % 12)) == 0
    image = save(tmp_path / "paper.png", np.where(lines, 60, 255).astype(np.uint8))
    program = (
        "import sys; from forensic_cli import Analyzer; result = Analyzer(device='cpu').detect(sys.argv[1]);"
        "print(result.verdict, any(each.error for each in result.evidence.values()),"
        "open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    verdict, failed, peak = subprocess.check_output([sys.executable, "-c", program, image], text=True).split()
    assert (verdict, failed) == ("no-evidence", "False")
    assert int(peak) < 1.5 * 2**20


def test_a_picture_that_was_not_judged_says_so_everywhere(forensic, tmp_path):
    (
        save(tmp_path / "case/flat.png", np.full((200, 200, 3), 90, np.uint8)),
        save(tmp_path / "case/tiny.png", PHOTO[:40, :40]),
    )
    outcome = forensic("detect", "case", "--output", "s.jsonl", "--csv", "s.csv", "--report", "s.html")
    assert outcome.out.count("(not judged)") == (tmp_path / "s.html").read_text().count("(not judged") == 2
    assert "2 not judged" in outcome.err
    assert (
        (tmp_path / "s.jsonl").read_text().count('"judged": false')
        == (tmp_path / "s.csv").read_text().count(",False,")
        == 2
    )
