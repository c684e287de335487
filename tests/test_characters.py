import numpy as np
import pytest
from helpers import grainy
from PIL import Image, ImageDraw, ImageFont

from forensic_cli.detectors.characters import Characters
from forensic_cli.detectors.interface import NotApplicable, Setup, Subject
from forensic_cli.imaging.characters import character_boxes
from forensic_cli.imaging.loader import load_picture
from forensic_cli.imaging.operations import blur, encode, to_uint8

FONT = ImageFont.load_default(34)


def drawn():
    rng, image = np.random.default_rng(0), Image.new("L", (600, 900), 245)
    for row, column in np.ndindex(14, 14):
        ImageDraw.Draw(image).text((40 + 36 * column, 130 + 45 * row), str(rng.integers(10)), 60, FONT)
    return np.array(image)


def scanned():
    ink = (245 - drawn().astype(np.float32)) * (1 + blur(np.random.default_rng(1).normal(0, 0.6, (900, 600)), 1))
    return grainy(to_uint8(245 - blur(ink, 0.7)), 2)


def examine(grey):
    picture = load_picture(encode(np.dstack([grey] * 3), "JPEG", quality=90))
    return Characters(Setup()).finish(Subject(picture, "document"), [])


def test_a_copied_character_stands_out_from_a_scan_and_is_marked():
    page = scanned()
    honest = examine(page).strength or 0
    left, top, width, height = character_boxes(page)[30]
    page[500 : 504 + height, 551 : 555 + width] = page[top - 2 : top + height + 2, left - 2 : left + width + 2]
    trace = examine(page)
    assert trace.strength > 1 > 0.7 > honest
    marked = np.logical_or(*trace.twins[0].drawn())
    assert marked[510, 560] and marked[top + 5, left + 5]
    assert marked.sum() < 4 * width * height


def test_letters_that_a_program_drew_are_no_copies():
    assert (examine(drawn()).strength or 0) < 0.7
    for place in ((100, 20), (100, 770)):
        image = Image.fromarray(scanned())
        ImageDraw.Draw(image).rectangle((0, place[1], 600, place[1] + 45), 255)
        ImageDraw.Draw(image).text(place, "3 8 3", 0, ImageFont.load_default(40), stroke_width=1)
        assert (examine(np.array(image)).strength or 0) < 0.7


def test_a_page_with_few_characters_is_not_judged():
    with pytest.raises(NotApplicable):
        examine(scanned()[:200])
